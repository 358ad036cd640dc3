"""The displays of the results that are DataFrames: leaderboards and ablations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ballotbench.core.errors import UserError, check_choice
from ballotbench.leaderboard.advice import Advice, Detail
from ballotbench.leaderboard.board import Board, Row
from ballotbench.leaderboard.grouped_board import GroupedBoard
from ballotbench.leaderboard.horizons import Horizons
from ballotbench.leaderboard.offices_board import OfficesBoard
from ballotbench.leaderboard.targets import targets_of
from ballotbench.leaderboard.wording import words_for
from ballotbench.render.charts import overview as charts
from ballotbench.render.charts.style import MOST_SERIES
from ballotbench.render.notebook.display import (
    ResultDisplay,
    Section,
    Summary,
    election_title,
    sentences,
)
from ballotbench.render.notebook.score_charts import (
    axis_title,
    scores_by_election,
    scores_by_group,
    scores_by_horizon,
)
from ballotbench.render.pages.about import days_out
from ballotbench.render.pages.view import Caption, View
from ballotbench.render.tables.ablations import ablation_table
from ballotbench.render.tables.boards import board_table, horizons_table, name_marks
from ballotbench.render.tables.grouped_boards import grouped_table, offices_table
from ballotbench.render.tables.table import Table

_MOST_ROWS_SHOWN = 30


@dataclass(frozen=True)
class BoardDisplay(ResultDisplay):
    """A leaderboard, or one for each election. `swing` says that its races are the close ones."""

    boards: Sequence[Board]
    swing: bool
    usual_charts = ("by_election", "ranking")

    def summary(self) -> Summary:
        races = self.boards[0].races
        years = races.span(year for board in self.boards for year in board.elections)
        tables = [
            _verdict_first(board_table(board, swing=self.swing), board) for board in self.boards
        ]
        return Summary(f"Leaderboard: {election_title(races.office, years)}", tables=tables)

    def sections(self, election: int | None = None) -> list[Section]:
        """Return the charts of the only board, or of one `election`'s: by default the last."""
        board = self.boards[-1]
        if election is not None:
            by_election = {b.elections[0]: b for b in self.boards if len(b.elections) == 1}
            if not by_election:
                raise UserError(
                    f"This board pools its elections. Rank again with elections={election}."
                )
            check_choice("election", election, by_election)
            board = by_election[election]
        if not board.ranked:
            return []
        caption = board_table(board, swing=self.swing).caption
        source = sentences(_title_of(board), *caption, *_warnings(board.caveats))
        return [Section(_by_election(board), source), Section(_ranking(board), source)]


@dataclass(frozen=True)
class GroupsDisplay(ResultDisplay):
    """The scores of a board's entries in each group of its races."""

    grouped: GroupedBoard
    swing: bool

    def summary(self) -> Summary:
        table = _shortened(grouped_table(self.grouped, swing=self.swing))
        title = f"Leaderboard by {self.grouped.grouping.name}: {_title_of(self.grouped.whole)}"
        return Summary(title, [self.grouped.verdict], [table])

    def sections(self) -> list[Section]:
        whole = self.grouped.whole
        metric = whole.metric.name
        labels = {row.entry: _marked_label(row) for row in whole.compared[:MOST_SERIES]}
        scores = pd.DataFrame(index=list(self.grouped.boards), columns=list(labels.values()))
        for group, board in self.grouped.boards.items():
            for row in board.ranked:
                if row.entry in labels:
                    scores.loc[group, labels[row.entry]] = row.metrics[metric]
        note = sentences(self.grouped.verdict, _note_on_lines(whole))
        view = scores_by_group(scores.astype(float), metric, self.grouped.grouping.name, note)
        caption = grouped_table(self.grouped, swing=self.swing).caption
        return [Section(view, sentences(_title_of(whole), *caption, *_warnings(whole.caveats)))]


@dataclass(frozen=True)
class OfficesDisplay(ResultDisplay):
    """One leaderboard on the races of several offices."""

    board: OfficesBoard
    swing: bool

    def summary(self) -> Summary:
        table = _verdict_first(offices_table(self.board, swing=self.swing), self.board)
        return Summary("Leaderboard across offices", tables=[table])

    def sections(self) -> list[Section]:
        if not self.board.ranked:
            return []
        caption = offices_table(self.board, swing=self.swing).caption
        return [Section(_ranking(self.board), sentences(*caption, *_warnings(self.board.caveats)))]


@dataclass(frozen=True)
class HorizonsDisplay(ResultDisplay):
    """The table of entries by horizons."""

    horizons: Horizons
    swing: bool

    def summary(self) -> Summary:
        table = _shortened(horizons_table(self.horizons, swing=self.swing))
        return Summary(f"Scores by horizon: {self._title()}", tables=[table])

    def sections(self) -> list[Section]:
        view = scores_by_horizon(self.horizons.table.T, self.horizons.boards[0].metric.name)
        caption = horizons_table(self.horizons, swing=self.swing).caption
        return [
            Section(view, sentences(self._title(), *caption, *_warnings(self.horizons.caveats)))
        ]

    def _title(self) -> str:
        return _title_of(self.horizons.widest_board)


