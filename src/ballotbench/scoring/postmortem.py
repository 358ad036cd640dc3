"""Everything that can be said of one forecast once the results are in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.core.text import is_missing
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import GROUPS
from ballotbench.scoring import joint
from ballotbench.scoring.luck import Luck, calls_luck, coverage_luck
from ballotbench.scoring.metrics import (
    Metric,
    Scores,
    lean,
    own_actual,
    own_error,
    own_share,
    pattern_error,
    score_columns,
    score_rows,
    won,
)
from ballotbench.scoring.nation import own_units, with_nation
from ballotbench.scoring.summary import (
    HEADLINE,
    by_group,
    in_brief,
    means_by,
    reliability,
    summarise,
)
from ballotbench.scoring.wording import CERTIFIED, basis_note, targets_in_words

Fields = dict[str, Any]

_LARGEST = 5
_KEYS = ("election", "unit")
_SHOWN = ("share", "dem_share", "margin", "win_prob", "actual", "own_actual", "electors")


@dataclass(frozen=True, repr=False)
class Postmortem:
    """A forecast's scores and their story, in plain values. NaN is a score it cannot support.

    Attributes:
        scores: Each metric by name, over `n` of the `targets` that a full forecast has.
        units: Which units were scored. `others` has the scores of the districts and the nation.
        elections: Each election's headline scores and electors.
        missed, no_call, largest_errors, unscored: Rows of the forecast. The last lack a result.
        beat_forecast: Where the Democrat did better than forecast, on the basis of publication.
        as_published: RMSE, MAE and bias on the basis of all votes, for a forecast of that.
        confusion, luck, reliability, joint: The calls, the checks for luck, and whole maps.
        pit: How many results fell in each tenth of the forecast distribution.
        reading: How the files were read.
        results: Whose results it was scored against: `certified`, or the name of your count.
        notes: Whatever else qualifies the scores, in sentences. `scope` says what they cover.
        forecast: The `Forecast`, with its results.
    """

    scores: dict[str, float]
    units: str
    targets: int
    elections: list[Fields]
    missed: list[Fields]
    no_call: list[Fields]
    largest_errors: list[Fields]
    beat_forecast: list[Fields]
    as_published: Fields | None
    confusion: dict[str, int]
    luck: list[Fields]
    reliability: list[Fields]
    pit: list[int]
    joint: list[Fields]
    others: dict[str, Fields]
    unscored: list[Fields]
    reading: Sequence[str]
    results: str
    notes: Sequence[str]
    forecast: Forecast

    def __repr__(self) -> str:
        scores = in_brief(self.scores, ("rmse", "brier", "accuracy"))
        return f"<Postmortem of {self.scores['n']} of {self.targets} targets: {scores}>"

    @property
    def partial(self) -> bool:
        return self.scores["n"] < self.targets

    @property
    def span(self) -> str:
        return self.forecast.races.span(year["election"] for year in self.elections)

    @property
    def scope(self) -> str:
        """Such as "2024, as of 2024-11-04, 51 of 51 states"."""
        years, races = self.elections, self.forecast.races
        when = f"{len(years)} elections ({self.span})"
        if len(years) == 1:
            when = self.span + f", as of {years[0].get('date')}" * _is_dated(years[0])
        return f"{when}, {targets_in_words(races, self.units, int(self.scores['n']), self.targets)}"

    def to_dict(self) -> Fields:
        """One flat object with the metric names as keys, and the rest beside them."""
        parts = {key: part for key, part in vars(self).items() if key not in ("scores", "forecast")}
        return {**self.scores, "partial": self.partial, "scope": self.scope, **parts}


def postmortem(
    forecast: Forecast,
    outcomes: pd.DataFrame,
    units: str | None = None,
    metrics: Sequence[Metric] = (),
    reading: Sequence[str] = (),
) -> Postmortem:
    """Score a forecast against results that are laid out as `Dataset.outcomes`.

    If they are not the certified ones, their `attrs["source"]` says whose they are.
    """
    forecast, units, how = _for_units(forecast, units)
    whole, chosen = forecast.with_results(outcomes), _chosen(forecast, outcomes, units)
    known = ~np.isnan(chosen["actual"])
    rows = chosen.take(known)
    scores = score_columns(rows, metrics)
    error = scores["bias"]
    table = {name: rows[name] for name in (*_KEYS, *_SHOWN) if name in rows} | {"error": error}
    largest = np.argsort(-np.abs(error), kind="stable")[:_LARGEST]
    call, winner, own = lean(rows), won(rows), own_error(rows)
    all_votes = not np.isnan(rows["own_actual"]).any()
    pit, results = _known(scores["pit"]), forecast.races.grid(outcomes["actual"])
    summary, source = _scores(scores, rows, metrics), outcomes.attrs.get("source", CERTIFIED)
    elections = [
        row
        | _dates(rows, row["election"])
        | _electors(whole.of_elections(row["election"]), results)
        for row in _by_election(scores)
    ]
    return Postmortem(
        scores=summary,
        units=units,
        targets=count_targets(rows, units, results),
        elections=elections,
        missed=_records(table, scores["accuracy"] == 0),
        no_call=_records(table, call == 0),
        largest_errors=_records(table, largest[~np.isnan(error[largest])]),
        beat_forecast=_records(table, (own if all_votes else error) < 0),
        as_published=_as_published(own) if all_votes else None,
        confusion={
            f"called_{called}_won_{side}": int(((sign * call > 0) & (winner == result)).sum())
            for called, sign in (("dem", 1), ("rep", -1))
            for side, result in (("dem", 1), ("rep", 0))
        },
        luck=luck_checks(rows),
        reliability=_records(reliability(rows["win_prob"], winner)),
        pit=np.histogram(pit, bins=10, range=(0, 1))[0].tolist() if len(pit) else [],
        joint=[_joint(whole.of_elections(year)) for year in rows.elections if year in whole.joint],
        others=_others(whole, units),
        unscored=_records({key: chosen[key] for key in _KEYS}, ~known),
        reading=[*reading, *how],
        results=source,
        notes=_notes(rows, summary, elections, source),
        forecast=whole,
    )


def with_checked_results(
    forecast: Forecast, outcomes: pd.DataFrame, units: str | None = None
) -> Forecast:
    """The `forecast` of its post-mortem, with the same refusals and none of the other work."""
    forecast, units, _ = _for_units(forecast, units)
    _chosen(forecast, outcomes, units)
    return forecast.with_results(outcomes)


def score_series(
    parts: Iterable[Forecast], outcomes: pd.DataFrame, units: str | None = None
) -> pd.DataFrame:
    """The headline scores of each forecaster on each day, from tables that hold both.

    Its `attrs["reading"]` says how the nation was added up, if it was.
    """
    summaries, reading = [], []
    for part in parts:
        whole, group, how = _for_units(part, units)
        reading += how
        table = (chosen := _chosen(whole, outcomes, group)).table
        keys = table[["forecaster", "election"]].assign(date=table["date"].dt.normalize())
        summaries.append(by_group(score_rows(chosen), keys)[list(HEADLINE)])
    series = pd.concat(summaries).sort_index().reset_index()
    series.attrs["reading"] = list(dict.fromkeys(reading))
    return series


def _for_units(forecast: Forecast, units: str | None) -> tuple[Forecast, str, list[str]]:
    """The forecast and the units to score, with a line on anything that was added to it."""
    units = units or own_units(forecast)
    forecast, how = with_nation(forecast, bundled()) if units == "nation" else (forecast, [])
    return forecast, units, how


def _chosen(forecast: Forecast, outcomes: pd.DataFrame, units: str) -> Forecast:
    chosen = forecast.of_units(units)
    if not len(chosen):
        held = next(group for group in GROUPS if len(forecast.of_units(group)))
        raise UserError(f"The forecast has no {units}. Score it with --units {held}.")
    chosen = chosen.with_results(outcomes)
    if np.isnan(chosen["actual"]).all():
        years = ", ".join(map(str, chosen.elections))
        raise UserError(
            f"There are no results for these units in {years}. Check the election, or give "
            "results with --results FILE."
        )
    spread = not chosen.kinds.isdisjoint({"intervals", "quantiles", "student_t"})
    unconverted = np.isnan(chosen["share"]) | spread
    if (unconverted & np.isnan(own_actual(chosen)) & ~np.isnan(chosen["actual"])).any():
        raise UserError(
            "The forecast is of all votes, but the results do not give all votes. "
            "Give them as dem, rep and total."
        )
    return chosen


def count_targets(scored: Forecast, units: str, results: np.ndarray | None = None) -> int:
    """The races that were held or have a result, less any that are not scored."""
    races = scored.races
    known = np.zeros(races.held.shape, bool) if results is None else ~np.isnan(results)
    known[scored.cycles, scored.units] = True
    wanted = races.scored | ((races.held | known) & ~races.group("states"))
    return int((wanted & races.group(units))[np.unique(scored.cycles)].sum())


def _notes(rows: Forecast, scores: Fields, elections: Sequence[Fields], source: str) -> list[str]:
    notes = []
    for year in filter(_is_dated, elections):
        days = (election_day(year["election"]) - date.fromisoformat(year["date"])).days
        if days > 1:
            early = f"{days} days before the election"
            notes.append(f"This is the forecast of {year['date']}, {early}.")
        if (oldest := year["oldest_date"]) != year["date"]:
            notes.append(f"Each unit's latest figures are used: the oldest are from {oldest}.")
    if source != CERTIFIED:
        notes.append(f"It is scored against {source}, not the certified results.")
    for key, what in (("n_share", "A share"), ("n_win_prob", "A probability")):
        if 0 < scores[key] < scores["n"]:
            notes.append(f"{what} is scored for only {scores[key]} of the {scores['n']} targets.")
    return [*notes, *filter(None, [basis_note(rows)])]


def _is_dated(election: Fields) -> bool:
    return not is_missing(election.get("date"))


def _scores(scores: Scores, rows: Forecast, metrics: Sequence[Metric]) -> dict[str, float]:
    summary = summarise(scores)
    summary |= {one.name: float(one.value(summary[one.column])) for one in metrics}
    miss, pattern, brier = _known(scores["bias"]), _known(pattern_error(rows)), scores["brier"]
    weights = np.where(np.isnan(brier), 0, rows["electors"])
    extra = {
        "national_mse": _mean(np.square(miss - pattern)),
        "pattern_mse": _mean(np.square(pattern)),
        "within_1_rmse": _mean(np.abs(miss) <= summary["rmse"] + 1e-9),
        "within_2_rmse": _mean(np.abs(miss) <= 2 * summary["rmse"] + 1e-9),
        "brier_electors": np.nansum(weights * brier) / (weights.sum() or np.nan),
        "call_brier": 1 - summary["accuracy"],
    }
    counts = {"n_share": len(miss), "n_win_prob": len(_known(brier))}
    extra = {name: float(value) for name, value in extra.items()}
    return {name: summary[name] for name in HEADLINE} | summary | extra | counts


def _by_election(scores: Scores) -> list[Fields]:
    years, means = means_by(scores, scores["election"])
    return _records({"election": years} | {name: means[name] for name in HEADLINE})


def _dates(scored: Forecast, election: int) -> Fields:
    if "date" not in scored:
        return {}
    days = pd.DatetimeIndex(scored["date"][scored["election"] == election])
    ends = {"date": days.max(), "oldest_date": days.min()}
    return {name: np.nan if day is pd.NaT else f"{day:%Y-%m-%d}" for name, day in ends.items()}


def _electors(forecast: Forecast, results: np.ndarray) -> Fields:
    """The Democrat's electors, in the states that were called and have a result."""
    races, cycle = forecast.races, forecast.cycles[0]
    given = (forecast.by_unit(lean(forecast)), forecast.by_unit(forecast["win_prob"]))
    call, chance, actual = map(races.inherited, (*given, results[cycle]))
    electors = races.seats[cycle] * ~np.isnan(call + actual)
    took = filled(forecast.by_unit(won(forecast)), (actual > 50).astype(float))
    expected = (electors * chance)[electors > 0].sum() if electors.any() else np.nan
    return {
        "electors_forecast": int(electors[call > 0].sum()),
        "electors_no_call": int(electors[call == 0].sum()),
        "electors_expected": float(expected),
        "electors_actual": int(electors[took == 1].sum()),
        "electors_total": int(electors.sum()),
    }


