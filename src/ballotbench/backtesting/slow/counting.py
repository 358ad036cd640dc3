"""Counting the fits that a backtest needs, without making any."""

from ballotbench.backtesting.folds import Fold, with_inner_folds
from ballotbench.backtesting.slow.progress import FitCount
from ballotbench.backtesting.validation import Validator
from ballotbench.models.base import BatchedModel, Combination, Model
from ballotbench.uncertainty.settings import Uncertainty


def count_fits(
    validator: Validator, model: Model, uncertainty: Uncertainty, has_own_uncertainty: bool
) -> FitCount:
    """Return how many fits validating the model takes, apart from those made all at once."""
    outer_count = len(validator.outer)

    def count(part: Model, folds: tuple[Fold, ...], *, nested: bool) -> int:
        if not isinstance(part, Combination):
            is_batched = isinstance(part, BatchedModel) and type(part).fit is BatchedModel.fit
            return 0 if is_batched else validator.fitter.set_count(part, folds, outer_count)
        if nested and part.validates:
            folds = with_inner_folds(folds, len(validator.panel.years), len(folds)).folds
        return sum(count(member, folds, nested=nested) for member in part.members().values())

    held_out = count(model, validator.folds[:outer_count], nested=False)
    with_in_sample = count(model, validator.folds[: 2 * outer_count], nested=False)
    in_sample = with_in_sample - held_out
    if isinstance(model, Combination):
        purpose = "to judge its members and size its errors"
    elif not has_own_uncertainty:
        purpose = "to size its errors (none if it gave its own sd)"
    elif not uncertainty.leaves_it_to_the_model:
        purpose = "to size its errors (none with uncertainty=auto)"
    else:
        return FitCount(held_out, in_sample)
    inner = count(model, validator.folds, nested=True) - with_in_sample
    return FitCount(held_out, in_sample, inner, purpose)
