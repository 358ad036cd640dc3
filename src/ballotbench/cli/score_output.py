"""Print what `ballotbench score` finds: post-mortems, and scores over time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ballotbench.cli.output import (
    echo,
    is_verbose,
    note,
    paragraph,
    print_json,
    print_records,
    shown,
)
from ballotbench.core.text import listed
from ballotbench.render.tables import terminal
from ballotbench.render.tables.postmortems import part_table
from ballotbench.render.tables.table import Table
from ballotbench.scoring.account import account, scores_part, unscored_lines
from ballotbench.scoring.brief import brief_account
from ballotbench.scoring.postmortem import Postmortem
from ballotbench.scoring.summary import HEADLINE
from ballotbench.scoring.wording import beyond_luck, checked_subject

_MARKDOWN_KEYS = ("name", *HEADLINE, "targets", "partial", "elections")
_BRIEF_SCORES = ("rmse", "bias", "brier", "coverage_80", "coverage_95", "accuracy", "n")
_MOST_RACES_NAMED = 8


def print_postmortems(
    files: Mapping[str, Mapping[str, Postmortem]], output_format: str, *, several: bool
) -> None:
    """Print the account of one forecaster's errors, or a line of scores for each of many.

    `files` holds those accounts, the post-mortems, by file and then by forecaster. `several` says
    whether the user asked for several files. If so, the output keeps the form for many even when
    only one could be scored.
    """
    postmortems: dict[str, Postmortem] = {}
    for forecasters in files.values():
        postmortems |= forecasters
    is_alone = len(postmortems) == 1 and not several

    if output_format == "json":
        _print_readings(files, as_note=True)
        objects = [{"name": name, **scored.to_dict()} for name, scored in postmortems.items()]
        print_json(objects[0] if is_alone else objects)
    elif output_format != "table":
        _print_readings(files, as_note=True)
        _print_summaries_as_data(postmortems, output_format)
    elif not is_alone:
        _print_summary_tables(postmortems)
        remedy = "score its file alone" if several else "add --forecaster NAME"
        echo(f"For one forecaster's post-mortem, {remedy}.\n")
        _print_readings(files, as_note=several)
    elif is_verbose():
        _print_readings(files, as_note=False)
        _print_whole(*postmortems.popitem())
    else:
        _print_brief(*postmortems.popitem())
        echo()
        _print_readings(files, as_note=False)
        echo("--verbose adds every score, the tables behind them, and each column read.")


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


def print_section(table: Table) -> None:
    """Print one of the many tables of a long account: after a blank line, and with none inside."""
    echo()
    terminal.draw(table, spaced=False)


def _print_readings(files: Mapping[str, Mapping[str, Postmortem]], *, as_note: bool) -> None:
    """Print how the forecast files' columns were understood, so that the user can spot a mistake.

    With `as_note` this goes to standard error, and otherwise it is part of the result. What holds
    for each of several files is said once.
    """
    lines_by_file = {}
    for file, forecasters in files.items():
        lines = [line for scored in forecasters.values() for line in shown(scored.reading)]
        lines_by_file[file] = list(dict.fromkeys(lines))
    first, *others = lines_by_file.values()
    shared = [line for line in first if others and all(line in lines for lines in others)]

    for file, lines in lines_by_file.items():
        if as_note:
            note("\n  ".join([f"Read {file}", *(line for line in lines if line not in shared)]))
            continue
        echo(f"How {file} was read")
        for line in lines:
            echo(paragraph(f"  {line}", "    "))
    if shared and as_note:
        note("\n  ".join(["In each file", *shared]))


def _print_brief(name: str, postmortem: Postmortem) -> None:
    """Print what one forecaster was scored on, all that qualifies that, and its main scores."""
    office = postmortem.forecast.races.office
    # The scope names the office only where the races have their own nominees.
    title = name if office.nominees_by_race else f"{name} ({office.name})"
    echo(paragraph(f"{title}: {postmortem.scope}", "  "))
    for text in _qualifications(postmortem):
        echo(paragraph(text, "  "))
    for part in brief_account(postmortem):
        print_section(part_table(part))


def _print_whole(name: str, postmortem: Postmortem) -> None:
    """Print what one forecaster was scored on, and then every part of its post-mortem."""
    echo()
    for text in (f"{name}: {postmortem.scope}", *postmortem.notes):
        echo(paragraph(text, "  "))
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
    # One command scores the races of one office.
    office = next(iter(postmortems.values())).forecast.races.office
    scores = HEADLINE if is_verbose() else _BRIEF_SCORES
    for years, summaries in summaries_by_years.items():
        part = scores_part(f"Scores in {years} ({office.name})", summaries, "name", scores)
        terminal.draw(part_table(part), spaced=False)
        echo()
    for text in (*_luck_of_many(postmortems), *_shared_notes(postmortems)):
        echo(paragraph(text, "  "))


def _luck_of_many(postmortems: Mapping[str, Postmortem]) -> list[str]:
    """Name each forecaster whose calls or coverage luck cannot explain, and sum up the rest."""
    lines = []
    checks = [(name, check) for name, scored in postmortems.items() for check in scored.luck]
    for name, check in checks:
        if verdict := beyond_luck(check):
            count = f"{check['hits']:,} of {check['trials']:,}"
            lines.append(f"{name}: {count} {checked_subject(check).lower()} were right. {verdict}")
    if len(lines) < len(checks):
        which = "other count" if lines else "count"
        lines.append(
            f"Every {which} of right calls and covered results is as near to what its "
            "forecast's probabilities imply as luck allows."
        )
    return lines


def _shared_notes(postmortems: Mapping[str, Postmortem]) -> list[str]:
    """Return what qualifies the forecasters' scores, each sentence once, after whom it is about."""
    names_by_note = defaultdict(list)
    for name, postmortem in postmortems.items():
        if postmortem.partial:
            names_by_note["Partial, so not comparable with a full forecast."].append(name)
        for text in _qualifications(postmortem):
            names_by_note[text].append(name)
    lines = []
    for text, names in names_by_note.items():
        is_about_all = len(names) == len(postmortems) > 1
        lines.append(f"{'Each' if is_about_all else listed(names, len(names))}: {text}")
    return lines


def _qualifications(postmortem: Postmortem) -> list[str]:
    """Return a post-mortem's notes, and the races that it left out."""
    most = None if is_verbose() else _MOST_RACES_NAMED
    return [*postmortem.notes, *unscored_lines(postmortem, most)]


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
    return [
        f"{name}: {text}"
        for name, postmortem in postmortems.items()
        for text in _qualifications(postmortem)
    ]
