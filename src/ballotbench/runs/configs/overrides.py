"""Command-line overrides in Hydra's grammar, each as a key and the values that it takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, QuotedString, Transformer
from hydra.errors import HydraException

from ballotbench.core.errors import UserError, unknown

MAX_VALUES = 100_000
_FREE_TEXT = ("name", "data.dir", "cluster", "hydra.run.dir", "hydra.sweep.dir")


@dataclass(frozen=True)
class Axis:
    key: str
    values: list[Any]
    is_group: bool
    prefix: str

    @property
    def is_hydras(self) -> bool:
        return self.key.startswith(("hydra.", "hydra/"))

    @property
    def adds(self) -> bool:
        return self.prefix.startswith("+")

    @property
    def deletes(self) -> bool:
        return self.prefix == "~"

    def override(self, value: Any) -> str:
        """One value of the axis, as Hydra would be given it."""
        if self.deletes:
            return f"~{self.key}"
        prefix = self.prefix if self.is_hydras or self.is_group else "++"
        return f"{'' if self.key == 'experiment' else prefix}{self.key}={spell(value)}"


def parse_axis(argument: str, options_of: Callable[[str], list[str]]) -> Axis:
    """`options_of` lists a config group's options, and none for a key that is no group."""
    try:
        override = OverridesParser.create().parse_override(argument)
    except HydraException:
        key, _, text = argument.partition("=")
        if key in _FREE_TEXT:
            # Hydra's grammar has no room for an accent or a bracket outside quotes.
            return Axis(key, [text], False, "")
        raise UserError(
            f"Cannot read '{argument}'. Write key=value, a list as key=[1,2], "
            "and odd text in quotes: \"key='some text'\"."
        ) from None
    key, options = override.key_or_group, options_of(override.key_or_group)
    if override.is_interval_sweep():
        # Only a sweeper that searches can take it.
        return Axis(key, [], False, "")
    if isinstance(pattern := override.value(), Glob):
        values: list[Any] = pattern.filter(options)
    elif override.is_sweep_override():
        values = list(islice(override.sweep_iterator(Transformer.identity), MAX_VALUES + 1))
    else:
        values = [override.value()]
    if not values:
        raise UserError(f"{argument} has no values. Check the pattern or the range.")
    prefix = argument[: len(argument) - len(argument.lstrip("+~"))]
    values = list({repr(value): value for value in map(_plain, values)}.values())
    for value in values if options and prefix != "~" else ():
        if value not in options and (key, value) != ("experiment", None):
            yours = " For one of your own, add --config-dir with the folder that holds model/."
            raise UserError(f"{unknown(key, value, options)}{yours * (key == 'model')}")
    return Axis(key, values, bool(options), prefix)


def spell(value: Any) -> str:
    """A value in Hydra's grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(spell, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{spell(item)}' for key, item in value.items())}}}"
    if isinstance(value, str) and not re.fullmatch(r"[A-Za-z_./][\w./-]*", value, re.ASCII):
        return "'" + re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + "\\'" * bool(m[2]), value) + "'"
    return {"None": "null", "True": "true", "False": "false"}.get(repr(value), str(value))


def _plain(value: Any) -> Any:
    if isinstance(value, QuotedString):
        return value.text
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    # range(0.1,0.5,0.1) would give 0.30000000000000004.
    return float(f"{value:.14g}") if isinstance(value, float) else value
