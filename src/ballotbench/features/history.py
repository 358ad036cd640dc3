"""Features made from earlier results.

For an office that takes its lean from the president, lean and elasticity are those of the race's
state in presidential elections, or of its district on the lines in force. For any other office they
come from its own results.
"""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature, local_units

PREVIOUS_RESULTS = "results of the previous election (results.csv)"
"""How messages name this input when an election lacks it."""
_LAST_ELECTION_WEIGHT = 0.75
"""The last election's weight in partisan lean. The election before it has the remainder."""
_ELASTICITY_PRIOR_SWING = 2.5
"""A national swing of this many points counts as much as the prior that elasticity is 1."""
_ELASTICITY_RANGE = (-1, 3)


def past_lean(campaign: Campaign, lag: int) -> Array:
    """Return each unit's share less the nation's, `lag` presidential elections ago.

    It is NaN for a unit with no result then, and always 0 for the nation.
    """
    past = campaign.past(lag, "president")
    return np.where(local_units(campaign), past.shares - past.nation, 0)


def _lacks_last_election(campaign: Campaign) -> Array:
    """Return a mask of the states and districts whose last election has no national result.

    Features fill one unit's missing result with a neutral value, such as a lean of 0. These units
    stay NaN, since filling them would hide that the dataset lacks the whole previous election.
    """
    return np.asarray(local_units(campaign) & np.isnan(campaign.past(1, "president").nation))


@feature(lags=[1], needs=PREVIOUS_RESULTS)
def last_share(campaign: Campaign) -> Array:
    """Return each unit's Democratic share in its last race, or the nation's if it has none.

    The value is NaN if that election's national share is unknown, as when only a few of its
    states are in the dataset. A district that is new or was uncontested gets the nation's plus its
    presidential lean.
    """
    past = campaign.past(1)
    stand_in = past.nation + past.districts.lean if past.districts else past.nation
    return np.where(np.isnan(past.nation), np.nan, filled(past.shares, stand_in))


@feature(presidential_lags=[1], needs=PREVIOUS_RESULTS, reading=local_units)
def last_national(campaign: Campaign) -> Array:
    """Return the nation's share in the last presidential election, for each state and district.

    The nation's own row is 0. A backtest drops any training row that contains the result being
    forecast, and this way the nation's row contains none, so it is always kept.
    """
    return np.where(local_units(campaign), campaign.past(1, "president").nation, 0)


@feature(presidential_lags=[1], needs=PREVIOUS_RESULTS, reading=local_units)
def lean_1(campaign: Campaign) -> Array:
    """Return each unit's share less the nation's in the last election, or 0 if it had none."""
    return np.where(_lacks_last_election(campaign), np.nan, filled(past_lean(campaign, 1), 0))


@feature(presidential_lags=[1, 2], needs=PREVIOUS_RESULTS, reading=local_units)
def lean_2(campaign: Campaign) -> Array:
    """Return each unit's share less the nation's two elections ago, or `lean_1` if it had none."""
    return filled(past_lean(campaign, 2), lean_1.compute(campaign))


@feature(presidential_lags=[1, 2], needs=PREVIOUS_RESULTS, reading=local_units)
def lean(campaign: Campaign) -> Array:
    """Return partisan lean: a weighted mean of the unit's leans in the last two elections.

    A lean is the unit's Democratic share less the nation's, in points.

    A unit with a result in only one of them takes that one's lean, and a unit with neither gets 0.
    """
    last = past_lean(campaign, 1)
    before_last = past_lean(campaign, 2)
    weighted_mean = _LAST_ELECTION_WEIGHT * last + (1 - _LAST_ELECTION_WEIGHT) * before_last
    leans = filled(weighted_mean, last, before_last, 0)
    return np.where(_lacks_last_election(campaign), np.nan, leans)


def shrunk_elasticity(swing: Array, national_swing: Array) -> Array:
    """Return a unit's swing divided by the nation's, drawn toward 1 if the nation barely moved.

    The plain ratio explodes when the national swing n is near 0. This is the ridge estimate
    (swing * n + k^2) / (n^2 + k^2), where k is the prior's swing, clipped to a plausible range.
    """
    prior_weight = _ELASTICITY_PRIOR_SWING**2
    ratio = (swing * national_swing + prior_weight) / (national_swing**2 + prior_weight)
    return np.asarray(np.clip(ratio, *_ELASTICITY_RANGE))


@feature(presidential_lags=[1, 2, 3], needs=PREVIOUS_RESULTS, reading=local_units)
def elasticity(campaign: Campaign) -> dict[str, Array]:
    """Return how many points each unit swung per point of national swing, in two past elections.

    `elasticity_1` is for the last election and `elasticity_2` for the one before. The nation gets
    1, and so does a unit that lacks one of the results.
    """
    stand_in = np.where(_lacks_last_election(campaign), np.nan, 1)
    columns = {}
    for lag in (1, 2):
        later = campaign.past(lag, "president")
        earlier = campaign.past(lag + 1, "president")
        ratio = shrunk_elasticity(later.shares - earlier.shares, later.nation - earlier.nation)
        ratio[campaign.races.nation] = 1
        columns[f"elasticity_{lag}"] = filled(ratio, stand_in)
    return columns
