"""Fitted regressions, live or saved as tables of coefficients."""
