"""Conditionals and distributions of variables with infinitely many values."""
