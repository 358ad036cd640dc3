"""Who holds each seat, and how they did before. An incumbent's record follows the person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array, filled, mean_of_known
from ballotbench.core.names import alike
from ballotbench.data.last_winners import LastWinner
from ballotbench.features.campaign import Campaign, Past, feature, local_units
from ballotbench.features.history import lean
from ballotbench.features.nominees import Nominee, nominees_today, party_sign
from ballotbench.offices.office import Office

_NO_RACE = -1


class UsualIncumbent(NamedTuple):
    """Round figures for an office's incumbents, from the elections up to 2016."""

    runs_again: float
    """How often a seat's last winner is on the ballot again."""
    bonus: float
    """The coefficient of `incumbency`, in points."""
    margin_carried_over: float
    """The coefficient of `incumbent_margin`."""


def usual_incumbent(office: Office) -> UsualIncumbent:
    """Return the figures for an office. A district's vote owes less to its member."""
    if office.has_districts:
        return UsualIncumbent(runs_again=0.9, bonus=3.0, margin_carried_over=0.55)
    return UsualIncumbent(runs_again=0.7, bonus=7.0, margin_carried_over=0.4)


def unnamed(campaign: Campaign, winners: Sequence[LastWinner | None]) -> Array:
    """Return a mask of the races in which the nominees do not say whether the last winner runs.

    In those races, the winner's party has no nominee by the forecast date, and nobody else is
    named as the incumbent. `winners` has each unit's last winner, if one is known.
    """
    nominees = nominees_today(campaign)
    named = {(nominee["unit"], nominee["party"]) for nominee in nominees}
    with_incumbent = {nominee["unit"] for nominee in nominees if nominee["incumbent"]}
    return np.array(
        [
            winner is not None and (unit, winner.party) not in named and unit not in with_incumbent
            for unit, winner in zip(campaign.races.units.tolist(), winners, strict=True)
        ]
    )


def chance_of_running(winner: LastWinner, office: Office) -> float:
    """Return the chance that a seat's last known winner is on the ballot, if nobody has said.

    To be there, they must also have stood in each race since then whose result is missing.
    """
    if winner.departure:
        return 0.0
    return usual_incumbent(office).runs_again ** (1 + len(winner.missing))


def _incumbent_nominees(campaign: Campaign) -> list[Nominee]:
    office = campaign.races.office.name
    nominees = nominees_today(campaign)
    return [nominee for nominee in nominees if nominee["incumbent"] and nominee["office"] == office]


def named_incumbents(campaign: Campaign) -> Array:
    """Return 1 or -1 where the Democratic or Republican nominee is marked as the incumbent."""
    races, nominees = campaign.races, _incumbent_nominees(campaign)
    if not races.office.nominees_by_race:
        return np.full(len(races.units), float(sum(map(party_sign, nominees))))
    signs = dict.fromkeys(races.units.tolist(), 0.0)
    for nominee in nominees:
        if nominee["unit"] in signs:
            signs[nominee["unit"]] += party_sign(nominee)
    return np.array(list(signs.values()))


@feature(lags=[1], reading=local_units)
def incumbency(campaign: Campaign) -> Array:
    """Return 1 where the Democratic nominee is the incumbent, -1 for the Republican, and else 0.

    Where the last winner's party has no known nominee, the value is that party's sign times the
    winner's `chance_of_running`, which is 0 if a term limit bars them.
    """
    signs = named_incumbents(campaign)
    winners = campaign.past(1).winners
    for position in np.flatnonzero(unnamed(campaign, winners)).tolist():
        if winner := winners[position]:
            sign = 1 if winner.party == "D" else -1
            signs[position] = sign * chance_of_running(winner, campaign.races.office)
    return signs


