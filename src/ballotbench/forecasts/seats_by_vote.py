"""How the seats vary with the national vote, among the simulated elections.

Uncontested districts have no two-party share, and turnout is not forecast. So the national vote is
the Democratic share of the average contested district. Districts have about equal populations.
"""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array

STEP = 0.5
"""The simulations are grouped by their national vote, rounded to this many points."""
VOTE_IN_WORDS = "the Democratic share of the average contested district"
_GROUPS = round(100 / STEP) + 1
_FEWEST_DRAWS = 100
"""A group with fewer simulations than this is too noisy to report."""
_COLUMNS = ["chance", "seats", "lo80", "hi80", "win_chance"]


def count_draws(votes: Array, seats_won: Array, contested: int) -> Array:
    """Return how many of these draws have each vote (in rows) and number of seats (in columns)."""
    group = np.rint(votes / STEP).astype(np.intp).clip(0, _GROUPS - 1)
    cell = group * (contested + 1) + seats_won
    return np.bincount(cell, minlength=_GROUPS * (contested + 1)).reshape(_GROUPS, -1)


def vote_table(counts: Array, uncontested: int, majority: int | None) -> pd.DataFrame:
    """Turn the counts of `count_draws` into the table that `Seats.by_vote` describes.

    `uncontested` is the Democrats' seats that no race decides, and `majority` the seats they need.
    """
    seats = uncontested + np.arange(counts.shape[1])
    rows = {}
    for group in np.flatnonzero(counts.sum(axis=1) >= _FEWEST_DRAWS):
        draws = counts[group].sum()
        chances = counts[group] / draws
        low, high = seats[np.searchsorted(chances.cumsum(), [0.1, 0.9])]
        win_chance = np.nan if majority is None else counts[group][seats >= majority].sum() / draws
        rows[group * STEP] = (draws / counts.sum(), chances @ seats, low, high, win_chance)
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="vote"), _COLUMNS)


def break_even_vote(by_vote: pd.DataFrame) -> float:
    """Return the vote at which control is a toss-up, or NaN if the table does not reach it."""
    chances = by_vote["win_chance"].cummax()
    if not chances.min() < 0.5 < chances.max():
        return np.nan
    return float(np.interp(0.5, chances, by_vote.index))
