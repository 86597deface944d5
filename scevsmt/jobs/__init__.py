"""Commands over many inputs: the workers, and what each command asks of them."""
