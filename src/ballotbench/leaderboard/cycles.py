"""The paired test over several offices, in which a cycle counts once.

The offices of one year share a polling error, so they are one piece of evidence and not several.
Each entry's log losses are averaged over a cycle's offices before they are tested.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.line import count_above_line
from ballotbench.leaderboard.paired import p_value_of_gaps, paired_test, pooled_loss, tested_values
from ballotbench.leaderboard.tally import MeanScores, ScoredRaces, Tally, targets_per_election
from ballotbench.scoring.metrics import Metric


class OfficeScores(NamedTuple):
    """Some races of one office, and each entry's scores on them."""

    races: ScoredRaces
    tallies: Sequence[Tally]


def cycles_of(offices: Sequence[OfficeScores]) -> list[int]:
    """Return the years in which any of the offices has a race."""
    return sorted({year for office in offices for year in office.races})


def line_over_cycles(metric: Metric, offices: Sequence[OfficeScores]) -> tuple[int, Array]:
    """Return how many entries stand above the line, and each one's p-value against the first.

    Every office must hold the same entries in the same order. The line needs the best one first.
    """
    cycles = cycles_of(offices)
    shape = (len(offices[0].tallies), len(cycles))  # (entries, cycles)
    totals, counts, summed_values = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    race_counts, office_counts = np.zeros(len(cycles)), np.zeros(len(cycles))
    for races, tallies in offices:
        columns = np.searchsorted(cycles, list(races))
        scores = MeanScores.stacked(tally.entry_scores(metric, races) for tally in tallies)
        totals[:, columns] += np.where(scores.counts == 0, 0, scores.means * scores.counts)
        counts[:, columns] += scores.counts
        summed_values[:, columns] += tested_values(metric, scores, targets_per_election(races))
        race_counts[columns] += targets_per_election(races)
        office_counts[columns] += 1

    # Both an election without a score and two infinite losses give NaN, which needs no warning.
    with np.errstate(invalid="ignore"):
        by_cycle = MeanScores(totals / counts, counts)
        losses = pooled_loss(metric, by_cycle)
        if metric.best == "near":
            # A bias or a coverage has no logarithm, so a cycle's races are simply pooled.
            values = tested_values(metric, by_cycle, race_counts)
            p_values = paired_test(metric, by_cycle, by_cycle.take(0), race_counts).p_value
        else:
            values = summed_values / office_counts
            p_values = p_value_of_gaps(values - values[0], losses - losses[0])
    return count_above_line(metric, values, losses, p_values, race_counts), p_values


def pooled_over_offices(
    metrics: Sequence[Metric], offices: Sequence[OfficeScores]
) -> list[dict[str, float]]:
    """Return each entry's metrics over the races of all the offices together, and their `n`."""
    pooled = []
    for tallies in zip(*(office.tallies for office in offices), strict=True):
        pairs = [(tally, office.races) for tally, office in zip(tallies, offices, strict=True)]
        by_office = [tally.pooled_metrics(races) for tally, races in pairs]
        race_counts = [scores["n"] for scores in by_office]
        values = {}
        for metric in metrics:
            # A toss-up makes no call, so accuracy alone can be a mean over fewer races.
            weights = race_counts
            if metric.name == "accuracy":
                weights = [tally.entry_scores(metric, races).counts.sum() for tally, races in pairs]
            power = 2 if metric.root_of else 1
            total = sum(
                scores[metric.name] ** power * weight
                for scores, weight in zip(by_office, weights, strict=True)
            )
            values[metric.name] = float(metric.value(total / max(sum(weights), 1)))
        pooled.append(values | {"n": sum(race_counts)})
    return pooled
