"""Command-line overrides in Hydra's grammar, each as a key and the values that it takes."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString, Transformer
from hydra.errors import HydraException

from ballotbench.core.errors import UserError, unknown

MAX_CONFIGS = 100_000
_NOT_IN_GLOBS = ("model=command",)
"""The configs that cannot run as they are shipped, and that `model=glob(*)` passes over."""
_SWEEPER_PARAMS = "hydra.sweeper.params."
_FREE_TEXT_KEYS = ("name", "data.dir", "cluster", "hydra.run.dir", "hydra.sweep.dir")
_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z_./][\w./-]*", re.ASCII)  # Such as polls_ols or ../data.
# The backslashes before a quote or at the end, which Hydra reads as escapes: both of those in \'\
_ESCAPING_BACKSLASHES = re.compile(r"\\+(?='|$)")


@dataclass(frozen=True)
class Axis:
    """One override, such as `model.alpha=0.1,1`: a key, and the values that a sweep gives it.

    Attributes:
        key: The dotted key, or the name of a config group.
        values: The distinct values. There are none for `interval(...)`, which is to be searched.
        is_group: Whether the key is a config group, such as `model`, whose values name YAML files.
        prefix: What was typed before the key: "+" or "++" to add it, "~" to delete it, or "".
    """

    key: str
    values: list[Any]
    is_group: bool = False
    prefix: str = ""

    @property
    def configures_hydra(self) -> bool:
        """Whether the key is one of Hydra's own settings, such as `hydra/launcher`."""
        return self.key.startswith(("hydra.", "hydra/"))

    @property
    def adds(self) -> bool:
        """Whether the override was typed as `+key=value`, to add a key that the config lacks."""
        return self.prefix.startswith("+")

    @property
    def deletes(self) -> bool:
        """Whether the override was typed as `~key`, to delete the key."""
        return self.prefix == "~"

    @property
    def is_swept(self) -> bool:
        """Whether the override lists several values, each of which gets a run."""
        return len(self.values) > 1

    def override(self, value: Any) -> str:
        """Return the override that gives Hydra one value of this axis."""
        if self.deletes:
            return f"~{self.key}"
        if self.key == "experiment":
            # Users often write +experiment=, but the group is already in our defaults list.
            prefix = ""
        elif self.configures_hydra or self.is_group:
            prefix = self.prefix
        else:
            # The key has been checked here, so Hydra is to set it whether or not it exists.
            prefix = "++"
        return f"{prefix}{self.key}={spell(value)}"


class Choice(NamedTuple):
    """The value that one config of a sweep takes on one axis."""

    axis: Axis
    value: Any

    @property
    def override(self) -> str:
        """The choice as an argument for Hydra, such as `++model.alpha=0.1`."""
        return self.axis.override(self.value)


def parse_axis(argument: str, options_of: Callable[[str], list[str]]) -> Axis:
    """Read one override, such as `horizon=1,30`, as a key and the values to sweep it over.

    Any list, range or glob is expanded. A config group is a key such as `model`, whose values name
    YAML files. `options_of` lists those names for a group, and none for any other key.
    """
    try:
        override = OverridesParser.create().parse_override(argument)
    except HydraException:
        key, _, text = argument.partition("=")
        if key in _FREE_TEXT_KEYS:
            # Hydra's grammar has no room for an accent or a bracket outside quotes.
            return Axis(key, [text])
        raise UserError(
            f"Cannot read '{argument}'. Write key=value, a list as 'key=[1,2]', "
            "and odd text in quotes: \"key='some text'\"."
        ) from None
    key = override.key_or_group
    if override.is_interval_sweep():
        # `interval(0, 1)` is a range to search, and has no values to list.
        return Axis(key, [])

    options = options_of(key)
    values = _distinct_values(override, options)
    if not values:
        raise UserError(f"{argument} has no values. Check the pattern or the range.")
    # This keeps the leading "+", "++" or "~", by which Hydra adds or deletes a key.
    prefix = argument.removesuffix(argument.lstrip("+~"))
    axis = Axis(key, values, is_group=bool(options), prefix=prefix)
    if axis.is_group and not axis.deletes:
        _check_options(axis, options)
    return axis


def with_sweeper_params_first(arguments: Sequence[str]) -> list[str]:
    """Turn each `+hydra.sweeper.params.horizon='1,2'` into `horizon=1,2`, ahead of the others.

    Hydra takes such a parameter only as quoted text, for its sweeper to read as an override.
    """
    sweeper_params = []
    other_arguments = []
    for argument in arguments:
        if argument.lstrip("+").startswith(_SWEEPER_PARAMS):
            key, _, value = argument.lstrip("+").removeprefix(_SWEEPER_PARAMS).partition("=")
            sweeper_params.append(f"{key}={_unquoted(value)}")
        else:
            other_arguments.append(argument)
    return sweeper_params + other_arguments


