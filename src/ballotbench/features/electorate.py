"""How much each state weighs in the national vote."""

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.features.campaign import Campaign, feature

_ELECTORS_FOR_SENATORS = 2
"""A state has an elector for each of its House seats, and this many more."""


@feature()
def voter_weight(campaign: Campaign) -> Array:
    """Return each state's fraction of the eligible voters in the states that vote.

    A model uses these weights to add the states' shares up to a national share.

    If any such state's eligible voters are unknown, House seats (electors less two, and at least
    one) stand in for them everywhere. Districts and the nation get 0.
    """
    races = campaign.races
    seats_by_unit = races.seats[races.cycles([campaign.election])[0]]
    # A district's seats are added to those of its state, which leaves the district with none.
    seats = np.bincount(races.parent_position, seats_by_unit, len(races.units))
    is_voting_state = races.group("states") & (seats > 0)

    size = campaign.table("voters").set_index("unit")["eligible"].reindex(races.units).to_numpy()
    if np.isnan(size[is_voting_state]).any():
        size = np.maximum(seats - _ELECTORS_FOR_SENATORS, 1)
    size = np.where(is_voting_state, size, 0)
    return np.asarray(size / size.sum())
