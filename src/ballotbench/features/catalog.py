"""Finding a feature by name: a built-in one, a column of the user's data, or their function."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError, unknown
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.features import (
    approval,
    earlier_polls,
    electorate,
    history,
    incumbents,
    likeness,
    markets,
    national,
    nominees,
    polling,
    readings,
    seats,
)
from ballotbench.features.campaign import Campaign, Feature
from ballotbench.features.signed import signed_features
from ballotbench.features.user_code import has_user_code

_MODULES = (
    history,
    nominees,
    polling,
    markets,
    readings,
    approval,
    national,
    electorate,
    likeness,
    incumbents,
    seats,
    earlier_polls,
)
"""Every `Feature` at the top level of one of these modules is a built-in feature."""


def _built_in_features() -> dict[str, Feature]:
    """Return the features that ship with the package, by name."""
    features = list(national.ECONOMY)
    for module in _MODULES:
        features += [value for value in vars(module).values() if isinstance(value, Feature)]
    by_name = {feature.name: feature for feature in features}
    return by_name | {feature.name: feature for feature in signed_features(by_name)}


BUILT_IN = _built_in_features()


def find_feature(wanted: str | Feature, data: Dataset) -> Feature:
    """Return the `Feature` for an entry in a model's list of features.

    The entry may be a `Feature`, a plain function of a campaign, or a name: that of a built-in
    feature, of a column in the user's features.csv, or `module.function`.
    """
    candidate: Any = _look_up_name(wanted, data) if isinstance(wanted, str) else wanted
    if isinstance(candidate, Feature):
        return candidate
    if not callable(candidate):
        raise UserError(f"{wanted!r} is not a feature. Give a name, or a function of a campaign.")
    return Feature(candidate.__name__, candidate)


def _look_up_name(name: str, data: Dataset) -> Feature | Callable[[Campaign], Any]:
    """Return the feature that a name in a model's list of features refers to.

    It is a column of the user's features.csv, a built-in feature or, if the name has a dot, a
    function to import. A column with a built-in's name is refused, since either might be meant.
    """
    if name in data.feature_names:
        if name in BUILT_IN:
            raise UserError(f"Your feature '{name}' has a built-in's name. Rename its column.")
        return _column_feature(name, data.feature_names[name])
    if name in BUILT_IN:
        return BUILT_IN[name]
    if "." not in name:
        raise UserError(
            f"{unknown('feature', name, [*sorted(data.feature_names), *BUILT_IN])} "
            "For your own, give data.dir with a features.csv, or write module.function."
        )
    try:
        imported: Feature | Callable[[Campaign], Any] = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"Cannot load the feature '{name}': {error}.") from None
    return imported


@cache
def _column_feature(name: str, lags: tuple[int, ...]) -> Feature:
    """Return a feature that gives each unit's latest value in a column of the user's features.csv.

    A district with no value takes its state's, and a state with none takes the nation's. The
    cache makes each column one and the same `Feature`, which a panel then builds only once.
    """

    def compute(campaign: Campaign) -> Array:
        rows = campaign.table("features")
        rows = rows[rows["name"] == name]
        of_unit = campaign.latest(rows, rows["value"])[:, 0]
        of_state = campaign.latest(rows, rows["value"], units=campaign.races.states)[:, 0]
        of_nation = campaign.latest(rows, rows["value"], units=np.array([NATION]))[:, 0]
        return filled(of_unit, of_state, of_nation)

    return Feature(name, compute, lags, needs=f"values of '{name}' (features.csv)")


def is_users_feature(feature: Feature) -> bool:
    """Return whether a feature is the user's own: their code, or a column of their data."""
    # The only `compute` function that this module defines is the one that reads a user's column.
    reads_users_column = feature.compute.__module__ == __name__
    return reads_users_column or has_user_code(feature)
