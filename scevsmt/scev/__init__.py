"""SCEV expressions, their notation and scope, and the claims made with them."""
