"""The guard against a model that carries something from one fit to the next."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Any

from sklearn.base import is_classifier, is_regressor

from ballotbench.backtesting.fits import Fits
from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.model_parts import parts_of
from ballotbench.checks.errors import Leak
from ballotbench.checks.pretrained import trained_beforehand
from ballotbench.checks.refits import (
    agree,
    differs_from_controls,
    feature_objects,
    fit_seeded,
    repeated_controls,
)
from ballotbench.checks.saved_fits import refuse_saved_fit
from ballotbench.core.arrays import Array
from ballotbench.core.text import listed
from ballotbench.features.scratch_copy import ScratchCopy, changed_variables, noting_writes
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Model

_MADE_UP_SWING = 10
"""The points by which the made-up results differ from the real ones."""


class Disturbed(Exception):
    """A forecast changed while other fits were running, for a reason that is not yet known."""


class MemoryGuard:
    """Stops a model whose forecast depends on what it was fitted to before.

    Such a model could learn an election's result in one fold, and recall it in the fold that
    forecasts that election. So a clean copy forecasts one of the `folds`, as a control. Another
    copy is first fitted to made-up results of every election, and must then forecast the same.

    Making the guard fits that first control, while no other fit runs.

    Attributes:
        is_random: Whether `check` found that the controls differ.
    """

    def __init__(self, fitter: Fitter, model: Model, folds: Sequence[Fold]) -> None:
        self._experiment = _MemoryExperiment(fitter, model)
        self._all_folds = list(folds)
        self._folds: list[Fold] = []
        self.is_random = False
        possible = fitter.forecastable(model, folds)
        if possible:
            last, first, middle = possible[-1], possible[0], possible[len(possible) // 2]
            self._folds = list(dict.fromkeys([last, first, middle]))  # Without repeats, in order.
            self._first_control = self._experiment.from_clean_start(last)

    def check(self, *, after_other_fits: bool = False) -> None:
        """Raise a `Leak` if the model remembers. No other fit may be running.

        `after_other_fits` says that real fits have run since the first control. They may have left
        results in a file, so the controls are made anew, and the first must be like them.
        """
        for fold in self._folds_to_try():
            control = partial(self._experiment.from_clean_start, fold)
            has_control = fold == self._folds[0]
            first = self._first_control if has_control and not after_other_fits else control()
            controls = repeated_controls(first, control)
            self.is_random |= not agree(*controls[:2])
            has_changed = has_control and differs_from_controls(
                controls, lambda: self._first_control
            )
            treatment = partial(self._experiment.after_made_up, fold)
            if has_changed or differs_from_controls(controls, treatment):
                places = self._experiment.written_variables or ["a file or a library's object"]
                raise Leak(
                    f"The model keeps something from one fit to the next, in {listed(places)}, and "
                    "its forecasts depend on it: one fold sees what another was trained on. Make "
                    "what it learns anew in fit, as in self.learnt_ = {}, and draw only from "
                    "random_state."
                )
        self._refuse_loaded_estimators()

    def check_beside_other_fits(self) -> None:
        """Pass a model whose forecast is exactly the control's, or else raise `Disturbed`.

        Noise cannot be measured while other fits run, since they might cause it through a file. So
        none is allowed for, and any other model must be given to `check`.
        """
        for fold in self._folds_to_try():
            try:
                control = self._first_control
                if fold != self._folds[0]:
                    control = self._experiment.from_clean_start(fold)
                treated = self._experiment.after_made_up(fold)
            except Exception as error:
                raise Disturbed from error
            if not agree(control, treated):
                raise Disturbed
        self._refuse_loaded_estimators()

    def check_real_fits(self, fits: Fits) -> None:
        """Raise `Disturbed` unless the real fit of the control's fold agrees with the control.

        That shows that workers give what this process would, and do not spoil each other's fits.
        """
        if self._folds and not self.is_random:
            position = self._all_folds.index(self._folds[0])
            if not agree(self._first_control, fits.figures[[position]]):
                raise Disturbed

    def _folds_to_try(self) -> Iterator[Fold]:
        for fold in self._folds:
            yield fold
            if not self._experiment.written_variables:
                return  # One fold is enough for a model whose fit writes to no variable.

    def _refuse_loaded_estimators(self) -> None:
        names = self._experiment.loaded_estimators()
        if names:
            raise trained_beforehand(names)
        if self._experiment.ignores_results:
            fit_again = partial(self._experiment.from_clean_start, self._folds[0])
            refuse_saved_fit(self._experiment.model, fit_again)


class _MemoryExperiment:
    """Compares a model that starts clean with one that was first fitted to made-up results."""

    def __init__(self, fitter: Fitter, model: Model) -> None:
        self.fitter, self.model = fitter, model
        # Copies of the model share these feature objects, so that the features are not built again.
        # They have checks of their own.
        self.features = feature_objects(model, fitter)
        self.made_up_fitter = fitter.with_results((fitter.actual + _MADE_UP_SWING).clip(max=99))
        self.written_variables: list[str] = []
        """The names of the variables that fitting writes to."""
        self.can_be_copied = True
        self.fitted_on_real: Sequence[Model] = ()
        self.fitted_on_made_up: Sequence[Model] = ()
        self.ignores_results = False
        """Whether the fit to made-up results gave the same forecast as that to the real ones."""

    def _copy(self, *, forgetful: bool) -> Any:
        """Return a copy of the model and its variables, or the model itself if no copy works.

        A `forgetful` copy leaves out whatever earlier backtests stored in those variables.
        """
        if not self.can_be_copied:
            return self.model
        return ScratchCopy(self.model, self.features, forgetful=forgetful).value

    def from_clean_start(self, fold: Fold) -> Array:
        """Forecast the fold with a copy that has nothing left over from earlier backtests.

        This is the control in the test of whether a model remembers its earlier fits.
        """
        try:
            fits = fit_seeded(self.fitter, self._copy(forgetful=True), fold)
        except Exception:
            # Either the model has a bug, which the next fit raises again, or it works only with its
            # original class, as one that pickles itself does.
            self.can_be_copied = False
            fits = fit_seeded(self.fitter, self.model, fold)
        self.fitted_on_real = fits.fitted
        return fits.figures

    def after_made_up(self, fold: Fold) -> Array:
        """Forecast the fold with a copy that has just been fitted to made-up results.

        A model that learns afresh in each fit gives its usual forecast. The variables that the
        first fit wrote to are noted, so that an error can name them.
        """
        model = self._copy(forgetful=False)
        snapshot_before = ScratchCopy(model, self.features)
        fold_hiding_nothing = Fold(fold.target, hidden=frozenset())
        made_up_figures = None
        with suppress(Exception):  # It is no fault if a model fails on made-up results.
            fits = fit_seeded(self.made_up_fitter, model, fold_hiding_nothing)
            self.fitted_on_made_up, made_up_figures = fits.fitted, fits.figures
        snapshot_after = ScratchCopy(model, self.features)
        self.written_variables = changed_variables(snapshot_before, snapshot_after)
        figures = fit_seeded(self.fitter, model, fold).figures
        self.ignores_results = made_up_figures is not None and agree(made_up_figures, figures)
        return figures

    def loaded_estimators(self) -> list[str]:
        """Name the estimators that the model's `fit` loaded ready-made instead of training.

        They give themselves away by being identical after a fit to the real results and a fit to
        made-up ones. They may already know the held-out result.
        """
        # Each of these dicts maps a hash of an estimator's contents to its variable's name.
        after_real = self._fitted_predictors(self.fitted_on_real)
        after_made_up = self._fitted_predictors(self.fitted_on_made_up)
        if not after_real:
            return []
        # Those that the model had before any fit are checked by `refuse_pretrained`.
        before_any_fit = self._fitted_predictors(parts_of(self.model))
        return [
            name
            for content_hash, name in after_real.items()
            if content_hash in after_made_up and content_hash not in before_any_fit
        ]

    def _fitted_predictors(self, models: Sequence[Model]) -> dict[str, str]:
        """Find the fitted regressors and classifiers in these models, as {hash: name}.

        The hash is of an estimator's contents, so that one which is the same after two different
        fits can be spotted. A model that declares its earlier training is skipped.
        """
        import joblib

        name_by_hash = {}
        for model in models:
            if model.pretrained_through is not None:
                continue
            for name, estimator in ScratchCopy(model, self.features).fitted_estimators:
                with suppress(Exception):  # Not everything can be pickled.
                    if _learns_from_results(estimator):
                        name_by_hash[joblib.hash(estimator)] = name
        return name_by_hash


def _learns_from_results(estimator: Any) -> bool:
    """Whether other results should give another fit. They need not for a scaler or a constant."""
    if not hasattr(estimator, "get_params"):
        return True
    is_constant = type(estimator).__module__ == "sklearn.dummy"
    return not is_constant and bool(is_regressor(estimator) or is_classifier(estimator))


def noting_writes_of(model: Model, fitter: Fitter) -> AbstractContextManager[None]:
    """Return a context that records what the user's model stores in its variables.

    Real fits run inside it, so that `MemoryGuard` can later make a copy without their leftovers.
    """
    if not has_user_code(model):
        return nullcontext()
    return noting_writes(model, feature_objects(model, fitter))
