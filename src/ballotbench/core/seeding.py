"""Making code repeatable that draws from the global random generators."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def seeded_global_generators(seed: int = 0) -> Iterator[None]:
    """Seed NumPy's and Python's generators inside the block, and then put them back."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(int(seed))
    random.seed(int(seed))
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
