"""Features made from polling averages.

A figure is a Democratic share of the two-party vote in a polling average. A unit without one gets a
stand-in: a value imputed from earlier results, which is why these features declare lags.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled, mean_of_known
from ballotbench.core.states import NATION
from ballotbench.features import national_level
from ballotbench.features.aggregator import average_polls, pool_polls
from ballotbench.features.campaign import Campaign, Feature, feature, local_units
from ballotbench.features.history import lean
from ballotbench.features.nominees import last_replacement_day
from ballotbench.features.seats import incumbent_edge, named_incumbent_bonus

# How messages name each input when an election lacks it.
POLLS = "polls (polls.csv or poll_averages.csv)"
GENERIC_BALLOT = "generic ballot (generic_ballot.csv)"
PRICES = "market prices (markets.csv)"

_STALE_DAYS = 45
"""The time scale on which an ageing poll comes to count as partly missing."""
_MAX_POLL_AGE = 365


@dataclass(frozen=True)
class _PollHistory:
    """Each unit's polling average as it stood on the forecast date, and in each earlier week.

    The arrays have the shape: units by dates. Column 0 is the forecast date, and the other
    columns go back in time through `campaign.weeks`.

    Attributes:
        rows: The polling averages that the arrays were read from.
        days_ago: For each column, how many days before the forecast date it lies.
        share: The unit's figure, or NaN if it had not been polled yet.
        age: The days from that figure's latest poll to the forecast date.
    """

    rows: pd.DataFrame
    days_ago: Array
    share: Array
    age: Array


def _poll_history(campaign: Campaign) -> _PollHistory:
    """Return the campaign's polling averages by unit and week, computed once for all features."""
    if "polls" not in campaign.memo:
        days_ago = np.concatenate([[0], 7 * campaign.weeks - campaign.horizon])
        rows = _polling_averages(campaign, days_ago)
        days_since_poll = campaign.days_ago(rows["date"]) + filled(rows["age"].to_numpy(float), 0)
        campaign.memo["polls"] = _PollHistory(
            rows=rows,
            days_ago=days_ago,
            share=campaign.latest(rows, two_party_share(rows), days_ago),
            age=campaign.latest(rows, days_since_poll, days_ago),
        )
    history: _PollHistory = campaign.memo["polls"]
    return history


def _polling_averages(campaign: Campaign, days_ago: Array) -> pd.DataFrame:
    """Return the campaign's polling averages, as rows with a unit, a date and both shares.

    Individual polls are averaged as they stood each of `days_ago` before the forecast date. With
    no such polls, the dataset's ready-made averages are used. If the office uses the generic
    ballot and has no national polls of its own, the generic ballot becomes the nation's rows.
    """
    polls = since_nomination(campaign, "polls")
    if polls.empty:
        rows = since_nomination(campaign, "poll_averages")
    else:
        dates = [campaign.day - pd.Timedelta(days=days) for days in days_ago.tolist()]
        rows = average_polls(polls, dates, campaign.averaging, campaign.table("conventions"))
    if campaign.races.office.uses_generic_ballot and not rows["unit"].eq(NATION).any():
        generic_rows = campaign.table("generic_ballot").assign(unit=NATION)
        rows = pd.concat([rows, generic_rows.drop(columns="election")])
    return rows


def two_party_share(rows: pd.DataFrame) -> Array:
    """Return each row's Democratic share of the two-party total, in points."""
    dem, rep = rows["dem"].to_numpy(), rows["rep"].to_numpy()
    return np.asarray(100 * dem / (dem + rep))


def since_nomination(campaign: Campaign, table: str) -> pd.DataFrame:
    """Return a table of polling, without its rows from before a nominee was last replaced.

    Polls of a nominee who has withdrawn, as Biden did in 2024, say little about the successor.
    """
    rows = campaign.table(table)
    if "replaced" not in campaign.memo:
        campaign.memo["replaced"] = last_replacement_day(campaign)
    replacement_day = campaign.memo["replaced"]
    if replacement_day is None:
        return rows
    return rows[rows["date"] >= replacement_day]


