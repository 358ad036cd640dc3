"""Pass sample weights to a scikit-learn estimator, however deep inside others it lies."""

from inspect import Parameter, signature
from typing import Any, Self

from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError


def fit_clone(estimator: Any, X: Any, y: Any, sample_weight: Array | None) -> Any:
    """Return a fitted clone of the estimator. Any weights reach the regressors inside it."""
    fitted = clone(estimator)
    if sample_weight is None:
        fitted.fit(X, y)
    else:
        keyword = _prepare_for_weights(fitted)
        fitted.fit(X, y, **{keyword: sample_weight})
    return fitted


def _prepare_for_weights(estimator: Any) -> str:
    """Return the keyword by which the estimator's `fit` takes weights, or raise `UserError`.

    For a pipeline it is like `ridge__sample_weight`. The members of a voting or stacking
    estimator are wrapped in place where they need it, so pass a clone.
    """
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"  # scikit-learn hands them to whichever steps have asked for them.
    if isinstance(estimator, Pipeline):
        step_name, last_step = estimator.steps[-1]
        return f"{step_name}__{_prepare_for_weights(last_step)}"
    if isinstance(getattr(estimator, "estimators", None), list):
        _wrap_members(estimator)
        return "sample_weight"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"

    parameters = signature(estimator.fit).parameters.values()
    if not any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
        raise UserError(f"{type(estimator).__name__} takes no weights. Set model.train.decay=0.")
    # A search or a transformed target passes any keyword on to the estimator inside it.
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return "sample_weight" if inner is None else _prepare_for_weights(inner)


def _wrap_members(ensemble: Any) -> None:
    """Make each member of a voting or stacking estimator accept `sample_weight`, in place.

    That is the only keyword that those estimators pass on, and a pipeline does not take it.
    """
    ensemble.estimators = [(name, _wrap_if_needed(member)) for name, member in ensemble.estimators]
    if getattr(ensemble, "final_estimator", None) is not None:
        ensemble.final_estimator = _wrap_if_needed(ensemble.final_estimator)


def _wrap_if_needed(member: Any) -> Any:
    """Return the member of an ensemble in a form whose `fit` takes `sample_weight`."""
    is_dropped = isinstance(member, str)  # scikit-learn allows "drop" in place of a member.
    if is_dropped or _prepare_for_weights(member) == "sample_weight":
        return member
    return _TakesSampleWeight(member)


class _TakesSampleWeight(BaseEstimator):  # type: ignore[misc]
    """An estimator, such as a pipeline, made to take its weights as `sample_weight`."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        """Fit a clone of the wrapped estimator, with the weights under the keyword that it uses."""
        self.estimator_ = fit_clone(self.estimator, X, y, sample_weight)
        return self

    def __getattr__(self, name: str) -> Any:
        """Offer only the wrapped estimator's ways to predict, since stacking looks for them."""
        if name not in ("predict", "predict_proba", "decision_function", "classes_"):
            raise AttributeError(name)
        return getattr(getattr(self, "estimator_", self.estimator), name)

    def __sklearn_tags__(self) -> Any:
        """Tell scikit-learn that this is a regressor or a classifier, as the wrapped one is."""
        return self.estimator.__sklearn_tags__()
