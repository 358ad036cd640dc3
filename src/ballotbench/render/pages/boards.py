"""The leaderboards of a report: which ones it has, and what the page shows of each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ballotbench.leaderboard.advice import Detail
from ballotbench.leaderboard.board import LINE, SCHEMES, Board, Row
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ranking import rank, rank_each_election
from ballotbench.leaderboard.trust import HINDSIGHT
from ballotbench.render.charts import overview as charts
from ballotbench.render.charts.style import MOST_SERIES
from ballotbench.render.pages.about import about_leader, days_out, lede
from ballotbench.render.pages.view import Caption, Json, Pool, View
from ballotbench.render.tables import page
from ballotbench.render.tables.boards import board_table, legend
from ballotbench.render.tables.table import Column, Table
from ballotbench.scoring.metrics import find_metric

RMSE = find_metric("rmse")
_METRIC_TITLES = {"rmse": "RMSE", "brier": "Brier score"}
"""The metrics by which a report ranks, as its sentences name them."""
_SHADING = "Shaded: the leader, and those whose gap to it could be luck."


@dataclass(frozen=True, eq=False)
class Standings:
    """A leaderboard as the page shows it."""

    title: str
    board: Board
    unfolded: Board | None = None
    """The same board with a row for every config, if `board` folds a sweep to its best."""

    def pooled(
        self, pool: Pool, carried: Mapping[Entry, int], picked: Collection[Entry] | None
    ) -> Json:
        """Return the leaderboard's text, table and chart as the JSON that the page draws.

        The chart's data goes in the `pool`, the page's store of values that are written only once.
        `carried` gives the position of each entry whose charts the page holds, so that its row can
        link to them. `picked` are the entries that the user chose for the chart, if any.
        """
        columns = _fitted_to_page(board_table(self.board, every_column=True)).columns
        contents = self._contents(columns, pool, carried, picked)
        if self.unfolded:
            every_run = Standings(self.title, self.unfolded)
            contents["unfolded"] = every_run._contents(columns, pool, carried, picked)
        return contents

    def _contents(
        self,
        columns: Sequence[Column],
        pool: Pool,
        carried: Mapping[Entry, int],
        picked: Collection[Entry] | None,
    ) -> Json:
        """Return one ranking's table in these columns, with the sentences that describe it."""
        board = self.board
        metric = _METRIC_TITLES[board.metric.name]
        caveats = board.caveats
        notes = [text for text in legend([board]) if not isinstance(text, Detail)]
        notes += board.pattern_notes
        if any(row.entry.validation for row in board.rows):
            notes.insert(0, f"Backtests are validated {SCHEMES[board.validation]}.")
        table = replace(board_table(board), columns=columns)
        return {
            "title": self.title,
            "lede": lede(board),
            "evidence": about_leader(board),
            "elections": [int(year) for year in board.elections],
            "scope": board.scope if board.ranked else f"No entry here can be ranked by {metric}.",
            "verdict": board.verdict,
            # The caveat about hindsight stands above the table, and the others under it.
            "caveat": HINDSIGHT if HINDSIGHT in caveats else "",
            "caveats": [caveat for caveat in caveats if caveat != HINDSIGHT],
            "shading": _SHADING if board.tested else "",
            "line": LINE if board.below else "",
            "notes": notes,
            "columns": page.draw_columns(table),
            "rows": _linked_rows(table, board, carried),
            "view": self.view(picked).pooled(pool),
        }

    def view(self, picked: Collection[Entry] | None = None) -> View:
        """Return the chart of the RMSE in each election, of the `picked` entries or the top few.

        The view is empty unless the board is ranked by RMSE over several elections.
        """
        board = self.board
        if len(board.elections) < 2 or board.metric != RMSE:
            return View()
        errors = _rmse_by_election(board, _rows_to_chart(board, picked))
        if errors.empty:
            return View()

        first_entry = errors["entry"].iloc[0]
        its_errors = errors[errors["entry"] == first_entry].set_index("election")["rmse"]
        if board.units == "nation":
            measure = "The national miss"
        else:
            measure = f"RMSE over the {board.races.office.words.race}s"
        whose = "the chosen models" if picked else "the top of the board"
        caption = Caption(
            f"The error of {first_entry} ran from {its_errors.min():.1f} points in "
            f"{its_errors.idxmin()} to {its_errors.max():.1f} in {its_errors.idxmax()}",
            f"{measure} in each election, for {whose}. Lower is better.",
            charts.by_election(),
        )
        return View({"by_election": caption}, {"by_election": errors})


def all_standings(entries: Sequence[Entry]) -> list[Standings]:
    """Return all the leaderboards of a report, in the order in which the page offers them.

    Scores compare only within one validation scheme and horizon, so each such setting gets its own.
    Boards of single elections follow, since few publishers forecast the same years.
    """
    settings = _settings_of(entries)
    overall, yearly = [], []
    for validation, horizon in settings:
        title = f"{SCHEMES[validation].capitalize()}, {days_out(horizon)}"
        main = _standings(title, entries, validation=validation, horizon=horizon)
        candidates = [main, *_further_standings(main, entries)]
        # A board that ranks nothing is shown only if the setting has no other.
        overall += [standings for standings in candidates if standings.board.ranked] or [main]

        # A publisher is on the board of either scheme, but gets its yearly boards only once.
        is_first_at_horizon = validation == "loeo" or ("loeo", horizon) not in settings
        if is_first_at_horizon and _has_published(main.board.rows):
            yearly += _yearly_standings(entries, validation, horizon)
    return overall + yearly


