"""How often the board's line wrongs an equal entry, and how often it finds a worse one."""

import sys

import numpy as np
from scipy import special

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.line import draw_line
from ballotbench.leaderboard.paired import gap
from ballotbench.leaderboard.tally import Yearly
from ballotbench.scoring.metrics import Metric, find_metric

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000
STATES, ELECTIONS, METRICS = 51, (3, 5, 14), [find_metric("rmse"), find_metric("brier")]


def scores(rng: np.random.Generator, sizes: Array, elections: int) -> list[Array]:
    """Mean squared errors and Brier scores, entries by elections, for errors of these sizes.

    An error has a part that all entries share and a part of its own, each with a national and a
    state term. All are Student-t with 4 degrees of freedom, times a log-normal size of the year.
    """
    shape = (len(sizes) + 1, elections)
    parts = 0.7 * rng.standard_t(4, (*shape, 1)) + rng.standard_t(4, (*shape, STATES))
    year = rng.lognormal(0, 0.5, (elections, 1))
    errors = (1.3 * parts[0] + 0.8 * parts[1:]) * year * sizes[:, None, None]
    leads = rng.normal(0, 3, (elections, 1)) + rng.normal(0, 9, (elections, STATES))
    chances = special.ndtr((leads + errors) / (3 * sizes[:, None, None]))
    return [np.square(errors).mean(axis=2), np.square(chances - (leads > 0)).mean(axis=2)]


def below_the_line(metric: Metric, means: Array) -> Array:
    order = np.argsort(means.mean(axis=1))
    counts = np.full(means.shape, STATES)
    return order[draw_line(metric, Yearly(means[order], counts), counts[0])[0] :]


def rejected_by_holm(_metric: Metric, means: Array) -> Array:
    """As in 0.1.0: paired t-tests on the raw scores against the leader, with Holm's method."""
    leader, *others = np.argsort(means.mean(axis=1))
    differences = means[others] - means[leader]
    t = differences.mean(axis=1) / differences.std(axis=1, ddof=1) * means.shape[1] ** 0.5
    p_values = 2 * special.stdtr(means.shape[1] - 1, -np.abs(t))
    order = np.argsort(p_values)
    passed = np.logical_and.accumulate(p_values[order] < 0.05 / np.arange(len(order), 0, -1))
    return np.array(others)[order[passed]]


def rates(sizes: list[float], watched: range) -> str:
    """How often any watched entry is called worse, by the line and (by Holm)."""
    cells = np.zeros((len(METRICS), len(ELECTIONS), 2))
    for column, elections in enumerate(ELECTIONS):
        rng = np.random.default_rng([len(sizes), elections])
        for _ in range(TRIALS):
            for row, means in enumerate(scores(rng, np.array(sizes), elections)):
                for place, test in enumerate((below_the_line, rejected_by_holm)):
                    cells[row, column, place] += any(
                        i in watched for i in test(METRICS[row], means)
                    )
    return " | ".join(f"{new:.1f} ({old:.1f})" for new, old in 100 * cells.reshape(-1, 2) / TRIALS)


def coverage(size: float, elections: int) -> float:
    """How often the interval of the RMSE's skill holds the true one."""
    rng, counts, held = np.random.default_rng(elections), np.full(elections, STATES), 0
    for _ in range(TRIALS):
        pair = (Yearly(means, counts) for means in scores(rng, np.array([size, 1]), elections)[0])
        found = gap(METRICS[0], *pair, counts)
        held += bool(found.skill_low <= 1 - size <= found.skill_high)
    return held / TRIALS


print("| Entries |", " | ".join(f"{m.name}, {n}" for m in METRICS for n in ELECTIONS), "|")
print("Any equal entry is called worse, in % of trials")
for entries in (2, 10, 100):
    print(f"| {entries} equal | {rates([1] * entries, range(entries))} |", flush=True)
print(f"| 10 equal, 5 worse | {rates([1] * 10 + [1.1, 1.1, 1.25, 1.5, 2], range(10))} |")
print("The one entry with larger errors is called worse")
for entries in (2, 10):
    for size in (1.1, 1.25):
        found = rates([size] + [1] * (entries - 1), range(1))
        print(f"| 1 of {entries}, {size - 1:.0%} larger | {found} |", flush=True)
held = ", ".join(f"{coverage(1.25, elections):.1%}" for elections in ELECTIONS)
print(f"The interval of the skill in RMSE holds the truth in {held} of trials")