def _as_published(errors: Any) -> Fields:
    miss = pd.Series(errors)
    means = {"rmse": np.sqrt(np.square(miss).mean()), "mae": miss.abs().mean(), "bias": miss.mean()}
    return {name: float(value) for name, value in means.items()}


def luck_checks(scored: Forecast) -> list[Fields]:
    checks: dict[str, Luck | None] = {"calls": calls_luck(scored)}
    for level in scored.levels:
        checks[f"coverage_{level}"] = coverage_luck(scored, level)
    return [
        {
            "check": name,
            "hits": luck.hits,
            "trials": luck.trials,
            "expected": luck.expected,
            "rate_interval": luck.rate_interval,
            "independent_band": luck.independent_band,
            "correlated_band": luck.correlated_band,
        }
        for name, luck in checks.items()
        if luck
    ]


def _joint(forecast: Forecast) -> Fields:
    """The joint scores, with the Electoral College if every state is drawn and has a result."""
    (election,) = forecast.elections
    drawn = np.isin(forecast["unit"], forecast.joint[election].units) & ~np.isnan(
        forecast["actual"]
    )
    if 0 < forecast["electors"][drawn].sum() == forecast.races.seats[forecast.cycles[0]].sum():
        return _records(joint.joint_scores(forecast).reset_index())[0]
    return {"election": election, **joint.map_scores(forecast, election)}


def _others(whole: Forecast, units: str) -> dict[str, Fields]:
    others = {}
    for group in ("districts", "nation"):
        part, apart = whole.of_units(group), ~whole.races.group(units)
        if (
            apart[part.units].all()
            and not np.isnan(part["actual"] + filled(lean(part), own_share(part))).all()
        ):
            summary = summarise(score_columns(part))
            others[group] = {name: summary[name] for name in HEADLINE}
    return others


def _known(values: Array) -> Array:
    return np.asarray(values[~np.isnan(values)])


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan


def _records(table: Mapping[str, Array] | pd.DataFrame, rows: Any = slice(None)) -> list[Fields]:
    columns = {name: np.asarray(column)[rows].tolist() for name, column in table.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
