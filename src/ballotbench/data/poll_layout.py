"""FiveThirtyEight's layout for polls, with a row for each candidate in each question."""

import re
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from ballotbench.data.elections import TERM
from ballotbench.data.unit_names import parse_unit
from ballotbench.data.units import NATION
from ballotbench.errors import UserError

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


def from_long_layout(
    frame: pd.DataFrame,
    nominees: pd.DataFrame | None = None,
    note: Callable[[str], object] = warnings.warn,
) -> pd.DataFrame:
    """The `polls` table, with a row for each question, indexed as its Democrat's row was.

    `nominees` is that table, and picks the match-up. `note` is told what was set aside.
    """
    rows = _text(frame)
    question = rows.groupby(list(_QUESTION), sort=False).ngroup()
    party = rows["party"].str.upper()
    sides = {"dem": party.str.match("D$|DEM"), "rep": party.str.match("R$|REP")}
    counts = pd.DataFrame(sides).groupby(question).transform("sum")
    reasons = {
        "on another office": ~rows["office_type"].str.contains("^$|president", case=False),
        "on a primary": ~rows["stage"].str.lower().isin(["", "general"]),
        "asked of a subgroup": rows["subpopulation"] != "",
        "from a later ranked-choice round": (
            rows["ranked_choice_reallocated"].str.lower().isin(["true", "t", "1"])
        ),
        "without exactly one Democrat and one Republican": (counts != 1).any(axis=1),
    }
    kept = pd.Series(True, index=rows.index)
    for reason, flagged in reasons.items():
        unwanted = kept & flagged.groupby(question).transform("any")
        _set_aside(note, question[unwanted].drop_duplicates().index, reason)
        kept &= ~unwanted

    dem, rep = rows[kept & sides["dem"]], rows[kept & sides["rep"]]
    rep = rep.iloc[pd.Index(question[rep.index]).get_indexer(question[dem.index])]
    polls = _questions(dem, note).assign(
        dem=_numbers(dem["pct"], needed=True), rep=_numbers(rep["pct"], needed=True).to_numpy()
    )
    names = pd.DataFrame({"dem": dem["candidate_name"], "rep": rep["candidate_name"].to_numpy()})
    wanted = _of_nominees(polls, names, nominees)
    _set_aside(note, polls.index[~wanted], "on candidates who were not then the nominees")
    if not wanted.any():
        raise UserError(
            "No question pits the Democratic nominee against the Republican in a general "
            "election for president. Check party (DEM, REP), and the names against nominees.csv."
        )
    return polls[wanted]


def _text(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that matter, as trimmed text, and blank where the file has none."""
    for old, new in _SYNONYMS.items():
        if new not in frame:
            frame = frame.rename(columns={old: new})
    if missing := [name for name in _REQUIRED if name not in frame]:
        raise UserError(
            f"Polls with a row for each candidate need the columns {', '.join(_REQUIRED)}. "
            f"Add {', '.join(missing)}."
        )
    wanted = frame.reindex(columns=list(dict.fromkeys(_REQUIRED + _QUESTION + _OPTIONAL)))
    return wanted.astype("str").fillna("").apply(lambda column: column.str.strip())


def _set_aside(note: Callable[[str], object], rows: pd.Index, reason: str) -> None:
    if len(rows):
        questions = f"{len(rows):,} poll question{'s' * (len(rows) > 1)}"
        note(f"Set aside {questions} {reason}, starting at row {rows[0]}.")


def _questions(rows: pd.DataFrame, note: Callable[[str], object]) -> pd.DataFrame:
    """What the rows of a question have in common, in the columns of the `polls` table."""
    end = _dates(rows["end_date"], needed=True)
    released = _dates(rows["created_at"])
    if undated := released.isna().sum():
        note(
            f"Poll questions with no created_at ({undated:,}) count as known "
            f"{RELEASE_LAG.days} days after their end_date."
        )
    next_election = end.dt.year + -end.dt.year % TERM
    polls = pd.DataFrame(
        {
            "election": _numbers(rows["cycle"]).fillna(next_election).astype("int64"),
            "unit": _each(rows["state"].replace("", NATION), parse_unit),
            "date": released.fillna(end + RELEASE_LAG).clip(lower=end),
            "end_date": end,
            "sample_size": _numbers(rows["sample_size"]),
            "grade": _each(rows["grade"], grade_points),
        }
    )
    return polls.join(rows[["pollster", "population", "poll_id"]].replace("", np.nan))


def _each(cells: pd.Series, parse: Callable[[str], object]) -> pd.Series:
    values = {}
    for row, cell in cells.drop_duplicates().items():
        try:
            values[cell] = parse(cell)
        except UserError as error:
            raise UserError(f"Row {row}, {cells.name}: {error}") from None
    return cells.map(values)


def _numbers(cells: pd.Series, *, needed: bool = False) -> pd.Series:
    plain = cells.str.replace(r",(\d{3})\b", r"\1", regex=True).str.removesuffix("%")
    values = pd.to_numeric(plain, errors="coerce").astype(float)
    return _checked(cells, values.where(np.isfinite(values)), needed, "a number such as 47.5")


def _dates(cells: pd.Series, *, needed: bool = False) -> pd.Series:
    days = cells.str.replace(r"[ T].*", "", regex=True)
    dates = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[s]")
    for form in ("%m/%d/%y", "%m/%d/%Y", "%Y-%m-%d"):
        dates = dates.fillna(pd.to_datetime(days, format=form, errors="coerce").dt.as_unit("s"))
    return _checked(cells, dates, needed, "a date such as 10/31/24 or 2024-10-31")


def _checked(cells: pd.Series, values: pd.Series, needed: bool, example: str) -> pd.Series:
    bad = cells[values.isna() & (needed | ~cells.isin(["", "NA"]))]
    if len(bad):
        raise UserError(f"Row {bad.index[0]}: {bad.name} is {bad.iloc[0][:60]!r}. Give {example}.")
    return values


def _of_nominees(
    polls: pd.DataFrame, names: pd.DataFrame, nominees: pd.DataFrame | None
) -> pd.Series:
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


def _ticket(nominees: pd.DataFrame | None, election: int, party: str) -> pd.Series:
    """A party's nominees for president, by the date from which each stood."""
    if nominees is None or nominees.empty:
        return pd.Series()
    rows = nominees[
        (nominees["election"] == election)
        & nominees["party"].str.upper().str.startswith(party)
        & (nominees["office"].str.lower() == "president")
    ]
    return rows.set_index("date")["name"].sort_index()


def _spellings(nominee: str, names: Iterable[str]) -> set[str]:
    """The names that stand for the nominee: the same name, or else the only one of that surname."""
    words = {name: re.findall(r"\w+", name.lower()) for name in (nominee, *names)}
    if same := {name for name in names if words[name] == words[nominee]}:
        return same
    surnames = {
        name: [word for word in parts if word not in ("jr", "sr", "ii", "iii")][-1:]
        for name, parts in words.items()
    }
    alike = {name for name in names if surnames[name] == surnames[nominee]}
    if len(alike) > 1:
        raise UserError(
            f"The nominee {nominee} could be {' or '.join(sorted(alike))}. "
            "Spell the name in nominees.csv as the polls do."
        )
    return alike
