"""The solver ladder: decides whether a formula over terms can hold. The only code that knows Z3."""
