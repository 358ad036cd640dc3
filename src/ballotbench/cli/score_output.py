"""Print what `ballotbench score` finds: post-mortems, and scores over time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ballotbench.cli.output import echo, note, print_json, print_records, shown
from ballotbench.render.tables import terminal
from ballotbench.render.tables.postmortems import part_table
from ballotbench.render.tables.table import Table
from ballotbench.scoring.account import account, luck_parts, scores_part
from ballotbench.scoring.postmortem import Postmortem
from ballotbench.scoring.records import Fields
from ballotbench.scoring.summary import HEADLINE

_MARKDOWN_KEYS = ("name", *HEADLINE, "targets", "partial", "elections")


def print_postmortems(
    files: Mapping[str, Mapping[str, Postmortem]], output_format: str, *, several: bool
) -> None:
    """Print the full account of one forecaster's errors, or a line of scores for each of many.

    `files` holds those accounts, the post-mortems, by file and then by forecaster. `several` says
    whether the user asked for several files. If so, the output keeps the form for many even when
    only one could be scored.
    """
    postmortems: dict[str, Postmortem] = {}
    for file, forecasters in files.items():
        _print_reading(file, forecasters, as_note=several or output_format != "table")
        postmortems |= forecasters
    is_alone = len(postmortems) == 1 and not several

    if output_format == "json":
        objects = [{"name": name, **scored.to_dict()} for name, scored in postmortems.items()]
        print_json(objects[0] if is_alone else objects)
    elif output_format != "table":
        _print_summaries_as_data(postmortems, output_format)
    elif is_alone:
        [(name, postmortem)] = postmortems.items()
        _print_whole(name, postmortem)
    else:
        _print_summary_tables(postmortems)
        remedy = "score its file alone" if several else "add --forecaster NAME"
        echo(f"\nFor one forecaster's post-mortem, {remedy}.")


def print_series(parts: Sequence[pd.DataFrame], output_format: str) -> None:
    """Print a line of scores for each forecaster and date. `parts` has a table for each file.

    The terminal's table leaves out empty columns, and the forecaster or the election if there is
    only one.
    """
    scores = pd.concat(parts)
    scores = scores.assign(date=scores["date"].dt.strftime("%Y-%m-%d"))
    if output_format == "table":
        constant = [key for key in ("forecaster", "election") if scores[key].nunique() == 1]
        scores = scores.drop(columns=constant).dropna(axis="columns", how="all")
    print_records(scores.to_dict("records"), output_format)


def print_luck(checks: Sequence[Fields]) -> None:
    """Print how the counts of right calls and covered results compare with what luck allows."""
    for part in luck_parts(checks):
        print_section(part_table(part))


def print_section(table: Table) -> None:
    """Print one of the many tables of a long account: after a blank line, and with none inside."""
    echo()
    terminal.draw(table, spaced=False, width=terminal.WIDEST_PROSE)


def _print_reading(file: str, forecasters: Mapping[str, Postmortem], as_note: bool) -> None:
    """Print how a forecast file's columns were understood, so that the user can spot a mistake.

    With `as_note` this goes to standard error, and otherwise it is part of the result.
    """
    lines = dict.fromkeys(line for scored in forecasters.values() for line in shown(scored.reading))
    if as_note:
        note("\n  ".join([f"Read {file}", *lines]))
        return
    echo(f"How {file} was read")
    for line in lines:
        echo(terminal.wrap(f"  {line}", "    ", terminal.WIDEST_PROSE))


def _print_whole(name: str, postmortem: Postmortem) -> None:
    """Print what one forecaster was scored on, and then every part of its post-mortem."""
    echo(f"\n{name}: {postmortem.scope}")
    for text in postmortem.notes:
        echo(terminal.wrap(text, width=terminal.WIDEST_PROSE))
    for part in account(postmortem):
        print_section(part_table(part))


def _print_summaries_as_data(postmortems: Mapping[str, Postmortem], output_format: str) -> None:
    """Print a line for each forecaster: every score in CSV, and the main ones in Markdown."""
    summaries = [_summary(name, postmortem) for name, postmortem in postmortems.items()]
    if output_format == "markdown":
        summaries = [{key: summary[key] for key in _MARKDOWN_KEYS} for summary in summaries]
    print_records(summaries, output_format)
    for text in _named_notes(postmortems):
        note(text)


def _print_summary_tables(postmortems: Mapping[str, Postmortem]) -> None:
    """Print a line for each forecaster, in separate tables if their elections differ.

    Scores of different elections cannot be compared, so they must not stand side by side.
    """
    summaries_by_years = defaultdict(list)
    for name, postmortem in postmortems.items():
        summary = _summary(name, postmortem)
        summary["n"] = f"{summary['n']} of {summary['targets']}"
        summaries_by_years[summary["elections"]].append(summary)
    for years, summaries in summaries_by_years.items():
        print_section(part_table(scores_part(f"Scores in {years}", summaries, "name")))
    for text in _named_notes(postmortems):
        echo(terminal.wrap(text, width=terminal.WIDEST_PROSE))


def _summary(name: str, postmortem: Postmortem) -> dict[str, Any]:
    """Return a forecaster's scores, and what they were measured on, as one row of a table.

    `targets` is the number of races that could have been forecast, `partial` says whether some were
    not, and `results` names the source of the results.
    """
    return {
        "name": name,
        **postmortem.scores,
        "targets": postmortem.targets,
        "partial": postmortem.partial,
        "elections": postmortem.span,
        "date": postmortem.elections[-1].get("date"),
        "results": postmortem.results,
    }


def _named_notes(postmortems: Mapping[str, Postmortem]) -> list[str]:
    """Return each forecaster's notes after its name, since its line has no room for them."""
    return [f"{name}: {text}" for name, scored in postmortems.items() for text in scored.notes]
