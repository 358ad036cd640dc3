"""How much a few polls say of the national vote, and what is expected of it without them.

The poll features use this to draw a thinly measured national figure towards a prior, and the
error model uses it for the doubt that is left. Variances are in points of share squared. The sizes
are round figures from the elections up to 2012.
"""

from typing import Any, NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.features.approval import approval
from ballotbench.features.campaign import Campaign
from ballotbench.offices.office import Office
from ballotbench.offices.president import is_midterm

USUAL_POLL_VARIANCE = 9.0
"""The sampling variance of one small but ordinary poll, of about 370 people."""
GENERIC_BALLOT_SD = 2.0
"""How far the races lie, on average, from what the generic ballot makes of them."""
USUAL_NET_APPROVAL = 20
"""The size of a president's net approval in a usual year, whatever its sign."""
FADING_DAYS = 500
"""A fundamental that dates from d days before the election counts exp(-d / this)."""
_MIDTERM_PENALTY = 2.5
"""The points of share that the president's party is expected to lose in a midterm."""
_STATE_POLL_BIAS_SD = 2.8
"""How far the polls of one state miss its result, beyond sampling error and the national miss."""
_COMMON_TO_STATES_VARIANCE = 1.0
"""The error in the nation that is left however many states' polls are averaged."""


class Spreads(NamedTuple):
    """How far results lie from what is expected without polls, as standard deviations."""

    nation: float
    """The national share, from `prior_share`."""
    race: float
    """One race, from the national share plus its lean and its incumbent's advantage."""
    regional_fraction: float
    """The fraction of a race's variance that it shares with the races of similar states."""


def spreads_for(office: Office) -> Spreads:
    """Return an office's spreads. A race for a seat turns far more on its own candidates."""
    if office.has_incumbents:
        return Spreads(nation=3.0, race=8.0, regional_fraction=0.2)
    return Spreads(nation=4.0, race=2.8, regional_fraction=0.75)


def white_house_sign(campaign: Campaign) -> float:
    """Return 1 if the Democrats hold the White House, -1 if the Republicans do, and else NaN."""
    if "white_house" not in campaign.memo:
        parties = campaign.table("elections")["incumbent_party"].tolist()
        campaign.memo["white_house"] = {"D": 1.0, "R": -1.0}[parties[0]] if parties else np.nan
    return float(campaign.memo["white_house"])


def prior_share(campaign: Campaign) -> float:
    """Return the Democratic share to expect with no poll.

    It is a tie, but that the president's party gains with their approval and loses in a midterm.
    """
    if "gain_from_approval" not in campaign.memo:
        campaign.memo["gain_from_approval"] = _gain_from_approval(campaign)
    gain: float = campaign.memo["gain_from_approval"]
    if is_midterm(campaign.election):
        gain -= _MIDTERM_PENALTY
    return 50 + gain * float(np.nan_to_num(white_house_sign(campaign)))


def _gain_from_approval(campaign: Campaign) -> float:
    """Return the points of share that approval gives the president's party; 0 if it is unknown."""
    net_approval = approval.compute(campaign)
    if np.isnan(net_approval):
        return 0.0
    # A race for a seat turns less on the president than the race to succeed them does.
    points_in_usual_year = 1.0 if campaign.races.office.has_incumbents else 3.0
    age = campaign.days_to_election + campaign.days_ago(campaign.table("approval")["date"]).min()
    reliability = np.exp(-age / FADING_DAYS)
    return float(reliability * points_in_usual_year * net_approval / USUAL_NET_APPROVAL)


def precision_of_each_state(poll_precision: Array, office: Office) -> Array:
    """Return the precision (1 / variance) with which each state's polls measure the nation.

    They do so only as well as the state's distance from the nation is known. Adding a variance v
    to a reading of precision p leaves it the precision p / (1 + p v).
    """
    variance = spreads_for(office).race ** 2 + _STATE_POLL_BIAS_SD**2
    return np.asarray(poll_precision / (1 + poll_precision * variance))


def precision_of_all_states(summed_precision: Array) -> Array:
    """Return the states' joint precision for the nation, from the sum of each one's."""
    return np.asarray(summed_precision / (1 + summed_precision * _COMMON_TO_STATES_VARIANCE))


def weight_of_national_polls(poll_precision: Any, prior_variance: Any) -> Array:
    """Return the weight, from 0 to 1, that the national polls get against a prior.

    Polls that together are worth one ordinary poll are taken at face value, with a weight of 1.
    Only the sampling variance beyond that counts against them.
    """
    excess_variance = np.maximum(1 / np.maximum(poll_precision, 1e-9) - USUAL_POLL_VARIANCE, 0)
    return np.asarray(prior_variance / (prior_variance + excess_variance))
