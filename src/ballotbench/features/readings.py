"""Polls as noisy readings of each unit's share, binned by when they were taken.

A model that weighs the polls for itself, such as `state_space`, gets them in this form.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature
from ballotbench.features.polling import POLLS, pooled_polls, since_nomination, two_party_share

AGES = np.array(
    [1, 4, 7, 10, *range(14, 84, 7), *range(84, 168, 14), 168, 210, 252, 365, 550, 730, 1100]
)
"""The age bins, in days before the election. A reading goes into the nearest one."""
_POLLING_AVERAGE_SD = 2.5
"""The noise assumed for a polling average, which does not say how many polls it rests on."""


class _Readings(NamedTuple):
    """Poll figures, with an entry in every array for each figure."""

    unit: Array
    """The position of the polled unit among the races' units."""
    age: Array
    """The days from the fieldwork to the election."""
    share: Array
    """The Democratic two-party share."""
    precision: Array
    """One over the variance of the share."""

    def select(self, rows: Array) -> "_Readings":
        """Return the readings that a mask or an array of positions picks."""
        return _Readings(*(column[rows] for column in self))


def _as_readings(campaign: Campaign, rows: pd.DataFrame) -> _Readings:
    """Convert rows of polling to readings: a unit, an age, a share and a precision for each.

    That is the form in which a model weighs polls for itself. A row of `poll_pools` (the mean of a
    week's new polls) states its precision. A row of `poll_averages` does not, so one is assumed.
    """
    if rows.empty:
        return _Readings(np.empty(0, int), np.empty(0), np.empty(0), np.empty(0))
    days_since_fieldwork = campaign.days_ago(rows["date"]) + filled(rows["age"].to_numpy(), 0)
    if "precision" in rows:
        precision = rows["precision"].to_numpy()
    else:
        precision = np.full(len(rows), _POLLING_AVERAGE_SD**-2)
    return _Readings(
        unit=campaign.races.positions(rows["unit"]),
        age=campaign.days_to_election + days_since_fieldwork,
        share=two_party_share(rows),
        precision=precision,
    )


def _campaign_readings(campaign: Campaign) -> _Readings:
    """Return a campaign's polls as separate measurements, each with its age and precision.

    They come from the most detailed polling that the dataset has. Individual polls are pooled into
    a mean for each unit and week. If there are none, the dataset's ready-made weekly pools are
    used, together with the polling averages of any unit that has no pool.
    """
    rows = pooled_polls(campaign)
    if rows is not None:
        return _as_readings(campaign, rows)

    pools = _as_readings(campaign, since_nomination(campaign, "poll_pools"))
    averages = _as_readings(campaign, since_nomination(campaign, "poll_averages"))
    averages = _without_repeats(averages.select(~np.isin(averages.unit, pools.unit)))
    return _Readings(*(np.concatenate(pair) for pair in zip(pools, averages, strict=True)))


def _without_repeats(averages: _Readings) -> _Readings:
    """Keep only the first of a unit's polling averages that rest on the same latest poll.

    An average is published again every day. Until a new poll arrives its fieldwork date stays
    the same, and it is no new evidence.
    """
    unit_and_age = np.column_stack([averages.unit, averages.age])
    _, first_positions = np.unique(unit_and_age, axis=0, return_index=True)
    return averages.select(np.sort(first_positions))


@feature(needs=POLLS)
def poll_readings(campaign: Campaign) -> dict[str, Array]:
    """Return each unit's polls as a fixed set of columns, summed in bins by their age.

    Units have different numbers of polls, but a model that weighs polls for itself needs only two
    sums for each bin of `AGES`.

    `reading_precision_7` is the sum of the precisions (1 / variance) of the polls taken about 7
    days before the election, and `reading_lead_7` is the sum of precision * (share - 50). Their
    ratio is the polls' weighted mean lead. The nation's sums follow, with `national_` before each
    name, so that every unit's row has them. All columns are NaN in a campaign with no polls.
    """
    readings = _campaign_readings(campaign)
    races = campaign.races
    bin_edges = (AGES[1:] + AGES[:-1]) / 2
    age_bin = np.searchsorted(bin_edges, readings.age)
    summands = {
        "precision": readings.precision,
        "lead": readings.precision * (readings.share - 50),
    }

    columns = {}
    for kind, summand in summands.items():
        sums = np.zeros((len(AGES), len(races.units)))
        np.add.at(sums, (age_bin, readings.unit), summand)
        if len(summand) == 0:
            sums[:] = np.nan
        for age, sums_by_unit in zip(AGES, sums, strict=True):
            columns[f"reading_{kind}_{age}"] = sums_by_unit
    national = {f"national_{name}": column[races.nation] for name, column in columns.items()}
    return columns | national
