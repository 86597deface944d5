"""Width-generic terms, and their evaluation on integers and on numpy lanes."""
