"""A backtest or a published forecast, as an entry on a leaderboard."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.errors import UserError, check_choice, check_number
from ballotbench.data.dataset import Dataset
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import Origin
from ballotbench.leaderboard.reasons import Cause
from ballotbench.leaderboard.tally import Tally
from ballotbench.leaderboard.ties import family_name
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import BUILT_IN, PATTERN, Metric, score_columns, score_rows
from ballotbench.scoring.nation import default_units
from ballotbench.scoring.too_good import why_too_good

KEYS = ["election", "unit"]
SWING_MARGIN = 5.0
"""A swing state's two-party margin in the election before was under this many points."""

Target = tuple[int, str]
"""An election and a unit, such as (2020, "PA")."""
Contents = tuple[Forecast, Forecast | None, pd.DataFrame]
"""An entry's forecast, its baseline if it has one, and its model's coefficients."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A forecast to rank, with what is known of how it was made. `Entry.of` makes one."""

    name: str
    races: Races = field(repr=False)
    load: Callable[[], Contents] = field(repr=False)
    """It is called only when the contents are needed, since a board may hold thousands of runs."""
    validation: str | None = None
    """`loeo` or `forward`; None for a forecast made elsewhere, which may join either board."""
    horizon: int = 1
    model: str | None = None
    """The model's name, by which the many configs of a sweep fold to one row."""
    id: str = ""
    params: Mapping[str, str] = field(default_factory=dict, repr=False)
    notes: Sequence[str] = ()
    stored_tally: Tally | None = field(default=None, repr=False)
    """The scores that a run has stored, with which it is ranked without loading its forecast."""
    stored_national_tally: Callable[[], Tally | None] = field(default=lambda: None, repr=False)
    """It returns the same for the national forecast. Few boards ask for it."""
    started: float = 0
    """When it was run. A later backtest of the same name, scheme and horizon supersedes it."""
    problem: Callable[[], str | None] = lambda: None
    """It returns why the forecast cannot be loaded, or None if it can."""
    extra: tuple[Metric, ...] = ()
    """The metrics that it is scored on besides the built-in ones."""
    national: bool = False
    """Whether it forecasts the nation alone."""
    units: str = "states"
    """Whether its scores are those of the `states` or of the `nation`. `within` changes this."""
    origin: Origin = field(default_factory=Origin, repr=False)
    based_on: str = ""
    """What a backtest's model uses, such as "polls, markets"."""
    left_out: Mapping[str, Sequence[int]] = field(default_factory=dict, repr=False)
    """The elections that it could not forecast, by reason."""
    overrides: Sequence[str] = ()
    """The command-line settings that made a stored run."""
    file: str | None = None
    """The path that it was read from, if it is a user's file that is not stored."""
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
        """Make an entry from a forecast that holds its results. `facts` sets the other fields.

        The entry's skill is measured against `baseline`.
        """
        contents = (forecast, baseline, pd.DataFrame() if coefficients is None else coefficients)
        facts["national"] = default_units(forecast) == "nation"
        return cls(name, forecast.races, lambda: contents, **facts)

    @property
    def kind(self) -> str:
        """`backtest`, `file` for a user's file that is not stored, or else `published`."""
        if self.validation:
            return "backtest"
        return "file" if self.file else "published"

    @property
    def unverified(self) -> bool:
        """Whether it was made elsewhere, and for all that we know after the election."""
        return not self.validation and not self.verified

    @property
    def known_to_be_live(self) -> bool | None:
        """Whether a forecast made elsewhere is verified. It is None for a backtest."""
        return None if self.validation else self.verified

    @property
    def marks(self) -> list[str]:
        """The words that go with its name wherever it is shown, such as "outdated"."""
        if self.validation:
            return ["outdated"] if self.outdated else []
        return ["published" if self.verified else "unverified"]

    @cached_property
    def too_good(self) -> str | None:
        """Why an unverified forecast is too good to be believed, or None if it is plausible.

        A backtest is not checked here, since it was checked as it ran.
        """
        if not self.unverified:
            return None
        forecast, baseline, _ = self._contents
        return why_too_good(forecast, baseline) or _why_one_election_too_good(forecast, baseline)

    @property
    def exclusion(self) -> Cause | None:
        """What keeps the entry from being ranked or tested against any other, if anything."""
        if self.outdated:
            return Cause.OUTDATED
        return Cause.TOO_GOOD if self.too_good else None

    @property
    def family(self) -> str:
        """Its name without any horizon or scheme, which all runs of its config have in common."""
        return family_name(self.name)

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def forecast(self) -> Forecast:
        forecast, _, _ = self._contents
        return forecast

    @property
    def coefficients(self) -> pd.DataFrame:
        _, _, coefficients = self._contents
        return coefficients

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row of scores for each election and unit that has a result."""
        return score_rows(self._rows_with_results(), [PATTERN, *self.extra])

    @cached_property
    def tally(self) -> Tally:
        """The mean scores by election, of the entry and of the poll average on the same races.

        They are all that ranking needs. A stored run has them ready, so its forecast is not loaded.
        """
        if self.stored_tally:
            return self.stored_tally
        _, baseline, _ = self._contents
        rows = self._rows_with_results()
        added_metrics = [PATTERN, *self.extra]
        baseline_scores = None
        if baseline is not None:
            baseline_scores = score_columns(_aligned(baseline, rows, self.races), added_metrics)
        scores = score_columns(rows, added_metrics)
        return Tally.of_rows([*BUILT_IN, *self.extra], scores, baseline_scores)

    def within(
        self,
        targets: Collection[Target] | None,
        metric: Metric = BUILT_IN[0],
        units: str = "states",
    ) -> "Entry":
        """Return this entry as one board needs it: limited to some races, and scored on a metric.

        `targets` are the (election, state) pairs to keep, and None keeps all. `units` says whether
        the `states` or the `nation` are scored. The entry itself is returned if it already has
        those scores, so that its forecast need not be loaded.
        """
        metrics = self.stored_tally.metrics if self.stored_tally else [*BUILT_IN, *self.extra]
        if targets is None and metric in metrics and units == self.units:
            return self
        targets = None if targets is None else frozenset(targets)
        request = (targets, metric, units)
        if request not in self._narrowed_copies:
            self._narrowed_copies[request] = self._narrowed(targets, metric, units)
        return self._narrowed_copies[request]

    def filled(self, targets: Collection[Target], filler: "Entry") -> "Entry":
        """Return a copy that takes another entry's forecasts, the filler's, for these races.

        This serves `--fill`, which completes a partial entry so that it can be ranked. `targets`
        are the (election, state) pairs to borrow. Any figure that the entry has itself is kept.
        """
        forecast, baseline, coefficients = self._contents
        borrowed = filler.forecast.table.set_index(KEYS).loc[sorted(targets)]
        # The filler's fit to its training data says nothing of this entry's.
        borrowed = borrowed.drop(columns="in_sample", errors="ignore")
        table = forecast.table.set_index(KEYS).combine_first(borrowed)
        if "own_actual" in table:
            # `own_actual` is the result on the entry's own basis, such as a share of all votes. The
            # borrowed rows are shares of the two-party vote, so theirs is `actual`.
            table["own_actual"] = table["own_actual"].fillna(table["actual"])
        completed = Forecast(table.reset_index(), forecast.draws, self.races, check=False)
        return self._holding((completed, baseline, coefficients))

    def _narrowed(self, targets: Collection[Target] | None, metric: Metric, units: str) -> "Entry":
        """Return a copy that holds only these races, and is scored on this metric too.

        `targets` are (election, state) pairs, or None for all, and `units` is `states` or `nation`.
        """
        extra = () if metric in BUILT_IN else (metric,)
        if units == "nation":
            stored_tally = None if extra else self.stored_national_tally()
            return replace(
                self, load=self._load_nation, stored_tally=stored_tally, extra=extra, units=units
            )
        forecast, baseline, coefficients = self._contents
        if targets is not None:
            is_wanted = [target in targets for target in _row_targets(forecast)]
            forecast = forecast.take(np.array(is_wanted, bool))
        return replace(self._holding((forecast, baseline, coefficients)), extra=extra, units=units)

    def _holding(self, contents: Contents) -> "Entry":
        """Return a copy with other contents, and so without the scores that were stored."""
        return replace(
            self, load=lambda: contents, stored_tally=None, stored_national_tally=lambda: None
        )

    def _load_nation(self) -> Contents:
        """Load the national rows. The rest is not kept, since a board may hold thousands."""
        forecast, baseline, coefficients = self.load()
        baseline = None if baseline is None else _nation_alone(baseline)
        return _nation_alone(forecast), baseline, coefficients

    @cached_property
    def _narrowed_copies(self) -> dict[object, "Entry"]:
        """What `within` has returned, by its arguments, so that no copy is scored twice."""
        return {}

    @cached_property
    def _contents(self) -> Contents:
        return self.load()

    def _rows_with_results(self) -> Forecast:
        """Return the rows of the forecast that can be scored: those of its units with a result."""
        rows = self.forecast.of_units(self.units)
        return rows.take(~np.isnan(rows["actual"]))


def _why_one_election_too_good(forecast: Forecast, baseline: Forecast | None) -> str | None:
    """Return why some election's forecast is too accurate to predate the results, or None.

    Ordinary years must not hide one that was copied from the results, which `--elections` could
    rank by itself. `why_too_good` checks the states' vote shares year by year, but probabilities
    and the national share only over all years together. So a forecast that has those is passed to
    it again, one election at a time.
    """
    has_more_than_shares = "probabilities" in forecast.kinds or len(forecast.of_units("nation")) > 0
    if len(forecast.elections) < 2 or not has_more_than_shares:
        return None
    for year in forecast.elections:
        if reason := why_too_good(forecast.of_elections(year), baseline):
            return f"in {year}, {reason}"
    return None


def _row_targets(forecast: Forecast) -> list[Target]:
    """Return the election and the unit of each row of the forecast."""
    return list(zip(forecast["election"].tolist(), forecast["unit"].tolist(), strict=True))


def _aligned(baseline: Forecast, rows: Forecast, races: Races) -> Forecast:
    """Return the baseline's forecast for each of these rows, beside those rows' results.

    The baseline is then judged on the same targets and results. It is NaN for a target it lacks.
    """
    position_of = {target: position for position, target in enumerate(_row_targets(baseline))}
    # A position of -1 picks the NaN that is appended to each column.
    positions = [position_of.get(target, -1) for target in _row_targets(rows)]
    columns = {
        name: np.append(baseline[name], np.nan)[positions]
        for name in baseline.columns
        if name not in KEYS
    }
    columns |= {name: rows[name] for name in (*KEYS, "actual")}
    return Forecast(columns, baseline.joint, races, check=False)


def _nation_alone(forecast: Forecast) -> Forecast:
    """Return a copy of the forecast's national rows that keeps none of the others in memory."""
    rows = forecast.of_units("nation")
    columns = {name: rows[name] for name in rows.columns}
    return Forecast(columns, forecast.draws, forecast.races, check=False)


