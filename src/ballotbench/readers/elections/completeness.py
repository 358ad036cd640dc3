"""Telling a finished count from one that lacks some votes, or that holds some of them twice.

The votes that are missing are seldom like the others: Pennsylvania without Philadelphia is over
three points more Republican. So such a count is not scored, unless the user asks for it.
"""

import re

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.text import counted, listed
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.offices.president import is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.offers import Offer

_LEAST_OF_CERTIFIED = 0.98
"""Careful sources differ by less than this, over write-ins and ballots from overseas."""
_MOST_OF_CERTIFIED = 1.1
"""Counties that add up to more than this hold some votes twice."""
_LEAST_REPORTING = 0.95
"""News sites show a finished count as ">95%", since they only estimate the whole."""
_LEAST_OF_USUAL, _LEAST_OF_USUAL_IN_A_MIDTERM = 0.8, 0.45
"""Parts of the latest vote for president. Far fewer people vote in a midterm."""
_MOST_OF_USUAL = 1.6
_LEAST_OF_USUAL_IN_A_DISTRICT, _MOST_OF_USUAL_IN_A_DISTRICT = 0.2, 2.0
"""Turnout differs far more between districts: contested ones had 0.22 to 1.82 in 1998-2024."""
_MOST_OF_USUAL_IF_SCALED = 0.01
FEWEST_CERTIFIED_VOTES = 1000
"""The oldest results for governor are points out of 100, and no counts."""
_LARGEST_UNREMARKED_GAP = 0.2
"""How far a share may be from the certified one without a note, in points."""

_REPORTING_HEADER = re.compile(
    r"report|counted|eevp|complete|(pct|percent|votes?|precincts)_in$|^in$|of_(expected|estimated)"
)
_FINISHED = r"(?i)all|complete|final|certified"
_ALL_PRECINCTS = ("precincts_total", "total_precincts", "precincts")


def part_of_certified(data: Dataset, table: pd.DataFrame) -> pd.Series:
    """Return each race's two-party vote over the certified one, or NaN if none is bundled."""
    certified = _certified(data, table)
    votes = certified["dem"] + certified["rep"]
    return (table["dem"] + table["rep"]) / votes.where(votes >= FEWEST_CERTIFIED_VOTES)


def _certified(data: Dataset, table: pd.DataFrame) -> pd.DataFrame:
    """Return the bundled result of each race in the table, and not any that the user has added."""
    outcomes = bundled(data.races.office).outcomes
    return outcomes.reindex(pd.MultiIndex.from_frame(table[RACE])).set_axis(table.index)


def keep_complete_counts(
    sheet: Sheet, table: pd.DataFrame, rows: pd.DataFrame, are_counts: bool
) -> pd.DataFrame:
    """Return the races whose count is complete, and name the others in a note.

    `table` has each race's result, and `rows` the figures that were added up to it. With the hint
    `keep_incomplete` every race is returned, and `attrs["incomplete"]` names those that are not.
    """
    races = table.reset_index(drop=True)  # A district and its state can start at the same row.
    faults = _find_faults(sheet, races, rows, are_counts)
    sheet.check()
    if not sheet.replaces_bundle:
        _note_gaps_to_certified(sheet, races[faults.isna()])
    if faults.isna().all():
        return table
    names = (races["unit"] + " " + races["election"].astype(int).astype("str"))[faults.notna()]
    listing = "; ".join(names + " " + faults.dropna())
    if sheet.hints.keep_incomplete:
        sheet.notes.append(f"Used as you asked, though not a complete count: {listing}.")
        table.attrs["incomplete"] = names.tolist()
        return table
    if sheet.hints.from_yaml:
        fix = sheet.hints.advice("keep_incomplete", "true")
    else:
        fix = "--results-keep-incomplete"
    if faults.notna().all():
        if sheet.hints.where:
            # No offer is made, or else any filter that is tried would pass for a way to read.
            raise sheet.error(
                f"no count is complete in the rows that are kept: {listing}. "
                f"Keep more rows or, to use such counts, give {fix}."
            )
        offer = Offer({"keep_incomplete": True}, "The count is used as it stands, and marked so.")
        raise sheet.error(f"no count is complete: {listing}.", [offer])
    sheet.notes.append(
        f"Left without a result, as not a complete count: {listing}. "
        f"To use such counts, give {fix}."
    )
    return table[faults.isna().to_numpy()]


