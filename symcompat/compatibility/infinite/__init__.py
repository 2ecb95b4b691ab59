"""Compatibility when some variable has infinitely many values."""
