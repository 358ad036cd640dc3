"""How the model reads experts' ratings of House races, from -3 (Safe R) to 3 (Safe D).

A rating says two things. Set beside what was expected of the race, it shows what lean and
incumbency miss, and so moves the prior. Taken by itself, it says how near the race is to a tie,
whatever the polls make of the national mood, and so it is also read like a noisy poll.
"""

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.state_space.components import Covariance
from ballotbench.models.state_space.gaussian import PollAverages

_POINTS_PER_STEP = 4.5
"""The lead that goes with each step from a toss-up, such as from Lean D to Likely D."""
_SAFE_BEYOND = 2.5
_GENERIC_BALLOT_SLOPE = 0.6
"""About how much of a lead in the generic ballot has come true."""
_OVERRATED_INCUMBENT = 2.0
"""The points by which an incumbent whose seat is in play falls short of its rating."""
_COMMON_SD, _OWN_SD = 2.0, 5.0
"""The errors of a rating as a reading. They are large, since the raters saw the same polls."""
FEWEST_IN_PLAY = 20
"""A rater's list has at least 50 races in play. A few that were picked by hand, as for a scandal,
say nothing of the national mood, so they move only the prior."""


def is_in_play(rating: Array) -> Array:
    """Return a mask of the races that have a rating, and are not rated as safe."""
    return np.asarray(np.abs(rating) <= _SAFE_BEYOND)


def rating_gap(rating: Array, expected_lean: Array, generic_ballot: float) -> Array:
    """Return how far each rating's lead lies from the expected one. It is 0 where a rating is NaN.

    "Safe" sets only a least lead, so it says nothing of a race that is expected to be safer still.
    """
    national_lead = _GENERIC_BALLOT_SLOPE * np.nan_to_num(generic_ballot - 50)
    gap = _POINTS_PER_STEP * rating - (expected_lean + national_lead)
    return np.where(is_in_play(rating) | (gap * rating > 0), gap, 0)


def as_readings(
    rating: Array, incumbency: Array, days_before: Array, daily_drift: Covariance
) -> PollAverages:
    """Return the ratings of the races in play as readings of their leads on election day.

    Their errors have a part that is common to all, a part for each alone, and the drift of opinion
    since they were made. Two ratings share the drift of the days that follow the later one.
    """
    in_play = is_in_play(rating)
    measures = np.eye(len(rating))[in_play]
    leads = (_POINTS_PER_STEP * rating - _OVERRATED_INCUMBENT * incumbency)[in_play]
    shared_days = np.minimum.outer(days_before[in_play], days_before[in_play])
    drift = shared_days * (measures @ daily_drift @ measures.T)
    return PollAverages(measures, leads, _COMMON_SD**2 + _OWN_SD**2 * np.eye(len(leads)) + drift)
