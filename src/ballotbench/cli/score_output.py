"""A post-mortem as text."""

import textwrap
from collections.abc import Mapping, Sequence

import pandas as pd

from ballotbench.cli.output import echo, note, print_json, print_records, print_table
from ballotbench.core.text import cell, is_missing
from ballotbench.scoring.postmortem import Fields, Postmortem
from ballotbench.scoring.summary import HEADLINE

_UNITS = {"states": "states", "all": "states and districts", "districts": "districts"}
_MISSES_TABULATED = 15
_COUNTS = ("n", "n_share", "n_win_prob")
_OF_STATES = ("national_mse", "pattern_mse")
_TITLES = {
    "election": "election",
    "unit": "unit",
    "share": "share",
    "dem_share": "of all votes",
    "margin": "margin",
    "win_prob": "win_prob",
    "actual": "result",
    "error": "error",
}


def print_postmortems(
    files: Mapping[str, Mapping[str, Postmortem]], output_format: str, *, several: bool
) -> None:
    """One forecaster's whole post-mortem, or a line for each of several, by file and name."""
    for file, forecasters in files.items():
        reading = dict.fromkeys(line for one in forecasters.values() for line in one.reading)
        if several or output_format != "table":
            note("\n  ".join([f"Read {file}", *reading]))
            continue
        echo(f"How {file} was read")
        for line in reading:
            echo(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="    "))
    found = {name: one for forecasters in files.values() for name, one in forecasters.items()}
    alone = len(found) == 1 and not several
    lines = [
        {"name": name, **one.scores, "targets": one.targets, "partial": one.partial}
        | {"elections": one.forecast.races.span(year["election"] for year in one.elections)}
        for name, one in found.items()
    ]
    if output_format == "json":
        objects = [{"name": name, **one.to_dict()} for name, one in found.items()]
        print_json(objects[0] if alone else objects)
    elif output_format != "table":
        keys = ("name", *HEADLINE, "targets", "partial", "elections")
        brief = [{key: line[key] for key in keys} for line in lines]
        print_records(lines if output_format == "csv" else brief, output_format)
    elif alone:
        _print_one(*next(iter(found.items())))
    else:
        # Scores of different elections do not compare, so each gets its own table.
        for years in dict.fromkeys(line["elections"] for line in lines):
            alike = [line for line in lines if line["elections"] == years]
            alike = [line | {"n": f"{line['n']} of {line['targets']}"} for line in alike]
            _table(f"Scores in {years}", alike, "name")
        pick = "score its file alone" if several else "add --forecaster NAME"
        echo(f"\nFor one forecaster's post-mortem, {pick}.")


def print_series(parts: Sequence[pd.DataFrame], output_format: str) -> None:
    """A line for each forecaster and date."""
    scores = pd.concat(parts)
    scores = scores.assign(date=scores["date"].dt.strftime("%Y-%m-%d"))
    if output_format == "table":
        constant = [key for key in ("forecaster", "election") if scores[key].nunique() == 1]
        scores = scores.drop(columns=constant).dropna(axis="columns", how="all")
    print_records(scores.to_dict("records"), output_format)


def _print_one(name: str, found: Postmortem) -> None:
    scores, years = found.scores, found.elections
    when = f", as of {years[0]['date']}" if _has(years[0].get("date")) else ""
    title = f"{years[0]['election']}{when}" if len(years) == 1 else f"{len(years)} elections"
    units = _UNITS.get(found.units, "national results")
    mark = " (partial: not comparable with a full forecast)" * found.partial
    echo(f"\n{name}: {title}, {scores['n']} of {found.targets} {units}{mark}")
    for year in years:
        if _has(year.get("date")) and year["oldest_date"] != year["date"]:
            echo(f"Each unit's latest figures are used: the oldest are from {year['oldest_date']}.")
    for key, what in (("n_share", "A share"), ("n_win_prob", "A probability")):
        if 0 < scores[key] < scores["n"]:
            echo(f"{what} is given for only {scores[key]} of them.")
    _list("Not scored, for want of a result", found.unscored, len(years) > 1)
    echo()
    shown = [
        key
        for key, value in scores.items()
        if key not in _COUNTS and (key in HEADLINE or _has(value)) and _is_shown(key, found.luck)
        if key != "mean_rmse" or len(years) > 1
        if found.units != "nation" or key not in _OF_STATES
    ]
    values = [{"score": key, "value": _figure(key, scores[key])} for key in shown]
    print_table(values)
    if _has(scores["rmse"]):
        _print_errors(found)
    _print_calls(found)
    print_luck(found.luck)
    if found.reliability:
        echo("\nReliability")
        print_table(found.reliability)
    if found.pit:
        echo(f"\nResults in each tenth of the forecast (PIT): {' '.join(map(str, found.pit))}")
    if found.joint:
        keys = [key for key in found.joint[0] if key != "election"]
        columns = {str(row["election"]): row for row in found.joint}
        echo("\nFrom the draws")
        print_table(
            [
                {"score": key} | {year: _figure(key, row.get(key)) for year, row in columns.items()}
                for key in keys
                if any(_has(row.get(key)) for row in found.joint)
            ]
        )
    if len(years) > 1:
        _table("By election", years, "election")
    _table("Scored apart", [{"units": key, **row} for key, row in found.others.items()], "units")


