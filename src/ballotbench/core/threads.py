"""On arrays as small as ours, the threads of linear algebra only wait for each other."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit linear algebra to one thread inside a `with` block, or a function that it decorates.

    On a busy machine, more threads are several times slower.
    """
    with threadpool_limits(1, "blas"):
        yield
