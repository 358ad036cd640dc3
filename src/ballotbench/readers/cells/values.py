"""Read a column of a sheet as numbers, shares, probabilities, grades, years or flags.

A cell that cannot be read is recorded among the sheet's problems, and comes back as missing.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.offices import all_offices
from ballotbench.offices.office import Office
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.readers.cells.number_formats import PLAIN_NUMBER, Style, plain_number_text
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import normalise
from ballotbench.readers.offers import Offer

TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
_FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")
_LETTER_GRADES = ("F", "D-", "D", "D+", "C-", "C", "C+", "B-", "B", "B+", "A-", "A", "A+")
_TOP_GRADE = 3
_FLOAT_ERROR = 1e-7
_EVEN_YEARS = range(PRESIDENTIAL_CALENDAR.elections[0], PRESIDENTIAL_CALENDAR.elections[-1] + 1, 2)

_HAS_UNIT = "^.[^(\u00b1]*[%\uff05pP]"
"""A per cent sign, or the p of "pts", "pp" or "per cent", unless it is a later figure's."""
_BOUND_SIGN = "^[<>\u2264\u2265] ?"  # The start of "<1" or "> 99".
_BOUND_IN_PER_CENT = rf"{_BOUND_SIGN}([1-9][\d.,]*)$"  # "<1" or ">99", but not "<0.01".
_OUT_OF_100 = r"(?i) ?(in|out of|/) ?100$"  # The end of "27 in 100".
_NUMERIC_GRADE = re.compile(r"[0-2]?\.\d+|[0-3](\.0*)?")  # "2.8" or "3"
_THOUSANDS_MARK_IN_YEAR = re.compile(r"(?<=^\d)[\s,.](?=\d{3}$)")  # The comma in "2,024".
_FOUR_DIGITS = re.compile(r"(?<!\d)\d{4}(?!\d)")


def is_numeric(cells: pd.Series) -> bool:
    """Return whether a column already holds numbers, as a DataFrame's can, and not text."""
    return cells.dtype.kind in "iuf"


