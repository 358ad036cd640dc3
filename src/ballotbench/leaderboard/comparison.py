"""Compare two entries on the targets that both cover."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import group_means
from ballotbench.core.display import Displayable
from ballotbench.core.errors import UserError
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard import fairness
from ballotbench.leaderboard.board import IN_SAMPLE_NOTE
from ballotbench.leaderboard.entry import KEYS, Entry, Target, check_units, labels
from ballotbench.leaderboard.paired import ALPHA, ROUNDING, difference_contributions, paired_test
from ballotbench.leaderboard.reversal import describe_reversal, reversing_swing
from ballotbench.leaderboard.tally import ANY_SCORE, MeanScores, has_score
from ballotbench.leaderboard.trust import provenance_notes, why_excluded
from ballotbench.scoring.metrics import IN_SAMPLE, PATTERN, Metric, MetricLike, find_metric
from ballotbench.scoring.summary import main_metric, summarise

_DIGITS_OF_RESULTS = 6
"""Two results count as the same if they agree to this many decimals."""
_NOT_IN_JSON = ("targets", "caption", "forecasts")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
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
        targets: The election and the unit of each race that is compared.
        caption, forecasts: The lines that say who is compared on what, and the two `Forecast`s.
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
    targets: Collection[Target] = ()
    caption: Sequence[str] = ()
    forecasts: Sequence[Forecast] = ()

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"

    @property
    def winner(self) -> str | None:
        """The name of the better entry, if its lead is more than luck explains."""
        ahead, _ = self._ahead_and_behind()
        return ahead if self.p_value < ALPHA else None

    @property
    def verdict(self) -> str:
        """A sentence that says which entry is ahead, and whether that may be luck."""
        ahead, behind = self._ahead_and_behind()
        years = self.by_election.index
        measure = self.measure
        if self.untested:
            return f"These two are not tested. {self.untested}"
        if np.isnan(self.difference):
            return f"The {measure} is infinite or undefined, so it cannot order these two."
        if abs(self.difference) < ROUNDING:
            return f"{self.a} and {self.b} are level on {measure}."
        if len(years) == 1:
            return (
                f"{ahead} did better than {behind} on {measure} in {years[0]}, but one election "
                f"cannot show that it is really better. {describe_reversal(self.reversing_swing)}"
            ).rstrip()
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
        """Return the verdict, the winner and every attribute, with the tables as lists of rows."""
        return {
            "verdict": self.verdict,
            "winner": self.winner,
            **{name: value for name, value in vars(self).items() if name not in _NOT_IN_JSON},
            "by_election": self.by_election.reset_index().to_dict("records"),
            "by_unit": self.by_unit.reset_index().to_dict("records"),
        }

    def _ahead_and_behind(self) -> tuple[str, str]:
        """Return the two names, with that of the better score first."""
        return (self.b, self.a) if self.difference > 0 else (self.a, self.b)


class _GroupScores(NamedTuple):
    """Both entries' mean scores in each election, or in each unit."""

    a: MeanScores
    b: MeanScores
    table: pd.DataFrame
    """The metric for `a` and `b`, their `difference`, and the number of targets `n`."""


def compare(
    a: Entry,
    b: Entry,
    metric: MetricLike = "rmse",
    *,
    elections: Any = None,
    targets: Collection[Target] | None = None,
    units: str = "states",
) -> Comparison:
    """Test whether one of two entries is really better, on the races that both were scored on.

    The test is paired, with each election as one observation. `elections` and `targets`, which are
    (election, unit) pairs, narrow the races further.
    """
    metric = find_metric(metric)
    names = labels([a, b])
    check_units(units, targets, metric)
    if a.races.office.name != b.races.office.name:
        raise UserError(f"{names[a]} is for another office than {names[b]}. Choose another pair.")
    elections = a.races.parse_elections(elections)

    # Score both entries on the targets that they share.
    scores = {entry: _race_scores(entry, metric, elections, targets, units) for entry in (a, b)}
    paired = _pair_up(a, b, scores, names)
    shared_races = set(zip(paired["election"], paired["unit"], strict=True))
    if metric == PATTERN:
        # This metric scores each state's error less the mean error of its election. That mean must
        # be over the same states for both entries, so they are scored again on the shared ones.
        rescored = {
            entry: _race_scores(entry, metric, None, shared_races, units) for entry in (a, b)
        }
        paired = _pair_up(a, b, rescored, names)
    by_election = _scores_by("election", paired, metric)
    by_unit = _scores_by("unit", paired, metric)
    contributions = difference_contributions(metric, by_unit.a, by_unit.b)

    # Test the difference, unless an entry is outdated or too good to be true.
    test = paired_test(metric, by_election.a, by_election.b, by_election.table["n"].to_numpy())
    figures: dict[str, Any] = {name: float(value) for name, value in test._asdict().items()}
    why_untested = " ".join(why_excluded(entry, names[entry]) for entry in names if entry.exclusion)
    swing_to_reverse = np.nan
    if why_untested:
        figures = dict.fromkeys(figures, np.nan) | {"difference": figures["difference"]}
    elif len(by_election.table) == 1 and abs(test.difference) > ROUNDING:
        # One election allows no test. We report what shift of the results would undo the lead.
        ahead, behind = (a, b) if test.difference < 0 else (b, a)
        swing_to_reverse = reversing_swing(
            ahead.within(shared_races).forecast, behind.within(shared_races).forecast, metric
        )

    notes = _unshared_race_notes(scores, names, len(paired))
    notes += _fairness_notes(a, b, names, elections)
    if metric == IN_SAMPLE:
        notes.append(IN_SAMPLE_NOTE)
    return Comparison(
        a=names[a],
        b=names[b],
        metric=metric.name,
        measure=metric.description,
        n=len(paired),
        a_score=float(metric.value(by_election.a.pooled)),
        b_score=float(metric.value(by_election.b.pooled)),
        by_election=by_election.table,
        by_unit=by_unit.table.assign(contribution=contributions).sort_values("contribution"),
        reversing_swing=swing_to_reverse,
        notes=notes,
        outdated=(a.outdated, b.outdated),
        verified=(a.known_to_be_live, b.known_to_be_live),
        untested=why_untested or None,
        targets=frozenset(shared_races),
        **figures,
    )


