"""Draw a table as plain HTML, for a notebook. Users' text stays text.

There is no script, style sheet or colour, so it looks right on GitHub and in any theme.
"""

from collections.abc import Sequence
from html import escape

from ballotbench.core.text import printable
from ballotbench.render.tables.table import Column, Table

_RULE = "border-top:1px solid #888"


def text(words: str) -> str:
    """Return text that a browser shows as it was typed."""
    # Jupyter would typeset whatever stands between two dollar signs in one run of text.
    return escape(printable(words)).replace("$", "<span>$</span>")


def paragraphs(lines: Sequence[str], *, small: bool = False) -> str:
    """Return the lines that are not empty as one paragraph, or nothing if there are none."""
    joined = "<br>".join(text(line) for line in lines if line)
    if not joined:
        return ""
    return f"<p><small>{joined}</small></p>" if small else f"<p>{joined}</p>"


def draw(table: Table) -> str:
    """Return a table with its caption above it, and its footnotes and notes beneath."""
    columns = table.columns
    lines = []
    for position, row in enumerate(table.rows_with_figures):
        has_rule = position > 0 and position in (*table.rules, *table.gaps)
        if position in table.headings:
            heading = f"<em>{text(table.headings[position])}</em>"
            style = f"text-align:left;{_RULE}"
            lines.append(f'<tr><td colspan="{len(columns)}" style="{style}">{heading}</td></tr>')
        lines.append(_row("td", row.marked_texts(columns), columns, has_rule=has_rule))
    grid = ""
    if lines:
        titles = [column.page_title or column.title.replace("\n", " ") for column in columns]
        head = _row("th", titles, columns)
        grid = f"<table><thead>{head}</thead><tbody>{''.join(lines)}</tbody></table>"
    footnotes = [f"{letter}: {meaning}" for letter, meaning in table.footnotes.items()]
    return paragraphs(table.caption) + grid + paragraphs([*footnotes, *table.notes], small=True)


def _row(
    tag: str, texts: Sequence[str], columns: Sequence[Column], *, has_rule: bool = False
) -> str:
    """Return a row of `td` or `th` cells, each aligned as its column asks."""
    cells = []
    for words, column in zip(texts, columns, strict=True):
        side = "left" if column.left_aligned else "right"
        cells.append(f'<{tag} style="text-align:{side}">{text(words)}</{tag}>')
    start = f'<tr style="{_RULE}">' if has_rule else "<tr>"
    return f"{start}{''.join(cells)}</tr>"
