"""Handouts, marked calculations and exercises."""
