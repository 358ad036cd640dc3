"""Polls and polling averages as they are published, with a row or a column for each candidate."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import combinations, product

import numpy as np
import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import are_field_dates, dates, fieldwork_ends
from ballotbench.readers.cells.names import alike, spellings
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    PARTY_NAMES,
    nominees_of,
    normalise,
    surname,
    words,
)
from ballotbench.readers.elections import contests, keys

RELEASE_LAG = pd.Timedelta(days=2)
"""How long after its fieldwork a poll with no release date is taken to be known."""
_LONGEST_LAG = pd.Timedelta(days=730)
_FARTHEST, _FARTHEST_IN_DC = 25, 40
"""Points of two-party share from any result. Real polls of DC in 2016 were 38 from its last."""
_FARTHEST_IN_A_RACE = 35
_SAMPLE = r"(?i)^(.*?)[\s(]*(?:\b|(?<=\d))([lr]?v|a|\w+ voters|adults)?\)?(?: ?\u00b1.*)?$"
"""As in "900 LV", "1,200 (RV)" and "812 likely voters"."""
_SIDES = {"D": "dem", "R": "rep"}


def parse_polls(sheet: Sheet, *, averages: bool = False) -> pd.DataFrame:
    """The `polls` or `poll_averages` table, indexed by the row that has each Democrat's share."""
    if sheet.find(["cand1_pct"]):
        _one_candidate_a_row(sheet)
    keys.keep_general_election(sheet)
    subgroup = sheet.text("subpopulation").ne("") | sheet.text("population").str.contains(" - ")
    sheet.set_aside(subgroup, "asked of a subgroup")
    later = sheet.text("ranked_choice_reallocated").str.lower().isin(values.TRUE_WORDS)
    sheet.set_aside(later, "from a later ranked-choice round")
    if not averages:
        # Lists also hold averages, past results, and events that run across the columns.
        summary = sheet.text("pollster").str.contains(r"(?i)\baverage|^final res|^election \d{4}")
        sheet.set_aside(summary | sheet.text("sample_size").str.fullmatch(r"\D{20,}"), "no poll")
    if not sheet.data.races.national:
        rounds = pd.to_numeric(sheet.text("round"), errors="coerce")
        sheet.set_aside(rounds > 1, "from a later ranked-choice round")
    long = bool(sheet.column("pct") and (sheet.column("candidate") or sheet.column("party")))
    polls = _when_and_where(sheet, averages, blank=NATION if long else None)
    if averages and (age := sheet.use("age")):
        polls["age"] = values.counts(sheet, age)
    if not averages:
        polls = polls.assign(**_details(sheet))
    if polls["election"].isna().all():
        sheet.check()
    # A row whose date is at fault borrows an election, so that all other faults are found too.
    polls["election"] = polls["election"].ffill().bfill().astype("int64")
    polls = contests.with_races(sheet, polls)
    polls["question"] = sheet.text("question_id")
    polls = _by_candidate(sheet, polls) if long else _by_column(sheet, polls)
    sheet.check()
    national = sheet.data.races.national
    wanted = _of_nominees(sheet, polls) if national else _of_one_match_up(sheet, polls)
    whom = "candidates who were not then the nominees" if national else "a generic candidate"
    _set_aside(sheet, polls.index[~wanted], f"on {whom}")
    if not wanted.any():
        raise sheet.error(
            "No question pits the Democratic nominee against the Republican in a general "
            f"election for {sheet.data.races.office.name}. Check the parties, or name the nominees in "
            "nominees.csv."
        )
    polls = polls[wanted]
    again = polls.duplicated() & polls["question"].ne("")
    _set_aside(sheet, polls.index[again], "listed more than once")
    polls = polls[~again].drop(columns=["D", "R", "question"])
    # Two rounded figures can add up to 101, and two averages that are made apart to more.
    _check_shares(sheet, polls, 105 if averages else 101)
    return polls


def _one_candidate_a_row(sheet: Sheet) -> None:
    """From FiveThirtyEight's `cand1_pct` and `cand2_pct`. The second get a half after their row."""
    names = {"name": "candidate", "party": "party", "pct": "pct"}
    first, second = (
        sheet.cells.rename(columns={f"cand{n}_{old}": new for old, new in names.items()})
        for n in (1, 2)
    )
    sheet.cells = pd.concat([first, second.set_axis(second.index + 0.5)], join="inner").sort_index()
    sheet.cells = sheet.cells.rename(columns={"polldate": "end_date"}).drop(columns="race")


