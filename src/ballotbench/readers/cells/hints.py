"""What a user can say about a file, in place of editing it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ballotbench.core.errors import UserError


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
    sheet: str | None = None
    """Which sheet of a workbook to read."""
    day_first: bool | None = None
    """Whether 03/11/2020 is in November. By default the file's other dates decide."""
    form: str = "--{} {}"
    """The template by which messages write a hint: its name, and then its argument."""
    from_yaml: bool = False
    """Whether the user writes hints in a data folder's reading.yaml, and not as flags."""

    def __post_init__(self) -> None:
        for name in ("column", "value", "where"):
            hint = getattr(self, name)
            if not isinstance(hint, Mapping):
                raise UserError(f"{name} is {hint!r}. Give names with values, as in {{state: WI}}.")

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
            argument = f"'{key}={value}'"
        return self.form.format(hint, argument)
