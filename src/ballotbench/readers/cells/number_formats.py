"""Rewrite numbers such as "1.234,5", "(3)" and "45 %" in the form that `float` reads."""

from typing import Literal

import pandas as pd

from ballotbench.readers.cells.sheet import Sheet

Style = Literal["small", "whole", "any"]
"""What is known about a column's numbers, which decides how "1,234" is read.

In `small` numbers, such as shares, the comma is a decimal mark. In `whole` numbers, such as
votes, it is a thousands mark. In `any` numbers, the other cells have to show which it is.
"""

PLAIN_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"  # "-12.5" or "1e3"
_COMMA_GROUPS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"  # "1,234" or "1,234,567.8"
_POINT_GROUPS = r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"  # "1.234" or "1.234.567,8"
_SPACE_GROUPS = "[-+]?\\d{1,3}([ '\u2019]\\d{3})+([.,]\\d*)?"  # "1 234" or "1'234.5"
_SPACE_OR_APOSTROPHE = "[ '\u2019]"
# The mark in "4.5" or "4,5678". It cannot be a thousands mark, which has three digits after it.
_CLEAR_DECIMAL_MARK = r"^[-+]?\d+([.,])(?:\d\d?|\d{4,})$"
_FOOTNOTE_MARKS = "(\\[\\w+\\]|[*\u2020\u2021])+$"  # The end of "45[a]" or "45*".
_UNIT_OF_POINTS = r"(?i)\s*(%|pts?\.?|pp|points?|per ?cent)$"  # The end of "45%" or "3 pts".
_ROUGHLY = "^[~\u2248] ?"  # The start of "~600".
_FURTHER_FIGURES = (
    "([\\d%]) ?((\u00b1|\\+/-) ?[\\d.]+ ?%?|\\([-+\\d.,;% \u2013]+\\)| \\[[-+\\d.,;% \u2013]+\\])$"
)
"""The end of "47.6 +/- 4.1", "47.6 (42.6, 52.6)" and "153,778 (42.8%)"."""
_TYPESET_MINUS = "[\u2212\u2013]"
_NEGATIVE_IN_BRACKETS = r"^\((.*)\)$"  # "(3)"
_TRAILING_MINUS = r"^([\d.,]+)-$"  # "3-"
_ROWS_SEARCHED_FOR_MARKS = 1000


def plain_number_text(sheet: Sheet, column: str, style: Style) -> pd.Series:
    """Return a text column with every number in plain form, and every other cell missing.

    The plain form is the one that `float` reads, so "1.234,5" becomes "1234.5". `style` says
    whether a comma is a decimal mark (`small`), a thousands mark (`whole`), or either (`any`).
    """
    text = sheet.cells[column]
    all_plain = (text.str.fullmatch(PLAIN_NUMBER) | text.isna()).all()
    # "1.234" looks plain, but its point may be a thousands mark.
    if all_plain and (style == "small" or not text.str.fullmatch(_POINT_GROUPS).any()):
        return text

    text = _without_symbols(_first_numbers(sheet, column))
    if style == "small":
        text = text.str.replace(",", ".")
    elif style == "whole":
        text = _plain_whole_numbers(_without_space_groups(text))
    else:
        text = _plain_numbers_of_any_size(sheet, column, _without_space_groups(text))
    return text.where(text.str.fullmatch(PLAIN_NUMBER))


def _first_numbers(sheet: Sheet, column: str) -> pd.Series:
    """Return a column's cells without any figures that follow the first, and say so in a note."""
    cells = sheet.cells[column]
    text = cells.str.replace(_FURTHER_FIGURES, r"\1", regex=True)
    shortened = cells[cells.notna() & (text != cells)]
    if len(shortened):
        note = f"In {sheet.typed(column)}, only the first figure of {shortened.iloc[0]!r} is read."
        if note not in sheet.notes:
            sheet.notes.append(note)
    return text


