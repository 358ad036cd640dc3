"""The backtest: outer folds for the forecasts, inner folds for their errors."""

import hashlib
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ballotbench.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.data.elections import TERM, year_list
from ballotbench.data.units import STATES
from ballotbench.errors import UserError, check_choice, unknown
from ballotbench.features.aggregator import Averaging
from ballotbench.features.panel import Panel
from ballotbench.forecast.distribution import PLACES
from ballotbench.forecast.uncertainty import Residuals, Uncertainty
from ballotbench.models.base import Model, Training
from ballotbench.models.baselines import LastElection, PollAverage
from ballotbench.user_code import Memory, has_user_code
from ballotbench.validation import guard
from ballotbench.validation.assembly import Stage
from ballotbench.validation.fitting import Fits, Fitter, parts_of
from ballotbench.validation.folds import SCHEMES, Fold, outer_fold, with_inner_folds
from ballotbench.validation.result import Backtest

FIRST_SCORED = 1972
"""The first election with state polls."""
MIN_INNER_ELECTIONS = 3


class CannotForecast(UserError):
    """A model lacks the inputs or the training for an election that it was asked for."""

    def __init__(self, election: int, reason: str, fix: str) -> None:
        super().__init__(election, reason, fix)
        self.reason = reason

    def __str__(self) -> str:
        election, reason, fix = self.args
        return f"This model cannot forecast {election}: {reason}. {fix}, or change the settings."


@dataclass(frozen=True)
class _Validated:
    fits: Fits
    residuals: Residuals
    gap: Array


class Backtester:
    """Backtests models on one panel under one scheme. A sweep uses one for many models."""

    def __init__(
        self,
        panel: Panel,
        validation: str = "loeo",
        elections: Sequence[int] | None = None,
        seed: int = 0,
    ) -> None:
        check_choice("validation", validation, SCHEMES)
        self.panel, self.validation, self.named = panel, validation, elections is not None
        years = panel.years.tolist()
        if elections is None:
            elections = [year for year in years if year >= FIRST_SCORED]
        for year in elections:
            if year not in years:
                raise unknown("election", year, years)
        if not elections:
            raise UserError(f"There is no election to score. Choose from {years}.")
        self.targets = np.searchsorted(years, sorted(set(elections)))
        outer = [outer_fold(validation, target, len(years)) for target in self.targets.tolist()]
        in_sample = [Fold(fold.target, fold.hidden - {fold.target}) for fold in outer]
        self.folds, self.inner = with_inner_folds([*outer, *in_sample], len(years), len(outer))
        self.fitter = Fitter(panel, seed)
        self.guarded = True
        """Whether a leak stops the backtest."""
        self.stage = Stage(panel, self.targets)
        self._visible = lru_cache(8)(
            lambda inputs: np.array([inputs.visible(f.hidden) for f in outer])
        )

    def run(self, model: Model, uncertainty: Uncertainty | None = None) -> Backtest:
        check_model_settings(model)
        inputs, fits = self.fitter.inputs(model), None
        if self.guarded:
            guard.refuse_results_as_features(inputs)
            if has_user_code(model):
                fits = guard.fit_without_memory(self.fitter, model, self.folds, len(self.targets))
        validated = self._validate(model, fits)
        result = self._run(validated, uncertainty or Uncertainty())
        if result.left_out and (self.named or not result.forecast.joint):
            year, reason = list(result.left_out.items())[-1]
            fix = "Leave it out of elections" if result.forecast.joint else "Supply what is missing"
            raise CannotForecast(year, reason, fix)
        notes = [*self._data_notes, *result.notes]
        if 0 < (model.train.window or 0) < model.min_elections:
            notes.append(
                f"This model needs {model.min_elections} elections: a smaller window overfits."
            )
        result = replace(
            result,
            baseline=self.baseline,
            notes=notes,
            witness=lambda: self._witness(model, validated.fits, self._sample),
        )
        if self.guarded and (has_user_code(model) or any(block.own for block in inputs.blocks)):
            guard.refuse_the_incredible(result)
        return result

    def witness(self, model: Model) -> str:
        """The `witness` that a backtest would have now, for a small part of the work."""
        self.fitter.inputs(model)
        with Memory(parts_of(model)).fresh():
            fits = self.fitter.fit(model, tuple(self.folds[fold] for fold in self._sample))
        return self._witness(model, fits, range(len(self._sample)))

    @cached_property
    def _sample(self) -> list[int]:
        """One fold for each election that is forecast, whether it is held out or an inner one."""
        return sorted({fold.target: at for at, fold in [*enumerate(self.folds)][::-1]}.values())

    def _witness(self, model: Model, fits: Fits, folds: Sequence[int]) -> str:
        learnt = fits.coefficients([fold for fold in folds if fold not in fits.reasons])
        numbers = (self.fitter.inputs(model).X, fits.shares[folds], learnt)
        contents = np.nan_to_num(np.concatenate(numbers, axis=None, dtype=float), nan=-1).round(8)
        return hashlib.sha256((contents + 0.0).tobytes()).hexdigest()[:16]

    @cached_property
    def baseline(self) -> Backtest | None:
        result = self._run(self._poll_average, Uncertainty())
        return result if result.forecast.joint else None

    @cached_property
    def _data_notes(self) -> list[str]:
        return [
            f"Your {table}: {sum(counts.values()):,} row(s), for {year_list(counts)}."
            for table, counts in self.panel.data.own_rows.items()
            if counts
        ]

    @cached_property
    def _poll_average(self) -> _Validated:
        return self._validate(PollAverage())

    @cached_property
    def _last_election(self) -> _Validated:
        return self._validate(LastElection())

    def _validate(self, model: Model, fits: Fits | None = None) -> _Validated:
        fits, inputs = fits or self.fitter.fit(model, self.folds), self.fitter.inputs(model)
        places = slice(len(PLACES))
        share = np.where(self._visible(inputs), fits.shares[self.inner], np.nan)[..., places]
        share = share.clip(0, 100)
        gap = np.broadcast_to(inputs.gap[:, places], share.shape)
        apart = np.abs(self.panel.years - self.panel.years[self.targets, None]) / TERM
        residuals = Residuals(share, share - self.panel.actual[:, places], gap, apart)
        return _Validated(fits, residuals, inputs.gap[self.targets, places])

    def _run(self, validated: _Validated, uncertainty: Uncertainty) -> Backtest:
        fits, years = validated.fits, self.panel.years[self.targets]
        made = np.array([fold not in fits.reasons for fold in range(len(years))])
        residuals, notes = self._with_borrowed(validated.residuals, made)
        kept = np.flatnonzero(made & (residuals.elections > 0))
        left_out = {
            year: fits.reasons.get(fold, "no earlier election to size its errors on")
            for fold, year in enumerate(years.tolist())
            if fold not in kept
        }
        shares = fits.shares[kept, : len(PLACES)]
        if outside := np.count_nonzero((shares < 0) | (shares > 100)):
            notes.append(f"{outside} forecasts lay outside 0-100 and were held to that range.")
        unknown_results = np.isnan(self.stage.actual[kept]) & self.stage.voting[kept]
        for year, states in zip(years[kept], unknown_results[:, : len(STATES)], strict=True):
            if 0 < states.sum() < len(STATES):
                notes.append(f"{year}: {states.sum()} state(s) have no result, and are not scored.")
        in_sample = fits.shares[len(years) + kept, : len(PLACES)]
        forecast, fitted = self.stage.assemble(
            kept, shares, in_sample, validated.gap[kept], residuals, uncertainty
        )
        coefficients = (
            fits.coefficients(kept.tolist()).set_axis(years[kept]).rename_axis("election")
        )
        return Backtest(
            forecast,
            self.validation,
            self.panel.horizon,
            coefficients,
            fitted,
            left_out=left_out,
            notes=notes,
            inner_errors=_inner_errors(validated.residuals, kept),
        )

    def _with_borrowed(self, own: Residuals, made: Array) -> tuple[Residuals, list[str]]:
        """Where a model has too few inner elections, a baseline's errors stand in for its own."""
        residuals, notes = own, []
        short = made & (own.elections < MIN_INNER_ELECTIONS)
        for name in ("poll_average", "last_election"):
            if not short.any():
                break
            lender = getattr(self, f"_{name}").residuals
            lent = short & (lender.elections > 0)
            if lent.any() and lender is not own:
                years = year_list(self.panel.years[self.targets[lent]])
                notes.append(
                    f"{years}: fewer than {MIN_INNER_ELECTIONS} inner elections, "
                    f"so the error sizes are those of {name}."
                )
            residuals = lender.where(lent, residuals)
            short = made & (residuals.elections == 0)
        return residuals, notes


