"""The type that a backtest of ours and a publisher's file both become."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.forecasts.joint import Draws, Joint
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races

Kind = Literal["shares", "student_t", "intervals", "quantiles", "draws", "probabilities", "calls"]

_GIVEN_BY: dict[Kind, re.Pattern[str]] = {
    "shares": re.compile("share|dem_share|margin"),
    "student_t": re.compile("sd"),
    "intervals": re.compile(r"(lo|hi)[\d.]+"),
    "quantiles": re.compile(r"q[\d.]+"),
    "probabilities": re.compile("win_prob"),
    "calls": re.compile("call|win_prob|share|margin"),
}
"""For each kind of forecast, the names of the columns that give it."""
_RANGES = {"win_prob": (0, 1), "call": (-1, 1), "sd": (0, 100), "margin": (-100, 100)}
_RANGES |= dict.fromkeys(("share", "dem_share", "actual"), (0, 100))
_ROUNDING = 1e-9


class Forecast:
    """Forecasts of the Democratic share of the two-party vote, in points. It cannot be edited.

    Args:
        table: A row for each `election` and `unit`, with any of: `share`; `sd`, with `df` for
            a Student-t; intervals such as `lo80` and `hi80`; quantiles such as `q2.5`;
            `win_prob`; `call` (1 for the Democrat, -1 for the Republican). `actual` is the result.
            A row that is of all votes has `dem_share` or `margin`, and its intervals and `sd`
            stay on that basis, with a margin as 50 plus half of it.
        joint: By election, draws or a distribution that say how the units move together.
        races: The races that are forecast; by default the president's.
        check: Whether to refuse fractions, repeated races, crossed intervals and the like.

    `table` gives the rows back, `forecast["share"]` one column as an array (all missing if it
    has none), and `kinds` what was forecast, which decides the metrics.
    """

    def __init__(
        self,
        table: pd.DataFrame | Mapping[str, Any],
        joint: Mapping[int, Joint] | None = None,
        races: Races = PRESIDENTIAL_CALENDAR,
        *,
        check: bool = True,
    ) -> None:
        self.races, self._joint = races, dict(joint or {})
        self._columns = {str(name): _column(str(name), values) for name, values in table.items()}
        missing = {"election", "unit"} - self._columns.keys()
        if missing:
            raise UserError(f"The forecast has no column {' or '.join(sorted(missing))}. Add it.")
        self.cycles = races.cycles(self["election"])
        """Each row's position among the races' elections."""
        self.units = races.positions(self["unit"])
        """Each row's position among the races' units."""
        self._columns["election"] = _column("", races.elections[self.cycles])
        if check and len(self):
            self._check()

    def __len__(self) -> int:
        return len(self.units)

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> Array:
        return self._columns[name] if name in self else np.full(len(self), np.nan)

    def __repr__(self) -> str:
        years = self.races.span(self.elections)
        return f"<Forecast of {len(self):,} races ({years}): {', '.join(sorted(self.kinds))}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It cannot be edited, so it needs no copy.

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._columns)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @property
    def joint(self) -> dict[int, Joint]:
        """By election, how the units move together. Draws made unit by unit do not say."""
        joints = self._joint.items()
        return {year: joint for year, joint in joints if not isinstance(joint, Draws) or joint.tied}

    @property
    def draws(self) -> dict[int, Draws]:
        """By election, a forecaster's own draws of the shares, whether or not they are joint."""
        return {
            year: joint
            for year, joint in self._joint.items()
            if isinstance(joint, Draws) and not joint.winners_only
        }

    @cached_property
    def kinds(self) -> frozenset[Kind]:
        """What was forecast, such as shares or probabilities, which decides the metrics."""
        kinds = {
            kind for kind, names in _GIVEN_BY.items() if any(map(names.fullmatch, self._columns))
        }
        if self.draws:
            kinds.add("draws")
        return frozenset(kinds)

    @property
    def elections(self) -> list[int]:
        return list(np.unique(self["election"]).tolist())

    @property
    def levels(self) -> list[str]:
        """The levels of the intervals, in per cent, as the columns spell them; narrowest first."""
        return self._numbered("lo")

    @property
    def quantiles(self) -> list[str]:
        """The levels of the quantiles, in per cent, as the columns spell them; lowest first."""
        return self._numbered("q")

    def take(self, rows: Array) -> Self:
        """Return the rows that a mask or a list of positions picks."""
        part = self.assign(**{name: column[rows] for name, column in self._columns.items()})
        part.cycles, part.units = self.cycles[rows], self.units[rows]
        return part

    def assign(self, **columns: Array) -> Self:
        """Return a copy with these columns, such as results, added. They are not checked."""
        changed = copy(self)
        changed._columns = self._columns | columns
        vars(changed).pop("kinds", None)  # It is worked out again when it is next asked for.
        for column in columns.values():
            column.flags.writeable = False
        return changed

    def of_units(self, group: str = "states") -> Self:
        """Keep the `states` (with DC), the `districts`, `all` of both, or the `nation`."""
        return self.take(self.races.group(group)[self.units])

    def of_elections(self, *elections: int) -> Self:
        """Return the rows and the joint forecasts of these elections alone."""
        part = self.take(np.isin(self["election"], elections))
        part._joint = {year: joint for year, joint in self._joint.items() if year in elections}
        return part

    def by_unit(self, values: Array) -> Array:
        """Reorder one election's values, one for each row, as the races' units; NaN elsewhere."""
        spread = np.full(len(self.races.units), np.nan)
        spread[self.units] = values
        return spread

    def with_results(self, outcomes: pd.DataFrame) -> Self:
        """Add each row's `actual` from `Dataset.outcomes`, and its `electors`.

        For a forecast of all votes, `own_actual` is the result on that basis. Where a run-off
        can overturn the vote, `won` is 1 if the Democrat took the seat.
        """
        added = {"actual": self._result(outcomes, "actual")}
        if "dem_share" in self or "margin" in self:
            added["own_actual"] = self._results_as_published(outcomes, added["actual"])
        if "won" in outcomes:
            added["won"] = self._result(outcomes, "won")
        electors = np.zeros(len(self), int)
        for year in self.elections:
            rows = self["election"] == year
            electors[rows] = self.races.seats_among(year, self["unit"][rows])
        return self.assign(**added, electors=electors)

    def _result(self, outcomes: pd.DataFrame, column: str) -> Array:
        """Look up one column of the outcomes for each row; NaN if they have no such column."""
        if column not in outcomes:
            return np.full(len(self), np.nan)
        return np.asarray(self.races.grid(outcomes[column])[self.cycles, self.units])

    def _results_as_published(self, outcomes: pd.DataFrame, two_party: Array) -> Array:
        """Return each row's result on the same basis as its publisher forecast it.

        Some forecast the margin or the Democrat's share of all votes, and their intervals can only
        be judged on that basis. The result is then 50 plus half the margin, or that share. For any
        other row it is the `two_party` share.
        """
        dem, rep = self._result(outcomes, "dem_share"), self._result(outcomes, "rep_share")
        results = np.where(np.isnan(self["dem_share"]), two_party, dem)
        results = np.where(np.isnan(self["margin"]), results, 50 + (dem - rep) / 2)
        # A race that is not scored has no result on any basis.
        return np.where(np.isnan(two_party), np.nan, results)

    def _numbered(self, stem: str) -> list[str]:
        """Return the numbers in the names of columns such as `lo80`, as text, in rising order."""
        matches = [re.fullmatch(rf"{stem}(\d+(\.\d+)?)", name) for name in self._columns]
        return sorted((match[1] for match in matches if match), key=float)

    def _check(self) -> None:
        """Raise a `UserError` for the first thing in the table that cannot be a forecast."""
        if not self.kinds:
            raise UserError("The table holds no forecast. Add a column such as share or win_prob.")
        race = self.cycles * len(self.races.units) + self.units
        self._refuse(np.bincount(race)[race] > 1, "is there twice. Keep one of the rows")
        for name in _RANGES.keys() & self._columns.keys():
            low, high = _RANGES[name]
            outside = (self[name] < low) | (self[name] > high)
            self._refuse(outside, f"has a {name} outside {low} to {high}")
        self._refuse(self["df"] <= 2, "has a df that leaves no standard deviation. Give over 2")
        if self.levels != self._numbered("hi"):
            raise UserError("An interval of the forecast has one end. Give both, as lo80 and hi80.")
        # Each of these two lists runs from the column that should be lowest to the highest.
        ends = [*(f"lo{n}" for n in self.levels[::-1]), *(f"hi{n}" for n in self.levels)]
        quantiles = [f"q{level}" for level in self.quantiles]
        for low_name, high_name in [*pairwise(ends), *pairwise(quantiles)]:
            crossed = self[low_name] > self[high_name] + _ROUNDING
            self._refuse(crossed, f"has its {low_name} above its {high_name}. Put them in order")
        for name in ("share", "dem_share", "actual", *ends[-1:], *quantiles[-1:]):
            if 0 < np.fmax.reduce(self[name]) <= 1:
                raise UserError(f"No {name} is above 1. Give it in points, such as 52.3.")
        for joint in self._joint.values():
            if getattr(joint, "races", None) is not self.races:
                self.races.positions(joint.units)  # This refuses an unknown unit.

    def _refuse(self, is_wrong: Array, fault: str) -> None:
        """Raise a `UserError` that names the first row with this fault, if any row has it."""
        if is_wrong.any():
            row = is_wrong.argmax()
            raise UserError(
                f"The forecast of {self['unit'][row]} in {self['election'][row]} {fault}."
            )


def central_intervals(names: Iterable[str]) -> dict[str, str]:
    """Find the central intervals that these columns' quantiles make.

    With `q10` and `q90` among them, the result is {"lo80": "q10", "hi80": "q90"}.
    """
    ends: dict[str, str] = {}
    names = set(names)
    for level in sorted(float(name[1:]) for name in names if re.fullmatch(r"q[\d.]+", name)):
        upper = f"q{100 - level:g}"
        if 0 < level < 50 and upper in names:
            ends[f"lo{100 - 2 * level:g}"] = f"q{level:g}"
            ends[f"hi{100 - 2 * level:g}"] = upper
    return ends


def _column(name: str, values: Any) -> Array:
    """Return a read-only copy of a column, converted to numbers if its name is that of a figure."""
    dtype: type | None = None
    if name == "election":
        dtype = int
    elif name in (*_RANGES, "df") or re.fullmatch(r"(lo|hi|q)[\d.]+", name):
        dtype = float
    try:
        if dtype and isinstance(values, pd.Series):
            values = values.to_numpy(float, na_value=np.nan)
        column = np.array(values, dtype)
    except (TypeError, ValueError):
        raise UserError(f"The forecast's {name} is not all numbers. Correct it.") from None
    column.flags.writeable = False
    return column
