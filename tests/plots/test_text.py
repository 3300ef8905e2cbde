import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from sparsomics.plots import text


def test_forked_workers_measure_text_as_their_parent_does():
    text.width("a")  # opens the font before the fork
    words = ["".join(map(chr, range(first, 9000, 4))) for first in range(256, 260)]
    with ProcessPoolExecutor(4, multiprocessing.get_context("fork")) as pool:
        assert list(pool.map(text.width, words)) == list(map(text.width, words))
