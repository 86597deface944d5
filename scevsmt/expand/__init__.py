"""From expressions to IR, and where that is safe."""
