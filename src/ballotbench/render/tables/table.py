"""The description of a table, which says what it holds and not how a medium lays it out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ballotbench.core.text import cell, is_missing, printable

Record = Mapping[str, Any]
"""The values of one row, by the keys of the columns."""


@dataclass(frozen=True)
class Column:
    """One column of a table."""

    key: str
    """The name of its values in a row."""
    title: str
    """It may hold line breaks, which keep the column narrow."""
    format: Callable[[Any], str] | None = None
    """It turns a value into text. By default a number gets the digits that its key calls for."""
    left_aligned: bool = False
    fold_at: int | None = None
    """A terminal folds its text at this width and no other, however little room there is."""
    page_title: str = ""
    """A longer title for a page, if the usual one is abbreviated to fit a terminal."""
    hint: str = ""
    """What the column means, which a page shows when the reader points at the title."""

    def text(self, value: Any) -> str:
        """Return a value of this column as text, which is empty if the value is missing."""
        if self.format is None or is_missing(value):
            return cell(self.key, value)
        return printable(self.format(value))

    def width(self, texts: Iterable[str]) -> int:
        """Return the number of characters that the title and these cells need."""
        widest = max(map(len, [*self.title.split("\n"), *texts]))
        return min(widest, self.fold_at or widest)


class Shade(NamedTuple):
    """A kind of row that a page sets apart by its look."""

    name: str
    """The row's CSS class."""
    meaning: str = ""
    """The same in words, for Markdown, which has neither shading nor rules."""


@dataclass(frozen=True)
class TableRow:
    """One row of a table, with what qualifies it both in short `marks` and in full `remarks`.

    The terminal and LaTeX have little room, so they show the marks, which the table's notes and
    footnotes explain. Markdown and the page show the remarks.
    """

    values: Record
    marks: Mapping[str, str] = field(default_factory=dict)
    """Text to put after a value, such as a star or a footnote's letter, by the column's key."""
    remarks: Sequence[str] = ()
    shade: Shade | None = None
    footnote_only: bool = False
    """Whether it has no figures, and so needs no row where the footnotes are shown."""

    def texts(self, columns: Sequence[Column]) -> list[str]:
        """Return the row's values in these columns as text."""
        return [column.text(self.values.get(column.key)) for column in columns]

    def marked_texts(self, columns: Sequence[Column]) -> list[str]:
        """Return the row's values in these columns as text, each followed by its mark."""
        marks = [self.marks.get(column.key, "") for column in columns]
        return [text + mark for text, mark in zip(self.texts(columns), marks, strict=True)]


@dataclass(frozen=True)
class Table:
    """Columns and rows, with the rules between them and the text around them."""

    columns: Sequence[Column]
    rows: Sequence[TableRow]
    caption: Sequence[str] = ()
    """The lines above the table."""
    rules: Sequence[int] = ()
    """A rule is drawn after so many rows, unless that is at the top or the bottom."""
    gaps: Sequence[int] = ()
    """The rows are set apart after so many, by a blank line or else by a rule."""
    headings: Mapping[int, str] = field(default_factory=dict)
    """The words that introduce the next rows, by the number of rows that come before them."""
    footnotes: Mapping[str, str] = field(default_factory=dict)
    """What each letter among the rows' marks stands for."""
    notes: Sequence[str] = ()
    """The paragraphs beneath the table."""

    @classmethod
    def of_records(
        cls, records: Sequence[Record], titles: Mapping[str, str] | None = None, **parts: Any
    ) -> Self:
        """Describe plain records, with a column for each key. `parts` sets the other fields.

        If `titles` is given, its keys choose the columns. A column of text is aligned to the left.
        """
        titles = titles or {key: key for key in keys_of(records)}
        columns = []
        for key, title in titles.items():
            holds_text = any(isinstance(record.get(key), str) for record in records)
            columns.append(Column(key, title, left_aligned=holds_text))
        return cls(columns, [TableRow(record) for record in records], **parts)

    @property
    def rows_with_figures(self) -> list[TableRow]:
        """The rows that are drawn where the footnotes are shown too."""
        return [row for row in self.rows if not row.footnote_only]


def keys_of(records: Sequence[Record]) -> list[str]:
    """Return the keys that any of the records has, in the order in which they first appear."""
    return list(dict.fromkeys(key for record in records for key in record))