def _when_and_where(sheet: Sheet, averages: bool, blank: str | None) -> pd.DataFrame:
    years, ended = keys.stated_elections(sheet), None if averages else sheet.use("end_date")
    known = sheet.column("date") if averages else sheet.column("released") or sheet.column("date")
    if ended and known not in ("date", sheet.column("released")):
        known = None  # Such as the day of the model's run.
    if known and not ended and are_field_dates(sheet.cells[known]):
        known, ended = None, known
    if not (known or ended):
        fix = sheet.hints.advice("column", "date", "HEADER")
        raise sheet.error(f"no column holds the dates. Name it with {fix}.")
    polls = pd.DataFrame({"unit": keys.units(sheet, blank), "date": pd.NaT, "end_date": pd.NaT})
    if ended:
        sheet.used[ended] = "end of fieldwork"
        polls["end_date"] = fieldwork_ends(
            sheet,
            ended,
            polls["unit"],
            lambda: keys.implied_election(sheet) if years is None else years,
        )
    if known:
        sheet.used[known], polls["date"] = "date", dates(sheet, known)
    values.require(sheet, str(known if known == "date" else ended or known))
    end = polls["end_date"]
    if known and ended:
        fault = (
            f"is {{}} {sheet.typed(known)}, the day on which the poll became known. Correct one."
        )
        sheet.complain((end > polls["date"]) & (known == "date"), ended, fault.format("after"))
        # The lists of Senate and governor polls took in some of 2018 years afterwards.
        if known == "date" or sheet.data.races.national:
            sheet.complain(polls["date"] - end > _LONGEST_LAG, ended, fault.format("years before"))
    if undated := (polls["date"].isna() & end.notna()).sum():
        sheet.notes.append(
            f"{undated:,} row(s) count as known {RELEASE_LAG.days} days after their fieldwork."
        )
    polls["date"] = pd.concat([polls["date"].fillna(end + RELEASE_LAG), end], axis=1).max(axis=1)
    implied = sheet.data.races.election_of(end.fillna(polls["date"]))
    return polls.assign(election=implied if years is None else years)


def _details(sheet: Sheet) -> dict[str, pd.Series]:
    details = {name: sheet.text(name) for name in ("pollster", "population", "poll_id")}
    if size := sheet.use("sample_size"):
        parts = sheet.text("sample_size").str.extract(_SAMPLE)
        sheet.cells[size] = parts[0].replace(["", "-", "\u2013", "\u2014"], None)
        kind = parts[1].str.lower().replace({"likely voters": "lv", "registered voters": "rv"})
        details["population"] = details["population"].replace("", None).fillna(kind)
    details = {name: cells.replace("", None) for name, cells in details.items()}
    details |= {"sample_size": values.counts(sheet, size)} if size else {}
    return details | ({"grade": values.grades(sheet, at)} if (at := sheet.use("grade")) else {})


