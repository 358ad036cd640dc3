"""Any scikit-learn regressor or pipeline as a model."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ballotbench.arrays import Array
from ballotbench.errors import UserError
from ballotbench.features.campaign import Feature
from ballotbench.models.base import Model


class Regressor(Model):
    """An `estimator` fitted on the named `features`.

    With an `offset`, one of the features, it learns only the result's distance from it.
    """

    def __init__(
        self, estimator: Any, features: Sequence[str | Feature], offset: str | None = None
    ) -> None:
        self.estimator, self.features, self.offset = estimator, features, offset

    def check(self) -> None:
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise UserError("model.estimator has no fit and predict. Give a regressor's _target_.")
        if not isinstance(self.features, list | tuple) or not self.features:
            raise UserError(
                f"model.features is {self.features!r}. Give a list, such as [poll,lean]."
            )
        names = [getattr(feature, "name", feature) for feature in self.features]
        if self.offset is not None and self.offset not in names:
            raise UserError(
                f"model.offset is '{self.offset}', which is not in model.features. "
                "Add it there, or set model.offset=null."
            )

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        self.estimator_, self.names_ = clone(self.estimator), X.columns.tolist()
        weights = {}
        if sample_weight is not None:
            prefix, last = self._last_step()
            if not has_fit_parameter(last, "sample_weight"):
                raise UserError(f"{type(last).__name__} takes no weights. Set model.train.decay=0.")
            weights[f"{prefix}sample_weight"] = sample_weight
        self.estimator_.fit(X, y - self._offset(X), **weights)
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        return np.clip(np.ravel(self.estimator_.predict(X)) + self._offset(X), 0, 100)

    def coefficients(self) -> Mapping[str, float]:
        last = self._last_step()[1]
        learnt = np.ravel(getattr(last, "coef_", getattr(last, "feature_importances_", [])))
        names = self.names_
        if last is not self.estimator_ and len(self.estimator_) > 1:
            try:
                names = self.estimator_[:-1].get_feature_names_out().tolist()
            except AttributeError:
                names = []
        if len(names) != len(learnt):
            names = list(map(str, range(len(learnt))))
        return dict(zip(names, learnt.tolist(), strict=True))

    def _offset(self, X: pd.DataFrame) -> Any:
        return 0 if self.offset is None else X[self.offset].to_numpy()

    def _last_step(self) -> tuple[str, Any]:
        if isinstance(self.estimator_, Pipeline):
            name, step = self.estimator_.steps[-1]
            return f"{name}__", step
        return "", self.estimator_
