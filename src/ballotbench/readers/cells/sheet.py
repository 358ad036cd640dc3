"""A user's table as it was read, how it was understood, and what is wrong with it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from ballotbench.core.errors import unknown
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.readers.cells import row_offers
from ballotbench.readers.cells.content_kinds import holds_numbers
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.notes import Routine
from ballotbench.readers.cells.row_numbers import name_rows
from ballotbench.readers.cells.units import SPECIAL
from ballotbench.readers.cells.vocabulary import HEADERS, normalise, role_of
from ballotbench.readers.offers import Offer, UnclearFile

REPEAT_MARK = "'"
"""Added to the name of a column if an earlier column has the same header."""

# These limits keep a message short enough to be read.
_MAX_ROWS_NAMED = 50
_MAX_REPEATS_NAMED = 10
_MAX_PROBLEMS_SHOWN = 10
_MAX_UNUSED_COLUMNS_SHOWN = 30
_MAX_CELL_LENGTH_SHOWN = 60

_MAX_NUMBERS_AS_LABELS = 9
_EMPTY_DECIMAL_OR_TIME = re.compile(r"\.0\b| 00:00:00")  # In "2020.0" and "2020-11-03 00:00:00".

_HEADER_LISTS = [*HEADERS.values(), *(table.columns for table in TABLES.values())]
KNOWN_HEADERS = {header.replace("_", "") for headers in _HEADER_LISTS for header in headers}
"""The headers in the vocabulary and in the data folder's tables, without their underscores."""
_PLAIN_FIGURE = re.compile(r"(dem|rep)?(share|margin|winprob|votes|pct)|sd|(lo|hi|q)\d+")
"""Headers of figures that leave nothing to guess, again without underscores."""


class _RowGroup(NamedTuple):
    """The rows of which `Sheet.by_row` has said the same kind of thing."""

    rows: pd.Index
    summary: str
    """One message for them all: that of the first row, with a count."""
    first: str
    """The message of the first row alone."""