def _find_faults(
    sheet: Sheet, races: pd.DataFrame, rows: pd.DataFrame, are_counts: bool
) -> pd.Series:
    """Return a clause on why each race's count is not complete, or NaN if it seems to be.

    The best evidence is the certified count, then the file's own per cent reporting, and last the
    state's usual vote. A race that lacks a Democrat or a Republican has no share to get wrong.
    """
    keys = pd.MultiIndex.from_frame(races[RACE])
    reporting = _part_reporting(sheet, rows, are_counts).reindex(keys).set_axis(races.index)
    faults = _describe(reporting, reporting.round(3) < _LEAST_REPORTING, "has {:.0%} reporting")
    if not are_counts or sheet.replaces_bundle:
        return faults

    # Only a sum of parts can have lost a county, or counted a total beside its parts.
    is_part = (rows[["county", "precinct"]] != "").any(axis=1)
    is_sum = pd.Series(keys.isin(pd.MultiIndex.from_frame(rows.loc[is_part, RACE])), races.index)
    of_usual = _part_of_usual(sheet.data, races)
    if not is_sum.any() and of_usual.max() < _MOST_OF_USUAL_IF_SCALED:
        sheet.notes.append(
            "Every state has under 1% of its usual vote, so the figures are taken to be scaled "
            "down, as to thousands. They cannot show whether a count is complete."
        )
        return faults
    of_usual = of_usual.where(is_sum | reporting.isna())
    least: Array | float = np.where(
        is_midterm(races["election"]), _LEAST_OF_USUAL_IN_A_MIDTERM, _LEAST_OF_USUAL
    )
    most, usual_vote = _MOST_OF_USUAL, "the state's usual vote for president"
    if sheet.data.races.office.has_districts:
        least, most = _LEAST_OF_USUAL_IN_A_DISTRICT, _MOST_OF_USUAL_IN_A_DISTRICT
        usual_vote = f"its part of {usual_vote}"
    is_unusual = (of_usual < least) | (is_sum & (of_usual > most))
    is_in_points = races["total"].eq(100)
    is_contested = (races["dem"] > 0) & (races["rep"] > 0) & ~is_in_points
    usual_text = "has {:.0%} of " + usual_vote
    faults = faults.fillna(_describe(of_usual, is_unusual & is_contested, usual_text))
    one_sided = _part_in_one_sided_counties(rows).reindex(keys).set_axis(races.index)
    one_sided_text = "has {:.0%} of its votes in counties that lack a nominee"
    lacks_nominee = is_contested & (one_sided > 1 - _LEAST_OF_CERTIFIED)
    faults = faults.fillna(_describe(one_sided, lacks_nominee, one_sided_text))

    of_certified = part_of_certified(sheet.data, races)
    is_scored = _certified(sheet.data, races)["actual"].notna()
    is_off = (of_certified < _LEAST_OF_CERTIFIED) | (is_sum & (of_certified > _MOST_OF_CERTIFIED))
    by_certified = _describe(of_certified, is_off & is_scored, "has {:.1%} of the certified vote")
    return by_certified.where(of_certified.notna(), faults)


def _describe(parts: pd.Series, is_faulty: pd.Series, template: str) -> pd.Series:
    """Return the template filled with each faulty race's figure, and NaN for the other races."""
    return parts[is_faulty].map(template.format).reindex(parts.index).astype("str")


def _part_of_usual(data: Dataset, races: pd.DataFrame) -> pd.Series:
    """Return each race's votes over those of the state's latest earlier vote for president.

    Earlier races for the same office are a poor guide, as they mix midterms with the other years.
    A district is compared with an equal part of its state's vote.
    """
    office = data.races.office
    past = data.presidential_outcomes if office.lean_from_president else data.outcomes
    units = races["unit"].str[:2] if office.lean_from_president else races["unit"]
    totals = past["total"].fillna(past["dem"] + past["rep"]).unstack("unit")
    by_year = totals.reindex(sorted({*totals.index, *races["election"]})).ffill().stack()
    places = pd.MultiIndex.from_arrays([races["election"], units])
    usual = by_year.reindex(places).to_numpy()
    if office.has_districts:
        districts = data.races.table.groupby(["election", "state"]).size()
        usual = usual / districts.reindex(places).to_numpy()
    return races["total"].fillna(races["dem"] + races["rep"]) / usual