def polled_figures(campaign: Campaign) -> Array:
    """Return each unit's latest polling average, with no stand-in: it is NaN with no poll."""
    return _poll_history(campaign).share[:, 0]


def unpolled_units(campaign: Campaign) -> Array:
    """Return a mask of the units that have no poll by the forecast date."""
    return np.asarray(np.isnan(_poll_history(campaign).share[:, 0]))


def pooled_polls(campaign: Campaign) -> pd.DataFrame | None:
    """Return the individual polls as weekly pools with their precisions, or None if it has none."""
    if "pools" not in campaign.memo:
        polls, pools = since_nomination(campaign, "polls"), None
        if not polls.empty:
            conventions = campaign.table("conventions")
            pools = pool_polls(
                polls, campaign.election, [campaign.day], campaign.averaging, conventions
            )
        campaign.memo["pools"] = pools
    pooled: pd.DataFrame | None = campaign.memo["pools"]
    return pooled


def _poll_precision(campaign: Campaign) -> Array:
    """Return the precision (1 / sampling variance) of each unit's polls together; 0 with none.

    A ready-made average does not say what it rests on, and counts as one ordinary poll.
    """
    precision = np.where(unpolled_units(campaign), 0, 1 / national_level.USUAL_POLL_VARIANCE)
    pools = pooled_polls(campaign)
    if pools is not None:
        by_unit = pools.groupby("unit")["precision"].sum()
        precision[campaign.races.positions(by_unit.index)] = by_unit
    return precision


def _all_units_if_nation_inferred(campaign: Campaign) -> Array:
    """Return a mask of the units whose `national_poll` value depends on earlier results.

    With no national poll, or only a tiny one, the value is inferred from state polls and the
    states' past leans, so every unit's does. Otherwise none does. A backtest uses the mask to drop
    only those training rows that contain the result being forecast.
    """
    return np.full(len(campaign.races.units), _nation_is_thinly_polled(campaign))


def _nation_is_thinly_polled(campaign: Campaign) -> bool:
    """Return whether the national polls together are worth less than one ordinary poll."""
    precision = _poll_precision(campaign)[campaign.races.nation]
    return bool(precision < 1 / national_level.USUAL_POLL_VARIANCE)


def _units_using_lean(campaign: Campaign) -> Array:
    """Return a mask of the units whose value uses past results, in a feature built on lean.

    All states and districts do. The nation does only if it is thinly polled, since its figure is
    then inferred from the states' polls and leans. A backtest uses the mask to drop only those
    training rows that contain the result being forecast.
    """
    return np.asarray(local_units(campaign) | _all_units_if_nation_inferred(campaign))


def _staleness(campaign: Campaign) -> Array:
    """Return how far each unit falls short of having a fresh poll, from 0 to 1.

    It is 0 for a poll of today, rises toward a half as the latest poll ages, and is 1 with no poll.
    The error model uses it to give poorly polled units wider intervals.
    """
    age = _poll_history(campaign).age[:, 0]
    return filled(0.5 * (1 - np.exp(-age / _STALE_DAYS)), 1)


def _national_history(campaign: Campaign) -> Array:
    """Return the national polling average on the forecast date, and then in each earlier week.

    With no national poll, it is inferred from the polled states. A tiny national poll is drawn
    towards that inferred figure. Weeks before the first value take that first value.
    """
    national = _poll_history(campaign).share[campaign.races.nation]
    if _nation_is_thinly_polled(campaign):
        inferred, variance = _nation_from_states(campaign)
        if np.isnan(national[0]):
            national = inferred
        else:
            prior = filled(inferred, national_level.prior_share(campaign))
            national = _drawn_towards(campaign, national, prior, variance)
    return np.asarray(_fill_earlier_weeks(national[None])[0])


