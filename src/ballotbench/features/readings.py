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


def _readings(campaign: Campaign) -> pd.DataFrame:
    """From individual polls, or else from pools, and from averages for a unit that has none."""
    if len(polls := since_nomination(campaign, "polls")):
        conventions = campaign.table("conventions")
        return pool_polls(polls, campaign.election, [campaign.day], campaign.averaging, conventions)
    pools, averages = (since_nomination(campaign, name) for name in ("poll_pools", "poll_averages"))
    averages = averages[~averages["unit"].isin(pools["unit"])]
    # An average that no new poll has moved is no new reading.
    updated = campaign.days_ago(averages["date"]) + filled(averages["age"].to_numpy(), 0)
    averages = averages[~averages[["unit"]].assign(updated=updated).duplicated()]
    return pd.concat([pools, averages.assign(precision=_AVERAGE_SD**-2)])


@feature(needs=POLLS)
def poll_readings(campaign: Campaign) -> dict[str, Array]:
    """For each of `AGES`, the polls' precision (1 / variance), and their share less 50 times it.

    The unit's own come first, and then the nation's.
    """
    rows, races = _readings(campaign), campaign.races
    age = _days_before(campaign, rows["date"]) + filled(rows["age"].to_numpy(), 0)
    cells = np.searchsorted((AGES[1:] + AGES[:-1]) / 2, age), races.positions(rows["unit"])
    sums = np.zeros((2, len(AGES), len(races.units)))
    np.add.at(sums[0], cells, precision := rows["precision"].to_numpy())
    np.add.at(sums[1], cells, precision * (two_party(rows) - 50))
    names = [f"reading_{kind}_{age}" for kind in ("precision", "lead") for age in AGES]
    sums = sums.reshape(len(names), -1) * (1 if len(rows) else np.nan)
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
    tables = {"approval": campaign.table("approval"), "gdp": economy[economy["series"] == "gdp"]}
    return {
        f"{name}_age": _days_before(campaign, rows["date"]).min(initial=AGES[-1])
        for name, rows in tables.items()
    }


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
