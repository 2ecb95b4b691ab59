"""Exact algebra for conditional distributions."""
