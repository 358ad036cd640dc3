"""A column of a sheet as numbers, shares, probabilities or units. Faults go to the sheet."""

import functools
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from ballotbench.data.sheet import Sheet, normalise
from ballotbench.data.unit_names import find_unit, parse_unit
from ballotbench.errors import UserError

Style = Literal["small", "whole", "any"]
"""What a lone comma can be: a decimal mark, a thousands mark, or either."""

UNIT_HEADERS = (
    "unit", "state", "state_name", "state_abbr", "state_abbrev", "state_abb", "state_po",
    "state_code", "abbreviation", "abbr", "abbrev", "postal", "location", "location_name",
    "geographic_name", "geography", "state_fips", "fips", "st",
)  # fmt: skip
ELECTION_HEADERS = ("election", "year", "cycle", "election_year")

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_IN_POINTS = r"(?i)\s*(%|pts?\.?|pp|points?|per ?cent)$"
_COMMA_GROUPS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
_POINT_GROUPS = r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
_FLAGS = dict.fromkeys(TRUE_WORDS, True)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)


def numbers(sheet: Sheet, column: str, style: Style = "any") -> pd.Series:
    """Finite numbers, with either decimal mark and any thousands mark."""
    cells = sheet.cells[column]
    if cells.dtype.kind in "iuf":
        values = cells.astype("float64")
    else:
        text = cells
        if not (text.str.fullmatch(_PLAIN) | text.isna()).all() or style == "whole":
            text = _plain(sheet, column, style)
        values = text.where(text.str.fullmatch(_PLAIN)).astype("float64[pyarrow]").astype("float64")
    finite = np.isfinite(values)
    sheet.complain(cells.notna() & ~finite, column, "is not a number. Correct it.")
    return values.where(finite)


def _plain(sheet: Sheet, column: str, style: Style) -> pd.Series:
    text = sheet.cells[column]
    if not text.str.isascii().where(text.notna(), True).all():
        text = text.str.normalize("NFKC").str.replace("[\u2212\u2013]", "-", regex=True)
    text = text.str.replace(_IN_POINTS, "", regex=True).str.replace(
        r"^\((.*)\)$", r"-\1", regex=True
    )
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


def marked_as_points(sheet: Sheet, column: str) -> pd.Series:
    """Which cells carry a per cent sign or the like."""
    cells = sheet.cells[column]
    if cells.dtype.kind in "iuf":
        return pd.Series(False, index=cells.index)
    return cells.str.contains("(?i)[%\uff05p]")


def points(
    sheet: Sheet, column: str, fractions: bool | None = None, *, tiny: bool = False
) -> pd.Series:
    """Shares from 0 to 100. Unless told, a column is fractions if most of it is 1 or less.

    `tiny` says that a share can be under 1%, as the end of an interval can.
    """
    values, marked = numbers(sheet, column, "small"), marked_as_points(sheet, column)
    bare = values.mask(marked)
    if fractions is None:
        fractions = ((bare > 0) & (bare <= 1)).sum() > (bare > 1).sum()
        fix = "looks like a fraction, but other rows are in per cent. Use one scale, or add %."
        sheet.complain((bare > 0) & (bare < 1) & (not fractions and not tiny), column, fix)
    return _within(sheet, column, values, ~marked & fractions, 100)


def probabilities(sheet: Sheet, column: str) -> pd.Series:
    """Probabilities from 0 to 1, given as fractions or in per cent."""
    values, marked = numbers(sheet, column, "small"), marked_as_points(sheet, column)
    bare = values.mask(marked)
    # One slip among fractions must not turn the rest into per cents, where 0.5 to 1 is rare.
    per_cent = bare.max() >= 2 and (bare > 1).sum() > bare.between(0.5, 1, "neither").sum()
    return _within(sheet, column, values, ~marked & (not per_cent), 1)


def _within(
    sheet: Sheet, column: str, values: pd.Series, fractions: pd.Series, top: int
) -> pd.Series:
    outside = (values < 0) | (values > np.where(fractions, 1 + 1e-9, 100 + 1e-7))
    fix = "is out of range. Give fractions from 0 to 1 or per cents from 0 to 100, not a mixture."
    sheet.complain(outside, column, fix)
    scaled = (values * top).where(fractions, values / (100 / top))
    # Rounding undoes the binary error of rescaling, so that 0.52 and 52 are the same number.
    scaled = scaled.mask(fractions == (top == 100), scaled.round(12))
    return scaled.mask(outside).clip(upper=top)


def each_distinct(cells: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    """Convert each distinct cell once."""
    codes, distinct = pd.factorize(cells)
    converted = pd.Series([*map(convert, distinct), None])
    return converted.take(codes).set_axis(cells.index)


def units(sheet: Sheet, column: str) -> pd.Series:
    cells = sheet.cells[column]
    found = each_distinct(cells, find_unit).astype("str")

    @functools.cache
    def explain(text: object) -> str:
        try:
            return parse_unit(text)
        except UserError as error:
            return str(error)

    unknown = cells.notna() & found.isna()
    sheet.problems += sheet.by_row(unknown, lambda row: explain(cells.loc[[row]].iloc[0]))
    return found


def elections(sheet: Sheet, column: str) -> pd.Series:
    """Election years, given as such or as the date of the election."""
    cells = sheet.cells[column]
    years = each_distinct(cells, _year).astype("float64")
    bad = cells.notna() & ~(years.between(1788, 2200) & (years % 4 == 0))
    sheet.complain(bad, column, "is not a presidential election. Give a year such as 2024.")
    return years.mask(bad)


def _year(cell: object) -> float | None:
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


def unit_column(sheet: Sheet) -> str | None:
    """The column that names the units: by its header, or else by what it holds."""
    named = sheet.find(UNIT_HEADERS)
    for column in [*named, *sheet.cells.select_dtypes("str")]:
        sample = sheet.cells[column].dropna().head(200).astype("str")
        known = sample.map(find_unit).notna() & (column in named or sample.str.contains("[A-Za-z]"))
        if len(sample) and known.mean() > 0.5:
            return str(column)
    return named[0] if named else None
