"""Progress bars for the pipeline's long loops."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from sparsomics.fitting.progress import DISPLAY, Item


@contextmanager
def progress_bars(wanted: bool | None) -> Iterator[None]:
    """tqdm's plain bar, unlike rich's, needs no widgets in a notebook. None keeps it out of log files."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    is_busy = False

    def show(items: Collection[Item], words: str) -> Iterator[Item]:
        nonlocal is_busy
        if is_busy:  # each outer fold tunes again, under the bar of its own loop
            yield from items
            return
        is_busy = True
        yield from tqdm(items, words, leave=False, bar_format="{n} of {total} {desc} {bar} {remaining} left")
        is_busy = False

    token = DISPLAY.set(show if wanted else None)
    try:
        yield
    finally:
        DISPLAY.reset(token)
