"""The traits on which states are compared, to tell which of them err and move together."""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.data.tables import TABLES
from ballotbench.features.campaign import Campaign, feature, local_units
from ballotbench.features.history import past_lean
from ballotbench.offices.races import Races

_MAX_Z_SCORE = 3
"""Without a bound, DC would be so far from every state that it would dominate the distances."""


@feature(presidential_lags=[1, 2, 3], reading=local_units)
def traits(campaign: Campaign) -> dict[str, Array]:
    """Return each unit's demographics and its last two changes in lean, as scaled z-scores.

    Two states that are close in these columns tend to have similar errors. A group of n columns
    is divided by 2 * sqrt(n), so that each group adds the same to the squared distance between
    two states, and that distance is about 1 on average.
    """
    swings = {
        f"swing_{lag}": _state_lean(campaign, lag) - _state_lean(campaign, lag + 1)
        for lag in (1, 2)
    }
    columns = {}
    for group in (_latest_demographics(campaign), swings):
        for name, values in group.items():
            columns[f"trait_{name}"] = _z_scores(values, campaign.races) / (2 * np.sqrt(len(group)))
    return columns


def _state_lean(campaign: Campaign, lag: int) -> Array:
    """Return `past_lean`, but the state's for a House district, whose lines do not last."""
    districts = campaign.past(lag, "president").districts
    return districts.state_lean if districts else past_lean(campaign, lag)


def _latest_demographics(campaign: Campaign) -> dict[str, Array]:
    """Return each demographic column by unit, from the latest published census of its state."""
    census = campaign.table("demographics")
    row_numbers = np.arange(len(census))
    latest_row = campaign.latest(census, row_numbers, units=campaign.races.states)[:, 0]
    # A state with no census points one past the last row, where a NaN is appended.
    latest_row = filled(latest_row, len(census)).astype(int)
    return {
        name: np.append(census[name].to_numpy(), np.nan)[latest_row]
        for name in TABLES["demographics"].optional
    }


def _z_scores(values: Array, races: Races) -> Array:
    """Return each unit's value as a bounded z-score among the states.

    This puts traits such as education and past swing on one scale, to measure how alike two states
    are. A district takes its state's score. The nation gets 0, as does a state with no value, and
    all units do if the states do not differ.
    """
    state_values = values[races.whole_states]
    known = state_values[~np.isnan(state_values)]
    sd = known.std() if len(known) > 1 else 0
    if sd == 0:
        return np.zeros(len(values))
    scores = np.clip((values - known.mean()) / sd, -_MAX_Z_SCORE, _MAX_Z_SCORE)
    return np.where(races.group("all"), np.nan_to_num(scores)[races.parent_position], 0)
