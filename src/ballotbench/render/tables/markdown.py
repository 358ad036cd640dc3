"""Draw a table in Markdown. Users' text stays text."""

import re

from ballotbench.core.text import printable
from ballotbench.render.tables.table import Table, TableRow

_MARKUP = re.compile(r"[\\|<>\[\]*`&_~$]")
"""A character that Markdown could read as markup, such as the | that ends a cell."""


def draw(table: Table, *, titled: bool = False) -> str:
    """Return a table's rows as Markdown, without its caption and notes.

    There is no limit on the width, so a column is headed by its full key, as in CSV, unless
    `titled`. If any row has remarks, they fill a last column, and take the place of the rows'
    marks.
    """
    heading = [column.title if titled else column.key for column in table.columns]
    if any(_remarks(row) for row in table.rows):
        heading.append("note")
        rows = [[*row.texts(table.columns), _remarks(row)] for row in table.rows]
    else:
        rows = [row.marked_texts(table.columns) for row in table.rows]
    divider = ["---"] * len(heading)
    return "\n".join(_line(texts) for texts in [heading, divider, *rows])


def _remarks(row: TableRow) -> str:
    """Return a row's remarks as one text, with the meaning of its shade if it has one."""
    remarks = list(row.remarks)
    if row.shade and row.shade.meaning:
        remarks.append(row.shade.meaning)
    return "; ".join(remarks)


def _line(texts: list[str]) -> str:
    """Return a line of a Markdown table, with a backslash before any markup in its cells."""
    cells = [_MARKUP.sub(r"\\\g<0>", printable(text)).replace("\n", " ") for text in texts]
    return f"| {' | '.join(cells)} |"
