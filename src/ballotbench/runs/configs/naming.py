"""The name that a run gets from its model and its overrides."""

from collections.abc import Sequence

from ballotbench.runs.configs.overrides import Choice, spell

_KEYS_NOT_IN_NAMES = ("model", "office", "name", "jobs", "cluster", "resume", "experiment")
_USUAL_VALUES = {"validation": "loeo", "horizon": 1, "uncertainty": "auto", "without": []}


def run_name(model: str, users_name: object, choices: Sequence[Choice]) -> str:
    """Return a run's name, such as `elastic_net alpha=0.1 horizon=30`.

    Each of the `choices` is one override with its value in this run. They are put in a standard
    order, however they were typed. If the user gave a `name`, it replaces the model's, and is
    followed only by the overrides that differ between the runs of a sweep.
    """
    if users_name is None:
        words = [model]
    else:
        words = [str(users_name)]
        choices = [choice for choice in choices if choice.axis.is_swept]
        if any(choice.axis.key == "model" for choice in choices):
            words.append(model)
    for choice in sorted(choices, key=_order_in_name):
        if _belongs_in_name(choice):
            words.append(_as_word(choice))
    return " ".join(words)


def _order_in_name(choice: Choice) -> tuple[int, str]:
    """Return a key that sorts the model's parameters first, and then alphabetically."""
    key = choice.axis.key
    return (0 if key.startswith("model.") else 1), key


def _belongs_in_name(choice: Choice) -> bool:
    """Return whether a run's name shows this override. It does not show `horizon=1`, for one."""
    key = choice.axis.key
    is_usual = key in _USUAL_VALUES and _USUAL_VALUES[key] == choice.value
    return key not in _KEYS_NOT_IN_NAMES and not is_usual


def _as_word(choice: Choice) -> str:
    """Return an override as it appears in a run's name: `alpha=0.1` for `model.alpha=0.1`."""
    if choice.axis.deletes:
        return f"~{choice.axis.key}"
    return f"{choice.axis.key.removeprefix('model.')}={spell(choice.value)}"
