"""A file of results, wide or long, as one row for each figure of votes.

Each row has its place (`election`, `unit`, `round` and the `PLACE_PARTS`) and these columns:

    recipient    Whose votes they are: D, R, a name, `INDEPENDENT`, `OTHERS` or `TOTAL`.
    votes        A count, or a share in points.
    party        D or R, for a candidate of one of the two parties.
    stands_for   D or R, for a known nominee of that side, who may be an independent.
    name         The candidate's name as it was typed.
    party_line   The party as it was typed. In New York a candidate can be on several lines.

A file with a column for each nominee gives only the first three.
"""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import holds_numbers
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, Role, nominees_of, party_of, words
from ballotbench.readers.elections import contests
from ballotbench.readers.elections.candidate_columns import holds_names
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.elections.leads import read_margins
from ballotbench.readers.elections.likely_columns import (
    column_offers,
    number_columns,
    of_this_office,
    party_offers,
    side_offers,
)
from ballotbench.readers.elections.party_columns import SIDE_COLUMNS
from ballotbench.readers.elections.rounds import with_unlabelled_run_offs
from ballotbench.readers.elections.spellings import unify_spellings
from ballotbench.readers.offers import Offer

INDEPENDENT = "I"
OTHERS = "other"
TOTAL = "total"
PLACE_PARTS = ("district", "county", "town", "precinct", "mode")
"""What a unit's vote may be divided by, the coarsest first. A mode is such as "by mail"."""
TOTAL_PATTERN = r"(?i)(.*\b)?totals?\b.*|all( \w+)?|state.?wide"
"""As in "Grand total", "All counties" and "Statewide"."""
_SUMMARY_PATTERN = rf"{TOTAL_PATTERN}|.*(ballots cast|registered|turnout).*"
"""What stands in a candidate's place in a summary row, such as "Registered voters"."""
_OTHERS_PATTERN = (
    r"(?i)|(all )?others?( .*)?|scatter.*|write.?ins?"
    r"|.*\b(blanks?|void(s|ed)?|(under|over) ?vote[sd]?)\b.*"
)
"""Votes that are for no one person, as in "All others", "Write-ins" and an empty name."""
_INDEPENDENT_HEADERS = (
    "ind", "ind_votes", "ind_share", "ind_pct",
    "independent", "independent_votes", "independent_share", "independent_pct",
)  # fmt: skip
_ROUNDING_OF_A_SUM = 0.025
_UNOPPOSED = r"(?i)^(unopposed|uncontested)$"
_PART_BLANK_IN_A_LIST_OF_ALL = 0.25
"""A list with so many blanks also has headings, or the candidates of the primaries."""
MOST_POINTS = 101
"""Two rounded shares can add up to 101."""


class VoteRows(NamedTuple):
    """A row for each figure, and whether the figures are counts of votes rather than shares."""

    rows: pd.DataFrame
    are_counts: bool


def read_wide(sheet: Sheet, places: pd.DataFrame, columns: dict[str, list[str]]) -> VoteRows:
    """Read results that have a column for each nominee, as one row for each figure of votes.

    `places` has each row's election, unit, round and county. `columns` lists, by party, the columns
    that could hold its result.
    """
    chosen = _choose_result_columns(sheet, columns)
    if len(chosen) == 1 and sheet.column("total") and _look_like_counts(sheet, *chosen.values()):
        [(party, column)] = chosen.items()
        return _read_votes_and_total(sheet, places, party, column)
    are_counts = len(chosen) == 2 and _look_like_counts(sheet, chosen["D"], chosen["R"])
    votes = {
        party: _read_votes(sheet, column, are_counts, PARTY_NAMES[party], may_be_tiny=False)
        for party, column in chosen.items()
    }
    for party, opponent in (("D", "R"), ("R", "D")):
        if party not in votes:
            votes[party] = 100 - votes[opponent]
            sheet.notes.append("The one share is taken as that of the two-party vote.")
    if are_counts and sheet.column("total"):
        votes[TOTAL] = values.counts(sheet, str(sheet.use("total")))
    if sheet.data.races.office.nominees_by_race:
        independents = sheet.find(_INDEPENDENT_HEADERS)
        if independents:
            votes[INDEPENDENT] = _read_votes(sheet, independents[0], are_counts, "an independent's")
    return _one_row_per_figure(places, votes, are_counts)


