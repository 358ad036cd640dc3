"""A cache for functions of tables and arrays, which `functools.lru_cache` cannot take.

Each week of a campaign needs the pools and averages of all the weeks before it, and each of those
takes a regression. Without a cache, a weekly track would grow with the square of its length.
"""

import hashlib
import pickle
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(most: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Return a decorator that keeps up to `most` results, by a hash of the arguments' contents.

    Callers share a result, so they must not edit it.
    """

    def decorate(compute: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        results: dict[bytes, Result] = {}

        @wraps(compute)
        def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            key = hashlib.sha256(pickle.dumps((args, kwargs), pickle.HIGHEST_PROTOCOL)).digest()
            result = results.get(key)
            if result is None:
                if len(results) >= most:
                    results.clear()
                result = results[key] = compute(*args, **kwargs)
            return result

        return cached

    return decorate
