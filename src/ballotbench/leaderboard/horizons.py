"""Entries by horizons: a board for each horizon, all on the same targets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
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
from ballotbench.leaderboard.tally import size
from ballotbench.leaderboard.targets import (
    by_completeness,
    check_elections,
    shared_targets,
    targets_of,
)
from ballotbench.scoring.metrics import MetricLike, find_metric


@dataclass(frozen=True, eq=False)
class Horizons:
    boards: Sequence[Board]
    """One for each horizon, nearest first."""
    notes: Sequence[str]

    @cached_property
    def rows(self) -> dict[str, dict[int, Row]]:
        """By name and horizon, the ranked rows, in the order of the first board that has each."""
        rows: dict[str, dict[int, Row]] = defaultdict(dict)
        for board in self.boards:
            for row in board.ranked:
                name = _name(row)
                if board.horizon in rows.get(name, ()):
                    name = f"{row.label} ({row.entry.short_id or board.horizon})"
                rows[name][board.horizon] = row
        return dict(rows)

    @property
    def scope(self) -> str:
        return max(self.boards, key=lambda board: board.n).scope

    @property
    def table(self) -> pd.DataFrame:
        """The metric, by name and horizon."""
        metric = self.boards[0].metric.name
        scores = [{h: row.metrics[metric] for h, row in own.items()} for own in self.rows.values()]
        horizons = pd.Index([board.horizon for board in self.boards], name="horizon")
        return pd.DataFrame(scores, pd.Index([*self.rows], name="name"), horizons, float)

    @property
    def caveats(self) -> list[str]:
        absent = defaultdict(list)
        for board in self.boards:
            for row in board.unranked:
                absent[row.reason].append(row.label)
        return [
            *self.notes,
            *(f"{listed(names)}: not ranked, {reason}." for reason, names in absent.items()),
            *dict.fromkeys(line for board in self.boards for line in board.caveats),
        ]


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
    """Rank at these horizons, or at all. `fill` gives a horizon's filler; the rest is as `rank`.

    The targets are those shared by the backtests that were run at several of the horizons, or
    with `common` by all entries. Any other entry is ranked if it covers them.
    """
    check_units(units, targets, chosen := find_metric(metric))
    entries = [entry for entry in current([*entries]) if entry.validation in (None, validation)]
    known = sorted({entry.horizon for entry in entries})
    horizons = sorted(set(horizons or known or [1, 30]))
    if lacking := ",".join(str(horizon) for horizon in horizons if horizon not in known):
        office = "".join(
            f" office={e.races.office.name}" for e in entries[:1] if not e.races.national
        )
        raise UserError(
            f"No entry is at a horizon of {lacking} days. Make some, as with "
            f"`ballotbench run -m model=poll_average horizon={lacking} "
            f"validation={validation}{office}`."
        )
    entries = [entry for entry in entries if entry.horizon in horizons]
    races = entries[0].races
    tallies = {entry: entry.within(targets, chosen, units).tally for entry in entries}
    check_elections(races, asked := races.parse_elections(elections), tallies.values())
    # An excluded entry stays on its horizon's board, but has no say in the targets.
    competing = contenders(entries)
    tallies = {entry: tallies[entry] for entry in competing}
    elections = asked or by_completeness(competing)[0] or None
    covers = {entry: tally.cover(chosen.column, elections) for entry, tally in tallies.items()}

    backtests = [entry for entry in competing if entry.validation and covers[entry]]
    runs = Counter(entry.family for entry in backtests)
    deciding = [entry for entry in backtests if runs[entry.family] > 1] or backtests
    deciding = competing if common or not deciding else deciding
    shared = shared_targets({entry: tallies[entry] for entry in deciding}, chosen, elections)
    years, notes = {year for year, _ in shared}, []
    if fewer := {year for cover in covers.values() for year in cover} - years:
        names = sorted({e.family for e in deciding if covers[e] and fewer - covers[e].keys()})
        notes.append(
            f"Every column is on the same targets, which leaves out {races.span(fewer)} "
            f"for the sake of {listed(names)}."
        )
    # Dropping whole elections needs no rows; dropping states does.
    if any(size(tally.cover(chosen.column, years)) > len(shared) for tally in tallies.values()):
        targets = shared
    options: Any = {"validation": validation, "targets": targets, "units": units, "fold": fold}
    boards = []
    for horizon in horizons:
        here = [entry for entry in entries if entry.horizon == horizon]
        filler = fill(horizon) if fill else None
        gaps = [shared - targets_of(covers[entry]) for entry in here if entry in covers]
        if gaps and all(gaps) and not filler:
            raise UserError(
                f"No entry covers the others' targets {counted(horizon, 'day')} before the "
                "election. Add --common, or leave that horizon out."
            )
        board = rank(here, chosen, horizon=horizon, elections=years or None, fill=filler, **options)
        boards.append(replace(board, notes=()))
    ranked = [row for board in boards for row in board.ranked]
    whole = (row.entry.within(targets, chosen, units) for row in ranked if not row.filled)
    if len({tuple(entry.tally.cover(chosen.column, years).items()) for entry in whole}) > 1:
        raise UserError("The horizons were scored against different results. Run them again.")
    shown = {row.entry: row.label for board in boards for row in board.rows}
    notes += fairness.left_out(shown, asked)
    notes += fairness.among_many({row.entry: _name(row) for row in ranked}, None)
    return Horizons(boards, notes)


def _name(row: Row) -> str:
    """A folded sweep's best config may be another at each horizon."""
    return (
        f"{row.entry.model} [best of a sweep]"
        if row.best_of > 1
        else row.label.replace(row.entry.name, row.entry.family, 1)
    )
