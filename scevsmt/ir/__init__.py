"""LLVM IR functions: their parts, their reader, and their control flow."""
