"""A backtest with the guards around it, so that no honest slip reaches a leaderboard."""

import numpy as np

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.error_sources import VarianceFloors
from ballotbench.backtesting.inputs import Inputs
from ballotbench.backtesting.result import Backtest
from ballotbench.checks.errors import Leak
from ballotbench.checks.memory import noting_writes_of, refuse_memory
from ballotbench.checks.model_settings import check_model_settings
from ballotbench.checks.pretrained import refuse_pretrained
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Model
from ballotbench.models.prediction import GIVE_PROBABILITIES
from ballotbench.scoring.too_good import why_too_good
from ballotbench.uncertainty.settings import Uncertainty

_ENOUGH_FORECASTS = 30
_LEAST_SUSPECT_LEAD = 20
_SUSPECT_MULTIPLE = 2.5


def guarded_backtest(
    backtester: Backtester,
    model: Model,
    uncertainty: Uncertainty | None = None,
    floors: VarianceFloors = tuple,
) -> Backtest:
    """Backtest the model, and raise a `Leak` if it or a feature knows a held-out result.

    Its features and code are checked before fitting. If any of them is the user's, the scores are
    checked afterwards too, for being too good to be true. `floors` gives the least error variances
    allowed, for a very early live forecast.
    """
    check_model_settings(model)
    refuse_slips(backtester, model)
    is_users_model = has_user_code(model)
    with noting_writes_of(model, backtester.fitter):
        validated = backtester.validator.validate(model)
        if is_users_model:
            _refuse_probabilities_as_shares(validated.fits.shares, backtester.panel.actual)
        result = backtester.finish(validated, uncertainty, floors)
    has_users_feature = any(block.is_users for block in backtester.fitter.inputs(model).blocks)
    if is_users_model or has_users_feature:
        refuse_too_good(result)
    return result


def current_prediction_hash(backtester: Backtester, model: Model) -> str:
    """Return the hash that the model's backtest would have now, to check a stored run against."""
    with noting_writes_of(model, backtester.fitter):
        return backtester.prediction_hash(model)


def refuse_slips(backtester: Backtester, model: Model) -> None:
    """Raise a `Leak` if a feature, an earlier fit or earlier training holds a hidden result."""
    fitter, folds = backtester.fitter, backtester.validator.outer
    _refuse_results_as_features(fitter.inputs(model), backtester.targets)
    refuse_pretrained(fitter, model, folds)
    if has_user_code(model):
        refuse_memory(fitter, model, folds)


def refuse_too_good(result: Backtest) -> None:
    """Raise a `Leak` if the scores are better than an honest forecast's can be."""
    baseline = result.baseline.forecast if result.baseline else None
    reason = why_too_good(result.forecast, baseline)
    if reason:
        raise Leak(
            f"The model is too good to be true: {reason}. One of its features, or a file that it "
            "reads, holds the results. Learn only from X and y."
        )


def _refuse_results_as_features(inputs: Inputs, targets: Array) -> None:
    """Raise a `Leak` if a feature holds the result that it is meant to help forecast.

    A `block` is one feature's columns. It leaks if a column was found to contain results when it
    was built, or if its rows for a held-out election read that same election's results. `targets`
    are the positions of the held-out elections.
    """
    for block in inputs.blocks:
        columns = block.leaking_columns
        # Early elections may hold their own results, as long as they are not the ones scored.
        if not columns and block.reads[targets, :, targets].any():
            columns = [block.name]
        if columns:
            raise Leak(
                f"The feature '{columns[0]}' holds the result of the election that it is to "
                "forecast, or of a later one. Leave it out or, if it is meant as a lag, make it "
                "from earlier elections alone: a rolling mean needs a shift() first, and two "
                "races of one state and year must be shifted together."
            )


def _refuse_probabilities_as_shares(shares: Array, actual: Array) -> None:
    """Refuse vote shares that look like win probabilities in per cent.

    A user's model may return those by mistake, and would be scored as wildly wrong. The sign is
    that its forecasts typically lie much further from 50 than real results do.
    """
    forecast_leads = np.abs(shares[~np.isnan(shares)] - 50)
    if len(forecast_leads) < _ENOUGH_FORECASTS:
        return
    forecast_lead = np.median(forecast_leads)
    real_lead = np.median(np.abs(actual[~np.isnan(actual)] - 50))
    if max(_LEAST_SUSPECT_LEAD, _SUSPECT_MULTIPLE * real_lead) < forecast_lead <= 50:
        raise UserError(
            f"Half of the model's shares lie over {forecast_lead:.0f} points from 50, where half "
            f"of the results lie within {real_lead:.0f}. {GIVE_PROBABILITIES}"
        )
