"""Commands that try many variations of an input."""
