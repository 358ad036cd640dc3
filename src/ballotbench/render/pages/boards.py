"""The leaderboards of a report, as text to show and keys to sort by."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ballotbench.core.text import is_missing
from ballotbench.leaderboard.board import LINE, SCHEMES, Board, Row
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ranking import rank, rank_each_election
from ballotbench.leaderboard.trust import HINDSIGHT
from ballotbench.render.charts import overview as charts
from ballotbench.render.charts.style import MOST_SERIES
from ballotbench.render.pages.about import about_leader, days_out, lede
from ballotbench.render.pages.view import Caption, Json, Pool, View
from ballotbench.scoring.metrics import find_metric
from ballotbench.scoring.wording import race_word

RMSE = find_metric("rmse")
_COLUMNS = {
    "rank": ("#", "Rank"),
    "name": ("Entry", "Name"),
    "rmse": ("RMSE", "Root mean squared error, in points"),
    "brier": ("Brier", "Mean squared error of the win probabilities"),
    "skill": ("Skill", "How much lower its error is than that of poll_average"),
    "95%": ("95% interval", "Of the skill, with the election as the unit of evidence"),
    "bias": ("Bias", "Forecast minus result: plus is too Democratic"),
    "coverage_80": ("In 80%", "How often the result fell inside the 80% interval"),
    "won": ("Won", "Elections in which no ranked entry scored better"),
}
_RANKED_BY = {"rmse": "RMSE", "brier": "Brier score"}
_SHADING = "Shaded rows cannot be told apart from the leader."


@dataclass(frozen=True, eq=False)
class Standings:
    """A board as the page shows it."""

    title: str
    board: Board
    unfolded: Board | None = None

    def pooled(
        self, pool: Pool, carried: Mapping[Entry, int], picked: Collection[Entry] | None
    ) -> Json:
        """`carried` gives the position of each entry whose charts the page holds."""
        board, metric = self.board, _RANKED_BY[self.board.metric.name]
        # The score that ranks the board comes first, where a phone has room for it.
        keys = list(dict.fromkeys(["rank", "name", board.metric.name, "skill", "95%", *_COLUMNS]))
        keys = [key for key in keys if any(_cells(row)[key] for row in board.rows) or key == "rank"]
        return {
            "title": self.title,
            "lede": lede(board),
            "evidence": about_leader(board),
            "elections": [int(year) for year in board.elections],
            "scope": board.scope if board.ranked else f"No entry here can be ranked by {metric}.",
            "verdict": board.verdict,
            # That of hindsight stands above the table, and the others under it.
            "caveat": HINDSIGHT * (HINDSIGHT in board.caveats),
            "caveats": [text for text in board.caveats if text != HINDSIGHT],
            "shading": _SHADING * board.tested,
            "line": LINE * bool(board.below),
            "notes": [
                f"Backtests are validated {SCHEMES[board.validation]}."
                * any(row.entry.validation for row in board.rows),
                f"Skill is the cut in {metric} against poll_average, on the entry's own targets.",
            ],
            "columns": [(key, *_COLUMNS[key]) for key in keys],
            "rows": _rows(board, keys, carried),
            "unfolded": self.unfolded and _rows(self.unfolded, keys, carried),
            "view": self.view(picked).pooled(pool),
        }

    def view(self, picked: Collection[Entry] | None = None) -> View:
        """The error in each election of the board, of its first few rows or of those picked."""
        board = self.board
        rows = [row for row in board.rows if picked is None or row.entry in picked]
        rows = [row for row in rows if not row.entry.exclusion]
        if picked is not None:
            names = {row.label: row.entry.model or row.entry.name for row in rows}
            rows = [row for row in rows if row.label in lines_of(names)]
        if len(board.elections) < 2 or board.metric != RMSE or not rows:
            return View()
        rows = rows if picked else rows[:MOST_SERIES]
        top = {row.label: row.entry.within(None, units=board.units) for row in rows}
        targets = board.ranked[0].entry.within(None, units=board.units).tally.targets[RMSE.column]
        errors = pd.DataFrame(
            {"entry": label, "election": year, "rmse": rmse_in(entry, [year])}
            for label, entry in top.items()
            for year, own in entry.tally.targets[RMSE.column].items()
            if own == targets.get(year)
        )
        if errors.empty:
            return View()
        leader = errors["entry"].iloc[0]
        whose = "the chosen models" if picked else "the top of the board"
        what = f"RMSE over the {race_word(board.races)}s"
        what = "The national miss" if board.units == "nation" else what
        own = errors[errors["entry"] == leader].set_index("election")["rmse"]
        caption = Caption(
            f"The error of {leader} ran from {own.min():.1f} points in {own.idxmin()} "
            f"to {own.max():.1f} in {own.idxmax()}",
            f"{what} in each election, for {whose}. Lower is better.",
            charts.by_election(),
        )
        return View({"by_election": caption}, {"by_election": errors})


def all_standings(entries: Sequence[Entry]) -> list[Standings]:
    """A board for each scheme and horizon, then for each election that a publisher forecast.

    A model without shares adds a board by Brier score, and a national model one of the nation.
    """
    settings = {(entry.validation, entry.horizon) for entry in entries if entry.validation}
    backtested = {horizon for _, horizon in settings}
    settings |= {("loeo", entry.horizon) for entry in entries if entry.horizon not in backtested}
    whole, yearly = [], []
    for validation, horizon in sorted(settings, key=lambda one: (one[1], one[0] != "loeo")):
        setting = {"validation": validation, "horizon": horizon}
        title = f"{SCHEMES[validation].capitalize()}, {days_out(horizon)}"
        found = [_standings(title, entries, **setting)]
        board = found[0].board
        if any(row.entry.validation and row.reason == "has no rmse" for row in board.rows):
            found.append(_standings(f"{title}, by Brier score", entries, metric="brier", **setting))
        if any(row.entry.national for row in board.rows):
            readable = [row.entry for row in (found[0].unfolded or board).rows]
            readable = [entry for entry in readable if not entry.problem()]
            found.append(_standings(f"{title}, the nation", readable, units="nation", **setting))
        whole += [one for one in found if one.board.ranked] or found[:1]
        published = any(row.entry.kind == "published" for row in board.rows)
        if published and (validation == "loeo" or ("loeo", horizon) not in settings):
            yearly += _against_publishers(entries, board)
    return whole + yearly


def _standings(title: str, entries: Sequence[Entry], **options: Any) -> Standings:
    board = rank(entries, **options)
    folded = any(row.best_of > 1 for row in board.rows)
    return Standings(title, board, rank(entries, fold=False, **options) if folded else None)


def _against_publishers(entries: Sequence[Entry], whole: Board) -> list[Standings]:
    found = [
        Standings(f"{board.elections[0]} by {name}, {days_out(board.horizon)}", board)
        for metric, name in _RANKED_BY.items()
        for board in rank_each_election(
            entries, metric, validation=whole.validation, horizon=whole.horizon
        )
        if any(row.entry.kind == "published" for row in board.ranked)
    ]
    return sorted(found, key=lambda one: -one.board.elections[0])


def lines_of(models: Mapping[str, str]) -> list[str]:
    """Of lines in order, each with its model, every model's first and others while room lasts."""
    firsts = set({model: line for line, model in reversed(list(models.items()))}.values())
    kept = sorted(models, key=lambda line: line not in firsts)[: max(MOST_SERIES, len(firsts))]
    return [line for line in models if line in kept]


