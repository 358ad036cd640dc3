"""Results as they are published: votes or shares, by state or by county, wide or long."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset, outcomes
from ballotbench.offices.president import is_midterm
from ballotbench.offices.races import Races
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Hints, Sheet
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, nominees_of, party_of, words
from ballotbench.readers.elections import contests, keys, top_two
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.formats.files import Source, read_sheet

_KEY = ["election", "unit"]
_PARTS = ("district", "county", "precinct", "mode", "line")
"""What a unit's vote may be divided by, the coarsest first. A line is a party's on the ballot."""
_TOTAL = r"(?i)(.*\b)?totals?\b.*|all( \w+)?|state.?wide"
_WHOLE, _WHOLE_IN_A_MIDTERM = 0.8, 0.5
_NO_CANDIDATE = rf"{_TOTAL}|.*(ballots cast|registered|turnout).*"


def read_results(
    source: Source, data: Dataset, elections: Sequence[int] = (), **hints: object
) -> tuple[pd.DataFrame, list[str]]:
    """The results of these elections, laid out as `Dataset.outcomes`, and how they were read."""
    given = Hints(**hints, form="--results-{} {}")  # type: ignore[arg-type]
    sheet = read_sheet(source, data, given, "The results")
    rows, counted = parse_results(sheet, elections)
    found = outcomes(rows, data.races)
    # Shares do not add up to the nation.
    return found if counted else found.loc[pd.MultiIndex.from_frame(rows[_KEY])], sheet.description


def races_after(data: Dataset, found: pd.DataFrame) -> Races:
    """The races once these results are in, which may leave some of them unscored."""
    if data.races.national:
        return data.races
    own = found.reset_index().filter([*_KEY, "dem", "rep"]).query("election not in @data.elections")
    return data.replace(results=pd.concat([data["results"], own])).races if len(own) else data.races


def parse_results(sheet: Sheet, wanted: Sequence[int] = ()) -> tuple[pd.DataFrame, bool]:
    """`dem`, `rep` and `total` for each election and unit, and whether they are counts."""
    national = sheet.data.races.national
    keys.keep_general_election(sheet, run_offs=not national)
    if not national:
        top_two.date_run_offs(sheet)
    years = keys.stated_elections(sheet, wanted)
    places = pd.DataFrame(
        {"election": keys.implied_election(sheet, wanted) if years is None else years},
        sheet.cells.index,
    )
    sheet.check()
    elections = places["election"].astype(int).unique().tolist()
    columns = keys.party_columns(sheet, nominees_of(sheet.data, *elections), elections)
    long = not all(columns.values()) and (sheet.column("party") or sheet.column("candidate"))
    if unit := keys.unit_column(sheet):
        figures = [sheet.column("votes") or unit] if long else [*columns["D"], *columns["R"]]
        heading = values.each_distinct(sheet.cells[unit], keys.finder(sheet)).isna()
        sheet.set_aside(heading & sheet.cells[figures].isna().all(axis=1), "of no state")
    places = places.loc[sheet.cells.index].astype(int).assign(unit=keys.units(sheet, parts=True))
    refuse_other_office(sheet, places)
    places = contests.with_races(sheet, places)
    places["round"] = 1 if national else top_two.rounds(sheet)
    places = places.assign(**{part: sheet.text(part) for part in _PARTS[:-1]})
    rows, counted = _by_candidate(sheet, places) if long else _by_column(sheet, places, columns)
    if not counted and (places[[*_PARTS[1:3]]] != "").any(axis=None):
        raise sheet.error("shares of counties cannot be added up to a state's. Give the votes.")
    major = rows["side"].isin(["D", "R"]) if national else rows["party"].notna()
    apart = rows.filter(
        [*_KEY, *_PARTS[:-1], "name", "line", "write_in", "side" if national or not long else ""]
    )
    later = rows["round"].where(rows["round"] > 1)
    sheet.refuse_repeats(apart.assign(round=later)[major].replace("", None), "county")
    sheet.check()
    rows = _without_parts(sheet, rows, counted)
    table = _added_up(rows) if national else top_two.decide(sheet, rows, counted)
    both = table["dem"] + table["rep"]
    contested = (table["dem"] * table["rep"] > 0) | national
    if counted:
        faults = {
            "nobody has a vote. Remove the row until they do.": contested & (both == 0),
            "the total is less than the two nominees' votes. Correct it.": table["total"] < both,
        }
    else:
        wrong = ~both.between(1, 101) & (contested | (both > 101))
        faults = {"the shares do not add up to 100 or less. Give votes.": wrong}
        # Shares that always make 100 say nothing of the other candidates.
        table["total"] = 100 if (both[contested] < 99.8).any() else float("nan")
    for fault, wrong in (faults | {"a nominee has no result. Add it.": both.isna()}).items():
        sheet.problems += sheet.by_row(wrong, fault)
    sheet.check()
    if counted and (places[[*_PARTS[1:3]]] != "").any(axis=None):
        # Nothing in a file says that counties are missing, but the turnout does.
        part = both / latest_turnout(sheet.data, table)
        fault = "PARTIAL: its counties hold {:.0%} of the state's usual vote, and stand for it all."
        sheet.notes += sheet.by_row(
            part < np.where(is_midterm(table["election"]), _WHOLE_IN_A_MIDTERM, _WHOLE),
            lambda row: fault.format(part.loc[[row]].iloc[0]),
        )
    return table, counted


def latest_turnout(data: Dataset, rows: pd.DataFrame) -> Array:
    """The two nominees' votes in each row's unit, in its election or else the nearest before."""
    races, known = data.races, data.outcomes
    turnout = pd.DataFrame(races.grid(known["dem"] + known["rep"])).ffill().bfill().to_numpy()
    return np.asarray(turnout[races.cycles(rows["election"]), races.positions(rows["unit"])])


def _are_counts(sheet: Sheet, *columns: str) -> bool:
    trial = sheet.trial()
    plain = pd.concat([values.numbers(trial, at, "small") for at in columns], axis=1)
    whole = (
        (plain.fillna(0) % 1 == 0).all(axis=None)
        and not plain.sum(axis=1).between(25 * len(columns), 101).all()
        and (plain > 1).any(axis=None)
        and len(columns) > 1
    )
    # 48,123 is a share only beside one that brings it near 100.
    grouped = all(
        sheet.cells[at].astype("str").str.fullmatch(r"[1-9]\d*,\d{3}").any() for at in columns
    )
    grouped = grouped and not plain.sum(axis=1).between(80, 101).all()
    return bool(trial.problems or (plain > 100).any(axis=None) or whole or grouped)


def _figures(sheet: Sheet, column: str, counted: bool, whose: str) -> pd.Series:
    sheet.used[column] = f"{whose} {'votes' if counted else 'share'}"
    if not counted:
        return values.points(sheet, column, tiny=whose not in PARTY_NAMES.values())
    votes = values.counts(sheet, column)
    # The oldest results for governor are points out of a total of 100.
    points = (
        sheet.cells[at].astype("str").isin(["100", "100.0"])
        if (at := sheet.column("total"))
        else False
    )
    sheet.complain(
        (votes % 1 > 0) & ~np.asarray(points), column, "is not a whole number. Give a count."
    )
    return votes


def _by_column(
    sheet: Sheet, places: pd.DataFrame, columns: dict[str, list[str]]
) -> tuple[pd.DataFrame, bool]:
    """A column for each nominee. Counts go before shares, and shares of all votes before others."""
    if not all(columns.values()) and (actual := sheet.column("actual")):
        columns = {"D": [actual]}
    columns = {party: some for party, some in columns.items() if some}
    if not columns:
        dem, rep = (sheet.hints.advice("column", side, "HEADER") for side in ("dem", "rep"))
        raise sheet.error(
            f"no column holds the result. Name the nominees' votes or shares with {dem} {rep}. "
            "Who won is not enough."
        )
    for party, some in columns.items():
        plain = [at for at in some if "twoparty" not in words(sheet.header(at), {})]
        columns[party] = some = [at for at in some if _are_counts(sheet, at)] or plain or some
        if len(some) > 1:
            fix = sheet.hints.advice("column", PARTY_NAMES[party][:3].lower(), sheet.typed(some[0]))
            both = " and ".join(map(sheet.typed, some))
            raise sheet.error(f"{both} could each be the result. Name one, as in {fix}.")
        if sheet.data.races.national or len(columns) == 1:
            values.require(sheet, some[0])
    counted = len(columns) == 2 and _are_counts(sheet, columns["D"][0], columns["R"][0])
    figures = {p: _figures(sheet, some[0], counted, PARTY_NAMES[p]) for p, some in columns.items()}
    for party, other in ("DR", "RD"):
        if party not in figures:
            figures[party] = 100 - figures[other]
            sheet.notes.append("The one share is taken as that of the two-party vote.")
    if counted and (total := sheet.use("total")):
        figures["total"] = values.counts(sheet, total)
    for at in [] if sheet.data.races.national else sheet.find(top_two.INDEPENDENT)[:1]:
        figures["I"] = _figures(sheet, at, counted, "an independent's")
    rows = pd.concat(places.assign(side=k, figure=v) for k, v in figures.items())
    return rows.assign(party=rows["side"].where(rows["side"].isin(["D", "R"]))), counted


def _by_candidate(sheet: Sheet, places: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """A row for each candidate. A nominee has the votes of every party line."""
    column = sheet.column("votes") or sheet.column("pct") or sheet.column("total")
    if not column:
        fix = sheet.hints.advice("column", "votes", "HEADER")
        raise sheet.error(f"no column holds the candidates' votes. Name it with {fix}.")
    counted = column != sheet.column("pct")
    party, name = sheet.text("party"), sheet.text("candidate")
    rows = places.assign(
        name=name, line=party, figure=_figures(sheet, column, counted, "each row's")
    )
    rows["write_in"] = sheet.text("writein")
    national = sheet.data.races.national
    rows = _with_sides(sheet, rows) if national else top_two.candidates(sheet, rows)
    summary = name.str.fullmatch(_NO_CANDIDATE) | (name.eq("") & party.str.fullmatch(_NO_CANDIDATE))
    sheet.set_aside(summary, "no candidate's votes")
    rows = rows[~summary]
    needed = (
        rows["side"] != "other"
        if national
        else rows["party"].notna() & rows.duplicated(_KEY, keep=False)
    )
    values.require(sheet.part(needed), column)
    if counted and (total := sheet.column("total")) and total != column:
        sheet.used[total] = "total"
        totals = rows.assign(
            side="total",
            party=None,
            stands=None,
            name="",
            line="",
            write_in="",
            figure=values.counts(sheet, total),
        )
        # Files repeat a county's total on each of its rows, whatever their mode.
        totals = totals.assign(mode="").sort_values("figure", ascending=False)
        rows = pd.concat([rows, totals.drop_duplicates([*_KEY, "round", *_PARTS])])
    return rows, counted


def _with_sides(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    for year, at in rows.groupby("election").groups.items():
        whose = partial(party_of, nominees=nominees_of(sheet.data, year))
        line, named = (values.each_distinct(rows[key][at], whose) for key in ("line", "name"))
        # Where the nominees are not known by name, a candidate's major party claims every line.
        name = rows["name"][at].replace("", None)
        claimed = line.groupby([rows["unit"][at], name]).transform("first")
        side = named if named.nunique() == 2 else claimed.fillna(line)
        rows.loc[at, "side"] = side.fillna("other")
    return rows


def _without_parts(sheet: Sheet, rows: pd.DataFrame, counted: bool) -> pd.DataFrame:
    """The rows to add up, where a total stands for its parts."""
    columns = [*_KEY, "round", "side", "party", "stands", "name", *_PARTS, "figure"]
    rows = (
        rows.reindex(columns=columns)
        .astype({"party": "str", "stands": "str"})
        .reset_index(names="row")
    )
    rows = rows.astype({"name": "str", "line": "str"}).fillna({"name": "", "line": ""})
    # The votes of all of a state's districts are the state's too.
    races = sheet.data.races
    state = pd.Series(races.units[races.head[races.positions(rows["unit"])]])
    within = rows.assign(unit=state, district=rows["unit"])[state != rows["unit"]]
    given = rows[(rows["district"] == "") & (state == rows["unit"])].set_index(_KEY).index
    needed = np.bincount(races.head)[races.positions(within["unit"])] - 1
    whole = within.groupby(_KEY)["district"].transform("nunique").eq(needed) & counted
    within = within[~within.set_index(_KEY).index.isin(given) & whole]
    rows, coarser = pd.concat([rows, within], ignore_index=True), [*_KEY, "round", "side"]
    for part in _PARTS:
        total = values.each_distinct(rows[part], lambda cell: bool(re.fullmatch(_TOTAL, cell)))
        if part == "district":
            total = rows[part].str.fullmatch(keys.WHOLE_STATE) & rows["county"].eq("")
        within_one = [rows[key] for key in coarser + ["name"] * (part == "line")]
        covered = total.astype(bool).groupby(within_one).transform("any")
        if (dropped := covered & ~total.astype(bool)).any():
            sheet.notes.append(
                f"Totals stand for their parts by {part}, as in row {rows['row'][dropped].iloc[0]}."
            )
        rows, coarser = rows[~dropped], [*coarser, part]
    return rows


def _added_up(rows: pd.DataFrame) -> pd.DataFrame:
    """Each unit's sums, indexed by a row of the file."""
    sums = rows.groupby([*_KEY, "side"])["figure"].sum(min_count=1).unstack()
    sums = sums.reindex(columns=["D", "R", "other", "total"])
    everyone = (sums["D"] + sums["R"] + sums["other"].fillna(0)) * (
        1 if sums["other"].count() else float("nan")
    )
    table = sums.assign(dem=sums["D"], rep=sums["R"], total=sums["total"].fillna(everyone))
    table = table[["dem", "rep", "total"]].rename_axis(columns=None).reset_index()
    return table.set_axis(rows.groupby(_KEY)["row"].min().to_numpy())
