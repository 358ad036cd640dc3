"""Features of a single seat: who holds it, how it went last time, and how experts rate it."""

from collections.abc import Sequence

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.core.names import alike
from ballotbench.data.last_winners import LastWinner
from ballotbench.features.campaign import Campaign, feature, local_units
from ballotbench.features.history import lean
from ballotbench.features.nominees import current_nominees, party_sign

RATINGS = "ratings (`ballotbench data fetch ratings`, or ratings.csv)"
"""How messages name this input when an election lacks it."""
RUNS_AGAIN = 0.7
"""About how often a seat's last winner is on the ballot again."""
MISSING_RESULT_SD = 5.0
"""The error that each missing result adds to a seat's forecast, in points. It is assumed: about
what an incumbent is worth, since the missing race may have brought a new one."""
_POINTS_PER_RATING_STEP = 3
_SAFE_RATING = 3
# Round figures for the coefficients of `incumbency` and `incumbent_margin` up to 2016.
_INCUMBENCY_BONUS = 7.0
_MARGIN_CARRIED_OVER = 0.4


def unnamed(campaign: Campaign, winners: Sequence[LastWinner | None]) -> Array:
    """Return a mask of the races in which the nominees do not say whether the last winner runs.

    In those races, the winner's party has no nominee by the forecast date, and nobody else is
    named as the incumbent. `winners` has each unit's last winner, if one is known.
    """
    nominees = current_nominees(campaign.table("nominees"))
    named = {(nominee["unit"], nominee["party"]) for nominee in nominees}
    with_incumbent = {nominee["unit"] for nominee in nominees if nominee["incumbent"]}
    return np.array(
        [
            winner is not None and (unit, winner.party) not in named and unit not in with_incumbent
            for unit, winner in zip(campaign.races.units.tolist(), winners, strict=True)
        ]
    )


def chance_of_running(winner: LastWinner) -> float:
    """Return the chance that a seat's last known winner is on the ballot, if nobody has said.

    To be there, they must also have stood in each race since then whose result is missing.
    """
    if winner.departure:
        return 0.0
    return RUNS_AGAIN ** (1 + len(winner.missing))


def _named_incumbents(campaign: Campaign) -> Array:
    """Return 1 or -1 where the Democratic or Republican nominee is marked as the incumbent."""
    races = campaign.races
    signs = np.zeros(len(races.units))
    for nominee in current_nominees(campaign.table("nominees")):
        if not nominee["incumbent"] or nominee["office"] != races.office.name:
            continue
        if races.office.nominees_by_race:
            signs[races.units == nominee["unit"]] += party_sign(nominee)
        else:
            signs += party_sign(nominee)
    return signs


@feature(lags=[1], reading=local_units)
def incumbency(campaign: Campaign) -> Array:
    """Return 1 where the Democratic nominee is the incumbent, -1 for the Republican, and else 0.

    Where the last winner's party has no known nominee, the value is that party's sign times the
    winner's `chance_of_running`, which is 0 if a term limit bars them.
    """
    signs = _named_incumbents(campaign)
    winners = campaign.past(1).winners
    for position, is_unnamed in enumerate(unnamed(campaign, winners)):
        winner = winners[position]
        if winner and is_unnamed:
            sign = 1 if winner.party == "D" else -1
            signs[position] = sign * chance_of_running(winner)
    return signs


def _has_newer_incumbent(campaign: Campaign) -> Array:
    """Return a mask of the races whose incumbent won the seat in a race with no known result.

    The seat's latest known result is then someone else's, and says nothing of them.
    """
    units = campaign.races.units
    is_newer = np.zeros(len(units), bool)
    for position, winner in enumerate(campaign.past(1).winners):
        if winner and winner.missing:
            is_newer[position] = any(
                nominee["incumbent"] and not alike(nominee["name"], winner.name)
                for nominee in current_nominees(campaign.table("nominees"))
                if nominee["unit"] == units[position]
            )
    return is_newer


@feature(lags=[1], presidential_lags=[1, 2], reading=local_units)
def incumbent_margin(campaign: Campaign) -> Array:
    """Return how far each incumbent ran ahead of expectations in the seat's last known race.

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
    incumbent_won_last_race &= ~_has_newer_incumbent(campaign)
    margin = np.where(incumbent_won_last_race, share_less_lean - np.nanmean(of_all_seats), 0)
    return np.asarray(np.nan_to_num(margin) * np.abs(incumbent_sign))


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


def named_incumbent_bonus(campaign: Campaign) -> Array:
    """Return the part of `incumbent_edge` that the nominees show, with no earlier result read."""
    if not campaign.races.office.has_incumbents:
        return np.zeros(len(campaign.races.units))
    return _INCUMBENCY_BONUS * _named_incumbents(campaign)


@feature(lags=[1], presidential_lags=[1, 2], reading=local_units)
def seat_variance(campaign: Campaign) -> dict[str, Array]:
    """Return the error variance that comes from not knowing who holds or defends each seat.

    `unnamed_variance` is for a last winner who may or may not run. If they run with a chance p and
    are worth e points, it is p (1 - p) e^2. `missing_result_variance` is for the seat's races that
    have no result. Both are 0 in a race with named nominees and a known last result.
    """
    chance = np.abs(incumbency.compute(campaign))
    # `incumbent_edge` is p e, so the variance is its square times (1 - p) / p.
    odds_against = np.divide(1 - chance, chance, out=np.zeros(len(chance)), where=chance > 0)
    missing = [len(winner.missing) if winner else 0 for winner in campaign.past(1).winners]
    return {
        "unnamed_variance": incumbent_edge(campaign) ** 2 * odds_against.clip(min=0),
        "missing_result_variance": MISSING_RESULT_SD**2 * np.array(missing),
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
