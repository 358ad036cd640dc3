"""The one place where distributions, results and seats are put together as a `Forecast`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.features.panel import Panel
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Joint, similarity
from ballotbench.offices.races import Races
from ballotbench.scoring.nation import turnout
from ballotbench.uncertainty.settings import Uncertainty

_FIRST_COLUMNS = ("share", "lo80", "hi80", "lo95", "hi95", "win_prob")


@dataclass(frozen=True)
class HeldOutElections:
    """What is known of the elections to be forecast, whichever model forecasts them.

    Every array has the elections on its first axis.
    """

    races: Races
    years: Array
    voting: Array
    """By unit: whether it held a race."""
    seats: Array
    """By unit: the seats or electors that it awards; missing if none."""
    outcomes: Mapping[str, Array]
    """By unit: the `actual` share and, where run-offs decide seats, who `won`."""
    traits: Array
    """States by traits: what the states are compared on."""
    similarity: Array
    """States by states, from 0 to 1."""
    voters: Mapping[str, Array]
    """For each choice of `Uncertainty.voters`, each state's part of the national vote."""

    @classmethod
    def of(cls, panel: Panel, targets: Array) -> "HeldOutElections":
        """Gather what every model's forecasts need: results, seats, turnout and similarity.

        `targets` are the positions of the held-out elections in the `panel`, which holds every
        election's features and results.
        """
        races, cycles = panel.races, panel.cycles[targets]
        outcomes = {"actual": panel.actual[targets]}
        if "won" in panel.data.outcomes:
            outcomes["won"] = panel.grid(panel.data.outcomes["won"])[targets]
        # An election's own traits read only earlier results, so they are safe in its fold.
        traits = panel.block("traits").values[targets, races.whole_states].round(3)
        return cls(
            races,
            panel.years[targets],
            panel.voting[targets],
            np.where(races.seats[cycles] > 0, races.seats[cycles], np.nan),
            outcomes,
            traits,
            np.array([similarity(races, of_election) for of_election in traits]),
            {kind: parts[cycles] for kind, parts in turnout(panel.data).items()},
        )

    def take(self, positions: Array) -> "HeldOutElections":
        return HeldOutElections(
            self.races,
            self.years[positions],
            self.voting[positions],
            self.seats[positions],
            {name: grid[positions] for name, grid in self.outcomes.items()},
            self.traits[positions],
            self.similarity[positions],
            {kind: parts[positions] for kind, parts in self.voters.items()},
        )


@dataclass(frozen=True)
class Distributions:
    """Every unit's forecast distribution in some elections. Arrays are elections by units."""

    is_forecast: Array
    columns: Mapping[str, Array]
    """Such as `share`, `sd`, `lo80` and `win_prob`."""
    joint: Mapping[int, Joint]
    """By year, how the units move together."""


def assemble_forecast(
    elections: HeldOutElections, distributions: Distributions, uncertainty: Uncertainty
) -> Forecast:
    """Return a `Forecast` with a row for each unit that is forecast, its result and its seats."""
    races, columns, is_forecast = elections.races, distributions.columns, distributions.is_forecast
    voters = np.full(is_forecast.shape, np.nan)
    if races.office.has_national_vote:
        voters[:, races.whole_states] = elections.voters[uncertainty.voters]
    grids = {name: columns[name] for name in _FIRST_COLUMNS if name in columns}
    grids |= {**elections.outcomes, **columns, "electors": elections.seats, "voters": voters}
    rows, units = np.nonzero(is_forecast)
    table = {"election": elections.years[rows], "unit": races.units.to_numpy()[units]}
    table |= {name: grid[is_forecast] for name, grid in grids.items()}
    return Forecast(table, distributions.joint, races)


def in_sample_shares(
    forecast: Forecast, elections: HeldOutElections, shares: Array, uncertainty: Uncertainty
) -> Array:
    """Line up the shares fitted with each election in training with the forecast's rows.

    `shares` is elections by units. They get the same adjustments as the real forecasts, so that
    in-sample and out-of-sample errors can be compared to show overfitting.
    """
    races = elections.races
    # A model of the nation alone has no states to add up.
    if not np.isnan(shares[:, races.whole_states]).all():
        shares = made_consistent(races, shares, elections.voters[uncertainty.voters])
    return np.asarray(
        shares[np.searchsorted(elections.years, forecast["election"]), forecast.units]
    )


def made_consistent(races: Races, shares: Array, voters: Array) -> Array:
    """Return the shares within 0-100, with districts, states and nation made to agree.

    A state's districts are moved together until their mean is the state's share. The nation is
    the mean of the states, weighted by `voters`. `shares` is elections by units.
    """
    shares, districts = shares.clip(0, 100), races.districts
    sibling_means = np.nan_to_num(shares[:, districts]) @ races.sibling_mean
    state_shares = shares[:, races.parent_position[districts]]
    shares[:, districts] = (shares[:, districts] - sibling_means + state_shares).clip(0, 100)
    shares[:, races.nation] = (np.nan_to_num(shares[:, races.whole_states]) * voters).sum(axis=1)
    return shares