def rmse_in(entry: Entry, elections: Sequence[int]) -> float:
    return float(RMSE.value(entry.tally.of(RMSE, elections)[0].pooled))


def _rows(board: Board, keys: Sequence[str], carried: Mapping[Entry, int]) -> list[Json]:
    def kind(row: Row) -> str:
        if row.reason:
            return "unranked"
        return ("level" if row.tied_with_leader else "worse") * board.tested

    return [
        _row(row, keys) | {"kind": kind(row), "entry": carried.get(row.entry)} for row in board.rows
    ]


def _row(row: Row, keys: Sequence[str]) -> Json:
    """The text of each cell, and what to sort it by."""
    cells, values = _cells(row), {**row.metrics, "rank": row.rank, "name": row.label}
    values |= {"skill": row.skill, "95%": row.skill_low, "won": row.won}
    # That a run is outdated is already among the remarks, as its reason for having no rank.
    marks = [] if row.entry.validation else row.entry.marks
    return {
        "cells": [cells[key] for key in keys],
        "values": [_sortable(values[key]) for key in keys],
        "remark": "; ".join(marks + row.remarks),
    }


def _cells(row: Row) -> dict[str, str]:
    return row.cells | {"rank": str(row.rank or ""), "name": row.label}


def _sortable(value: Any) -> Any:
    if isinstance(value, float) and not is_missing(value):
        return round(min(max(value, -1e9), 1e9), 7)
    return None if is_missing(value) else value
