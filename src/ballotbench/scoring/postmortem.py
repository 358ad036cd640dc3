"""Everything that can be said of one forecast once the results are in."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.data.dataset import Dataset, bundled
from ballotbench.data.units import NATION, state_of
from ballotbench.errors import UserError, check_choice
from ballotbench.forecast.forecast import UNIT_GROUPS, Forecast
from ballotbench.scoring import joint
from ballotbench.scoring.luck import Luck, calls_luck, coverage_luck
from ballotbench.scoring.rows import Columns, lean, own_actual, own_error, score_rows, won
from ballotbench.scoring.summary import METRICS, by_election, by_group, reliability, summarise

Record = dict[str, Any]

_LARGEST = 5
_SHOWN = ("share", "dem_share", "margin", "win_prob", "actual", "own_actual", "electors")


@dataclass(frozen=True)
class Postmortem:
    """A forecast's scores and their story, in plain values. NaN is a score it cannot support."""

    scores: dict[str, float]
    units: str
    targets: int
    """How many of these units a full forecast has; `scores["n"]` of them were scored."""
    elections: list[Record]
    """The headline scores of each election, with its national miss and its electors."""
    missed: list[Record]
    no_call: list[Record]
    largest_errors: list[Record]
    beat_forecast: list[Record]
    """Where the Democrat did better than forecast, on the basis of publication."""
    as_published: Record | None
    """RMSE, MAE and bias on the basis of all votes, for a forecast that was published on it."""
    confusion: dict[str, int]
    luck: list[Record]
    reliability: list[Record]
    pit: list[int]
    """How many results fell in each tenth of the forecast distribution."""
    joint: list[Record]
    others: dict[str, Record]
    """The headline scores of the units that are scored apart: districts and the nation."""
    unscored: list[Record]
    """Rows that have no result."""

    @property
    def partial(self) -> bool:
        return self.scores["n"] < self.targets

    def to_dict(self) -> Record:
        """One flat object with the metric names as keys, and the rest beside them."""
        parts = asdict(self)
        return {**parts.pop("scores"), "partial": self.partial, **parts}


def postmortem(
    forecast: Forecast,
    data: Dataset | None = None,
    outcomes: pd.DataFrame | None = None,
    units: str = "states",
) -> Postmortem:
    """Score a forecast against `outcomes`, or else the results in `data` or in the bundle."""
    data = bundled() if data is None else data
    outcomes = data.outcomes if outcomes is None else outcomes
    whole = forecast.with_results(data, outcomes)
    chosen = _chosen(forecast, data, outcomes, units)
    known = chosen.table["actual"].notna()
    scored = Forecast(chosen.table[known].reset_index(drop=True), chosen.joint)
    scores, rows = score_rows(scored), Columns(scored.table)
    table = scored.table.filter(["election", "unit", *_SHOWN]).assign(error=scores["bias"])
    call, winner, own = lean(rows), won(rows), own_error(rows)
    all_votes = "own_actual" in table and table["own_actual"].notna().all()
    pit = scores["pit"].dropna()
    return Postmortem(
        scores=_scores(scores, rows),
        units=units,
        targets=sum(_targets(year, data, outcomes, units) for year in scored.elections),
        elections=[
            {"election": year, **row, **_electors(whole.of_elections(year), data, outcomes)}
            for year, row in _by_election(scored, scores).to_dict("index").items()
        ],
        missed=_records(table[scores["accuracy"] == 0]),
        no_call=_records(table[call == 0]),
        largest_errors=_records(table.loc[table["error"].abs().dropna().nlargest(_LARGEST).index]),
        beat_forecast=_records(table[(own if all_votes else table["error"]) < 0]),
        as_published=_as_published(own) if all_votes else None,
        confusion={
            f"called_{called}_won_{side}": int(((sign * call > 0) & (winner == result)).sum())
            for called, sign in (("dem", 1), ("rep", -1))
            for side, result in (("dem", 1), ("rep", 0))
        },
        luck=luck_checks(scored),
        reliability=_records(reliability(rows["win_prob"], winner)),
        pit=np.histogram(pit, bins=10, range=(0, 1))[0].tolist() if len(pit) else [],
        joint=[
            _joint(whole.of_elections(year), data)
            for year in scored.elections
            if year in whole.joint
        ],
        others=_others(whole, units),
        unscored=_records(chosen.table.loc[~known, ["election", "unit"]]),
    )


def score_series(
    parts: Iterable[Forecast], data: Dataset, outcomes: pd.DataFrame, units: str = "states"
) -> pd.DataFrame:
    """The headline scores of each forecaster on each day, from tables that hold both."""
    summaries = []
    for part in parts:
        table = (chosen := _chosen(part, data, outcomes, units)).table
        keys = table[["forecaster", "election"]].assign(date=table["date"].dt.normalize())
        summaries.append(by_group(score_rows(chosen), keys)[list(METRICS)])
    return pd.concat(summaries).sort_index().reset_index()


