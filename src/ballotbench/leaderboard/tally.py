"""An entry's mean scores by election, which are all that ranking needs to know of it.

A target is one unit, such as a state, in one election.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.scoring.metrics import BUILT_IN, PATTERN, Metric, Scores
from ballotbench.scoring.summary import target_hashes

ANY_SCORE = "accuracy"
"""The score whose races are all that an entry forecast, in any form.

A share, a probability and a rating each imply a predicted winner, so each has an accuracy.
"""


class Targets(NamedTuple):
    """The units that were scored in one election, and the results that they were scored against."""

    units: frozenset[str]
    results: str
    """A hash, which is equal only for the same units with the same results."""


ScoredRaces = Mapping[int, Targets]
"""The races that an entry was scored on, by election, with a hash of their results.

Two entries can be ranked against each other only if theirs are equal.
"""


def count_targets(scored_races: ScoredRaces) -> int:
    """Return the number of races, such as 102 for two elections of 51 states each."""
    return sum(len(targets.units) for targets in scored_races.values())


def targets_per_election(scored_races: ScoredRaces) -> Array:
    """Return the number of targets in each election."""
    return np.array([len(targets.units) for targets in scored_races.values()])


class MeanScores(NamedTuple):
    """Mean scores by election, and the number of races that each is the mean of.

    A comparison also uses it for means by state, which then take the place of the elections.
    Both arrays have the shape (..., elections). A first axis may hold metrics or entries.
    """

    means: Array
    counts: Array

    @property
    def contributions(self) -> Array:
        """Each election's part of the pooled mean: its mean * its count / the total count.

        The parts are missing if no target was scored at all.
        """
        with np.errstate(invalid="ignore"):
            totals = np.where(self.counts == 0, 0, self.means * self.counts)
            return np.asarray(totals / self.counts.sum(axis=-1, keepdims=True))

    @property
    def pooled(self) -> Array:
        """The mean over the targets of all elections together."""
        return np.asarray(self.contributions.sum(axis=-1))

    def take(self, rows: Any, columns: Any = slice(None)) -> "MeanScores":
        """Select these rows (metrics or entries) and columns (elections) of both arrays."""
        return MeanScores(self.means[rows, columns], self.counts[rows, columns])

    @classmethod
    def stacked(cls, entries: Iterable["MeanScores"]) -> "MeanScores":
        """Stack several entries' scores into arrays of the shape (entries, elections)."""
        means, counts = zip(*entries, strict=True)
        return cls(np.array(means), np.array(counts))


