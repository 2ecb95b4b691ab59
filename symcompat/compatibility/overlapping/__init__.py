"""Conditionals that are not full, and so overlap in margins."""
