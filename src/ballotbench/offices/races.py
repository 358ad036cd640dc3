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
"""Up to this many units are looked up in a dict, which is then far quicker than pandas."""
_KEY = ["election", "unit"]
_SAME_STATE = 0.5
"""The correlation of the own errors of two races in one state. It is assumed and not fitted,
since a state has held two Senate races at once only ten times since 1998."""
_YEARS = re.compile(r"(?P<first>\d{4})(-(?P<last>\d{4}))?")
"""Such as 2020 or 2008-2024."""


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
        ties_settled: The presidential years in which it is given whose vice president breaks a
            tie. In the others, an even split of such a chamber is an outcome of its own.
        uncontested: By election, the units that only one party can win, each with `D` or `R`.
            This only names them, for maps and messages: `fixed` counts their seats.

    Grids run over `elections`, then `units`. The slices `whole_states`, `districts` and
    `states_and_districts` pick units, and `nation` is the nation's position.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        office: Office | str,
        majority: Mapping[int, int] | None = None,
        backtested_from: int = 0,
        *,
        fixed: Mapping[int, Sequence[int]] | None = None,
        ties_settled: Iterable[int] = (),
        uncontested: Mapping[int, Mapping[str, str]] | None = None,
    ) -> None:
        self.office = Office(office, Words.plain(office)) if isinstance(office, str) else office
        self.backtested_from = backtested_from
        self._fixed = {int(year): (int(d), int(r)) for year, (d, r) in (fixed or {}).items()}
        self._majority = {int(year): int(seats) for year, seats in (majority or {}).items()}
        self._ties_settled = sorted(map(int, ties_settled))
        self._uncontested = {int(year): dict(units) for year, units in (uncontested or {}).items()}
        self._table = _with_defaults(table)
        self.elections: Array = np.unique(self._table["election"])
        self._list_units()
        self._fill_grids()
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def _list_units(self) -> None:
        """Put the units in order: whole states first, then districts, then the nation.

        Every array by unit follows this order, so that a slice picks each group. A district, such
        as ME-2, is a unit with a `parent`: the state that it lies in.
        """
        places = self._table.drop_duplicates(["unit", "state", "parent"])
        repeated = places.loc[places["unit"].duplicated(), "unit"]
        if len(repeated):
            raise UserError(
                f"The race {repeated.iloc[0]} has two states or parents. Give each its own unit."
            )
        places = places.sort_values("parent", key=pd.notna, kind="stable")
        places = pd.concat([places[places["unit"] != NATION], places[places["unit"] == NATION]])
        self.units = pd.Index(places["unit"], name="unit")
        self.states = places["state"].to_numpy()
        self.nation = len(places) - 1
        self.states_and_districts = slice(self.nation)
        self.whole_states = slice(self.nation - places["parent"].count())
        self.districts = slice(self.whole_states.stop, self.nation)
        self.parent_position = self.positions(places["parent"].fillna(places["unit"]))
        """For each unit, the position of its parent, or else its own."""

    def _fill_grids(self) -> None:
        """Lay the table of races out as arrays of elections by units, for quick lookup.

        They say which races exist, their seats, which are scored, and which race came before each.
        """
        rows = self._table
        cells = self.cycles(rows["election"]), self.positions(rows["unit"])
        self.exists = self._to_grid(cells, True)
        """Whether the table has the race at all, if only for its votes."""
        self.seats = self._to_grid(cells, rows["seats"])
        self.held = (self.seats > 0) | (self.group("nation") & self.office.has_national_vote)
        """Whether there is something to forecast: a race for seats, or the national vote."""
        self.scored = self._to_grid(cells, rows["scored"]) & self.group("states")

        # For each race, where the race before it lies in a flattened grid, or -1. The race
        # before may be a special election on another date, which is not listed.
        cycle = pd.Index(self.elections).get_indexer(rows["previous"])
        unit = self.units.get_indexer(rows["previous_unit"])
        is_listed = (cycle >= 0) & (unit >= 0)
        self._previous_cell = np.full(self.exists.shape, -1)
        self._previous_cell[cells] = np.where(is_listed, cycle * len(self.units) + unit, -1)

    def __repr__(self) -> str:
        return f"<Races for {self.office}: {self.nation} units, {self.span(self.elections)}>"

    def __deepcopy__(self, memo: object) -> "Races":
        return self  # They cannot be edited, so they need no copy.

    @cached_property
    def as_json(self) -> str:
        """Everything that defines these races, as text that `from_json` reads back."""
        stored = {
            "table": self._table.to_dict("list"),
            "office": self.office.name,
            "majority": self._majority,
            "backtested_from": self.backtested_from,
            "national": self.office.has_national_vote,
            "seat_word": self.office.words.seats,
            "fixed": self._fixed,
        }
        if self._ties_settled:
            stored["ties_settled"] = self._ties_settled
        if self._uncontested:
            stored["uncontested"] = self._uncontested
        if self.office.name not in SHIPPED_OFFICES:
            stored["properties"] = self.office.to_dict()
        return json.dumps(stored)

    @cached_property
    def fingerprint(self) -> str:
        """A short hash, which is equal only for the same races."""
        return hashlib.sha256(self.as_json.encode()).hexdigest()[:16]

    @staticmethod
    @lru_cache(8)
    def from_json(text: str) -> "Races":
        """Make races again from their `as_json`, as a stored run keeps them."""
        stored = json.loads(text)
        if "properties" in stored:
            office = Office.from_dict(stored["properties"])
        else:
            office = find_office(stored["office"])
        table, majority = pd.DataFrame(stored["table"]), stored["majority"]
        return Races(
            table,
            office,
            majority,
            stored["backtested_from"],
            fixed=stored["fixed"],
            ties_settled=stored.get("ties_settled", ()),
            uncontested=stored.get("uncontested"),
        )

    @property
    def table(self) -> pd.DataFrame:
        return self._table.copy(deep=False)

    def positions(self, units: Any) -> Array:
        """Return the position of each of these unit codes, or raise for one that is unknown."""
        positions = self._find(units)
        if (positions < 0).any():
            raise self._unknown_unit(np.asarray(units, object)[positions < 0][0])
        return positions

    def _unknown_unit(self, text: object) -> UserError:
        """Return the error for an unknown unit, with its code if it is a name or in lower case."""
        code_of_name = {self.name(unit).lower(): unit for unit in self.units[::-1]}
        code = code_of_name.get(str(text).lower(), str(text).upper())
        if code in self.units:
            return UserError(f"Unknown unit '{text}'. Write it as {code}.")
        return unknown("unit", text, self.units)

    def _find(self, units: Any) -> Array:
        """Return the position of each of these unit codes, or -1 for one that is unknown."""
        if len(units) > _FEW:
            return np.asarray(self.units.get_indexer(units))
        codes = units.tolist() if hasattr(units, "tolist") else units
        return np.array([self._position_of.get(code, -1) for code in codes], np.intp)

    @cached_property
    def _position_of(self) -> dict[str, int]:
        return {unit: position for position, unit in enumerate(self.units)}

    def cycles(self, elections: Any) -> Array:
        """Return the positions of these years among the elections, or raise for another year."""
        years = np.asarray(elections)
        positions = np.searchsorted(self.elections, years).clip(max=len(self.elections) - 1)
        has_no_election = self.elections[positions] != years
        if has_no_election.any():
            first = has_no_election.argmax()
            raise UserError(
                f"{years[first]} has no election for {self.office}. "
                f"Give a year such as {self.elections[positions[first]]}."
            )
        return np.asarray(positions)

    def group(self, name: str) -> Array:
        """Return a mask of the `states` (whole ones), `districts`, `all` of both, or `nation`."""
        check_choice("units", name, GROUPS)
        places: dict[str, slice | int] = {
            "states": self.whole_states,
            "districts": self.districts,
            "nation": self.nation,
            "all": self.states_and_districts,
        }
        mask = np.zeros(len(self.units), bool)
        mask[places[name]] = True
        return mask

    def name(self, unit: str) -> str:
        """Return a unit's name, such as "Ohio", "Maine CD-2" or "Georgia special"."""
        import us

        if unit == NATION:
            return "United States"
        position = self.units.get_loc(unit)
        state = self.states[position]
        suffix = unit.removeprefix(state).strip("-")
        if self.parent_position[position] != position:
            suffix = f"CD-{suffix}"
        return f"{getattr(us.states, state).name} {suffix}".strip()

    def grid(self, values: pd.Series) -> Array:
        """Turn a Series indexed by election and unit into an array of elections by units.

        A race with no value is NaN, and a value of any other year or unit is ignored.
        """
        years, units = values.index.levels
        year_codes, unit_codes = values.index.codes
        cycle = pd.Index(self.elections).get_indexer(years)[year_codes]
        position = self._find(units)[unit_codes]
        is_listed = (cycle >= 0) & (position >= 0)
        grid = np.full(self.exists.shape, np.nan)
        grid[cycle[is_listed], position[is_listed]] = np.asarray(values, float)[is_listed]
        return grid

    def lagged(self, grid: Array, lag: int, skipping: Array | None = None) -> Array:
        """Give each race the grid's value from `lag` races before it; NaN if there was none.

        The races in the mask `skipping` are passed over, as if they had not been held.
        """
        previous = self._previous_cell
        if skipping is not None:
            # The values that are appended are what the position -1 picks.
            is_skipped = np.append(skipping, False)
            one_further = np.append(previous, -1)
            while is_skipped[previous].any():
                previous = np.where(is_skipped[previous], one_further[previous], previous)
        for _ in range(lag):
            # The NaN that is appended is what the position -1 picks.
            grid = np.append(grid, np.nan)[previous]
        return grid

    def inherited(self, values: Array) -> Array:
        """Return values by unit, in which a district that has none takes its state's."""
        return filled(values, values[..., self.parent_position])

    def seats_among(self, election: int, units: Any) -> Array:
        """Return the seats or electors that each of these units stands for in a forecast.

        A forecast may have Maine but not its districts. A state then gets the seats of any district
        that is left out, so that the total is still complete.
        """
        positions, every_unit = self.positions(units), np.arange(len(self.units))
        counts_for = np.where(np.isin(every_unit, positions), every_unit, self.parent_position)
        seats = np.bincount(counts_for, self._seats_in(election), len(every_unit))
        return np.asarray(seats[positions], int)

    def fixed(self, election: int) -> tuple[int, int]:
        """Return the Democrats' and the Republicans' seats that no race decides; 0s if unknown."""
        return self._fixed.get(election, (0, 0))

    def uncontested(self, election: int) -> dict[str, str]:
        """Return the units that only one party can win, each with `D` or `R`, if they are known."""
        return dict(self._uncontested.get(election, {}))

    def needed(self, election: int, total: int) -> tuple[int, int] | None:
        """Return the seats that the Democrats, and the Republicans, need to win overall.

        The two can differ, since a vice president breaks a tie in the Senate. `total` is the seats
        that are being counted. The answer is None if nobody wins overall, as with governors, or if
        `total` falls short of a whole chamber.
        """
        dem_needs = self._majority.get(election)
        if self.office.control is Control.MAJORITY_OF_RACES:
            if dem_needs is None:
                return total // 2 + 1, total // 2 + 1
            return dem_needs, total - dem_needs + 1
        if dem_needs is None or total != self._seats_in(election).sum() + sum(self.fixed(election)):
            return None
        if self._tie_is_open(election):
            return total // 2 + 1, total // 2 + 1
        return dem_needs, total - dem_needs + 1

    def _tie_is_open(self, election: int) -> bool:
        """Whether a tie goes to a vice president who is elected that day, and so is not known."""
        return (
            self.office.vice_president_breaks_ties
            and is_presidential_year(election)
            and election not in self._ties_settled
        )

    def _seats_in(self, election: int) -> Array:
        return np.asarray(self.seats[self.cycles([election])[0]])

    @cached_property
    def targets(self) -> dict[int, frozenset[str]]:
        """By election, the units that a full forecast is scored on."""
        units = (frozenset(self.units.to_numpy()[scored]) for scored in self.scored)
        return dict(zip(self.elections.tolist(), units, strict=True))

    @cached_property
    def sibling_mean(self) -> Array:
        """Multiply districts' figures by this for the mean over their state's districts."""
        siblings = (
            self.parent_position[self.districts, None] == self.parent_position[self.districts]
        )
        return np.asarray(siblings / siblings.sum(axis=1))

    @cached_property
    def distance(self) -> Array:
        """States by states: 0 within a census division, a half within a region, and else 1."""
        region, division = np.array([DIVISION[state] for state in self.states[self.whole_states]]).T
        within_region = np.where(division[:, None] == division, 0.0, 0.5)
        return np.where(region[:, None] == region, within_region, 1.0)

    @cached_property
    def places(self) -> tuple[Array, Array]:
        """The places that are compared for similarity: a race for each, and each race's place.

        Each race is a place of its own, but all the House districts of a state are one.
        """
        labels = self.states if self.office.has_districts else self.units.to_numpy()
        place_of_race, _ = pd.factorize(labels[self.whole_states])
        return np.unique(place_of_race, return_index=True)[1], place_of_race

    @cached_property
    def same_state(self) -> Array:
        """Races by races: the correlation of their own errors, which is 0 across states.

        It is 0 between districts too. What those of a state have in common is the state's error.
        """
        states = self.states[self.whole_states]
        within_state = 0.0 if self.office.has_districts else _SAME_STATE
        correlation = np.where(states[:, None] == states, within_state, 0.0)
        np.fill_diagonal(correlation, 1)
        return correlation

    def election_of(self, days: pd.Series) -> pd.Series:
        """Return the election in each date's year or, if there is none, the next one."""
        years = self.elections.take(np.searchsorted(self.elections, days.dt.year), mode="clip")
        return pd.Series(years, days.index).where(days.notna())

    def after(self, election: int, steps: int = 1) -> int:
        """Return the year of the election so many later, or earlier if `steps` is negative."""
        return int(self.elections.take(self.cycles([election])[0] + steps, mode="clip"))

    def span(self, elections: Iterable[int]) -> str:
        """Write years out, with three or more elections in a row as a range: "1972-1980, 1988"."""
        years = np.unique(list(elections))
        after_a_gap = np.flatnonzero(np.diff(np.searchsorted(self.elections, years)) > 1) + 1
        parts = []
        for in_a_row in np.split(years, after_a_gap):
            if len(in_a_row) > 2:
                parts.append(f"{in_a_row[0]}-{in_a_row[-1]}")
            else:
                parts += map(str, in_a_row)
        return ", ".join(parts)

    def parse_elections(self, given: object) -> tuple[int, ...] | None:
        """Return the years in a number, a list, or text such as `2016,2020` or `2008-2024`."""
        if given is None:
            return None
        text = str(given)
        if isinstance(given, Iterable) and not isinstance(given, str):
            text = ",".join(map(str, given))
        years: list[int] = []
        # The parts lie between commas, spaces and brackets.
        for part in re.findall(r"[^\[\],\s]+", text):
            match = _YEARS.fullmatch(part)
            if not match or match["first"] > (match["last"] or match["first"]):
                raise UserError(
                    f"Cannot read the elections '{text}'. Give them as [2016,2020] or 2008-2024."
                )
            first, last = int(match["first"]), int(match["last"] or match["first"])
            between = [year for year in self.elections.tolist() if first < year < last]
            years += sorted({first, *between, last})
        return tuple(years)

    def _to_grid(self, cells: Sequence[Array], values: Any) -> Array:
        """Return a grid of elections by units with the values in these cells, and 0 elsewhere."""
        grid = np.zeros((len(self.elections), len(self.units)), np.asarray(values).dtype)
        grid[*cells] = values
        return grid


