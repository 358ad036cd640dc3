"""Forecasts with nothing to learn: each repeats one feature."""

from typing import Any

import pandas as pd

from ballotbench.models.base import Model
from ballotbench.models.batch import Answer, Batch


class _Baseline(Model):
    trained = False

    def predict(self, X: pd.DataFrame) -> Any:
        return X.to_numpy()[:, 0]

    def fit_many(self, batch: Batch) -> Answer:
        return batch.answer(self.predict(batch.rows.wanted)[None], {})


class LastElection(_Baseline):
    """Each unit repeats its last share."""

    features = ("last_share",)


class UniformSwing(_Baseline):
    """The national poll plus each unit's partisan lean."""

    features = ("uniform_swing",)


class PollAverage(_Baseline):
    """The latest poll figure, unadjusted."""

    features = ("poll",)
