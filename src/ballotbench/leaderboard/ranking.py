"""Rank the entries that were scored on the same targets, and say why the others are not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ballotbench.core.errors import UserError
from ballotbench.core.president import PRESIDENT
from ballotbench.core.races import Races
from ballotbench.leaderboard.board import Board, Part, Row, flags
from ballotbench.leaderboard.entry import Entry, Target, check_units, current, labels
from ballotbench.leaderboard.line import draw_line
from ballotbench.leaderboard.paired import ROUNDING, gap
from ballotbench.leaderboard.tally import ANY_SCORE, Cover, Tally, Yearly, size, sizes
from ballotbench.scoring.metrics import PATTERN, Metric, MetricLike, find_metric

UNFOLDED = 10
"""Up to this many configs of one model keep a row each."""
_SKILL = ("skill", "skill_low", "skill_high")
SUPERSEDED = "superseded by a newer run of this name"


def rank(
    entries: Iterable[Entry],
    metric: MetricLike = "rmse",
    *,
    validation: str = "loeo",
    horizon: int = 1,
    elections: Any = None,
    targets: Collection[Target] | None = None,
    units: str = "states",
    common: bool = False,
    fold: bool = True,
) -> Board:
    """The board of one scheme and horizon, on the widest set of targets that any entry covers.

    `elections` and `targets` (such as `swing_states`) narrow that set, and `common` narrows it
    to what every entry covers. `fold` leaves only the best row of a large sweep.
    Superseded runs have no rank, and incomplete elections count only if `elections` names them.
    With `units="nation"` the targets are the national results.
    """
    check_units(units, targets, chosen := find_metric(metric))
    here: list[Entry] = []
    elsewhere: list[Entry] = []
    for entry in entries:
        belongs = entry.validation in (None, validation) and entry.horizon == horizon
        (here if belongs else elsewhere).append(entry)
    races = here[0].races if here else PRESIDENT
    for entry in (entry for entry in here if entry.races.office != races.office):
        raise UserError(f"{entry.name} is for another office than {here[0].name}. Rank it apart.")
    elections = races.parse_elections(elections)
    tallies = {entry: entry.within(targets, chosen, units).tally for entry in here}
    _check_elections(races, elections, tallies.values())
    contenders = {entry: tallies[entry] for entry in current(here)}
    incomplete: list[int] = []
    if elections is None:
        complete, partial = _by_completeness(contenders)
        if complete and partial:
            elections, incomplete = complete, partial
    if common and (shared := _shared(contenders, chosen, elections)):
        elections = {year for year, _ in shared}
        for entry, tally in tallies.items():
            # Dropping whole elections needs no rows; dropping states does.
            if size(tally.cover(ANY_SCORE, elections)) > len(shared):
                tallies[entry] = entry.within(shared, chosen, units).tally
    covers = {entry: tally.cover(chosen.column, elections) for entry, tally in tallies.items()}

    widest = _widest({entry: covers[entry] for entry in contenders})
    rows, skills = [], _skills(tallies, covers, chosen)
    for entry, label in labels(here).items():
        tally, cover = tallies[entry], covers[entry]
        # One that lacks this metric still shows the scores that it has.
        shown = cover or tally.cover(ANY_SCORE, elections)
        reason: str | None = f"has no {chosen.name}"
        if cover or (widest and not shown):
            reason = _reason(races, cover, widest)
        if entry.national and units == "states":
            command = f"ballotbench leaderboard {flags(validation, horizon, 'nation')}"
            reason = f"forecasts only the nation: `{command}` ranks it"
        elif units == "nation" and not tally.cover(ANY_SCORE, None):
            reason = "has no national forecast"
        reason = reason if entry in contenders else SUPERSEDED
        facts: dict[str, Any] = skills.get(entry, {}) | {"reason": reason}
        rows.append(Row(entry, label, list(shown), tally.values(shown), **facts))

    contest = [row for row in rows if not row.reason]
    ranked = _ranked(contest, tallies, chosen, widest, fold)
    pattern = None
    if chosen.name == "rmse" and units == "states" and len(widest) > 1 and len(ranked) > 1:
        by_pattern = _ranked(contest, tallies, PATTERN, widest, fold)
        pattern = Part(by_pattern[0].label, sum(not row.tied_with_leader for row in by_pattern))
    unranked = sorted((row for row in rows if row.reason), key=lambda r: _order(r, chosen))
    unranked = _folded(unranked) if fold else unranked
    unranked.sort(key=lambda row: (-size(covers[row.entry]), row.reason))
    setting = chosen, races, validation, horizon
    rows = ranked + unranked
    return Board(*setting, list(widest), size(widest), rows, elsewhere, incomplete, units, pattern)


def rank_each_election(
    entries: Sequence[Entry], metric: MetricLike = "rmse", **options: Any
) -> list[Board]:
    """A board for each election that has a published forecast, of the entries that cover it."""
    targets, horizon = options.get("targets"), options.get("horizon", 1)
    published = [e for e in entries if e.kind == "published" and e.horizon == horizon]
    check_units(units := options.get("units", "states"), targets, find_metric(metric))
    tallies = [entry.within(targets, units=units).tally for entry in published]
    boards = []
    for year in sorted({year for tally in tallies for year in tally.elections}):
        options["elections"] = [year]
        board = rank(entries, metric, **options)
        rows = [r for r in board.rows if r.elections or (r.entry.national and units == "states")]
        boards.append(replace(board, rows=rows))
    return boards


def _check_elections(
    races: Races, elections: Collection[int] | None, tallies: Collection[Tally]
) -> None:
    if elections is None or not (known := {year for one in tallies for year in one.elections}):
        return
    for year in elections:
        if year not in known:
            raise UserError(
                f"No entry on this board has a score for {year}. "
                f"Choose from the elections of {races.span(known)}."
            )


def _by_completeness(entries: Iterable[Entry]) -> tuple[list[int], list[int]]:
    """The elections in which some entry is scored on every state, and the other elections."""
    scored = {
        (year, targets.units >= entry.races.targets[year])
        for entry in entries
        for year, targets in entry.tally.targets[ANY_SCORE].items()
    }
    complete = {year for year, whole in scored if whole}
    return sorted(complete), sorted({year for year, _ in scored} - complete)


def _widest(covers: Mapping[Entry, Cover]) -> Cover:
    """Between equally wide ones, that of the most entries, and then of the first backtest."""
    backtests_first = sorted(covers, key=lambda entry: entry.validation is None)
    counted = Counter(tuple(covers[entry].items()) for entry in backtests_first)
    return dict(max(counted, key=lambda one: (size(dict(one)), counted[one]), default=()))


def _shared(
    tallies: Mapping[Entry, Tally], metric: Metric, elections: Collection[int] | None
) -> set[Target]:
    """The targets of every entry that has any."""
    distinct = {
        tuple(cover.items()): entry
        for entry, tally in tallies.items()
        if (cover := tally.cover(metric.column, elections))
    }
    shared: set[Target] | None = None
    for cover_items, entry in distinct.items():
        own = {(year, unit) for year, targets in cover_items for unit in targets.units}
        shared = own if shared is None else shared & own
        if not shared:
            raise UserError(
                f"The entries have no target in common: {entry.name} covers "
                f"{entry.races.span(dict(cover_items))}. Choose elections or models instead."
            )
    return shared or set()


def _reason(races: Races, cover: Cover, widest: Cover) -> str | None:
    if cover and cover == widest:
        return None
    both = [year for year in cover if year in widest]
    if stale := [y for y in both if cover[y].units == widest[y].units and cover[y] != widest[y]]:
        return f"scored against different results in {races.span(stale)}"
    covered = sum(len(cover[year].units & widest[year].units) for year in both)
    others = f", and {size(cover) - covered:,} others" if size(cover) > covered else ""
    years = f" ({races.span(cover)})" if cover and cover.keys() != widest.keys() else ""
    return f"covers {covered:,} of {size(widest):,} targets{others}{years}"


def _skills(
    tallies: Mapping[Entry, Tally], covers: Mapping[Entry, Cover], metric: Metric
) -> dict[Entry, dict[str, Any]]:
    """Each entry's skill with its interval. Those with the same targets are tested at once."""
    alike, skills = defaultdict(list), {}
    for entry, cover in covers.items():
        if cover:
            alike[tuple(cover.items())].append(entry)
    for entries in alike.values():
        cover = covers[entries[0]]
        own, baseline = zip(*(tallies[entry].of(metric, cover) for entry in entries), strict=True)
        found = gap(metric, Yearly.stacked(own), Yearly.stacked(baseline), sizes(cover))
        for place, entry in enumerate(entries):
            skills[entry] = {name: getattr(found, name)[place].item() for name in _SKILL}
    return skills


