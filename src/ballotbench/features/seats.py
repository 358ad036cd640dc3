"""Features of a single seat: who holds it, how it went last time, and how experts rate it."""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature
from ballotbench.features.history import lean, ticket

RATINGS = "ratings (`ballotbench data fetch ratings`, or ratings.csv)"
RUNS_AGAIN = 0.7
"""About how often a seat's last winner is on the ballot again."""
_POINTS_PER_STEP = 3
_BONUS, _KEPT = 7.0, 0.4
"""Round figures for the coefficients of `incumbency` and `incumbent_margin` up to 2016."""


def unnamed(campaign: Campaign) -> Array:
    """The races in which neither nominee is named."""
    races = campaign.races
    named = races.units.isin(campaign.table("nominees")["unit"])
    return np.asarray(races.group("states") & ~named & (not races.national))


@feature(lags=[1], reading=lambda campaign: campaign.races.group("all"))
def incumbency(campaign: Campaign) -> Array:
    """1 if the Democrat won the seat's last election, -1 if the Republican did, else 0.

    Where no nominee is named, the last winner is taken to be likely to run.
    """
    races = campaign.races
    signs = np.zeros(len(races.units))
    for nominee in ticket(campaign.table("nominees")):
        if nominee["incumbent"] and nominee["office"] == races.office.name:
            where = slice(None) if races.national else races.units == nominee["unit"]
            signs[where] += 1 if nominee["party"] == "D" else -1
    last_winner = np.nan_to_num(np.sign(campaign.past(1).shares - 50))
    return np.where(unnamed(campaign), RUNS_AGAIN * last_winner, signs)


@feature(lags=[1], presidential_lags=[1, 2], reading=incumbency.reading)
def incumbent_margin(campaign: Campaign) -> Array:
    """How far the incumbent last ran ahead of the state's lean and that year's other races.

    It is in points of the Democratic share, and 0 for an open seat.
    """
    last, running = campaign.past(1).shares, incumbency.compute(campaign)
    ahead = last - lean.compute(campaign)
    if np.isnan(states := ahead[campaign.races.main]).all():
        return np.zeros(len(last))
    own = np.where((last - 50) * running > 0, ahead - np.nanmean(states), 0)
    return np.asarray(np.nan_to_num(own) * np.abs(running))


def incumbent_edge(campaign: Campaign) -> Array:
    """What a seat's incumbent is worth where no poll says. A president's is in the nation's."""
    if campaign.races.national:
        return np.zeros(len(campaign.races.units))
    bonus, kept = _BONUS * incumbency.compute(campaign), _KEPT * incumbent_margin.compute(campaign)
    return np.asarray(bonus + kept)


def _rated(campaign: Campaign) -> Array:
    rows = campaign.table("ratings")
    return campaign.races.inherited(campaign.latest(rows, rows["rating"])[:, 0])


def _unrated(campaign: Campaign) -> Array:
    return np.asarray(np.isnan(_rated(campaign)))


@feature(lags=[1], presidential_lags=[1, 2], needs=RATINGS, reading=_unrated, gap=_unrated)
def rating(campaign: Campaign) -> Array:
    """From -3 for safely Republican to 3 for safely Democratic. Lean and incumbency stand in."""
    if campaign.table("ratings").empty:
        return _rated(campaign)
    steps = (lean.compute(campaign) + incumbent_edge(campaign)) / _POINTS_PER_STEP
    return filled(_rated(campaign), steps.round().clip(-3, 3))
