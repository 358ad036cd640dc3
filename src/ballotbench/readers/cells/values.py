"""A column of a sheet as numbers, shares, probabilities or units. Faults go to the sheet."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import OFFICE_NAMES, normalise

Style = Literal["small", "whole", "any"]
"""What a lone comma can be: a decimal mark, a thousands mark, or either."""

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_BOUND = "^[<>\u2264\u2265] ?"
_FOOTNOTE = "(\\[\\w+\\]|[*\u2020\u2021])+$"
_IN_POINTS = r"(?i)\s*(%|pts?\.?|pp|points?|per ?cent)$"
_COMMA_GROUPS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
_POINT_GROUPS = r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
_FLAGS = dict.fromkeys(TRUE_WORDS, True)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)

_LETTERS = ("F", "D-", "D", "D+", "C-", "C", "C+", "B-", "B", "B+", "A-", "A", "A+")


def numbers(sheet: Sheet, column: str, style: Style = "any") -> pd.Series:
    """Finite numbers, with either decimal mark and any thousands mark."""
    cells = sheet.cells[column]
    if cells.dtype.kind in "iuf":
        values = cells.astype("float64")
    else:
        text = cells
        plain = (text.str.fullmatch(_PLAIN) | text.isna()).all()
        grouped = style == "any" and text.str.fullmatch(_POINT_GROUPS).any()
        if not plain or grouped or style == "whole":
            text = _plain(sheet, column, style)
            text = text.where(text.str.fullmatch(_PLAIN))
        values = text.astype("float64[pyarrow]").astype("float64")
    if (finite := np.isfinite(values)).all():
        return values
    sheet.complain(cells.notna() & ~finite, column, "is not a number. Correct it.")
    return values.where(finite)


def _plain(sheet: Sheet, column: str, style: Style) -> pd.Series:
    text = sheet.cells[column]
    if not text.str.isascii().where(text.notna(), True).all():
        text = text.str.normalize("NFKC").str.replace("[\u2212\u2013]", "-", regex=True)
    text = text.str.replace(_FOOTNOTE, "", regex=True).str.replace(_IN_POINTS, "", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    if style == "small":
        return text.str.replace(",", ".")
    spaced = text.str.fullmatch("[-+]?\\d{1,3}([ '\u2019]\\d{3})+([.,]\\d*)?")
    text = text.mask(spaced, text.str.replace("[ '\u2019]", "", regex=True))
    commas, points = text.str.fullmatch(_COMMA_GROUPS), text.str.fullmatch(_POINT_GROUPS)
    has_comma, has_point = text.str.contains(",", regex=False), text.str.contains(".", regex=False)
    decimal_comma = (has_comma & ~commas).any() or (points & (text.str.count(r"\.") > 1)).any()
    if style == "whole":
        # 837.376 votes can only be thousands, but 9.000 electors may be nine.
        grouped = (points == has_point).all() and (points & ~text.str.endswith(".000")).any()
        text = text.mask(commas, text.str.replace(",", ""))
        decimal_comma = decimal_comma or grouped
    doubtful = style == "any" and ((commas | points) == (has_comma | has_point)).all()
    if doubtful and (commas | points).any():
        # The file's other columns may show its decimal mark.
        cells = sheet.cells.select_dtypes("str").head(1000).melt()["value"]
        marks = set(cells.str.extract(r"^[-+]?\d+([.,])(?:\d\d?|\d{4,})$")[0].dropna())
        decimal_comma, has_point = decimal_comma or marks == {","}, has_point | (marks == {"."})
    if decimal_comma:
        return text.mask(points, text.str.replace(".", "")).str.replace(",", ".")
    if style == "any" and not (has_point | (text.str.count(",") > 1)).any():
        fix = "could have a decimal comma or a thousands comma. Write it as 1234 or 1.234."
        sheet.complain(commas, column, fix)
    return text.mask(commas, text.str.replace(",", ""))


def counts(sheet: Sheet, column: str) -> pd.Series:
    values = numbers(sheet, column, "whole")
    sheet.complain(values < 0, column, "is negative. Give a count of 0 or more.")
    return values


def bare_numbers(sheet: Sheet, column: str) -> tuple[pd.Series, pd.Series]:
    """A column's numbers, and those of them that carry no per cent sign or the like."""
    cells, values = sheet.cells[column], numbers(sheet, column, "small")
    if cells.dtype.kind in "iuf":
        return values, values
    return values, values.mask(cells.str.contains("[%\uff05pP]"))


def in_fractions(bare: pd.Series, *, signed: bool = False) -> bool:
    """Whether bare numbers are fractions, and not per cents. One slip does not change that."""
    given = bare.to_numpy(float)
    given = given[~np.isnan(given)]
    over = (np.abs(given) > 1).sum()
    if signed:
        # Many a margin in points lies within 1.
        return bool(over < 0.1 * len(given))
    # Per cents seldom lie between 0.5 and 1.
    return not ((given >= 2).any() and over > ((given > 0.5) & (given < 1)).sum())


def per_cents(values: pd.Series, bare: pd.Series, fractions: bool) -> pd.Series:
    # Rounding undoes the binary error of rescaling, so that 0.52 and 52 are the same number.
    return values.mask(bare.notna(), (100 * values).round(12)) if fractions else values


