"""A user's table as it was read, how it was understood, and what is wrong with it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, Self

import pandas as pd

from ballotbench.core.errors import unknown
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.units import SPECIAL
from ballotbench.readers.cells.vocabulary import HEADERS, normalise
from ballotbench.readers.offers import Offer, UnclearFile

REPEAT_MARK = "'"
"""Added to the name of a column if an earlier column has the same header."""

# These limits keep a message short enough to be read.
_MAX_ROWS_NAMED = 50
_MAX_PROBLEMS_SHOWN = 10
_MAX_UNUSED_COLUMNS_SHOWN = 30
_MAX_CELL_LENGTH_SHOWN = 60

_EMPTY_DECIMAL_OR_TIME = re.compile(r"\.0\b| 00:00:00")  # In "2020.0" and "2020-11-03 00:00:00".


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
                raise self.error(f"two columns are named {self.typed(column)!r}. Rename one.")
            columns.append(column)
        return columns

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
        columns = self.find([normalise(header)])
        if not columns:
            raise self.error(str(unknown("column", header, map(self.typed, self.cells))))
        return columns[0]

    def nearest(self, name: str) -> str:
        """Return the header that is spelt most like a name, to suggest it in a message.

        Return the placeholder "HEADER" if none is close.
        """
        matches = get_close_matches(name, list(self.cells), n=1)
        return self.typed(matches[0]) if matches else "HEADER"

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
        self.notes.append(f"Set aside {rows} {unwanted.idxmax()}: {reason}.")
        self.cells = self.cells[~unwanted.to_numpy()]
        if self.cells.empty:
            raise self.error(f"no row is left to read. {' '.join(self.notes)}")

    # Reporting

    @property
    def description(self) -> list[str]:
        """Lines that tell the user what each column was taken for, followed by the notes."""
        headers_by_meaning: dict[str, list[str]] = {}
        for column, meaning in self.used.items():
            headers_by_meaning.setdefault(meaning, []).append(self.typed(column))
        lines = [f"{listed(headers)}: {meaning}" for meaning, headers in headers_by_meaning.items()]
        unused = [self.typed(column) for column in self.cells if column not in self.used]
        if len(unused) > _MAX_UNUSED_COLUMNS_SHOWN:
            unused = [*unused[:_MAX_UNUSED_COLUMNS_SHOWN], "..."]
        if unused:
            lines.append(f"Not used: {', '.join(unused)}")
        return lines + self.notes

    def error(self, message: str, offers: Iterable[Offer] = ()) -> UnclearFile:
        """Return an error whose message begins with the table's name, with any ways past it."""
        named_offers = [replace(offer, file=self.name) for offer in offers]
        return UnclearFile(f"{self.name}: {message}", named_offers)

    def offer(self, hints: Mapping[str, Any], meaning: str) -> None:
        """Record hints that might get past a recorded problem, and what they suppose."""
        self.offers.append(Offer(hints, meaning, self.name))

    def complain(self, bad: pd.Series, column: str, fault: str) -> None:
        """Record a problem with each cell of a column for which `bad` is true.

        `fault` follows the header and the cell in the message, as in "is not a number."
        """

        def describe(row: int) -> str:
            cell = self.cells.loc[[row], column].iloc[0]
            if pd.isna(cell):
                return f"{self.typed(column)} {fault}"
            return f"{self.typed(column)} {str(cell)[:_MAX_CELL_LENGTH_SHOWN]!r} {fault}"

        self.problems += self.by_row(bad, describe)

    def by_row(self, chosen: pd.Series, text: str | Callable[[int], str]) -> list[str]:
        """Return a message such as "polls.csv, row 7: <text>" for each row that is `chosen`.

        `text` may be a function of the row's number. After the first few rows, one message
        counts the others.
        """
        is_chosen = chosen.to_numpy(dtype=bool)
        if not is_chosen.any():
            return []
        rows = chosen.index[is_chosen].unique()
        lines = [
            f"{self.name}, row {row}: {text(row) if callable(text) else text}"
            for row in rows[:_MAX_ROWS_NAMED]
        ]
        not_named = len(rows) - _MAX_ROWS_NAMED
        if not_named > 0:
            lines.append(f"{self.name}: {not_named:,} more rows are like that one.")
        return lines

    def refuse_repeats(self, keys: pd.DataFrame, may_be: str = "") -> None:
        """Record a problem with each row whose `keys` repeat those of an earlier row.

        `may_be` is a key that the reader may have missed, such as "forecaster". If the two rows
        differ in an unused column, the message suggests that the column holds it.
        """
        repeated = keys.duplicated()
        if not repeated.any():
            return
        earlier_rows = first_rows(keys)[repeated]

        def describe(row: int) -> str:
            key_values = keys.loc[[row]].dropna(axis=1).astype(object).iloc[0]
            key_text = _EMPTY_DECIMAL_OR_TIME.sub("", " ".join(map(str, key_values)))
            earlier_row = earlier_rows.loc[[row]].iloc[0]
            if self._state_has_two_races(key_text.split()):
                fix = (
                    "The state has two races. Write the second as in GA-special, or add a column "
                    "headed special or class."
                )
            else:
                fix = self._advice_on_repeat(earlier_row, row, may_be)
            return f"{key_text} is also in row {earlier_row}. {fix}"

        self.problems += self.by_row(repeated, describe)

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

    def _advice_on_repeat(self, earlier_row: int, row: int, possible_key: str) -> str:
        """Return advice for the user on two rows that seem to be duplicates.

        If they differ in a column that was not read, that column may tell them apart, as the name
        of a model would. `possible_key` is what it might hold, such as "forecaster", or is empty.
        """
        pair = self.cells.loc[[earlier_row, row]].astype("str")
        unused = [column for column in pair if column not in self.used]
        differing = [column for column in unused if pair[column].nunique() > 1]
        if not differing:
            return "Remove one of them."
        # The column with the fewest distinct values is the likeliest to label groups of rows.
        label = min(differing, key=lambda column: self.cells[column].nunique())
        header = self.typed(label)
        sentences = [f"They differ in {header}."]
        if possible_key and "round" not in label:  # A round of counting is never a missed key.
            name_it = self.hints.advice("column", possible_key, header)
            sentences.append(f"If that names a {possible_key}, give {name_it}.")
        filter_by_it = self.hints.advice("where", header, "VALUE")
        sentences.append(f"To keep only some rows, give {filter_by_it}.")
        return " ".join(sentences)

    def check(self) -> None:
        """Raise the problems that have been recorded so far, if there are any."""
        refuse(self.problems, offers=self.offers)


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
