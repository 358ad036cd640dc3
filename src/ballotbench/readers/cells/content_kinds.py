"""What a column holds, judged by its cells and whatever its header says."""

import re
from collections.abc import Callable

import pandas as pd

_CELLS_SAMPLED = 200
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
WEEKDAY = r"(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? )"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)"  # "2024-10-31"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)(?![\d.])"  # "10/31/24"
    r"|[0-3]?\d/[0-3]?\d(?!\d)"  # "10/31"
    rf"|{_MONTH} \d|\d\d?[ -]{_MONTH}"  # "Oct 31" or "31-Oct"
)
ONLY_A_MONTH = (
    r"(?:19|20)\d\d[-/](?:0?[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/](?:19|20)\d\d"  # "2024-10"
    rf"|{_MONTH},?[- ](?:19|20)\d\d|(?:19|20)\d\d[- ]{_MONTH}"  # "Oct 2024"
)
_YEAR = r"(?:19|20)\d\d(?:\.0)?"
_DATE_OR_MONTH = re.compile(f"(?i){WEEKDAY}?(?:{_DATE})|(?:{ONLY_A_MONTH})$")
_NUMBER = re.compile("[-+\u2212<>$]?[0-9.,]*[0-9][0-9., ]*%?")


def holds_dates(cells: pd.Series) -> bool:
    """Return whether a column's cells are written dates. A serial number could be anything."""
    sample = first_cells(cells)
    return bool(sample) and all(map(_DATE_OR_MONTH.match, sample))


def holds_numbers(cells: pd.Series) -> bool:
    """Return whether most of a column's cells are numbers, so that one typo does not hide it."""
    return mostly(_NUMBER.fullmatch, first_cells(cells)) and not holds_dates(cells)


def holds_years(cells: pd.Series) -> bool:
    """Return whether every cell of a column is a year."""
    if cells.hasnans or not holds_numbers(cells):
        return False
    return bool(cells.drop_duplicates().astype("str").str.fullmatch(_YEAR).all())


def first_cells(cells: pd.Series) -> list[str]:
    """Return a column's first filled cells as text. Python tests so few faster than pandas does."""
    return [str(cell) for cell in cells.array.dropna()[:_CELLS_SAMPLED].tolist()]


def mostly(test: Callable[[str], object], texts: list[str]) -> bool:
    """Return whether more than half of the texts pass a test."""
    return sum(bool(test(text)) for text in texts) > len(texts) / 2
