"""Tables that pdfLaTeX compiles with no package. Users' text stays text."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from ballotbench.core.text import cell, printable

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
_TYPESET = "ßæÆœŒøØłŁ\u0131\u2013\u2014\u2018\u2019\u201c\u201d"
_FIGURE = re.compile(r"[-+\d.,%*]*|[-+]?inf|<[\d.]+")


def escaped(text: str) -> str:
    """A character that the standard fonts lack is spelled out, as U+674E."""
    letters: list[str] = []
    for one in unicodedata.normalize("NFD", printable(text)):
        if one in _ACCENTS and letters:
            letters[-1] = f"\\{_ACCENTS[one]}{{{letters[-1]}}}"
        elif one.isascii() or one in _TYPESET:
            letters.append(_ESCAPES.get(one, one))
        else:
            letters.append(f"(U+{ord(one):04X})")
    return re.sub("-(?=-)", "-{}", "".join(letters))


def latex_table(
    records: Sequence[Mapping[str, Any]],
    caption: str = "",
    notes: Sequence[str] = (),
    rules: Sequence[int] = (),
) -> str:
    """A float with a column for each key, a rule after so many rows, and the notes beneath."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    columns = [[cell(key, record.get(key)) for record in records] for key in keys]
    figures = [all(map(_FIGURE.fullmatch, column)) for column in columns]
    typeset = [
        list(map(_figure if numeric else escaped, column))
        for column, numeric in zip(columns, figures, strict=True)
    ]
    lines = [r"\begin{table}[htbp]", r"\centering\small\setlength{\tabcolsep}{4pt}"]
    lines += [rf"\caption{{{escaped(caption)}}}"] * bool(caption)
    alignment = "".join("r" if numeric else "l" for numeric in figures)
    lines += [rf"\begin{{tabular}}{{{alignment or 'l'}}}", r"\hline"]
    for place, row in enumerate([map(escaped, keys), *zip(*typeset, strict=True)]):
        lines.append(" & ".join(row) + r" \\")
        lines += [r"\hline"] * (place in (0, *rules, len(records)))
    lines.append(r"\end{tabular}")
    if notes:
        text = escaped(" ".join(notes).replace("`", ""))
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {text}}}")
    return "\n".join([*lines, r"\end{table}"])


def _figure(text: str) -> str:
    """With true minus signs, and a star that takes no room."""
    text = text.replace("%", r"\%").replace("..", " to ").replace("-", "$-$").replace("<", "$<$")
    return text.replace("inf", r"$\infty$").replace("*", r"\makebox[0pt][l]{*}")
