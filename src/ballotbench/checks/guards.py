"""A backtest with checks around it, so that no accidental leak reaches a leaderboard."""

from functools import partial

import numpy as np

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.error_sources import VarianceFloors
from ballotbench.backtesting.inputs import Inputs
from ballotbench.backtesting.result import Backtest
from ballotbench.backtesting.slow.counting import count_fits
from ballotbench.backtesting.slow.execution import Execution
from ballotbench.backtesting.slow.progress import FitCount
from ballotbench.backtesting.slow.runner import FitRunner
from ballotbench.backtesting.validation import ValidatedModel
from ballotbench.checks.errors import Leak
from ballotbench.checks.memory import Disturbed, MemoryGuard, noting_writes_of
from ballotbench.checks.model_settings import check_model_settings
from ballotbench.checks.pretrained import refuse_pretrained
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Model
from ballotbench.models.prediction import GIVE_PROBABILITIES
from ballotbench.scoring.too_good import why_too_good
from ballotbench.uncertainty.settings import Uncertainty

_ENOUGH_FORECASTS = 20
_SUSPECT_DISTANCE = 20
_SUSPECT_MULTIPLE = 2.5
"""Shares look like probabilities if their median distance from 50 is above `_SUSPECT_DISTANCE`
points, and above this many times that of the real results."""


def guarded_backtest(
    backtester: Backtester,
    model: Model,
    uncertainty: Uncertainty | None = None,
    floors: VarianceFloors = tuple,
    execution: Execution | None = None,
) -> Backtest:
    """Backtest the model, and raise a `Leak` if it or a feature knows a held-out result.

    Its features and code are checked before fitting. If any of them is the user's, the scores are
    checked afterwards too, for being too good to be true. `floors` gives the least error variances
    allowed, for a very early live forecast. `execution` says where slow fits run.
    """
    check_model_settings(model)
    uncertainty = uncertainty or Uncertainty()
    is_users_model = has_user_code(model)
    runner = FitRunner(
        execution or Execution(),
        backtester.fitter.seed,
        len(backtester.targets),
        partial(count_fits, backtester.validator, model, uncertainty),
    )
    with runner.running():
        try:
            validated = _validate_with_guards(backtester, model, uncertainty, runner)
        except Leak:
            runner.start_over()
            raise
        if is_users_model:
            _refuse_probabilities_as_shares(validated.fits.shares, backtester.panel.actual)
        with noting_writes_of(model, backtester.fitter):
            result = backtester.finish(validated, uncertainty, floors)
    has_users_feature = any(block.is_users for block in backtester.fitter.inputs(model).blocks)
    if is_users_model or has_users_feature:
        refuse_too_good(result)
    return result


def _validate_with_guards(
    backtester: Backtester, model: Model, uncertainty: Uncertainty, runner: FitRunner
) -> ValidatedModel:
    """Fit the model in its folds. A slow one's memory is tested while workers make those fits."""

    def validate() -> ValidatedModel:
        # What the user's code stores in its variables is recorded, so that the check of a later
        # backtest can start from a state without it.
        with noting_writes_of(model, backtester.fitter):
            return backtester.validator.validate(model, uncertainty=uncertainty)

    with runner.guarding():
        guard = _begin_guards(backtester, model)
    if guard is None:
        return validate()

    if runner.will_share:
        runner.announce(guard_fits_to_come=2)
        runner.meanwhile = runner.guarding()(guard.check_beside_other_fits)
    else:
        runner.announce(guard_fits_to_come=3)
        with runner.guarding():
            guard.check()
    try:
        validated = validate()
        runner.call_meanwhile()
        if runner.used_workers:
            guard.check_real_fits(validated.fits)
    except Disturbed:
        # The model leaks, or is random, or cannot run beside itself. Alone, the guard tells which.
        runner.start_over()
        with runner.guarding():
            guard.check(after_other_fits=True)
        if not guard.is_random:
            runner.stay_alone(
                "their forecasts changed when several processes made them. The model may use a "
                "file of a fixed name, or a setting of a library that it does not make in fit."
            )
        validated = validate()
    return validated


