"""Text to syntax tree, and syntax tree to SymPy. Nothing here executes text."""
