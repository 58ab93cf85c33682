"""Keep the linear algebra on one thread where more would only wait."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

from logitbook.formula.coded import Matrix, dense_part

NARROW = 50  # columns: past this, a block's products are worth sharing out
TINY = 2**13  # cells: below this, BLAS starts no threads

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds


def one_thread(x: Matrix) -> AbstractContextManager:
    """Hold BLAS to one thread while a narrow design is fitted, then restore it.

    A fit is thousands of small products. On a busy machine, each would wait for a
    second thread to be given a core.
    """
    if x.size < TINY or dense_part(x)[0].shape[1] > NARROW:
        return nullcontext()
    return alone()


def alone() -> AbstractContextManager:
    """Hold BLAS to one thread, whatever the work."""
    return _controller().limit(limits=1, user_api="blas")