@dataclass(frozen=True, eq=False)
class Tally:
    """The mean of each score in each election, for one entry and for its baseline.

    It is a summary of scores, and not a count of votes. A board is ranked from these few numbers,
    so that it need not load the forecasts of thousands of runs.
    """

    metrics: Sequence[Metric]
    elections: Sequence[int]
    own: MeanScores
    """The entry's scores, of the shape (metrics, elections)."""
    baseline: MeanScores
    """The baseline's scores on the same targets; missing where it lacks any of those targets."""
    targets: Mapping[str, ScoredRaces]
    """The targets of each score. They can differ, since a forecast may give a share for fewer
    states than a probability."""

    @classmethod
    def of_rows(cls, metrics: Sequence[Metric], scores: Scores, baseline: Scores | None) -> Self:
        """Average an entry's scores of single races, and its baseline's, within each election.

        The baseline is the poll average, against which skill is measured. Its rows must be the same
        races in the same order. The races behind each mean are recorded too, so that a board can
        tell which entries are comparable.
        """
        columns = [metric.column for metric in metrics]
        years = scores["election"]
        is_scored = np.array([has_score(scores, name) for name in columns])  # (metrics, races)
        elections, means, counts = group_means(np.array([scores[n] for n in columns]).T, years)
        entry_means = MeanScores(means.T, counts.T)
        if baseline is None:
            # Without a baseline, any mean over elections must come out as NaN. So the counts are 1:
            # an election with a count of 0 would be skipped.
            baseline_means = MeanScores(np.full(means.T.shape, np.nan), np.ones_like(counts.T))
        else:
            baseline_means = _baseline_means(baseline, columns, is_scored, years)
        races_by_score = dict(zip(columns, _races_of_each_score(scores, is_scored), strict=True))
        return cls(metrics, elections.tolist(), entry_means, baseline_means, races_by_score)

    @classmethod
    def of_summary(
        cls,
        yearly: Mapping[str, Sequence[float]],
        baseline: Mapping[str, Sequence[float]] | None,
        all_races: ScoredRaces,
    ) -> Self:
        """Rebuild an entry's scores by election from the means that its stored run holds.

        This lets a board rank the run without loading its forecasts. `yearly` and `baseline` hold a
        list for `election` and for each score, and `all_races` says which races each election has.
        The run must have each score either for all the races of an election or for none of them.
        """
        elections = [int(year) for year in yearly["election"]]
        yearly = _with_pattern(yearly)
        metrics = [metric for metric in BUILT_IN if metric.column in yearly]
        columns = [metric.column for metric in metrics]
        means = np.array([yearly[name] for name in columns], float)  # (metrics, elections)
        counts = np.full(means.shape, targets_per_election(all_races))
        baseline_means = _stored_means_in(elections, baseline, columns)

        # A score covers all races, except in the elections in which its mean is missing.
        races_by_score = dict.fromkeys(columns, all_races)
        is_missing = np.isnan(means)
        for row in np.flatnonzero(is_missing.any(axis=1)):
            scored_years = [elections[column] for column in np.flatnonzero(~is_missing[row])]
            races_by_score[columns[row]] = {year: all_races[year] for year in scored_years}
        return cls(
            metrics,
            elections,
            MeanScores(means, counts),
            MeanScores(baseline_means, counts),
            races_by_score,
        )

    def entry_scores(self, metric: Metric, elections: Collection[int]) -> MeanScores:
        """Return the entry's mean score on this metric in each of these elections."""
        return self.own.take(self._row_of(metric), self._columns_of(elections))

    def baseline_scores(self, metric: Metric, elections: Collection[int]) -> MeanScores:
        """Return the baseline's mean score on this metric in each of these elections."""
        return self.baseline.take(self._row_of(metric), self._columns_of(elections))

    def pooled_metrics(self, scored_races: ScoredRaces) -> dict[str, float]:
        """Return each metric over all these races together, and their number as `n`.

        These are the figures in the entry's row of a leaderboard. A metric that is known for only
        some of the races is NaN, since it would not be comparable with the other rows'.
        """
        pooled_means = self.own.take(slice(None), self._columns_of(scored_races)).pooled.tolist()
        values = {}
        for metric, mean in zip(self.metrics, pooled_means, strict=True):
            is_complete = self._has_score_throughout(metric.column, scored_races)
            values[metric.name] = float(metric.value(mean)) if is_complete else np.nan
        values["n"] = count_targets(scored_races)
        return values

    def scored_races(self, score: str, elections: Collection[int] | None) -> ScoredRaces:
        """Return the races that have this score, in these elections or, for None, in all."""
        scored = self.targets[score]
        if elections is None:
            return scored
        return {year: scored[year] for year in scored if year in elections}

    def races_with_any_score(self, elections: Collection[int] | None = None) -> ScoredRaces:
        """Return the races that were forecast in any form, in these elections or else in all."""
        return self.scored_races(ANY_SCORE, elections)

    def _has_score_throughout(self, score: str, scored_races: ScoredRaces) -> bool:
        """Return whether the entry has this score for at least as many races in each election.

        A forecast may give a win probability for 51 states and a vote share for only 10. Its RMSE
        must then not be shown in a row that stands for all 51.
        """
        if not scored_races:
            return False
        races_with_score = self.targets[score]
        # Most scores share one object for their races, which saves comparing each election.
        if races_with_score is scored_races:
            return True
        return all(
            year in races_with_score
            and len(races_with_score[year].units) >= len(scored_races[year].units)
            for year in scored_races
        )

    def _row_of(self, metric: Metric) -> int:
        """Return the position of this metric on the first axis of the arrays."""
        return list(self.targets).index(metric.column)

    def _columns_of(self, elections: Collection[int]) -> list[int] | slice:
        """Return the positions of these elections on the last axis of the arrays.

        If all are wanted it is a slice, which NumPy takes without a copy.
        """
        columns = [column for column, year in enumerate(self.elections) if year in elections]
        return slice(None) if len(columns) == len(self.elections) else columns


