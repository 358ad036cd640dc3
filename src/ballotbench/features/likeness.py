"""What states are compared on, to tell which of them err and move together."""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.data.tables import TABLES
from ballotbench.features.campaign import Campaign, feature
from ballotbench.features.history import past_lean
from ballotbench.offices.races import Races


@feature(presidential_lags=[1, 2, 3], reading=lambda campaign: campaign.races.group("all"))
def traits(campaign: Campaign) -> dict[str, Array]:
    """The last census and the last two swings, scaled so that each group counts the same."""
    census, races = campaign.table("demographics"), campaign.races
    latest = campaign.latest(census, np.arange(len(census)), units=races.states)[:, 0]
    rows = filled(latest, -1).astype(int)
    people = {
        name: np.append(census[name].to_numpy(), np.nan)[rows]
        for name in TABLES["demographics"].optional
    }
    swings = {
        f"swing_{lag}": past_lean(campaign, lag) - past_lean(campaign, lag + 1) for lag in (1, 2)
    }
    return {
        f"trait_{name}": _standardised(values, races) / (2 * np.sqrt(len(group)))
        for group in (people, swings)
        for name, values in group.items()
    }


def _standardised(values: Array, races: Races) -> Array:
    """Z-scores over the states, bounded for DC's sake. A district takes its state's."""
    states = values[races.main]
    known = states[~np.isnan(states)]
    if len(known) < 2 or not known.std():
        return np.zeros(len(values))
    scores = np.nan_to_num(np.clip((values - known.mean()) / known.std(), -3, 3))
    return np.where(races.group("all"), scores[races.head], 0)