def _nation_from_states(campaign: Campaign) -> tuple[Array, Array]:
    """Return the national share that the state polls imply in each week, and its variance.

    Each polled state implies its polling average less its partisan lean and its incumbent's bonus.
    One state may well have moved by itself, so their weighted mean updates a normal prior and does
    not replace it. The share is NaN in a week in which no state had been polled.
    """
    office, states = campaign.races.office, campaign.races.whole_states
    above_nation = lean.compute(campaign) + named_incumbent_bonus(campaign)
    implied = (_poll_history(campaign).share - above_nation[:, None])[states]
    by_state = national_level.precision_of_each_state(_poll_precision(campaign)[states], office)
    weights = np.where(np.isnan(implied), 0, by_state[:, None])  # states by weeks
    total = weights.sum(axis=0)
    mean = np.nansum(weights * implied, axis=0) / np.where(total > 0, total, np.nan)

    precision = national_level.precision_of_all_states(total)
    variance = 1 / (precision + national_level.spreads_for(office).nation ** -2)
    prior = national_level.prior_share(campaign)
    return prior + variance * precision * (mean - prior), variance


def _drawn_towards(
    campaign: Campaign, national: Array, prior: Array | float, prior_variance: Array | float
) -> Array:
    """Return the national polls' figures, drawn towards a prior if their samples are tiny."""
    precision = _poll_precision(campaign)[campaign.races.nation]
    weight = national_level.weight_of_national_polls(precision, prior_variance)
    return np.asarray(weight * national + (1 - weight) * prior)


def _fill_earlier_weeks(weekly: Array) -> Array:
    """Fill each NaN from the nearest known value to its left, as pandas' `ffill(axis=1)` does.

    The columns go back in time, so the weeks before a unit's first poll take that poll's value.
    """
    known_columns = np.where(np.isnan(weekly), 0, np.arange(weekly.shape[1]))
    last_known_column = np.maximum.accumulate(known_columns, axis=1)
    return np.take_along_axis(weekly, last_known_column, axis=1)


@feature(presidential_lags=[1, 2], needs=POLLS, reading=_all_units_if_nation_inferred)
def national_poll(campaign: Campaign) -> float:
    """Return the latest national polling average or, with none, the one that state polls imply."""
    return float(_national_history(campaign)[0])


@feature(presidential_lags=[1, 2], needs=POLLS, reading=_all_units_if_nation_inferred)
def national_poll_weeks(campaign: Campaign) -> dict[str, float]:
    """Return `national_poll` as it stood in each week before the forecast date.

    The column `national_poll_w5` is the figure five weeks before the election.
    """
    weekly = zip(campaign.weeks, _national_history(campaign)[1:], strict=True)
    return {f"national_poll_w{week}": share for week, share in weekly}


@feature(presidential_lags=[1, 2], needs=POLLS, reading=_units_using_lean)
def uniform_swing(campaign: Campaign) -> Array:
    """Return each unit's share if it swings with the nation: the national poll plus its lean."""
    return np.asarray(np.clip(national_poll.compute(campaign) + lean.compute(campaign), 0, 100))


@feature(lags=[1], presidential_lags=[1, 2], needs=POLLS, reading=unpolled_units, gap=_staleness)
def poll(campaign: Campaign) -> Array:
    """Return each unit's latest polling average, as a Democratic two-party share.

    So that every unit can be forecast, one with no poll gets the national poll plus its partisan
    lean (`uniform_swing`), plus the usual advantage of its incumbent.
    """
    stand_in = np.clip(uniform_swing.compute(campaign) + incumbent_edge(campaign), 0, 100)
    return filled(_poll_history(campaign).share[:, 0], stand_in)


