"""Guards that refit a copy of a model: for memory between fits, and for earlier training."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from ballotbench.backtesting.fitting import Fits, Fitter, all_features, parts_of
from ballotbench.backtesting.folds import Fold
from ballotbench.checks.guards import Leak
from ballotbench.core.arrays import Array
from ballotbench.core.text import listed
from ballotbench.features.campaign import Feature
from ballotbench.features.scratch_copy import ScratchCopy, changed_variables, noting_writes
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Combination, Model

_MADE_UP_SWING = 10
"""The points by which the made-up results differ from the real ones."""
_ROUNDING = 1e-5
_NOISE_SAMPLES = 5
_NOISE_MULTIPLE = 3
_CONFIRMATIONS = 8


def refuse_memory(fitter: Fitter, model: Model, folds: Sequence[Fold]) -> None:
    """Stop a model whose forecast depends on what it was fitted to before.

    A clean copy forecasts one of the `folds`. Another copy is first fitted to made-up results of
    every election, and must then forecast the same. A model that writes to any variable is tried
    on three folds.
    """
    folds = fitter.forecastable(model, folds)
    if not folds:
        return
    experiment = _MemoryExperiment(fitter, model)
    for fold in dict.fromkeys([folds[-1], folds[0], folds[len(folds) // 2]]):
        if experiment.moves(fold):
            places = listed(experiment.written or ["a file or a library's object"])
            raise Leak(
                f"The model keeps something from one fit to the next, in {places}, and its "
                "forecasts depend on it: one fold sees what another was trained on. Make what it "
                "learns anew in fit, as in self.learnt_ = {}, and draw only from random_state."
            )
        if not experiment.written:
            break
    if loaded := experiment.loaded_estimators():
        raise _trained_beforehand(loaded)


class _MemoryExperiment:
    def __init__(self, fitter: Fitter, model: Model) -> None:
        self.fitter, self.model = fitter, model
        # Features are guarded as they are built, and copies would have to be built again.
        self.features = feature_objects(model, fitter)
        self.made_up = fitter.with_results((fitter.actual + _MADE_UP_SWING).clip(max=99))
        self.written: list[str] = []
        """The names of the variables that fitting writes to."""
        self.can_be_copied = True
        self.real_fit: Sequence[Model] = ()
        self.made_up_fit: Sequence[Model] = ()

    def moves(self, fold: Fold) -> bool:
        return _differ(lambda: self._from_clean_start(fold), lambda: self._after_made_up(fold))

    def _copy(self, *, forgetful: bool) -> Any:
        if not self.can_be_copied:
            return self.model
        return ScratchCopy(self.model, self.features, forgetful=forgetful).value

    def _from_clean_start(self, fold: Fold) -> Array:
        try:
            fits = _fit(self.fitter, self._copy(forgetful=True), fold)
        except Exception:
            # The model may have a fault, which this raises again. Or it may need its own class,
            # as one that pickles itself does.
            self.can_be_copied = False
            fits = _fit(self.fitter, self.model, fold)
        self.real_fit = fits.fitted
        return fits.figures

    def _after_made_up(self, fold: Fold) -> Array:
        model = self._copy(forgetful=False)
        before = ScratchCopy(model, self.features)
        with suppress(Exception):  # An honest model owes nothing to made-up results.
            self.made_up_fit = _fit(self.made_up, model, Fold(fold.target, frozenset())).fitted
        self.written = changed_variables(before, ScratchCopy(model, self.features))
        return _fit(self.fitter, model, fold).figures

    def loaded_estimators(self) -> list[str]:
        """Estimators that `fit` did not train: they came out the same from different results."""
        real, made_up = (self._predictors(fit) for fit in (self.real_fit, self.made_up_fit))
        if not real:
            return []
        # Those that the model held from the start are `refuse_pretrained`'s business.
        held = self._predictors(parts_of(self.model))
        return [name for digest, name in real.items() if digest in made_up and digest not in held]

    def _predictors(self, models: Sequence[Model]) -> dict[str, str]:
        """By the hash of its contents, the name of each fitted regressor or classifier."""
        import joblib

        found = {}
        for model in models:
            if model.pretrained_through is not None:
                continue
            for name, estimator in ScratchCopy(model, self.features).fitted_estimators:
                with suppress(Exception):  # Not everything can be pickled.
                    if _learns_from_results(estimator):
                        found[joblib.hash(estimator)] = name
        return found


def _learns_from_results(estimator: Any) -> bool:
    if not hasattr(estimator, "get_params"):
        return True
    is_constant = type(estimator).__module__ == "sklearn.dummy"
    return not is_constant and bool(is_regressor(estimator) or is_classifier(estimator))


def refuse_pretrained(fitter: Fitter, model: Model, folds: Sequence[Fold]) -> None:
    """Stop a model that relies on an estimator which was fitted before the backtest.

    An estimator that happens to be fitted, and is fitted afresh in each fold, does no harm. So
    the test is whether the forecast changes when every estimator in reach starts unfitted.
    """
    for part in parts_of(model):
        if isinstance(part, Combination) or part.pretrained_through is not None:
            continue
        names = _pretrained_in_model(fitter, part, folds)
        for feature in all_features(part, fitter.panel.data):
            names += _pretrained_in_feature(fitter, feature)
        if names:
            raise _trained_beforehand(names)


def _pretrained_in_model(fitter: Fitter, model: Model, folds: Sequence[Fold]) -> list[str]:
    features = feature_objects(model, fitter)
    names = [name for name, _ in ScratchCopy(model, features).fitted_estimators]
    if not names or not (folds := fitter.forecastable(model, folds)):
        return []

    def copy(*, unfitted: bool) -> Any:
        return ScratchCopy(model, features, unfitted=unfitted).value

    # Each fold makes a clone, whose constructor may load the estimator again.
    if ScratchCopy(clone(copy(unfitted=True)), features).fitted_estimators:
        return names
    relies_on_them = _needs_fitted(
        lambda unfitted: _fit(fitter, copy(unfitted=unfitted), folds[-1]).figures
    )
    return names if relies_on_them else []


def _pretrained_in_feature(fitter: Fitter, feature: Feature) -> list[str]:
    if not has_user_code(feature):
        return []
    names = [name for name, _ in ScratchCopy(feature, forgetful=True).fitted_estimators]

    def values(unfitted: bool) -> Array:
        with _seeded_global_generators():
            copied = ScratchCopy(feature, forgetful=True, unfitted=unfitted).value
            return fitter.panel.block(copied).values

    return names if names and _needs_fitted(values) else []


def _needs_fitted(compute: Callable[[bool], Array]) -> bool:
    """Whether `compute(unfitted)` fails, or gives other figures, without the fitted estimators."""

    def without() -> Array:
        try:
            return compute(True)
        except Exception:
            return np.empty(0)

    try:
        return _differ(lambda: compute(False), without)
    except Exception:
        return False  # It fails with them too, which the backtest itself will report.


def _trained_beforehand(names: Sequence[str]) -> Leak:
    return Leak(
        f"The model brings an estimator that was fitted beforehand, in {names[0]}, so it may "
        "already know the results that it is to forecast. Fit it inside the model's fit. Or state "
        "the last election that it was trained on, to have it scored only on later ones: "
        "model.pretrained_through=2012, or .with_params({'pretrained_through': 2012}) in Python."
    )


def noting_writes_of(model: Model, fitter: Fitter) -> AbstractContextManager[None]:
    """To wrap real fits in, so that `refuse_memory` can later tell what they left behind."""
    if not has_user_code(model):
        return nullcontext()
    return noting_writes(model, feature_objects(model, fitter))


def feature_objects(model: Model, fitter: Fitter) -> list[Any]:
    """The model's features and their functions, which a copy of the model should share."""
    features = all_features(model, fitter.panel.data)
    return [*features, *(feature.compute for feature in features)]


