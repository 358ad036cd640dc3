"""A user's table as it was read, how it was understood, and what is wrong with it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self

import pandas as pd

from ballotbench.core.errors import UserError, unknown
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.vocabulary import HEADERS, normalise

_ROWS_NAMED = 50
_PROBLEMS_RAISED = 10


@dataclass(frozen=True)
class Hints:
    """What the user says of any file, in place of editing it."""

    column: Mapping[str, str] = field(default_factory=dict)
    """The header of the column that holds something, such as `dem`."""
    value: Mapping[str, object] = field(default_factory=dict)
    """What every row has, such as its `state`."""
    where: Mapping[str, object] = field(default_factory=dict)
    """By header, the value of the rows to keep."""
    sheet: str | None = None
    day_first: bool | None = None
    form: str = "--{} {}"
    """How such a hint is written, for messages."""

    def __post_init__(self) -> None:
        for name in ("column", "value", "where"):
            if not isinstance(given := getattr(self, name), Mapping):
                raise UserError(
                    f"{name} is {given!r}. Give names with values, as in {{state: WI}}."
                )

    def office_flag(self, office: str) -> str:
        return f"office={office}" if "yaml" in self.form else f"--office {office}"

    def advice(self, hint: str, key: str, value: str = "") -> str:
        given = f"{{{key}: {value}}}" if "yaml" in self.form else f"'{key}={value}'"
        return self.form.format(hint, given if value else key)


@dataclass
class Sheet:
    """Cells under normalised headers, indexed by their row in the file. A blank one is missing."""

    name: str
    cells: pd.DataFrame
    data: Dataset
    """What the cells may speak of: the races, the nominees and the results so far."""
    hints: Hints = field(default_factory=Hints)
    headers: dict[str, str] = field(default_factory=dict)
    """Each header as it was typed."""
    used: dict[str, str] = field(default_factory=dict)
    """What each column was taken for."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def typed(self, column: str) -> str:
        return self.headers.get(column, column)

    def header(self, column: str) -> str:
        """The header as typed, unless a hint or a publisher's layout has renamed the column."""
        return self.typed(column) if column.rstrip("'") == normalise(self.typed(column)) else column

    def find(self, names: Iterable[str]) -> list[str]:
        """The columns that bear one of these names, in the order of the names."""
        columns = {column.replace("_", ""): column for column in self.cells}
        keys = [key for key in dict.fromkeys(n.replace("_", "") for n in names) if key in columns]
        for key in (key for key in keys if f"{key}'" in columns):
            raise self.error(f"two columns are named {self.typed(columns[key])!r}. Rename one.")
        return [columns[key] for key in keys]

    def column(self, holds: str) -> str | None:
        """The first column that the vocabulary knows as holding this, and that is not empty."""
        found = self.find(HEADERS.get(holds, [holds]))
        return next((column for column in found if self.cells[column].count()), None)

    def use(self, holds: str) -> str | None:
        if column := self.column(holds):
            self.used[column] = holds.replace("_", " ")
        return column

    def named(self, header: str) -> str:
        """The column that the user names."""
        for column in self.find([normalise(header)]):
            return column
        raise self.error(str(unknown("column", header, map(self.typed, self.cells))))

    def nearest(self, name: str) -> str:
        """The header that may be a misspelling of this, for a message."""
        return self.typed([*get_close_matches(name, list(self.cells), n=1), "HEADER"][0])

    def text(self, holds: str) -> pd.Series:
        """That column as text; all blank if there is none."""
        column = self.use(holds)
        cells = self.cells[column] if column else pd.Series("", self.cells.index)
        return cells.astype("str").fillna("")

    @property
    def description(self) -> list[str]:
        """How the file was read, a line for each decision."""
        meanings = dict.fromkeys(self.used.values())
        lines = [
            f"{listed([self.typed(at) for at in self.used if self.used[at] == m])}: {m}"
            for m in meanings
        ]
        unused = [self.typed(column) for column in self.cells if column not in self.used]
        rest = f"Not used: {', '.join(unused[:30])}{', ...' * (len(unused) > 30)}"
        return [*lines, *[rest] * bool(unused), *self.notes]

    def part(self, chosen: pd.Series) -> Self:
        """Some of the rows. What is found wrong with them is still recorded here."""
        return replace(self, cells=self.cells[chosen])

    def trial(self) -> Self:
        """A copy whose faults are not recorded here."""
        return replace(self, problems=[], notes=[])

    def set_aside(self, unwanted: pd.Series, reason: str) -> None:
        if count := int(unwanted.sum()):
            rows = f"{count:,} rows from row" if count > 1 else "row"
            self.notes.append(f"Set aside {rows} {unwanted.idxmax()}: {reason}.")
            self.cells = self.cells[~unwanted.to_numpy()]
            if self.cells.empty:
                raise self.error(f"no row is left to read. {' '.join(self.notes)}")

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
        if not (wanted := chosen.to_numpy(dtype=bool)).any():
            return []
        rows = chosen.index[wanted].unique()
        lines = [
            f"{self.name}, row {row}: {text(row) if callable(text) else text}"
            for row in rows[:_ROWS_NAMED]
        ]
        if len(rows) > _ROWS_NAMED:
            lines.append(f"{self.name}: {len(rows) - _ROWS_NAMED:,} more rows are like that one.")
        return lines

    def refuse_repeats(self, keys: pd.DataFrame, may_be: str = "") -> None:
        """Record each row whose keys an earlier row has. What tells them apart `may_be` a key."""
        if not (repeated := keys.duplicated()).any():
            return
        first = first_rows(keys)

        def describe(row: int) -> str:
            what = " ".join(map(str, keys.loc[[row]].dropna(axis=1).astype(object).iloc[0]))
            what = re.sub(r"\.0\b| 00:00:00", "", what)
            earlier = first[repeated].loc[[row]].iloc[0]
            both = self.cells.loc[[earlier, row]].astype("str")
            fix = "Remove one of them."
            differing = [at for at in both if at not in self.used and both[at].nunique() > 1]
            for at in sorted(differing, key=lambda at: self.cells[at].nunique())[:1]:
                header, advice = self.typed(at), self.hints.advice
                fix = f"They differ in {header}."
                fix += (
                    f" If that names a {may_be}, give {advice('column', may_be, header)}."
                    * bool(may_be and "round" not in at)
                )
                fix += f" To keep only some rows, give {advice('where', header, 'VALUE')}."
            if self._has_two_races(what.split()):
                fix = (
                    "The state has two races. Write the second as in GA-special, or add a column "
                    "headed special or class."
                )
            return f"{what} is also in row {earlier}. {fix}"

        self.problems += self.by_row(repeated, describe)

    def _has_two_races(self, key: list[str]) -> bool:
        races = self.data["races"]
        second = races[races["unit"].str.len() > 2]
        return bool(
            (second["election"].astype("str").isin(key) & second["unit"].str[:2].isin(key)).any()
        )

    def check(self) -> None:
        """Refuse the sheet if anything is wrong with it."""
        refuse(self.problems)


def first_rows(keys: pd.DataFrame) -> pd.Series:
    """For each row, the first row with the same keys."""
    groups = keys.groupby(list(keys), dropna=False, sort=False).ngroup()
    return keys.index.to_series().groupby(groups.to_numpy()).transform("first")


def refuse(problems: list[str], see_all: str = "") -> None:
    """Raise the first few problems, if there are any, as one error."""
    lines = list(dict.fromkeys(problems))
    if len(lines) > _PROBLEMS_RAISED:
        lines[_PROBLEMS_RAISED:] = [f"There are more problems. {see_all}".strip()]
    if lines:
        raise UserError("\n".join(lines))