def check_units(units: str, targets: Collection[Target] | None, metric: Metric) -> None:
    """Raise a UserError for unknown units, or if the nation is asked for with a state option."""
    check_choice("units", units, ("states", "nation"))
    if units == "nation" and targets is not None:
        raise UserError("--swing picks states, and --units nation scores none. Give one of them.")
    if units == "nation" and metric == PATTERN:
        raise UserError("The nation has no state pattern. Drop --units nation, or the --metric.")


def labels(entries: Sequence[Entry]) -> dict[Entry, str]:
    """Return each entry's name, with its short id or its file where another has the same name."""
    entries_named = Counter(entry.name for entry in entries)
    label_of = {}
    for entry in entries:
        label_of[entry] = entry.name
        if entries_named[entry.name] > 1:
            label_of[entry] += f" ({entry.short_id or entry.file or entry.kind})"
    return label_of


def of_models(entries: Sequence[Entry], models: str) -> list[Entry]:
    """Return the entries of the models that are named in text such as `a,b`.

    A forecast that was made elsewhere has no model, and goes by its name, which may hold a comma.
    """
    known_names = dict.fromkeys(entry.model or entry.name for entry in entries)
    if models in known_names:
        requested_names = [models]
    else:
        requested_names = [name.strip() for name in models.split(",")]
    for name in requested_names:
        check_choice("model", name, known_names)
    return [entry for entry in entries if (entry.model or entry.name) in requested_names]


