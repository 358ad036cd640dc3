"""Features of a single seat: who holds it, how it went last time, and how experts rate it."""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature, local_units
from ballotbench.features.history import lean
from ballotbench.features.nominees import current_nominees, party_sign

RATINGS = "ratings (`ballotbench data fetch ratings`, or ratings.csv)"
"""How messages name this input when an election lacks it."""
RUNS_AGAIN = 0.7
"""About how often a seat's last winner is on the ballot again."""
_POINTS_PER_RATING_STEP = 3
_SAFE_RATING = 3
# Round figures for the coefficients of `incumbency` and `incumbent_margin` up to 2016.
_INCUMBENCY_BONUS = 7.0
_MARGIN_CARRIED_OVER = 0.4


def unnamed(campaign: Campaign) -> Array:
    """Return a mask of the races for which no nominee is known by the forecast date.

    In those races it is not yet known whether the incumbent runs again. The mask is all false for
    the presidency, which has one national ticket in place of nominees by race.
    """
    races = campaign.races
    if not races.office.nominees_by_race:
        return np.zeros(len(races.units), bool)
    has_nominee = races.units.isin(campaign.table("nominees")["unit"])
    return np.asarray(races.group("states") & ~has_nominee)


@feature(lags=[1], reading=local_units)
def incumbency(campaign: Campaign) -> Array:
    """Return 1 where the Democratic nominee is the incumbent, -1 for the Republican, and else 0.

    In a race with no known nominee, the last winner may or may not run again, so the value is
    that party's sign times the chance `RUNS_AGAIN`.
    """
    races = campaign.races
    signs = np.zeros(len(races.units))
    for nominee in current_nominees(campaign.table("nominees")):
        if not nominee["incumbent"] or nominee["office"] != races.office.name:
            continue
        if races.office.nominees_by_race:
            signs[races.units == nominee["unit"]] += party_sign(nominee)
        else:
            signs += party_sign(nominee)
    last_winner_sign = np.nan_to_num(np.sign(campaign.past(1).shares - 50))
    return np.where(unnamed(campaign), RUNS_AGAIN * last_winner_sign, signs)


@feature(lags=[1], presidential_lags=[1, 2], reading=local_units)
def incumbent_margin(campaign: Campaign) -> Array:
    """Return how far each incumbent ran ahead of expectations in the seat's last race.

    That is the last Democratic share less the state's lean, less the mean of the same over all
    seats, in points. It is 0 for an open seat, and it is scaled by the chance that the incumbent
    runs where no nominee is known.
    """
    last_share = campaign.past(1).shares
    incumbent_sign = incumbency.compute(campaign)
    share_less_lean = last_share - lean.compute(campaign)
    of_all_seats = share_less_lean[campaign.races.whole_states]
    if np.isnan(of_all_seats).all():
        return np.zeros(len(last_share))
    incumbent_won_last_race = (last_share - 50) * incumbent_sign > 0
    margin = np.where(incumbent_won_last_race, share_less_lean - np.nanmean(of_all_seats), 0)
    chance_of_running = np.abs(incumbent_sign)
    return np.asarray(np.nan_to_num(margin) * chance_of_running)


def incumbent_edge(campaign: Campaign) -> Array:
    """Return the points of Democratic share that each seat's incumbent adds or takes away.

    It is a fixed bonus plus part of how far they ran ahead of expectations last time, and helps to
    impute a missing poll or rating. It is 0 for an office whose seats have no incumbents: a sitting
    president's advantage is already in the national polls.
    """
    if not campaign.races.office.has_incumbents:
        return np.zeros(len(campaign.races.units))
    bonus = _INCUMBENCY_BONUS * incumbency.compute(campaign)
    carried_over = _MARGIN_CARRIED_OVER * incumbent_margin.compute(campaign)
    return np.asarray(bonus + carried_over)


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