def _chosen(forecast: Forecast, data: Dataset, outcomes: pd.DataFrame, units: str) -> Forecast:
    check_choice("--units", units, UNIT_GROUPS)
    chosen = forecast.of_units(units)
    if chosen.table.empty:
        held = next(group for group in UNIT_GROUPS if len(forecast.of_units(group).table))
        raise UserError(f"The forecast has no {units}. Score it with --units {held}.")
    chosen = chosen.with_results(data, outcomes)
    table = chosen.table
    if table["actual"].isna().all():
        years = ", ".join(map(str, chosen.elections))
        raise UserError(
            f"There are no results for these units in {years}. Check the election, or give "
            "results with --results FILE."
        )
    rows = Columns(table)
    unconverted = np.isnan(rows["share"]) | bool(chosen.levels or chosen.quantiles or "sd" in table)
    if (unconverted & np.isnan(own_actual(rows)) & ~np.isnan(rows["actual"])).any():
        raise UserError(
            "The forecast is of all votes, but the results do not give all votes. "
            "Give them as dem, rep and total."
        )
    return chosen


def _targets(election: int, data: Dataset, outcomes: pd.DataFrame, units: str) -> int:
    """The units that voted, less any in which a nominee was not on the ballot."""
    actual = outcomes.loc[election, "actual"]
    voted = {*data.electors(election).index, *actual.index, NATION}
    return len(voted.intersection(UNIT_GROUPS[units]).difference(actual.index[actual.isna()]))


def _scores(scores: pd.DataFrame, rows: Columns) -> dict[str, float]:
    summary = summarise(scores)
    miss = scores["bias"].dropna()
    national = miss.groupby(scores["election"]).transform("mean")
    weights = rows["electors"] * scores["brier"].notna()
    extra = {
        "national_mse": np.square(national).mean(),
        "pattern_mse": np.square(miss - national).mean(),
        "within_1_rmse": (miss.abs() <= summary["rmse"] + 1e-9).mean(),
        "within_2_rmse": (miss.abs() <= 2 * summary["rmse"] + 1e-9).mean(),
        "brier_electors": (weights * scores["brier"]).sum() / (weights.sum() or np.nan),
        "call_brier": 1 - summary["accuracy"],
    }
    counts = {"n_share": len(miss), "n_win_prob": int(scores["brier"].count())}
    extra = {name: float(value) for name, value in extra.items()}
    return {name: summary[name] for name in METRICS} | summary | extra | counts


def _by_election(scored: Forecast, scores: pd.DataFrame) -> pd.DataFrame:
    summary = by_election(scores)[list(METRICS)]
    if "date" in scored.table:
        days = scored.table["date"].dt.strftime("%Y-%m-%d").groupby(scored.table["election"])
        summary = summary.assign(date=days.max(), oldest_date=days.min())
    return summary


def _electors(forecast: Forecast, data: Dataset, outcomes: pd.DataFrame) -> Record:
    """The Democrat's electors, in the states that were called and have a result.

    A district with no call, or no result, of its own goes with its state.
    """
    election, rows = forecast.elections[0], Columns(forecast.table)
    awarded = data.electors(election)

    def spread(values: pd.Series) -> pd.Series:
        states = values.reindex(awarded.index.map(state_of)).set_axis(awarded.index)
        return values.reindex(awarded.index).fillna(states)

    call = spread(pd.Series(lean(rows), forecast.table["unit"]))
    chance = spread(pd.Series(rows["win_prob"], forecast.table["unit"]))
    actual = spread(outcomes.loc[election, "actual"])
    electors = awarded.where(call.notna() & actual.notna())
    expected = (electors * chance)[electors.notna()].sum(skipna=False, min_count=1)
    return {
        "electors_forecast": int(electors[call > 0].sum()),
        "electors_no_call": int(electors[call == 0].sum()),
        "electors_expected": float(expected),
        "electors_actual": int(electors[actual > 50].sum()),
        "electors_total": int(electors.sum()),
    }


def _as_published(errors: Any) -> Record:
    miss = pd.Series(errors)
    means = {"rmse": np.sqrt(np.square(miss).mean()), "mae": miss.abs().mean(), "bias": miss.mean()}
    return {name: float(value) for name, value in means.items()}


def luck_checks(scored: Forecast) -> list[Record]:
    checks: dict[str, Luck | None] = {"calls": calls_luck(scored)}
    for level in sorted(scored.levels, key=float):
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


def _joint(forecast: Forecast, data: Dataset) -> Record:
    """The joint scores, with the Electoral College if every state is drawn and has a result."""
    election = forecast.elections[0]
    drawn = forecast.table[forecast.table["unit"].isin(forecast.joint[election].units)]
    if drawn.loc[drawn["actual"].notna(), "electors"].sum() == data.electors(election).sum():
        return _records(joint.joint_scores(forecast).reset_index())[0]
    if forecast.joint[election].winners_only:
        return {"election": election}
    rows, draws = joint.state_draws(forecast, election)
    actual = rows["actual"].to_numpy()
    return {
        "election": election,
        "energy": joint.energy_score(actual, draws),
        "variogram": joint.variogram_score(actual, draws),
    }


def _others(whole: Forecast, units: str) -> dict[str, Record]:
    others = {}
    for group in ("districts", "nation"):
        part = whole.of_units(group)
        if set(UNIT_GROUPS[group]).isdisjoint(UNIT_GROUPS[units]) and part.table["actual"].count():
            summary = summarise(score_rows(part))
            others[group] = {name: summary[name] for name in METRICS}
    return others


def _records(table: pd.DataFrame) -> list[Record]:
    records: list[Record] = table.to_dict("records")
    return records
