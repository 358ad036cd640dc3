"""How often the board's test wrongs an equal entry, and how often it finds a worse one."""

import sys
from collections.abc import Collection, Sequence

import numpy as np
from scipy import special

from ballotbench.core.arrays import Array
from ballotbench.leaderboard.line import draw_line
from ballotbench.leaderboard.paired import ALPHA, paired_test
from ballotbench.leaderboard.tally import MeanScores
from ballotbench.scoring.metrics import Metric, find_metric

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000
STATES = 51
ELECTIONS = (3, 5, 14)
RMSE, BRIER = find_metric("rmse"), find_metric("brier")


def scores(rng: np.random.Generator, sizes: Array, elections: int) -> dict[Metric, Array]:
    """Return mean squared errors and Brier scores, entries by elections, for errors of these sizes.

    An error has a part that all entries share and a part of its own, each with a national and a
    state term. All are Student-t with 4 degrees of freedom, times a log-normal size of the year.
    """
    shape = (len(sizes) + 1, elections)
    parts = 0.7 * rng.standard_t(4, (*shape, 1)) + rng.standard_t(4, (*shape, STATES))
    year = rng.lognormal(0, 0.5, (elections, 1))
    errors = (1.3 * parts[0] + 0.8 * parts[1:]) * year * sizes[:, None, None]
    leads = rng.normal(0, 3, (elections, 1)) + rng.normal(0, 9, (elections, STATES))
    chances = special.ndtr((leads + errors) / (3 * sizes[:, None, None]))
    return {
        RMSE: np.square(errors).mean(axis=2),
        BRIER: np.square(chances - (leads > 0)).mean(axis=2),
    }


def of_all_states(means: Array) -> MeanScores:
    return MeanScores(means, np.full(means.shape, STATES))


def below_the_line(metric: Metric, means: Array) -> set[int]:
    """Return the rows of `means`, which is entries by elections, that go below the line."""
    order = np.argsort(means.mean(axis=1))
    race_counts = np.full(means.shape[1], STATES)
    count_above, _ = draw_line(metric, of_all_states(means[order]), race_counts)
    return set(order[count_above:].tolist())


def rates(sizes: Sequence[float], watched: Collection[int]) -> str:
    """Return a table's cells: in what per cent of trials any watched entry is called worse."""
    hits = {(metric, elections): 0 for metric in (RMSE, BRIER) for elections in ELECTIONS}
    for elections in ELECTIONS:
        rng = np.random.default_rng([len(sizes), elections])
        for _ in range(TRIALS):
            for metric, means in scores(rng, np.array(sizes), elections).items():
                if not below_the_line(metric, means).isdisjoint(watched):
                    hits[metric, elections] += 1
    return " | ".join(f"{100 * count / TRIALS:.1f}" for count in hits.values())


def interval_coverage(size: float, elections: int) -> float:
    """Return how often the interval of the skill in RMSE holds the true skill."""
    rng = np.random.default_rng(elections)
    held = 0
    for _ in range(TRIALS):
        entry, rival = map(of_all_states, scores(rng, np.array([size, 1]), elections)[RMSE])
        test = paired_test(RMSE, entry, rival, np.full(elections, STATES))
        if test.skill_low <= 1 - size <= test.skill_high:
            held += 1
    return held / TRIALS


def partial_entry_wronged(entries: int, shared_elections: int) -> float:
    """Return how often an equal entry with fewer elections is said to differ from the leader.

    The leader is the best of the other entries over 14 elections. As on a board, the p-value is
    multiplied by the number of its rivals.
    """
    rng = np.random.default_rng([entries, shared_elections])
    wronged = 0
    for _ in range(TRIALS):
        partial, *complete = scores(rng, np.ones(entries), 14)[RMSE]
        leader = min(complete, key=np.mean)
        pair = [of_all_states(means[-shared_elections:]) for means in (partial, leader)]
        test = paired_test(RMSE, pair[0], pair[1], np.full(shared_elections, STATES))
        if test.p_value * (entries - 1) < ALPHA:
            wronged += 1
    return wronged / TRIALS


def separated(national_fractions: Sequence[float], elections: int = 14) -> list[float]:
    """Return how often each of two entries with the same expected squared error is called worse.

    Their errors are normal and independent, with a variance of 9. The entries differ only in the
    fraction of it that is a national miss, which all states share.
    """
    rng = np.random.default_rng(0)
    fractions = np.array(national_fractions)[:, None, None]
    called_worse = np.zeros(2)
    for _ in range(TRIALS):
        national = np.sqrt(fractions) * rng.normal(0, 3, (2, elections, 1))
        by_state = np.sqrt(1 - fractions) * rng.normal(0, 3, (2, elections, STATES))
        for entry in below_the_line(RMSE, np.square(national + by_state).mean(axis=2)):
            called_worse[entry] += 1
    return list(called_worse / TRIALS)


titles = [f"{metric.name}, {elections}" for metric in (RMSE, BRIER) for elections in ELECTIONS]
print(f"| Entries | {' | '.join(titles)} |")
print("Any equal entry is called worse, in % of trials")
for entries in (2, 10, 100):
    print(f"| {entries} equal | {rates([1] * entries, range(entries))} |", flush=True)
print(f"| 10 equal, 5 worse | {rates([1] * 10 + [1.1, 1.1, 1.25, 1.5, 2], range(10))} |")
print("The one entry with larger errors is called worse")
for entries in (2, 10):
    for size in (1.1, 1.25):
        cells = rates([size] + [1] * (entries - 1), [0])
        print(f"| 1 of {entries}, {size - 1:.0%} larger | {cells} |", flush=True)
held = ", ".join(f"{interval_coverage(1.25, elections):.1%}" for elections in ELECTIONS)
print(f"The interval of the skill in RMSE holds the truth in {held} of trials")
for entries in (2, 10):
    wronged = partial_entry_wronged(entries, shared_elections=5)
    print(f"Of {entries} equal entries, one with 5 elections is set apart in {wronged:.1%}")
print("Equal expected squared error: the national miss's part of each, and who is called worse")
for fractions in ((0.1, 0.1), (0.5, 0.5), (0.1, 0.5)):
    first, second = separated(fractions)
    print(f"| {fractions[0]:.0%} and {fractions[1]:.0%} | {first:.1%} | {second:.1%} |")
