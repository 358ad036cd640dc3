"""Results that list all of a race's candidates in one cell, as Wikipedia's summary tables do."""

import re

from ballotbench.readers.cells.sheet import Sheet

_BETWEEN_ENTRIES = re.compile(r"[\n;]|(?<=%),?")
_FOOTNOTE_MARK = re.compile(r"\[\w+\]")
_ENTRY = re.compile(
    r"^(?P<candidate>[^\d%]+?)(?: ?\((?P<party>[^()]+)\))?[ :]*(?P<pct>\d+(?:[.,]\d+)? ?%)?$"
)
"""As in "Ann Blue (Democratic) 53.3%". A minor candidate may lack the party or the share."""
_SHARE_WITHOUT_SIGN = re.compile(r"(\)[ :]*\d\d?(?:[.,]\d+)?)$")
_PARTY_AND_SHARE = re.compile(r"\)[ :]*\d+(?:[.,]\d+)? ?%")
_MOST_ENTRIES = 1000


def spread_candidate_lists(sheet: Sheet) -> None:
    """Give each candidate a row, if a column lists the candidates with their parties and shares.

    The new rows are numbered 7, 7.001, 7.002 and so on, so that messages name the file's row 7.
    """
    column = _column_of_lists(sheet)
    if not column:
        return
    lists = sheet.cells[column].str.replace(_FOOTNOTE_MARK, "", regex=True)
    texts = lists.str.split(_BETWEEN_ENTRIES).explode().astype("str").str.strip()
    # The other entries show that the figures are per cents, so one may lack its sign.
    texts = texts.str.replace(_SHARE_WITHOUT_SIGN, r"\1%", regex=True)
    entries = texts[texts != ""].str.extract(_ENTRY)
    is_read = entries["candidate"].notna().groupby(level=0).all()
    is_read = is_read.reindex(sheet.cells.index, fill_value=False)
    sheet.complain(~is_read, column, "is not a list such as 'Ann Blue (D) 53.3%'. Correct it.")
    sheet.check()

    sheet.notes.append(
        f"{sheet.typed(column)} is read as a list of candidates, parties and shares."
    )
    sheet.notes += sheet.by_row(entries["pct"].isna(), "a candidate is listed without a share.")
    numbers = entries.index + entries.groupby(level=0).cumcount().to_numpy() / _MOST_ENTRIES
    other_cells = sheet.cells.drop(columns=column).loc[entries.index]
    sheet.cells = other_cells.set_axis(numbers).join(entries.set_axis(numbers))


def _column_of_lists(sheet: Sheet) -> str | None:
    """Return a column in which most cells have the parties and shares of two or more candidates."""
    if sheet.find(["candidate", "party", "pct"]) or sheet.column("votes"):
        return None
    for column, cells in sheet.cells.select_dtypes("str").items():
        if (cells.str.count(_PARTY_AND_SHARE) >= 2).mean() > 0.5:
            return str(column)
    return None
