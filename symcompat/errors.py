"""The errors that symcompat raises on purpose."""


class SymcompatError(Exception):
    """Base of every refusal.

    >>> import symcompat as sc
    >>> try:
    ...     sc.model("P(X=1) = 1.5")
    ... except sc.SymcompatError as error:
    ...     print(type(error).__name__)
    ModelError
    """


class ModelError(SymcompatError):
    """Bad input. The message names the place, the value and the fix."""


class NotUnique(SymcompatError):
    """One answer was asked for where there are several."""


class TooLarge(SymcompatError):
    """The work is past one of the limits in `symcompat.limits`."""


class Unsupported(SymcompatError):
    """The question is well posed, but no exact method for it is known here."""


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # too many digits, or too deep
        return f"a huge {type(value).__name__}"
    return text if len(text) <= 72 else f"{text[:68]}...{text[-1]}"
