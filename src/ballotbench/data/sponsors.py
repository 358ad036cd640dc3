"""Which side a poll was taken for, from the marks that publishers put on partisan polls."""

import re

import pandas as pd

from ballotbench.core.parties import PARTY_WORDS

OTHER_SPONSOR = "other"
"""The mark of a poll that is partisan, but not known to be for the Democrat or the Republican."""

_NOT_PARTISAN = re.compile(
    r"|false|f|no?|0(\.0)?|none|null|nan|n/?a|np|[-\u2013\u2014]+|neutral|neither|both|public"
    r"|unknown|(non|not|bi)[ _-]?partisan"
)
_PARTY_IN_BRACKETS = r"\((?i:d|r|dem|rep|gop)(?:-[^)]*)?\)|\(I\)"
"""As in "Acme (D)", "Acme (R-Smith)" or, for an independent, "Acme (I)"."""


def sponsor_of(mark: str) -> str | None:
    """Return "D", "R" or `OTHER_SPONSOR` for a mark such as "DEM" or "true", and None for "no".

    A poll that both parties took together, such as "REP,DEM", is not partisan.
    """
    text = mark.strip().lower()
    if _NOT_PARTISAN.fullmatch(text):
        return None
    sides = {PARTY_WORDS[word] for word in re.findall("[a-z]+", text) if word in PARTY_WORDS}
    if len(sides) == 2:
        return None
    return sides.pop() if sides else OTHER_SPONSOR


def sponsors(*columns: pd.Series) -> pd.Series:
    """Return the `partisan` column of the `polls` table, from columns of marks with one index.

    The first column that names a side decides. A poll is for `OTHER_SPONSOR` if some column marks
    it but none names a side, and is left blank if no column marks it.
    """
    side = pd.Series(None, columns[0].index, dtype="str")
    is_marked = pd.Series(False, side.index)
    for column in columns:
        marks = column.astype("str").fillna("")
        sponsor = marks.map({mark: sponsor_of(mark) for mark in marks.unique()}).astype("str")
        side = side.fillna(sponsor.where(sponsor != OTHER_SPONSOR))
        is_marked |= sponsor.notna()
    return side.mask(is_marked & side.isna(), OTHER_SPONSOR)


def marks_in_names(pollsters: pd.Series) -> pd.Series:
    """Return the party labels in each pollster's name: "(D) (R)" for "Acme (D)/Zenith (R)"."""
    labels = pollsters.astype("str").fillna("").str.findall(_PARTY_IN_BRACKETS)
    return labels.map(" ".join)
