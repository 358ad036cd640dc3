"""The last steps of ranking: put the rows in order, test them, and fold large sweeps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isnan

import numpy as np

from ballotbench.leaderboard.board import Row
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.line import draw_line
from ballotbench.leaderboard.paired import ROUNDING
from ballotbench.leaderboard.tally import (
    MeanScores,
    ScoredRaces,
    Tally,
    targets_per_election,
)
from ballotbench.leaderboard.ties import best_first
from ballotbench.scoring.metrics import Metric

MOST_CONFIGS_UNFOLDED = 10
"""Up to this many configs of one model keep a row each."""


def order_and_test(
    rows: Sequence[Row],
    tallies: Mapping[Entry, Tally],
    metric: Metric,
    scored_races: ScoredRaces,
    fold: bool,
) -> list[Row]:
    """Return the rows best first, each with its rank, its wins and its test against the leader.

    `tallies` holds each entry's mean scores by election, and all must cover `scored_races`. The
    board draws a line under the last row that is not significantly worse than the leader. With
    `fold`, a sweep of many configs of one model is shown as its best row alone.
    """
    if not rows:
        return []
    rows = _best_first(rows, metric)
    scores = MeanScores.stacked(
        tallies[row.entry].entry_scores(metric, scored_races) for row in rows
    )
    # All configs are tested, even those that will not be shown, since the test must allow for the
    # luck of picking the best of many.
    count_above_line, p_values = draw_line(metric, scores, targets_per_election(scored_races))
    position_of = {row.entry: position for position, row in enumerate(rows)}

    shown = fold_sweeps(rows) if fold else rows
    positions = [position_of[row.entry] for row in shown]
    ranks = ranks_of([_loss(row, metric) for row in shown])
    wins = _elections_won(scores.take(positions), metric)
    return [
        replace(
            row,
            rank=rank,
            won=won,
            tied_with_leader=position < count_above_line,
            p_value=float(p_values[position]),
        )
        for row, position, rank, won in zip(shown, positions, ranks, wins, strict=True)
    ]


def order_unranked(rows: Sequence[Row], metric: Metric, fold: bool) -> list[Row]:
    """Order the rows that have no rank: those with fewer races first, by their gap to the leader.

    The others follow by their reason, and then by their score.
    """
    rows = _best_first(rows, metric)
    if fold:
        rows = fold_sweeps(rows)
    partial = [row for row in rows if row.is_partial]
    others = [row for row in rows if not row.is_partial]
    others.sort(key=lambda row: (-row.metrics["n"], row.reason))
    return best_first(partial, lambda row: row.versus.gap, lambda row: row.label) + others


def _best_first(rows: Sequence[Row], metric: Metric) -> list[Row]:
    """Sort the rows by their score on this metric, and those with equal scores by name."""
    return best_first(rows, lambda row: _loss(row, metric), lambda row: row.label)


def _loss(row: Row, metric: Metric) -> float:
    """Return the row's score such that less is better. A missing score is the worst possible."""
    loss: float = metric.loss(row.metrics[metric.name])
    return inf if isnan(loss) else loss


def ranks_of(sorted_losses: Sequence[float]) -> list[int]:
    """Return the rank of each loss, where equal losses share the better rank, as in 1, 1, 3."""
    losses = np.array(sorted_losses)
    number_better = np.searchsorted(losses, losses - ROUNDING)
    return [count + 1 for count in number_better.tolist()]


def _elections_won(scores: MeanScores, metric: Metric) -> list[int]:
    """Return, for each entry, the number of elections in which no other entry scored better.

    This is the board's column `won`. Entries that tie in an election all win it.
    """
    losses = metric.loss(metric.value(scores.means))  # (entries, elections)
    least_losses = np.fmin.reduce(losses, axis=0)  # fmin passes over missing scores.
    wins: list[int] = (losses <= least_losses + ROUNDING).sum(axis=1).tolist()
    return wins


def fold_sweeps(rows: Sequence[Row]) -> list[Row]:
    """Keep only the best row of each large sweep, so that one model does not fill the board.

    A sweep is the configs of one model, and `rows` must be sorted best first. The row that is kept
    records the sweep's size, since it was chosen with hindsight. Configs that are unranked for
    different reasons count as separate sweeps, so that each reason is still shown.
    """
    sweep_sizes = Counter((row.entry.model, row.why_unranked) for row in rows)
    folded_sweeps = set()
    kept = []
    for row in rows:
        sweep = (row.entry.model, row.why_unranked)
        if row.entry.model is None or sweep_sizes[sweep] <= MOST_CONFIGS_UNFOLDED:
            kept.append(row)
        elif sweep not in folded_sweeps:
            folded_sweeps.add(sweep)
            kept.append(replace(row, best_of=sweep_sizes[sweep]))
    return kept
