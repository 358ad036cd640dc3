"""A user's own results, as votes or shares, with a row for each unit or each candidate."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from ballotbench.data.dataset import Dataset, outcomes
from ballotbench.readers import values
from ballotbench.readers.files import Source, read_sheet
from ballotbench.readers.parties import election_named, party_of, surnames, words
from ballotbench.readers.sheet import Sheet
from ballotbench.readers.tables import ALIASES, check_votes, is_table_header

_KEY = ["election", "unit"]
_YEARS = {"election": "int64"}
_SHARE = ("actual", "result", "share", "two_party", "dem_two_party", "dem_2p", "d_pv2p", "value")
_PARTY = ("party", "party_detailed", "party_simplified")
_CANDIDATE = ("candidate", "candidate_name")
_TOTAL = ("total", *ALIASES["total"])
_VOTES = ("votes", "candidate_votes")


def read_results(
    source: Source, data: Dataset, elections: Sequence[int] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Results laid out as `Dataset.outcomes`, and notes. A lone election serves a file without."""
    sheet = read_sheet(source, data, partial(_is_header, surnames(data)), "The results")
    election = elections[0] if len(elections) == 1 else None
    by_candidate(sheet, election)
    unit = values.unit_column(sheet)
    if unit is None:
        raise sheet.error("no column names the states. Add one, headed state.")
    values.require(sheet, unit)
    rows = pd.DataFrame(
        {"election": _elections(sheet, election), "unit": values.units(sheet, unit)}
    )
    sheet.refuse_repeats(rows.dropna())
    columns = _sides(sheet, rows["election"].dropna().unique())
    for column in columns.values():
        values.require(sheet, column)
    # A trial reading on a copy: what is a fault in a share may be a count.
    trial = sheet.trial()
    plain = pd.concat([values.numbers(trial, at, "small") for at in columns.values()], axis=1)
    whole = (plain % 1 == 0).all(axis=None)
    counted = (plain > 100).any(axis=None) or (whole and plain.sum(axis="columns").max() > 101)
    if len(columns) == 2 and (counted or trial.problems):
        if totals := sheet.find(_TOTAL):
            columns["total"] = totals[0]
        rows = rows.assign(**{name: values.counts(sheet, at) for name, at in columns.items()})
        check_votes(sheet, rows, columns)
        sheet.check()
        votes = rows.reindex(columns=[*_KEY, "dem", "rep", "total"]).astype(_YEARS)
        return outcomes(votes, data.races), sheet.notes
    return _from_shares(sheet, rows, columns), sheet.notes


def _is_header(nominees: dict[str, str], name: str) -> bool:
    named = not nominees.keys().isdisjoint(words(name))
    return named or is_table_header(name) or name in (*_SHARE, *_PARTY, *_CANDIDATE, *_VOTES)


def by_candidate(sheet: Sheet, election: int | None = None) -> None:
    """Turn a row for each candidate into one for each unit, adding up a nominee's party lines."""
    votes, labels = sheet.find(_VOTES)[:1], sheet.find(_PARTY)[:1] + sheet.find(_CANDIDATE)[:1]
    unit = values.unit_column(sheet)
    if not (votes and labels and unit):
        return
    values.require(sheet, votes[0])
    values.require(sheet, unit)
    rows = pd.DataFrame(
        {
            "election": _elections(sheet, election),
            "unit": values.units(sheet, unit),
            "votes": values.counts(sheet, votes[0]),
            "party": None,
        }
    )
    for year, part in sheet.cells[labels].groupby(rows["election"]):
        whose = partial(party_of, nominees=surnames(sheet.data, [year]))
        line, name = (values.each_distinct(part[label], whose) for label in (labels[0], labels[-1]))
        # Where the nominees are not known by name, a candidate's major party claims every line.
        claimed = line.groupby([rows["unit"], part[labels[-1]]]).transform("first")
        rows.loc[part.index, "party"] = name if name.nunique() == 2 else claimed.fillna(line)
    lines = rows[_KEY].join(sheet.cells[labels + sheet.find(["writein"])])
    sheet.refuse_repeats(lines[rows["party"].notna()])
    sheet.check()
    for side, party in (("dem", "D"), ("rep", "R")):
        rows[side] = rows["votes"].where(rows["party"] == party)
    groups = rows.reset_index(names="row").groupby(_KEY)
    wide = groups[["dem", "rep", "votes"]].sum(min_count=1).rename(columns={"votes": "total"})
    if rows["party"].notna().all():
        wide = wide.drop(columns="total")
    for column in sheet.find(_TOTAL)[:1]:
        wide["total"] = values.counts(sheet, column).groupby([rows[key] for key in _KEY]).max()
    sheet.cells, sheet.headers = wide.reset_index().set_axis(groups["row"].first().to_numpy()), {}


def _elections(sheet: Sheet, election: int | None) -> pd.Series:
    for column in sheet.find(values.ELECTION_HEADERS):
        values.require(sheet, column)
        return values.elections(sheet, column)
    year = election_named(sheet.data, sheet.headers.values()) or election
    if year is None:
        raise sheet.error("nothing says which election this is. Add a column headed election.")
    return pd.Series(year, index=sheet.cells.index)


def _sides(sheet: Sheet, elections: list[int]) -> dict[str, str]:
    """The columns of both nominees, or else the one of the Democrat's two-party share."""
    nominees, found = surnames(sheet.data, elections), {}
    for side, party in (("dem", "D"), ("rep", "R")):
        named = [
            column
            for column in sheet.cells
            if party in {nominees.get(word) for word in words(sheet.typed(column))}
        ]
        matches = sheet.find(ALIASES[side]) or named
        counts = [column for column in matches if column.endswith(("votes", "vote"))]
        if len(matches) > 1 and len(counts) != 1:
            both = " and ".join(map(sheet.typed, matches))
            raise sheet.error(f"{both} could each be the result. Keep one, headed {side}.")
        if matches:
            found[side] = (counts or matches)[0]
    if len(found) == 2:
        return found
    if shares := sheet.find(_SHARE):
        return {"dem": shares[0]}
    if not found:
        raise sheet.error(
            "no column holds the result. Give votes under dem and rep, or the Democratic share of "
            "the two-party vote under actual."
        )
    return found


def _from_shares(sheet: Sheet, rows: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    shares = {side: values.points(sheet, column) for side, column in columns.items()}
    dem = shares["dem"] if "dem" in shares else 100 - shares["rep"]
    rep = shares.get("rep", 100 - dem)
    total = dem + rep
    fault = "the shares add up to {:g}. Give votes, or shares of one whole."
    sheet.problems += sheet.by_row((total > 101) | (total == 0), lambda at: fault.format(total[at]))
    sheet.check()
    # Shares that always make 100 say nothing of the other candidates.
    of_all_votes = (total < 99.8).any()
    return (
        rows.astype(_YEARS)
        .assign(
            actual=100 * dem / total if len(shares) == 2 else dem,
            dem_share=dem if of_all_votes else float("nan"),
            rep_share=rep if of_all_votes else float("nan"),
        )
        .set_index(_KEY)
        .sort_index()
    )