def _read_votes_and_total(sheet: Sheet, places: pd.DataFrame, party: str, column: str) -> VoteRows:
    """Read one party's votes and a total, once the user has said that it is of the two parties."""
    total_column = str(sheet.use("total"))
    opponent = "R" if party == "D" else "D"
    meaning = (
        f"The rest of {sheet.typed(total_column)} is taken as {PARTY_NAMES[opponent]} votes, which "
        "overstates them if it includes other parties."
    )
    if sheet.hints.value.get("basis") != "two-party":
        raise sheet.error(
            f"only the {PARTY_NAMES[party]} votes and a total are found. Give both parties' votes.",
            [Offer({"value": {"basis": "two-party"}}, meaning)],
        )
    sheet.use("basis")
    sheet.notes.append(meaning)
    values.require(sheet, total_column)
    votes = _read_votes(sheet, column, True, PARTY_NAMES[party])
    rest = values.counts(sheet, total_column) - votes
    sheet.complain(rest < 0, column, "is more than the total. Correct it.")
    return _one_row_per_figure(places, {party: votes, opponent: rest}, are_counts=True)


def read_margin_rows(sheet: Sheet, places: pd.DataFrame, margin: Role) -> VoteRows:
    """Read results that have only a column of margins, as the two parties' shares."""
    shares = read_margins(sheet, places, margin)
    return _one_row_per_figure(places, {"D": shares, "R": 100 - shares}, are_counts=False)


