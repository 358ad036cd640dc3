"""On arrays as small as ours, the threads of linear algebra only wait for each other."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit linear algebra to one thread inside a `with` block, or a function that it decorates.

    On a busy machine, more threads are several times slower.
    """
    with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit OpenMP too, for work that shares the cores among processes."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(1)
def _thread_pools(_module_count: int) -> ThreadpoolController:
    """Search the loaded libraries for thread pools. That is slow, so it waits for a new import."""
    return ThreadpoolController()
