"""Word from loops that take long, and silence from those that do not."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 15
# What shows the progress in place of the log, if anything.
DISPLAY: ContextVar[Callable[[Collection, str], Iterator] | None] = ContextVar("display", default=None)


def with_progress(items: Collection[Item], words: str) -> Iterator[Item]:
    """Yield the items, now and then logging a line such as "2 of 9 `words`"."""
    if show := DISPLAY.get():
        yield from show(items, words)
        return
    last_word = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_word > _QUIET_SECONDS:
            logging.getLogger(__name__).info("%d of %d %s", done, len(items), words)
            last_word = time.monotonic()
