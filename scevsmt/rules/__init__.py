"""The rule language of `.scev` files."""
