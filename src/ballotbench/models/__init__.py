"""Estimators in the style of scikit-learn."""

from ballotbench.models.base import Model, Training
from ballotbench.models.baselines import LastElection, PollAverage, UniformSwing
from ballotbench.models.blend import Blend
from ballotbench.models.combinations import Ensemble, Tuned
from ballotbench.models.elastic_net.model import ElasticNet
from ballotbench.models.linear import (
    Fundamentals,
    MarketsOnly,
    PollsMarkets,
    PollsOLS,
    TimeForChange,
)
from ballotbench.models.regressor import Classifier, Regressor
from ballotbench.models.state_space.model import StateSpace

__all__ = [
    "Blend", "Classifier", "ElasticNet", "Ensemble", "Fundamentals", "LastElection", "MarketsOnly",
    "Model", "PollAverage", "PollsMarkets", "PollsOLS", "Regressor", "StateSpace",
    "TimeForChange", "Training", "Tuned", "UniformSwing",
]  # fmt: skip
