"""Entries by horizons: a board for each horizon, all on the same targets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.core.text import counted, listed
from ballotbench.leaderboard import fairness
from ballotbench.leaderboard.board import Board, Row
from ballotbench.leaderboard.entry import Entry, Target, check_units, contenders, current
from ballotbench.leaderboard.ranking import rank
from ballotbench.leaderboard.tally import ScoredRaces, count_targets
from ballotbench.leaderboard.targets import (
    check_elections,
    shared_targets,
    split_by_completeness,
    targets_of,
)
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import Metric, MetricLike, find_metric

_SUGGESTED_HORIZONS = (1, 30)
"""The horizons that the error message suggests running if there is no entry at all."""


@dataclass(frozen=True, eq=False)
class Horizons:
    """The leaderboards of several horizons, which together make a table of entries by horizons."""

    boards: Sequence[Board]
    """One board for each horizon, nearest to the election first."""
    notes: Sequence[str]

    @cached_property
    def rows(self) -> dict[str, dict[int, Row]]:
        """The table's cells: each config's ranked row at each horizon, by name and then horizon.

        The names are in the order in which the boards first have them.
        """
        rows: dict[str, dict[int, Row]] = defaultdict(dict)
        for board in self.boards:
            for row in board.ranked:
                name = _name_at_every_horizon(row)
                # Two runs with one name at one horizon must not overwrite each other.
                if board.horizon in rows.get(name, ()):
                    name = f"{row.label} ({row.entry.short_id or board.horizon})"
                rows[name][board.horizon] = row
        return dict(rows)

    @property
    def widest_board(self) -> Board:
        """The board with the most targets. One on which nothing can be ranked has fewer."""
        return max(self.boards, key=lambda board: board.n)

    @property
    def scope(self) -> str:
        """The sentence that says by what metric and on which targets the entries are ranked."""
        return self.widest_board.scope

    @property
    def leaders(self) -> str:
        """The sentence that names the best run at each horizon; empty if none has a rival."""
        days_by_leader = defaultdict(list)
        for board in self.boards:
            if len(board.ranked) > 1 or any(row.best_of > 1 for row in board.ranked):
                days_by_leader[board.ranked[0].entry.family].append(str(board.horizon))
        leaders = []
        for name, days in days_by_leader.items():
            unit = "day" if days == ["1"] else "days"
            leaders.append(f"{name} leads at {listed(days, len(days))} {unit}")
        return f"{'; '.join(leaders)}." if leaders else ""

    @property
    def table(self) -> pd.DataFrame:
        """The boards' metric, with a row for each name and a column for each horizon."""
        metric = self.boards[0].metric.name
        scores = []
        for row_by_horizon in self.rows.values():
            scores.append({horizon: row.metrics[metric] for horizon, row in row_by_horizon.items()})
        names = pd.Index(list(self.rows), name="name")
        horizons = pd.Index([board.horizon for board in self.boards], name="horizon")
        return pd.DataFrame(scores, index=names, columns=horizons, dtype=float)

    @property
    def caveats(self) -> list[str]:
        """The sentences under the table: its notes, who is unranked and why, and boards' caveats.

        The boards often repeat one another, so each of their caveats is given once.
        """
        names_by_reason = defaultdict(list)
        for board in self.boards:
            for row in board.unranked:
                names_by_reason[row.why_unranked].append(row.label)
        unranked = [
            f"{listed(names)}: not ranked, {why}." for why, names in names_by_reason.items()
        ]
        board_caveats = dict.fromkeys(caveat for board in self.boards for caveat in board.caveats)
        return [*self.notes, *unranked, *board_caveats]


