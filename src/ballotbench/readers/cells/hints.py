"""What a user can say about a file, in place of editing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.core.shell import quoted
from ballotbench.readers.cells.row_numbers import parse_rows


@dataclass(frozen=True)
class Hints:
    """The user's instructions for reading a file of any kind.

    `formats.apply_hints` carries out those that change the table's rows and columns.
    """

    column: Mapping[str, str] = field(default_factory=dict)
    """Which column holds what, as in `{"dem": "Blue votes"}`."""
    value: Mapping[str, object] = field(default_factory=dict)
    """What is true of every row but has no column, as in `{"state": "WI"}`."""
    where: Mapping[str, object] = field(default_factory=dict)
    """Which rows to keep, as in `{"stage": "general"}`."""
    ignore: Sequence[str] = ()
    """Which columns to leave out, by their headers or as in "column 4"."""
    rename: Mapping[str, object] = field(default_factory=dict)
    """What to read in place of a cell or a header, as in `{"Penna": "PA"}`."""
    drop: Mapping[str, object] = field(default_factory=dict)
    """Which rows to leave out, by one value or several, as in `{"state": ["PR", "GU"]}`."""
    skip_rows: Sequence[int] | str = ()
    """Which rows to leave out, by the numbers that messages give them, as in `[4, 17]`."""
    encoding: str | None = None
    """The encoding of a text file that is not in UTF-8, such as `cp1252`."""
    sheet: str | None = None
    """Which sheet of a workbook to read."""
    day_first: bool | None = None
    """Whether 03/11/2020 is in November. By default the file's other dates decide."""
    keep_incomplete: bool = False
    """Whether to use a state's result although its count seems to be incomplete."""
    form: str = "--{} {}"
    """The template by which messages write a hint: its name, and then its argument."""
    from_yaml: bool = False
    """Whether the user writes hints in a data folder's reading.yaml, and not as flags."""

    def __post_init__(self) -> None:
        for name in ("column", "value", "where", "rename", "drop"):
            hint = getattr(self, name)
            if not isinstance(hint, Mapping):
                raise UserError(f"{name} is {hint!r}. Give names with values, as in {{state: WI}}.")
        # One header or one row may be given without a list round it.
        object.__setattr__(self, "ignore", [str(header) for header in as_list(self.ignore)])
        object.__setattr__(self, "skip_rows", parse_rows(self.skip_rows))

    def office_flag(self, office: str) -> str:
        """Return what the user would type to choose this office, for use in a message."""
        return f"office={office}" if self.from_yaml else f"--office {office}"

    def advice(self, hint: str, key: str, value: str = "") -> str:
        """Return what the user would type to give a hint, for use in a message.

        On the command line, `advice("value", "state", "PA")` is `--value 'state=PA'`.
        """
        if not value:
            argument = key
        elif self.from_yaml:
            argument = f"{{{key}: {value}}}"
        else:
            argument = quoted(f"{key}={value}", always=True)
        return self.form.format(hint, argument)


HINT_NAMES = tuple(hint.name for hint in fields(Hints) if hint.name not in ("form", "from_yaml"))
"""The hints that a user can give, by their names in Python and in reading.yaml."""


def as_list(value: object) -> list[Any]:
    """Return a hint that may be one value or several as a list."""
    return list(value) if isinstance(value, list | tuple | set) else [value]


def merge_hints(given: Mapping[str, Any], added: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords that have been `given`, with further hints added to them."""
    merged = dict(given)
    for name, hint in added.items():
        earlier = merged.get(name)
        kind = name.removeprefix("results_")
        if not earlier:
            merged[name] = hint
        elif kind == "skip_rows":
            merged[name] = sorted({*parse_rows(earlier), *parse_rows(hint)})
        elif kind == "ignore":
            merged[name] = list(dict.fromkeys([*as_list(earlier), *as_list(hint)]))
        elif kind == "drop":
            merged[name] = dict(earlier)
            for header, cells in hint.items():
                merged[name][header] = [*as_list(earlier.get(header, [])), *as_list(cells)]
        elif isinstance(hint, Mapping):
            merged[name] = {**earlier, **hint}
        else:
            merged[name] = hint
    return merged
