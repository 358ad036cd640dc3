"""What `explain` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.display import Displayable
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.explaining.breakdown import Breakdown
from ballotbench.explaining.movement import Movement
from ballotbench.explaining.wording import AVERAGE, label, place_name
from ballotbench.forecasts.forecast import Forecast
from ballotbench.readers.cells.units import parse_unit

_UNITS_OFFERED = 40
_RACE_FIGURES = ("share", "lo80", "hi80", "win_prob", "actual")


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Displayable):
    """Why a model forecast what it did. Read `table`, or `share`, `parts` and `inputs`.

    Those are of one `unit`. Every race of the election is in `by_race`, and `of("OH")` turns to
    another one with no new fit.

    Attributes:
        name: The model's name.
        election, as_of: The year, and the forecast date.
        validation: `loeo` or `forward`.
        is_backtest: Whether it is the figure that a leaderboard scores.
        forecast: The election's `Forecast`.
        breakdown: The parts and inputs of all its races.
        unit: The race that was asked for, or else the nation, or the `average` race.
        notes: Remarks on how the forecast was made, such as the inputs that were missing.
        qualifiers: What must be read with it: the polls that it rests on, and what was supposed.
        versus: Another model's explanation of the same unit.
        since: What moved since an earlier day, and which evidence moved it.
        earlier: The parts and inputs of that day.
    """

    name: str
    election: int
    as_of: date
    validation: str
    is_backtest: bool
    forecast: Forecast
    breakdown: Breakdown
    unit: str
    notes: Sequence[str] = ()
    qualifiers: Sequence[str] = ()
    versus: "Explanation | None" = None
    since: Movement | None = None
    earlier: Breakdown | None = None

    def __repr__(self) -> str:
        figure = f"{self.breakdown.measure} {self.figure:.2f}"
        return f"<Explanation of {self.name} for {self.place} in {self.election}: {figure}>"

    def of(self, unit: str) -> "Explanation":
        """Return the explanation of another race of the same election."""
        if unit != AVERAGE:
            unit = parse_unit(unit, self.forecast.races, self.election)
        if unit not in self.breakdown.figures:
            raise UserError(self._why_no_forecast(unit))
        versus = self.versus.of(unit) if self.versus else None
        since = self.since.for_unit(unit) if self.since else None
        return replace(self, unit=unit, versus=versus, since=since)

    def _why_no_forecast(self, unit: str) -> str:
        missing = f"{self.name} has no forecast of {unit} in {self.election} to explain"
        if unit in self.forecast.races.uncontested(self.election):
            return f"{missing}, since only one party could win it. Choose a contested race."
        units = self.breakdown.figures.index.drop(AVERAGE, errors="ignore").tolist()
        offered = [other for other in units if other[:2] == unit[:2]] or units
        return f"{missing}. Leave the unit out, or choose from {listed(offered, _UNITS_OFFERED)}."

    @property
    def horizon(self) -> int:
        return (election_day(self.election) - self.as_of).days

    @property
    def place(self) -> str:
        """The unit in words."""
        return place_name(self.forecast.races, self.unit)

    @property
    def figure(self) -> float:
        """What the parts add up to: the share or, for a model with none, its chance or call."""
        return float(self.breakdown.figures[self.unit])

    @property
    def share(self) -> float:
        """The forecast Democratic two-party share, or NaN if the model gives none."""
        return self.figure if self.breakdown.measure == "share" else np.nan

    @property
    def parts(self) -> dict[str, float]:
        """The parts by name, with the `starting_point` first."""
        return dict(self.breakdown.parts_of(self.unit).to_dict())

    @property
    def inputs(self) -> dict[str, float]:
        """The features that the model was given. The nation's are the means of the states'."""
        return dict(self.breakdown.inputs.loc[self.unit].to_dict())

    @property
    def stand_ins(self) -> list[str]:
        """The names of the inputs that were imputed."""
        is_imputed = self.breakdown.stand_ins.loc[self.unit]
        return list(is_imputed.index[is_imputed])

    @property
    def table(self) -> pd.DataFrame:
        """A row for each part: its `label`, the `input` behind it, its `points` and the `total`.

        With `versus`, that column has the other model's points. With `since`, `then` has the
        earlier day's, and `change` the difference.
        """
        points = {"points": self.breakdown.parts_of(self.unit)}
        if self.versus:
            points["versus"] = self.versus.breakdown.parts_of(self.unit)
        if self.earlier:
            points["then"] = self.earlier.parts_of(self.unit)
        # A part that only one of the forecasts has is 0 in the other.
        table = pd.concat(points, axis="columns", sort=False).fillna(0).rename_axis("part")
        table.insert(0, "label", [label(name, self.forecast.races) for name in table.index])
        table.insert(1, "input", self.breakdown.values.loc[self.unit])
        table.insert(3, "total", table["points"].cumsum())
        if self.earlier:
            table["change"] = table["points"] - table["then"]
        return table

    @property
    def by_race(self) -> pd.DataFrame:
        """A row for each unit: its `forecast`, and a column for each part."""
        return pd.concat([self.breakdown.figures.rename("forecast"), self.breakdown.parts], axis=1)

    def race_figure(self, name: str) -> float:
        """Return a column of the unit's forecast, such as `lo80` or `actual`; NaN with none."""
        values = self.forecast[name][self.forecast["unit"] == self.unit]
        return float(values[0]) if len(values) else np.nan

    @property
    def miss(self) -> dict[str, float] | None:
        """The forecast less the result, as its `total`, the `shared` part and the race's `own`.

        The shared part is the mean miss of the election's scored races, which is the board's bias.
        It is None with no share or no result.
        """
        total, shared = self.share - self.race_figure("actual"), shared_miss(self.forecast)
        if np.isnan(shared):  # All of a national model's miss is shared.
            shared = total
        if self.unit == AVERAGE:
            total = shared
        if np.isnan(total):
            return None
        return {"total": total, "shared": shared, "own": total - shared}

    def to_dict(self) -> dict[str, Any]:
        """Return everything in plain values, as `--format json` prints it."""
        breakdown = self.breakdown
        record: dict[str, Any] = {
            "model": self.name,
            "office": self.forecast.races.office.name,
            "election": self.election,
            "unit": self.unit,
            "as_of": self.as_of.isoformat(),
            "horizon": self.horizon,
            "validation": self.validation,
            "measure": breakdown.measure,
            **{name: self.race_figure(name) for name in _RACE_FIGURES},
            breakdown.measure: self.figure,
            "inputs": self.inputs,
            "stand_ins": self.stand_ins,
            "parts": self.parts,
            "labels": {name: label(name, self.forecast.races) for name in self.parts},
            "method": breakdown.method,
            "members": dict(breakdown.members),
            "miss": self.miss,
            "notes": [*self.qualifiers, *self.notes, *breakdown.notes],
            "versus": self.versus.to_dict() if self.versus else None,
            "since": self._movement_record(),
        }
        if self.unit == breakdown.whole:
            record["units"] = [
                {"unit": unit, breakdown.measure: breakdown.figures[unit], "parts": parts}
                for unit, parts in breakdown.parts.to_dict("index").items()
            ]
        return record

    def _movement_record(self) -> dict[str, Any] | None:
        movement, earlier = self.since, self.earlier
        if movement is None or earlier is None:
            return None
        return {
            "as_of": movement.since.isoformat(),
            earlier.measure: earlier.figures[self.unit],
            "change": movement.change[self.unit],
            "inputs": earlier.inputs.loc[self.unit].to_dict(),
            "parts": earlier.parts_of(self.unit).to_dict(),
            "causes": movement.causes.loc[self.unit].to_dict(),
            "new_rows": {
                cause: rows.astype({"date": str}).to_dict("records")
                for cause, rows in movement.new_rows.items()
                if cause in movement.causes
            },
        }


def shared_miss(forecast: Forecast) -> float:
    """Return the mean error of one election's scored races; NaN if there is none."""
    states = forecast.of_units("states")
    errors = states["share"] - states["actual"]
    errors = errors[~np.isnan(errors)]
    return float(errors.mean()) if len(errors) else np.nan
