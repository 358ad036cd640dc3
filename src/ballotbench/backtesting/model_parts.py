"""What a model is made of: its members, if it combines other models, and its features."""

from copy import copy
from typing import NamedTuple

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.features.campaign import Feature
from ballotbench.features.catalog import find_feature
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Combination, Model
from ballotbench.offices.races import Races


class ModelFeatures(NamedTuple):
    required: list[str | Feature]
    optional: list[str | Feature]


def for_races(model: Model, races: Races) -> Model:
    """Return a shallow copy that knows its races, since a model's features may depend on them."""
    model = copy(model)
    model.races = races
    return model


def parts_of(model: Model) -> list[Model]:
    """Return the model, followed by every model that it combines, at any depth."""
    parts = [model]
    if isinstance(model, Combination):
        for member in model.members().values():
            parts += parts_of(member)
    return parts


def single_models_in(model: Model) -> list[Model]:
    """Return the parts of a model that are fitted themselves, and combine no others."""
    return [part for part in parts_of(model) if not isinstance(part, Combination)]


def features_of(model: Model, races: Races) -> ModelFeatures:
    """Return the features that the model reads. A combination reads those of all its members."""
    model = for_races(model, races)
    if isinstance(model.features, str):
        raise UserError(f"{type(model).__name__}.features is one string. Give a list of names.")
    if not isinstance(model, Combination):
        return ModelFeatures(list(model.features), list(model.optional))
    required, optional = [], []
    for member in model.members().values():
        features = features_of(member, races)
        required += features.required
        optional += features.optional
    return ModelFeatures(list(dict.fromkeys(required)), list(dict.fromkeys(optional)))


def all_features(model: Model, data: Dataset) -> list[Feature]:
    """Return the model's required and optional features, each name resolved to its `Feature`."""
    required, optional = features_of(model, data.races)
    return [find_feature(name, data) for name in [*required, *optional]]


def runs_user_code(model: Model, data: Dataset) -> bool:
    """Whether the model or one of its features is not wholly ours or scikit-learn's."""
    return has_user_code([model, all_features(model, data)])