def shares_as_votes(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Turn counties' shares into votes by each county's total, so that they can be added up."""
    column = sheet.use("total")
    if not column:
        counts = [
            name
            for name in of_this_office(sheet, number_columns(sheet))
            if _look_like_counts(sheet, name)
            and not party_of(sheet.header(name), {}, anywhere=True)
        ]
        counts.sort(key=lambda name: not re.search("vot|turnout|ballot|total", name))
        raise sheet.error(
            "shares of counties cannot be added up to a state's. Give the votes, or each total.",
            column_offers(sheet, "total", counts),
        )
    values.require(sheet, column)
    totals = values.counts(sheet, column)[rows.index].to_numpy()
    sheet.notes.append(f"Each row's shares are weighted by its {sheet.typed(column)}.")
    return rows.assign(votes=np.floor(rows["votes"].to_numpy() * totals / 100))


def _one_row_per_figure(
    places: pd.DataFrame, votes: dict[str, pd.Series], are_counts: bool
) -> VoteRows:
    """Stack the columns of `votes`, which are named for their recipients."""
    rows = pd.concat(places.assign(recipient=name, votes=votes[name]) for name in votes)
    rows["party"] = rows["recipient"].where(rows["recipient"].isin(["D", "R"]))
    return VoteRows(rows, are_counts)


def _choose_result_columns(sheet: Sheet, columns: dict[str, list[str]]) -> dict[str, str]:
    """Return the one column that holds each party's result, for the parties that have any.

    `columns` lists the possible ones by party. If a party has none, a column such as `result` or
    `actual` is used instead, as the Democrat's two-party share.
    """
    if not all(columns.values()) and sheet.column("actual"):
        columns = {"D": [str(sheet.column("actual"))]}
    columns = {party: options for party, options in columns.items() if options}
    if not columns:
        raise sheet.error(
            "no column holds the result. Name the nominees' votes or shares. "
            "Who won is not enough.",
            _offers_of_candidates(sheet)
            or party_offers(sheet)
            or side_offers(sheet, {})
            or column_offers(sheet, "actual", number_columns(sheet)),
        )
    is_two_party = sheet.hints.value.get("basis") == "two-party"
    if len(columns) == 1 and not is_two_party and (offers := side_offers(sheet, columns)):
        [(party, options)] = columns.items()
        if all(_look_like_counts(sheet, column) for column in options):
            raise sheet.error(f"only the {PARTY_NAMES[party]} votes are found. Name both.", offers)
    # A race with its own nominees can lack one of them, whose cell is then left blank.
    may_be_blank = sheet.data.races.office.nominees_by_race and len(columns) == 2
    chosen = {}
    for party, options in columns.items():
        chosen[party] = _best_result_column(sheet, party, options, is_alone=len(columns) == 1)
        if not may_be_blank:
            values.require(sheet, chosen[party])
    return chosen


def _offers_of_candidates(sheet: Sheet) -> list[Offer]:
    """Offer the unused columns of words as the candidates, if another column holds votes."""
    if not sheet.column("votes"):
        return []
    unused = sheet.cells.columns.difference(list(sheet.used), sort=False)
    with_words = [column for column in unused if holds_names(sheet.cells[column])]
    return column_offers(sheet, "candidate", with_words)


def _best_result_column(sheet: Sheet, party: str, options: list[str], is_alone: bool) -> str:
    """Choose a party's column: counts first, then shares of all votes, then two-party shares.

    If the other party has no column (`is_alone`), only a two-party share gives the result.
    """
    counts = [column for column in options if _look_like_counts(sheet, column)]
    of_all_votes = [
        column for column in options if "twoparty" not in words(sheet.header(column), {})
    ]
    best = counts or of_all_votes or options
    if is_alone:
        best = [column for column in options if column not in of_all_votes] or best
    if len(best) > 1:
        headers = " and ".join(map(sheet.typed, best))
        raise sheet.error(
            f"{headers} could each be the result. Name one.",
            column_offers(sheet, SIDE_COLUMNS[party], best),
        )
    return best[0]


def _look_like_counts(sheet: Sheet, *columns: str) -> bool:
    """Return whether one column, or the two parties' columns, hold votes rather than shares."""
    trial = sheet.trial()
    as_shares = pd.concat([values.numbers(trial, column, "small") for column in columns], axis=1)
    if trial.problems or (as_shares > 100).any(axis=None):
        return True
    row_sums = as_shares.sum(axis=1)

    # Small whole numbers are counts if the two parties' figures do not add up as shares would.
    all_whole = (as_shares.fillna(0) % 1 == 0).all(axis=None) and (as_shares > 1).any(axis=None)
    if len(columns) == 2 and all_whole and not row_sums.between(50, MOST_POINTS).all():
        return True

    # 48,123 is a share with a decimal comma only beside one that brings the sum near 100.
    has_thousands = all(
        sheet.cells[column].astype("str").str.fullmatch(r"[1-9]\d*,\d{3}").any()
        for column in columns
    )
    return has_thousands and not row_sums.between(80, MOST_POINTS).all()


def _read_votes(
    sheet: Sheet, column: str, are_counts: bool, whose: str, *, may_be_tiny: bool = True
) -> pd.Series:
    """Return a column as counts or as shares in points, and record `whose` figures it holds.

    `may_be_tiny` allows a share under 1%, which for a major party would be a slip of scale.
    """
    if not are_counts:
        sheet.used[column] = f"{whose} share"
        return values.points(sheet, column, tiny=may_be_tiny)
    sheet.used[column] = f"{whose} votes"
    votes = values.counts(sheet, column)
    fractional = votes % 1 > 0
    if total_column := sheet.column("total"):
        # The oldest results for governor are points out of a total of 100.
        fractional &= ~sheet.cells[total_column].astype("str").isin(["100", "100.0"])
    sheet.complain(fractional, column, "is not a whole number. Give a count.")
    return votes


def read_long(sheet: Sheet, places: pd.DataFrame) -> VoteRows:
    """Read a file with a row for each candidate, or for each of a candidate's party lines."""
    column = sheet.column("votes") or sheet.column("pct") or _column_of_totals(sheet)
    if not column:
        largest_first = sorted(
            number_columns(sheet),
            key=lambda name: ("vote" not in name, -sheet.cells[name].nunique()),
        )
        offers = column_offers(sheet, "votes", largest_first)
        raise sheet.error("no column holds the candidates' votes. Name it.", offers)
    is_unopposed = values.matching(sheet, column, _UNOPPOSED).eq(True)
    sheet.cells[column] = sheet.cells[column].mask(is_unopposed)
    if sheet.cells[column].isna().mean() > _PART_BLANK_IN_A_LIST_OF_ALL:
        meaning = f"The rows with no {sheet.typed(column)} are of no candidate in this election."
        sheet.offer({"drop": {sheet.typed(column): [""]}}, meaning)
    are_counts = column != sheet.column("pct")
    if not are_counts and len(places) > 1 and not places.duplicated(RACE).any():
        header = sheet.typed(column)
        meaning = f"{header} is the lead of the one who is named in its row."
        sheet.offer({"column": {"margin": header}}, meaning)
    rows = places.assign(
        party_line=sheet.text("party"),
        name=sheet.text("candidate"),
        votes=_read_votes(sheet, column, are_counts, "each row's"),
        write_in=sheet.text("writein"),
    )
    if sheet.data.races.office.nominees_by_race:
        rows = _drop_summaries(sheet, _identify_candidates(sheet, rows))
        rows = _without_losers_of_primaries(sheet, _without_unlabelled_sums(sheet, rows), column)
        rows = _with_one_spelling(sheet, rows, rows["recipient"] != OTHERS)
        if sheet.data.races.office.has_runoffs:
            rows = with_unlabelled_run_offs(sheet, rows)
        # Somebody who runs unopposed may have no count.
        needs_votes = rows["party"].notna() & rows.duplicated(RACE, keep=False)
    else:
        rows = _credit_other_spellings(
            sheet, _drop_summaries(sheet, _identify_tickets(sheet, rows))
        )
        needs_votes = rows["party"].notna()
    values.require(sheet.part(needs_votes), column)

    total_column = _column_of_totals(sheet)
    if are_counts and total_column and total_column != column:
        rows = pd.concat([rows, _total_rows(sheet, rows, total_column)])
    return VoteRows(rows, are_counts)


def _column_of_totals(sheet: Sheet) -> str | None:
    """Return the column of totals, unless it only labels rows of sums, as "Party Votes:" does."""
    column = sheet.column("total")
    return column if column and holds_numbers(sheet.cells[column]) else None


def _without_unlabelled_sums(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Set aside the rows that add up two or more others, though no word says so.

    A candidate's sum over several parties' lines has no party, and a race's sum has no name.
    """
    place = [*RACE, "round", *PLACE_PARTS]
    for blank, group in (("party_line", [*place, "name"]), ("name", place)):
        if rows[blank].eq("").all() or rows[blank].ne("").all():
            continue
        votes = rows.groupby(group)["votes"]
        is_sum = (2 * rows["votes"] - votes.transform("sum")).abs() < _ROUNDING_OF_A_SUM
        is_sum &= rows[blank].eq("") & (rows["votes"] > 0) & (votes.transform("count") > 2)
        sheet.set_aside(is_sum.reindex(sheet.cells.index, fill_value=False), "a sum of other rows")
        rows = rows[~is_sum]
    return rows


def _without_losers_of_primaries(sheet: Sheet, rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Set aside the named candidates with no votes anywhere, if their party's nominee has some."""
    race = [rows["election"], rows["unit"]]
    is_filled = sheet.cells[column].notna()[rows.index]
    nominee_has_votes = (is_filled & rows["stands_for"].notna()).groupby([*race, rows["party"]])
    has_votes = is_filled.groupby([*race, rows["recipient"]]).transform("any").eq(True)
    is_loser = nominee_has_votes.transform("any").eq(True) & ~has_votes & rows["name"].ne("")
    is_loser &= rows["stands_for"].isna()
    sheet.set_aside(
        is_loser.reindex(sheet.cells.index, fill_value=False), "no nominee, and without votes"
    )
    return rows[~is_loser]


def _with_one_spelling(sheet: Sheet, rows: pd.DataFrame, is_person: pd.Series) -> pd.DataFrame:
    """Return the rows with one `recipient` for each person, and that person's party in each row."""
    recipient = unify_spellings(sheet, rows[is_person], PLACE_PARTS).reindex(rows.index)
    by_person = rows.groupby([rows["election"], rows["unit"], recipient])
    return rows.assign(
        recipient=recipient.fillna(rows["recipient"]),
        party=rows["party"].fillna(by_person["party"].transform("first")),
    )


def _credit_other_spellings(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Credit a ticket with the rows that give its party but no name, or its name in another way."""
    party_of_line = values.each_distinct(rows["party_line"], partial(party_of, nominees={}))
    label = _name_or_party(rows)
    by_name = rows.assign(
        recipient=rows["party"].fillna("name: " + label.str.upper()),
        party=rows["party"].fillna(party_of_line.astype("str")),
    )
    is_person = rows["party"].notna() | ~label.str.fullmatch(_OTHERS_PATTERN)
    person = unify_spellings(sheet, by_name[is_person], PLACE_PARTS).reindex(rows.index)
    party = rows["party"].groupby([rows["election"], rows["unit"], person]).transform("first")
    party = rows["party"].fillna(party)
    return rows.assign(party=party, recipient=party.fillna(OTHERS))


def _drop_summaries(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Set aside the rows that have words such as "Total votes" in place of a candidate."""
    is_summary = _name_or_party(rows).str.fullmatch(_SUMMARY_PATTERN)
    sheet.set_aside(is_summary, "no candidate's votes")
    return rows[~is_summary]


def _name_or_party(rows: pd.DataFrame) -> pd.Series:
    return rows["name"].mask(rows["name"] == "", rows["party_line"])


def _total_rows(sheet: Sheet, rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return a `TOTAL` row for each place, from a column that gives the total in every row.

    The total then has a row like any candidate's, and is added up over counties in the same way. If
    a place's rows disagree on it, the largest is kept.
    """
    sheet.used[column] = "total"
    totals = rows.assign(
        recipient=TOTAL,
        votes=values.counts(sheet, column),
        party=None,
        stands_for=None,
        name="",
        party_line="",
        write_in="",
        # Files repeat a county's total on each of its rows, whatever their mode.
        mode="",
    )
    totals = totals.sort_values("votes", ascending=False)
    return totals.drop_duplicates([*RACE, "round", *PLACE_PARTS])


def _identify_candidates(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Say whose votes each row holds, for an office in which each race has its own candidates.

    `recipient` is the name under which votes are added up, or `OTHERS` for write-ins and the like.
    `party` is D or R for a major party's candidate. `stands_for` is D or R for that side's known
    nominee, who may be an independent.
    """
    party = contests.parties(sheet)
    stands_for = contests.nominated(sheet, rows, rows["name"])
    if not sheet.column("party"):
        has_no_side = party.isna() & stands_for.isna()
        race_has_no_side = has_no_side.groupby([rows["election"], rows["unit"]]).transform("all")
        fault = "nothing gives this race's parties. Add a party column."
        sheet.problems += sheet.by_row(race_has_no_side & ~rows.duplicated(RACE), fault)
    # In capitals, a name is the same however it was typed, and cannot be taken for TOTAL.
    recipient = _name_or_party(rows).str.upper()
    return rows.assign(
        recipient=recipient.mask(recipient.str.fullmatch(_OTHERS_PATTERN), OTHERS),
        party=party.fillna(stands_for.where(rows["party_line"] == "")),
        stands_for=stands_for,
    )


def _identify_tickets(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Say whose votes each row holds, for an office whose two nominees run in every state.

    This adds `party`, and the `recipient` under which votes are added up: D, R or `OTHERS`. A
    nominee gets the votes of every party that lists them, such as Working Families in New York.
    """
    party = pd.Series(None, rows.index, "str")
    for year, election in rows.groupby("election"):
        find_party = partial(party_of, nominees=nominees_of(sheet.data, year))
        party_by_name = values.each_distinct(election["name"], find_party)
        if party_by_name.nunique() == 2:
            party[election.index] = party_by_name.astype("str")
            continue
        # The nominees are not known by name, so a candidate's major party claims all their lines.
        party_by_line = values.each_distinct(election["party_line"], find_party)
        candidate = [election["unit"], election["name"].replace("", None)]
        major_party = party_by_line.groupby(candidate).transform("first")
        party[election.index] = major_party.fillna(party_by_line).astype("str")
    return rows.assign(party=party, recipient=party.fillna(OTHERS))
