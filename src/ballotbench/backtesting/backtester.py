"""The backtest: outer folds for the forecasts, inner folds for their errors."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np
import pandas as pd

from ballotbench.backtesting.fitting import Fits, Fitter, parts_of
from ballotbench.backtesting.folds import Fold, outer_fold, with_inner_folds
from ballotbench.backtesting.result import Backtest
from ballotbench.checks import guards as guard
from ballotbench.checks import refits
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError, check_choice, check_number, unknown
from ballotbench.core.text import counted
from ballotbench.features.history import EARLIER
from ballotbench.features.panel import Panel
from ballotbench.features.polling import POLLS
from ballotbench.features.user_code import has_user_code
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import Origin
from ballotbench.models.base import Combination, Model, Training, overridden
from ballotbench.models.baselines import LastElection, PollAverage
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.uncertainty.assembly import Stage
from ballotbench.uncertainty.borrowing import stretched
from ballotbench.uncertainty.error_model import MIN_INNER_ELECTIONS, Residuals, Sizes, Uncertainty
from ballotbench.uncertainty.model_given import TIED, pooled
from ballotbench.uncertainty.thin_evidence import doubt_of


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
    model: Model
    fits: Fits
    residuals: Residuals
    gap: Array
    errors: Array
    """Those of the units that are scored, by fold and inner election."""


class Backtester:
    """Backtests models on one panel under one scheme. A sweep uses one for many models."""

    def __init__(
        self,
        panel: Panel,
        validation: str = "loeo",
        elections: Sequence[int] | None = None,
        seed: int = 0,
        *,
        live: bool = False,
    ) -> None:
        self.panel, self.validation, self.named = panel, validation, elections is not None
        self.races, years = panel.races, panel.years.tolist()
        if elections is None:
            elections = [year for year in years if year >= self.races.backtested_from]
        for year in elections:
            if year not in years:
                raise unknown("election", year, years)
        if not elections:
            raise UserError(f"There is no election to score. Choose from {years}.")
        self.targets = np.searchsorted(years, sorted(set(elections)))
        outer = [outer_fold(validation, target, len(years)) for target in self.targets.tolist()]
        # A fold that hides every election has nothing to fit.
        everything = frozenset(range(len(years)))
        whole = [Fold(f.target, f.hidden - {f.target} if not live else everything) for f in outer]
        self.folds, self.inner = with_inner_folds([*outer, *whole], len(years), len(outer))
        self.fitter = Fitter(panel, seed)
        self.live = live
        """A live forecast needs no in-sample fit, and is made even if no race has a poll."""
        self.guarded = True
        """Whether a leak stops the backtest."""
        self.witnessed = False
        """Whether a backtest gets its `prediction_hash`."""
        self.stage = Stage(panel, self.targets)
        self._visible = lru_cache(8)(
            lambda inputs: np.array([inputs.visible(f.hidden) for f in outer])
        )

    def run(self, model: Model, uncertainty: Uncertainty | None = None) -> Backtest:
        check_model_settings(model)
        inputs = self.fitter.inputs(model)
        if self.guarded:
            self.refuse_slips(model)
        with refits.noting_writes_of(model, self.fitter):
            validated = self._validate(model)
            if self.guarded and has_user_code(model):
                guard.refuse_probabilities_as_shares(validated.fits.shares, self.panel.actual)
            result = self._run(validated, uncertainty or Uncertainty())
        if result.left_out and (self.named or not len(result.forecast)):
            year, reason = list(result.left_out.items())[-1]
            fix = "Leave it out of elections" if len(result.forecast) else "Supply what is missing"
            raise CannotForecast(year, reason, fix)
        notes = [*self._data_notes, *result.notes]
        if 0 < (model.train.window or 0) < model.min_elections:
            notes.append(
                f"This model needs {model.min_elections} elections: a smaller window overfits."
            )
        prediction_hash = (
            self._witness(model, validated.fits, self._sample) if self.witnessed else None
        )
        result = replace(
            result, baseline=self.baseline, notes=notes, prediction_hash=prediction_hash
        )
        if self.guarded and (has_user_code(model) or any(block.own for block in inputs.blocks)):
            guard.refuse_the_incredible(result)
        return result

    def refuse_slips(self, model: Model) -> None:
        """Raise a `Leak` if a feature, an earlier fit or earlier training holds a hidden result."""
        outer = self.folds[: len(self.targets)]
        guard.refuse_results_as_features(self.fitter.inputs(model))
        refits.refuse_pretrained(self.fitter, model, outer)
        if has_user_code(model):
            refits.refuse_memory(self.fitter, model, outer)

    def prediction_hash(self, model: Model) -> str:
        """The `prediction_hash` that a backtest would have now, for a small part of the work."""
        with refits.noting_writes_of(model, self.fitter):
            fits = self.fitter.fit(model, tuple(self.folds[fold] for fold in self._sample))
        return self._witness(model, fits, range(len(self._sample)))

    @cached_property
    def _sample(self) -> list[int]:
        """One fold for each election that is forecast, whether it is held out or an inner one."""
        return sorted({fold.target: at for at, fold in [*enumerate(self.folds)][::-1]}.values())

    def _witness(self, model: Model, fits: Fits, folds: Sequence[int]) -> str:
        learnt = fits.coefficients([fold for fold in folds if fold not in fits.reasons])
        numbers = (self.fitter.inputs(model).X, fits.figures[folds], learnt)
        contents = np.nan_to_num(np.concatenate(numbers, axis=None, dtype=float), nan=-1).round(8)
        return hashlib.sha256((contents + 0.0).tobytes()).hexdigest()[:16]

    @cached_property
    def baseline(self) -> Backtest | None:
        result = self._run(self._poll_average, Uncertainty())
        return result if result.forecast.joint else None

    @cached_property
    def _data_notes(self) -> list[str]:
        return [
            f"Your {table}: {counted(sum(counts.values()), 'row')}, for {self.races.span(counts)}."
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
        fits = fits or self.fitter.fit(model, self.folds, len(self.targets))
        inputs, places = self.fitter.inputs(model), self.races.local
        share = np.where(self._visible(inputs), fits.shares[self.inner], np.nan).clip(0, 100)
        error = share - self.panel.actual
        gap = np.broadcast_to(inputs.gap[:, places], share[..., places].shape)
        apart = np.abs(self.panel.cycles - self.panel.cycles[self.targets, None])
        residuals = Residuals(share[..., places], error[..., places], gap, apart)
        scored = slice(self.races.nation, None) if model.units == "nation" else self.races.main
        return _Validated(
            model, fits, residuals, inputs.gap[self.targets, places], error[..., scored]
        )

    def _run(self, validated: _Validated, uncertainty: Uncertainty) -> Backtest:
        fits, years, races = validated.fits, self.panel.years[self.targets], self.races
        reasons = self._without_inputs(validated.model) | fits.reasons
        made = np.array([fold not in reasons for fold in range(len(years))])
        forecast, fitted, notes = self._forecast(validated, made, uncertainty)
        if not self.live:
            forecast = forecast.assign(polled=self._polled(forecast))
        kept = np.flatnonzero(np.isin(years, forecast.elections))
        left_out = {
            year: reasons.get(fold, "no earlier election to size its errors on")
            for fold, year in enumerate(years.tolist())
            if fold not in kept
        }
        shares = fits.shares[kept]
        if outside := np.count_nonzero((shares < 0) | (shares > 100)):
            notes.append(f"{outside} forecasts lay outside 0-100 and were held to that range.")
        scored = self.stage.voting[kept] & races.scored[races.cycles(years[kept])]
        awaited = np.isnan(self.stage.actual[kept]) & scored
        for year, states, total in zip(years[kept], awaited, scored.sum(axis=1), strict=True):
            if 0 < states.sum() < total:
                lacking = counted(int(states.sum()), "state" if races.national else "race")
                notes.append(f"{year}: no result, and so no score, for {lacking}.")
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
            inner_errors=_inner_errors(validated.errors[kept]),
            estimates=pd.DataFrame() if fits.estimates is None else fits.estimates,
            origin=self._origin(validated, kept),
        )

    def _without_inputs(self, model: Model) -> dict[int, str]:
        """By outer fold, why its forecast would rest on nothing but stand-ins."""
        if self.live or model.units == "nation":
            return {}
        reasons = self.fitter.inputs(model).only_stand_ins
        targets = enumerate(self.targets.tolist())
        return {fold: reasons[target] for fold, target in targets if target in reasons}

    def _polled(self, forecast: Forecast) -> Array:
        """For each row of the forecast, 1 if its race had a poll by the forecast date, else 0."""
        elections = np.searchsorted(self.panel.years, forecast["election"])
        return np.asarray(self.panel.block("polled").values[elections, forecast.units, 0])

    def _origin(self, validated: _Validated, folds: Array) -> Origin:
        panel, trained = self.panel, validated.fits.trained_on
        averaging = repr(panel.averaging) if len(panel.data["polls"]) else ""
        years = [] if trained is None else panel.years[trained[folds].any(axis=0)].tolist()
        parts = [
            p for p in parts_of(validated.model) if p.trained and not isinstance(p, Combination)
        ]
        # One that the parts disagree on is tuned, or belongs to a member.
        limits = {
            name: value
            for name, value in vars(parts[0].train if parts else Training()).items()
            if value and name != "since" and all(getattr(p.train, name) == value for p in parts)
        }
        data = hashlib.sha256((panel.data.fingerprint + averaging).encode()).hexdigest()[:16]
        return Origin(data, years, limits)

    def _forecast(
        self, validated: _Validated, made: Array, uncertainty: Uncertainty
    ) -> tuple[Forecast, Array, list[str]]:
        """Those of the `made` folds that can be forecast, their in-sample shares, and notes."""
        fits, stage, notes = validated.fits, self.stage, list[str]()
        own = bool(fits.own or fits.pool) and uncertainty.leaves_it_to_the_model
        if not own and validated.model.units != "nation":
            residuals, notes = self._with_borrowed(validated, made)
            made = made & (residuals.elections(self.races) > 0)
        if not len(kept := np.flatnonzero(made)):
            return Forecast({"election": [], "unit": []}, races=self.races), np.zeros(0), notes
        shares, in_sample = fits.shares[kept], fits.shares[len(made) + kept]
        if own:
            given = self._own(fits, made, uncertainty)
            forecast, fitted = stage.assemble_own(kept, given, in_sample, uncertainty)
            alone = any(one.covariance is None and one.draws is None for _, one in given)
            return forecast, fitted, [TIED] * bool(alone and forecast.joint)
        if np.isnan(shares).all():
            raise UserError("This model gives no shares to put errors on. Leave uncertainty alone.")
        nation = validated.model.units == "nation"
        known = ~np.isnan((validated.errors if nation else residuals.error)[kept]).all(axis=2)
        apart = validated.residuals.apart[kept]
        extra = self._doubt(validated.model, kept, known * np.exp(-apart / uncertainty.memory))
        if nation:
            sd = uncertainty.national_sd(validated.errors[kept, :, 0], apart)
            sd = np.sqrt(sd**2 + (extra.national if extra else 0))
            return *stage.assemble_nation(kept, shares, in_sample, sd, uncertainty), notes
        gap = validated.gap[kept]
        return *stage.assemble(kept, shares, in_sample, gap, residuals, extra, uncertainty), notes

    def _doubt(self, model: Model, folds: Array, weights: Array) -> Sizes | None:
        """The variance that thinner or older evidence than the inner elections' adds."""
        needs = {block.needs for block in self.fitter.inputs(model).blocks} - {"", EARLIER}
        if not needs:
            return None
        return doubt_of(self.panel, polls=POLLS in needs).beyond(self.targets[folds], weights)

    def _own(
        self, fits: Fits, made: Array, uncertainty: Uncertainty
    ) -> list[tuple[Array, CheckedPrediction]]:
        """By fold, the model's own uncertainty, or else the pool of its members'."""

        @cache
        def member(number: int) -> Forecast:
            forecast = self._forecast(self._validate(*fits.pool[number][:2]), made, uncertainty)[0]
            return forecast.of_units(fits.pool[number][0].units)

        def of(fold: int) -> tuple[Array, CheckedPrediction]:
            year = int(self.stage.years[fold])
            used = [number for number, (_, _, weight) in enumerate(fits.pool) if weight[fold] > 0]
            source = fits.pool[used[0]][1] if len(used) == 1 else fits
            if fold in source.own:
                return source.own[fold]
            parts = [member(number).of_elections(year) for number in used]
            if not parts or not all(map(len, parts)):
                raise UserError(
                    f"The model has no uncertainty for {year}. Return the same columns for "
                    "every election, or leave that one out of elections."
                )
            return parts[0].units, pooled(parts, np.array([fits.pool[n][2][fold] for n in used]))

        return [of(fold) for fold in np.flatnonzero(made).tolist()]

    def _seen_errors(self, validated: _Validated, wanted: Array) -> Array:
        """By fold and training election: the inner errors, or else those of the fold's own fit."""
        visible = self._visible(self.fitter.inputs(validated.model))[..., self.races.main]
        errors = validated.errors.copy()
        lacking = visible.any(axis=2) & np.isnan(errors).all(axis=2) & wanted[:, None]
        folds, elections = np.nonzero(lacking)
        if len(folds):
            seen = (
                Fold(e, self.folds[f].hidden)
                for f, e in zip(folds, elections.tolist(), strict=True)
            )
            shares = self.fitter.fit(validated.model, tuple(seen)).shares.clip(0, 100)
            errors[lacking] = (shares - self.panel.actual[elections])[:, self.races.main]
        return np.where(visible, errors, np.nan)

    def _with_borrowed(self, validated: _Validated, made: Array) -> tuple[Residuals, list[str]]:
        """Where a model has too few inner elections, a baseline's errors stand in for its own."""
        residuals, notes, races = (own := validated.residuals), [], self.races
        short = made & (own.elections(races) < MIN_INNER_ELECTIONS)
        for name in ("poll_average", "last_election"):
            if not short.any():
                break
            theirs = (lender := getattr(self, f"_{name}")).residuals
            borrowing = short & (theirs.elections(races) > 0)
            if borrowing.any() and theirs is not own:
                years = races.span(self.panel.years[self.targets[borrowing]])
                notes.append(
                    f"{years}: fewer than {MIN_INNER_ELECTIONS} inner elections, "
                    f"so the error sizes are those of {name}, widened to suit this model."
                )
                # Departing from the last election is what any model is for.
                departure = (validated.fits.shares - lender.fits.shares)[: len(made), races.main]
                departure = departure * (name == "poll_average")
                theirs = stretched(
                    theirs, self._seen_errors(validated, borrowing), departure, races
                )
            residuals = theirs.where(borrowing, residuals)
            short = made & (residuals.elections(races) == 0)
        return residuals, notes


def _inner_errors(errors: Array) -> dict[str, list[float]]:
    squares = np.square(errors)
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
    if not isinstance(model, Combination):
        check_choice("model.units", model.units, ["all", "nation"])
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
    for part in parts_of(model):
        _check_methods(part)
        if part.pretrained_through is not None:
            check_number(
                "model.pretrained_through", part.pretrained_through, 1788, 2200, whole=True
            )


def _check_methods(model: Model) -> None:
    """Refuse a method of the user's that the harness would never call."""
    name, methods = type(model).__name__, ("fit", "predict", "coefficients", "training_rows")
    if assigned := [method for method in methods if method in vars(model)]:
        raise UserError(
            f"{assigned[0]} was assigned to this one {name}, and each fold's copy of the model "
            f"would lose it. Define {assigned[0]} in a subclass."
        )
    if isinstance(model, Combination) and (own := overridden(model, Combination, methods)):
        raise UserError(
            f"{name} has its own {own[0]}, which a backtest cannot use: it fits and asks each "
            f"member itself. Move {own[0]} to the members, or override weigh to set their weights."
        )
