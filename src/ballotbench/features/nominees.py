"""Who the nominees are on the forecast date, and the features made from their home states."""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.features.campaign import Campaign, feature, local_units

Nominee = dict[str, Any]
"""A row of the `nominees` table. Its `office` is `vice` for a running mate."""


def _as_dicts(nominees: pd.DataFrame) -> list[Nominee]:
    """Return the rows as `to_dict("records")` would, but several times faster on a small table."""
    columns = nominees.columns.tolist()
    return [dict(zip(columns, row, strict=True)) for row in nominees.to_numpy(object)]


def _all_nominees(campaign: Campaign) -> list[Nominee]:
    """Return a campaign's nominees so far, the replaced ones too, listed once for all features."""
    if "nominees" not in campaign.memo:
        campaign.memo["nominees"] = _as_dicts(campaign.table("nominees"))
    nominees: list[Nominee] = campaign.memo["nominees"]
    return nominees


def current_nominees(nominees: list[Nominee]) -> list[Nominee]:
    """Return each party's latest nominee for each office and race, leaving out any they replaced.

    The rows must be in order of date, as a dataset's are.
    """
    latest = {}
    for nominee in nominees:
        # A national ticket's unit is NaN, which works as a key only as text.
        latest[nominee["party"], nominee["office"], str(nominee["unit"])] = nominee
    return list(latest.values())


def nominees_today(campaign: Campaign) -> list[Nominee]:
    """Return a campaign's `current_nominees`."""
    if "nominees_today" not in campaign.memo:
        campaign.memo["nominees_today"] = current_nominees(_all_nominees(campaign))
    return list(campaign.memo["nominees_today"])


def party_sign(nominee: Nominee) -> int:
    """Return 1 for a Democrat and -1 for a Republican."""
    return 1 if nominee["party"] == "D" else -1


def last_replacement_day(campaign: Campaign) -> pd.Timestamp | None:
    """Return the latest day on which a party replaced its presidential nominee, if any did.

    Polls from before that day are of another candidate, so the polling features leave them out.

    It is None for an office whose races have nominees of their own, since a change at the top of
    the ticket does not make their polls obsolete.
    """
    if campaign.races.office.nominees_by_race:
        return None
    names_by_party: dict[str, set[str]] = {}
    replacement_day = None
    for nominee in _all_nominees(campaign):
        if nominee["office"] != "president":
            continue
        earlier_names = names_by_party.setdefault(nominee["party"], set())
        if earlier_names and nominee["name"] not in earlier_names:
            replacement_day = nominee["date"]
        earlier_names.add(nominee["name"])
    return replacement_day


def _state_signs(nominees: list[Nominee], role: str, column: str, unit_states: Array) -> Array:
    """Return, by unit, 1 in the Democratic nominee's state, -1 in the Republican's, and else 0.

    `role` is `president` or `vice`, `column` is the nominee's `home` or `residence`, and
    `unit_states` is each unit's state. If both nominees are from one state, they cancel out.
    """
    signs = np.zeros(len(unit_states))
    for nominee in current_nominees(nominees):
        if nominee["office"] == role:
            signs[unit_states == nominee[column]] += party_sign(nominee)
    return signs


def _ticket_state_signs(campaign: Campaign, role: str, column: str) -> Array:
    """Return 1 in the Democratic candidate's state, -1 in the Republican's, and 0 elsewhere.

    It is the regressor for a home-state bonus. `role` is `president` or `vice`, and `column` is
    `home` or `residence`. The signs are all 0 for an office such as the Senate, because the bonus
    goes to the presidential ticket and not to the party's other candidates.
    """
    races = campaign.races
    if races.office.nominees_by_race:
        return np.zeros(len(races.units))
    return _state_signs(_all_nominees(campaign), role, column, races.states)


@feature()
def home(campaign: Campaign) -> Array:
    """Return 1 in the Democratic presidential nominee's home state, and -1 in the Republican's."""
    return _ticket_state_signs(campaign, "president", "home")


@feature()
def residence(campaign: Campaign) -> Array:
    """Return 1 in the state where the Democratic nominee lives, and -1 in the Republican's."""
    return _ticket_state_signs(campaign, "president", "residence")


@feature()
def mate_home(campaign: Campaign) -> Array:
    """Return 1 in the Democratic running mate's home state, and -1 in the Republican's."""
    return _ticket_state_signs(campaign, "vice", "home")


@feature(presidential_lags=[1], reading=local_units)
def home_change(campaign: Campaign) -> Array:
    """Return `home` less its value in the last presidential election.

    A state's past lean already holds the last nominees' home-state bonus, so a model that starts
    from that lean needs only the change.
    """
    last_nominees = _as_dicts(campaign.past(1, "president").nominees)
    last_home = _state_signs(last_nominees, "president", "home", campaign.races.states)
    return np.asarray(home.compute(campaign) - last_home)
