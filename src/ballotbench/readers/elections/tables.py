"""A user's file as one of the tables of a data folder."""

import re
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.states import NATION
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import ECONOMY_SERIES, NATIONAL, TABLES, Kind, Table
from ballotbench.offices.president import is_midterm
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import SPECIAL, find_state, mark_of
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    PARTY_WORDS,
    nominees_of,
    normalise,
    rating_of,
)
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.elections.nominees import parse_nominees
from ballotbench.readers.elections.polls import parse_polls
from ballotbench.readers.elections.results import latest_turnout, parse_results

_PARSERS: dict[Kind, Callable[[Sheet, str], pd.Series]] = {
    "election": values.elections,
    "unit": keys.unit_cells,
    "date": dates,
    "count": values.counts,
    "number": values.numbers,
    "percent": values.points,
    "probability": values.probabilities,
    "party": lambda sheet, column: values.choices(sheet, column, PARTY_WORDS, "Give D or R."),
    "flag": values.flags,
    "text": lambda sheet, column: sheet.cells[column].astype("str"),
}
# A row of any other table that is dated after one election belongs to the next.
_OF_A_CAMPAIGN = ("polls", "poll_averages", "poll_pools", "markets")
_OFFICES = {"president": "president"} | dict.fromkeys(("vice", "vice_president", "vp"), "vice")
_DECLARED_LAGS = re.compile(r"(?i)(?P<name>.+?)\s*[(\[]lags?\b[\s:=]*(?P<lags>.*)[)\]]")
_NO_WINNER = (
    "nothing shows which side took the seat in {}. Give D or R in a column headed winner: for an "
    "independent, the side that they sit with."
)
_FEATURE_KEYS = Table({"election": "election", "unit": "unit", "date": "date"}, key=())


def parse_table(sheet: Sheet, name: str) -> pd.DataFrame:
    """The rows of a sheet in a table's columns. They are sound only if it has no problems."""
    table = TABLES[name]
    if name == "results":
        rows = _results(sheet)
    elif name == "generic_ballot":
        rows = _generic_ballot(sheet)
    elif name == "nominees" and not sheet.data.races.national:
        rows = parse_nominees(sheet)
    elif name in ("polls", "poll_averages"):
        rows = parse_polls(sheet, averages=name == "poll_averages")
    elif name == "features" and len(sheet.find(["name", "value"])) < 2:
        return _features(sheet)
    else:
        rows = _parse(sheet, name, table)
    if table.key:
        key = rows.filter(table.key).dropna(axis="columns", how="all")
        sheet.refuse_repeats(key.dropna())
    absent = [
        column
        for column in table.columns
        if column not in sheet.cells and (column not in rows or rows[column].isna().all())
    ]
    for column in sheet.cells.columns.difference(list(sheet.used)):
        for near in get_close_matches(column, absent, n=1, cutoff=0.85):
            fix = sheet.hints.advice("column", near, sheet.typed(column))
            guess = f"Did you mean {near} by {sheet.typed(column)!r}?"
            sheet.problems.append(f"{sheet.name}: {guess} Give {fix}, or rename it.")
    if name in _OF_A_CAMPAIGN:
        late = rows["date"] > election_days(rows["election"])
        note = "{date:%Y-%m-%d} is after the election of {election:.0f}, so the row is never used."
        sheet.notes += sheet.by_row(late, lambda row: note.format(**rows.loc[[row]].iloc[0]))
        rows = rows[~late]
    return rows


def _results(sheet: Sheet) -> pd.DataFrame:
    rows, counted = parse_results(sheet)
    if sheet.data.races.office.name == "senate":
        sheet.problems += sheet.by_row(
            rows["winner"].isna(), lambda row: _NO_WINNER.format(rows["unit"][row])
        )
    if electors := sheet.use("electors"):
        rows["electors"] = values.counts(sheet, electors).reindex(rows.index)
    if not counted and sheet.data.races.national:
        size = latest_turnout(sheet.data, rows)
        rows[["dem", "rep", "total"]] *= (size / (rows["dem"] + rows["rep"])).to_numpy()[:, None]
        sheet.notes.append(
            "The shares are weighed into the nation's by each state's latest turnout."
        )
    return rows


