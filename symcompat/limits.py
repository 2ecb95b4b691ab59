"""Size limits, so that hopeless work is refused at once."""

from dataclasses import dataclass

from symcompat.errors import TooLarge


@dataclass(slots=True)
class Limits:
    """The most that is attempted. Assign to a field of `symcompat.limits` to change it.

    >>> import symcompat as sc
    >>> sc.limits.nesting
    50
    """

    characters: int = 50_000_000
    """Length of a model's text or file."""
    nesting: int = 50
    """Depth of brackets, powers and calls in a formula."""
    digits: int = 100_000
    """Digits of a number that is typed, raised to a power or asked of `evalf`."""
    exponent: int = 10_000
    """Size of a numeric power of anything but a number."""
    states: int = 2**22
    """Cells of a joint table that is listed."""
    transitions: int = 21_000_000
    """States times conditionals, where each is laid over all the states."""
    formula_cells: int = 2**17
    """Cells of a table whose entries are formulas rather than fractions."""
    solve_states: int = 2**13
    """States of a chain whose law is solved for exactly."""
    kernel_states: int = 2**11
    """States of a chain whose transition matrix is written out."""
    program_states: int = 2**12
    """States of a joint table that a linear program ranges over."""
    joints: int = 1000
    """Extreme joints that are listed."""
    working: int = 30_000
    """Characters of a calculation that is marked, and parts of one value in it."""
    links: int = 500
    """Equations and comparisons in a calculation that is marked."""
    terms: int = 5_000_000
    """Estimated terms in a symbolic answer."""
    updates: int = 10_000
    """Updates that an order lists."""
    orders: int = 5040
    """Update orders in one comparison."""
    sweeps: int = 1_000_000
    """Sweeps that are followed one at a time."""
    eigenvalues: int = 128
    """States, after those that a sweep forgets, for an exact rate of convergence."""
    closed_form: int = 16
    """States, after those that a sweep forgets, for a law after a symbolic number of sweeps."""
    problems: int = 1000
    """Problems in all the variants of an exercise sheet."""
    exercise_states: int = 12
    """States of a model that exercises are set on."""

    def require(self, name: str, size: float, what: str, instead: str) -> None:
        """Raise `TooLarge` if `size` is past the limit `name`, advising `instead`."""
        if size > (limit := getattr(self, name)):
            amount = f"{int(size):,}" if size < 1e15 else "over 10^15"
            raise TooLarge(
                f"{what}: {amount} is past the limit of {limit:,}. {instead}, or raise "
                f"symcompat.limits.{name} (--limit {name}=N on the command line)."
            )


limits = Limits()
