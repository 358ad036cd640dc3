"""What an entry's forecast is based on, in the few words that fit beside its name on a board."""

import re
from collections.abc import Mapping

from ballotbench.leaderboard.entry import Entry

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
_FEATURE_NAME = re.compile(r"\w+")


def based_on(entry: Entry) -> str:
    """Return what the entry's forecast uses, such as "polls, markets", or "" if that is unknown.

    A model can say so in its attribute `based_on`. Otherwise it is read from the run's config.
    """
    if entry.origin.based_on:
        return entry.origin.based_on
    inputs: list[str] = []
    # An ensemble's config holds those of its members, each with its own `_target_`.
    for key, target in entry.params.items():
        if key.startswith("model.") and key.endswith("._target_"):
            prefix = key.removesuffix("_target_")
            is_forecaster = prefix == "model." or prefix.split(".")[-3] == "models"
            if is_forecaster:
                inputs_of_model = _inputs_of(target, prefix, entry.params)
                if inputs_of_model is None:
                    return ""
                inputs += inputs_of_model
    inputs = list(dict.fromkeys(inputs))
    # Fundamentals are taken to include past results, which keeps the phrase short.
    if "fundamentals" in inputs and "past results" in inputs:
        inputs.remove("past results")
    phrase = ", ".join(inputs)
    return _PLAINER_WORDS.get(phrase, phrase)


def _inputs_of(target: str, prefix: str, params: Mapping[str, str]) -> list[str] | None:
    """Return the inputs of the model whose settings begin with `prefix`, or None if unknown."""
    if not target.startswith(_SHIPPED_PREFIX):
        return None
    class_name = target.rpartition(".")[2]
    if class_name == "Ensemble":
        return []
    if f"{prefix}features" in params:
        features = _FEATURE_NAME.findall(params[f"{prefix}features"])
        features += _FEATURE_NAME.findall(params.get(f"{prefix}offset", ""))
        return [_input_of_feature(feature) for feature in features]
    if class_name not in _INPUTS_OF_CLASS:
        return None
    inputs = list(_INPUTS_OF_CLASS[class_name])
    for name in _SWITCHES:
        if params.get(prefix + name) == "True":
            inputs.append(name)
        elif params.get(prefix + name) == "False" and name in inputs:
            inputs.remove(name)
    return inputs


def _input_of_feature(feature: str) -> str:
    for name, pattern in _INPUT_OF_FEATURE.items():
        if pattern.fullmatch(feature):
            return name
    return feature
