"""Features made from polls and market prices."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.calendar import election_day
from ballotbench.core.states import NATION
from ballotbench.features.aggregator import average_polls
from ballotbench.features.campaign import Campaign, Feature, feature
from ballotbench.features.history import lean, records
from ballotbench.features.seats import incumbent_edge

POLLS = "polls (polls.csv or poll_averages.csv)"
GENERIC_BALLOT = "generic ballot (generic_ballot.csv)"
PRICES = "market prices (markets.csv)"
_STALE_DAYS = 45
_POINTS_PER_PROBIT = 6


@dataclass(frozen=True)
class _Series:
    """The poll figures on the forecast date (column 0) and in each week before it."""

    rows: pd.DataFrame
    share: Array
    age: Array
    """Days from each figure's latest poll to the forecast date."""


def _series(campaign: Campaign) -> _Series:
    if "polls" not in campaign.memo:
        ago = np.concatenate([[0], 7 * campaign.weeks - campaign.horizon])
        rows = since_nomination(campaign, "polls")
        if len(rows):
            days = [campaign.day - pd.Timedelta(days=days) for days in ago[::-1].tolist()]
            rows = average_polls(rows, days, campaign.averaging, campaign.table("conventions"))
        else:
            rows = since_nomination(campaign, "poll_averages")
        if not campaign.races.national and not rows["unit"].eq(NATION).any():
            generic = campaign.table("generic_ballot").assign(unit=NATION)
            rows = pd.concat([rows, generic.drop(columns="election")])
        age = campaign.days_ago(rows["date"]) + filled(rows["age"].to_numpy(float), 0)
        campaign.memo["polls"] = _Series(
            rows, campaign.latest(rows, two_party(rows), ago), campaign.latest(rows, age, ago)
        )
    series: _Series = campaign.memo["polls"]
    return series


def two_party(rows: pd.DataFrame) -> Array:
    dem, rep = rows["dem"].to_numpy(), rows["rep"].to_numpy()
    return np.asarray(100 * dem / (dem + rep))


def since_nomination(campaign: Campaign, table: str) -> pd.DataFrame:
    """Polls of a nominee who has been replaced say little of the successor."""
    rows = campaign.table(table)
    if "replaced" not in campaign.memo:
        campaign.memo["replaced"] = _last_replacement(campaign)
    day = campaign.memo["replaced"]
    return rows if day is None else rows[rows["date"] >= day]


def _last_replacement(campaign: Campaign) -> pd.Timestamp | None:
    """The latest day on which a party that had a presidential nominee named a new one."""
    if not campaign.races.national:
        return None
    named: dict[object, set[object]] = {}
    day = None
    for one in records(campaign.table("nominees")):
        if one["office"] == "president":
            names = named.setdefault(one["party"], set())
            day = one["date"] if names and one["name"] not in names else day
            names.add(one["name"])
    return day


def _unpolled(campaign: Campaign) -> Array:
    return np.asarray(np.isnan(_series(campaign).share[:, 0]))


def _no_national_poll(campaign: Campaign) -> Array:
    return np.full(len(campaign.races.units), _unpolled(campaign)[campaign.races.nation])


def _leaning(campaign: Campaign) -> Array:
    return np.asarray(campaign.races.group("all") | _no_national_poll(campaign))


def _thinness(campaign: Campaign) -> Array:
    """1 without a poll; up to a half as the last poll grows old."""
    return filled(0.5 * (1 - np.exp(-_series(campaign).age[:, 0] / _STALE_DAYS)), 1)


def _national_history(campaign: Campaign) -> Array:
    """The national figure by week. Before the first one it is that first one."""
    shares = _series(campaign).share
    national = shares[campaign.races.nation]
    if np.isnan(national[0]):
        implied = (shares - lean.compute(campaign)[:, None])[campaign.races.main]
        counts = (~np.isnan(implied)).sum(axis=0)
        national = np.nansum(implied, axis=0) / np.where(counts, counts, np.nan)
    return np.asarray(_extend_back(national[None])[0])


def _extend_back(weekly: Array) -> Array:
    last_known = np.maximum.accumulate(~np.isnan(weekly) * np.arange(weekly.shape[1]), axis=1)
    return np.take_along_axis(weekly, last_known, axis=1)


@feature(presidential_lags=[1, 2], needs=POLLS, reading=_no_national_poll)
def national_poll(campaign: Campaign) -> float:
    """The latest national figure or, with none, the level that the state polls imply."""
    return float(_national_history(campaign)[0])


@feature(presidential_lags=[1, 2], needs=POLLS, reading=_no_national_poll)
def national_poll_weeks(campaign: Campaign) -> dict[str, float]:
    """The national figure in each earlier week."""
    weekly = zip(campaign.weeks, _national_history(campaign)[1:], strict=True)
    return {f"national_poll_w{week}": value for week, value in weekly}


