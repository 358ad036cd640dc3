"""What pollsters' choice of races says that lean and incumbency do not."""

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.state_space.priors import Priors

_CLEAR_FAVOURITE_LEAN = 5
"""A race's favourite counts tanh(its expected lean / this), so a toss-up has none."""


def chance_passed_over(is_polled: Array, expected_lean: Array, priors: Priors) -> Array:
    """Return how sure it is, from 0 to 1, that pollsters saw no need to poll each race.

    Polls are not missing at random. Pollsters skip a race whose challenger has no chance, which
    lean and incumbency do not show. A missing poll says more the more of the other races were
    polled. In a campaign with no polls it says nothing, and the usual chance takes its place.
    """
    telling = min(is_polled.mean() / priors.fully_polled, 1)
    usual = np.tanh(np.abs(expected_lean) / priors.rarely_polled_lean)
    return np.where(is_polled, 0, telling + (1 - telling) * usual)


def favourite(expected_lean: Array) -> Array:
    """Return 1 where the Democrat is the clear favourite, -1 for the Republican, or in between."""
    return np.asarray(np.tanh(expected_lean / _CLEAR_FAVOURITE_LEAN))