@lru_cache(2)
def shared_backtester(
    data: Dataset,
    horizon: int,
    averaging: Averaging | None,
    validation: str,
    elections: tuple[int, ...] | None = None,
    seed: int = 0,
) -> Backtester:
    """The same backtester for the same settings, so that one model's work serves the next."""
    return Backtester(_shared_panel(data, horizon, averaging), validation, elections, seed)


_shared_panel = lru_cache(2)(Panel)


@lru_cache(2)
def for_user_code(shared: Backtester, call: Hashable) -> Backtester:
    """A copy that keeps what users' code computes for one call or one command, and no longer."""
    own = copy(shared)
    own.baseline, own.fitter = shared.baseline, Fitter(shared.panel, shared.fitter.seed)
    return own


def _inner_errors(residuals: Residuals, folds: Array) -> dict[str, list[float]]:
    squares = np.square(residuals.error[folds, :, : len(STATES)])
    count = (~np.isnan(squares)).sum(axis=(1, 2))
    mse = np.nansum(squares, axis=(1, 2)) / np.where(count, count, np.nan)
    return {"mse": mse.tolist(), "n": count.tolist()}


def check_model_settings(model: Model) -> None:
    if isinstance(model, type):
        raise UserError(f"{model.__name__} is a class. Make a model of it: {model.__name__}().")
    if not isinstance(model, Model):
        raise UserError(
            f"{type(model).__name__} is not a ballotbench.Model. Subclass that, "
            "or wrap a scikit-learn regressor in ballotbench.models.Regressor."
        )
    if not model.trained and model.train != Training():
        raise UserError(f"{type(model).__name__} is not trained, so model.train does not apply.")
    try:
        model.get_params()
    except AttributeError as error:
        raise UserError(
            f"{type(model).__name__} must store each parameter under its own name: "
            f"write self.{error.name} = {error.name} in __init__."
        ) from None
    model.check()