def current_prediction_hash(
    backtester: Backtester, model: Model, uncertainty: Uncertainty, execution: Execution
) -> str:
    """Return the hash that the model's backtest would have now, to check a stored run against."""
    count = len(backtester.targets)
    runner = FitRunner(execution, backtester.fitter.seed, count, lambda _: FitCount(count))
    with runner.running(), noting_writes_of(model, backtester.fitter):
        return backtester.prediction_hash(model, uncertainty)


def refuse_leaks_before_fitting(backtester: Backtester, model: Model) -> None:
    """Raise a `Leak` if the model could know the results of an election that it must forecast."""
    guard = _begin_guards(backtester, model)
    if guard:
        guard.check()


def _begin_guards(backtester: Backtester, model: Model) -> MemoryGuard | None:
    """Run the guards but that of the model's memory, and return that one if it is needed."""
    fitter, folds = backtester.fitter, backtester.validator.outer
    # One of its feature columns might hold the results.
    _refuse_results_as_features(fitter.inputs(model), backtester.targets)
    # It might bring an estimator that the user had fitted to those elections before the backtest.
    refuse_pretrained(fitter, model, folds)
    # It might keep one fold's training results in a global variable, and use them in the next
    # fold. That takes extra fits to find out, and the shipped models are known not to do it.
    return MemoryGuard(fitter, model, folds) if has_user_code(model) else None


def refuse_too_good(result: Backtest) -> None:
    """Raise a `Leak` if the scores are better than is plausible without knowing the results."""
    baseline = result.baseline.forecast if result.baseline else None
    reason = why_too_good(result.forecast, baseline)
    if reason:
        raise Leak(
            f"The model is too good to be true: {reason}. One of its features, or a file that it "
            "reads, holds the results. Learn only from X and y."
        )


def _refuse_results_as_features(inputs: Inputs, held_out: Array) -> None:
    """Raise a `Leak` if a feature holds the result that it is meant to help forecast.

    A block is one feature's columns. It leaks if a column was found to contain results when it was
    built, or if its rows for a held-out election use that same election's results. `held_out` holds
    those elections' positions among all elections.
    """
    for block in inputs.blocks:
        leaking_columns = block.leaking_columns
        # `reads[i, u, j]` is true if unit u's value in election i uses a result of election j, so
        # this looks at i = j. Elections that are only trained on may use their own results.
        if not leaking_columns and block.reads[held_out, :, held_out].any():
            leaking_columns = [block.name]
        if leaking_columns:
            raise Leak(
                f"The feature '{leaking_columns[0]}' holds the result of the election that it is "
                "to forecast, or of a later one. Leave it out or, if it is meant as a lag, make it "
                "from earlier elections alone: a rolling mean needs a shift() first, and two "
                "races of one state and year must be shifted together."
            )


def _refuse_probabilities_as_shares(shares: Array, actual: Array) -> None:
    """Refuse vote shares that look like win probabilities in per cent.

    A user's model may return those by mistake, and would be scored as wildly wrong. The sign is
    that its forecasts typically lie much further from 50 than the `actual` results do.
    """
    distances_from_50 = np.abs(shares[~np.isnan(shares)] - 50)
    if len(distances_from_50) < _ENOUGH_FORECASTS:
        return
    forecast_distance = np.median(distances_from_50)
    real_distance = np.median(np.abs(actual[~np.isnan(actual)] - 50))
    largest_plausible = max(_SUSPECT_DISTANCE, _SUSPECT_MULTIPLE * real_distance)
    # More than 50 points from 50 is outside 0-100, so it is no probability either.
    if largest_plausible < forecast_distance <= 50:
        raise UserError(
            f"Half of the model's shares lie over {forecast_distance:.0f} points from 50, where "
            f"half of the results lie within {real_distance:.0f}. {GIVE_PROBABILITIES}"
        )
