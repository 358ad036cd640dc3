"""Two entries, on the targets that both cover."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, group_means
from ballotbench.core.errors import UserError
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard import fairness
from ballotbench.leaderboard.board import FITTED
from ballotbench.leaderboard.entry import KEYS, Entry, Target, check_units, labels
from ballotbench.leaderboard.paired import ALPHA, ROUNDING, gap, gap_parts
from ballotbench.leaderboard.tally import ANY_SCORE, Yearly, covers
from ballotbench.leaderboard.trust import provenance_notes, why_excluded
from ballotbench.scoring.metrics import IN_SAMPLE, PATTERN, Metric, MetricLike, find_metric
from ballotbench.scoring.summary import main_metric, summarise

MAX_SWING = 15
"""In points of share: how far to look for a swing that reverses the order."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two entries on the same `n` targets. Read the `verdict`, and the `winner` if there is one.

    Attributes:
        a, b, a_score, b_score: Names, and their values of the `metric`; `measure` in words.
        difference: How much worse `a` is than `b`, so that a negative one favours `a`.
        low, high, p_value: Its 95% interval and its test. One election gives none.
        skill, skill_low, skill_high: One minus the score of `a` over that of `b`, as on a board.
        by_election, by_unit: `a`, `b`, `difference` and `n`; and each state's `contribution`.
        reversing_swing: With one election, the least shift of every result towards the
            Democrat that reverses the order. Infinite if none up to 15 points does.
        notes: What else to bear in mind, such as different training, and how to even it out.
        outdated, verified: For `a` and for `b`, as on a board.
        untested: Why there is no test and no winner, if an entry is outdated or too good to be
            true. The scores are still given.
    """

    a: str
    b: str
    metric: str
    measure: str
    n: int
    a_score: float
    b_score: float
    difference: float
    low: float
    high: float
    p_value: float
    skill: float
    skill_low: float
    skill_high: float
    by_election: pd.DataFrame
    by_unit: pd.DataFrame
    reversing_swing: float
    notes: Sequence[str]
    outdated: tuple[bool, ...]
    verified: tuple[bool | None, ...]
    untested: str | None

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"

    @property
    def winner(self) -> str | None:
        """The better entry, if its lead is more than luck explains."""
        return self._order[0] if self.p_value < ALPHA else None

    @property
    def verdict(self) -> str:
        (ahead, behind), years = self._order, self.by_election.index
        measure = self.measure
        if self.untested:
            return f"These two are not tested. {self.untested}"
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
    metric: MetricLike = "rmse",
    *,
    elections: Any = None,
    targets: Collection[Target] | None = None,
    units: str = "states",
) -> Comparison:
    """Compare on the targets that both cover, or those of them in `elections` and `targets`."""
    chosen, named = find_metric(metric), labels([a, b])
    check_units(units, targets, chosen)
    if a.races.office.name != b.races.office.name:
        raise UserError(f"{named[a]} is for another office than {named[b]}. Choose another pair.")
    span, elections = a.races.span, a.races.parse_elections(elections)
    ours, theirs = (_scored(entry, chosen, elections, targets, units) for entry in (a, b))
    both = ours.merge(theirs, on=KEYS, suffixes=("_a", "_b"))
    if both.empty:
        raise UserError(
            f"There is no target that both have a score for: {named[a]} covers "
            f"{span(ours['election'])} and {named[b]} {span(theirs['election'])}. "
            "Choose another pair or another metric."
        )
    if stale := set(both["election"][both["actual_a"].round(6) != both["actual_b"].round(6)]):
        raise UserError(
            f"{named[a]} and {named[b]} were scored against different results in "
            f"{span(stale)}. Run or score both on the same results, or choose other elections."
        )

    shared = set(zip(both["election"], both["unit"], strict=True))
    if chosen == PATTERN:
        # A pattern is measured from the mean miss, which must be that of the same states.
        parts = [_scored(entry, chosen, None, shared, units) for entry in (a, b)]
        both = parts[0].merge(parts[1], on=KEYS, suffixes=("_a", "_b"))
    yearly, by_election = _grouped(both, "election", chosen)
    each, by_unit = _grouped(both, "unit", chosen)
    by_unit = by_unit.assign(contribution=gap_parts(chosen, *each)).sort_values("contribution")
    worse = gap(chosen, yearly[0], yearly[1], by_election["n"].to_numpy())
    swing = np.nan
    figures = {name: float(value) for name, value in worse._asdict().items()}
    untested = " ".join(why_excluded(one, name) for one, name in named.items() if one.exclusion)
    if untested:
        figures = dict.fromkeys(figures, np.nan) | {"difference": figures["difference"]}
    elif len(by_election) == 1 and abs(worse.difference) > ROUNDING:
        pair = (a, b) if worse.difference < 0 else (b, a)
        swing = _reversing_swing(*(entry.within(shared).forecast for entry in pair), metric=chosen)

    notes = [
        f"Only the targets that both cover count: {len(both):,} of the {len(rows):,} of {name}."
        for name, rows in ((named[a], ours), (named[b], theirs))
        if len(rows) > len(both)
    ]
    if a.horizon != b.horizon:
        notes.append(f"Their horizons differ: {a.horizon} and {b.horizon} days.")
    notes += provenance_notes(named)
    if a.validation and b.validation and a.validation != b.validation:
        notes.append(f"Their validation schemes differ: {a.validation} and {b.validation}.")
    notes += fairness.left_out(named, elections) + fairness.between_two(named)
    if not untested:
        notes += fairness.other_versions(named)
    notes += [FITTED] * (chosen == IN_SAMPLE)
    first, second = (float(chosen.value(one.pooled)) for one in yearly)
    return Comparison(
        named[a], named[b], chosen.name, chosen.description, len(both), first, second,
        by_election=by_election, by_unit=by_unit, reversing_swing=swing, notes=notes,
        outdated=(a.outdated, b.outdated),
        verified=tuple(None if entry.validation else entry.verified for entry in (a, b)),
        untested=untested or None, **figures,
    )  # fmt: skip


def _scored(
    entry: Entry,
    metric: Metric,
    elections: Collection[int] | None,
    targets: Collection[Target] | None,
    units: str,
) -> pd.DataFrame:
    if entry.national and units == "states":
        raise UserError(f"{entry.name} forecasts only the nation. Compare with --units nation.")
    scores = entry.within(targets, metric, units).scores
    if units == "nation" and not covers(scores, ANY_SCORE).any():
        raise UserError(f"{entry.name} has no national forecast. Compare on the states.")
    if not (judged := covers(scores, metric.column)).any():
        other = f", such as {main_metric(summarise(scores)).name}" * bool(len(scores))
        raise UserError(
            f"{entry.name} has no {metric.name} on these targets. Choose another metric{other}."
        )
    scores = scores[judged]
    years = set(scores["election"].tolist())
    if elections is not None:
        if lacking := set(elections) - years:
            raise UserError(
                f"{entry.name} has no {metric.name} for {', '.join(map(str, sorted(lacking)))}. "
                f"Choose from the elections of {entry.races.span(years)}."
            )
        scores = scores[scores["election"].isin(list(elections))]
    return scores[[*KEYS, "actual"]].assign(score=scores[metric.column])


def _grouped(both: pd.DataFrame, key: str, metric: Metric) -> tuple[list[Yearly], pd.DataFrame]:
    keys, means, counts = group_means(both[["score_a", "score_b"]].to_numpy(), both[key].to_numpy())
    a, b = metric.value(means.T)
    with np.errstate(invalid="ignore"):
        table = {"a": a, "b": b, "difference": metric.loss(a) - metric.loss(b)}
    sizes = {"n": both[key].value_counts()[keys].to_numpy()}
    return list(map(Yearly, means.T, counts.T)), pd.DataFrame(
        table | sizes, pd.Index(keys, name=key)
    )


def _reversing_swing(ahead: Forecast, behind: Forecast, *, metric: Metric) -> float:
    swings = np.arange(-100 * MAX_SWING, 100 * MAX_SWING + 1) / 100
    first, second = (_swung_loss(forecast, swings, metric) for forecast in (ahead, behind))
    if np.isnan(first).all() or np.isnan(second).all():
        return np.nan
    reversing = swings[first > second + ROUNDING]
    return float(min(reversing, key=abs, default=np.inf))


def _swung_loss(forecast: Forecast, swings: Array, metric: Metric) -> Array:
    """The loss under each swing. A score of draws would take too long, and is missing."""
    if metric == PATTERN:
        return np.full(len(swings), metric.value(metric.of(forecast).mean()))
    if "draws" in forecast.kinds and "draws" in metric.needs:
        return np.full(len(swings), np.nan)
    rows, shift = (
        forecast.take(np.tile(np.arange(len(forecast)), len(swings))),
        swings.repeat(len(forecast)),
    )
    moved = {name: rows[name] + shift for name in ("actual", "own_actual") if name in rows}
    return np.asarray(
        metric.loss(metric.value(group_means(metric.of(rows.assign(**moved)), shift)[1]))
    )