@feature(presidential_lags=[1, 2], needs=POLLS, reading=_leaning)
def uniform_swing(campaign: Campaign) -> Array:
    """The national poll plus partisan lean."""
    return np.asarray(np.clip(national_poll.compute(campaign) + lean.compute(campaign), 0, 100))


@feature(lags=[1], presidential_lags=[1, 2], needs=POLLS, reading=_unpolled, gap=_thinness)
def poll(campaign: Campaign) -> Array:
    """The latest two-party figure; for a unit without one, `uniform_swing` and incumbency."""
    stand_in = np.clip(uniform_swing.compute(campaign) + incumbent_edge(campaign), 0, 100)
    return filled(_series(campaign).share[:, 0], stand_in)


@feature(needs=GENERIC_BALLOT)
def generic_ballot(campaign: Campaign) -> float:
    """The Democrats' two-party share in the latest figure on the vote for Congress."""
    if not campaign.races.national:
        return float(_series(campaign).share[campaign.races.nation, 0])
    figures = two_party(campaign.table("generic_ballot"))
    return float(figures[-1]) if len(figures) else np.nan


@feature()
def generic_age(campaign: Campaign) -> float:
    """For the Senate and governors, how many days before the election that figure dates from."""
    age = _series(campaign).age[campaign.races.nation, 0]
    return float(age + (pd.Timestamp(election_day(campaign.election)) - campaign.day).days)


@cache
def poll_over(days: int) -> Feature:
    """`poll`, averaged over the last so many days."""

    def compute(campaign: Campaign) -> dict[str, Array]:
        rows = _series(campaign).rows
        daily = campaign.latest(rows, two_party(rows), np.arange(days))
        counts = (~np.isnan(daily)).sum(axis=1)
        mean = np.nansum(daily, axis=1) / np.where(counts, counts, np.nan)
        return {"poll": filled(mean, poll.compute(campaign))}

    return Feature(f"poll_{days}_days", compute, poll.lags, POLLS, _unpolled, _thinness)


@feature()
def polled(campaign: Campaign) -> Array:
    """1 for a unit that has a poll."""
    return ~_unpolled(campaign)


@feature()
def poll_age(campaign: Campaign) -> Array:
    """Days since the unit's latest poll, up to a year; a year with none."""
    return np.fmin(_series(campaign).age[:, 0], 365)


def _poll_leans(campaign: Campaign) -> Array:
    """Each figure less the nation's at the time of its latest poll, which dates a stale one."""
    series = _series(campaign)
    ago = np.concatenate([[0], 7 * campaign.weeks - campaign.horizon])
    leans = _extend_back(series.share - np.interp(series.age, ago, _national_history(campaign)))
    stand_in = lean.compute(campaign) + incumbent_edge(campaign)
    leans = filled(leans, stand_in[:, None] + 0 * national_poll.compute(campaign))
    return np.asarray(leans * campaign.races.group("all")[:, None])


@feature(lags=[1], presidential_lags=[1, 2], needs=POLLS, reading=_leaning, gap=_thinness)
def poll_lean(campaign: Campaign) -> Array:
    """The unit's latest figure less the nation's; `lean` for a unit without one."""
    return _poll_leans(campaign)[:, 0]


@feature(lags=[1], presidential_lags=[1, 2], needs=POLLS, reading=_leaning)
def poll_lean_weeks(campaign: Campaign) -> dict[str, Array]:
    """`poll_lean` in each earlier week."""
    weekly = zip(campaign.weeks, _poll_leans(campaign).T[1:], strict=True)
    return {f"poll_lean_w{week}": values for week, values in weekly}


@feature(needs=PRICES)
def quoted_price(campaign: Campaign) -> Array:
    """The latest price of a Democratic win, from 0 to 1; missing for a unit without one."""
    rows = campaign.table("markets")
    return campaign.latest(rows, rows["price"])[:, 0]


def _unpriced(campaign: Campaign) -> Array:
    return np.asarray(np.isnan(quoted_price.compute(campaign)))


def _unpriced_and_unpolled(campaign: Campaign) -> Array:
    return np.asarray(_unpriced(campaign) & _unpolled(campaign))


@feature(
    lags=[1], presidential_lags=[1, 2], needs=PRICES, reading=_unpriced_and_unpolled, gap=_unpriced
)
def price(campaign: Campaign) -> Array:
    """`quoted_price`, with the price that `poll` suggests for a unit without one."""
    from scipy.special import ndtr

    quoted: Array = quoted_price.compute(campaign)
    if np.isnan(quoted[campaign.races.main]).all():
        return np.full(len(quoted), np.nan)
    lead = filled(poll.compute(campaign) - 50, lean.compute(campaign))
    return filled(quoted, ndtr(lead / _POINTS_PER_PROBIT))


@feature()
def priced(campaign: Campaign) -> Array:
    """1 for a unit that has a price."""
    return ~_unpriced(campaign)