def _generic_ballot(sheet: Sheet) -> pd.DataFrame:
    """National averages, of the vote for Congress in any even year."""
    sheet.data = bundled("senate")
    patchy = [at for at in sheet.find(HEADERS["election"]) if sheet.cells[at].hasnans]
    sheet.cells = sheet.cells.drop(columns=[*sheet.find(HEADERS["office"]), *patchy])
    if not keys.unit_column(sheet):
        sheet.cells["unit"] = NATION
    rows = parse_polls(sheet, averages=True)
    sheet.problems += sheet.by_row(rows["unit"] != NATION, "is of a state. Move it to polls.csv.")
    return rows


def _features(sheet: Sheet) -> pd.DataFrame:
    """The long `features` table, from a column for each. One with a fault blocks no other."""
    rows, nominees, long = _parse(sheet, "features", _FEATURE_KEYS), nominees_of(sheet.data), {}
    sheet.refuse_repeats(rows.dropna())
    skipped = {*sheet.used, *sheet.find(HEADERS["unit"]), "unnamed_1"}
    for at in (at for at in sheet.cells if at not in skipped):
        declared, trial = _DECLARED_LAGS.fullmatch(sheet.typed(at)), sheet.trial()
        name, cells = normalise(declared["name"]) if declared else at.rstrip("'"), sheet.cells[at]
        rated = values.each_distinct(cells, partial(rating_of, nominees=nominees)).astype(float)
        if ratings := rated.count() > cells.count() / 2:
            trial.complain(
                cells.notna() & rated.isna(), at, "is no rating. Give one such as Lean D."
            )
        column = rated if ratings else values.numbers(trial, at)
        if name in long:
            raise sheet.error(f"two columns are named {name!r}. Rename or remove one.")
        if trial.problems or not column.count():
            why = trial.problems[0] if column.count() else "It has no numbers."
            sheet.notes.append(f"The column {name} is not used. {why}")
            continue
        sheet.used[at] = "a rating, from -3 for Safe R to 3 for Safe D" if ratings else name
        if blank := column.isna().sum():
            sheet.notes.append(f"{blank:,} row(s) give no value for {name}.")
        lags = _lags(sheet, declared["lags"]) if declared else None
        long[name] = rows.assign(name=name, value=column, lags=lags)[column.notna()]
    if not long:
        raise sheet.error(f"there is no feature. Add a column of numbers. {' '.join(sheet.notes)}")
    return pd.concat(long.values())


def _ratings(sheet: Sheet, column: str) -> pd.Series:
    """Words such as Lean D, or their numbers."""
    cells, nominees = sheet.cells[column], nominees_of(sheet.data)
    rated = values.each_distinct(cells, partial(rating_of, nominees=nominees)).astype(float)
    rated = rated.fillna(values.numbers(sheet.trial(), column, "small"))
    fault = "is no rating. Give one such as Lean D, or a number from -3 to 3."
    sheet.complain(cells.notna() & ~rated.between(-3, 3), column, fault)
    return rated


def _as_written(sheet: Sheet, column: str) -> pd.Series:
    """The units of a calendar, which no calendar can check."""
    special = values.each_distinct(sheet.cells[column], mark_of).eq(SPECIAL)
    states = keys.unit_cells(sheet, column)
    return states.mask(special, states + f"-{SPECIAL}")


def _seats(sheet: Sheet, column: str) -> pd.Series:
    cells, senate = sheet.cells[column], sheet.data.races.office.name == "senate"
    seats = values.each_distinct(cells, find_state).astype("str")
    if senate:
        seats += "-" + values.each_distinct(cells, mark_of).astype("str").str.extract(r"(\d)")[0]
    fix = "the state and the class, as in GA-3" if senate else "the state"
    sheet.complain(cells.notna() & seats.isna(), column, f"is no seat. Give {fix}.")
    return seats


def _lags(sheet: Sheet, text: object) -> str:
    if not re.fullmatch(r"([1-9]\d?(\.0)?\b([\s,;+&]|and)*)+", str(text).strip()):
        fix = "List how many elections back each result lies, as in 1 2."
        raise sheet.error(f"the lags {str(text)[:60]!r} cannot be read. {fix}")
    return " ".join(re.findall(r"[1-9]\d?", str(text)))