def current(entries: Sequence[Entry]) -> list[Entry]:
    """Drop each backtest that has a newer one of the same name, scheme, horizon and office.

    Running a config again thus replaces its row, and does not add a rival. Forecasts that were made
    elsewhere are all kept.
    """

    def identity(entry: Entry) -> tuple[object, ...]:
        return entry.name, entry.validation, entry.horizon, entry.races.office.name

    oldest_first = sorted(entries, key=lambda entry: entry.started)
    # Later runs overwrite earlier ones in this dict, which leaves the time of the newest.
    time_of_latest = {identity(entry): entry.started for entry in oldest_first}
    return [
        entry
        for entry in entries
        if not entry.validation or entry.started == time_of_latest[identity(entry)]
    ]


def contenders(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries that may be ranked: not superseded, outdated or too good to be true."""
    return [entry for entry in current(entries) if not entry.exclusion]


def swing_states(data: Dataset, margin: float = SWING_MARGIN) -> set[Target]:
    """Return the (election, state) pairs whose previous race was won by under `margin` points.

    The previous race is used, and not the one that is scored, so that the choice of states does not
    depend on the results. The margin is in the two-party vote.
    """
    check_number("The margin of a swing state", margin, 0, 100)
    races = data.races
    previous_share = races.lagged(races.grid(data.outcomes["actual"]), 1)  # (elections, units)
    # The margin is share - (100 - share).
    previous_margin = np.abs(2 * previous_share - 100)
    # `group("states")` is a mask that leaves out the districts and the nation.
    rows, columns = np.nonzero((previous_margin < margin) & races.group("states"))
    return set(zip(races.elections[rows].tolist(), races.units[columns], strict=True))
