"""Draw a table in LaTeX that pdfLaTeX compiles with no package. Users' text stays text."""

import re
import unicodedata

from ballotbench.core.text import printable
from ballotbench.leaderboard.advice import Advice
from ballotbench.render.tables.table import Table

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these would be read as part of the last row's end.
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
}
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdc", strict=True))
"""The LaTeX command for each of Unicode's combining accents, such as ' for the acute."""
_IN_STANDARD_FONTS = "ßæÆœŒøØłŁ\u0131\u2013\u2014\u2018\u2019\u201c\u201d"
"""The characters beyond ASCII that pdfLaTeX typesets as they are."""
_FIGURE = re.compile(r"[-+\d.,%*]*|[-+]?inf|<[\d.]+")
"""A cell that holds a figure or nothing, such as -0.17, +14%, +6..+21, 1*, inf or <0.001."""
_HYPHEN_BEFORE_HYPHEN = re.compile("-(?=-)")
"""The first hyphen of --fill, which LaTeX would otherwise join with the second into a dash."""
_SIGNS_IN_FIGURES = {
    "%": r"\%",
    "..": " to ",
    "-": "$-$",
    "<": "$<$",
    "inf": r"$\infty$",
    # A star takes no room, so that the digits stay aligned.
    "*": r"\makebox[0pt][l]{*}",
}


def draw(table: Table) -> str:
    """Return a `table` float with the caption above, and the notes in small print below."""
    lines = [r"\begin{table}[htbp]", r"\centering\small\setlength{\tabcolsep}{3pt}"]
    if caption := ". ".join(table.caption):
        lines.append(rf"\caption{{{escaped(caption)}}}")
    lines += _tabular(table)
    if small_print := _small_print(table):
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {small_print}}}")
    lines.append(r"\end{table}")
    return "\n".join(lines)


def escaped(text: str) -> str:
    """Return LaTeX that prints this text. What the standard fonts lack is spelled as (U+674E)."""
    pieces: list[str] = []
    # This normal form splits an accented letter into the letter and then its accent.
    for character in unicodedata.normalize("NFD", printable(text)):
        if character in _ACCENTS and pieces:
            pieces[-1] = f"\\{_ACCENTS[character]}{{{pieces[-1]}}}"
        elif character.isascii() or character in _IN_STANDARD_FONTS:
            pieces.append(_ESCAPES.get(character, character))
        else:
            pieces.append(f"(U+{ord(character):04X})")
    return _HYPHEN_BEFORE_HYPHEN.sub("-{}", "".join(pieces))


def _tabular(table: Table) -> list[str]:
    """Return the lines of the `tabular`. A column of nothing but figures is aligned right."""
    rows = [row.marked_texts(table.columns) for row in table.rows_with_figures]
    alignment = ""
    typeset_columns = []
    for position in range(len(table.columns)):
        texts = [row[position] for row in rows]
        if all(_FIGURE.fullmatch(text) for text in texts):
            alignment += "r"
            typeset_columns.append([_typeset_figure(text) for text in texts])
        else:
            alignment += "l"
            typeset_columns.append([escaped(text) for text in texts])

    titles = [_title(column.title) for column in table.columns]
    lines = [rf"\begin{{tabular}}{{{alignment or 'l'}}}", r"\hline"]
    lines += [" & ".join(titles) + r" \\", r"\hline"]
    for count, cells in enumerate(zip(*typeset_columns, strict=True), 1):
        if heading := table.headings.get(count - 1):
            lines.append(rf"\multicolumn{{{len(cells)}}}{{l}}{{\emph{{{escaped(heading)}}}}} \\")
        lines.append(" & ".join(cells) + r" \\")
        if count in (*table.rules, *table.gaps, *table.headings, len(rows)):
            lines.append(r"\hline")
    return [*lines, r"\end{tabular}"]


def _title(title: str) -> str:
    """Return a column's title, with its lines stacked if it has several."""
    if "\n" not in title:
        return escaped(title)
    lines = r"\\".join(escaped(line) for line in title.split("\n"))
    return rf"\shortstack[r]{{{lines}}}"


def _small_print(table: Table) -> str:
    """Return the footnotes and notes as one paragraph, without those that only say what to type."""
    sentences = [f"({mark}) {text}" for mark, text in table.footnotes.items()]
    sentences += [note for note in table.notes if note and not isinstance(note, Advice)]
    return escaped(" ".join(sentences).replace("`", ""))


def _typeset_figure(text: str) -> str:
    """Return a figure such as -5..+12% in LaTeX, with true minus signs and "to" in a range."""
    for sign, latex in _SIGNS_IN_FIGURES.items():
        text = text.replace(sign, latex)
    return text
