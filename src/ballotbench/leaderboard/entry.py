"""A backtest or a published forecast, as something to rank."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError, check_choice, check_number
from ballotbench.data.dataset import Dataset
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import Origin
from ballotbench.leaderboard.exclusion import Exclusion
from ballotbench.leaderboard.tally import Tally
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import BUILT_IN, PATTERN, Metric, score_columns, score_rows
from ballotbench.scoring.nation import own_units
from ballotbench.scoring.too_good import why_too_good

KEYS = ["election", "unit"]
SWING_MARGIN = 5.0

Target = tuple[int, str]
"""An election and a unit."""


@dataclass(frozen=True, eq=False)
class Entry:
    """Make one from a forecast with `Entry.of`."""

    name: str
    races: Races = field(repr=False)
    load: Callable[[], tuple[Forecast, Forecast | None, pd.DataFrame]] = field(repr=False)
    """Gives the forecast, its baseline and its coefficients, once they are needed."""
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
    problem: Callable[[], str | None] = lambda: None
    """Why the forecast cannot be loaded, if it cannot."""
    extra: tuple[Metric, ...] = ()
    """The user's own metrics."""
    national: bool = False
    """Whether it forecasts the nation alone."""
    units: str = "states"
    """What its scores cover: see `within`."""
    origin: Origin = field(default_factory=Origin, repr=False)
    left_out: Mapping[str, Sequence[int]] = field(default_factory=dict, repr=False)
    """By reason, the elections that it could not forecast."""
    overrides: Sequence[str] = ()
    """What made a stored run."""
    file: str | None = None
    """Where it was read from, if it is a user's file that is not stored."""
    verified: bool = False
    """Whether it is a forecast of the catalog's publishers, which alone are known to be live."""
    outdated: bool = False
    """Whether it is a stored run whose model has changed since."""
    package: str = ""
    """For a stored run, a hash of the ballotbench and the libraries that made it."""

    @classmethod
    def of(
        cls,
        name: str,
        forecast: Forecast,
        baseline: Forecast | None = None,
        coefficients: pd.DataFrame | None = None,
        **facts: Any,
    ) -> Self:
        """The forecast must hold its results. Skill is measured against `baseline`."""
        learnt = pd.DataFrame() if coefficients is None else coefficients
        facts["national"] = own_units(forecast) == "nation"
        return cls(name, forecast.races, lambda: (forecast, baseline, learnt), **facts)

    @property
    def kind(self) -> str:
        return "backtest" if self.validation else "file" if self.file else "published"

    @property
    def unverified(self) -> bool:
        """Whether it was made elsewhere, and for all that we know after the election."""
        return not self.validation and not self.verified

    @property
    def marks(self) -> list[str]:
        """The words that go with its name, wherever it is shown."""
        if self.validation:
            return ["outdated"] if self.outdated else []
        return ["published" if self.verified else "unverified"]

    @cached_property
    def too_good(self) -> str | None:
        """Why an unverified forecast cannot be believed. A backtest is checked as it runs."""
        if not self.unverified:
            return None
        forecast, baseline, _ = self._loaded
        if reason := why_too_good(forecast, baseline):
            return reason
        # Honest years must not hide a copied one, which `--elections` could rank by itself.
        for year in forecast.elections:
            if reason := why_too_good(forecast.of_elections(year), baseline):
                return f"in {year}, {reason}"
        return None

    @property
    def exclusion(self) -> Exclusion | None:
        """What keeps it from being ranked or tested against any other entry."""
        if self.outdated:
            return Exclusion.OUTDATED
        return Exclusion.TOO_GOOD if self.too_good else None

    @property
    def family(self) -> str:
        """The name that its config has at every horizon and in either scheme."""
        return re.sub(r" (horizon|validation)=\S+", "", self.name)

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def forecast(self) -> Forecast:
        return self._loaded[0]

    @property
    def coefficients(self) -> pd.DataFrame:
        return self._loaded[2]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row of scores for each election and unit that has a result."""
        return score_rows(self._judged, [PATTERN, *self.extra])

    @cached_property
    def tally(self) -> Tally:
        if self.stored_tally:
            return self.stored_tally
        metrics, judged, baseline = [*BUILT_IN, *self.extra], self._judged, self._loaded[1]
        scores = score_columns(judged, [PATTERN, *self.extra])
        if baseline is None:
            return Tally.of_rows(metrics, scores, None)
        # The baseline is judged on this entry's targets, by this entry's results.
        place = {target: row for row, target in enumerate(_targets(baseline))}
        rows = [place.get(target, -1) for target in _targets(judged)]
        figures = (name for name in baseline.columns if name not in KEYS)
        table = {name: np.append(baseline[name], np.nan)[rows] for name in figures}
        table |= {name: judged[name] for name in (*KEYS, "actual")}
        theirs = Forecast(table, baseline.joint, self.races, check=False)
        return Tally.of_rows(metrics, scores, score_columns(theirs, [PATTERN, *self.extra]))

    def within(
        self,
        targets: Collection[Target] | None,
        metric: Metric = BUILT_IN[0],
        units: str = "states",
    ) -> "Entry":
        """The same entry with this metric, on these units and only these targets, if given."""
        known = self.stored_tally.metrics if self.stored_tally else [*BUILT_IN, *self.extra]
        if targets is None and metric in known and units == self.units:
            return self
        wanted = None if targets is None else frozenset(targets)
        if (asked := (wanted, metric, units)) not in self._parts:
            part, baseline, learnt = self._nation() if units == "nation" else self._loaded
            if wanted is not None:
                part = part.take(np.array([key in wanted for key in _targets(part)], bool))
            extra = (metric,) * (metric not in BUILT_IN)
            self._parts[asked] = replace(
                self,
                load=lambda: (part, baseline, learnt),
                stored_tally=None,
                extra=extra,
                units=units,
            )
        return self._parts[asked]

    def filled(self, targets: Collection[Target], filler: "Entry") -> "Entry":
        """With the filler's figures for these targets, wherever it has none of its own."""
        forecast, baseline, learnt = self._loaded
        own, theirs = (one.table.set_index(KEYS) for one in (forecast, filler.forecast))
        table = own.combine_first(
            theirs.loc[sorted(targets)].drop(columns="in_sample", errors="ignore")
        )
        if "own_actual" in table:
            table["own_actual"] = table["own_actual"].fillna(table["actual"])
        whole = Forecast(table.reset_index(), forecast.draws, self.races, check=False)
        return replace(self, load=lambda: (whole, baseline, learnt), stored_tally=None)

    def _nation(self) -> tuple[Forecast, Forecast | None, pd.DataFrame]:
        """Only the nation's rows are kept, since a board may hold thousands of entries."""

        def nation(whole: Forecast) -> Forecast:
            rows = whole.of_units("nation")
            columns = {name: rows[name] for name in rows.columns}
            return Forecast(columns, whole.draws, whole.races, check=False)

        forecast, baseline, learnt = self.load()
        return nation(forecast), None if baseline is None else nation(baseline), learnt

    @cached_property
    def _parts(self) -> dict[object, "Entry"]:
        return {}

    @cached_property
    def _loaded(self) -> tuple[Forecast, Forecast | None, pd.DataFrame]:
        return self.load()

    @property
    def _judged(self) -> Forecast:
        rows = self.forecast.of_units(self.units)
        return rows.take(~np.isnan(rows["actual"]))