def is_presidential_year(year: int) -> bool:
    """Return whether a president, and so a vice president, is elected in this year."""
    return year % 4 == 0


def _with_defaults(table: pd.DataFrame) -> pd.DataFrame:
    """Check a table of races, add the nation's rows, and fill in the optional columns."""
    missing = {*_KEY, "state"} - set(table)
    if missing:
        raise UserError(f"The races have no column {' or '.join(sorted(missing))}. Add it.")
    rows = table[table["unit"] != NATION]
    unknown_states = set(rows["state"].unique()) - set(STATES)
    if unknown_states:
        raise unknown("state", unknown_states.pop(), STATES)
    if rows.duplicated(_KEY).any():
        year, unit = rows.loc[rows.duplicated(_KEY), _KEY].iloc[0]
        raise UserError(f"{unit} has two races in {year}. Name the second, as in {unit}-special.")
    nation = pd.DataFrame({"election": rows["election"].unique(), "unit": NATION, "seats": 0})
    columns = [*_KEY, "state", "parent", "seats", "scored", "previous", "previous_unit"]
    rows = pd.concat([rows, nation], ignore_index=True).reindex(columns=columns)
    if (rows["previous"] >= rows["election"]).any():
        raise UserError("A race's previous election must be an earlier one. Correct it.")
    units_last_race = rows.sort_values("election").groupby("unit")["election"].shift()
    return rows.assign(
        parent=rows["parent"].astype("str"),
        seats=rows["seats"].fillna(1).astype(int),
        scored=rows["scored"].ne(False),
        previous=rows["previous"].fillna(units_last_race),
        previous_unit=rows["previous_unit"].astype("str").fillna(rows["unit"]),
    )