@dataclass(frozen=True)
class AblationDisplay(ResultDisplay):
    """How much worse a model gets without each feature."""

    ablation: pd.DataFrame
    model: str

    def summary(self) -> Summary:
        table = ablation_table(self.ablation, self.model)
        verdict = self.ablation.attrs["verdict"]
        notes = [note for note in table.notes if note != verdict]
        return Summary("What each feature adds", [verdict], [replace(table, notes=notes)])

    def sections(self) -> list[Section]:
        rows = self.ablation.sort_values("change", ascending=False)
        labels = rows["without"]
        if rows["office"].nunique() > 1:
            labels = labels + ", " + rows["office"]
        if rows["horizon"].nunique() > 1:
            labels = labels + ", " + rows["horizon"].map(days_out)
        dots = {"label": labels, "value": rows["change"], "is_marked": rows["significant"]}
        chart = charts.dots(f"Change in {words_for(rows['metric'].iloc[0]).name}", from_zero=True)
        caption = Caption(
            "How much worse the model is without each feature",
            "Lines are 95% intervals. A solid dot is significant at 5% among all these tests.",
            chart,
        )
        view = View(
            {"changes": caption}, {"dots": dots | {key: rows[key] for key in ("low", "high")}}
        )
        offices = ", ".join(rows["office"].unique()).title()
        facts = self.ablation.attrs
        source = sentences(offices, f"{self.model}: {facts['scope']}", *_warnings(facts["caveats"]))
        return [Section(view, source)]


def _warnings(caveats: Sequence[str]) -> list[str]:
    """Return the caveats that a chart must carry: all but background, and what to type."""
    return [caveat for caveat in caveats if not isinstance(caveat, Advice | Detail)]


def _verdict_first(table: Table, board: Board) -> Table:
    """Return a board's table, shortened, with its verdict moved from the notes to the top."""
    notes = [note for note in table.notes if note != board.verdict]
    return _shortened(replace(table, caption=[board.verdict, *table.caption], notes=notes))


def _shortened(table: Table) -> Table:
    """Return a table without its notes of background, and cut short if it is very long."""
    notes = [note for note in table.notes if not isinstance(note, Detail)]
    rows = table.rows_with_figures
    if len(rows) > _MOST_ROWS_SHOWN:
        notes.insert(
            0, f"These are {_MOST_ROWS_SHOWN} of {len(rows):,} rows. The DataFrame has all."
        )
    return replace(table, rows=rows[:_MOST_ROWS_SHOWN], notes=notes)


def _by_election(board: Board) -> View:
    """Return the lines of the top entries' scores in each election, on the board's own races.

    These may be fewer than an entry has, as with `swing`. An entry has no point in an election in
    which it lacks some of them.
    """
    metric = board.metric
    targets = targets_of(board.scored_races) if board.units == "states" else None
    scores = pd.DataFrame(index=list(board.elections))
    for row in board.compared[:MOST_SERIES]:
        tally = row.entry.within(targets, metric, board.units).tally
        for year, races in tally.scored_races(metric.column, board.elections).items():
            if races == board.scored_races[year]:
                score = metric.value(tally.entry_scores(metric, [year]).pooled)
                scores.loc[year, _marked_label(row)] = float(score)
    return scores_by_election(scores, metric.name, sentences(board.verdict, _note_on_lines(board)))


def _note_on_lines(board: Board) -> str:
    """Say which entries or points a chart with a line for each entry leaves out, if any."""
    notes = []
    if len(board.compared) > MOST_SERIES:
        notes.append(f"The top {MOST_SERIES} of {len(board.compared)} entries.")
    if board.partial or any(row.filled for row in board.rows):
        notes.append("An entry has no point where it lacks some of the races.")
    return " ".join(notes)


def _title_of(board: Board) -> str:
    return election_title(board.races.office, board.races.span(board.elections))


def _marked_label(row: Row) -> str:
    """Return an entry's name with what qualifies it, as in "mine [unverified]"."""
    return row.label + name_marks(row)


def _ranking(board: Board) -> View:
    """Return a dot for the score of each ranked entry, which serves any metric and one election."""
    metric = board.metric.name
    rows = board.ranked[:_MOST_ROWS_SHOWN]
    dots = {
        "label": [_marked_label(row) for row in rows],
        "value": [row.metrics[metric] for row in rows],
        "is_marked": [not board.tested or bool(row.tied_with_leader) for row in rows],
    }
    notes = [board.verdict]
    if board.tested:
        notes.append("A hollow dot is significantly worse than the leader.")
    if len(rows) < len(board.rows):
        notes.append(f"Shown: the top {len(rows)} ranked entries, of {len(board.rows)} in all.")
    title = f"{rows[0].label} leads on {words_for(metric).name}"
    caption = Caption(title, sentences(*notes), charts.dots(axis_title(metric), from_zero=False))
    return View({"ranking": caption}, {"dots": dots})
