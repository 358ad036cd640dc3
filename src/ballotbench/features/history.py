"""Features made from earlier results and from the nominees' states."""

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.units import NATION, UNITS, state_of
from ballotbench.features.campaign import Campaign, feature

EARLIER = "results of the previous election (results.csv)"
LOCAL: Array = np.array(UNITS) != NATION
_STATE = np.array([state_of(unit) for unit in UNITS])
# A national swing of this many points counts as much as the prior that elasticity is 1.
_ELASTICITY_PRIOR = 2.5


def _local(campaign: Campaign) -> Array:
    return LOCAL


def past_lean(campaign: Campaign, lag: int) -> Array:
    shares = campaign.past(lag).shares
    lean: Array = np.where(LOCAL, shares - shares[-1], 0)
    return lean


def filled(values: Array, *fallbacks: Array | float) -> Array:
    """The values, with each gap taken from the first fallback that has it."""
    for fallback in fallbacks:
        values = np.where(np.isnan(values), fallback, values)
    return values


def _neutral(campaign: Campaign, value: float = 0) -> Array:
    """A stand-in for single units, which does not hide that a whole election is absent."""
    return np.where(LOCAL & np.isnan(campaign.past(1).shares[-1]), np.nan, value)


@feature(lags=[1], needs=EARLIER)
def last_share(campaign: Campaign) -> Array:
    """The unit's last share; the nation's where it has none. It takes a whole election."""
    shares = campaign.past(1).shares
    return np.where(np.isnan(shares[-1]), np.nan, filled(shares, shares[-1]))


@feature(lags=[1], needs=EARLIER, reading=_local)
def last_national(campaign: Campaign) -> Array:
    """The nation's last share."""
    return np.where(LOCAL, campaign.past(1).shares[-1], 0)


@feature(lags=[1], needs=EARLIER, reading=_local)
def lean_1(campaign: Campaign) -> Array:
    """The unit's last share less the nation's."""
    return filled(past_lean(campaign, 1), _neutral(campaign))


@feature(lags=[1, 2], needs=EARLIER, reading=_local)
def lean_2(campaign: Campaign) -> Array:
    """The same, two elections ago."""
    return filled(past_lean(campaign, 2), lean_1.compute(campaign))


@feature(lags=[1, 2], needs=EARLIER, reading=_local)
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


@feature(lags=[1, 2, 3], needs=EARLIER, reading=_local)
def elasticity(campaign: Campaign) -> dict[str, Array]:
    """Elasticity in each of the last two elections."""
    columns = {}
    for lag in (1, 2):
        swing = campaign.past(lag).shares - campaign.past(lag + 1).shares
        ratio = np.where(LOCAL, shrunk_elasticity(swing, swing[-1]), 1)
        columns[f"elasticity_{lag}"] = filled(ratio, _neutral(campaign, 1))
    return columns


def ticket(nominees: pd.DataFrame) -> list[dict[str, object]]:
    """The latest name for each party and office."""
    names = nominees.columns.tolist()
    records = [dict(zip(names, row, strict=True)) for row in nominees.to_numpy(object)]
    return list({(record["party"], record["office"]): record for record in records}.values())


def _from_state(nominees: pd.DataFrame, office: str, column: str) -> Array:
    """1 in the Democrat's state and -1 in the Republican's."""
    signs = np.zeros(len(UNITS))
    for nominee in ticket(nominees):
        if nominee["office"] == office:
            signs += (nominee[column] == _STATE) * (1 if nominee["party"] == "D" else -1)
    return signs


@feature()
def home(campaign: Campaign) -> Array:
    """1 in the Democratic nominee's home state, -1 in the Republican's."""
    return _from_state(campaign.table("nominees"), "president", "home")


@feature()
def residence(campaign: Campaign) -> Array:
    """The same for the states where they live."""
    return _from_state(campaign.table("nominees"), "president", "residence")


@feature()
def mate_home(campaign: Campaign) -> Array:
    """The same for the running mates' home states."""
    return _from_state(campaign.table("nominees"), "vice", "home")


@feature(lags=[1], reading=_local)
def home_change(campaign: Campaign) -> Array:
    """`home` less its value in the last election, whose lean holds that bonus."""
    change: Array = home.compute(campaign) - _from_state(
        campaign.past(1).nominees, "president", "home"
    )
    return change
