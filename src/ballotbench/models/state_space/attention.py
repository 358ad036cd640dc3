"""What pollsters and raters know of a race that its lean and its incumbent do not show."""

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.state_space.priors import Priors

_CLEAR_FAVOURITE_LEAN = 5
"""A race's favourite counts tanh(its expected lean / this), so a toss-up has none."""
_POINTS_PER_RATING_STEP = 4.5
"""The lead that goes with each step from a toss-up, such as from Lean D to Likely D."""
_SAFE_BEYOND = 2.5
_GENERIC_BALLOT_SLOPE = 0.6
"""About how much of a lead in the generic ballot has come true."""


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


def is_in_play(rating: Array) -> Array:
    """Return a mask of the races that have a rating, and are not rated as safe."""
    return np.asarray(np.abs(rating) <= _SAFE_BEYOND)


def rating_gap(rating: Array, expected_lean: Array, generic_ballot: float) -> Array:
    """Return how far each rating's lead lies from the expected one. It is 0 where a rating is NaN.

    "Safe" sets only a least lead, so it says nothing of a race that is expected to be safer still.
    """
    national_lead = _GENERIC_BALLOT_SLOPE * np.nan_to_num(generic_ballot - 50)
    gap = _POINTS_PER_RATING_STEP * rating - (expected_lean + national_lead)
    return np.where(is_in_play(rating) | (gap * rating > 0), gap, 0)
