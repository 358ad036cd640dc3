"""The races of one office, as data."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError, check_choice, unknown
from ballotbench.core.states import DIVISION, NATION, STATES
from ballotbench.offices import SHIPPED_OFFICES, find_office
from ballotbench.offices.office import Control, Office, Words

GROUPS = ("states", "districts", "nation", "all")
_FEW = 2_000
_KEY = ["election", "unit"]
_SAME_STATE = 0.5
"""Stated, since a state has held two Senate races at once only ten times since 1998."""


class Races:
    """Which races are held when and where, for how many seats, and which race came before.

    Args:
        table: A row for each race, with `election` (its year), `unit` and `state`. Optional:
            `parent`, the unit that a district lies in; `seats` (1), where 0 means that only
            the votes are known; `scored` (true); and `previous` and `previous_unit`, the race
            before (the unit's latest earlier one). The nation, `US`, is added.
        office: What is elected: an `Office`, or a name for one that is like the president's.
        majority: By election, the seats that the Democrats need here. By default over half.
        backtested_from: The first election that a backtest scores unless told otherwise.
        fixed: By election, the Democrats' and the Republicans' seats that no race decides.

    Grids run over `elections`, then `units`. The slices `main` (whole states), `districts` and
    `local` (both) pick units, and `nation` is the nation's position.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        office: Office | str,
        majority: Mapping[int, int] | None = None,
        backtested_from: int = 0,
        *,
        fixed: Mapping[int, Sequence[int]] | None = None,
    ) -> None:
        self.office = Office(office, Words.plain(office)) if isinstance(office, str) else office
        self.backtested_from = backtested_from
        self.national = self.office.has_national_vote
        self._fixed = {int(year): (int(d), int(r)) for year, (d, r) in (fixed or {}).items()}
        self._majority = {int(year): int(seats) for year, seats in (majority or {}).items()}
        self._table = _completed(table)
        rows = self._table
        places = rows.drop_duplicates(["unit", "state", "parent"])
        for unit in places["unit"][places["unit"].duplicated()]:
            raise UserError(f"The race {unit} has two states or parents. Give each its own unit.")
        places = places.sort_values("parent", key=pd.notna, kind="stable")
        places = pd.concat([places[places["unit"] != NATION], places[places["unit"] == NATION]])
        self.units, self.states = pd.Index(places["unit"], name="unit"), places["state"].to_numpy()
        self.nation, count = len(places) - 1, places["parent"].count()
        self.local, self.main = slice(self.nation), slice(self.nation - count)
        self.districts = slice(self.main.stop, self.nation)
        self.head = self.positions(places["parent"].fillna(places["unit"]))
        """For each unit, the position of its parent, or else its own."""
        self.elections: Array = np.unique(rows["election"])

        cells = self.cycles(rows["election"]), self.positions(rows["unit"])
        self.exists, self.seats = self._spread(cells, True), self._spread(cells, rows["seats"])
        self.held = (self.seats > 0) | (self.group("nation") & self.office.has_national_vote)
        self.scored = self._spread(cells, rows["scored"]) & self.group("states")
        cycle = pd.Index(self.elections).get_indexer(rows["previous"])
        unit = self.units.get_indexer(rows["previous_unit"])  # An off-date special may be unlisted.
        before = np.where((cycle < 0) | (unit < 0), -1, cycle * len(self.units) + unit)
        self._before = self._spread(cells, before + 1) - 1
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Races for {self.office}: {self.nation} units, {self.span(self.elections)}>"

    def __deepcopy__(self, memo: object) -> "Races":
        return self

    @cached_property
    def as_json(self) -> str:
        """All that makes these races, for `from_json`."""
        stored = {
            "table": self._table.to_dict("list"),
            "office": self.office.name,
            "majority": self._majority,
            "backtested_from": self.backtested_from,
            "national": self.office.has_national_vote,
            "seat_word": self.office.words.seats,
            "fixed": self._fixed,
        }
        if self.office.name not in SHIPPED_OFFICES:
            stored["properties"] = self.office.to_dict()
        return json.dumps(stored)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.as_json.encode()).hexdigest()[:16]

    @staticmethod
    @lru_cache(8)
    def from_json(text: str) -> "Races":
        stored = json.loads(text)
        if "properties" in stored:
            office = Office.from_dict(stored["properties"])
        else:
            office = find_office(stored["office"])
        table, majority = pd.DataFrame(stored["table"]), stored["majority"]
        return Races(table, office, majority, stored["backtested_from"], fixed=stored["fixed"])

    @property
    def table(self) -> pd.DataFrame:
        return self._table.copy(deep=False)

    def positions(self, units: Any) -> Array:
        found = self._find(units)
        if (found < 0).any():
            wrong = np.asarray(units, object)[found < 0][0]
            named = {self.name(unit).lower(): unit for unit in self.units[::-1]}
            code = named.get(str(wrong).lower(), str(wrong).upper())
            if code in self.units:
                raise UserError(f"Unknown unit '{wrong}'. Write it as {code}.")
            raise unknown("unit", wrong, self.units)
        return found

    def _find(self, units: Any) -> Array:
        """Each unit's position, or -1. For a few, a dict is far quicker than pandas."""
        if len(units) > _FEW:
            return np.asarray(self.units.get_indexer(units))
        listed = units.tolist() if hasattr(units, "tolist") else units
        return np.array([self._position.get(unit, -1) for unit in listed], np.intp)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {unit: position for position, unit in enumerate(self.units)}

    def cycles(self, elections: Any) -> Array:
        """The positions of these years among the elections."""
        years = np.asarray(elections)
        found = np.searchsorted(self.elections, years).clip(max=len(self.elections) - 1)
        for row in np.flatnonzero(self.elections[found] != years)[:1]:
            raise UserError(
                f"{years[row]} has no election for {self.office}. "
                f"Give a year such as {self.elections[found[row]]}."
            )
        return np.asarray(found)

    def group(self, name: str) -> Array:
        """Which units are `states` (whole ones), `districts`, `all` of both, or the `nation`."""
        check_choice("units", name, GROUPS)
        chosen = np.zeros(len(self.units), bool)
        chosen[(self.main, self.districts, self.nation, self.local)[GROUPS.index(name)]] = True
        return chosen

    def name(self, unit: str) -> str:
        """Such as "Ohio", "Maine CD-2", "Georgia special" or "United States"."""
        import us

        if unit == NATION:
            return "United States"
        state = self.states[position := self.units.get_loc(unit)]
        rest = "CD-" * bool(self.head[position] != position) + unit.removeprefix(state).strip("-")
        return f"{getattr(us.states, state).name} {rest}".strip()

    def grid(self, values: pd.Series) -> Array:
        """Values that are indexed by election and unit, as a grid."""
        (years, units), (year, unit) = values.index.levels, values.index.codes
        cycle = pd.Index(self.elections).get_indexer(years)[year]
        position = self._find(units)[unit]
        grid, ours = np.full(self.exists.shape, np.nan), (cycle >= 0) & (position >= 0)
        grid[cycle[ours], position[ours]] = np.asarray(values, float)[ours]
        return grid

    def lagged(self, grid: Array, lag: int) -> Array:
        """The grid as it was `lag` races before each race; missing where there was none."""
        for _ in range(lag):
            grid = np.append(grid, np.nan)[self._before]
        return grid

    def inherited(self, values: Array) -> Array:
        """Values by unit, where a district that has none follows its state."""
        return filled(values, values[..., self.head])

    def seats_among(self, election: int, units: Any) -> Array:
        """The seats of these units. A state keeps those of its districts that are not listed."""
        positions, every = self.positions(units), np.arange(len(self.units))
        holder = np.where(np.isin(every, positions), every, self.head)
        seats = np.bincount(holder, self.seats[self.cycles([election])[0]], len(every))
        return np.asarray(seats[positions], int)

    def fixed(self, election: int) -> tuple[int, int]:
        """The Democrats' and the Republicans' seats that no race decides, where all are known."""
        return self._fixed.get(election, (0, 0))

    def needed(self, election: int, total: int) -> tuple[int, int] | None:
        """The seats that the Democrats need, and the Republicans, out of `total`; if any do."""
        by_races = self.office.control is Control.MAJORITY_OF_RACES
        if (given := self._majority.get(election)) is None:
            return (total // 2 + 1,) * 2 if by_races else None
        whole = self.seats[self.cycles([election])[0]].sum() + sum(self.fixed(election))
        return (given, total - given + 1) if by_races or total == whole else None

    @cached_property
    def targets(self) -> dict[int, frozenset[str]]:
        """By election, the units that a full forecast is scored on."""
        units = (frozenset(self.units.to_numpy()[scored]) for scored in self.scored)
        return dict(zip(self.elections.tolist(), units, strict=True))

    @cached_property
    def sibling_mean(self) -> Array:
        """Multiply districts' figures by this for the mean over their state's districts."""
        siblings = self.head[self.districts, None] == self.head[self.districts]
        return np.asarray(siblings / siblings.sum(axis=1))

    @cached_property
    def distance(self) -> Array:
        """Between main units: 0 within a census division, a half within a region, else 1."""
        region, number = np.array([DIVISION[state] for state in self.states[self.main]]).T
        return np.where(region[:, None] != region, 1.0, 0.5 * (number[:, None] != number))

    @cached_property
    def same_state(self) -> Array:
        """Between main units: how the errors that are each race's own go together."""
        states = self.states[self.main]
        return np.where(np.eye(len(states)), 1, _SAME_STATE * (states[:, None] == states))

    def election_of(self, days: pd.Series) -> pd.Series:
        """The election in each date's year, or else the next one."""
        found = self.elections.take(np.searchsorted(self.elections, days.dt.year), mode="clip")
        return pd.Series(found, days.index).where(days.notna())

    def after(self, election: int, steps: int = 1) -> int:
        return int(self.elections.take(self.cycles([election])[0] + steps, mode="clip"))

    def span(self, elections: Iterable[int]) -> str:
        """The years in words, with a run of three or more as a range: 1972-1980, 1988."""
        years = np.unique(list(elections))
        runs = np.split(
            years, np.flatnonzero(np.diff(np.searchsorted(self.elections, years)) > 1) + 1
        )
        return ", ".join(
            f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs
        )

    def parse_elections(self, given: object) -> tuple[int, ...] | None:
        """Years from a number, a list, or text such as `2016,2020` or `2008-2024`."""
        if given is None:
            return None
        several = isinstance(given, Iterable) and not isinstance(given, str)
        text = ",".join(map(str, given)) if several else str(given)  # type: ignore[call-overload]
        years: list[int] = []
        for part in re.findall(r"[^\[\],\s]+", text):
            if not re.fullmatch(r"\d{4}(-\d{4})?", part) or part[:4] > part[-4:]:
                raise UserError(
                    f"Cannot read the elections '{text}'. Give them as [2016,2020] or 2008-2024."
                )
            first, last = int(part[:4]), int(part[-4:])
            years += sorted(
                {first, last, *(y for y in self.elections.tolist() if first < y < last)}
            )
        return tuple(years)

    def _spread(self, cells: Sequence[Array], values: Any) -> Array:
        grid = np.zeros((len(self.elections), len(self.units)), np.asarray(values).dtype)
        grid[*cells] = values
        return grid


def _completed(table: pd.DataFrame) -> pd.DataFrame:
    """With the nation's rows, and the defaults."""
    if missing := {*_KEY, "state"} - set(table):
        raise UserError(f"The races have no column {' or '.join(sorted(missing))}. Add it.")
    rows = table[table["unit"] != NATION]
    for state in set(rows["state"]) - set(STATES):
        raise unknown("state", state, STATES)
    for year, unit in rows.loc[rows.duplicated(_KEY), _KEY].to_numpy():
        raise UserError(f"{unit} has two races in {year}. Name the second, as in {unit}-special.")
    nation = pd.DataFrame({"election": rows["election"].unique(), "unit": NATION, "seats": 0})
    columns = [*_KEY, "state", "parent", "seats", "scored", "previous", "previous_unit"]
    rows = pd.concat([rows, nation], ignore_index=True).reindex(columns=columns)
    earlier = rows.sort_values("election").groupby("unit")["election"].shift()
    if (rows["previous"] >= rows["election"]).any():
        raise UserError("A race's previous election must be an earlier one. Correct it.")
    return rows.assign(
        parent=rows["parent"].astype("str"),
        seats=rows["seats"].fillna(1).astype(int),
        scored=rows["scored"].ne(False),
        previous=rows["previous"].fillna(earlier),
        previous_unit=rows["previous_unit"].astype("str").fillna(rows["unit"]),
    )