def _by_column(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    elections = polls["election"].unique().tolist()
    nominees = nominees_of(sheet.data, *elections)
    columns, shares, names = keys.party_columns(sheet, nominees, elections), {}, {}
    for party, some in columns.items():
        for at in some:
            names[at] = next(
                (w for w in words(sheet.header(at), nominees) if nominees.get(w)), None
            )
            sheet.used[at], shares[at] = f"{PARTY_NAMES[party]} share", values.points(sheet, at)
        if not some or len({names[at] for at in some} - {None}) < len(some) > 1:
            fault = (
                f"{' and '.join(map(sheet.typed, some))} could each be" if some else "no column is"
            )
            fix = sheet.hints.advice("column", _SIDES[party], sheet.nearest(_SIDES[party]))
            raise sheet.error(f"{fault} the {PARTY_NAMES[party]} share. Name it with {fix}.")
        blank = sheet.cells[some].isna().all(axis=1)
        sheet.complain(blank, some[0], "is blank. Fill it in, or remove the row.")
    return pd.concat(
        polls.assign(dem=shares[d], rep=shares[r], D=names[d], R=names[r]).dropna(
            subset=["dem", "rep"]
        )
        for d, r in product(columns["D"], columns["R"])
    )


def _sides(sheet: Sheet, polls: pd.DataFrame) -> pd.Series:
    nominees = nominees_of(sheet.data, *polls["election"].unique().tolist())
    side = pd.Series(None, polls.index, "str")
    for column in filter(None, map(sheet.use, ("party", "candidate"))):
        side = keys.sides(sheet, column, nominees).where(
            side.isna() & (sheet.text("party").eq("") | (column == sheet.column("party"))), side
        )
    return side


def _by_candidate(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    side = _sides(sheet, polls) if sheet.data.races.national else contests.sides(sheet, polls)
    question = first_rows(polls)
    counts = (
        pd.DataFrame({party: side == party for party in "DR"}).groupby(question).transform("sum")
    )
    paired = (counts == 1).all(axis=1)
    unpaired = pd.Index(question[~paired].unique())
    reason = "without exactly one Democrat and one Republican"
    if not sheet.data.races.national:
        reason = "on other match-ups than the nominees'"
        _name_races_lost(sheet, polls, paired)
    _set_aside(sheet, unpaired, reason)
    part = sheet.part(paired & side.notna())
    # A later column stands in where the first is blank.
    given = part.cells[columns := sheet.find(HEADERS["pct"])].bfill(axis=1).iloc[:, 0]
    sheet.used[columns[0]] = "each row's share"
    part.cells = part.cells.assign(**{columns[0]: given})
    values.require(part, columns[0])
    rows = polls.assign(
        share=values.points(part, columns[0], tiny=True), name=sheet.text("candidate")
    )
    dem, rep = (rows[paired & (side == party)] for party in "DR")
    partners = pd.Index(question[rep.index]).get_indexer(question[dem.index])
    rep = rep.iloc[partners].set_axis(dem.index)
    names = {party: one["name"].replace("", None) for party, one in (("D", dem), ("R", rep))}
    return polls.loc[dem.index].assign(dem=dem["share"], rep=rep["share"], **names)


def _set_aside(sheet: Sheet, rows: pd.Index, reason: str) -> None:
    if len(rows):
        questions = f"{len(rows):,} poll question{'s' * (len(rows) > 1)}"
        sheet.notes.append(f"Set aside {questions} {reason}, starting at row {rows[0]:.0f}.")


def _of_nominees(sheet: Sheet, polls: pd.DataFrame) -> np.ndarray:
    """Which questions name those who were the nominees from fieldwork to release."""
    polls, wanted = polls.reset_index(drop=True), np.ones(len(polls), bool)
    heads = sheet.data["nominees"].query("office == 'president'").sort_values("date")
    for election, rows in polls.dropna(subset=["D", "R"]).groupby("election"):
        tickets = dict(iter(heads[heads["election"] == election].groupby("party")))
        for party, ticket in tickets.items():
            spellings = [_spellings(sheet, name, rows[party].unique()) for name in ticket["name"]]
            # The first nominee also stands for the time before the nomination.
            for day in (rows["end_date"].fillna(rows["date"]), rows["date"]):
                turns = pd.Index(ticket["date"][1:]).searchsorted(day, side="right")
                wanted[rows.index] &= [
                    n in spellings[at] for n, at in zip(rows[party], turns, strict=True)
                ]
        left = rows[wanted[rows.index]]
        if any(left[party].nunique() > 1 for party in _SIDES.keys() - tickets.keys()):
            pairs = (left["D"] + " v " + left["R"]).value_counts().index
            raise sheet.error(
                f"The polls of {election} hold {len(pairs)} match-ups: {'; '.join(pairs[:10])}"
                f"{'; ...' * (len(pairs) > 10)}. Name both nominees in nominees.csv, "
                "or keep the rows of one match-up."
            )
    return wanted


def _name_races_lost(sheet: Sheet, polls: pd.DataFrame, paired: pd.Series) -> None:
    """Say which races have polls but none that can be used, and refuse a misspelt nominee."""
    lost, names = [], sheet.text("candidate")
    for year, unit, at in contests.by_race(
        polls[~paired.groupby([polls[key] for key in contests.RACE]).transform("any").eq(True)]
    ):
        lost.append(f"{unit} {year}")
        for nominee in contests.nominees_in(sheet.data, year, unit).values():
            near = get_close_matches(nominee, names[at].unique().tolist(), n=1, cutoff=0.8)
            if near and not spellings(nominee, names[at]):
                sheet.problems.append(
                    f"{sheet.name}: no poll of {unit} names {nominee}. If that is {near[0]}, "
                    "spell it so in nominees.csv."
                )
    if lost:
        sheet.notes.append(f"No question has both sides' nominees in {', '.join(lost)}.")


def _of_one_match_up(sheet: Sheet, polls: pd.DataFrame) -> np.ndarray:
    """Which questions are of real candidates. Each race must be left with one pair of them."""
    pairs = polls["D"].astype("str") + " v " + polls["R"].astype("str")
    wanted = ~pairs.str.contains("(?i)generic") | (polls["unit"] == NATION)
    open_races, taken = [], []
    for (year, unit), rows in polls[wanted & pairs.notna()].groupby(contests.RACE):
        unnamed = _SIDES.keys() - contests.nominees_in(sheet.data, year, unit).keys()
        several = (combinations(rows[side].unique(), 2) for side in unnamed)
        if unit != NATION and not all(alike(*two) for some in several for two in some):
            found = (rows["D"] + " v " + rows["R"]).value_counts().index
            open_races.append(f"  {unit} {year}: {'; '.join(found)}")
        elif unit != NATION and unnamed:
            match_up = f"{pairs[rows.index[0]]} in {unit}"
            if (rows["date"].dt.year < year).all():
                wanted[rows.index] = False
                sheet.notes.append(f"{match_up} was polled only before {year}, so it is not used.")
            else:
                taken.append(match_up)
    if taken:
        sheet.notes.append(f"Taken as nominees, being the only match-up: {'; '.join(taken)}.")
    if open_races:
        raise sheet.error(
            "these races have several match-ups. Name their nominees in nominees.csv, under the "
            "headers state, party, name.\n" + "\n".join(open_races)
        )
    return np.asarray(wanted)


def _spellings(sheet: Sheet, nominee: str, names: Iterable[str]) -> set[str]:
    """The names that stand for the nominee: the same name, or else the only one of that surname."""
    namesakes = {name for name in names if surname(name) == surname(nominee)}
    same = {name for name in namesakes if normalise(name) in (normalise(nominee), surname(nominee))}
    if not same and len(namesakes) > 1:
        raise sheet.error(
            f"The nominee {nominee} could be {' or '.join(sorted(namesakes))}. "
            "Spell the name in nominees.csv as the polls do."
        )
    return same or namesakes


def _check_shares(sheet: Sheet, polls: pd.DataFrame, most: float = 101) -> None:
    """Record each poll that is far from its unit's last result, and from its own if known.

    Its own result vouches for a real upheaval, such as Georgia's swing of 42 points in 1976.
    """
    races, both = sheet.data.races, polls["dem"] + polls["rep"]
    latest = pd.DataFrame(races.grid(sheet.data.outcomes["actual"])).ffill().to_numpy()
    cycles, units = races.cycles(polls["election"]), races.positions(polls["unit"])
    polls = polls.assign(share=100 * polls["dem"] / both, last=latest[cycles - 1, units], both=both)
    limit = np.where(polls["unit"] == "DC", _FARTHEST_IN_DC, _FARTHEST)
    off = np.minimum(
        *((polls["share"] - at).abs() for at in (polls["last"], latest[cycles, units]))
    )
    if not races.national:
        # A race turns on its candidates, so the seat's last race and the state's lean vouch too.
        usual = sheet.data.presidential_outcomes["actual"].groupby("unit").last()
        off = np.minimum(off, (polls["share"] - polls["unit"].str[:2].map(usual)).abs())
        seat = races.lagged(races.grid(sheet.data.outcomes["actual"]), 1)[cycles, units]
        off = off.mask((polls["share"] - seat).abs() < off, (polls["share"] - seat).abs())
        limit = np.array(_FARTHEST_IN_A_RACE)
    odd = (
        "dem {dem:g} and rep {rep:g} give the Democrat {share:.0f}% of the two-party vote in "
        "{unit}, where the last result was {last:.0f}%. Correct the figures or the unit, "
        "or remove the row."
    )
    over = "dem and rep add up to {both:g}, which is over 100. Correct them."
    for fault, wrong in ((over, both > most), (odd, off > limit)):
        texts = {row: fault.format(**poll) for row, poll in polls[wrong].iterrows()}
        sheet.problems += sheet.by_row(wrong, texts.__getitem__)
