"""Features of a single seat: what its incumbent is worth, what is unknown, and its rating."""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature, local_units
from ballotbench.features.history import lean
from ballotbench.features.incumbents import (
    incumbency,
    incumbent_margin,
    named_incumbents,
    usual_incumbent,
)

RATINGS = "ratings (`ballotbench data fetch ratings`, or ratings.csv)"
"""How messages name this input when an election lacks it."""
MISSING_RESULT_SD = 5.0
"""The error that each missing result adds to a seat's forecast, in points. It is assumed: about
what an incumbent is worth, since the missing race may have brought a new one."""
OLD_LINES_SD = 9.0
"""The error of taking a redrawn district's lean from its old lines, in points."""
_POINTS_PER_RATING_STEP = 3
_SAFE_RATING = 3
_AGE_IF_UNRATED = 365


def incumbent_edge(campaign: Campaign) -> Array:
    """Return the points of Democratic share that each seat's incumbent adds or takes away.

    It is a fixed bonus plus part of how far they ran ahead of expectations last time, and helps to
    impute a missing poll or rating. It is 0 for an office whose seats have no incumbents: a sitting
    president's advantage is already in the national polls.
    """
    if not campaign.races.office.has_incumbents:
        return np.zeros(len(campaign.races.units))
    usual = usual_incumbent(campaign.races.office)
    bonus = usual.bonus * incumbency.compute(campaign)
    carried_over = usual.margin_carried_over * incumbent_margin.compute(campaign)
    return np.asarray(bonus + carried_over)


def named_incumbent_bonus(campaign: Campaign) -> Array:
    """Return the part of `incumbent_edge` that the nominees show, with no earlier result read."""
    if not campaign.races.office.has_incumbents:
        return np.zeros(len(campaign.races.units))
    return usual_incumbent(campaign.races.office).bonus * named_incumbents(campaign)


@feature(lags=[1], presidential_lags=[1, 2], reading=local_units)
def seat_variance(campaign: Campaign) -> dict[str, Array]:
    """Return the error variance that comes from not knowing who holds or defends each seat.

    `unnamed_variance` is for a last winner who may or may not run. If they run with a chance p and
    are worth e points, it is p (1 - p) e^2. `missing_result_variance` is for the seat's races that
    have no result, and for a redrawn district whose presidential vote on the new lines is missing.
    Both are 0 in a race with named nominees and a known last result.
    """
    chance = np.abs(incumbency.compute(campaign))
    # `incumbent_edge` is p e, so the variance is its square times (1 - p) / p.
    odds_against = np.divide(1 - chance, chance, out=np.zeros(len(chance)), where=chance > 0)
    missing = [len(winner.missing) if winner else 0 for winner in campaign.past(1).winners]
    missing_variance = MISSING_RESULT_SD**2 * np.array(missing)
    if districts := campaign.past(1, "president").districts:
        missing_variance += OLD_LINES_SD**2 * districts.is_on_old_lines
    return {
        "unnamed_variance": incumbent_edge(campaign) ** 2 * odds_against.clip(min=0),
        "missing_result_variance": missing_variance,
    }


def _latest_ratings(campaign: Campaign) -> Array:
    """Return each unit's latest expert rating, or NaN. An unrated district takes its state's."""
    rows = campaign.table("ratings")
    return campaign.races.inherited(campaign.latest(rows, rows["rating"])[:, 0])


def _unrated_units(campaign: Campaign) -> Array:
    """Return a mask of the units that have no expert rating by the forecast date."""
    return np.asarray(np.isnan(_latest_ratings(campaign)))


@feature(
    lags=[1], presidential_lags=[1, 2], needs=RATINGS, reading=_unrated_units, gap=_unrated_units
)
def rating(campaign: Campaign) -> Array:
    """Return each race's expert rating, from -3 for safely Republican to 3 for safely Democratic.

    An unrated race gets the rating that its lean and its incumbent suggest. If the campaign has no
    ratings at all, every value is NaN, so that the election is seen to lack them.
    """
    if campaign.table("ratings").empty:
        return np.full(len(campaign.races.units), np.nan)
    expected_lead = lean.compute(campaign) + incumbent_edge(campaign)
    stand_in = (expected_lead / _POINTS_PER_RATING_STEP).round().clip(-_SAFE_RATING, _SAFE_RATING)
    return filled(_latest_ratings(campaign), stand_in)


@feature()
def rated(campaign: Campaign) -> Array:
    """Return 1 for each unit that has an expert rating by the forecast date, and else 0."""
    return ~_unrated_units(campaign)


@feature()
def rating_age(campaign: Campaign) -> Array:
    """Return how many days before the election each unit was last rated.

    A model can then trust an old rating less. With no rating, the age is a year.
    """
    rows = campaign.table("ratings")
    ages = campaign.days_to_election + campaign.days_ago(rows["date"])
    return filled(campaign.races.inherited(campaign.latest(rows, ages)[:, 0]), _AGE_IF_UNRATED)
