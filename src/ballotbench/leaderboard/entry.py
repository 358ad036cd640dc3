"""A backtest or a published forecast, as something to rank."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ballotbench.data.dataset import Dataset
from ballotbench.data.elections import TERM
from ballotbench.data.units import STATES
from ballotbench.errors import UserError, check_number
from ballotbench.forecast.forecast import Forecast
from ballotbench.leaderboard.tally import Tally
from ballotbench.scoring.rows import score_rows
from ballotbench.scoring.summary import by_election

KEYS = ["election", "unit"]
SWING_MARGIN = 5.0

Target = tuple[int, str]
"""An election and a unit."""


@dataclass(frozen=True, eq=False)
class Entry:
    """Make one from a forecast with `Entry.of`."""

    name: str
    load: Callable[[], tuple[Forecast, Forecast | None]] = field(repr=False)
    """Gives the forecast and its baseline. It is called only when rows are needed."""
    validation: str | None = None
    """`loeo` or `forward`; None for a published forecast, which may join either board."""
    horizon: int = 1
    model: str | None = None
    """Many configs of one model fold to one row."""
    id: str = ""
    params: Mapping[str, str] = field(default_factory=dict, repr=False)
    notes: Sequence[str] = ()
    stored_tally: Tally | None = field(default=None, repr=False)
    """Saves opening the forecast to rank it."""
    started: float = 0
    """When it was run. A later backtest of the same name, scheme and horizon supersedes it."""

    @classmethod
    def of(
        cls, name: str, forecast: Forecast, baseline: Forecast | None = None, **facts: Any
    ) -> Self:
        """The forecast must hold its results. Skill is measured against `baseline`."""
        if "actual" not in forecast.table:
            raise UserError(f"{name} holds no results. Add them with forecast.with_results(data).")
        repeated = forecast.table.loc[forecast.table.duplicated(KEYS), KEYS]
        if len(repeated):
            year, unit = repeated.iloc[0]
            raise UserError(f"{name} forecasts {unit} twice in {year}. Keep one of the rows.")
        return cls(name, lambda: (forecast, baseline), **facts)

    @property
    def kind(self) -> str:
        return "backtest" if self.validation else "published"

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def forecast(self) -> Forecast:
        return self._loaded[0]

    @property
    def baseline(self) -> Forecast | None:
        return self._loaded[1]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row of scores for each election and state that has a result."""
        return score_rows(self._judged)

    @property
    def by_election(self) -> pd.DataFrame:
        return by_election(self.scores)

    @cached_property
    def tally(self) -> Tally:
        if self.stored_tally:
            return self.stored_tally
        if self.baseline is None:
            return Tally.of_rows(self.scores, None)
        # The baseline is judged on this entry's targets, by this entry's results.
        theirs = self.baseline.table.drop(columns="actual", errors="ignore")
        table = self.scores[[*KEYS, "actual"]].merge(theirs, how="left", on=KEYS)
        return Tally.of_rows(self.scores, score_rows(replace(self.baseline, table=table)))

    def within(self, targets: Collection[Target] | None) -> "Entry":
        """The same entry, cut down to these targets if any are given."""
        if targets is None:
            return self
        if (wanted := frozenset(targets)) not in self._parts:
            table = self.forecast.table
            keys = zip(*(table[key].tolist() for key in KEYS), strict=True)
            part = replace(self.forecast, table=table.loc[[key in wanted for key in keys]])
            self._parts[wanted] = replace(
                self, load=lambda: (part, self.baseline), stored_tally=None
            )
        return self._parts[wanted]

    @cached_property
    def _parts(self) -> dict[frozenset[Target], "Entry"]:
        return {}

    @cached_property
    def _loaded(self) -> tuple[Forecast, Forecast | None]:
        return self.load()

    @property
    def _judged(self) -> Forecast:
        table = self.forecast.table
        return replace(
            self.forecast, table=table[table["unit"].isin(STATES) & table["actual"].notna()]
        )


def labels(entries: Sequence[Entry]) -> dict[Entry, str]:
    """Each entry's name, with its short id where another has the same name."""
    named = Counter(entry.name for entry in entries)
    return {
        entry: f"{entry.name} ({entry.short_id or entry.kind})"
        if named[entry.name] > 1
        else entry.name
        for entry in entries
    }


def current(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that no newer backtest of the same name, scheme and horizon supersedes."""
    keys = {entry: (entry.name, entry.validation, entry.horizon) for entry in entries}
    newest = {keys[entry]: entry.started for entry in sorted(entries, key=lambda e: e.started)}
    return [e for e in entries if e.kind == "published" or e.started == newest[keys[e]]]


def swing_states(data: Dataset, margin: float = SWING_MARGIN) -> set[Target]:
    """The states whose two-party margin in the election before was under `margin` points."""
    check_number("The margin of a swing state", margin, 0, 100)
    actual = data.outcomes["actual"]
    close = actual.index[(2 * actual - 100).abs() < margin]
    return {(int(year) + TERM, unit) for year, unit in close if unit in STATES}
