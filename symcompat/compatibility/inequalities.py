"""Moved to `symcompat.exact`."""

from symcompat.exact.inequalities import Fact, NONZERO

__all__ = ['Fact', 'NONZERO']
