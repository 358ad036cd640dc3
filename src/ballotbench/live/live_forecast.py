"""One election as it looked on one day, and the same under a supposition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.display import Displayable
from ballotbench.core.errors import UserError, check_number
from ballotbench.core.states import NATION
from ballotbench.data.control import ChamberResult, chamber_result
from ballotbench.explaining.breakdown import Breakdown
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import uncertain
from ballotbench.forecasts.seats import DRAWS, Seats, simulate
from ballotbench.live import what_if
from ballotbench.readers.cells.vocabulary import PARTY_NAMES

SHARE_COLUMNS = ("share", "lo80", "hi80")
_SEAT_FIGURES = (
    "win_chance",
    "loss_chance",
    "tie_chance",
    "split_chance",
    "electors",
    "electors_lo80",
    "electors_hi80",
)


@dataclass(frozen=True, eq=False, repr=False)
class LiveForecast(Displayable):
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
        supposed: Those of the notes that say what was supposed, and what that did.
        effects: For each supposed national figure, the points by which it moves the Democratic
            share: the nation's, or else that of the average race. NaN if there is no forecast
            without it.
        model: The model in words, for the summary and the charts.
        validation: `forward` if it learnt only from earlier elections, or else `loeo`.
        breakdown: The parts of each race's forecast, which its page shows, if they were worked out.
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
    effects: Mapping[str, float] = field(default_factory=dict)
    model: str = ""
    validation: str = "forward"
    breakdown: Breakdown | None = None

    def __repr__(self) -> str:
        chance = ""
        if self.college and self.college.needed:
            chance = f": Democrats {self.college.win:.1%}"
        return f"<LiveForecast of {self.election} as of {self.as_of}{chance}>"

    @property
    def horizon(self) -> int:
        return (election_day(self.election) - self.as_of).days

    @property
    def remarks(self) -> list[str]:
        """The notes on the inputs and the count: all but what was supposed."""
        return [note for note in self.notes if note not in self.supposed]

    @property
    def hindsight(self) -> str:
        """A sentence that says so if the results were already known; else an empty string."""
        if np.isnan(self.forecast["actual"]).all():
            return ""
        if self.validation == "forward":
            return "Made after the election, from the data dated up to that day."
        return "Made after the election, by a model that also learnt from any later elections."

    @property
    def result(self) -> ChamberResult | None:
        """For a past election to a chamber, each party's seats and who took control."""
        return None if self.college is None else chamber_result(self.forecast)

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
        return {
            "election": self.election,
            "as_of": self.as_of.isoformat(),
            "horizon": self.horizon,
            **self._seat_figures(),
            **{f"national_{name}": self.figure(NATION, name) for name in SHARE_COLUMNS},
        }

    def _seat_figures(self) -> dict[str, float]:
        """Return the summary's chances and seat counts; all NaN if no seats were simulated."""
        seats = self.college
        if seats is None:
            return dict.fromkeys(_SEAT_FIGURES, np.nan)
        # What no draw showed is still not impossible.
        win, loss = uncertain([seats.win, seats.loss], 0.5 / self.draws).tolist()
        figures = win, loss, seats.tie, seats.split, seats.mean, *seats.interval(80)
        return dict(zip(_SEAT_FIGURES, figures, strict=True))

    def simulations(self) -> pd.DataFrame:
        """A row for each draw, with a column for each unit's share. `score` reads it."""
        shares, winners_only = what_if.simulations(self.forecast, self.draws, self.seed)
        if winners_only:
            raise UserError("This forecast says only who wins, so it has no shares to draw.")
        keys = {"election": self.election, "date": self.as_of.isoformat(), "draw": shares.index + 1}
        return pd.DataFrame(keys).join(shares.astype(float).clip(0, 100))

    def supposing(self, given: Mapping[str, str] | None = None, shift: float = 0) -> "LiveForecast":
        """The forecast moved by `shift` points, if each unit that is `given` goes to its party.

        As in `supposing({"PA": "dem"}, shift=-2)`.
        """
        check_number("shift", shift, -50, 50)
        winners = what_if.parse_winners(given or {}, self.forecast.races, self.election)
        if not winners and not shift:
            return self
        forecast, chance = what_if.supposing(self.forecast, winners, shift, self.draws, self.seed)
        notes = []
        if shift:
            notes.append(f"Every unit is shifted by {shift:+g} points.")
        if winners:
            won = ", ".join(f"{unit} goes {PARTY_NAMES[party]}" for unit, party in winners.items())
            notes.append(f"Given that {won}, which had a chance of {chance:.1%}.")
        return replace(
            self,
            forecast=forecast,
            college=simulate(forecast, self.election),
            notes=[*self.notes, *notes],
            supposed=[*self.supposed, *notes],
            condition_chance=self.condition_chance * chance,
            breakdown=self.breakdown.supposing(forecast) if self.breakdown else None,
        )

    def figure(self, unit: str, name: str) -> float:
        """Return one unit's value of a column, or NaN if the unit was not forecast."""
        values = self.forecast[name][self.forecast["unit"] == unit]
        return float(values[0]) if len(values) else np.nan
