"""Formulas in error messages."""

from textwrap import shorten

from sympy import Basic

from symcompat.display.formulas import Style
from symcompat.display.inline import plain_text


def brief(value: Basic, style: Style | None = None) -> str:
    """A formula or a condition as plain text, cut between terms if it is long."""
    return shorten(plain_text((style or Style()).node(value)), 200, placeholder=" ...")