def _targets(forecast: Forecast) -> Iterator[Target]:
    return zip(*(forecast[key].tolist() for key in KEYS), strict=True)


def check_units(units: str, targets: Collection[Target] | None, metric: Metric) -> None:
    check_choice("units", units, ("states", "nation"))
    if units == "nation" and targets is not None:
        raise UserError("--swing picks states, and --units nation scores none. Give one of them.")
    if units == "nation" and metric == PATTERN:
        raise UserError("The nation has no state pattern. Drop --units nation, or the --metric.")


def labels(entries: Sequence[Entry]) -> dict[Entry, str]:
    """Each entry's name, with its short id or its file where another has the same name."""
    named = Counter(entry.name for entry in entries)
    return {
        entry: f"{entry.name} ({entry.short_id or entry.file or entry.kind})"
        if named[entry.name] > 1
        else entry.name
        for entry in entries
    }


def of_models(entries: Sequence[Entry], models: str) -> list[Entry]:
    """Those of the models that text such as `a,b` names. A published forecast goes by its name."""
    known = dict.fromkeys(entry.model or entry.name for entry in entries)
    wanted = [models] if models in known else [name.strip() for name in models.split(",")]
    for name in wanted:
        check_choice("model", name, known)
    return [entry for entry in entries if (entry.model or entry.name) in wanted]


def current(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that no newer backtest of the same name, scheme and horizon supersedes."""
    keys = {e: (e.name, e.validation, e.horizon, e.races.office.name) for e in entries}
    newest = {keys[entry]: entry.started for entry in sorted(entries, key=lambda e: e.started)}
    return [e for e in entries if not e.validation or e.started == newest[keys[e]]]


def contenders(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that may be ranked: the current ones that nothing excludes."""
    return [entry for entry in current(entries) if not entry.exclusion]


def swing_states(data: Dataset, margin: float = SWING_MARGIN) -> set[Target]:
    """The states whose two-party margin in the election before was under `margin` points."""
    check_number("The margin of a swing state", margin, 0, 100)
    races = data.races
    before = races.lagged(races.grid(data.outcomes["actual"]), 1)
    cycles, units = np.nonzero((np.abs(2 * before - 100) < margin) & races.group("states"))
    return set(zip(races.elections[cycles].tolist(), races.units[units], strict=True))