def _fit(fitter: Fitter, model: Model, fold: Fold) -> Fits:
    with _seeded_global_generators():
        return fitter.fit(model, (fold,))


@contextmanager
def _seeded_global_generators() -> Iterator[None]:
    """Make a model with no seed repeatable, and leave the user's generators as they were."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(0)
    random.seed(0)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def _differ(control: Callable[[], Array], treatment: Callable[[], Array]) -> bool:
    """Whether the treatment gives other figures than the control, beyond a model's own noise."""
    controls = [control(), control()]
    if _distance(*controls) > _ROUNDING:
        controls += [control() for _ in range(_NOISE_SAMPLES - len(controls))]
    noise = max(_distance(one, other) for one, other in combinations(controls, 2))
    # A random model may differ once by chance, so it has to differ every time.
    for _ in range(_CONFIRMATIONS):
        treated = treatment()
        if min(_distance(treated, one) for one in controls) <= _NOISE_MULTIPLE * noise + _ROUNDING:
            return False
    return True


def _distance(one: Array, other: Array) -> float:
    """The root mean squared difference; infinite unless both have figures in the same places."""
    if one.shape != other.shape or (np.isfinite(one) != np.isfinite(other)).any():
        return np.inf
    known = np.isfinite(one)
    return float(np.sqrt(np.square(one[known] - other[known]).mean())) if known.any() else 0.0