def each_distinct(cells: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    """Apply `convert` to each cell that is not blank, calling it once for each distinct value.

    A large file has few distinct states or dates, so this is much faster than `Series.map`.
    """
    codes, distinct = pd.factorize(cells)
    # A blank cell has the code -1, which picks the None at the end.
    converted = pd.Series([*map(convert, distinct), None])
    return converted.take(codes).set_axis(cells.index)


def require(sheet: Sheet, column: str) -> None:
    """Record a problem for each blank cell in a column."""
    sheet.complain(sheet.cells[column].isna(), column, "is blank. Fill it in, or remove the row.")


def numbers(sheet: Sheet, column: str, style: Style = "any") -> pd.Series:
    """Read a column as finite numbers, with either decimal mark and any thousands mark.

    `style` says whether a comma is a decimal mark (`small`), a thousands mark (`whole`), or
    could be either (`any`).
    """
    cells = sheet.cells[column]
    if is_numeric(cells):
        values = cells.astype("float64")
    else:
        # Arrow parses text much faster than NumPy does.
        text = plain_number_text(sheet, column, style)
        values = text.astype("float64[pyarrow]").astype("float64")
    finite = np.isfinite(values)
    if finite.all():
        return values
    sheet.complain(cells.notna() & ~finite, column, "is not a number. Correct it.")
    return values.where(finite)


def counts(sheet: Sheet, column: str) -> pd.Series:
    """Read a column of counts, such as votes, and record a problem for any that is negative."""
    values = numbers(sheet, column, "whole")
    sheet.complain(values < 0, column, "is negative. Give a count of 0 or more.")
    return values


def numbers_and_unitless(sheet: Sheet, column: str) -> tuple[pd.Series, pd.Series]:
    """Return a column's numbers twice: all of them, and only those written without a unit.

    "45%" is certainly in per cent, so it is missing from the second series. The scale of a bare
    number such as "0.45" has to be inferred.
    """
    cells = sheet.cells[column]
    values = numbers(sheet, column, "small")
    if is_numeric(cells):
        return values, values
    return values, values.mask(cells.str.contains(_HAS_UNIT))


def in_fractions(bare: pd.Series, *, signed: bool = False) -> bool:
    """Return whether a column's numbers are fractions, such as 0.52, and not per cents.

    `bare` holds the numbers that were written without a sign such as %. The bulk of them decides,
    so that one mistyped cell is reported and does not rescale all the others. `signed` says that
    the numbers are margins, which can be negative or close to 0.
    """
    values = bare.to_numpy(float)
    values = values[~np.isnan(values)]
    count_over_one = (np.abs(values) > 1).sum()
    if signed:
        # Many margins in points lie within 1, so a tenth that do not are enough to show points.
        return bool(count_over_one < 0.1 * len(values))
    # Per cents seldom lie between 0.5 and 1, whereas about half of all fractions do.
    count_like_fractions = ((values > 0.5) & (values < 1)).sum()
    in_per_cent = (values >= 2).any() and count_over_one > count_like_fractions
    return not in_per_cent


def to_per_cent(values: pd.Series, bare: pd.Series, fractions: bool) -> pd.Series:
    """Return `values` in per cent: if `fractions` is true, multiply those with no unit by 100.

    `bare` is missing where a cell had a unit, as `numbers_and_unitless` returns it.
    """
    if not fractions:
        return values
    # Rounding undoes the binary error of rescaling, so that 0.52 and 52 give the same number.
    return values.mask(bare.notna(), (100 * values).round(12))


def points(
    sheet: Sheet, column: str, fractions: bool | None = None, *, tiny: bool = False
) -> pd.Series:
    """Read a column of vote shares, given as fractions or in per cent, as points from 0 to 100.

    The scale is inferred unless `fractions` states it. Among per cents, a bare number below 1 is
    reported as a stray fraction, unless `tiny` says that a share can really be that small.
    """
    values, bare = numbers_and_unitless(sheet, column)
    if fractions is None:
        if len(bare) > 1 and bare.isin([0, 1]).all():
            raise sheet.error(
                f"{sheet.typed(column)} is all 0 and 1, so it is no share. Give shares."
            )
        fractions = in_fractions(bare)
        if not fractions and not tiny:
            fault = (
                "looks like a fraction, but other rows are in per cent. Use one scale, or add %."
            )
            sheet.complain((bare > 0) & (bare < 1), column, fault)
    return _within_0_to_100(sheet, column, to_per_cent(values, bare, fractions))


def _within_0_to_100(sheet: Sheet, column: str, percentages: pd.Series) -> pd.Series:
    """Record a problem for each percentage outside 0 to 100, and return those as missing."""
    if not (percentages.min() < 0 or percentages.max() > 100):
        return percentages
    outside = (percentages < 0) | (percentages > 100 + _FLOAT_ERROR)
    fault = "is out of range. Give fractions from 0 to 1 or per cents from 0 to 100, not a mixture."
    sheet.complain(outside, column, fault)
    return percentages.mask(outside).clip(upper=100)


def probabilities(sheet: Sheet, column: str) -> pd.Series:
    """Read a column of probabilities, given as fractions or in per cent, as fractions.

    A bound such as "<1" or ">99" is read as 1% or 99%.
    """
    cells = sheet.cells[column]
    if not is_numeric(cells) and cells.str.endswith("100").any():
        cells = cells.str.replace(_OUT_OF_100, "%", regex=True)
        sheet = sheet.with_column(column, cells)
    if not is_numeric(cells) and cells.str.match(_BOUND_SIGN).any():
        sheet.notes.append(f"In {sheet.typed(column)}, a bound such as <1 is taken at the bound.")
        cells = cells.str.replace(_BOUND_IN_PER_CENT, r"\1%", regex=True)
        sheet = sheet.with_column(column, cells.str.replace(_BOUND_SIGN, "", regex=True))
    values, bare = numbers_and_unitless(sheet, column)
    fractions = in_fractions(bare)
    percentages = _within_0_to_100(sheet, column, to_per_cent(values, bare, fractions))
    rounded = (percentages / 100).round(12)
    if not fractions:
        return rounded
    # A fraction keeps all its digits, since the log loss of 1e-15 is not that of 0.
    return rounded.mask(rounded.notna() & bare.notna(), values.clip(upper=1))


def grade_points(text: object) -> float | None:
    """Return a pollster's grade as a number from 0 to 3, or None if the text is not a grade.

    Letters run in even steps from F (0) to A+ (3), and a grade such as A/B is the mean of the two.
    """
    grade = str(text).strip(" °").upper().replace("\u2212", "-").replace(",", ".")
    letters = grade.split("/")
    if all(letter in _LETTER_GRADES for letter in letters):
        steps = [_LETTER_GRADES.index(letter) for letter in letters]
        return _TOP_GRADE * sum(steps) / len(steps) / (len(_LETTER_GRADES) - 1)
    return float(grade) if _NUMERIC_GRADE.fullmatch(grade) else None


def grades(sheet: Sheet, column: str) -> pd.Series:
    """Read a column of pollsters' grades, in letters or numbers, as numbers from 0 to 3."""
    cells = sheet.cells[column]
    numeric_grades = each_distinct(cells, grade_points).astype("float64")
    fault = "is not a grade. Give a number from 0 to 3, or A+ to F."
    sheet.complain(cells.notna() & numeric_grades.isna(), column, fault)
    return numeric_grades


def elections(sheet: Sheet, column: str, *, any_office: bool = False) -> pd.Series:
    """Read a column of election years, given as years or as the dates of the elections.

    Each must be a year in which the sheet's office is elected or, with `any_office`, an even year.
    """
    cells = sheet.cells[column]
    races = sheet.data.races
    years = each_distinct(cells, year_of).astype("float64")
    invalid = cells.notna() & ~years.isin(_EVEN_YEARS if any_office else races.elections)
    if not invalid.any():
        return years
    fault = f"is not a {races.office.words.adjective} election. Give a year such as 2024"
    if races.office.has_midterms:
        sheet.complain(invalid, column, f"{fault}.")
    else:
        # A midterm year suggests that the file is about another office.
        midterm = invalid & years.isin(_EVEN_YEARS)
        sheet.complain(invalid & ~midterm, column, f"{fault}.")
        sheet.complain(midterm, column, f"{fault}, or {midterm_office_flags(sheet)}.")
        if midterm.any():
            sheet.offers += office_offers(sheet, midterm_offices())
    return years.mask(invalid)


def midterm_offices() -> list[Office]:
    """Return the offices that are also elected between presidential elections."""
    return [office for office in all_offices() if office.has_midterms]


def office_offers(sheet: Sheet, offices: Iterable[Office]) -> list[Offer]:
    """Offer to read a file as each of these offices'. A folder's file cannot choose its office."""
    if sheet.hints.from_yaml:
        return []
    return [
        Offer({"office": office.name}, f"The file is about {office.words.adjective} races.")
        for office in offices
    ]


def midterm_office_flags(sheet: Sheet) -> str:
    """Return how to choose each office that has midterms: "--office senate or --office ..."."""
    return " or ".join(sheet.hints.office_flag(office.name) for office in midterm_offices())


def year_of(cell: object) -> float | None:
    """Return the year in a cell such as "2024", "2,024" or "2024-11-05", or None if it has none.

    A cell that is a number is returned as it is. The caller checks that it is an election year.
    """
    text = _THOUSANDS_MARK_IN_YEAR.sub("", unicodedata.normalize("NFKC", str(cell)))
    as_number = text.replace(",", ".")
    if re.fullmatch(PLAIN_NUMBER, as_number):
        return float(as_number)
    years = _FOUR_DIGITS.findall(text)
    return float(years[0]) if len(years) == 1 else None


def choices(sheet: Sheet, column: str, meanings: Mapping[str, Any], fix: str) -> pd.Series:
    """Look up each cell of a column in `meanings`, whose keys are in normalised form.

    A cell that is not among them is recorded as a problem, with the advice in `fix`.
    """
    cells = sheet.cells[column]
    chosen = each_distinct(cells, lambda cell: meanings.get(normalise(cell)))
    sheet.complain(cells.notna() & chosen.isna(), column, f"is not understood. {fix}")
    return chosen


def flags(sheet: Sheet, column: str) -> pd.Series:
    """Read a column of cells such as "yes", "F" and "1" as true or false."""
    meanings = dict.fromkeys(TRUE_WORDS, True) | dict.fromkeys(_FALSE_WORDS, False)
    return choices(sheet, column, meanings, "Give true or false.")


def matching(sheet: Sheet, column: str, pattern: str) -> pd.Series:
    """Return whether the pattern occurs in each cell of a column, and None for a blank cell."""
    return each_distinct(sheet.cells[column], lambda cell: bool(re.search(pattern, str(cell))))


def offices_in(cell: object) -> list[Office]:
    """Return the offices that a cell of an office column names."""
    return [office for office in all_offices() if re.search(office.cell_pattern, str(cell))]
