"""Recognising the columns and the election of a file of results by the shares that they give.

Every column of numbers, and every pair of them, is turned into two-party shares and compared with
the bundled results. A match is only offered to the user, and no bundled figure enters the result.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.data.dataset import bundled
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, nominees_of
from ballotbench.readers.elections import row_parties, row_units
from ballotbench.readers.elections.likely_columns import number_columns, read_numbers
from ballotbench.readers.offers import Offer

_LARGEST_GAP = 0.5
"""In points. Rounding and late ballots move a share less than this, and another election more."""
_FEWEST_RACES = 5
_RACES_SAMPLED = 80
_MOST_LABELS_OF_SIDES = 300
_MOST_OFFERS = 2
_FIGURE_HINTS = {"dem", "rep", "dem_margin", "rep_margin", "votes", "pct", "actual"}
_MEANINGS = {
    "dem": "is the Democrat's result",
    "rep": "is the Republican's result",
    "dem_margin": "is the Democrat's lead",
    "rep_margin": "is the Republican's lead",
    "votes": "holds each candidate's votes",
    "pct": "holds each candidate's share",
    "party": "gives the parties",
    "candidate": "names the candidates",
}


class _Readings(NamedTuple):
    """Ways to read a file's columns, and the Democrat's two-party shares that each gives."""

    races: pd.MultiIndex
    columns: list[dict[str, str]]
    """For each reading, which column holds what, as in the hint `column`."""
    shares: Array
    """(races, readings)"""


def matching_elections(sheet: Sheet) -> list[int]:
    """Return the elections whose results a file without years holds, the latest first.

    The latest is the likeliest to be meant, since earlier ones are often given for comparison.
    """
    readings = _possible_readings(sheet, pd.Series(0, sheet.cells.index))
    if readings is None:
        return []
    certified = bundled(sheet.data.races.office).outcomes["actual"].unstack("election")
    by_year = certified.reindex(readings.races.get_level_values("unit"))
    return [int(year) for year in by_year.columns[::-1] if _matches(readings, by_year[year])]


def offers_of_matching_columns(sheet: Sheet, years: pd.Series) -> list[Offer]:
    """Offer the columns that give the certified shares of each row's election, closest first."""
    readings = _possible_readings(sheet, years)
    if readings is None:
        return []
    certified = bundled(sheet.data.races.office).outcomes["actual"].reindex(readings.races)
    offers = []
    for columns in _matches(readings, certified)[:_MOST_OFFERS]:
        headers = {holds: sheet.typed(column) for holds, column in columns.items()}
        clauses = " and ".join(f"{header} {_MEANINGS[holds]}" for holds, header in headers.items())
        offers.append(Offer({"column": headers}, f"{clauses}, as the certified shares suggest."))
    return offers


def refuse_misread_results(sheet: Sheet, table: pd.DataFrame, years: pd.Series) -> None:
    """Refuse results that are not the certified ones, if another reading of the file gives those.

    Other columns may be the ones that were meant, or a file with no years may be of another
    election. Figures that match nothing are the user's own, and are let through.
    """
    races = pd.MultiIndex.from_frame(table[["election", "unit"]])
    certified = bundled(sheet.data.races.office).outcomes["actual"].reindex(races).to_numpy()
    gaps = (100 * table["dem"] / (table["dem"] + table["rep"]) - certified).abs().dropna()
    if len(gaps) < _FEWEST_RACES or gaps.median() < _LARGEST_GAP or sheet.replaces_bundle:
        return
    fault = f"as it is read, its shares are typically {gaps.median():.1f} from the certified ones"
    if not names_figure_columns(sheet) and (offers := offers_of_matching_columns(sheet, years)):
        read = {sheet.typed(column) for column in sheet.used}
        headers = {header for offer in offers for header in offer.hints["column"].values()}
        if unread := sorted(headers - read):
            meaning = "The columns that were read are the ones that are meant."
            offers.append(Offer({"ignore": unread}, meaning, last_resort=True))
            raise sheet.error(
                f"{fault}, which {listed(unread)} would give. Name the columns.", offers
            )
    if not sheet.column("election") and (elections := matching_elections(sheet)):
        year = int(years.iloc[0])
        if year not in elections:
            meaning = f"The file stands for {year} all the same."
            raise sheet.error(
                f"{fault} of {year}, and are those of {elections[0]}. Give the results of {year}.",
                [Offer({"value": {"election": year}}, meaning)],
            )


