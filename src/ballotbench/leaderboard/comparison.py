"""Two entries, on the targets that both cover."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.elections import year_list
from ballotbench.errors import UserError
from ballotbench.forecast.forecast import Forecast
from ballotbench.leaderboard.board import HINDSIGHT
from ballotbench.leaderboard.entry import KEYS, Entry, Target, labels
from ballotbench.leaderboard.metrics import RANKABLE, Metric, find_metric
from ballotbench.leaderboard.paired import ALPHA, ROUNDING, gap, gap_parts
from ballotbench.leaderboard.tally import Yearly, covers
from ballotbench.scoring.rows import score_rows

MAX_SWING = 15
"""In points of share: how far to look for a swing that reverses the order."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """A difference is how much worse `a` is than `b`, so a negative one favours `a`."""

    a: str
    b: str
    metric: str
    n: int
    a_score: float
    b_score: float
    difference: float
    low: float
    """With `high`, the 95% interval of the difference. One election gives none."""
    high: float
    p_value: float
    by_election: pd.DataFrame
    """`a`, `b`, `difference` and `n`."""
    by_unit: pd.DataFrame
    """The same, with each state's `contribution`. These sum to the difference."""
    reversing_swing: float
    """With one election, the least shift of every result towards the Democrat that reverses the
    order, in points of share. Infinite if none up to `MAX_SWING` does."""
    notes: Sequence[str]

    @property
    def winner(self) -> str | None:
        """The better entry, if its lead is more than luck explains."""
        return self._order[0] if self.p_value < ALPHA else None

    @property
    def verdict(self) -> str:
        (ahead, behind), years = self._order, self.by_election.index
        measure = RANKABLE[self.metric].description
        if np.isnan(self.difference):
            return f"The {measure} is infinite or undefined, so it cannot order these two."
        if abs(self.difference) < ROUNDING:
            return f"{self.a} and {self.b} are level on {measure}."
        if len(years) == 1:
            return (
                f"{ahead} did better than {behind} on {measure} in {years[0]}, "
                f"but one election cannot show that it is really better.{self._reversal}"
            )
        if np.isinf(self.difference):
            return f"{behind} was certain and wrong, so its {measure} is infinite."
        if self.winner:
            return (
                f"{ahead} is better than {behind} on {measure}, "
                f"by more than luck explains over {len(years)} elections."
            )
        return (
            f"{ahead} is ahead of {behind} on {measure}, "
            f"but over {len(years)} elections that may be luck."
        )

    def to_dict(self) -> dict[str, Any]:
        tables = {
            name: getattr(self, name).reset_index().to_dict("records")
            for name in ("by_election", "by_unit")
        }
        return {"verdict": self.verdict, "winner": self.winner} | vars(self) | tables

    @property
    def _order(self) -> tuple[str, str]:
        return (self.b, self.a) if self.difference > 0 else (self.a, self.b)

    @property
    def _reversal(self) -> str:
        swing = self.reversing_swing
        if np.isnan(swing):
            return ""
        if np.isinf(swing):
            return f" No uniform swing of up to {MAX_SWING} points would reverse the order."
        return (
            f" A uniform swing of {abs(swing):.2f} points of share to the "
            f"{'Democrat' if swing > 0 else 'Republican'} would reverse the order."
        )


