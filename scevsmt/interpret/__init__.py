"""Concrete runs of the real control-flow graph. Nothing here knows of closed forms or of the prover."""
