"""Every poll figure of a campaign as a noisy reading of its unit, by when it was taken."""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.calendar import election_day
from ballotbench.features.aggregator import pool_polls
from ballotbench.features.campaign import Campaign, feature
from ballotbench.features.polling import POLLS, since_nomination, two_party

AGES = np.array(
    [1, 4, 7, 10, *range(14, 84, 7), *range(84, 168, 14), 168, 210, 252, 365, 550, 730, 1100]
)
"""A reading counts as taken the nearest of these many days before the election."""
_AVERAGE_SD = 2.5
"""The noise of a polling average's figure, which does not say how many polls it rests on."""


def _readings(campaign: Campaign) -> Array:
    """From individual polls, or else from pools, and from averages for a unit that has none.

    The rows hold each reading's unit (its position), age, share and precision.
    """

    def readings(rows: pd.DataFrame) -> Array:
        if rows.empty:
            return np.empty((4, 0))
        age = _days_before(campaign, rows["date"]) + filled(rows["age"].to_numpy(), 0)
        precision = rows.get("precision", np.full(len(rows), _AVERAGE_SD**-2))
        return np.array([campaign.races.positions(rows["unit"]), age, two_party(rows), precision])

    if len(polls := since_nomination(campaign, "polls")):
        days, conventions = [campaign.day], campaign.table("conventions")
        return readings(pool_polls(polls, campaign.election, days, campaign.averaging, conventions))
    pools = readings(since_nomination(campaign, "poll_pools"))
    averages = readings(since_nomination(campaign, "poll_averages"))
    averages = averages[:, ~np.isin(averages[0], pools[0])]
    # An average that no new poll has moved is no new reading: it has the same unit and age.
    _, first = np.unique(averages[0] + 1j * averages[1], return_index=True)
    return np.hstack([pools, averages[:, np.sort(first)]])


@feature(needs=POLLS)
def poll_readings(campaign: Campaign) -> dict[str, Array]:
    """For each of `AGES`, the polls' precision (1 / variance), and their share less 50 times it.

    The unit's own come first, and then the nation's.
    """
    (unit, age, share, precision), races = _readings(campaign), campaign.races
    cells = np.searchsorted((AGES[1:] + AGES[:-1]) / 2, age), unit.astype(int)
    sums = np.zeros((2, len(AGES), len(races.units)))
    np.add.at(sums[0], cells, precision)
    np.add.at(sums[1], cells, precision * (share - 50))
    names = [f"reading_{kind}_{age}" for kind in ("precision", "lead") for age in AGES]
    sums = sums.reshape(len(names), -1) * (1 if len(unit) else np.nan)
    national = {
        f"national_{name}": row[races.nation] for name, row in zip(names, sums, strict=True)
    }
    return dict(zip(names, sums, strict=True)) | national


def _days_before(campaign: Campaign, dates: pd.Series) -> Array:
    left = (pd.Timestamp(election_day(campaign.election)) - campaign.day).days
    return np.asarray(left + campaign.days_ago(dates))


@feature()
def fundamentals_age(campaign: Campaign) -> dict[str, float]:
    """How many days before the election the latest approval and growth became known."""
    economy = campaign.table("economy")
    ages = {
        "approval_age": _days_before(campaign, campaign.table("approval")["date"]),
        "gdp_age": _days_before(campaign, economy["date"])[economy["series"].to_numpy() == "gdp"],
    }
    return {name: days.min(initial=AGES[-1]) for name, days in ages.items()}


@feature()
def voter_weight(campaign: Campaign) -> Array:
    """A state's part of the eligible voters or, where they are not known, of the House seats."""
    races, voters = campaign.races, campaign.table("voters")
    cycle, states = races.cycles([campaign.election])[0], races.group("states")
    seats = np.bincount(races.head, races.seats[cycle], len(states)) * states
    size = voters.set_index("unit")["eligible"].reindex(races.units).to_numpy()
    size = np.maximum(seats - 2, 1) if np.isnan(size[seats > 0]).any() else size
    size = np.where(seats > 0, size, 0)
    return np.asarray(size / size.sum())
