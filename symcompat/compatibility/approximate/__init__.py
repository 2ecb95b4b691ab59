"""Verdicts on inputs that are only known to within a radius."""