def _print_errors(found: Postmortem) -> None:
    scores, several = found.scores, len(found.elections) > 1
    if scores["mse"] > 0 and found.units != "nation":
        national = scores["national_mse"] / scores["mse"]
        echo(f"\nSquared error: {national:.0%} national miss, {1 - national:.0%} state pattern.")
        echo(f"Without the national miss, the RMSE would be {scores['pattern_mse'] ** 0.5:.2f}.")
    if found.as_published:
        figures = ", ".join(f"{key} {value:.3f}" for key, value in found.as_published.items())
        echo(f"As published, on all votes: {figures}.")
    _rows("Largest errors (forecast minus result)", found.largest_errors, several)
    echo()
    beat = f"On {'all votes' if found.as_published else 'the two-party vote'}, the Democrat beat"
    if several:
        echo(f"{beat} the forecast in {len(found.beat_forecast)} of {scores['n_share']}.")
    else:
        _list(f"{beat} the forecast in", found.beat_forecast, several, empty="none")


def _print_calls(found: Postmortem) -> None:
    several = len(found.elections) > 1
    if not _has(found.scores["accuracy"]) and not found.no_call:
        return
    if len(found.missed) > _MISSES_TABULATED:
        echo()
        _list(f"Missed {len(found.missed)}", found.missed, several)
    else:
        _rows(f"Missed: {len(found.missed)}", found.missed, several)
    echo("" if found.missed else "\nMissed: none")
    _list("No call (an exact toss-up)", found.no_call, several)
    print_table(
        [
            {"called": called}
            | {
                f"{side} won": found.confusion[f"called_{called}_won_{side}"]
                for side in ("dem", "rep")
            }
            for called in ("dem", "rep")
        ]
    )
    if found.units == "nation":
        return
    echo("\nDemocratic electors")
    keys = ("forecast", "no_call", "expected", "actual", "total")
    print_table(
        [
            {"election": row["election"]} | {key: row[f"electors_{key}"] for key in keys}
            for row in found.elections
        ]
    )


def print_luck(checks: Sequence[Fields]) -> None:
    if checks:
        echo("\nIs it luck? An honest forecast's count falls in these bands 95% of the time")
        print_table(
            [
                {
                    "check": row["check"],
                    "right": f"{row['hits']} of {row['trials']}",
                    "95% interval": "{:.1%} to {:.1%}".format(*row["rate_interval"]),
                    "expected": row["expected"],
                    "independent": "{} to {}".format(*row["independent_band"]),
                    "correlated": "{} to {}".format(*row["correlated_band"]),
                }
                for row in checks
                if _is_shown(row["check"], checks)
            ]
        )


def _table(title: str, records: Sequence[Fields], label: str) -> None:
    if records:
        echo(f"\n{title}")
        keys = [key for key in (label, *HEADLINE) if any(_has(row[key]) for row in records)]
        print_table(records, {key: key.replace("coverage_", "cov") for key in keys})


def _rows(title: str, records: Sequence[Fields], several: bool) -> None:
    if records:
        echo(f"\n{title}")
        keys = [key for key in _TITLES if any(_has(row.get(key)) for row in records)]
        print_table(records, {key: _TITLES[key] for key in keys if several or key != "election"})


def _list(title: str, records: Sequence[Fields], several: bool, empty: str = "") -> None:
    names = [f"{row['unit']} {row['election']}" if several else row["unit"] for row in records]
    if names or empty:
        echo(textwrap.fill(f"{title}: {', '.join(names) or empty}", 100))


def _is_shown(score: str, checks: Sequence[Fields]) -> bool:
    """Quantiles can make dozens of intervals, of which the text shows the usual ones."""
    level = score.rpartition("_")[2]
    return len(checks) <= 5 or not level[0].isdigit() or level in ("50", "80", "95")


def _figure(score: str, value: object) -> str:
    return cell(score, value).rjust(8)


def _has(value: object) -> bool:
    return not is_missing(value)