def compare(
    a: Entry,
    b: Entry,
    metric: str = "rmse",
    *,
    elections: Collection[int] | None = None,
    targets: Collection[Target] | None = None,
) -> Comparison:
    """Compare on the targets that both cover, or those of them in `elections` and `targets`."""
    chosen, named = find_metric(metric), labels([a, b])
    ours, theirs = (_scored(entry, chosen, elections, targets) for entry in (a, b))
    both = ours.merge(theirs, on=KEYS, suffixes=("_a", "_b"))
    if both.empty:
        raise UserError(
            f"There is no target that both have a score for: {named[a]} covers "
            f"{year_list(ours['election'])} and {named[b]} {year_list(theirs['election'])}. "
            "Choose another pair or another metric."
        )
    if stale := set(both["election"][both["actual_a"].round(6) != both["actual_b"].round(6)]):
        raise UserError(
            f"{named[a]} and {named[b]} were scored against different results in "
            f"{year_list(stale)}. Run or score both on the same results, or choose other elections."
        )

    yearly, by_election = _grouped(both, "election", chosen)
    units, by_unit = _grouped(both, "unit", chosen)
    by_unit = by_unit.assign(contribution=gap_parts(chosen, *units)).sort_values("contribution")
    worse = gap(chosen, *yearly)
    swing = np.nan
    if len(by_election) == 1 and abs(worse.difference) > ROUNDING:
        shared = set(zip(both["election"], both["unit"], strict=True))
        pair = (a, b) if worse.difference < 0 else (b, a)
        swing = _reversing_swing(*(entry.within(shared).forecast for entry in pair), metric=chosen)

    notes = [
        f"Only the targets that both cover count: {len(both):,} of the {len(rows):,} of {name}."
        for name, rows in ((named[a], ours), (named[b], theirs))
        if len(rows) > len(both)
    ]
    if a.horizon != b.horizon:
        notes.append(f"Their horizons differ: {a.horizon} and {b.horizon} days.")
    if a.kind != b.kind:
        notes.append(HINDSIGHT)
    elif a.validation != b.validation:
        notes.append(f"Their validation schemes differ: {a.validation} and {b.validation}.")
    first, second = (float(chosen.value(one.pooled)) for one in yearly)
    return Comparison(
        named[a], named[b], metric, len(both), first, second, *worse,
        by_election, by_unit, swing, notes,
    )  # fmt: skip


def _scored(
    entry: Entry,
    metric: Metric,
    elections: Collection[int] | None,
    targets: Collection[Target] | None,
) -> pd.DataFrame:
    scores = entry.within(targets).scores
    scores = scores[covers(scores, metric.score)]
    years = set(scores["election"].tolist())
    if not years:
        raise UserError(
            f"{entry.name} has no {metric.name} on these targets. Choose another metric."
        )
    if elections is not None:
        if lacking := set(elections) - years:
            raise UserError(
                f"{entry.name} has no {metric.name} for {', '.join(map(str, sorted(lacking)))}. "
                f"Choose from the elections of {year_list(years)}."
            )
        scores = scores[scores["election"].isin(list(elections))]
    return scores[[*KEYS, "actual"]].assign(score=scores[metric.score])


def _grouped(both: pd.DataFrame, key: str, metric: Metric) -> tuple[list[Yearly], pd.DataFrame]:
    groups = both.groupby(key)
    means = [
        Yearly(groups[name].mean().to_numpy(), groups[name].count().to_numpy())
        for name in ("score_a", "score_b")
    ]
    a, b = (one.means for one in means)
    with np.errstate(invalid="ignore"):
        difference = metric.loss(a) - metric.loss(b)
    table = {"a": metric.value(a), "b": metric.value(b), "difference": difference}
    return means, pd.DataFrame(table | {"n": groups.size()})


def _reversing_swing(ahead: Forecast, behind: Forecast, *, metric: Metric) -> float:
    swings = np.arange(-100 * MAX_SWING, 100 * MAX_SWING + 1) / 100
    first, second = (_swung_loss(forecast, swings, metric) for forecast in (ahead, behind))
    if np.isnan(first).all() or np.isnan(second).all():
        return np.nan
    reversing = swings[first > second + ROUNDING]
    return float(min(reversing, key=abs, default=np.inf))


def _swung_loss(forecast: Forecast, swings: Array, metric: Metric) -> Array:
    """The loss under each swing. Draws are left behind, so a score that needs them is missing."""
    table = forecast.table.iloc[np.tile(np.arange(len(forecast.table)), len(swings))]
    shift = swings.repeat(len(forecast.table))
    moved = {name: table[name] + shift for name in ("actual", "own_actual") if name in table}
    scores = score_rows(replace(forecast, table=table.assign(**moved), joint={}))
    values = scores[metric.score].to_numpy().reshape(len(swings), -1)
    return np.asarray(metric.loss(Yearly(values, ~np.isnan(values)).pooled))
