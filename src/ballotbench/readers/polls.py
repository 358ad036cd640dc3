"""FiveThirtyEight's layout for polls, with a row for each candidate in each question."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.readers import values
from ballotbench.readers.dates import dates
from ballotbench.readers.parties import surname
from ballotbench.readers.sheet import Sheet, normalise

RELEASE_LAG = pd.Timedelta(days=2)
"""How long after its fieldwork a poll with no release date is taken to be known."""

_SYNONYMS = {
    "answer": "candidate_name",
    "candidate_party": "party",
    "enddate": "end_date",
    "samplesize": "sample_size",
    "numeric_grade": "grade",
    "fte_grade": "grade",
}
_REQUIRED = ("state", "end_date", "party", "candidate_name", "pct")
_QUESTION = (
    "cycle", "state", "poll_id", "question_id", "pollster", "end_date", "created_at",
    "sample_size", "population",
)  # fmt: skip
_OPTIONAL = ("grade", "office_type", "stage", "subpopulation", "ranked_choice_reallocated")
_LETTERS = ("F", "D-", "D", "D+", "C-", "C", "C+", "B-", "B", "B+", "A-", "A", "A+")
_PARTIES = {"dem": "D", "rep": "R"}


def is_long_layout(columns: Iterable[str]) -> bool:
    """Whether these lower-case headers are those of a file with a row for each candidate."""
    names = set(columns)
    return "pct" in names and not names.isdisjoint({"candidate_name", "answer"})


def grade_points(text: object) -> float:
    """A grade from 0 to 3: a number as it is, or letters in even steps from F to A+.

    A provisional grade such as A/B is the mean of its letters, and a blank is NaN.
    """
    grade = "" if pd.isna(text) else str(text).strip(" °").upper().replace("\u2212", "-")
    if not grade:
        return np.nan
    letters = grade.split("/")
    if set(letters) <= set(_LETTERS):
        return 3 * sum(map(_LETTERS.index, letters)) / len(letters) / (len(_LETTERS) - 1)
    if re.fullmatch(r"[0-2]?\.\d+|[0-3](\.0*)?", grade):
        return float(grade)
    raise UserError(f"{grade[:60]!r} is not a grade. Give a number from 0 to 3, or A+ to F.")


def grades(sheet: Sheet, column: str) -> pd.Series:
    def points(cell: object) -> float | None:
        try:
            return grade_points(str(cell).replace(",", "."))
        except UserError:
            return None

    found = values.each_distinct(sheet.cells[column], points).astype("float64")
    fault = "is not a grade. Give a number from 0 to 3, or A+ to F."
    sheet.complain(sheet.cells[column].notna() & found.isna(), column, fault)
    return found


def from_long_layout(sheet: Sheet, nominees: pd.DataFrame) -> pd.DataFrame:
    """The `polls` table, with a row for each question, indexed as its Democrat's row was.

    `nominees` is that table, and picks the match-up. The sheet's notes say what was set aside.
    """
    sheet = _with_our_columns(sheet)
    rows = _parsed(sheet)
    question = rows.groupby(list(_QUESTION), sort=False, dropna=False).ngroup()
    party = rows["party"].str.upper()
    sides = {"dem": party.str.match("D$|DEM"), "rep": party.str.match("R$|REP")}
    counts = pd.DataFrame(sides).groupby(question).transform("sum")
    reasons = {
        "on another office": ~rows["office_type"].str.contains("^$|president", case=False),
        "on a primary": ~rows["stage"].str.lower().isin(["", "general"]),
        "asked of a subgroup": rows["subpopulation"] != "",
        "from a later ranked-choice round": (
            rows["ranked_choice_reallocated"].str.lower().isin(values.TRUE_WORDS)
        ),
        "without exactly one Democrat and one Republican": (counts != 1).any(axis=1),
    }
    kept = pd.Series(True, index=rows.index)
    for reason, flagged in reasons.items():
        unwanted = kept & flagged.groupby(question).transform("any")
        _set_aside(sheet, question[unwanted].drop_duplicates().index, reason)
        kept &= ~unwanted

    for column in ("end_date", "pct"):
        values.require(sheet.part(kept & (sides["dem"] | sides["rep"])), column)
    sheet.check()

    dem, rep = rows[kept & sides["dem"]], rows[kept & sides["rep"]]
    rep = rep.iloc[pd.Index(question[rep.index]).get_indexer(question[dem.index])]
    polls = _questions(sheet, dem).assign(dem=dem["pct"], rep=rep["pct"].to_numpy())
    names = pd.DataFrame({"dem": dem["candidate_name"], "rep": rep["candidate_name"].to_numpy()})
    try:
        wanted = _of_nominees(polls, names, nominees)
    except UserError as error:
        raise sheet.error(str(error)) from None
    _set_aside(sheet, polls.index[~wanted], "on candidates who were not then the nominees")
    if not wanted.any():
        raise sheet.error(
            "No question pits the Democratic nominee against the Republican in a general "
            "election for president. Check party (DEM, REP), and the names against nominees.csv."
        )
    return polls[wanted]


def _with_our_columns(sheet: Sheet) -> Sheet:
    """The columns that matter under their usual names, and blank where the file has none."""
    cells, headers = sheet.cells, dict(sheet.headers)
    for old, new in _SYNONYMS.items():
        if old in cells and new not in cells:
            cells, headers[new] = cells.rename(columns={old: new}), sheet.typed(old)
    if missing := [name for name in _REQUIRED if name not in cells]:
        raise sheet.error(
            f"Polls with a row for each candidate need the columns {', '.join(_REQUIRED)}. "
            f"Add {', '.join(missing)}."
        )
    cells = cells.reindex(columns=list(dict.fromkeys(_REQUIRED + _QUESTION + _OPTIONAL)))
    return replace(sheet, cells=cells, headers=headers)


def _parsed(sheet: Sheet) -> pd.DataFrame:
    """Numbers, dates and units as such, and the rest as trimmed text."""
    parsers: dict[str, Callable[[Sheet, str], pd.Series]] = {
        "pct": lambda sheet, column: values.numbers(sheet, column, "small"),
        "sample_size": values.counts,
        "end_date": dates,
        "created_at": dates,
        "cycle": values.elections,
        "state": values.units,
        "grade": grades,
    }
    parsed = {column: parse(sheet, column) for column, parse in parsers.items()}
    sheet.check()
    text = sheet.cells.drop(columns=list(parsed)).astype("str").fillna("")
    return text.apply(lambda column: column.str.strip()).assign(**parsed)


def _set_aside(sheet: Sheet, rows: pd.Index, reason: str) -> None:
    if len(rows):
        questions = f"{len(rows):,} poll question{'s' * (len(rows) > 1)}"
        sheet.notes.append(
            f"{sheet.name}: Set aside {questions} {reason}, starting at row {rows[0]}."
        )


def _questions(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """What the rows of a question have in common, in the columns of the `polls` table."""
    end, released = rows["end_date"], rows["created_at"]
    if undated := released.isna().sum():
        sheet.notes.append(
            f"{sheet.name}: Poll questions with no created_at ({undated:,}) count as known "
            f"{RELEASE_LAG.days} days after their end_date."
        )
    polls = rows[["end_date", "sample_size", "grade"]].assign(
        election=rows["cycle"].fillna(sheet.data.races.election_of(end)).astype("int64"),
        unit=rows["state"].fillna(NATION),
        date=released.fillna(end + RELEASE_LAG).clip(lower=end),
    )
    return polls.join(rows[["pollster", "population", "poll_id"]].replace("", np.nan))


def _of_nominees(polls: pd.DataFrame, names: pd.DataFrame, nominees: pd.DataFrame) -> pd.Series:
    """Which questions name those who were the nominees from fieldwork to release."""
    wanted = pd.Series(True, index=polls.index)
    for election, rows in polls.groupby("election"):
        open_sides = []
        for side, party in _PARTIES.items():
            ticket = _ticket(nominees, election, party)
            if ticket.empty:
                open_sides.append(side)
                continue
            asked = names.loc[rows.index, side]
            spellings = [_spellings(name, asked.unique()) for name in ticket]
            # The first nominee also stands for the time before the nomination.
            for day in ("end_date", "date"):
                turn = ticket.index[1:].searchsorted(rows[day], side="right")
                named = [name in spellings[at] for name, at in zip(asked, turn, strict=True)]
                wanted.loc[rows.index] &= np.array(named)
        left = names[wanted & (polls["election"] == election)]
        if (left[open_sides].nunique() > 1).any():
            pairs = (left["dem"] + " v " + left["rep"]).value_counts().index
            raise UserError(
                f"The polls of {election} hold {len(pairs)} match-ups: {'; '.join(pairs[:10])}"
                f"{'; ...' * (len(pairs) > 10)}. Name both nominees in nominees.csv, "
                "or keep the rows of one match-up."
            )
    return wanted


def _ticket(nominees: pd.DataFrame, election: int, party: str) -> pd.Series:
    """A party's nominees for president, by the date from which each stood."""
    if nominees.empty:
        return pd.Series()
    rows = nominees[
        (nominees["election"] == election)
        & nominees["party"].str.upper().str.startswith(party)
        & (nominees["office"].str.lower() == "president")
    ]
    return rows.set_index("date")["name"].sort_index()


def _spellings(nominee: str, names: Iterable[str]) -> set[str]:
    """The names that stand for the nominee: the same name, or else the only one of that surname."""
    if same := {name for name in names if normalise(name) == normalise(nominee)}:
        return same
    alike = {name for name in names if surname(name) == surname(nominee)}
    if len(alike) > 1:
        raise UserError(
            f"The nominee {nominee} could be {' or '.join(sorted(alike))}. "
            "Spell the name in nominees.csv as the polls do."
        )
    return alike
