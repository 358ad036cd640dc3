"""Estimators in the style of scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ballotbench.models.base import Model, Training
from ballotbench.models.baselines import LastElection, PollAverage, UniformSwing
from ballotbench.models.blend import Blend
from ballotbench.models.command.model import Command
from ballotbench.models.elastic_net.model import ElasticNet
from ballotbench.models.linear import (
    Fundamentals,
    MarketsOnly,
    PollsMarkets,
    PollsOLS,
    TimeForChange,
)
from ballotbench.models.state_space.model import StateSpace

if TYPE_CHECKING:
    from ballotbench.models.combinations import Ensemble, Tuned
    from ballotbench.models.regressor import Classifier, Regressor

__all__ = [
    "Blend", "Classifier", "Command", "ElasticNet", "Ensemble", "Fundamentals", "LastElection",
    "MarketsOnly", "Model", "PollAverage", "PollsMarkets", "PollsOLS", "Regressor", "StateSpace",
    "TimeForChange", "Training", "Tuned", "UniformSwing",
]  # fmt: skip
_MODULE_OF_LAZY_MODEL = {
    "Ensemble": "combinations",
    "Tuned": "combinations",
    "Classifier": "regressor",
    "Regressor": "regressor",
}
"""These models load much of scikit-learn, which most commands never need."""


def __getattr__(name: str) -> Any:
    """Import a model that is slow to load only when it is first asked for."""
    if name not in _MODULE_OF_LAZY_MODEL:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_MODULE_OF_LAZY_MODEL[name]}"), name)


def __dir__() -> list[str]:
    """List the package's names, with the models that are not yet imported, for tab completion."""
    return sorted({*globals(), *__all__})
