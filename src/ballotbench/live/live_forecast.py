"""One election as it looked on one day, and the same under a supposition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.core.states import NATION
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import uncertain
from ballotbench.forecasts.seats import DRAWS, Seats, simulate
from ballotbench.live import what_if
from ballotbench.offices.races import Races
from ballotbench.readers.cells.units import parse_unit
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, party_of

SHARE = ("share", "lo80", "hi80")
_COLLEGE = (
    "win_chance",
    "loss_chance",
    "tie_chance",
    "split_chance",
    "electors",
    "electors_lo80",
    "electors_hi80",
)


@dataclass(frozen=True, eq=False, repr=False)
class LiveForecast:
    """One election as it looked on one day. Read `table` and `summary`.

    Attributes:
        election: The year.
        as_of: The forecast date.
        forecast: The `Forecast`.
        college: The simulated `Seats`; None for a national model, and for calls alone.
        notes: The inputs that were missing, what was done about each, and what was supposed.
        evidence: How many polls it rests on, and how old they are.
        draws, seed: Those of the simulation.
        condition_chance: How likely it was that what is `given` would happen.
        supposed: Those of the notes that say what was supposed.
    """

    election: int
    as_of: date
    forecast: Forecast
    college: Seats | None
    notes: Sequence[str]
    evidence: str = ""
    draws: int = DRAWS
    seed: int = 0
    condition_chance: float = 1.0
    supposed: Sequence[str] = ()

    def __repr__(self) -> str:
        chance = (
            f": Democrats {self.college.win:.1%}" if self.college and self.college.needed else ""
        )
        return f"<LiveForecast of {self.election} as of {self.as_of}{chance}>"

    @property
    def horizon(self) -> int:
        return (election_day(self.election) - self.as_of).days

    @property
    def remarks(self) -> list[str]:
        """The notes on the inputs and the count: all but what was supposed."""
        return [note for note in self.notes if note not in self.supposed]

    @property
    def table(self) -> pd.DataFrame:
        """The forecast by unit, with each one's chance of being the tipping point."""
        table = self.forecast.table.set_index("unit")
        if self.college is None or self.college.tipping.empty:
            return table.assign(tipping=np.nan)
        places = table.index.drop(NATION, errors="ignore")
        return table.assign(tipping=self.college.tipping.reindex(places, fill_value=0.0))

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figures, from the Democrats' side. NaN is one that the model cannot give."""
        figures = [np.nan] * len(_COLLEGE)
        if seats := self.college:
            # What no draw showed is still not impossible.
            win, loss = uncertain([seats.win, seats.loss], 0.5 / self.draws).tolist()
            chances = win, loss, seats.tie, seats.split
            figures = [*chances, seats.mean, *seats.interval(80)]
        return {
            "election": self.election,
            "as_of": self.as_of.isoformat(),
            "horizon": self.horizon,
            **dict(zip(_COLLEGE, figures, strict=True)),
            **{f"national_{name}": self.figure(NATION, name) for name in SHARE},
        }

    def simulations(self) -> pd.DataFrame:
        """A row for each draw, with a column for each unit's share. `score` reads it."""
        shares, winners_only = what_if.simulations(self.forecast, self.draws, self.seed)
        if winners_only:
            raise UserError("This forecast says only who wins, so it has no shares to draw.")
        keys = {"election": self.election, "date": self.as_of.isoformat(), "draw": shares.index + 1}
        return pd.DataFrame(keys).join(shares.clip(0, 100))

    def supposing(self, given: Mapping[str, str] | None = None, shift: float = 0) -> "LiveForecast":
        """The forecast moved by `shift` points, if each unit that is `given` goes to its party.

        As in `supposing({"PA": "dem"}, shift=-2)`.
        """
        check_number("shift", shift, -50, 50)
        sides = _sides(given or {}, self.forecast.races)
        if not sides and not shift:
            return self
        made, chance = what_if.supposing(self.forecast, sides, shift, self.draws, self.seed)
        notes = [f"Every unit is shifted by {shift:+g} points."] * bool(shift)
        if sides:
            won = ", ".join(
                f"{unit} goes {PARTY_NAMES['RD'[side > 0]]}" for unit, side in sides.items()
            )
            notes.append(f"Given that {won}, which had a chance of {chance:.1%}.")
        return replace(
            self,
            forecast=made,
            college=simulate(made, self.election),
            notes=[*self.notes, *notes],
            supposed=[*self.supposed, *notes],
            condition_chance=self.condition_chance * chance,
        )

    def figure(self, unit: str, name: str) -> float:
        """One unit's value of a column; missing if it has none."""
        return float(next(iter(self.forecast[name][self.forecast["unit"] == unit]), np.nan))


def _sides(given: Mapping[str, str], races: Races) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise UserError(f"given is {given!r}. Give units with parties, as in {{'PA': 'dem'}}.")
    sides: dict[str, int] = {}
    for name, party in given.items():
        if not (letter := party_of(party, {})):
            raise UserError(f"{name} is given to {party!r}. Give it to dem or rep.")
        if sides.setdefault(parse_unit(name, races), side := 1 if letter == "D" else -1) != side:
            raise UserError(f"{name} is given to both parties. Keep one.")
    return sides
