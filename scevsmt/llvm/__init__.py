"""LLVM as an outside program: its files, running `opt`, and reading what it prints."""
