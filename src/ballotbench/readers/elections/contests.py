"""Which Senate or governor race a row is of, and which side its candidate stands for."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.readers.cells import values
from ballotbench.readers.cells.names import alike, spellings
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import SPECIAL, mark_of
from ballotbench.readers.cells.vocabulary import HEADERS, OFFICE_NAMES, party_of
from ballotbench.readers.elections import keys

RACE = ["election", "unit"]
UNLISTED = "unlisted"
"""A special election beside the state's regular one, such as for the last weeks of a term."""


def with_races(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with the race in place of the state as their `unit`."""
    if sheet.data.races.national:
        return rows
    known = rows[RACE].assign(mark=marks_of(sheet))[rows["unit"] != NATION].dropna()
    units = races_of(sheet, known)
    extra = units.eq(UNLISTED).reindex(sheet.cells.index, fill_value=False)
    sheet.set_aside(extra, "of a special election that races.csv does not list")
    return rows.assign(unit=units.reindex(rows.index).fillna(rows["unit"])).loc[sheet.cells.index]


def races_of(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Each row's race, from its `election`, its state in `unit`, and its `mark`."""
    data, office = sheet.data, OFFICE_NAMES[sheet.data.races.office.name]
    seats = data["races"].set_index(RACE)["seat"].to_dict()
    units, faults = rows["unit"].copy(), pd.Series(None, rows.index, "str")
    for (year, state), marks in rows.groupby(RACE)["mark"]:
        held = {u: seats[year, u] for u in (state, f"{state}-{SPECIAL}") if (year, u) in seats}
        meant = _meanings(int(year), held, set(marks))
        found = (
            marks.map(meant)
            if data.races.office.name == "senate"
            else pd.Series(state, marks.index)
        )
        if len(held) > 1:
            found = found.mask(
                (marks == "") & _of_special(sheet, year, state, marks.index), max(held)
            )
        units[marks.index] = found.astype("str").fillna(state)
        wrong = marks[found.isna() | (not held)]
        kinds = wrong.replace(r"\D*(\d)", r"class \1", regex=True) + " " if held else ""
        faults[wrong.index] = (
            f"{PRESIDENTIAL_CALENDAR.name(state)} has no " + kinds + f"{office} race in {year:.0f}"
        )
    fix = "Correct the state, the election or the office, or list the race in races.csv."
    first = faults.notna() & ~faults.duplicated()
    sheet.problems += sheet.by_row(first, lambda row: f"{faults[first][[row]].iloc[0]}. {fix}")
    return units


def _meanings(year: int, held: dict[str, str], marks: set[str]) -> dict[str, str]:
    """The unit that each mark stands for, among a state's Senate races and their seats."""
    if not held:
        return {}
    regular, last = min(held), max(held)
    meant = {"": regular, "regular": regular}
    meant |= {f"class {seat[-1]}": unit for unit, seat in held.items()}
    # A bare number is a class, unless the file counts the races, as in NE and NE-2.
    classes = {seat[-1]: unit for unit, seat in held.items()}
    meant |= classes if marks <= classes.keys() else classes | {"1": regular}
    if last != regular and not marks <= classes.keys():
        meant["2"] = last
    if last != regular or held[last][-1] != str((year // 2 - 1) % 3 + 1):
        meant[SPECIAL] = last
    elif marks - {SPECIAL}:
        meant[SPECIAL] = UNLISTED
    return meant


def marks_of(sheet: Sheet) -> pd.Series:
    """What each row says of its race, in the first column that says anything."""
    unit, marks = keys.unit_column(sheet), pd.Series("", sheet.cells.index, "str")
    seats = sheet.find([*HEADERS["class"], "district"])
    for at in filter(None, [unit, *seats, *sheet.find([*HEADERS["office"], *HEADERS["stage"]])]):
        cells = sheet.cells[at].astype("str")
        said = values.each_distinct(
            "class " + cells if at in seats and at != unit else cells, mark_of
        )
        if said.fillna("").ne("").any():
            sheet.used.setdefault(at, "which of a state's races")
            marks = marks.mask(marks == "", said.fillna(""))
    if flag := sheet.use("special"):
        special = sheet.text("special").str.lower().isin([*values.TRUE_WORDS, SPECIAL, "x"])
        values.flags(sheet.part(~special & sheet.text("special").str.lower().ne("regular")), flag)
        marks = marks.mask(special, SPECIAL).mask(
            ~special & (marks == "") & sheet.cells[flag].notna(), "regular"
        )
    return marks


def _of_special(sheet: Sheet, year: int, state: str, rows: pd.Index) -> pd.Series:
    """Which rows name a nominee of the state's special election, and none of the regular one."""
    column = sheet.column("candidate") or sheet.column("winner")
    names = sheet.cells[column][rows].astype("str").fillna("") if column else pd.Series("", rows)
    regular, special = (
        names.isin(_sides_by_name(sheet, year, unit, names))
        for unit in (state, f"{state}-{SPECIAL}")
    )
    return special & ~regular


def nominees_in(data: Dataset, year: int, unit: str) -> dict[str, str]:
    """The last nominee of each side in a race."""
    rows = data["nominees"]
    rows = rows[(rows["election"] == year) & (rows["unit"] == unit)]
    return dict(zip(rows["party"], rows["name"], strict=True))


def _sides_by_name(sheet: Sheet, year: int, unit: str, names: pd.Series) -> dict[str, str]:
    found: dict[str, str] = {}
    for side, nominee in nominees_in(sheet.data, year, unit).items():
        same = spellings(nominee, names.dropna().unique())
        if not all(alike(*pair) for pair in combinations(same, 2)):
            raise sheet.error(
                f"The nominee {nominee} could be {' or '.join(sorted(same))}. "
                "Give the full name in nominees.csv."
            )
        found |= {name: "" if name in found else side for name in same}
    return {name: side for name, side in found.items() if side}


def by_race(rows: pd.DataFrame) -> Iterator[tuple[int, str, pd.Index]]:
    for (year, unit), at in rows.groupby(RACE).groups.items():
        yield int(year), unit, at


def nominated(sheet: Sheet, rows: pd.DataFrame, names: pd.Series) -> pd.Series:
    """D or R where a name is that of a nominee in its row's race."""
    sides = pd.Series(None, rows.index, "str")
    for year, unit, at in by_race(rows):
        sides[at] = names[at].map(_sides_by_name(sheet, year, unit, names[at])).astype("str")
    return sides


def parties(sheet: Sheet) -> pd.Series:
    """D or R where the party column says so, or else the name does, as in `Brown (D)`."""
    party, name = sheet.text("party"), sheet.text("candidate")
    beside = name.str.extract(r"(\(\w+\))")[0].fillna(
        name.where(name.str.fullmatch(r"(?i)(generic )?\w+"))
    )
    said = party.mask(party == "", beside).str.replace(r"(?i)^generic ", "", regex=True)
    return values.each_distinct(said, lambda cell: party_of(cell, {})).astype("str")


def sides(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """The side of each row's candidate. A nominee stands for theirs alone, whatever their party."""
    names, party = sheet.text("candidate").loc[rows.index], parties(sheet).loc[rows.index]
    for year, unit, at in by_race(rows):
        named = party[at].isin(list(nominees_in(sheet.data, year, unit)))
        party[at] = party[at].mask(named & (names[at] != ""))
    return nominated(sheet, rows, names).fillna(party)
