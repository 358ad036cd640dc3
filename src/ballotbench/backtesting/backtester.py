"""The backtest: outer folds give the forecasts, and inner folds the sizes of their errors."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.based_on import based_on
from ballotbench.backtesting.error_sources import ErrorSources, VarianceFloors
from ballotbench.backtesting.errors import CannotForecast
from ballotbench.backtesting.fits import Fits
from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.map_notes import old_map_notes
from ballotbench.backtesting.model_parts import single_models_in
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.validation import ValidatedModel, Validator
from ballotbench.backtesting.without import notes_on_features
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, unknown
from ballotbench.core.text import counted
from ballotbench.features.panel import Panel
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import Origin
from ballotbench.models.base import Model
from ballotbench.uncertainty.assembly import in_sample_shares
from ballotbench.uncertainty.settings import Uncertainty


class Backtester:
    """Backtests models on one panel under one scheme. A sweep uses one for many models.

    It guards against no leak in a user's code: `checks.guards.guarded_backtest` adds that.

    Args:
        panel: The elections and their features.
        validation: `loeo` or `forward`.
        elections: Those to forecast, every one of which the model must then be able to. By
            default, all that it can since the office's polls began.
        seed: For any model whose `random_state` is None.
        live: Whether the forecast is wanted for its own sake, and not to be scored. It then has
            no baseline and no in-sample fit, and is made even if no race has a poll.
        shuffle_rows: Hand models their rows in a random order.
        hash_predictions: Give each backtest its `prediction_hash`.

    Attributes:
        targets: The positions in `panel.years` of the elections to forecast, one per outer fold.
    """

    def __init__(
        self,
        panel: Panel,
        validation: str = "loeo",
        elections: Sequence[int] | None = None,
        seed: int = 0,
        *,
        live: bool = False,
        shuffle_rows: bool = False,
        hash_predictions: bool = False,
    ) -> None:
        self.panel, self.races, self.validation = panel, panel.races, validation
        self._elections, self._live, self._hash_predictions = elections, live, hash_predictions
        self.targets = _positions_of(elections, panel)
        self.fitter = Fitter(panel, seed, shuffle_rows=shuffle_rows)
        self.validator = Validator(self.fitter, validation, self.targets, in_sample=not live)
        self._error_sources = ErrorSources(self.validator)

    def for_user_code(self) -> "Backtester":
        """Return a backtester that has built none of a user's features yet, and hashes its runs.

        A user's code may read anything, so what it gave cannot be kept for the next call.
        """
        fresh = Backtester(
            self.panel, self.validation, self._elections, self.fitter.seed, hash_predictions=True
        )
        fresh.baseline = self.baseline
        return fresh

    def run(self, model: Model, uncertainty: Uncertainty | None = None) -> Backtest:
        """Fit the model in every fold, and return its forecasts with their scores."""
        uncertainty = uncertainty or Uncertainty()
        return self.finish(self.validator.validate(model, uncertainty=uncertainty), uncertainty)

    def finish(
        self,
        validated: ValidatedModel,
        uncertainty: Uncertainty | None = None,
        floors: VarianceFloors = tuple,
    ) -> Backtest:
        """Turn a model's fits into the backtest that the user gets, with baseline and notes.

        It raises if the model forecast nothing, or missed an election that the user named. `floors`
        gives the least error variances allowed, for a very early live forecast.
        """
        result = self.backtest_of(validated, uncertainty or Uncertainty(), floors)
        self._refuse_missing_elections(result)
        notes = [
            *notes_on_features(validated.model, self.panel.data),
            *self._notes_on_users_data(),
            *old_map_notes(self.panel.data, result.forecast.elections),
            *result.notes,
            *_notes_on_too_few_elections(validated.model),
        ]
        prediction_hash = None
        if self._hash_predictions:
            folds = self.validator.one_fold_per_election
            prediction_hash = self._hash_of(validated.model, validated.fits, folds)
        return replace(result, baseline=self.baseline, notes=notes, prediction_hash=prediction_hash)

    @cached_property
    def baseline(self) -> Backtest | None:
        """The backtest of the poll average, against which skill is measured, if there is one."""
        if self._live:
            return None
        result = self.backtest_of(self._error_sources.baseline("poll_average"), Uncertainty())
        return result if result.forecast.joint else None

    def prediction_hash(self, model: Model, uncertainty: Uncertainty) -> str:
        """Return the hash that a backtest would have now, fitting only one fold per election."""
        folds = tuple(self.validator.folds[i] for i in self.validator.one_fold_per_election)
        # The outer folds come first, and the other elections are forecast by inner folds.
        inner_from = len(self.targets) if uncertainty.leaves_it_to_the_model else None
        fits = self.fitter.fit(model, folds, inner_from=inner_from)
        return self._hash_of(model, fits, range(len(folds)))

    def backtest_of(
        self, validated: ValidatedModel, uncertainty: Uncertainty, floors: VarianceFloors = tuple
    ) -> Backtest:
        """Put intervals on a model's point forecasts, and gather them into a `Backtest`.

        An election that cannot be forecast raises no error here: it is listed in `left_out` with
        its reason, even if that leaves nothing. `finish` decides whether that is acceptable.
        """
        # Fold i holds out and forecasts the election of years[i].
        fits, years = validated.fits, self.panel.years[self.targets]
        why_no_forecast = self._folds_with_only_imputed_input(validated.model) | fits.reasons
        can_forecast = np.array([fold not in why_no_forecast for fold in range(len(years))])
        forecast, kept_folds, notes = self._error_sources.forecast(
            validated, can_forecast, uncertainty, floors
        )
        if not self._live:
            forecast = forecast.assign(**self._polling(forecast))
        # A fold that was dropped without a reason of its own had no errors to set intervals by.
        left_out = {
            year: why_no_forecast.get(fold, "no earlier election to size its errors on")
            for fold, year in enumerate(years.tolist())
            if fold not in kept_folds
        }
        elections = self._error_sources.elections.take(kept_folds)
        coefficients = fits.coefficients(kept_folds.tolist())
        return Backtest(
            forecast,
            self.validation,
            self.panel.horizon,
            coefficients.set_axis(years[kept_folds]).rename_axis("election"),
            in_sample_shares(forecast, elections, validated.in_sample[kept_folds], uncertainty),
            left_out=left_out,
            notes=[
                *notes,
                *_notes_on_range(validated.shares[kept_folds]),
                *self._notes_on_results(kept_folds),
            ],
            inner_errors=_summary_of_inner_errors(validated.inner_errors[kept_folds]),
            estimates=pd.DataFrame() if fits.estimates is None else fits.estimates,
            origin=self._origin(validated, kept_folds),
            based_on=based_on(validated.model, self.panel.data),
        )

    def _refuse_missing_elections(self, result: Backtest) -> None:
        """Raise if the model forecast nothing, or left out an election that the user named."""
        forecast_something = len(result.forecast) > 0
        if not result.left_out or (forecast_something and self._elections is None):
            return
        year, reason = list(result.left_out.items())[-1]
        fix = "Leave it out of elections" if forecast_something else "Supply what is missing"
        raise CannotForecast(year, reason, fix)

    def _folds_with_only_imputed_input(self, model: Model) -> dict[int, str]:
        """Explain, by fold, why an election is left out: a required input is wholly imputed.

        If no race was polled, say, the score would be the imputation's and not the model's. A live
        forecast is still made, and a national model does not depend on single races.
        """
        if self._live or model.units == "nation":
            return {}
        reason_by_election = self.fitter.inputs(model).only_stand_ins
        return {
            fold: reason_by_election[election]
            for fold, election in enumerate(self.targets.tolist())
            if election in reason_by_election
        }

    def _polling(self, forecast: Forecast) -> dict[str, Array]:
        """Return for each row of the forecast whether its race was `polled`, and its `poll`."""
        elections = np.searchsorted(self.panel.years, forecast["election"])
        return {
            name: self.panel.block(name).values[elections, forecast.units, 0]
            for name in ("polled", "poll")
        }

    def _hash_of(self, model: Model, fits: Fits, folds: Sequence[int]) -> str:
        """Hash the features and these folds' forecasts and coefficients, to eight decimals.

        A user's code can change while its settings do not. Comparing this hash with a stored run's
        shows whether that run is still up to date.
        """
        figures = fits.figures
        fitted_folds = [fold for fold in folds if not np.isnan(figures[fold]).all()]
        parts = (self.fitter.inputs(model).X, figures[folds], fits.coefficients(fitted_folds))
        # NaN becomes -1, since NaNs need not have the same bytes.
        numbers = np.nan_to_num(np.concatenate(parts, axis=None, dtype=float), nan=-1).round(8)
        # Adding zero turns -0.0 into 0.0, whose bytes differ.
        return hashlib.sha256((numbers + 0.0).tobytes()).hexdigest()[:16]

    def _notes_on_users_data(self) -> list[str]:
        """Say how many rows of each table came from the user's folder."""
        return [
            f"Your {table}: {counted(sum(counts.values()), 'row')}, for {self.races.span(counts)}."
            for table, counts in self.panel.data.own_rows.items()
            if counts
        ]

    def _notes_on_results(self, folds: Array) -> list[str]:
        """Name the elections in which some races, but not all, still have no result.

        `folds` are the positions of the folds that were forecast. The reader is told, since the
        score of such an election covers only a part of it.
        """
        notes = []
        # `election` is a position in the panel's arrays, which are elections by units.
        for election in self.targets[folds].tolist():
            is_scored = self.panel.voting[election] & self.races.scored[self.panel.cycles[election]]
            missing_count = int(np.isnan(self.panel.actual[election, is_scored]).sum())
            if 0 < missing_count < is_scored.sum():
                year = self.panel.years[election]
                how_many_races = counted(missing_count, self.races.office.words.race)
                notes.append(f"{year}: no result, and so no score, for {how_many_races}.")
        return notes

    def _origin(self, validated: ValidatedModel, folds: Array) -> Origin:
        """Record which data and training elections the backtest used.

        A leaderboard compares these records, to warn when two models did not learn from the same.
        """
        panel, trained_on = self.panel, validated.fits.trained_on
        # How polls are averaged matters only if the data has individual polls.
        averaging = repr(panel.averaging) if len(panel.data["polls"]) else ""
        data_hash = hashlib.sha256((panel.data.fingerprint + averaging).encode()).hexdigest()[:16]
        years = [] if trained_on is None else panel.years[trained_on[folds].any(axis=0)].tolist()
        return Origin(data_hash, years, _training_restrictions(validated.model))