def _race_scores(
    entry: Entry,
    metric: Metric,
    elections: Collection[int] | None,
    targets: Collection[Target] | None,
    units: str,
) -> pd.DataFrame:
    """Return one entry's side of a comparison: its score in each race that has this metric.

    The columns are `election`, `unit`, `actual` and `score`. `targets`, if given, are the
    (election, state) pairs to keep, and `units` is `states` or `nation`. A UserError says why, if
    the entry has no such race, or none in an election that is asked for.
    """
    if entry.national and units == "states":
        raise UserError(f"{entry.name} forecasts only the nation. Compare with --units nation.")
    scores = entry.within(targets, metric, units).scores
    if units == "nation" and not has_score(scores, ANY_SCORE).any():
        raise UserError(f"{entry.name} has no national forecast. Compare on the states.")
    has_metric = has_score(scores, metric.column)
    if not has_metric.any():
        example = f", such as {main_metric(summarise(scores)).name}" if len(scores) else ""
        raise UserError(
            f"{entry.name} has no {metric.name} on these targets. Choose another metric{example}."
        )
    scores = scores[has_metric]
    if elections is not None:
        scored_years = set(scores["election"].tolist())
        if missing_years := set(elections) - scored_years:
            years = ", ".join(map(str, sorted(missing_years)))
            raise UserError(
                f"{entry.name} has no {metric.name} for {years}. "
                f"Choose from the elections of {entry.races.span(scored_years)}."
            )
        scores = scores[scores["election"].isin(list(elections))]
    return scores[[*KEYS, "actual"]].assign(score=scores[metric.column])


def _pair_up(
    a: Entry, b: Entry, scores: Mapping[Entry, pd.DataFrame], names: Mapping[Entry, str]
) -> pd.DataFrame:
    """Join two entries' scores by race, into the columns `score_a` and `score_b`.

    A UserError is raised if they share no race, or were scored against different results.
    """
    span = a.races.span
    paired = scores[a].merge(scores[b], on=KEYS, suffixes=("_a", "_b"))
    if paired.empty:
        raise UserError(
            f"There is no target that both have a score for: {names[a]} covers "
            f"{span(scores[a]['election'])} and {names[b]} {span(scores[b]['election'])}. "
            "Choose another pair or another metric."
        )
    results = paired[["actual_a", "actual_b"]].round(_DIGITS_OF_RESULTS)
    results_differ = results["actual_a"] != results["actual_b"]
    if results_differ.any():
        raise UserError(
            f"{names[a]} and {names[b]} were scored against different results in "
            f"{span(paired['election'][results_differ])}. "
            "Run or score both on the same results, or choose other elections."
        )
    return paired


def _scores_by(key: str, paired: pd.DataFrame, metric: Metric) -> _GroupScores:
    """Average two entries' scores of the same races within each `election` or each `unit`.

    The means by election feed the paired test, and those by unit show in which states the
    difference arises. A positive `difference` means that `a` did worse.
    """
    scores = paired[["score_a", "score_b"]].to_numpy()
    groups, means, counts = group_means(scores, paired[key].to_numpy())  # (groups, 2)
    a = MeanScores(means[:, 0], counts[:, 0])
    b = MeanScores(means[:, 1], counts[:, 1])
    a_values = metric.value(a.means)
    b_values = metric.value(b.means)
    # The difference of two infinite losses is missing, which needs no warning.
    with np.errstate(invalid="ignore"):
        differences = metric.loss(a_values) - metric.loss(b_values)
    race_counts = paired[key].value_counts()[groups].to_numpy()
    columns = {"a": a_values, "b": b_values, "difference": differences, "n": race_counts}
    return _GroupScores(a, b, pd.DataFrame(columns, index=pd.Index(groups, name=key)))


def _unshared_race_notes(
    scores: Mapping[Entry, pd.DataFrame], names: Mapping[Entry, str], shared_count: int
) -> list[str]:
    """Say which entries have more scored races than the `shared_count` that both have.

    Only the shared races are compared, so such an entry's score can differ from that on a
    leaderboard.
    """
    return [
        f"Only the targets that both cover count: "
        f"{shared_count:,} of the {len(rows):,} of {names[entry]}."
        for entry, rows in scores.items()
        if len(rows) > shared_count
    ]


def _fairness_notes(
    a: Entry, b: Entry, names: Mapping[Entry, str], elections: Collection[int] | None
) -> list[str]:
    """Return a sentence for each way in which the two entries were not made on equal terms."""
    notes = []
    if a.horizon != b.horizon:
        notes.append(f"Their horizons differ: {a.horizon} and {b.horizon} days.")
    notes += provenance_notes(names)
    if a.validation and b.validation and a.validation != b.validation:
        notes.append(f"Their validation schemes differ: {a.validation} and {b.validation}.")
    notes += fairness.left_out_notes(names, elections)
    notes += fairness.uneven_pair_notes(names)
    if not (a.exclusion or b.exclusion):
        notes += fairness.version_notes(names)
    return notes
