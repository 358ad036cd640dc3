"""What the harness asks of a model, and the base classes that provide it."""

from ballotbench.models.base.batched import BatchedModel, fit_folds, overridden
from ballotbench.models.base.combination import Combination
from ballotbench.models.base.model import Model, scored_units
from ballotbench.models.base.training import Training

__all__ = [
    "BatchedModel",
    "Combination",
    "Model",
    "Training",
    "fit_folds",
    "overridden",
    "scored_units",
]
