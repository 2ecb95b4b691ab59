"""Moved to `symcompat.exact`."""

from symcompat.exact.domain import Domain

__all__ = ['Domain']