def has_score(scores: Scores | pd.DataFrame, score: str) -> Array:
    """Return a mask of the races that were forecast in a way that this score can judge.

    `ANY_SCORE`, which is accuracy, asks whether a race was forecast at all. A toss-up makes no call
    and so has no accuracy, but it still counts if it has a Brier score or a squared error.
    """
    columns = ("accuracy", "brier", "mse") if score == ANY_SCORE else (score,)
    return np.asarray(np.any([~np.isnan(np.asarray(scores[name])) for name in columns], axis=0))


def _races_of_each_score(scores: Scores, is_scored: Array) -> list[ScoredRaces]:
    """Return, for each metric, the races that it was scored on and a hash of their results.

    A board compares these to tell whether two entries were judged on the same thing. `is_scored`
    marks the races, in the shape (metrics, races). Most metrics have the same mask, so each
    distinct mask is hashed only once.
    """
    years = scores["election"]
    units = scores["unit"].astype(object)
    races_by_mask: dict[bytes, ScoredRaces] = {}
    for mask in is_scored:
        if mask.tobytes() in races_by_mask:
            continue
        results = {key: scores[key][mask] for key in ("election", "unit", "actual")}
        races_by_mask[mask.tobytes()] = {
            year: Targets(frozenset(units[mask & (years == year)]), results_hash)
            for year, results_hash in target_hashes(results).items()
        }
    return [races_by_mask[mask.tobytes()] for mask in is_scored]


def _baseline_means(
    baseline: Scores, columns: Sequence[str], is_scored: Array, years: Array
) -> MeanScores:
    """Average the poll average's scores by election, on the same races as an entry's.

    `is_scored` (metrics, races) marks the races in which the entry has each of the scores named in
    `columns`, and `years` gives each race's election. If the baseline lacks any of those races, its
    mean would not be comparable. That election then gets NaN, with a count of 1 so that a mean over
    several elections is NaN too.
    """
    scores = np.where(is_scored, [baseline[name] for name in columns], np.nan)
    _, means, counts = group_means(scores.T, years)
    is_lacking = is_scored & ~np.array([has_score(baseline, name) for name in columns])
    _, fraction_lacking, _ = group_means(is_lacking.T.astype(float), years)
    is_incomplete = fraction_lacking.T > 0  # (metrics, elections)
    return MeanScores(
        means=np.where(is_incomplete, np.nan, means.T),
        counts=np.where(is_incomplete, 1, counts.T),
    )


def _stored_means_in(
    elections: Sequence[int],
    stored: Mapping[str, Sequence[float]] | None,
    score_names: Sequence[str],
) -> Array:
    """Line up a stored run's mean scores with these elections, in the shape (scores, elections).

    The baseline's stored means may be of other elections than the entry's, and must be matched to
    them by year. An election that is not stored gets NaN.
    """
    means = np.full((len(score_names), len(elections)), np.nan)
    if not stored:
        return means
    stored = _with_pattern(stored)
    shared_years = [year for year in elections if year in stored["election"]]
    new_positions = [elections.index(year) for year in shared_years]
    stored_positions = [stored["election"].index(year) for year in shared_years]
    stored_means = np.array([stored[name] for name in score_names], float)
    means[:, new_positions] = stored_means[:, stored_positions]
    return means


def _with_pattern(yearly: Mapping[str, Sequence[float]]) -> dict[str, Sequence[float]]:
    """Add the state pattern's mean squared error, which in each election is MSE - bias^2."""
    pairs = zip(yearly["mse"], yearly["bias"], strict=True)
    return {**yearly, PATTERN.column: [max(mse - bias**2, 0.0) for mse, bias in pairs]}
