"""A user's own features, as the `features` table with a row for each value."""

import re
from functools import partial

import pandas as pd

from ballotbench.data.tables import TABLES, Table
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, normalise
from ballotbench.readers.elections.plain_tables import parse_plain_table, ratings_in_words

_KEY_COLUMNS = Table({"election": "election", "unit": "unit", "date": "date"}, key=())
_HEADER_WITH_LAGS = re.compile(r"(?i)(?P<name>.+?)\s*[(\[]lags?\b[\s:=]*(?P<lags>.*)[)\]]")
"""As in "Past margin (lags 1 2)", which declares a feature made from earlier results."""
_LIST_OF_LAGS = r"([1-9]\d?(\.0)?\b([\s,;+&]|and)*)+"
"""As in "1 2", "1, 2" and "1 and 2"."""
_PANDAS_INDEX = "unnamed_1"
"""The first column, if it has no header, as when pandas saves its index."""


def parse_long_features(sheet: Sheet) -> pd.DataFrame:
    """Return the `features` table, from a file that has the columns `name` and `value`.

    An optional column, `lags`, declares a feature that is made from earlier results, by listing how
    many elections back they lie.
    """
    rows = parse_plain_table(sheet, "features", TABLES["features"])
    rows["name"] = values.each_distinct(rows["name"], normalise)
    if "lags" in rows:
        rows["lags"] = values.each_distinct(rows["lags"], partial(_parse_lags, sheet))
    return rows


def parse_wide_features(sheet: Sheet) -> pd.DataFrame:
    """Return the `features` table, from a file with a column for each feature.

    A column that cannot be read is left out with a note, so that it blocks no other.
    """
    row_keys = parse_plain_table(sheet, "features", _KEY_COLUMNS)
    sheet.refuse_repeats(row_keys.dropna())
    not_features = {*sheet.used, *sheet.find(HEADERS["unit"]), _PANDAS_INDEX}
    rows_by_feature = {}
    for column in sheet.cells:
        if column in not_features:
            continue
        with_lags = _HEADER_WITH_LAGS.fullmatch(sheet.typed(column))
        # The second column of the same name has an apostrophe added to it.
        name = normalise(with_lags["name"]) if with_lags else column.rstrip("'")
        if name in rows_by_feature:
            raise sheet.error(f"two columns are named {name!r}. Rename or remove one.")
        numbers = _read_feature(sheet, column, name)
        if numbers is not None:
            lags = _parse_lags(sheet, with_lags["lags"]) if with_lags else None
            rows = row_keys.assign(name=name, value=numbers, lags=lags)
            rows_by_feature[name] = rows[numbers.notna()]
    if not rows_by_feature:
        raise sheet.error(f"there is no feature. Add a column of numbers. {' '.join(sheet.notes)}")
    return pd.concat(rows_by_feature.values())


def _read_feature(sheet: Sheet, column: str, name: str) -> pd.Series | None:
    """Return a column of numbers or of ratings as numbers, or None with a note if it is neither."""
    cells = sheet.cells[column]
    # Faults are collected on a copy, so that they cost only this column and not the whole file.
    trial = sheet.trial()
    ratings = ratings_in_words(sheet, column)
    if ratings.count() > cells.count() / 2:
        not_a_rating = cells.notna() & ratings.isna()
        trial.complain(not_a_rating, column, "is no rating. Give one such as Lean D.")
        numbers = ratings
        meaning = "a rating, from -3 for Safe R to 3 for Safe D"
    else:
        numbers = values.numbers(trial, column)
        meaning = name

    if numbers.isna().all():
        sheet.notes.append(f"The column {name} is not used. It has no numbers.")
        return None
    if trial.problems:
        sheet.notes.append(f"The column {name} is not used. {trial.problems[0]}")
        return None
    sheet.used[column] = meaning
    if blanks := numbers.isna().sum():
        sheet.notes.append(f"{blanks:,} row(s) give no value for {name}.")
    return numbers


def _parse_lags(sheet: Sheet, text: object) -> str:
    """Return a list of lags such as "1 and 2" in the form that is stored, which is "1 2"."""
    if not re.fullmatch(_LIST_OF_LAGS, str(text).strip()):
        fix = "List how many elections back each result lies, as in 1 2."
        raise sheet.error(f"the lags {str(text)[:60]!r} cannot be read. {fix}")
    return " ".join(re.findall(r"[1-9]\d?", str(text)))
