"""What a user's model is held to in every backtest, so that no honest slip reaches a board."""

from collections.abc import Sequence

import numpy as np

from ballotbench.backtesting.fitting import Fits, Fitter, parts_of
from ballotbench.backtesting.folds import Fold, Inputs
from ballotbench.backtesting.result import Backtest
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.user_code import Memory
from ballotbench.models.base import Model
from ballotbench.models.prediction import GIVE_PROBABILITIES

TOO_GOOD = 0.75
"""No honest forecast of the states has had an RMSE near this."""
_TOO_SURE = 0.002
_INCREDIBLE = (
    "which no honest forecast reaches. One of its features, or a file that it reads, holds the "
    "results. Learn only from X and y."
)
_ENOUGH_TARGETS = 30
_CHANCE_LEAD = 20
_TOLERANCE = 1e-4


class Leak(UserError):
    """A model or a feature knows what its fold must not."""


def refuse_results_as_features(inputs: Inputs) -> None:
    for block in inputs.blocks:
        for column in block.own_results:
            raise Leak(
                f"The feature '{column}' holds the result of the election that it is to forecast. "
                "Leave it out or, if it is meant as a lag, give each value to the next election."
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
    rmse, brier = result.metrics["rmse"], result.metrics["brier"]
    if np.isnan(rmse) and result.metrics["n"] >= 10 * _ENOUGH_TARGETS and brier < _TOO_SURE:
        raise Leak(f"The model's Brier score is {brier:.4f}, {_INCREDIBLE}")
    # On a user's synthetic data, the polls may be just as good.
    polls = result.baseline.metrics["rmse"] if result.baseline else np.inf
    if result.metrics["n"] >= _ENOUGH_TARGETS and rmse < TOO_GOOD and not rmse > polls / 2:
        raise Leak(f"The model's RMSE is {rmse:.2f}, {_INCREDIBLE}")


def fit_without_memory(fitter: Fitter, model: Model, folds: tuple[Fold, ...], outer: int) -> Fits:
    """Fit all the folds, and refuse a model whose forecast depends on its earlier fits.

    The first `outer` folds are the held-out elections'.
    """
    memory = Memory(parts_of(model))

    def refit(fold: int) -> Array:
        return np.asarray(fitter.fit(model, folds[fold : fold + 1]).figures[0])

    with memory.fresh() as before:
        fits = fitter.fit(model, folds, outer)
        figures = fits.figures
        made = [fold for fold in range(outer) if fold not in fits.reasons]
        if not made:
            return fits
        first, changed = made[0], memory.changed(before)
        if not changed:
            # It may still keep something out of our sight. A random model differs every time.
            again = refit(first)
            if _differ(again, figures[first]) and not _differ(again, refit(first)):
                raise _remembers(["a file or a library's object"])
            return fits

        after = memory.snapshot()
        try:
            for fold in dict.fromkeys([made[len(made) // 2], made[-1], first]):
                memory.restore(before)
                if fold == first:
                    _fit_to_other_results(fitter, model, folds[first].target)
                if _differ(refit(fold), figures[fold]):
                    raise _remembers(changed)
        finally:
            memory.restore(after)
    return fits


def _fit_to_other_results(fitter: Fitter, model: Model, target: int) -> None:
    """Show the model the held-out election, as it would be had every state voted otherwise."""
    other = Fitter(fitter.panel, fitter.seed, fitter.block)
    other.actual = fitter.actual + 3
    other.fit(model, (Fold(target, frozenset()),))


def _differ(one: Array, other: Array) -> bool:
    return not np.allclose(one, other, rtol=0, atol=_TOLERANCE, equal_nan=True)


def _remembers(places: Sequence[str]) -> Leak:
    return Leak(
        f"The model keeps something from one fit to the next, in {', '.join(places[:5])}, and its "
        "forecasts depend on it: one fold sees the results that another was trained on. Make "
        "what it learns anew in fit, as in self.learnt_ = {}, and draw only from random_state."
    )
