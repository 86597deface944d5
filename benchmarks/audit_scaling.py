"""How an audit's time and memory grow with the number of functions, a function's size and the cores.

python -m benchmarks.audit_scaling [--opt PROGRAM] [--size N]
"""
