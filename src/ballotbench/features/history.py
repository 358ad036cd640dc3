"""Features made from earlier results and from the nominees' states.

Lean and elasticity are the state's in presidential elections, whatever the office.
"""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature

EARLIER = "results of the previous election (results.csv)"
# A national swing of this many points counts as much as the prior that elasticity is 1.
_ELASTICITY_PRIOR = 2.5


def _local(campaign: Campaign) -> Array:
    return campaign.races.group("all")


def past_lean(campaign: Campaign, lag: int) -> Array:
    past = campaign.past(lag, "president")
    return np.where(_local(campaign), past.shares - past.nation, 0)


def _neutral(campaign: Campaign, value: float = 0) -> Array:
    """A stand-in for single units, which does not hide that a whole election is absent."""
    return np.where(
        _local(campaign) & np.isnan(campaign.past(1, "president").nation), np.nan, value
    )


@feature(lags=[1], needs=EARLIER)
def last_share(campaign: Campaign) -> Array:
    """The unit's last share; the nation's where it has none. It takes a whole election."""
    past = campaign.past(1)
    return np.where(np.isnan(past.nation), np.nan, filled(past.shares, past.nation))


@feature(presidential_lags=[1], needs=EARLIER, reading=_local)
def last_national(campaign: Campaign) -> Array:
    """The nation's last share."""
    return np.where(_local(campaign), campaign.past(1, "president").nation, 0)


@feature(presidential_lags=[1], needs=EARLIER, reading=_local)
def lean_1(campaign: Campaign) -> Array:
    """The unit's last share less the nation's."""
    return filled(past_lean(campaign, 1), _neutral(campaign))


@feature(presidential_lags=[1, 2], needs=EARLIER, reading=_local)
def lean_2(campaign: Campaign) -> Array:
    """The same, two elections ago."""
    return filled(past_lean(campaign, 2), lean_1.compute(campaign))


@feature(presidential_lags=[1, 2], needs=EARLIER, reading=_local)
def lean(campaign: Campaign) -> Array:
    """Partisan lean: three parts of the last election's to one of the one before."""
    last, before = past_lean(campaign, 1), past_lean(campaign, 2)
    return filled(
        0.75 * last + 0.25 * before, last, before + _neutral(campaign), _neutral(campaign)
    )


def shrunk_elasticity(swing: Array, national_swing: Array) -> Array:
    """A unit's swing over the nation's, drawn towards 1 when the nation barely moved."""
    prior = _ELASTICITY_PRIOR**2
    ratio: Array = np.clip((swing * national_swing + prior) / (national_swing**2 + prior), -1, 3)
    return ratio


@feature(presidential_lags=[1, 2, 3], needs=EARLIER, reading=_local)
def elasticity(campaign: Campaign) -> dict[str, Array]:
    """Elasticity in each of the last two elections."""
    columns = {}
    for lag in (1, 2):
        now, before = campaign.past(lag, "president"), campaign.past(lag + 1, "president")
        ratio = shrunk_elasticity(now.shares - before.shares, now.nation - before.nation)
        ratio = np.where(_local(campaign), ratio, 1)
        columns[f"elasticity_{lag}"] = filled(ratio, _neutral(campaign, 1))
    return columns


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """As `to_dict("records")`, which is several times slower on a small table."""
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(object)]


def ticket(nominees: pd.DataFrame) -> list[dict[str, Any]]:
    """The latest name for each party, office and race."""
    named = records(nominees)
    return list({(one["party"], one["office"], str(one["unit"])): one for one in named}.values())


def _from_state(campaign: Campaign, office: str, column: str, lag: int = 0) -> Array:
    """1 in the Democrat's state and -1 in the Republican's."""
    states = campaign.races.states
    signs = np.zeros(len(states))
    for nominee in ticket(
        campaign.past(lag, "president").nominees if lag else campaign.table("nominees")
    ):
        # The bonus goes to the nominee, and not to the party's other candidates.
        if nominee["office"] == office and (lag or campaign.races.national):
            signs += (nominee[column] == states) * (1 if nominee["party"] == "D" else -1)
    return signs


@feature()
def home(campaign: Campaign) -> Array:
    """1 in the Democratic nominee's home state, -1 in the Republican's."""
    return _from_state(campaign, "president", "home")


@feature()
def residence(campaign: Campaign) -> Array:
    """The same for the states where they live."""
    return _from_state(campaign, "president", "residence")


@feature()
def mate_home(campaign: Campaign) -> Array:
    """The same for the running mates' home states."""
    return _from_state(campaign, "vice", "home")


@feature(presidential_lags=[1], reading=_local)
def home_change(campaign: Campaign) -> Array:
    """`home` less its value in the last election, whose lean holds that bonus."""
    return np.asarray(home.compute(campaign) - _from_state(campaign, "president", "home", lag=1))
