"""A post-mortem as text."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ballotbench.cli.output import echo, note, print_json, print_records, print_table
from ballotbench.scoring.account import Part, account, luck_parts, scores_part
from ballotbench.scoring.postmortem import Fields, Postmortem
from ballotbench.scoring.summary import HEADLINE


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
        _print_lines(reading, "  ")
    found = {name: one for forecasters in files.values() for name, one in forecasters.items()}
    alone = len(found) == 1 and not several
    lines = [
        {"name": name, **one.scores, "targets": one.targets, "partial": one.partial}
        | {"elections": one.span, "date": one.elections[-1].get("date"), "results": one.results}
        for name, one in found.items()
    ]
    # A line has no room for them, and must not go without them.
    notes = [f"{name}: {text}" for name, one in found.items() for text in one.notes]
    if output_format == "json":
        objects = [{"name": name, **one.to_dict()} for name, one in found.items()]
        print_json(objects[0] if alone else objects)
    elif output_format != "table":
        keys = ("name", *HEADLINE, "targets", "partial", "elections")
        brief = [{key: line[key] for key in keys} for line in lines]
        print_records(lines if output_format == "csv" else brief, output_format)
        for text in notes:
            note(text)
    elif alone:
        [(name, one)] = found.items()
        echo(f"\n{name}: {one.scope}")
        _print_lines(one.notes)
        for part in account(one):
            _print_part(part)
    else:
        # Scores of different elections do not compare, so each gets its own table.
        for years in dict.fromkeys(line["elections"] for line in lines):
            alike = [line for line in lines if line["elections"] == years]
            alike = [line | {"n": f"{line['n']} of {line['targets']}"} for line in alike]
            _print_part(scores_part(f"Scores in {years}", alike, "name"))
        _print_lines(notes)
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


def print_luck(checks: Sequence[Fields]) -> None:
    for part in luck_parts(checks):
        _print_part(part)


def _print_part(part: Part) -> None:
    echo()
    if part.title:
        echo(part.title)
    if part.records:
        print_table(part.records, part.headers)
    _print_lines(part.lines)


def _print_lines(lines: Iterable[str], indent: str = "") -> None:
    for line in lines:
        echo(
            textwrap.fill(
                line,
                100,
                initial_indent=indent,
                subsequent_indent=2 * indent,
                break_on_hyphens=False,
            )
        )
