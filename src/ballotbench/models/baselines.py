"""Forecasts with nothing to learn: each repeats one feature."""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.models.base import Model
from ballotbench.models.base.parts import START, Part, Parts
from ballotbench.models.batch import Batch, FoldForecasts


class _Baseline(Model):
    """A model whose forecast is its only feature."""

    trained = False

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the only column of `X` as the forecast."""
        return X.to_numpy()[:, 0]

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return a tie, and how far the feature lies from it."""
        return {START: Part(50.0), X.columns[0]: Part(X.to_numpy()[:, 0] - 50)}

    def fit_many(self, batch: Batch) -> FoldForecasts:
        """Forecast all folds in one call. With no training, they share one empty training set."""
        shares = self.predict(batch.rows.wanted)
        return batch.answer(shares[np.newaxis], coefficients={})


class LastElection(_Baseline):
    """Each unit repeats its last share."""

    features = ("last_share",)


class UniformSwing(_Baseline):
    """The national poll plus each unit's partisan lean."""

    features = ("uniform_swing",)


class PollAverage(_Baseline):
    """The latest poll figure, unadjusted."""

    features = ("poll",)
