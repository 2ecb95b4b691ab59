"""Progress bars for work that turns out to be slow."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 1.0  # seconds of work before a bar appears


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar on a terminal or in a notebook once a second has passed."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    started = time.monotonic()
    remaining = iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() - started > PATIENCE:
            from tqdm import tqdm  # only slow work pays for the import

            # `disable=None` hides the bar in pipes; a notebook's stderr is not a terminal either.
            hidden = False if "ipykernel" in sys.modules else None
            yield from tqdm(remaining, label, total, leave=False, initial=done, disable=hidden)
            return
