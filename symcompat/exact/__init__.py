"""Exact arithmetic: numbers, zero tests, certified digits, linear solves and programs."""
