"""The forecast of one election as of one date, and of every week of its campaign."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd

from ballotbench.backtesting.backtester import Backtester, CannotForecast
from ballotbench.backtesting.fitting import all_features, runs_user_code
from ballotbench.backtesting.setting import Setting
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.core.states import NATION
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.features.panel import Panel
from ballotbench.features.scratch_copy import ScratchCopy
from ballotbench.forecasts.joint import Distribution
from ballotbench.forecasts.seats import DRAWS, simulate
from ballotbench.live import input_notes as stocktaking
from ballotbench.live.live_forecast import SHARE, LiveForecast
from ballotbench.models.base import Model
from ballotbench.readers.cells.vocabulary import party_of
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.nation import own_units
from ballotbench.scoring.summary import summarise
from ballotbench.uncertainty.error_model import Sizes, Uncertainty

LONGEST_HISTORY = 245
"""Past campaigns' polls start about this many days before the election."""
_LATER = (120, 1)
_FAR_APART = {"approval": (-60, 60), "growth": (-10, 10), "generic_ballot": (-20, 20)}
_INPUTS = (
    "polls",
    "poll_averages",
    "poll_pools",
    "markets",
    "generic_ballot",
    "ratings",
    "approval",
    "economy",
    "nominees",
    "features",
)


@dataclass(frozen=True)
class Forecaster:
    """A model with its data and settings, to be asked about one election."""

    model: Model
    setting: Setting
    uncertainty: Uncertainty | None = None
    draws: int = DRAWS
    approval: float | None = None
    """The president's net approval on the forecast date."""
    growth: float | None = None
    generic_ballot: float | None = None
    """The Democrats' lead in it, in points."""
    vice_president: str | None = None
    """The party that breaks a tie in the Senate; by default that of the sitting one."""

    def forecast(
        self, election: int | None = None, as_of: date | str | None = None
    ) -> LiveForecast:
        election = self._election(election)
        day = self._day(election, as_of)
        horizon = (election_day(election) - day).days
        setting, data = self.setting, self._data(election, day)

        uncertainty = self.uncertainty or Uncertainty()
        # Past campaigns as of this day teach a model, and size its errors. Some need neither.
        alone = (
            self.model.training_horizon is not None
            and uncertainty.leaves_it_to_the_model
            and not runs_user_code(self.model, data)
        )

        def learning_at(days: int) -> Backtester:
            upcoming = {election: pd.Timestamp(day)}
            panel = Panel(data, days, setting.averaging, upcoming, election if alone else None)
            backtester = Backtester(panel, setting.validation, [election], setting.seed, live=True)
            backtester.baseline = None  # An outlook is compared with nothing.
            return backtester

        backtester = learning_at(min(horizon, LONGEST_HISTORY))
        result = backtester.run(self.model, self.uncertainty)
        if horizon > LONGEST_HISTORY and isinstance(
            result.forecast.joint.get(election), Distribution
        ):
            # The earliest past forecasts are few, and may have done better than later ones by luck.
            for days in _LATER:
                later: Any = (
                    learning_at(days).run(self.model, self.uncertainty).forecast.joint[election]
                )
                backtester.stage.least.append(Sizes(later.national, later.shared, later.own))
            result = backtester.run(self.model, self.uncertainty)
        inputs = backtester.fitter.inputs(self.model)
        notes = [*result.notes, *stocktaking.missing(inputs, election, result.units)]
        for name in _FAR_APART:
            if getattr(self, name) is not None and not self._reads(name, election, day):
                raise UserError(
                    f"This model does not read {name}. Leave it out, or use state_space."
                )
        college = None
        if result.forecast.joint:
            college = simulate(result.forecast, election, draws=self.draws, seed=setting.seed)
            notes += stocktaking.chamber(data, election, college)
        return LiveForecast(
            election,
            day,
            result.forecast,
            college,
            [*notes, *self._supposed()],
            stocktaking.evidence(inputs, election),
            self.draws,
            setting.seed,
            supposed=self._supposed(),
        )

    def _reads(self, figure: str, election: int, day: date) -> bool:
        """Whether any of the model's features changes with a national figure that can be given."""
        horizon = min((election_day(election) - day).days, LONGEST_HISTORY)
        tables = []
        for value in _FAR_APART[figure]:
            change: dict[str, Any] = {figure: value}
            data = replace(self, **change)._data(election, day)
            upcoming = {election: pd.Timestamp(day)}
            panel = Panel(data, horizon, self.setting.averaging, upcoming, only=election)
            # Copies, so that these made-up figures reach none of the user's variables.
            features = ScratchCopy(all_features(self.model, data), forgetful=True).value
            tables.append([panel.frame([feature]) for feature in features])
        return not all(low.equals(high) for low, high in zip(*tables, strict=True))

    def _supposed(self) -> list[str]:
        figures = {
            "a net approval of {:+g}": self.approval,
            "growth of {:g}%": self.growth,
            "a Democratic lead of {:+g} in the generic ballot": self.generic_ballot,
        }
        given = [text.format(value) for text, value in figures.items() if value is not None]
        return [f"It supposes {listed(given)}."] if given else []

    def _data(self, election: int, day: date) -> Dataset:
        """The data, with any national figures that were given in place of the election's."""
        data, added = self.setting.data, {}
        if self.approval is not None:
            check_number("approval", self.approval, -100, 100)
            added["approval"] = {
                "approve": [50 + self.approval / 2],
                "disapprove": [50 - self.approval / 2],
            }
        if self.growth is not None:
            check_number("growth", self.growth, -50, 50)
            added["economy"] = {"value": [self.growth] * 2, "series": ["gdp", "quarter_gdp"]}  # type: ignore[list-item]
        if (lead := self.generic_ballot) is not None:
            check_number("generic_ballot", lead, -40, 40)
            added["generic_ballot"] = {"dem": [50 + lead / 2], "rep": [50 - lead / 2]}
            polls = data["polls"]
            generic = polls["unit"].eq(NATION) & (not data.races.national)
            data = data.replace(polls=polls[~(generic & polls["election"].eq(election))])
        if self.vice_president is not None:
            if data.races.office.name != "senate" or not (
                party := party_of(self.vice_president, {})
            ):
                raise UserError("vice_president is for office=senate. Give it as dem or rep.")
            years = data["elections"].set_index("election")
            years.loc[election, "vice_president"] = party
            data = data.replace(elections=years.reset_index())
        for name, columns in added.items():
            rows, old = (
                pd.DataFrame(columns).assign(election=election, date=pd.Timestamp(day)),
                data[name],
            )
            same = old["series"].isin(rows["series"]) if name == "economy" else True
            data = data.replace(
                **{name: pd.concat([old[~(old["election"].eq(election) & same)], rows])}
            )
        return data

    def weekly(
        self, election: int | None = None, as_of: date | str | None = None, unit: str = NATION
    ) -> pd.DataFrame:
        """A row for each week up to `as_of`: the chances, one unit's forecast, and the errors.

        A week that the model cannot forecast has only its `reason`.
        """
        election = self._election(election)
        last = (election_day(election) - self._day(election, as_of)).days
        for name in ("approval", "growth", "generic_ballot"):
            if getattr(self, name) is not None:
                raise UserError(f"{name} is one day's. Give its history in data.dir.")
        rows = []
        for horizon in [*range(LONGEST_HISTORY, last, -7), last]:
            day = election_day(election) - pd.Timedelta(days=horizon)
            row: dict[str, Any] = {"as_of": day.isoformat(), "horizon": horizon}
            try:
                outlook = self.forecast(election, day)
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
                    else f"{unit} awarded no {outlook.forecast.races.office.words.seats} in {election}. "
                    "Name another unit."
                )
            names = [*SHARE, "win_prob", *["call"] * ("call" in outlook.forecast)]
            place = {name: outlook.figure(unit, name) for name in names}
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
