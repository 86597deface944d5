"""Decide whether a pass kept the meaning of a function."""
