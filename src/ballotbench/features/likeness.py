"""What states are compared on, to tell which of them err and move together."""

import numpy as np

from ballotbench.arrays import Array
from ballotbench.data.tables import TABLES
from ballotbench.data.units import STATES, UNITS, state_of
from ballotbench.features.campaign import Campaign, feature
from ballotbench.features.history import LOCAL, past_lean

_OF_STATE = [STATES.index(state_of(unit)) for unit in UNITS[:-1]]


@feature(lags=[1, 2, 3], reading=lambda campaign: LOCAL)
def traits(campaign: Campaign) -> dict[str, Array]:
    """The last census and the last two swings, scaled so that each group counts the same."""
    census = campaign.table("demographics")
    people = {
        name: campaign.latest(census, census[name])[:, 0]
        for name in TABLES["demographics"].optional
    }
    swings = {
        f"swing_{lag}": past_lean(campaign, lag) - past_lean(campaign, lag + 1) for lag in (1, 2)
    }
    return {
        f"trait_{name}": _standardised(values) / (2 * np.sqrt(len(group)))
        for group in (people, swings)
        for name, values in group.items()
    }


def _standardised(values: Array) -> Array:
    """Z-scores over the states, bounded for DC's sake. A district takes its state's."""
    states = values[: len(STATES)]
    known = states[~np.isnan(states)]
    if len(known) < 2 or not known.std():
        return np.zeros(len(UNITS))
    scores = np.nan_to_num(np.clip((states - known.mean()) / known.std(), -3, 3))
    return np.append(scores[_OF_STATE], 0)
