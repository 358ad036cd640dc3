"""An entry's scores by election, as arrays: all that ranking needs of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import BUILT_IN, PATTERN, Metric, Scores
from ballotbench.scoring.summary import target_hashes

ANY_SCORE = "accuracy"
"""Whatever was forecast at all can be judged by its call."""


class Targets(NamedTuple):
    """What was scored in one election."""

    units: frozenset[str]
    results: str
    """A hash, equal only for the same units with the same results."""


Cover = Mapping[int, Targets]


def size(cover: Cover) -> int:
    return sum(len(targets.units) for targets in cover.values())


def sizes(cover: Cover) -> Array:
    return np.array([len(targets.units) for targets in cover.values()])


class Yearly(NamedTuple):
    """Means by election, along the last axis, and how many targets each is the mean of."""

    means: Array
    counts: Array

    @property
    def shares(self) -> Array:
        """Each election's part of the pooled mean. They are missing where nothing was scored."""
        with np.errstate(invalid="ignore"):
            totals = np.where(self.counts == 0, 0, self.means * self.counts)
            return np.asarray(totals / self.counts.sum(axis=-1, keepdims=True))

    @property
    def pooled(self) -> Array:
        return np.asarray(self.shares.sum(axis=-1))

    def take(self, rows: Any, columns: Any = slice(None)) -> "Yearly":
        return Yearly(self.means[rows, columns], self.counts[rows, columns])

    @classmethod
    def stacked(cls, entries: Iterable["Yearly"]) -> "Yearly":
        """With a row for each entry."""
        return cls(*map(np.array, zip(*entries, strict=True)))


@dataclass(frozen=True, eq=False)
class Tally:
    metrics: Sequence[Metric]
    elections: Sequence[int]
    own: Yearly
    """A row for each of the metrics."""
    baseline: Yearly
    """The same for the baseline on the same targets; missing where it lacks any of them."""
    targets: Mapping[str, Cover]
    """By score, because a forecast may give a share for fewer states than a probability."""

    @classmethod
    def of_rows(cls, metrics: Sequence[Metric], scores: Scores, baseline: Scores | None) -> Self:
        """From the scores of each target, and the baseline's in the same order."""
        years, units = scores["election"], scores["unit"].astype(object)
        names = [metric.column for metric in metrics]
        covered = np.array([covers(scores, name) for name in names])

        targets: dict[bytes, dict[int, Targets]] = {}
        for rows in covered:
            if rows.tobytes() not in targets:
                judged = {key: scores[key][rows] for key in ("election", "unit", "actual")}
                targets[rows.tobytes()] = {
                    year: Targets(frozenset(units[rows & (years == year)]), results)
                    for year, results in target_hashes(judged).items()
                }
        elections, means, counts = group_means(np.array([scores[n] for n in names]).T, years)
        own, theirs = Yearly(means.T, counts.T), Yearly(means.T * np.nan, counts.T + 1)
        if baseline is not None:
            values = np.where(covered, [baseline[name] for name in names], np.nan).T
            gaps = covered & ~np.array([covers(baseline, name) for name in names])
            lacking = group_means(gaps.T.astype(float), years)[1].T > 0
            _, means, counts = group_means(values, years)
            theirs = Yearly(np.where(lacking, np.nan, means.T), np.where(lacking, 1, counts.T))
        by_score = {
            name: targets[rows.tobytes()] for name, rows in zip(names, covered, strict=True)
        }
        return cls(metrics, elections.tolist(), own, theirs, by_score)

    @classmethod
    def of_summary(
        cls,
        yearly: Mapping[str, Sequence[float]],
        baseline: Mapping[str, Sequence[float]] | None,
        hashes: Mapping[int, str],
        races: Races,
    ) -> Self:
        """From means by `election`, for a forecast that has each score for all states or none."""
        elections = [int(year) for year in yearly["election"]]
        yearly, baseline = _with_pattern(yearly), baseline and _with_pattern(baseline)
        metrics = [metric for metric in BUILT_IN if metric.column in yearly]
        names = [metric.column for metric in metrics]
        means = np.array([yearly[name] for name in names], float)
        counts = np.full(means.shape, yearly["n"])
        theirs = np.full(means.shape, np.nan)
        if baseline:
            shared = [year for year in elections if year in baseline["election"]]
            here, there = ([*map(one["election"].index, shared)] for one in (yearly, baseline))
            theirs[:, here] = np.array([baseline[name] for name in names], float)[:, there]
        targets = {year: Targets(races.targets[year], hashes[year]) for year in elections}
        by_score = dict.fromkeys(names, targets)
        for row in np.flatnonzero(np.isnan(means).any(axis=1)):
            has = dict(zip(elections, ~np.isnan(means[row]), strict=True))
            by_score[names[row]] = {year: targets[year] for year in elections if has[year]}
        return cls(metrics, elections, Yearly(means, counts), Yearly(theirs, counts), by_score)

    def of(self, metric: Metric, elections: Collection[int]) -> tuple[Yearly, Yearly]:
        """One metric's means in these elections: the entry's, and the baseline's."""
        place = list(self.targets).index(metric.column), self._columns(elections)
        return self.own.take(*place), self.baseline.take(*place)

    def values(self, cover: Cover) -> dict[str, float]:
        """Each metric over these elections; missing if it is known for fewer of their states."""
        pooled = self.own.take(slice(None), self._columns(cover)).pooled.tolist()
        return {
            metric.name: float(metric.value(mean)) if self._has(metric.column, cover) else np.nan
            for metric, mean in zip(self.metrics, pooled, strict=True)
        } | {"n": size(cover)}

    def cover(self, score: str, elections: Collection[int] | None) -> Cover:
        """What has this score, in these elections or in all."""
        own = self.targets[score]
        return own if elections is None else {y: own[y] for y in own if y in elections}

    def _has(self, score: str, cover: Cover) -> bool:
        own = self.targets[score]
        if own is cover or not cover:
            return bool(cover)
        return all(year in own and len(own[year].units) >= len(cover[year].units) for year in cover)

    def _columns(self, elections: Collection[int]) -> list[int] | slice:
        columns = [column for column, year in enumerate(self.elections) if year in elections]
        return slice(None) if len(columns) == len(self.elections) else columns


def _with_pattern(yearly: Mapping[str, Sequence[float]]) -> dict[str, Sequence[float]]:
    pairs = zip(yearly["mse"], yearly["bias"], strict=True)
    return {**yearly, PATTERN.column: [max(mse - bias**2, 0.0) for mse, bias in pairs]}


def covers(scores: Scores | pd.DataFrame, score: str) -> Array:
    """The rows that were forecast in a way that this score can judge. A toss-up was."""
    judged = ("accuracy", "brier", "mse") if score == ANY_SCORE else (score,)
    return np.asarray(np.any([~np.isnan(np.asarray(scores[name])) for name in judged], axis=0))
