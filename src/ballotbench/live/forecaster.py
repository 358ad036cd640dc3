"""The forecast of one election as of one date: a backtest with that election as its only fold."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.map_notes import old_map_notes
from ballotbench.backtesting.model_parts import all_features, runs_user_code
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.setting import Setting
from ballotbench.checks.guards import guarded_backtest
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.explaining.breakdown import FittedElection
from ballotbench.explaining.causes import what_moved
from ballotbench.explaining.member_parts import CannotExplain
from ballotbench.explaining.movement import Movement
from ballotbench.features.panel import Panel
from ballotbench.features.scratch_copy import ScratchCopy
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import DRAWS, simulate
from ballotbench.live import input_notes
from ballotbench.live.dates import chosen_election, forecast_date
from ballotbench.live.effects import effects_of
from ballotbench.live.live_forecast import LiveForecast
from ballotbench.live.partisan_note import partisan_polls
from ballotbench.live.suppositions import FAR_APART, Suppositions
from ballotbench.models.base import Model
from ballotbench.models.description import describe_model
from ballotbench.uncertainty.error_model import ErrorVariances
from ballotbench.uncertainty.settings import Uncertainty

LONGEST_HORIZON = 245
"""Past campaigns' polls start about this many days before the election."""
_LATER_HORIZONS = (120, 1)


