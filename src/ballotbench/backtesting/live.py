"""The forecast of one election as of one date, and of every week of its campaign."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.backtest import Backtester, CannotForecast
from ballotbench.backtesting.error_model import Uncertainty
from ballotbench.backtesting.folds import Inputs
from ballotbench.backtesting.setting import Setting
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.core.forecast import Forecast
from ballotbench.core.seats import DRAWS, Seats, simulate
from ballotbench.core.states import NATION
from ballotbench.features.panel import Panel
from ballotbench.features.polling import POLLS, PRICES
from ballotbench.models.base import Model
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.nation import own_units
from ballotbench.scoring.summary import summarise

LONGEST_HISTORY = 245
"""Past campaigns' polls start about this many days before the election."""
_INPUTS = ("polls", "poll_averages", "markets", "approval", "economy", "nominees", "features")
_SHARE = ("share", "lo80", "hi80")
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
class Outlook:
    """One election as it looked on one day. Read `table` and `summary`.

    Attributes:
        election: The year.
        as_of: The forecast date.
        forecast: The `Forecast`.
        college: The simulated `Seats`; None for a national model, and for calls alone.
        notes: The inputs that were missing, and what was done about each.
    """

    election: int
    as_of: date
    forecast: Forecast
    college: Seats | None
    notes: Sequence[str]

    def __repr__(self) -> str:
        chance = f": Democrats {self.college.win:.1%}" if self.college else ""
        return f"<Outlook of {self.election} as of {self.as_of}{chance}>"

    @property
    def horizon(self) -> int:
        return (election_day(self.election) - self.as_of).days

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
            chances = seats.win, seats.loss, seats.tie, seats.split
            figures = [*chances, seats.mean, *seats.interval(80)]
        return {
            "election": self.election,
            "as_of": self.as_of.isoformat(),
            "horizon": self.horizon,
            **dict(zip(_COLLEGE, figures, strict=True)),
            **{f"national_{name}": self._figure(NATION, name) for name in _SHARE},
        }

    def _figure(self, unit: str, name: str) -> float:
        return float(next(iter(self.forecast[name][self.forecast["unit"] == unit]), np.nan))


@dataclass(frozen=True)
class Forecaster:
    """A model with its data and settings, to be asked about one election."""

    model: Model
    setting: Setting
    uncertainty: Uncertainty | None = None
    draws: int = DRAWS

    def outlook(self, election: int | None = None, as_of: date | str | None = None) -> Outlook:
        election = self._election(election)
        day = self._day(election, as_of)
        horizon = (election_day(election) - day).days
        upcoming = {election: pd.Timestamp(day)}
        setting = self.setting
        panel = Panel(setting.data, min(horizon, LONGEST_HISTORY), setting.averaging, upcoming)
        backtester = Backtester(panel, setting.validation, [election], setting.seed)
        result = backtester.run(self.model, self.uncertainty)
        inputs = backtester.fitter.inputs(self.model)
        notes = [*result.notes, *_missing(inputs, election, result.units)]
        if horizon > LONGEST_HISTORY:
            notes.append(
                f"The election is {horizon} days away, and past polls start at {LONGEST_HISTORY}. "
                "Weights and errors are those of that horizon, so the forecast is too sure."
            )
        college = None
        if result.forecast.joint:
            college = simulate(result.forecast, election, draws=self.draws, seed=setting.seed)
        return Outlook(election, day, result.forecast, college, notes)

    def weekly(
        self, election: int | None = None, as_of: date | str | None = None, unit: str = NATION
    ) -> pd.DataFrame:
        """A row for each week up to `as_of`: the chances, one unit's forecast, and the errors.

        A week that the model cannot forecast has only its `reason`.
        """
        election = self._election(election)
        last = (election_day(election) - self._day(election, as_of)).days
        rows = []
        for horizon in [*range(LONGEST_HISTORY, last, -7), last]:
            day = election_day(election) - pd.Timedelta(days=horizon)
            row: dict[str, Any] = {"as_of": day.isoformat(), "horizon": horizon}
            try:
                outlook = self.outlook(election, day)
            except CannotForecast as error:
                rows.append(row | {"reason": error.reason})
                if horizon == last and all("reason" in row for row in rows):
                    raise
                continue
            units = own_units(outlook.forecast)
            if unit != NATION and unit not in outlook.forecast["unit"]:
                raise UserError(
                    f"This model forecasts only the nation, not {unit}. Leave the unit out."
                    if units == "nation"
                    else f"{unit} awarded no electors in {election}. Name another unit."
                )
            names = [*_SHARE, "win_prob", *["call"] * ("call" in outlook.forecast)]
            place = {name: outlook._figure(unit, name) for name in names}
            scores = summarise(score_rows(outlook.forecast.of_units(units)))
            errors = {name: scores[name] for name in ("rmse", "bias", "brier", "coverage_80")}
            rows.append(row | outlook.summary | place | errors)
        return pd.DataFrame(rows)

    def _election(self, election: int | None) -> int:
        data = self.setting.data
        if election is None:
            return data.races.after(data.elections[-1])
        check_number("election", election, data.elections[0], 2100, whole=True)
        data.races.cycles([election])
        return election

    def _day(self, election: int, as_of: date | str | None) -> date:
        eve: date = election_day(election) - pd.Timedelta(days=1)
        if as_of is None:
            tables = (self.setting.data[name] for name in _INPUTS)
            dates = pd.concat([t.loc[t["election"] == election, "date"] for t in tables])
            return min(dates.max().date() if len(dates) else date.today(), eve)
        try:
            day = date.fromisoformat(str(as_of).removesuffix(" 00:00:00"))
        except ValueError:
            raise UserError(f"as_of is '{as_of}'. Give a date such as {election}-10-15.") from None
        last = self.setting.data.races.after(election, -1)
        if not election_day(last) < day <= eve:
            raise UserError(f"as_of is {day}. Give a day after the {last} election, up to {eve}.")
        return day


def _missing(inputs: Inputs, election: int, units: str) -> list[str]:
    panel, races = inputs.panel, inputs.panel.races
    position = panel.years.tolist().index(election)
    needs = {block.needs for block in inputs.blocks}
    absent: dict[str, list[str]] = {}
    for block in inputs.blocks:
        if block.lacking[position].any():
            absent.setdefault(block.needs, []).append(block.name)
    notes = [f"No {need}: forecast without {', '.join(names)}." for need, names in absent.items()]
    for kind, flag, stand_in in (
        (POLLS, "polled", "the national level plus their lean"),
        (PRICES, "priced", "their polls"),
    ):
        has = panel.block(flag).values[position, :, 0]
        without = list(races.units[races.group("states") & panel.voting[position] & (has == 0)])
        if kind in needs and kind not in absent and without and units == "states":
            named = f" ({' '.join(without)})" if len(without) <= 12 else ""
            notes.append(f"{len(without)} state(s) not {flag}{named}: used {stand_in}.")
        if kind == POLLS and kind in needs and not has[races.nation]:
            notes.append("No national poll: used the level that the state polls imply.")
    reads_nominees = {"home", "home_change", "first_term"} & {b.name for b in inputs.blocks}
    if reads_nominees and panel.campaigns[position].table("nominees").empty:
        notes.append("No nominees (nominees.csv): no home states, and no president running.")
    if units == "states" and np.isnan(panel.eligible[position]).all():
        notes.append("No eligible voters (voters.csv): the last election's votes weigh the states.")
    return notes
