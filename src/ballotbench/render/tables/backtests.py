"""Describe a backtest's tables: its scores, its joint scores, its coefficients and estimates."""

import pandas as pd

from ballotbench.backtesting.result import Backtest
from ballotbench.core.text import cell, counted, is_missing, listed
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.board import describe_setting
from ballotbench.render.tables.table import Column, Record, Table, TableRow
from ballotbench.scoring.summary import in_brief
from ballotbench.scoring.targets import count_targets
from ballotbench.scoring.wording import targets_in_words

SCORE_TITLES = {
    "rmse": "rmse",
    "in_sample_rmse": "in-sample",
    "bias": "bias",
    "brier": "brier",
    "crps": "crps",
    "coverage_80": "cov 80",
    "coverage_95": "cov 95",
    "accuracy": "accuracy",
    "n": "n",
}
_JOINT_TITLES = {
    "election": "election",
    "win_chance": "win",
    "tie_chance": "tie",
    "electors": "mean",
    "electors_lo80": "lo80",
    "electors_hi80": "hi80",
    "electors_actual": "actual",
    "electors_crps": "crps",
    "energy": "energy",
    "variogram": "variogram",
}


def scores_table(name: str, backtest: Backtest) -> Table:
    """Describe a backtest's scores in each election and in all, then of districts and nation."""
    records: list[Record] = []
    for year, scores in backtest.by_election.to_dict("index").items():
        in_sample = backtest.in_sample_rmse(year)
        records.append({"election": str(year), **scores, "in_sample_rmse": in_sample})
    in_sample = backtest.in_sample_rmse(None)
    records.append({"election": "all", **backtest.metrics, "in_sample_rmse": in_sample})
    for units in ("districts", "nation"):
        if units == backtest.units:
            continue
        scores = backtest.metrics_of(units)
        has_scores = bool(in_brief(scores, ("rmse", "brier", "accuracy")))
        if has_scores:
            records.append({"election": units, **scores})
    titles = {"election": "election", **SCORE_TITLES}
    return Table.of_records(records, titles, caption=_scores_caption(name, backtest))


def joint_scores_table(forecast: Forecast, seed: int) -> Table:
    """Describe, by election, the seats that a joint forecast gave the Democrats, and its scores."""
    # It is imported here since it loads a scoring library that a plain backtest does not need.
    from ballotbench.scoring.joint import joint_scores

    records = joint_scores(forecast, seed=seed).reset_index().to_dict("records")
    caption = f"The Democrats' {forecast.races.office.words.seats}, and the joint scores"
    titles = dict(_JOINT_TITLES)
    # A tie is rare among electors, but in the Senate the chance of a win means little without it.
    if not forecast.races.office.vice_president_breaks_ties:
        del titles["tie_chance"]
    return Table.of_records(records, titles, caption=[caption])


def coefficients_table(coefficients: pd.DataFrame) -> Table:
    """Describe how each coefficient varies over the folds, from a row of them for each fold.

    The terms that are 0 in every fold are only counted, in a note.
    """
    used = coefficients.loc[:, (coefficients.fillna(0) != 0).any()]
    rows = []
    for term, values in used.items():
        spread = {"median": values.median(), "min": values.min(), "max": values.max()}
        rows.append(TableRow({"term": term, **spread, "folds at 0": int((values == 0).sum())}))
    columns = [
        Column("term", "term", left_aligned=True),
        *(Column(key, key, "{:.3f}".format) for key in ("median", "min", "max")),
        Column("folds at 0", "folds at 0"),
    ]
    unused = len(coefficients.columns) - len(used.columns)
    notes = [f"{unused} more terms are 0 in every fold."] if unused else []
    caption = f"Coefficients over {len(coefficients)} folds"
    return Table(columns, rows, caption=[caption], notes=notes)


def estimates_table(name: str, estimates: pd.DataFrame) -> Table:
    """Describe a regression's `estimates`, with their standard errors, intervals and p-values."""
    table = estimates.drop(columns="elections").reset_index()
    term, *figures = table.columns
    columns = [Column(term, term, left_aligned=True)]
    for key in figures:
        columns.append(Column(key, key, _p_value_text if key == "p_value" else "{:z.3f}".format))
    rows = [TableRow(record) for record in table.to_dict("records")]

    caption = f"Least squares of {name} on {counted(estimates['elections'].iloc[0], 'election')}."
    method = (
        "Standard errors are clustered by election (jackknife); low to high is the 95% interval."
    )
    if estimates["se"].isna().any():
        method = "There are too few elections for standard errors."
    return Table(columns, rows, caption=[caption], notes=[method])


def _scores_caption(name: str, backtest: Backtest) -> list[str]:
    """Return the lines that say how the backtest was run, and which races its scores cover."""
    lines = [f"{name}: {describe_setting(backtest.validation, backtest.horizon)}"]
    if overall := _overall_scores_in_words(backtest):
        lines.append(overall)
    races = backtest.forecast.races
    covered = races.office.words.all_races
    scored = int(backtest.metrics["n"])
    targets = count_targets(backtest.forecast.of_units(backtest.units), backtest.units)
    if backtest.units != "nation" and scored < targets:
        covered = targets_in_words(races, backtest.units, scored, targets)
    if backtest.units == "nation":
        covered = "the national vote"
        lines.append(
            "It forecasts the nation alone: `ballotbench leaderboard --units nation` ranks it."
        )
    lines.append(f"Scores cover {covered}, in points of the Democratic two-party share.")
    polled = backtest.polled()
    if polled is not None:
        lines.append(
            f"{polled:,} of the {backtest.metrics['n']:,} had a poll by the forecast date."
        )
    return lines


def _overall_scores_in_words(backtest: Backtest) -> str:
    """Return the answer that a reader wants first: the main scores over all elections."""
    scores = backtest.metrics
    phrases = {
        "rmse": f"RMSE {cell('rmse', scores['rmse'])}",
        "brier": f"Brier score {cell('brier', scores['brier'])}",
        "accuracy": f"{scores['accuracy']:.1%} of calls right",
    }
    known = [phrase for name, phrase in phrases.items() if not is_missing(scores[name])]
    if not known:
        return ""
    return f"Over {counted(len(backtest.by_election), 'election')}: {listed(known)}."


def _p_value_text(p_value: float) -> str:
    """Return a p-value to three decimals, and "<0.001" for one that would round to zero."""
    return "<0.001" if round(p_value, 3) == 0 else f"{p_value:.3f}"