def names_figure_columns(sheet: Sheet) -> bool:
    """Return whether the user has said which columns hold the results."""
    return not _FIGURE_HINTS.isdisjoint(sheet.hints.column)


def _matches(readings: _Readings, certified: pd.Series) -> list[dict[str, str]]:
    """Return the readings that are close to the certified share in most of their races."""
    gaps = np.abs(readings.shares - certified.to_numpy(float)[:, None])
    close_counts = (gaps < _LARGEST_GAP).sum(axis=0)
    race_counts = np.isfinite(readings.shares).sum(axis=0)
    matching = np.flatnonzero((close_counts >= _FEWEST_RACES) & (close_counts > race_counts / 2))
    # Among readings that are about equally close, the order in which they were listed decides.
    by_gap = sorted(matching, key=lambda place: np.nanmedian(gaps[:, place]).round(1))
    return [readings.columns[place] for place in by_gap]


def _possible_readings(sheet: Sheet, years: pd.Series) -> _Readings | None:
    """Return every reading of the unused columns of numbers, or None if there are too few races."""
    trial = replace(sheet.trial(), used={})
    try:
        units = row_units.units(trial, parts=True)
    except UserError:
        return None
    if sheet.data.races.office.has_districts:
        units = units.where(units.str.contains("-"), units + "-1")  # A seat at large.
    figures = read_numbers(sheet, number_columns(trial))
    if figures.empty or units.nunique() < _FEWEST_RACES:
        return None
    # Counts come before shares, since they also show whether a result is complete.
    figures = figures[figures.max().gt(100).sort_values(ascending=False, kind="stable").index]
    race_keys = [years[sheet.cells.index].rename("election"), units.rename("unit")]
    sums = figures.groupby(race_keys).sum(min_count=1)
    sums = sums.iloc[:: 1 + len(sums) // _RACES_SAMPLED]
    with np.errstate(divide="ignore", invalid="ignore"):
        readings = [*_long_readings(sheet, figures, race_keys, sums.index), *_wide_readings(sums)]
    columns, shares = zip(*readings, strict=True)
    return _Readings(sums.index, list(columns), np.column_stack(shares))


def _wide_readings(sums: pd.DataFrame) -> Iterator[tuple[dict[str, str], Array]]:
    """Yield each pair of columns as the two parties', and each column as a share or a margin."""
    arrays = {str(column): cells.to_numpy(float) for column, cells in sums.items()}
    for dem_column, dem in arrays.items():
        for rep_column, rep in arrays.items():
            if dem_column != rep_column:
                yield {"dem": dem_column, "rep": rep_column}, 100 * dem / (dem + rep)
    for column, figures in arrays.items():
        points = 100 * figures if sums[column].abs().median() < 1 else figures
        yield {"dem": column}, points
        yield {"rep": column}, 100 - points
        yield {"dem_margin": column}, 50 + points / 2
        yield {"rep_margin": column}, 50 - points / 2


def _long_readings(
    sheet: Sheet, figures: pd.DataFrame, race_keys: list[pd.Series], races: pd.Index
) -> Iterator[tuple[dict[str, str], Array]]:
    """Yield each column as the figure of its row's candidate, by each column that names sides."""
    nominees = {} if sheet.data.races.office.nominees_by_race else nominees_of(sheet.data)
    texts = sheet.cells.select_dtypes("str")
    for label_column, cells in texts.filter(
        sheet.find(HEADERS["party"])[:1] or list(texts)
    ).items():
        if not 2 <= cells.nunique() <= _MOST_LABELS_OF_SIDES:
            continue
        sides = row_parties.sides(sheet, str(label_column), nominees)
        if sides.nunique() < 2:
            continue
        # A side's strongest label stands for it, as a minor candidate may share a nominee's name.
        by_label = figures.groupby([sides, *race_keys, cells]).sum(min_count=1)
        by_side = by_label.groupby(level=[0, 1, 2]).max()
        dem, rep = (by_side.reindex([side], level=0).droplevel(0).reindex(races) for side in "DR")
        is_known = label_column in (sheet.column("party"), sheet.column("candidate"))
        kind = "party" if row_parties.sides(sheet, str(label_column), {}).count() else "candidate"
        labels = {} if is_known else {kind: str(label_column)}
        for column, shares in (100 * dem / (dem + rep)).items():
            holds = "votes" if figures[column].max() > 100 else "pct"
            yield {holds: str(column), **labels}, shares.to_numpy(float)
