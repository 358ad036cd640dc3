"""What a model's forecast is based on, in the few words that fit beside its name on a board."""

import re

from ballotbench.backtesting.model_parts import all_features, single_models_in
from ballotbench.data.dataset import Dataset
from ballotbench.models.base import Model

_SHIPPED_PREFIX = "ballotbench.models."
_INPUTS_OF_CLASS = {
    "LastElection": ["past results"],
    "UniformSwing": ["national poll", "lean"],
    "PollAverage": ["polls"],
    "PollsOLS": ["polls"],
    "MarketsOnly": ["markets"],
    "PollsMarkets": ["polls", "markets"],
    "Fundamentals": ["fundamentals"],
    "TimeForChange": ["fundamentals"],
    "ElasticNet": ["polls", "fundamentals"],
    "Blend": ["polls", "past results"],
    "StateSpace": ["polls", "past results"],
}
_SWITCHES = ("polls", "fundamentals", "markets", "ratings")
"""Settings that turn the input of the same name on or off, such as `model.markets=true`."""
_INPUT_OF_FEATURE = {
    "polls": re.compile(r"(national_)?poll(ed|_.*)?"),
    "past results": re.compile(r"lean(_\d)?|last_.*|uniform_swing|elasticity|home(_change)?"),
    "markets": re.compile(r"(quoted_)?priced?"),
}
"""Any other feature goes by its own name."""
_PLAINER_WORDS = {"markets": "betting markets", "fundamentals": "fundamentals only"}


def based_on(model: Model, data: Dataset) -> str:
    """Return what the model's forecast uses, such as "polls, markets".

    A model can say so in its attribute `based_on`. Otherwise it follows from its features.
    """
    inputs = [name for part in single_models_in(model) for name in _inputs_of(part, data)]
    inputs = list(dict.fromkeys(inputs))
    # Fundamentals are taken to include past results, which keeps the phrase short.
    if "fundamentals" in inputs and "past results" in inputs:
        inputs.remove("past results")
    phrase = ", ".join(inputs)
    return _PLAINER_WORDS.get(phrase, phrase)


def _inputs_of(model: Model, data: Dataset) -> list[str]:
    """Return the kinds of input of a model that combines no others."""
    if stated := getattr(model, "based_on", ""):
        return str(stated).split(", ")
    model_class = type(model)
    is_shipped = model_class.__module__.startswith(_SHIPPED_PREFIX)
    if not is_shipped or model_class.__name__ not in _INPUTS_OF_CLASS:
        return [_input_of_feature(feature.name) for feature in all_features(model, data)]
    inputs = list(_INPUTS_OF_CLASS[model_class.__name__])
    for name in _SWITCHES:
        is_on = getattr(model, name, None)
        if is_on is True:
            inputs.append(name)
        elif is_on is False and name in inputs:
            inputs.remove(name)
    return inputs


def _input_of_feature(feature: str) -> str:
    for name, pattern in _INPUT_OF_FEATURE.items():
        if pattern.fullmatch(feature):
            return name
    return feature
