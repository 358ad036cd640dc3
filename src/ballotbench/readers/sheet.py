"""A user's table as it was read, and what is wrong with it, by row."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset

_ROWS_NAMED = 50
_PROBLEMS_RAISED = 10


@dataclass
class Sheet:
    """Cells under normalised headers, indexed by their row in the file.

    A blank cell is missing. Faults gather in `problems`, so that all can be reported at once;
    `notes` says what was left out without being a fault.
    """

    name: str
    cells: pd.DataFrame
    data: Dataset
    """What the cells may speak of: the races, the nominees and the results so far."""
    headers: dict[str, str] = field(default_factory=dict)
    """Each header as it was typed."""
    day_first: bool | None = None
    """How to read 03/11/2020, where the user has said."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def typed(self, column: str) -> str:
        return self.headers.get(column, column)

    def find(self, names: Iterable[str]) -> list[str]:
        """The columns that bear one of these names, in the order of the names."""
        columns = {column.replace("_", ""): column for column in self.cells}
        keys = dict.fromkeys(name.replace("_", "") for name in names)
        return [columns[key] for key in keys if key in columns]

    def part(self, chosen: pd.Series) -> Self:
        """Some of the rows. What is found wrong with them is still recorded here."""
        return replace(self, cells=self.cells[chosen])

    def trial(self) -> Self:
        """A copy whose faults are not recorded here."""
        return replace(self, problems=[], notes=[])

    def error(self, message: str) -> UserError:
        return UserError(f"{self.name}: {message}")

    def complain(self, bad: pd.Series, column: str, fault: str) -> None:
        """Record a fault of each cell where `bad` holds. `fault` ends "<column> <value> ..."."""

        def describe(row: int) -> str:
            value = self.cells.loc[[row], column].iloc[0]
            shown = "" if pd.isna(value) else f" {str(value)[:60]!r}"
            return f"{self.typed(column)}{shown} {fault}"

        self.problems += self.by_row(bad, describe)

    def by_row(self, chosen: pd.Series, text: str | Callable[[int], str]) -> list[str]:
        """A line for each chosen row, up to a number that anybody would read."""
        rows = chosen.index[chosen.to_numpy(dtype=bool)].unique()
        lines = [
            f"{self.name}, row {row}: {text(row) if callable(text) else text}"
            for row in rows[:_ROWS_NAMED]
        ]
        if len(rows) > _ROWS_NAMED:
            lines.append(f"{self.name}: {len(rows) - _ROWS_NAMED:,} more rows are like that one.")
        return lines

    def refuse_repeats(self, keys: pd.DataFrame, fix: str = "Keep one of them.") -> None:
        """Record each row whose keys an earlier row has, and name both."""
        repeated = keys.duplicated()
        if not repeated.any():
            return
        groups = keys.groupby(list(keys), dropna=False, observed=True).ngroup()
        first = keys.index.to_series().groupby(groups.to_numpy()).transform("first")
        again, earlier = keys[repeated], first[repeated.to_numpy()]

        def describe(row: int) -> str:
            values = again.loc[[row]].dropna(axis="columns").astype(object).iloc[0]
            what = " ".join(str(value).removesuffix(" 00:00:00") for value in values)
            what = re.sub(r"\.0\b", "", what)
            return f"{what} is also in row {earlier.loc[[row]].iloc[0]}. {fix}"

        self.problems += self.by_row(repeated, describe)

    def check(self) -> None:
        """Refuse the sheet if anything is wrong with it."""
        refuse(self.problems)


def refuse(problems: list[str], see_all: str = "") -> None:
    """Raise the first few problems, if there are any, as one error."""
    lines = list(dict.fromkeys(problems))
    if len(lines) > _PROBLEMS_RAISED:
        lines[_PROBLEMS_RAISED:] = [f"There are more problems. {see_all}".strip()]
    if lines:
        raise UserError("\n".join(lines))


def normalise(header: object) -> str:
    """A header in lower case with underscores: "Win prob. (%)" is `win_prob`, "2.5%" is `2.5`."""
    text = unicodedata.normalize("NFKC", str(header)).lower()
    return "_".join(re.findall(r"(?:[^\W_]|(?<=\d)\.(?=\d))+", text))