def _without_symbols(text: pd.Series) -> pd.Series:
    """Remove footnote marks and units from numbers, and write negative ones with a plain minus."""
    if not text.dropna().str.isascii().all():
        text = text.str.normalize("NFKC").str.replace(_TYPESET_MINUS, "-", regex=True)
    text = text.str.replace(_FOOTNOTE_MARKS, "", regex=True)
    text = text.str.replace(f"{_UNIT_OF_POINTS}|{_ROUGHLY}", "", regex=True)
    text = text.str.replace(_NEGATIVE_IN_BRACKETS, r"-\1", regex=True)
    return text.str.replace(_TRAILING_MINUS, r"-\1", regex=True)


def _without_space_groups(text: pd.Series) -> pd.Series:
    """Remove the spaces or apostrophes that separate thousands, as in "1 234"."""
    is_grouped = text.str.fullmatch(_SPACE_GROUPS)
    return text.mask(is_grouped, text.str.replace(_SPACE_OR_APOSTROPHE, "", regex=True))


def _plain_whole_numbers(text: pd.Series) -> pd.Series:
    """Remove the thousands marks from a column of counts, whether they are commas or points."""
    point_grouped = text.str.fullmatch(_POINT_GROUPS)
    every_point_could_group = (point_grouped == text.str.contains(".", regex=False)).all()
    # 837.376 votes can only be thousands, but 9.000 electors may be nine.
    some_point_must_group = (point_grouped & ~text.str.endswith(".000")).any()
    points_group = _shows_decimal_comma(text) or (every_point_could_group and some_point_must_group)
    text = _from_decimal_point(text)
    if points_group:
        return text.mask(point_grouped, text.str.replace(".", "")).str.replace(",", ".")
    return text


def _plain_numbers_of_any_size(sheet: Sheet, column: str, text: pd.Series) -> pd.Series:
    """Work out whether a column's decimal mark is a point or a comma, and rewrite it to suit.

    If every number is ambiguous, as "1,234" is, the file's other columns decide. If they cannot,
    the numbers with a comma are recorded as problems.
    """
    comma_grouped = text.str.fullmatch(_COMMA_GROUPS)
    could_be_grouped = comma_grouped | text.str.fullmatch(_POINT_GROUPS)
    has_point = text.str.contains(".", regex=False)
    has_mark = has_point | text.str.contains(",", regex=False)
    marks_in_file: set[str] = set()
    if could_be_grouped.any() and (could_be_grouped == has_mark).all():
        marks_in_file = _decimal_marks_in(sheet)

    if _shows_decimal_comma(text) or marks_in_file == {","}:
        return _from_decimal_comma(text)
    commas_group = has_point.any() or (text.str.count(",") > 1).any() or marks_in_file == {"."}
    if not commas_group:
        fault = "could have a decimal comma or a thousands comma. Write it as 1234 or 1.234."
        sheet.complain(comma_grouped, column, fault)
    return _from_decimal_point(text)


def _shows_decimal_comma(text: pd.Series) -> bool:
    """Return whether any number can only be in the European style, as "4,5" and "1.234.567" are."""
    comma_is_decimal = text.str.contains(",", regex=False) & ~text.str.fullmatch(_COMMA_GROUPS)
    points_are_thousands = text.str.fullmatch(_POINT_GROUPS) & (text.str.count(r"\.") > 1)
    return bool(comma_is_decimal.any() or points_are_thousands.any())


def _decimal_marks_in(sheet: Sheet) -> set[str]:
    """Return the marks, "." or ",", that are clearly decimal marks anywhere in the first rows."""
    cells = sheet.cells.select_dtypes("str").head(_ROWS_SEARCHED_FOR_MARKS).melt()["value"]
    return set(cells.str.extract(_CLEAR_DECIMAL_MARK)[0].dropna())


def _from_decimal_point(text: pd.Series) -> pd.Series:
    """Rewrite numbers such as "1,234.5" as "1234.5"."""
    return text.mask(text.str.fullmatch(_COMMA_GROUPS), text.str.replace(",", ""))


def _from_decimal_comma(text: pd.Series) -> pd.Series:
    """Rewrite numbers such as "1.234,5" as "1234.5"."""
    ungrouped = text.mask(text.str.fullmatch(_POINT_GROUPS), text.str.replace(".", ""))
    return ungrouped.str.replace(",", ".")