@dataclass
class Sheet:
    """A user's table while it is being read, with a record of what the reader made of it.

    Readers add to `problems` and go on, so that the user sees many faults at once. `check` then
    raises them as one error.
    """

    name: str
    """What messages call the table, which is usually its path."""
    cells: pd.DataFrame
    """Columns have normalised names, the index is the row in the file, and blanks are missing."""
    data: Dataset
    """What the cells may refer to: the races, the nominees and the results so far."""
    hints: Hints = field(default_factory=Hints)
    headers: dict[str, str] = field(default_factory=dict)
    """Each column's header as the user typed it."""
    used: dict[str, str] = field(default_factory=dict)
    """What each column that has been read was taken to hold."""
    problems: list[str] = field(default_factory=list)
    """Faults for which the table will be refused."""
    notes: list[str] = field(default_factory=list)
    """Decisions that the user should know of, such as rows that were left out."""
    offers: list[Offer] = field(default_factory=list)
    """Hints that might get past the problems."""
    positions: dict[str, int] = field(default_factory=dict)
    """Each column's place in the file, counting from 1."""
    row_groups: dict[str, _RowGroup] = field(default_factory=dict)
    """The rows behind each message that `by_row` has written."""
    replaces_bundle: bool = False
    """Whether the user's data stand alone, so that real vote counts say nothing about them."""
    other_tables: list[Offer] = field(default_factory=list)
    """The ways to read another sheet of the same workbook, which every refusal offers."""
    publisher: str = ""
    """Whose forecasts these are, if the layout shows it."""

    # Finding columns

    def typed(self, column: str) -> str:
        """Return a column's header as the user typed it, for use in a message."""
        return self.headers.get(column, column)

    def header(self, column: str) -> str:
        """Return the text from which to work out what a column holds.

        That is the header as typed, which keeps clues such as capitals and per cent signs. If a
        hint or a publisher's layout has renamed the column, it is the new name.
        """
        was_renamed = column.rstrip(REPEAT_MARK) != normalise(self.typed(column))
        return column if was_renamed else self.typed(column)

    def find(self, names: Iterable[str]) -> list[str]:
        """Return the columns that have one of these names, in the order of the names.

        Underscores are ignored, so `win_prob` finds `winprob`. A name that two different columns
        share is refused.
        """
        column_by_key = {column.replace("_", ""): column for column in self.cells}
        columns = []
        for key in dict.fromkeys(name.replace("_", "") for name in names):
            if key not in column_by_key:
                continue
            column = column_by_key[key]
            if key + REPEAT_MARK in column_by_key:
                raise self._shared_header_error(column, column_by_key[key + REPEAT_MARK])
            columns.append(column)
        return columns

    def _shared_header_error(self, first: str, second: str) -> UnclearFile:
        """Return the error for two columns with one header, which offers to read either."""
        header = self.typed(first)
        offers = []
        for kept, other in ((first, second), (second, first)):
            if kept in self.positions and other in self.positions:
                meaning = f"The {header} in column {self.positions[kept]} is the one that is read."
                offers.append(Offer({"ignore": [f"column {self.positions[other]}"]}, meaning))
        return self.error(f"two columns are named {header!r}. Rename one.", offers)

    def column(self, holds: str) -> str | None:
        """Return the column that holds something, such as `date`, under any of its usual headers.

        Empty columns are passed over. Return None if there is no such column.
        """
        for column in self.find(HEADERS.get(holds, [holds])):
            if self.cells[column].count():
                return column
        return None

    def use(self, holds: str) -> str | None:
        """Return the column that holds something, as `column` does, and record it as used."""
        column = self.column(holds)
        if column:
            self.used[column] = holds.replace("_", " ")
        return column

    def named(self, header: str) -> str:
        """Return the column with a header that the user has named, or refuse the name."""
        # "Votes" and "Votes %" have one name, but can be told apart as they were typed.
        exact = [column for column in self.cells if self.typed(column) == header]
        columns = exact if len(exact) == 1 else self.find([normalise(header)])
        if not columns:
            raise self.error(str(unknown("column", header, map(self.typed, self.cells))))
        return columns[0]

    def text(self, holds: str) -> pd.Series:
        """Return the column that holds something as text, and record it as used.

        Blank cells are "", and so is every cell if there is no such column.
        """
        column = self.use(holds)
        cells = self.cells[column] if column else pd.Series("", self.cells.index)
        return cells.astype("str").fillna("")

    # Copies and subsets

    def part(self, chosen: pd.Series) -> Self:
        """Return a sheet of the chosen rows. Its problems and notes are recorded in this one."""
        return replace(self, cells=self.cells[chosen])

    def with_column(self, column: str, cells: pd.Series) -> Self:
        """Return a sheet with one column replaced. Its problems and notes are recorded here."""
        return replace(self, cells=self.cells.assign(**{column: cells}))

    def trial(self) -> Self:
        """Return a copy on which to try out a reading: its problems and notes are thrown away."""
        return replace(self, problems=[], notes=[], offers=[])

    def set_aside(self, unwanted: pd.Series, reason: str) -> None:
        """Remove the unwanted rows, with a note that says why. Refuse a table with no row left."""
        count = int(unwanted.sum())
        if count == 0:
            return
        rows = f"{count:,} rows from row" if count > 1 else "row"
        self.notes.append(f"Set aside {rows} {int(unwanted.idxmax())}: {reason}.")
        self.cells = self.cells[~unwanted.to_numpy()]
        if self.cells.empty:
            raise self.error(f"no row is left to read. {' '.join(self.notes)}")

    # Reporting

    @property
    def description(self) -> list[str]:
        """Lines that tell the user what each column was taken for, followed by the notes."""
        columns_by_meaning: dict[str, list[str]] = {}
        for column, meaning in self.used.items():
            columns_by_meaning.setdefault(meaning, []).append(column)
        lines = []
        for meaning, columns in columns_by_meaning.items():
            line = f"{listed([self.typed(column) for column in columns])}: {meaning}"
            lines.append(line if any(map(self._is_guessed, columns)) else Routine(line))
        unused = [self.typed(column) for column in self.cells if column not in self.used]
        if len(unused) > _MAX_UNUSED_COLUMNS_SHOWN:
            unused = [*unused[:_MAX_UNUSED_COLUMNS_SHOWN], "..."]
        if unused:
            lines.append(f"Not used: {', '.join(unused)}")
        return lines + self.notes

    def _is_guessed(self, column: str) -> bool:
        """Return whether a column was read by anything less than a hint or a usual header."""
        if column in self.hints.column or column in self.hints.value:
            return False
        key = column.replace("_", "")
        if key == "value":  # It is a usual header, but of anything.
            return True
        return key not in KNOWN_HEADERS and not _PLAIN_FIGURE.fullmatch(key)

    def error(self, message: str, offers: Iterable[Offer] = ()) -> UnclearFile:
        """Return an error whose message begins with the table's name, with any ways past it."""
        return UnclearFile(f"{self.name}: {message}", [*offers, *self.other_tables])

    def offer(self, hints: Mapping[str, Any], meaning: str) -> None:
        """Record hints that might get past a recorded problem, and what they suppose."""
        self.offers.append(Offer(hints, meaning))

    def complain(self, bad: pd.Series, column: str, fault: str) -> None:
        """Record a problem with each cell of a column for which `bad` is true.

        `fault` follows the header and the cell in the message, as in "is not a number."
        """

        cells = self.cells[column]
        if not cells.index.is_unique:
            cells = cells[~cells.index.duplicated()]

        def describe(row: int) -> str:
            cell = cells.loc[row]
            if pd.isna(cell):
                return f"{self.typed(column)} {fault}"
            return f"{self.typed(column)} {str(cell)[:_MAX_CELL_LENGTH_SHOWN]!r} {fault}"

        messages = self.by_row(bad, describe)
        self.problems += messages
        group = self.row_groups.get(messages[0]) if messages else None
        if (
            group
            and self.used.get(column) != "unit"
            and row_offers.are_many(group.rows, self.cells)
        ):
            # So many faults suggest that the column does not hold what its header seems to say.
            meaning = f"The file is read without {self.typed(column)}."
            hints = {"ignore": [self.typed(column)]}
            self.offers.append(Offer(hints, meaning, last_resort=True, fault=messages[0]))

    def by_row(self, chosen: pd.Series, text: str | Callable[[int], str]) -> list[str]:
        """Return a message such as "polls.csv, row 7: <text>" for each row that is `chosen`.

        `text` may be a function of the row's number. A fixed text gives one message for all the
        rows, and so does any text once it is part of a refusal.
        """
        is_chosen = chosen.to_numpy(dtype=bool)
        if not is_chosen.any():
            return []
        rows = chosen.index[is_chosen].unique()
        if isinstance(rows[0], str):  # A file with a column for each race is checked by header.
            more = f" Check {listed(list(rows[1:]))} too." if len(rows) > 1 else ""
            fault = text(rows[0]) if callable(text) else text  # type: ignore[arg-type]
            return [f"{self.name}, column {rows[0]}: {fault}{more}"]
        lines = [
            f"{self.name}, row {int(row)}: {text(row) if callable(text) else text}"
            for row in rows[:_MAX_ROWS_NAMED]
        ]
        first = summary = lines[0]
        # A row that was split by candidate has parts such as 7 and 7.5.
        other_rows = rows[rows.astype(int) != int(rows[0])]
        if len(other_rows):
            likeness = "Faults of this kind are also in" if callable(text) else "The same goes for"
            summary += f" {likeness} {name_rows(other_rows)}."
        if not callable(text):
            lines = [summary]
        elif len(rows) > _MAX_ROWS_NAMED:
            lines.append(f"{self.name}: {len(rows) - _MAX_ROWS_NAMED:,} more rows are like that.")
        self.row_groups.update(dict.fromkeys(lines, _RowGroup(rows, summary, first)))
        return lines

    def refuse_repeats(self, keys: pd.DataFrame, may_be: str = "") -> None:
        """Record a problem with each row whose `keys` repeat those of an earlier row.

        `may_be` is a key that the reader may have missed, such as "forecaster". If the two rows
        differ in an unused column, the user is offered that reading of it.
        """
        repeated = keys.duplicated()
        if not repeated.any():
            return
        rows = keys.index[repeated]
        row, earlier_row = rows[0], first_rows(keys)[repeated].iloc[0]
        key_values = keys[repeated].head(1).dropna(axis=1).astype(object).iloc[0]
        key_text = _EMPTY_DECIMAL_OR_TIME.sub("", " ".join(map(str, key_values)))
        pair = self.cells.loc[[earlier_row, row]].astype("str").fillna("")
        differing = [column for column in pair if pair[column].nunique() > 1]
        labels = self._labels_of_groups(keys, differing, may_be)

        if differing and self._state_has_two_races(key_text.split()):
            fix = (
                "The state has two races. Write the second as in GA-special, or add a column "
                "headed special or class."
            )
        elif labels:
            header = self.typed(labels[0])
            fix = f"They differ in {header}. Keep one kind of row, or say what that column holds."
            # A round of counting is never a missed key.
            possible_key = "" if "round" in labels[0] else may_be
            self.offers += row_offers.telling_apart(self.cells[labels[0]], header, possible_key)
        else:
            fix = "Remove one of them."
            self.offers += row_offers.keeping_one(self.cells, keys)
        others = ""
        if len(rows) > 1:
            others = f" There are also repeats in {name_rows(rows[1:], _MAX_REPEATS_NAMED)}."
        self.problems.append(
            f"{self.name}, row {int(row)}: {key_text} is also in row {int(earlier_row)}. "
            f"{fix}{others}"
        )

    def _labels_of_groups(self, keys: pd.DataFrame, columns: list[str], may_be: str) -> list[str]:
        """Return the columns that could tell rows with the same `keys` apart, the likeliest first.

        That is the one which leaves the fewest repeats, and then has the fewest distinct values.
        """
        labels = [column for column in columns if self._could_label_rows(column)]
        if may_be == "forecaster":
            # A forecaster has a row for most races, whereas a row's own code occurs once.
            most_rows = first_rows(keys).value_counts().max()
            labels = [column for column in labels if self.cells[column].nunique() <= 2 * most_rows]

        def rank(column: str) -> tuple[int, int]:
            cells = self.cells[column]
            return keys.assign(label=cells).duplicated().sum(), cells.nunique()

        return sorted(labels, key=rank)

    def _could_label_rows(self, column: str) -> bool:
        """Return whether an unread column could tell groups of rows apart, as a model's name does.

        Remarks have gaps, and numbers are figures unless they are as few as rounds of counting.
        """
        cells = self.cells[column]
        if column in self.used or cells.hasnans:
            return False
        if not holds_numbers(cells):
            return True
        return cells.nunique() <= _MAX_NUMBERS_AS_LABELS and not role_of(column, column, {})

    def _state_has_two_races(self, key_words: list[str]) -> bool:
        """Return whether these words, such as 2020 and GA, name a state with a special election.

        Two rows for that state and year are then probably its two races, and no duplicates, so the
        message about them gives different advice.
        """
        races = self.data["races"]
        specials = races[races["unit"].str.endswith(SPECIAL)]
        same_year = specials["election"].astype("str").isin(key_words)
        same_state = specials["unit"].str[:2].isin(key_words)
        return bool((same_year & same_state).any())

    def faults(self) -> tuple[list[str], list[Offer]]:
        """Return each kind of problem once, and the hints that might get past them."""
        lines: list[str] = []
        offers = list(self.offers)
        for problem in self.problems:
            group = self.row_groups.get(problem)
            line = group.summary if group else problem
            if line in lines:
                continue
            lines.append(line)
            if group:
                offers += row_offers.leaving_out(self.cells, self.headers, group.rows, group.first)
        return lines, offers + self.other_tables

    def check(self) -> None:
        """Raise the problems that have been recorded so far, if there are any."""
        problems, offers = self.faults()
        refuse(problems, offers=offers)


def first_rows(keys: pd.DataFrame) -> pd.Series:
    """Return, for each row, the index of the first row that has the same values in `keys`."""
    groups = keys.groupby(list(keys), dropna=False, sort=False).ngroup()
    return keys.index.to_series().groupby(groups.to_numpy()).transform("first")


def refuse(problems: list[str], see_all: str = "", offers: Iterable[Offer] = ()) -> None:
    """Raise the first few problems, if there are any, as one error.

    `see_all` is a sentence that tells the user how to list the others.
    """
    lines = list(dict.fromkeys(problems))
    if len(lines) > _MAX_PROBLEMS_SHOWN:
        lines = [*lines[:_MAX_PROBLEMS_SHOWN], f"There are more problems. {see_all}".strip()]
    if lines:
        raise UnclearFile("\n".join(lines), offers)