def by_horizon(
    entries: Iterable[Entry],
    metric: MetricLike = "rmse",
    *,
    horizons: Collection[int] | None = None,
    validation: str = "loeo",
    elections: Any = None,
    targets: Collection[Target] | None = None,
    units: str = "states",
    common: bool = False,
    fold: bool = True,
    fill: Callable[[int], Entry] | None = None,
) -> Horizons:
    """Rank the entries at each of these horizons, or at all of theirs, on one set of races.

    A horizon is the number of days before the election. Every board has the same races, so that a
    change along a row is due to the horizon alone. They are those shared by the backtests that were
    run at several of the horizons, or with `common` by all entries. Any other entry is ranked if it
    has them all.

    `targets` limits the races to these (election, state) pairs. `fill` returns, for a horizon, the
    entry that lends its forecasts to partial ones. The other options are as in `ranking.rank`.
    """
    metric = find_metric(metric)
    check_units(units, targets, metric)
    entries = [entry for entry in current(list(entries)) if entry.validation in (None, validation)]
    horizons = _choose_horizons(horizons, entries, validation)
    entries = [entry for entry in entries if entry.horizon in horizons]
    races = entries[0].races

    # Find each entry's races. An excluded entry stays on its board, but does not affect the choice.
    tallies = {entry: entry.within(targets, metric, units).tally for entry in entries}
    requested_years = races.parse_elections(elections)
    check_elections(races, requested_years, tallies.values())
    competing = contenders(entries)
    complete_years, _ = split_by_completeness(competing)
    # By default only the complete elections count. If there are none, None lets all count.
    counted_years = requested_years or complete_years or None
    races_by_entry = {
        entry: tallies[entry].scored_races(metric.column, counted_years) for entry in competing
    }

    # Choose the races of every board.
    deciding = _entries_that_decide_targets(races_by_entry, common)
    shared_races = shared_targets(
        {entry: tallies[entry] for entry in deciding}, metric, counted_years
    )
    shared_years = {year for year, _ in shared_races}
    # Stored scores are means by election, so limiting a board to some years is cheap. Limiting it
    # to some states loads every forecast, so we do that only if an entry has extra states.
    races_in_years = (
        tallies[entry].scored_races(metric.column, shared_years) for entry in competing
    )
    if any(count_targets(scored_races) > len(shared_races) for scored_races in races_in_years):
        targets = shared_races

    # Rank each horizon.
    boards = []
    for horizon in horizons:
        filler = fill(horizon) if fill else None
        if not filler:
            _check_some_entry_covers(shared_races, races_by_entry, horizon)
        board = rank(
            [entry for entry in entries if entry.horizon == horizon],
            metric,
            validation=validation,
            horizon=horizon,
            elections=shared_years or None,
            targets=targets,
            units=units,
            fold=fold,
            fill=filler,
        )
        # The notes are made once for all the boards, below.
        boards.append(replace(board, notes=(), ties=_ties_at_horizon(board)))
    _check_same_results(boards, metric, targets, shared_years)

    notes = _dropped_elections_notes(races, races_by_entry, deciding, shared_years)
    return Horizons(boards, notes + _fairness_notes(boards, requested_years))


def _ties_at_horizon(board: Board) -> list[str]:
    """Return the board's notes on settings that make no difference, each with its horizon."""
    return [f"{note.removesuffix('.')} at {counted(board.horizon, 'day')}." for note in board.ties]


def _choose_horizons(
    requested: Collection[int] | None, entries: Sequence[Entry], validation: str
) -> list[int]:
    """Return the table's horizons in order: those requested, or else all that the entries have.

    If one has no entry, a UserError gives the command that would make some.
    """
    available = {entry.horizon for entry in entries}
    horizons = sorted(set(requested or available or _SUGGESTED_HORIZONS))
    missing_horizons = ",".join(str(horizon) for horizon in horizons if horizon not in available)
    if missing_horizons:
        settings = f"model=poll_average horizon={missing_horizons} validation={validation}"
        if entries and entries[0].races.office.name != DEFAULT_OFFICE:
            settings += f" office={entries[0].races.office}"
        raise UserError(
            f"No entry is at a horizon of {missing_horizons} days. Make some, as with "
            f"`ballotbench run -m {settings}`."
        )
    return horizons