def _parse(sheet: Sheet, name: str, table: Table) -> pd.DataFrame:
    if "unit" in table.required:
        keys.keep_general_election(sheet)
    # A national table may have DC.
    places = replace(sheet, data=bundled()) if name in NATIONAL else sheet
    rows = pd.DataFrame(
        {"unit": keys.units(places)} if "unit" in table.required else {}, sheet.cells.index
    )
    columns = {
        key: at
        for key in table.columns
        if key not in rows
        for at in sheet.find(HEADERS.get(key, [key]))[:1]
    }
    inferred = {"election"} if "date" in table.required else set()
    for key in (key for key in table.required if key not in {*columns, *rows, *inferred}):
        named = sheet.hints.advice("column", key, sheet.nearest(key))
        given = sheet.hints.advice("value", key, "VALUE")
        raise sheet.error(f"there is no column {key}. Name it with {named}, or give {given}.")
    parsers = _PARSERS
    if name in NATIONAL:
        parsers = parsers | {"election": partial(values.elections, any_office=True)}
    if name == "demographics":
        # A group can be under 1% of a state, so the scale is that of the whole table.
        groups = [
            values.bare_numbers(sheet, at)[1]
            for key, at in columns.items()
            if key in table.optional
        ]
        fractions = not groups or values.in_fractions(pd.concat(groups))
        parsers = parsers | {"percent": lambda sheet, at: values.points(sheet, at, fractions)}
    for key, column in columns.items():
        own = {"rating": _ratings, "seat": _seats, "previous_unit": _as_written}
        parser = own.get(key, parsers[table.columns[key]])
        sheet.used[column], rows[key] = key, parser(sheet, column)
        if key in table.required:
            values.require(sheet, column)
    if "election" not in rows:
        election_of = sheet.data.races.election_of
        rows["election"] = election_of(rows["date"])
        late = (rows["date"] > election_days(rows["election"])) & (name not in _OF_A_CAMPAIGN)
        rows["election"] = rows["election"].mask(
            late, election_of(rows["date"] + pd.DateOffset(years=1))
        )
    _settle_words(sheet, name, rows, columns)
    return _placed(sheet, name, rows)


def _placed(sheet: Sheet, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that this office can use, each under its race."""
    races = sheet.data.races
    if name in NATIONAL and races.national:
        sheet.set_aside(is_midterm(rows["election"]), "of a midterm")
        return rows.loc[sheet.cells.index]
    if races.national or name in NATIONAL or "unit" not in rows:
        return rows
    if name == "races":
        return rows.assign(unit=_as_written(sheet, str(keys.unit_column(sheet))))
    if name in ("features", "voters"):
        # A figure may be given for every state, whether or not it has a race.
        held = pd.MultiIndex.from_frame(races.table[contests.RACE])
        idle = ~pd.MultiIndex.from_frame(rows[contests.RACE]).isin(held)
        sheet.set_aside(rows[contests.RACE].notna().all(axis=1) & idle, "of a state with no race")
    return contests.with_races(sheet, rows.loc[sheet.cells.index])


def _settle_words(sheet: Sheet, name: str, rows: pd.DataFrame, columns: dict[str, str]) -> None:
    """Spell the words that models look up as they do, so that no row is passed over."""
    for key in {"series", "name" * (name == "features")} & set(rows):
        rows[key] = values.each_distinct(rows[key], normalise)
    if "lags" in rows:
        rows["lags"] = values.each_distinct(rows["lags"], lambda text: _lags(sheet, text))
    if name == "nominees":
        rows["office"] = values.choices(
            sheet, columns["office"], _OFFICES, "Give president or vice."
        )
    elif name == "approval":
        fault = "approve and disapprove add up to over 100. Correct them."
        most = 101 if sheet.data.races.national else 102  # As a published poll of 1998 does.
        sheet.problems += sheet.by_row(rows["approve"] + rows["disapprove"] > most, fault)
    elif name == "markets" and (party := sheet.column("party") or sheet.column("candidate")):
        side = keys.sides(
            sheet, party, nominees_of(sheet.data, *rows["election"].dropna().unique())
        )
        fix = sheet.hints.advice("where", sheet.typed(party), "NAME")
        sheet.complain(side != "D", party, f"is not the Democrat. Keep those rows with {fix}.")
    elif name == "economy":
        known = (*ECONOMY_SERIES, "quarter_gdp")
        if others := sorted(set(rows["series"].dropna()) - set(known)):
            sheet.notes.append(
                f"no built-in model reads the series {', '.join(others[:20])}. "
                f"They read {', '.join(known)}."
            )
