"""Variables, conditionals and distributions."""
