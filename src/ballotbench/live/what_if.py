"""A forecast of one election as its simulations, and what they say under a supposition."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_number
from ballotbench.core.states import NATION
from ballotbench.forecasts.bounds import kept_inside
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws, summary_of, uncertain
from ballotbench.offices.races import Races
from ballotbench.readers.cells.units import parse_unit
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, party_of

MOST_DRAWS = 2_000_000
_MANY_UNITS = 100
_MOST_DRAWS_OF_MANY_UNITS = 500_000
LEAST_CHANCE = 0.002
FEWEST_MATCHING_DRAWS = 100
_FACTS_OF_A_RACE = ["election", "unit", "actual", "won", "electors", "voters"]


class Simulations(NamedTuple):
    shares: pd.DataFrame
    """A row for each draw, and a column for each unit."""
    winners_only: bool
    """Whether a draw means only who wins each unit, and not by how much."""


def simulations(forecast: Forecast, draws: int, seed: int) -> Simulations:
    """Simulate one election many times, for a what-if or for the user's file of draws.

    Each draw has every unit's share. If there is a national vote and the draws lack it, it is added
    as the states' mean, weighted by their voters.
    """
    if not forecast.joint:
        raise UserError("This model gives no odds for the states to draw from. Choose another.")
    (joint,) = forecast.joint.values()
    most_draws = MOST_DRAWS if len(joint.units) <= _MANY_UNITS else _MOST_DRAWS_OF_MANY_UNITS
    check_number("draws, for a what-if or a file of draws,", draws, 1, most_draws, whole=True)
    # The draws keep their single precision, since those of 435 districts are large as it is.
    drawn = np.concatenate([*joint.chunks(draws, seed)])
    shares = pd.DataFrame(drawn, columns=joint.units, copy=False)
    if forecast.races.office.has_national_vote and not joint.winners_only and NATION not in shares:
        voters = forecast.table.set_index("unit")["voters"].dropna()
        shares[NATION] = shares[voters.index].astype(float) @ voters
    return Simulations(shares, joint.winners_only)


def parse_winners(given: Mapping[str, str], races: Races, election: int) -> dict[str, str]:
    """From what the user wrote, such as {"Ohio": "dem"}, to unit codes with `D` or `R`."""
    if not isinstance(given, Mapping):
        raise UserError(f"given is {given!r}. Give units with parties, as in {{'PA': 'dem'}}.")
    winners: dict[str, str] = {}
    for name, party_name in given.items():
        party = party_of(party_name, {})
        if not party:
            raise UserError(f"{name} is given to {party_name!r}. Give it to dem or rep.")
        unit = parse_unit(name, races, election)
        if holder := races.uncontested(election).get(unit):
            raise UserError(
                f"{unit} is not contested, and already counts as {PARTY_NAMES[holder]}. "
                "Leave it out."
            )
        if winners.setdefault(unit, party) != party:
            raise UserError(f"{name} is given to both parties. Keep one.")
    return winners


def supposing(
    forecast: Forecast, winners: Mapping[str, str], shift: float, draws: int, seed: int
) -> tuple[Forecast, float]:
    """Return the forecast that is left if these units go to these parties, and the chance of that.

    Every simulation is moved by `shift` points, and only those with the `winners` are kept.
    """
    shares, winners_only = simulations(forecast, draws, seed)
    if winners_only and shift:
        raise UserError("This forecast says only who wins, so it has no shares to shift.")
    matches = _is_won_by(shares, winners, shift)

    # The units are taken one at a time, so that the draws are not copied again and again.
    kept = np.empty((matches.sum(), shares.shape[1]), shares.dtypes.max(), order="F")
    summaries = {}
    for position, unit in enumerate(shares):
        unit_shares = _shifted(shares[unit], shift)[matches]
        kept[:, position] = unit_shares
        summaries[unit] = summary_of(np.sort(unit_shares))  # Sorted draws give quantiles faster.
    figures = pd.DataFrame.from_dict(summaries, orient="index")
    # What no draw showed is still not impossible, unless it was supposed away.
    figures["win_prob"] = uncertain(figures["win_prob"], 0.5 / len(kept))
    for unit, party in winners.items():
        figures.loc[unit, "win_prob"] = 1.0 if party == "D" else 0.0
    if winners_only:
        figures = figures[["win_prob"]]
    table = forecast.table.filter(_FACTS_OF_A_RACE).join(figures, on="unit")
    joint = Draws(tuple(shares.columns), kept, winners_only)
    conditional = Forecast(table, dict.fromkeys(forecast.joint, joint), forecast.races)
    return conditional, len(kept) / len(shares)


def _shifted(unit_shares: pd.Series, shift: float) -> Array:
    """Return one unit's draws, moved by `shift` points and kept inside 0-100."""
    shares = unit_shares.to_numpy(float) + shift
    if shift:
        shares = kept_inside(shares, shares.mean())
    # A model's own draws may lie anywhere.
    return np.asarray(shares.clip(0, 100))


def _is_won_by(shares: pd.DataFrame, winners: Mapping[str, str], shift: float) -> Array:
    """Mark the simulated elections in which, once shifted, each named unit goes to its party.

    This is how a forecast is conditioned on, say, {"PA": "D"}. It raises if that is all but
    impossible, or leaves too few draws to estimate chances from.
    """
    matches = np.ones(len(shares), bool)
    for unit, party in winners.items():
        if unit not in shares:
            raise UserError(f"This forecast does not say who wins {unit}. Name another unit.")
        unit_shares = _shifted(shares[unit], shift)
        matches &= unit_shares > 50 if party == "D" else unit_shares < 50
    count = matches.sum()
    if matches.mean() < LEAST_CHANCE:
        raise UserError(
            f"That happens in {count:,} of {len(shares):,} simulations, which is all but "
            "impossible. Suppose less, or move every race with a shift."
        )
    if count < FEWEST_MATCHING_DRAWS:
        raise UserError(f"Only {count} of the simulations are like that. Ask for more draws.")
    return matches
