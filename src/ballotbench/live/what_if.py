"""A forecast of one election as its simulations, and what they say under a supposition."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError, check_number
from ballotbench.core.states import NATION
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws, summary_of, uncertain

MAX_KEPT = 2_000_000
LEAST_CHANCE = 0.002
FEWEST = 100
_OF_THE_RACE = ["election", "unit", "actual", "won", "electors", "voters"]


def simulations(forecast: Forecast, draws: int, seed: int) -> tuple[pd.DataFrame, bool]:
    """A row for each draw and a column for each unit, and whether they mean only who wins."""
    if not forecast.joint:
        raise UserError("This model gives no odds for the states to draw from. Choose another.")
    check_number("draws, for a what-if or a file of draws,", draws, 1, MAX_KEPT, whole=True)
    (joint,) = forecast.joint.values()
    shares = pd.DataFrame(
        np.concatenate([*joint.chunks(draws, seed)], dtype=float), None, joint.units
    )
    if forecast.races.national and not joint.winners_only and NATION not in shares:
        voters = forecast.table.set_index("unit")["voters"].dropna()
        shares[NATION] = shares[voters.index] @ voters
    return shares, joint.winners_only


def supposing(
    forecast: Forecast, given: Mapping[str, int], shift: float, draws: int, seed: int
) -> tuple[Forecast, float]:
    """The draws, moved by `shift`, in which each `given` unit goes to its side (1 or -1).

    The second result is the chance of that.
    """
    shares, winners_only = simulations(forecast, draws, seed)
    if winners_only and shift:
        raise UserError("This forecast says only who wins, so it has no shares to shift.")
    for unit in (unit for unit in given if unit not in shares):
        raise UserError(f"This forecast does not say who wins {unit}. Name another unit.")
    shares = (shares + shift).clip(0, 100)
    held = (np.sign(shares[list(given)] - 50) == list(given.values())).all(axis="columns")
    if (chance := float(held.mean())) < LEAST_CHANCE:
        raise UserError(
            f"That happens in {held.sum():,} of {len(held):,} simulations, which is all but "
            "impossible. Suppose less, or move every state with a shift."
        )
    if held.sum() < FEWEST:
        raise UserError(f"Only {held.sum()} of the simulations are like that. Ask for more draws.")
    kept = shares[held]
    figures = pd.DataFrame(summary_of(kept.to_numpy()), kept.columns)
    figures["win_prob"] = uncertain(figures["win_prob"], 0.5 / len(kept))
    figures.loc[list(given), "win_prob"] = [float(side > 0) for side in given.values()]
    figures = figures[["win_prob"]] if winners_only else figures
    table = forecast.table.filter(_OF_THE_RACE).join(figures, on="unit")
    joint = Draws(tuple(kept.columns), kept.to_numpy(), winners_only)
    return Forecast(table, dict.fromkeys(forecast.joint, joint), forecast.races), chance
