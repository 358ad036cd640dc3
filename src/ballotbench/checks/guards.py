"""What a user's model is held to in every backtest, so that no honest slip reaches a board."""

import numpy as np

from ballotbench.backtesting.folds import Inputs
from ballotbench.backtesting.result import Backtest
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.models.prediction import GIVE_PROBABILITIES
from ballotbench.scoring.too_good import why_too_good

_ENOUGH_TARGETS = 30
_CHANCE_LEAD = 20


class Leak(UserError):
    """A model or a feature knows what its fold must not."""


def refuse_results_as_features(inputs: Inputs) -> None:
    for block in inputs.blocks:
        for column in block.own_results:
            raise Leak(
                f"The feature '{column}' holds the result of the election that it is to forecast, "
                "or of a later one. Leave it out or, if it is meant as a lag, make it from earlier "
                "elections alone: a rolling mean needs a shift() first."
            )


def refuse_probabilities_as_shares(shares: Array, actual: Array) -> None:
    """Most probabilities lie near 0 or 100, and few results do."""
    leads, usual = (np.abs(values[~np.isnan(values)] - 50) for values in (shares, actual))
    if len(leads) < _ENOUGH_TARGETS:
        return
    if max(_CHANCE_LEAD, 2.5 * np.median(usual)) < (lead := np.median(leads)) <= 50:
        raise UserError(
            f"Half of the model's shares lie over {lead:.0f} points from 50, where half of the "
            f"results lie within {np.median(usual):.0f}. {GIVE_PROBABILITIES}"
        )


def refuse_the_incredible(result: Backtest) -> None:
    baseline = result.baseline.forecast if result.baseline else None
    if reason := why_too_good(result.forecast, baseline):
        raise Leak(
            f"The model is too good to be true: {reason}. One of its features, or a file that it "
            "reads, holds the results. Learn only from X and y."
        )