@cache
def poll_over(days: int) -> Feature:
    """Return a feature like `poll` that is the mean of the last `days` daily polling averages.

    The cache makes each window one and the same `Feature`, which a panel then builds only once.
    """

    def compute(campaign: Campaign) -> dict[str, Array]:
        rows = _poll_history(campaign).rows
        daily_shares = campaign.latest(rows, two_party_share(rows), ago=np.arange(days))
        return {"poll": filled(mean_of_known(daily_shares, axis=1), poll.compute(campaign))}

    return Feature(
        f"poll_{days}_days", compute, poll.lags, POLLS, reading=unpolled_units, gap=_staleness
    )


@feature(needs=GENERIC_BALLOT)
def generic_ballot(campaign: Campaign) -> float:
    """Return the Democrats' two-party share in the latest average of polls on Congress."""
    if campaign.races.office.uses_generic_ballot:
        # This office's national polls are the generic ballot, and the user may have added some.
        figure = _poll_history(campaign).share[campaign.races.nation, 0]
        if not _nation_is_thinly_polled(campaign):
            return float(figure)
        prior_variance = national_level.spreads_for(campaign.races.office).nation ** 2
        prior = national_level.prior_share(campaign)
        return float(_drawn_towards(campaign, figure, prior, prior_variance))
    # Other offices' national polls are of their own race, so the separate table is read. Its rows
    # are in order of date.
    figures_by_date = two_party_share(campaign.table("generic_ballot"))
    return float(figures_by_date[-1]) if len(figures_by_date) else np.nan


@feature()
def generic_age(campaign: Campaign) -> float:
    """Return how many days before the election the latest national poll was taken.

    For an office that uses the generic ballot, this is the age of `generic_ballot`.
    """
    days_before_forecast = _poll_history(campaign).age[campaign.races.nation, 0]
    return float(days_before_forecast + campaign.days_to_election)


@feature()
def polled(campaign: Campaign) -> Array:
    """Return 1 for each unit that has a poll by the forecast date, and 0 for the others."""
    return ~unpolled_units(campaign)


@feature()
def poll_age(campaign: Campaign) -> Array:
    """Return the days since each unit's latest poll, capped at a year. No poll counts as a year."""
    return np.fmin(_poll_history(campaign).age[:, 0], _MAX_POLL_AGE)


def _poll_leans(campaign: Campaign) -> Array:
    """Return each unit's polling average less the nation's, as an array of units by weeks.

    The national average is the one from the day of the unit's latest poll, so that a national swing
    since an old poll is not mistaken for lean. A unit with no poll gets its partisan lean plus the
    usual advantage of its incumbent. Column 0 is the forecast date.
    """
    history = _poll_history(campaign)
    national = _national_history(campaign)
    if np.isnan(national[0]):
        # The campaign has no usable poll at all, and imputed values must not hide that.
        return np.full(history.share.shape, np.nan)
    national_when_polled = np.interp(history.age, history.days_ago, national)
    leans = _fill_earlier_weeks(history.share - national_when_polled)
    stand_in = lean.compute(campaign) + incumbent_edge(campaign)
    leans = filled(leans, stand_in[:, None])
    leans[campaign.races.nation] = 0
    return leans


@feature(lags=[1], presidential_lags=[1, 2], needs=POLLS, reading=_units_using_lean, gap=_staleness)
def poll_lean(campaign: Campaign) -> Array:
    """Return each unit's latest polling average less the nation's.

    A unit with no poll gets `lean` plus what its incumbent is worth.
    """
    return _poll_leans(campaign)[:, 0]


@feature(lags=[1], presidential_lags=[1, 2], needs=POLLS, reading=_units_using_lean)
def poll_lean_weeks(campaign: Campaign) -> dict[str, Array]:
    """Return `poll_lean` as it stood in each week before the forecast date.

    The column `poll_lean_w5` is the lean five weeks before the election.
    """
    weekly = zip(campaign.weeks, _poll_leans(campaign).T[1:], strict=True)
    return {f"poll_lean_w{week}": leans for week, leans in weekly}
