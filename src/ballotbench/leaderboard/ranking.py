"""Rank the entries that were scored on the same targets, and say why the others are not."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ballotbench.core.errors import UserError
from ballotbench.leaderboard import fairness
from ballotbench.leaderboard.board import Board, Part, Row, flags
from ballotbench.leaderboard.entry import Entry, Target, check_units, current, labels
from ballotbench.leaderboard.exclusion import Exclusion
from ballotbench.leaderboard.line import draw_line
from ballotbench.leaderboard.paired import ROUNDING
from ballotbench.leaderboard.skill import reference, skills
from ballotbench.leaderboard.tally import ANY_SCORE, Cover, Tally, Yearly, size, sizes
from ballotbench.leaderboard.targets import (
    by_completeness,
    check_elections,
    shared_targets,
    shortfall,
    targets_of,
    widest_cover,
)
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.scoring.metrics import IN_SAMPLE, PATTERN, Metric, MetricLike, find_metric

UNFOLDED = 10
"""Up to this many configs of one model keep a row each."""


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
    fill: Entry | None = None,
) -> Board:
    """The board of one scheme and horizon, on the widest set of targets that any entry covers.

    `elections` and `targets` (such as `swing_states`) narrow that set, and `common` narrows it
    to what every entry covers. `fold` leaves only the best row of a large sweep.
    An entry with an `Exclusion` has no rank, and no say in the targets. Incomplete elections
    count only if `elections` names them.
    With `units="nation"` the targets are the national results. `fill` lends its
    forecasts to each entry that has some of the targets and lacks others.
    """
    check_units(units, targets, chosen := find_metric(metric))
    here: list[Entry] = []
    elsewhere: list[Entry] = []
    for entry in entries:
        belongs = entry.validation in (None, validation) and entry.horizon == horizon
        (here if belongs else elsewhere).append(entry)
    races = here[0].races if here else PRESIDENTIAL_CALENDAR
    for entry in (entry for entry in here if entry.races.office.name != races.office.name):
        raise UserError(f"{entry.name} is for another office than {here[0].name}. Rank it apart.")
    if units == "nation" and not races.national:
        raise UserError(
            f"The races for {races.office.name} add up to no national vote. Drop --units."
        )
    elections = races.parse_elections(elections)
    scored = {entry: entry.within(targets, chosen, units) for entry in here}
    check_elections(races, elections, [one.tally for one in scored.values()])
    excluded = _exclusions(here)
    contenders, asked = dict.fromkeys(e for e in here if e not in excluded), elections
    incomplete: list[int] = []
    if elections is None:
        complete, partial = by_completeness(contenders)
        if complete and partial:
            elections, incomplete = complete, partial
    filled = {}
    if fill:
        filler = fill.within(targets, chosen, units)
        filled = _gaps({e: scored[e].tally for e in contenders}, filler, chosen, elections)
        scored |= {entry: scored[entry].filled(gaps, filler) for entry, gaps in filled.items()}
    tallies = {entry: one.tally for entry, one in scored.items()}
    if common and (
        shared := shared_targets({e: tallies[e] for e in contenders}, chosen, elections)
    ):
        elections = {year for year, _ in shared}
        for entry, tally in tallies.items():
            # Dropping whole elections needs no rows; dropping states does.
            if size(tally.cover(ANY_SCORE, elections)) > len(shared):
                tallies[entry] = scored[entry].within(shared, chosen, units).tally
    covers = {entry: tally.cover(chosen.column, elections) for entry, tally in tallies.items()}

    widest = widest_cover({entry: covers[entry] for entry in contenders})
    able = {entry: tallies[entry] for entry in contenders if widest and covers[entry] == widest}
    base = reference(able, chosen, widest)
    # Skill comes with a test against the baseline.
    tested = {entry: cover for entry, cover in covers.items() if not entry.exclusion}
    rows, skill = [], skills(tallies, tested, chosen, base)
    for entry, label in labels(here).items():
        tally, cover = tallies[entry], covers[entry]
        # One that lacks this metric still shows the scores that it has.
        shown = cover or tally.cover(ANY_SCORE, elections)
        reason: str | None = f"has no {chosen.name}"
        if cover or (widest and not shown):
            reason = shortfall(races, cover, widest)
        if entry.national and units == "states":
            command = f"ballotbench leaderboard {flags(validation, horizon, 'nation')}"
            reason = f"forecasts only the nation: `{command}` ranks it"
        elif units == "nation" and not tally.cover(ANY_SCORE, None):
            reason = "has no national forecast"
        if exclusion := excluded.get(entry):
            reason = exclusion.value
        facts: dict[str, Any] = {"reason": reason, "exclusion": exclusion}
        facts["lacks_metric"] = reason == f"has no {chosen.name}"
        facts |= skill.get(entry, {}) | {"filled": len(filled.get(entry, ()))}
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
    rows = ranked + unranked
    notes = fairness.left_out({r.entry: r.label for r in rows if r.entry in contenders}, asked)
    notes += fairness.among_many({row.entry: row.label for row in ranked}, base)
    setting = chosen, races, validation, horizon, list(widest), size(widest), rows, elsewhere
    return Board(*setting, incomplete, units, pattern, notes, fill.name if fill else None)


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
        boards.append(replace(board, rows=rows, election=year))
    return boards


def _exclusions(entries: Sequence[Entry]) -> dict[Entry, Exclusion]:
    newest, excluded = set(current(entries)), {}
    for entry in entries:
        if entry not in newest:
            excluded[entry] = Exclusion.SUPERSEDED
        elif entry.exclusion:
            excluded[entry] = entry.exclusion
    return excluded


def _gaps(
    tallies: Mapping[Entry, Tally], filler: Entry, metric: Metric, elections: Collection[int] | None
) -> dict[Entry, set[Target]]:
    """The targets that the filler can lend to each entry that has some others of its own."""
    if metric == IN_SAMPLE or not filler.tally.cover(metric.column, None):
        raise UserError(f"{filler.name} has no {metric.name} to lend. Choose another --fill.")
    covers = {entry: tally.cover(metric.column, elections) for entry, tally in tallies.items()}
    offered = targets_of(filler.tally.cover(metric.column, widest_cover(covers)))
    own = {entry: targets_of(cover) for entry, cover in covers.items()}
    return {entry: offered - has for entry, has in own.items() if offered & has and offered - has}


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