def _part_in_one_sided_counties(rows: pd.DataFrame) -> pd.Series:
    """Return, by race, the part of the two parties' votes in counties with a row for only one."""
    first_round = rows[rows["round"] == rows["round"].min()]
    votes = first_round.groupby([*RACE, "county", "party"])["votes"].sum()
    is_one_sided = votes.groupby([*RACE, "county"]).transform("size") == 1
    return votes.where(is_one_sided, 0).groupby(RACE).sum() / votes.groupby(RACE).sum()


def _part_reporting(sheet: Sheet, rows: pd.DataFrame, are_counts: bool) -> pd.Series:
    """Return, by race, the part of the vote that the file says is counted, or NaN if it does not.

    Each county counts by the votes that it will have in the end. One that has reported nothing is
    taken to be of average size.
    """
    counted_part = _read_reporting(sheet).reindex(rows["row"]).set_axis(rows.index)
    rows = rows.assign(part=counted_part)[counted_part.notna() & rows["party"].notna()]
    by_race = [rows["election"], rows["unit"]]
    weights = pd.Series(1.0, rows.index)
    if are_counts:
        in_the_end = (rows["votes"] / rows["part"]).where(rows["part"] > 0)
        weights = in_the_end.fillna(in_the_end.groupby(by_race).transform("mean")).fillna(1)
    return (weights * rows["part"]).groupby(by_race).sum() / weights.groupby(by_race).sum()


def _read_reporting(sheet: Sheet) -> pd.Series:
    """Return the fraction that is counted in each row, from per cents or from precincts."""
    candidates = [column for column in sheet.cells if _REPORTING_HEADER.search(column)]
    # Votes say more than precincts do, and per cents need no second column.
    for column in sorted(candidates, key=lambda name: "precinct" in name):
        cells = sheet.cells[column].astype("str").str.strip("<>~\u2265+ ")
        numbers, bare = values.numbers_and_unitless(
            sheet.trial().with_column(column, cells), column
        )
        if column in sheet.used or numbers.isna().all():
            continue
        all_precincts = sheet.find(_ALL_PRECINCTS)
        is_count = "precinct" in column and not re.search("pct|percent", column)
        if is_count and all_precincts and bare.notna().any():
            parts = numbers / values.numbers(sheet.trial(), all_precincts[0], "whole")
        elif numbers.max() <= 100 and (not is_count or bare.isna().all() or numbers.max() == 100):
            parts = values.to_per_cent(numbers, bare, fractions=not bare.max() > 1) / 100
        else:
            continue
        is_final = cells.str.fullmatch(_FINISHED)
        unread = cells.notna() & numbers.isna() & ~is_final
        sheet.complain(unread, column, "is not a number. Correct it.")
        sheet.used[column] = "part of the vote that is counted"
        return parts.mask(is_final, 1)
    return pd.Series(np.nan, sheet.cells.index)


def _note_gaps_to_certified(sheet: Sheet, races: pd.DataFrame) -> None:
    """Note the races whose share is not the certified one, which may show a misread file."""
    shares = 100 * races["dem"] / (races["dem"] + races["rep"])
    certified = _certified(sheet.data, races)["actual"]
    differing = races.assign(share=shares, certified=certified)
    differing = differing[(shares - certified).abs() > _LARGEST_UNREMARKED_GAP]
    gaps = [
        f"{race.unit} {race.election:.0f} ({race.share:.1f} for {race.certified:.1f})"
        for race in differing.itertuples()
    ]
    if gaps:
        sheet.notes.append(
            f"The two-party share is not the certified one in {counted(len(gaps), 'race')}: "
            f"{listed(gaps)}."
        )