def choose_chart_lines(models: Mapping[str, str]) -> list[str]:
    """Choose the lines of a chart: each model's best config, then others while there is room.

    Thus one model's many configs cannot crowd out another model. `models` maps each line's name to
    its model, best line first. That order is kept.
    """
    first_line_of_model: dict[str, str] = {}
    for line, model in models.items():
        first_line_of_model.setdefault(model, line)
    chosen = set(first_line_of_model.values())
    for line in models:
        if len(chosen) < MOST_SERIES:
            chosen.add(line)
    return [line for line in models if line in chosen]


def rmse_in(entry: Entry, elections: Sequence[int]) -> float:
    """Return the entry's RMSE over these elections together."""
    return float(RMSE.value(entry.tally.entry_scores(RMSE, elections).pooled))


def _settings_of(entries: Sequence[Entry]) -> list[tuple[str, int]]:
    """Return each scheme and horizon that needs a board: nearest horizon first, and `loeo` first.

    A horizon that has only forecasts made elsewhere gets a `loeo` board.
    """
    settings = {(entry.validation, entry.horizon) for entry in entries if entry.validation}
    backtested = {horizon for _, horizon in settings}
    settings |= {("loeo", entry.horizon) for entry in entries if entry.horizon not in backtested}
    return sorted(settings, key=lambda setting: (setting[1], setting[0] != "loeo"))


def _standings(title: str, entries: Sequence[Entry], **options: Any) -> Standings:
    """Rank the entries with these options, and again without folding if a sweep was folded."""
    board = rank(entries, **options)
    is_folded = any(row.best_of > 1 for row in board.rows)
    return Standings(title, board, rank(entries, fold=False, **options) if is_folded else None)


def _further_standings(main: Standings, entries: Sequence[Entry]) -> list[Standings]:
    """Return boards for the models that the main board, of the states by RMSE, cannot rank.

    A model without shares needs a board by Brier score, and a national model one of the nation.
    """
    board = main.board
    setting = {"validation": board.validation, "horizon": board.horizon}
    further = []
    if any(row.entry.validation and row.lacks_metric for row in board.rows):
        title = f"{main.title}, by Brier score"
        further.append(_standings(title, entries, metric="brier", **setting))
    if any(row.entry.national for row in board.rows):
        # No stored summary has the nation's scores, so each forecast must be one that can be read.
        every_row = (main.unfolded or board).rows
        readable = [row.entry for row in every_row if not row.entry.problem()]
        further.append(_standings(f"{main.title}, the nation", readable, units="nation", **setting))
    return further


def _yearly_standings(entries: Sequence[Entry], validation: str, horizon: int) -> list[Standings]:
    """Return a board for each election and metric that ranks a publisher, latest election first."""
    yearly = []
    for metric, metric_title in _METRIC_TITLES.items():
        for board in rank_each_election(entries, metric, validation=validation, horizon=horizon):
            if _has_published(board.ranked):
                title = f"{board.elections[0]} by {metric_title}, {days_out(horizon)}"
                yearly.append(Standings(title, board))
    return sorted(yearly, key=lambda standings: -standings.board.elections[0])


def _has_published(rows: Sequence[Row]) -> bool:
    return any(row.entry.kind == "published" for row in rows)


def _fitted_to_page(table: Table) -> Table:
    """Leave out the columns for which a page has no room, and move the column of words last.

    A phone then has room for the main scores beside the name.
    """
    columns = [column for column in table.columns if column.key not in ("p_value", "won")]
    columns.sort(key=lambda column: column.key == "based_on")
    return replace(table, columns=columns)


def _linked_rows(table: Table, board: Board, carried: Mapping[Entry, int]) -> list[Json]:
    """Draw the rows of a board's table, each with the position of its `entry` if it has charts."""
    pairs = zip(page.draw_rows(table), board.rows, strict=True)
    return [drawn | {"entry": carried.get(row.entry)} for drawn, row in pairs]


def _rows_to_chart(board: Board, picked: Collection[Entry] | None) -> list[Row]:
    """Return the board's rows that get a line in its chart of errors by election.

    They are those of the entries that the user `picked`, or else the top few. An outdated run, or a
    forecast that is too good to be true, is never drawn.
    """
    rows = [row for row in board.rows if not row.entry.exclusion]
    if picked is None:
        return rows[:MOST_SERIES]
    rows = [row for row in rows if row.entry in picked]
    lines = choose_chart_lines({row.label: row.entry.model or row.entry.name for row in rows})
    return [row for row in rows if row.label in lines]


def _rmse_by_election(board: Board, rows: Sequence[Row]) -> pd.DataFrame:
    """Return the table for a board's chart: each `entry`'s `rmse` in each `election`.

    An entry gets a point only where it was scored on the same races and results as the leader, so
    that the points of one election can be compared.
    """
    leader = board.ranked[0].entry.within(None, units=board.units)
    leader_races = leader.tally.targets[RMSE.column]
    records = []
    for row in rows:
        entry = row.entry.within(None, units=board.units)
        for year, targets in entry.tally.targets[RMSE.column].items():
            if targets == leader_races.get(year):
                rmse = rmse_in(entry, [year])
                records.append({"entry": row.label, "election": year, "rmse": rmse})
    return pd.DataFrame(records)
