"""`without=[...]`: running any model with some of its features held constant.

The model keeps its training rows and its elections, so the information is all that differs.
"""

from collections.abc import Collection, Sequence
from copy import copy

from ballotbench.backtesting.model_parts import all_features, single_models_in
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.features.catalog import is_users_feature
from ballotbench.features.related import (
    GROUPS,
    covered_by,
    is_changed,
    is_constant,
    still_carrying,
    usual_name,
)
from ballotbench.features.signed import sign_warning
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Model

Names = Sequence[str] | str | None
"""Features or groups of them by name, or a single name."""
_MOST_LISTED = 12


def model_without(model: Model, names: Names, data: Dataset) -> Model:
    """Return a copy of the model that is to get these features or groups as constants.

    A name that covers none of the model's features is refused.
    """
    held: set[str] = set()
    for name in as_names(names):
        if not reads(model, name, data):
            raise not_read(name, model, data)
        held |= _covered(name, model, data)
    return also_holding(model, held)


def also_holding(model: Model, held: Collection[str]) -> Model:
    """Return the model, or a shallow copy of it that holds these features constant too."""
    if not held:
        return model
    model = copy(model)
    model.held_constant = tuple(sorted({*model.held_constant, *held}))
    return model


def as_names(names: Names) -> list[str]:
    """Return a list of names, from one name, several or none. A function stands for its name."""
    if names is None:
        return []
    items = list(names) if isinstance(names, list | tuple | set) else [names]
    found = [getattr(item, "name", getattr(item, "__name__", item)) for item in items]
    if not all(isinstance(name, str) for name in found):
        raise UserError(f"without is {names!r}. Give a list of features, such as [lean,economy].")
    return [str(name) for name in found]


def feature_names(model: Model, data: Dataset) -> list[str]:
    """Return the names of the features that the model or any of its members reads."""
    return list(dict.fromkeys(usual_name(feature.name) for feature in all_features(model, data)))


def reads(model: Model, name: str, data: Dataset) -> bool:
    """Return whether a feature or a group covers anything that the model reads."""
    covered = _covered(name, model, data)
    return any(is_changed(feature, covered) for feature in feature_names(model, data))


def not_read(name: str, model: Model, data: Dataset) -> UserError:
    """Return the error for a name that covers none of the model's features."""
    groups = [group for group in GROUPS if reads(model, group, data)]
    return UserError(
        f"The model does not read '{name}', so it cannot be run without it. "
        f"It reads: {', '.join(feature_names(model, data)) or 'no features'}."
        + (f" Or name a group: {', '.join(groups)}." if groups else "")
    )


def _covered(name: str, model: Model, data: Dataset) -> set[str]:
    """Return the features that a name covers. A user's own feature is only ever itself."""
    users_names = [item.name for item in all_features(model, data) if is_users_feature(item)]
    # A config names a function as `module.function`, and its feature has the last part alone.
    short_name = name if name in users_names else name.rpartition(".")[2]
    return {short_name} if short_name in users_names else covered_by(name)


def changed_features(model: Model, data: Dataset) -> list[str]:
    """Return the model's features that are held constant, or the part of one that is."""
    held = model.held_constant
    changed = []
    for name in feature_names(model, data):
        if is_constant(name, held):
            changed.append(name)
        elif is_changed(name, held):
            changed.append(f"the {'lean' if 'lean' in held else 'national poll'} in {name}")
    return changed


def other_roads(model: Model, data: Dataset) -> list[str]:
    """Return the built-in features by which some of what is held constant reaches the model."""
    names = [item.name for item in all_features(model, data) if not is_users_feature(item)]
    return still_carrying(dict.fromkeys(map(usual_name, names)), model.held_constant)


def unchecked_functions(model: Model, data: Dataset) -> list[str]:
    """Return the user's feature functions that still vary. Nobody knows what those are made of."""
    names = [item.name for item in all_features(model, data) if has_user_code(item)]
    return [name for name in dict.fromkeys(names) if name not in model.held_constant]


def notes_on_features(model: Model, data: Dataset) -> list[str]:
    """Warn of unsigned features, and say exactly what is held constant and what is not."""
    notes = sign_warnings(model, data)
    if not model.held_constant:
        return notes
    sentences = [f"Held constant: {listed(changed_features(model, data), _MOST_LISTED)}."]
    if roads := other_roads(model, data):
        sentences.append(f"Some of that may still reach the model through {listed(roads)}.")
    if functions := unchecked_functions(model, data):
        sentences.append(
            f"If your own {listed(functions)} is computed from that, it still reaches the model."
        )
    return [*notes, " ".join(sentences)]


def sign_warnings(model: Model, data: Dataset) -> list[str]:
    """Warn of each member that reads approval or the economy, and not whose they are."""
    warnings = []
    for part in single_models_in(model):
        names = feature_names(part, data)
        if "incumbent_party" not in names:
            warnings.append(sign_warning([n for n in names if n not in model.held_constant]))
    return [text for text in dict.fromkeys(warnings) if text]