def _incumbents_last_races(campaign: Campaign) -> Array:
    """Return, for each race, the position in `campaign.past(1)` of its incumbent's last win.

    That is the race's own position, unless the incumbent is someone else than the winner there.
    Then it is that of the district that they have moved from, or else `_NO_RACE`.
    """
    races, winners = campaign.races, campaign.past(1).winners
    positions = np.arange(len(winners))
    nominee_in = {nominee["unit"]: nominee for nominee in _incumbent_nominees(campaign)}
    for position, (unit, winner) in enumerate(zip(races.units.tolist(), winners, strict=True)):
        # The calendar is trusted for a statewide seat, unless a race is missing from the results.
        if (
            unit not in nominee_in
            or not winner
            or not (winner.missing or races.office.has_districts)
        ):
            continue
        if _may_be(nominee_in[unit], winner):
            continue
        positions[position] = _NO_RACE
        if races.office.has_districts:
            for other in np.flatnonzero(races.states == races.states[position]).tolist():
                other_winner = winners[other]
                if other_winner and _may_be(nominee_in[unit], other_winner):
                    positions[position] = other
    return positions


def _may_be(nominee: Nominee, winner: LastWinner) -> bool:
    return nominee["name"] == winner.name or alike(nominee["name"], winner.name)


def _of_incumbents(values: Array, last_races: Array) -> Array:
    """Return the value of each incumbent's last race, or NaN if they have none."""
    return np.where(last_races == _NO_RACE, np.nan, values[last_races])


def _margins(campaign: Campaign, past: Past) -> Array:
    """Return each earlier race's share less its lean, less the mean of the same over all races.

    It is NaN for a race that was not contested. A district's lean is that of the time.
    """
    leans = past.districts.lean if past.districts else lean.compute(campaign)
    share_less_lean = past.shares - leans
    return np.asarray(
        share_less_lean - mean_of_known(share_less_lean[campaign.races.whole_states], 0)
    )


def _last_margin(campaign: Campaign, signs: Array, last_races: Array) -> Array:
    """Return the margin of each incumbent who won a contested last race, and else NaN."""
    past = campaign.past(1)
    has_won = (_of_incumbents(past.shares, last_races) - 50) * signs > 0
    return np.where(has_won, _of_incumbents(_margins(campaign, past), last_races), np.nan)


@feature(lags=[1], presidential_lags=[1, 2], reading=local_units)
def incumbent_margin(campaign: Campaign) -> Array:
    """Return how far each incumbent ran ahead of expectations in their last known race.

    That is the last Democratic share less the seat's lean, less the mean of the same over all
    seats, in points. It is 0 for an open seat or after an uncontested race, and it is scaled by the
    chance that the incumbent runs where no nominee is known.
    """
    signs = incumbency.compute(campaign)
    margin = _last_margin(campaign, signs, _incumbents_last_races(campaign))
    return np.asarray(np.nan_to_num(margin) * np.abs(signs))


@feature(lags=[1, 2], presidential_lags=[1, 2], reading=local_units)
def incumbent_record(campaign: Campaign) -> dict[str, Array]:
    """Return what each incumbent's last two races show. Every column is 0 for an open seat.

    `latest_margin` is `incumbent_margin` or, if the last race was uncontested, the margin in the
    one before. `untested` is `incumbency` for an incumbent who has neither margin, and `newcomer`
    for one in their first term.
    """
    signs, last_races = incumbency.compute(campaign), _incumbents_last_races(campaign)
    last = campaign.past(1)
    wins = np.array([len(winner.wins) if winner else 0 for winner in last.winners])
    wins = filled(_of_incumbents(wins, last_races), 0)
    before_last = _of_incumbents(_margins(campaign, campaign.past(2)), last_races)
    margin = filled(
        _last_margin(campaign, signs, last_races), np.where(wins > 1, before_last, np.nan)
    )
    # In a dataset's first election nobody has a known win, which does not make them new.
    is_newcomer = (wins <= 1) & any(last.winners)
    return {
        "latest_margin": np.nan_to_num(margin) * np.abs(signs),
        "untested": signs * np.isnan(margin),
        "newcomer": signs * is_newcomer,
    }