def _entries_that_decide_targets(
    races_by_entry: Mapping[Entry, ScoredRaces], common: bool
) -> list[Entry]:
    """Return the entries whose shared races become those of the whole table of horizons.

    They are the backtests that were run at several horizons, since the table is there to follow
    those, and a one-off entry with few races should not shrink it. If there are none, all the
    backtests decide. With `common`, or with no backtest, every entry does.
    """
    backtests = [
        entry for entry, scored_races in races_by_entry.items() if entry.validation and scored_races
    ]
    if common or not backtests:
        return list(races_by_entry)
    runs_of_config = Counter(entry.family for entry in backtests)
    return [entry for entry in backtests if runs_of_config[entry.family] > 1] or backtests


def _check_some_entry_covers(
    required_races: set[Target], races_by_entry: Mapping[Entry, ScoredRaces], horizon: int
) -> None:
    """Raise a UserError if this horizon has entries, and none was scored on all these races.

    Its board would then be ranked on fewer races than the other horizons' boards.
    """
    races_at_horizon = [
        scored_races for entry, scored_races in races_by_entry.items() if entry.horizon == horizon
    ]
    if races_at_horizon and not any(
        required_races <= targets_of(scored_races) for scored_races in races_at_horizon
    ):
        raise UserError(
            f"No entry covers the others' races {counted(horizon, 'day')} before the "
            "election. Add --common, or leave that horizon out."
        )


def _check_same_results(
    boards: Sequence[Board],
    metric: Metric,
    targets: Collection[Target] | None,
    elections: Collection[int],
) -> None:
    """Raise a UserError unless the ranked entries of all boards were scored on the same results.

    Each board checks this only among its own entries. If the results were corrected between the
    runs of two horizons, that would look like an effect of the horizon.
    """
    distinct_race_sets = set()
    for board in boards:
        for row in board.ranked:
            # A filled row's entry has only some of the targets, so its races are bound to differ.
            if not row.filled:
                tally = row.entry.within(targets, metric, board.units).tally
                distinct_race_sets.add(tuple(tally.scored_races(metric.column, elections).items()))
    if len(distinct_race_sets) > 1:
        raise UserError("The horizons were scored against different results. Run them again.")


def _dropped_elections_notes(
    races: Races,
    races_by_entry: Mapping[Entry, ScoredRaces],
    deciding: Sequence[Entry],
    kept_years: set[int],
) -> list[str]:
    """Tell the reader which elections the table of horizons leaves out, and who lacks them.

    The table keeps only the races that the `deciding` entries share, so one entry with a short
    record removes elections for all.
    """
    dropped_years = {
        year for scored_races in races_by_entry.values() for year in scored_races
    } - kept_years
    if not dropped_years:
        return []
    entries_lacking_a_year = [
        entry
        for entry in deciding
        if races_by_entry[entry] and dropped_years - set(races_by_entry[entry])
    ]
    names = sorted({entry.family for entry in entries_lacking_a_year})
    return [
        f"Every column is on the same races, which leaves out {races.span(dropped_years)} "
        f"for the sake of {listed(names)}."
    ]


def _fairness_notes(boards: Sequence[Board], elections: Collection[int] | None) -> list[str]:
    """Say what the boards' runs left out, and how the ranked ones differ in data and training."""
    shown = {row.entry: row.label for board in boards for row in board.rows}
    ranked = {row.entry: _name_at_every_horizon(row) for board in boards for row in board.ranked}
    return fairness.left_out_notes(shown, elections) + fairness.uneven_board_notes(ranked, None)


def _name_at_every_horizon(row: Row) -> str:
    """Return the row's label without its horizon, so that one config's runs share a name.

    A folded sweep goes by its model, since its best config may be another at each horizon.
    """
    if row.best_of > 1:
        return f"{row.entry.model} [best of a sweep]"
    return row.label.replace(row.entry.name, row.entry.family, 1)
