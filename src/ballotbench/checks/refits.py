"""Refitting a model on one fold, and telling a real change in its forecast from noise."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ballotbench.backtesting.fits import Fits
from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.model_parts import all_features
from ballotbench.core.arrays import Array
from ballotbench.core.seeding import seeded_global_generators
from ballotbench.models.base import Model

_ROUNDING = 1e-5
_NOISE_SAMPLES = 5
"""How many times a random model is run unchanged, to measure how much it varies."""
_NOISE_MULTIPLE = 3
"""A change counts only if it is more than this many times that variation."""
_CONFIRMATIONS = 8
"""How many times in a row the change must appear."""


def feature_objects(model: Model, fitter: Fitter) -> list[Any]:
    """The model's features and their functions, which a copy of the model should share."""
    features = all_features(model, fitter.panel.data)
    return [*features, *(feature.compute for feature in features)]


def fit_seeded(fitter: Fitter, model: Model, fold: Fold) -> Fits:
    with seeded_global_generators():
        return fitter.fit(model, (fold,))


def differs_beyond_noise(control: Callable[[], Array], treatment: Callable[[], Array]) -> bool:
    """Whether two ways of computing a forecast differ by more than a model's randomness.

    The leak guards change something that should not matter (the `treatment`), and compare with the
    unchanged `control`.
    """
    return differs_from_controls(repeated_controls(control(), control), treatment)


def repeated_controls(first: Array, control: Callable[[], Array]) -> list[Array]:
    """Return the `first` control and a repeat, or several repeats if the model is random.

    They measure the noise, so that a model is not accused of a leak merely for being random.
    """
    controls = [first, control()]
    if not agree(*controls):
        controls += [control() for _ in range(_NOISE_SAMPLES - len(controls))]
    return controls


def differs_from_controls(controls: Sequence[Array], treatment: Callable[[], Array]) -> bool:
    """Whether the treatment is much further from the controls than they are from each other."""
    noise = max(_distance(one, other) for one, other in combinations(controls, 2))
    tolerance = _NOISE_MULTIPLE * noise + _ROUNDING
    # A random model may differ once by chance, so it has to differ every time.
    for _ in range(_CONFIRMATIONS):
        treated = treatment()
        distance_to_nearest_control = min(_distance(treated, one) for one in controls)
        if distance_to_nearest_control <= tolerance:
            return False
    return True


def agree(one: Array, other: Array) -> bool:
    """Whether two forecasts are the same, but for rounding."""
    return _distance(one, other) <= _ROUNDING


def _distance(one: Array, other: Array) -> float:
    """The root mean squared difference; infinite unless both have figures in the same places."""
    if one.shape != other.shape or (np.isfinite(one) != np.isfinite(other)).any():
        return np.inf
    is_finite = np.isfinite(one)
    if not is_finite.any():
        return 0.0
    return float(np.sqrt(np.square(one[is_finite] - other[is_finite]).mean()))
