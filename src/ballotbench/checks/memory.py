"""The guard against a model that carries something from one fit to the next."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from sklearn.base import is_classifier, is_regressor

from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.model_parts import parts_of
from ballotbench.checks.errors import Leak
from ballotbench.checks.pretrained import trained_beforehand
from ballotbench.checks.refits import differs_beyond_noise, feature_objects, fit_seeded
from ballotbench.core.arrays import Array
from ballotbench.core.text import listed
from ballotbench.features.scratch_copy import ScratchCopy, changed_variables, noting_writes
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Model

_MADE_UP_SWING = 10
"""The points by which the made-up results differ from the real ones."""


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
    loaded = experiment.loaded_estimators()
    if loaded:
        raise trained_beforehand(loaded)


class _MemoryExperiment:
    """Compares a model that starts clean with one that was first fitted to made-up results."""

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
        """Whether the earlier fit to made-up results changes this fold's forecast."""
        return differs_beyond_noise(
            lambda: self._from_clean_start(fold), lambda: self._after_made_up(fold)
        )

    def _copy(self, *, forgetful: bool) -> Any:
        if not self.can_be_copied:
            return self.model
        return ScratchCopy(self.model, self.features, forgetful=forgetful).value

    def _from_clean_start(self, fold: Fold) -> Array:
        """Forecast the fold with a copy that has nothing left over from earlier backtests.

        This is the control in the test of whether a model remembers its earlier fits.
        """
        try:
            fits = fit_seeded(self.fitter, self._copy(forgetful=True), fold)
        except Exception:
            # The model may have a fault, which this raises again. Or it may need its own class,
            # as one that pickles itself does.
            self.can_be_copied = False
            fits = fit_seeded(self.fitter, self.model, fold)
        self.real_fit = fits.fitted
        return fits.figures

    def _after_made_up(self, fold: Fold) -> Array:
        """Forecast the fold with a copy that has just been fitted to made-up results.

        An honest model forgets that fit, so its forecast is unchanged. The variables that the fit
        wrote to are noted, so that an error can name them.
        """
        model = self._copy(forgetful=False)
        before = ScratchCopy(model, self.features)
        with suppress(Exception):  # An honest model owes nothing to made-up results.
            self.made_up_fit = fit_seeded(
                self.made_up, model, Fold(fold.target, frozenset())
            ).fitted
        self.written = changed_variables(before, ScratchCopy(model, self.features))
        return fit_seeded(self.fitter, model, fold).figures

    def loaded_estimators(self) -> list[str]:
        """Name the estimators that the model's `fit` loaded ready-made instead of training.

        They give themselves away by being identical after a fit to the real results and a fit to
        made-up ones. They may already know the held-out result.
        """
        real, made_up = (self._predictors(fit) for fit in (self.real_fit, self.made_up_fit))
        if not real:
            return []
        # Those that the model held from the start are `refuse_pretrained`'s business.
        held = self._predictors(parts_of(self.model))
        return [name for digest, name in real.items() if digest in made_up and digest not in held]

    def _predictors(self, models: Sequence[Model]) -> dict[str, str]:
        """Find the fitted regressors and classifiers in these models, as {hash: name}.

        The hash is of an estimator's contents, so that one which is the same after two different
        fits can be spotted. A model that declares its earlier training is skipped.
        """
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
    """Whether other results should give another fit. They need not for a scaler or a constant."""
    if not hasattr(estimator, "get_params"):
        return True
    is_constant = type(estimator).__module__ == "sklearn.dummy"
    return not is_constant and bool(is_regressor(estimator) or is_classifier(estimator))


def noting_writes_of(model: Model, fitter: Fitter) -> AbstractContextManager[None]:
    """To wrap real fits in, so that `refuse_memory` can later tell what they left behind."""
    if not has_user_code(model):
        return nullcontext()
    return noting_writes(model, feature_objects(model, fitter))