@dataclass(frozen=True)
class Forecaster:
    """A model with its data and settings, to be asked about one election."""

    model: Model
    setting: Setting
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    draws: int = DRAWS
    suppositions: Suppositions = field(default_factory=Suppositions)
    _last_panels: dict[Hashable, Panel] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def forecast(
        self,
        election: int | None = None,
        as_of: date | str | None = None,
        *,
        describe_inputs: bool = True,
        explained: bool = False,
    ) -> LiveForecast:
        """Forecast the election from what was known on the day `as_of`.

        This runs a backtest with that one election held out, so that a live forecast is made just
        as the scored ones were. It then simulates the seats, and notes any missing inputs. A
        supposed figure that the model ignores is refused, since it would seem to have no effect.
        Without `describe_inputs`, the polls are not read a second time for the notes on them.
        If it is `explained`, each race's forecast is also split into its parts.
        """
        election = chosen_election(self.setting.data, election)
        day = forecast_date(self.setting.data, election, as_of)
        backtester, result = self.backtest(election, day)
        data = backtester.panel.data

        notes, evidence = [*result.notes], ""
        if describe_inputs:
            notes, evidence = self.notes_and_evidence(backtester, result, election)
        breakdown = None
        if explained:
            try:
                breakdown = FittedElection(backtester, self.model, result, election).breakdown()
            except CannotExplain as error:
                notes.append(str(error))
        seats = None
        if result.forecast.joint:
            seats = simulate(result.forecast, election, draws=self.draws, seed=self.setting.seed)
            notes += input_notes.how_seats_count(data, election, seats)
        effects = effects_of(
            self.suppositions, result.forecast, day, partial(self._forecast_supposing, election)
        )
        # An old map qualifies every figure, so it is shown wherever a what-if is.
        supposed = [
            *old_map_notes(data, [election]),
            *self.suppositions.figure_notes,
            *effects.notes,
            *self.suppositions.tie_notes,
        ]
        return LiveForecast(
            election,
            day,
            result.forecast,
            seats,
            notes=[*(note for note in notes if note not in supposed), *supposed],
            evidence=evidence,
            draws=self.draws,
            seed=self.setting.seed,
            supposed=supposed,
            effects=effects.points,
            model=describe_model(
                self.model, uncertainty=self.uncertainty, polls=self.setting.averaging
            ),
            validation=self.setting.validation,
            breakdown=breakdown,
        )

    def backtest(self, election: int, day: date) -> tuple[Backtester, Backtest]:
        """Run the backtest whose only fold is this election, as it stood on `day`."""
        data = self.suppositions.applied_to(self.setting.data, election, day)
        backtester = self._backtester(data, election, day, _training_horizon(election, day))
        result = guarded_backtest(
            backtester,
            self.model,
            self.uncertainty,
            floors=lambda: self._variance_floors(data, election, day),
        )
        for figure in self.suppositions.figures:
            if not self._reads(figure, election, day):
                raise UserError(
                    f"This model does not read {figure}. Leave it out, or use state_space."
                )
        return backtester, result

    def movement(self, earlier: LiveForecast, day: date, unit: str) -> Movement:
        """Say which evidence moved the races between an earlier forecast and that of `day`."""
        backtester, result = self.backtest(earlier.election, day)
        fitted = FittedElection(backtester, self.model, result, earlier.election)
        return what_moved(fitted, earlier.forecast, earlier.as_of, unit)

    def notes_and_evidence(
        self, backtester: Backtester, result: Backtest, election: int
    ) -> tuple[list[str], str]:
        """Return the notes on a forecast and its inputs, and a sentence on the polls behind it."""
        inputs = backtester.fitter.inputs(self.model)
        notes = [
            *result.notes,
            *input_notes.missing_inputs(inputs, election, result.units),
            *partisan_polls(inputs, election),
        ]
        return notes, input_notes.evidence(inputs, election)

    def _forecast_supposing(self, election: int, suppositions: Suppositions, day: date) -> Forecast:
        """Return the forecast under other suppositions, to compare its shares with."""
        data = suppositions.applied_to(self.setting.data, election, day)
        backtester = self._backtester(data, election, day, _training_horizon(election, day))
        return guarded_backtest(backtester, self.model, self.uncertainty).forecast

    def _backtester(self, data: Dataset, election: int, day: date, horizon: int) -> Backtester:
        """Return a backtester that holds out this election alone, as it stood on `day`.

        It sees past campaigns as they stood `horizon` days before their own election days.
        """
        # Past campaigns at this horizon teach a model, and size its errors. A model that trains at
        # a horizon of its own and weighs the evidence itself needs neither, which saves their cost.
        needs_past_campaigns = (
            self.model.training_horizon is None
            or not self.model.weighs_evidence
            or not self.uncertainty.leaves_it_to_the_model
            or runs_user_code(self.model, data)
        )
        only = None if needs_past_campaigns else election
        panel = self._panel(data, election, pd.Timestamp(day), horizon, only)
        return Backtester(panel, self.setting.validation, [election], self.setting.seed, live=True)

    def _panel(
        self, data: Dataset, election: int, day: pd.Timestamp, horizon: int, only: int | None
    ) -> Panel:
        """Return a panel with the election on this day.

        Very early forecasts all see past campaigns at the same few horizons, so each takes those
        campaigns' features over from the one before.
        """
        key = (data, election, horizon, only)
        if key in self._last_panels:
            panel = self._last_panels[key].with_date(election, day)
        else:
            panel = Panel(data, horizon, self.setting.averaging, {election: day}, only)
        if horizon in (LONGEST_HORIZON, *_LATER_HORIZONS):
            self._last_panels[key] = panel
        return panel

    def _variance_floors(self, data: Dataset, election: int, day: date) -> list[ErrorVariances]:
        """Return the least error variances that a very early forecast may have.

        The earliest past forecasts are few, and may have done better than later ones by luck. So
        the variances are also learnt from forecasts nearer to election day, and an early forecast
        may be no surer than those. Within the span of past polls, the list is empty.
        """
        if (election_day(election) - day).days <= LONGEST_HORIZON:
            return []
        floors = []
        for horizon in _LATER_HORIZONS:
            backtester = self._backtester(data, election, day, horizon)
            later = guarded_backtest(backtester, self.model, self.uncertainty)
            joint: Any = later.forecast.joint[election]
            floors.append(ErrorVariances(joint.national, joint.shared, joint.own))
        return floors

    def _reads(self, figure: str, election: int, day: date) -> bool:
        """Whether any of the model's features changes when this national figure does."""
        low, high = (
            self._features_supposing({figure: value}, election, day) for value in FAR_APART[figure]
        )
        return not all(one.equals(other) for one, other in zip(low, high, strict=True))

    def _features_supposing(
        self, figures: dict[str, Any], election: int, day: date
    ) -> list[pd.DataFrame]:
        """Build each of the model's features as if these national figures were true.

        `figures` is such as {"approval": 60}. Comparing the tables for two values shows whether the
        model reads that figure at all.
        """
        data = replace(self.suppositions, **figures).applied_to(self.setting.data, election, day)
        horizon, upcoming = _training_horizon(election, day), {election: pd.Timestamp(day)}
        panel = Panel(data, horizon, self.setting.averaging, upcoming, only=election)
        # They are copies, so that these made-up figures reach none of the user's variables.
        features = ScratchCopy(all_features(self.model, data), forgetful=True).value
        return [panel.frame([feature]) for feature in features]


def _training_horizon(election: int, day: date) -> int:
    """Return the days from `day` to the election, or the most that past polls go back."""
    return min((election_day(election) - day).days, LONGEST_HORIZON)