def check_axes(axes: Sequence[Axis], *, sweep: bool) -> list[Axis]:
    """Check that the overrides make one run, or with `sweep` a grid of a manageable size.

    Each axis is one override with its values. They are returned with each key once: as in Hydra,
    the last mention of a key wins.
    """
    intervals = [axis for axis in axes if not axis.values]
    if intervals:
        raise UserError(
            f"The interval of {intervals[0].key} needs a sweeper that searches, such as -m "
            "hydra/sweeper=optuna. Or list the values, or use range(start,stop,step)."
        )
    last_of_each_key = list({axis.key: axis for axis in axes}.values())
    swept = [axis for axis in last_of_each_key if axis.is_swept]
    if swept and not sweep:
        raise UserError(
            f"{swept[0].key} has several values. Add -m to sweep over them, "
            "or write a list in brackets, as in 'elections=[2020,2024]'."
        )
    config_count = math.prod(len(axis.values) for axis in swept)
    if config_count > MAX_CONFIGS:
        raise UserError(
            f"This sweep has {config_count:,} configs. Split it: the limit is {MAX_CONFIGS:,}."
        )
    return last_of_each_key


def first_overrides(axes: Sequence[Axis]) -> list[str]:
    """Return the override that sets each axis to its first value."""
    return [axis.override(axis.values[0]) for axis in axes]


def spell(value: Any) -> str:
    """Return a value as it is written in Hydra's override grammar, such as `[1,null,'a b']`."""
    if isinstance(value, list):
        return "[" + ",".join(spell(item) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and not _NEEDS_NO_QUOTES.fullmatch(value):
        # Inside quotes, Hydra reads a backslash before a quote, or at the end, as an escape. Those
        # are doubled, and then each quote is escaped.
        backslashes_doubled = _ESCAPING_BACKSLASHES.sub(r"\g<0>\g<0>", value)
        return "'" + backslashes_doubled.replace("'", r"\'") + "'"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _distinct_values(override: Override, options: list[str]) -> list[Any]:
    """Return the values that a parsed override lists, each once, so that no run is repeated.

    A glob, as in `model=glob(polls*)`, picks among the `options`, which are names of YAML files.
    """
    parsed = override.value()
    values: list[Any]
    if isinstance(parsed, Glob):
        key = override.key_or_group
        values = parsed.filter([name for name in options if f"{key}={name}" not in _NOT_IN_GLOBS])
    elif override.is_sweep_override():
        # One over the limit is enough to have the sweep refused, however long its range is.
        values = list(islice(override.sweep_iterator(Transformer.identity), MAX_CONFIGS + 1))
    else:
        values = [parsed]
    # They are told apart by their text, since lists have no hash, and 1 is to differ from 1.0.
    by_text = {repr(value): value for value in map(_as_plain_value, values)}
    return list(by_text.values())


def _check_options(axis: Axis, options: list[str]) -> None:
    """Raise if an override such as `model=polls_ols` names a YAML file that does not exist.

    `options` are the names that do. `experiment` may also be null, for no experiment.
    """
    allowed = [*options, None] if axis.key == "experiment" else options
    unknown_values = [value for value in axis.values if value not in allowed]
    if not unknown_values:
        return
    message = str(unknown(axis.key, unknown_values[0], options))
    if axis.key == "model":
        message += " For one of your own, add --config-dir with the folder that holds model/."
    raise UserError(message)


def _as_plain_value(parsed: Any) -> Any:
    """Return a value from Hydra's parser as plain text, numbers, lists and dicts."""
    if isinstance(parsed, QuotedString):
        return parsed.text
    if isinstance(parsed, list):
        return [_as_plain_value(item) for item in parsed]
    if isinstance(parsed, dict):
        return {key: _as_plain_value(item) for key, item in parsed.items()}
    if isinstance(parsed, float):
        # Without rounding, range(0.1,0.5,0.1) would give 0.30000000000000004.
        return float(f"{parsed:.14g}")
    return parsed


def _unquoted(text: str) -> str:
    """Remove the quotes around a whole text, as in `'1,2'`, but not those in `'a','b'`."""
    for quote in ("'", '"'):
        if text.startswith(quote) and text.endswith(quote) and text.count(quote) == 2:
            return text[1:-1]
    return text