def _order(row: Row, metric: Metric) -> tuple[float, str]:
    loss = metric.loss(row.metrics[metric.name])
    return np.inf if np.isnan(loss) else loss, row.label


def _ranked(
    rows: Sequence[Row], tallies: Mapping[Entry, Tally], metric: Metric, cover: Cover, fold: bool
) -> list[Row]:
    if not rows:
        return []
    rows = sorted(rows, key=lambda row: _order(row, metric))
    yearly = Yearly.stacked(tallies[row.entry].of(metric, cover)[0] for row in rows)
    # Folded configs are tested too: any of them could have been the one shown.
    above, p_values = draw_line(metric, yearly, sizes(cover))
    order = {row.entry: place for place, row in enumerate(rows)}

    shown = _folded(rows) if fold else rows
    kept = [order[row.entry] for row in shown]
    losses = metric.loss(metric.value(yearly.means[kept]))
    won = (losses <= np.fmin.reduce(losses) + ROUNDING).sum(axis=1).tolist()
    overall = np.array([_order(row, metric)[0] for row in shown])
    places = (np.searchsorted(overall, overall - ROUNDING) + 1).tolist()
    return [
        replace(row, rank=place, won=wins, tied_with_leader=i < above, p_value=float(p_values[i]))
        for row, place, wins, i in zip(shown, places, won, kept, strict=True)
    ]


def _folded(rows: Sequence[Row]) -> list[Row]:
    """Of rows in order, only the first of each large sweep."""
    sweeps = defaultdict(list)
    for row in rows:
        sweeps[row.entry.model, row.reason].append(row)
    kept = []
    for row in rows:
        sweep = sweeps[row.entry.model, row.reason]
        if row.entry.model is None or len(sweep) <= UNFOLDED:
            kept.append(row)
        elif row is sweep[0]:
            kept.append(replace(row, best_of=len(sweep)))
    return kept