def _positions_of(elections: Sequence[int] | None, panel: Panel) -> Array:
    """Return the panel's positions of these elections, or of all that are scored by default."""
    years = panel.years.tolist()
    if elections is None:
        elections = [year for year in years if year >= panel.races.backtested_from]
    for year in elections:
        if year not in years:
            raise unknown("election", year, years)
    if not elections:
        raise UserError(f"There is no election to score. Choose from {years}.")
    return np.searchsorted(years, sorted(set(elections)))


def _training_restrictions(model: Model) -> dict[str, Any]:
    """Return the limits on training that hold for the whole model, for fair comparisons.

    They are `window` (train on only so many of the nearest elections), `decay` (give distant
    elections less weight) and `only` (keep those alike in whether the president is running). For an
    ensemble or a tuned model, one counts only if every trained member has the same value. The first
    training year, `since`, is left out, as the list of training elections already shows it.
    """
    settings_of_members = [part.train for part in single_models_in(model) if part.trained]
    if not settings_of_members:
        return {}
    restrictions = {}
    for name, value in vars(settings_of_members[0]).items():
        all_members_agree = all(getattr(other, name) == value for other in settings_of_members)
        if value and name != "since" and all_members_agree:
            restrictions[name] = value
    return restrictions


def _notes_on_too_few_elections(model: Model) -> list[str]:
    """Warn if `train.window`, the most elections to train on, is less than the model needs."""
    if model.train.window and model.train.window < model.min_elections:
        return [f"This model needs {model.min_elections} elections: a smaller window overfits."]
    return []


def _notes_on_range(shares: Array) -> list[str]:
    """Say how many forecast shares lay outside 0-100, if any did."""
    count_outside = np.count_nonzero((shares < 0) | (shares > 100))
    if count_outside:
        return [f"{count_outside} forecasts lay outside 0-100 and were held to that range."]
    return []


def _summary_of_inner_errors(errors: Array) -> dict[str, list[float]]:
    """Return each fold's mean squared error on its training elections, and the count.

    `errors` is folds by elections by units, from cross-validation inside the fold. A sweep can
    choose among models by these without looking at the held-out result.
    """
    squares = np.square(errors)
    count = (~np.isnan(squares)).sum(axis=(1, 2))
    mse = np.nansum(squares, axis=(1, 2)) / np.where(count, count, np.nan)
    return {"mse": mse.tolist(), "n": count.tolist()}