def points(
    sheet: Sheet, column: str, fractions: bool | None = None, *, tiny: bool = False
) -> pd.Series:
    """Shares from 0 to 100. `tiny` says that one can be under 1%, as an interval's end can."""
    values, bare = bare_numbers(sheet, column)
    if fractions is None:
        fractions = in_fractions(bare)
        if len(bare) > 1 and bare.isin([0, 1]).all():
            raise sheet.error(
                f"{sheet.typed(column)} is all 0 and 1, so it is no share. Give shares."
            )
        fix = "looks like a fraction, but other rows are in per cent. Use one scale, or add %."
        if not fractions and not tiny:
            sheet.complain((bare > 0) & (bare < 1), column, fix)
    return _in_range(sheet, column, per_cents(values, bare, fractions))


def _in_range(sheet: Sheet, column: str, scaled: pd.Series) -> pd.Series:
    if not (scaled.min() < 0 or scaled.max() > 100):
        return scaled
    outside = (scaled < 0) | (scaled > 100 + 1e-7)
    fix = "is out of range. Give fractions from 0 to 1 or per cents from 0 to 100, not a mixture."
    sheet.complain(outside, column, fix)
    return scaled.mask(outside).clip(upper=100)


def probabilities(sheet: Sheet, column: str) -> pd.Series:
    """Probabilities from 0 to 1, given as fractions or in per cent."""
    cells = sheet.cells[column]
    if cells.dtype.kind not in "iuf" and cells.str.match(_BOUND).any():
        sheet.notes.append(f"In {sheet.typed(column)}, a bound such as <1 is taken at the bound.")
        cells = cells.str.replace(rf"{_BOUND}([1-9][\d.,]*)$", r"\1%", regex=True)
        sheet = replace(sheet, cells=cells.str.replace(_BOUND, "", regex=True).to_frame(column))
    values, bare = bare_numbers(sheet, column)
    fractions = in_fractions(bare)
    scaled = (_in_range(sheet, column, per_cents(values, bare, fractions)) / 100).round(12)
    # A fraction keeps every digit, since a log loss may turn on the last.
    return scaled.mask(scaled.notna() & bare.notna() & fractions, values.clip(upper=1))


def each_distinct(cells: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    """Convert each distinct cell once."""
    codes, distinct = pd.factorize(cells)
    converted = pd.Series([*map(convert, distinct), None])
    return converted.take(codes).set_axis(cells.index)


def grade_points(text: object) -> float | None:
    """A grade from 0 to 3: a number, or letters in even steps from F to A+. A/B is their mean."""
    grade = str(text).strip(" °").upper().replace("\u2212", "-").replace(",", ".")
    if set(letters := grade.split("/")) <= set(_LETTERS):
        return 3 * sum(map(_LETTERS.index, letters)) / len(letters) / (len(_LETTERS) - 1)
    return float(grade) if re.fullmatch(r"[0-2]?\.\d+|[0-3](\.0*)?", grade) else None


def grades(sheet: Sheet, column: str) -> pd.Series:
    found = each_distinct(sheet.cells[column], grade_points).astype("float64")
    fault = "is not a grade. Give a number from 0 to 3, or A+ to F."
    sheet.complain(sheet.cells[column].notna() & found.isna(), column, fault)
    return found


def elections(sheet: Sheet, column: str, *, any_office: bool = False) -> pd.Series:
    """Election years, given as such or as the date of the election."""
    cells, races = sheet.cells[column], sheet.data.races
    years = each_distinct(cells, year_of).astype("float64")
    every = range(PRESIDENTIAL_CALENDAR.elections[0], PRESIDENTIAL_CALENDAR.elections[-1] + 1, 2)
    bad = cells.notna() & ~years.isin(every if any_office else races.elections)
    fault = f"is not a {OFFICE_NAMES[races.office.name]} election. Give a year such as 2024"
    midterm = years.isin(every) & races.national
    sheet.complain(bad & ~midterm, column, f"{fault}.")
    offices = " or ".join(map(sheet.hints.office_flag, SHIPPED_OFFICES[1:]))
    sheet.complain(bad & midterm, column, f"{fault}, or {offices}.")
    return years.mask(bad)


def year_of(cell: object) -> float | None:
    text = re.sub(r"(?<=^\d)[\s,.](?=\d{3}$)", "", unicodedata.normalize("NFKC", str(cell)))
    if re.fullmatch(_PLAIN, text.replace(",", ".")):
        return float(text.replace(",", "."))
    years = re.findall(r"(?<!\d)\d{4}(?!\d)", text)
    return float(years[0]) if len(years) == 1 else None


def choices(sheet: Sheet, column: str, meanings: Mapping[str, Any], fix: str) -> pd.Series:
    """Cells looked up in `meanings`, whose keys are normalised."""
    cells = sheet.cells[column]
    found = each_distinct(cells, lambda cell: meanings.get(normalise(cell)))
    sheet.complain(cells.notna() & found.isna(), column, f"is not understood. {fix}")
    return found


def flags(sheet: Sheet, column: str) -> pd.Series:
    return choices(sheet, column, _FLAGS, "Give true or false.")


def require(sheet: Sheet, column: str) -> None:
    sheet.complain(sheet.cells[column].isna(), column, "is blank. Fill it in, or remove the row.")
