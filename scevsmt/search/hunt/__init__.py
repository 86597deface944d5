"""`hunt`: write functions, and find the false claims that `opt` makes about them."""
