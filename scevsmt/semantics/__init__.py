"""What instructions, expressions and claims mean, as terms. The prover and the interpreter share it."""
