"""Rank the entries that were scored on the same targets, and say why the others are not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ballotbench.data.elections import year_list
from ballotbench.errors import UserError
from ballotbench.leaderboard.board import Board, Row
from ballotbench.leaderboard.entry import Entry, Target, labels
from ballotbench.leaderboard.metrics import Metric, find_metric
from ballotbench.leaderboard.paired import ROUNDING, gap, told_apart
from ballotbench.leaderboard.tally import Tally, Targets

UNFOLDED = 10
"""Up to this many configs of one model keep a row each."""

Cover = Mapping[int, Targets]


def rank(
    entries: Iterable[Entry],
    metric: str = "rmse",
    *,
    validation: str = "loeo",
    horizon: int = 1,
    elections: Collection[int] | None = None,
    targets: Collection[Target] | None = None,
    common: bool = False,
    fold: bool = True,
) -> Board:
    """The board of one scheme and horizon, on the widest set of targets that any entry covers.

    `elections` and `targets` (such as `swing_states`) narrow that set, and `common` narrows it
    to what every entry covers. `fold` leaves only the best row of a large sweep.
    """
    chosen = find_metric(metric)
    here: list[Entry] = []
    elsewhere: list[Entry] = []
    for entry in entries:
        belongs = entry.validation in (None, validation) and entry.horizon == horizon
        (here if belongs else elsewhere).append(entry)
    tallies = {entry: (entry if targets is None else entry.within(targets)).tally for entry in here}
    _check_elections(elections, tallies.values())
    covers = {entry: _cover(tally, chosen, elections) for entry, tally in tallies.items()}
    if common:
        shared = _shared(covers)
        elections = {year for year, _ in shared}
        for entry, cover in covers.items():
            # Dropping whole elections needs no rows; dropping states does.
            if _size({year: cover[year] for year in elections & cover.keys()}) > len(shared):
                tallies[entry] = entry.within(shared).tally
            covers[entry] = _cover(tallies[entry], chosen, elections)

    widest = _widest(covers.values())
    rows = []
    for entry, label in labels(here).items():
        tally, cover = tallies[entry], covers[entry]
        # One that lacks this metric still shows the scores that it has.
        years = list(cover) or [y for y in tally.elections if elections is None or y in elections]
        scored = cover or {year: tally.targets["accuracy"].get(year) for year in years}
        n = sum(len(part.units) for part in scored.values() if part)
        reason = _reason(cover, widest) if cover or not years else f"has no {metric}"
        skill = _skill(tally, chosen, list(cover))
        rows.append(
            Row(entry, label, years, tally.metrics(years) | {"n": n}, *skill, reason=reason)
        )

    ranked = _ranked([row for row in rows if not row.reason], tallies, chosen, fold)
    unranked = sorted((row for row in rows if row.reason), key=lambda r: _order(r, chosen))
    unranked = _folded(unranked) if fold else unranked
    unranked.sort(key=lambda row: (-_size(covers[row.entry]), row.reason))
    return Board(
        metric, validation, horizon, list(widest), _size(widest), ranked + unranked, elsewhere
    )


def _check_elections(elections: Collection[int] | None, tallies: Collection[Tally]) -> None:
    if elections is None or not tallies:
        return
    known = sorted({year for tally in tallies for year in tally.elections})
    for year in elections:
        if year not in known:
            raise UserError(
                f"No entry on this board has a score for {year}. "
                f"Choose from the elections of {year_list(known)}."
            )


def _cover(tally: Tally, metric: Metric, elections: Collection[int] | None) -> Cover:
    cover = tally.targets[metric.score]
    return cover if elections is None else {y: cover[y] for y in cover if y in elections}


def _size(cover: Cover) -> int:
    return sum(len(targets.units) for targets in cover.values())


def _widest(covers: Iterable[Cover]) -> Cover:
    """Between equally wide ones, that of the most entries, and then the first."""
    tallied = Counter(tuple(cover.items()) for cover in covers)
    return dict(max(tallied, key=lambda one: (_size(dict(one)), tallied[one]), default=()))


def _shared(covers: Mapping[Entry, Cover]) -> set[Target]:
    """The targets of every entry that has any."""
    shared: set[Target] | None = None
    for cover, entry in {tuple(c.items()): entry for entry, c in covers.items() if c}.items():
        own = {(year, unit) for year, targets in cover for unit in targets.units}
        shared = own if shared is None else shared & own
        if not shared:
            raise UserError(
                f"The entries have no target in common: {entry.name} covers "
                f"{year_list(covers[entry])}. Choose the elections or the models instead."
            )
    return shared or set()


def _reason(cover: Cover, widest: Cover) -> str | None:
    if cover and cover == widest:
        return None
    both = [year for year in cover if year in widest]
    if stale := [y for y in both if cover[y].units == widest[y].units and cover[y] != widest[y]]:
        return f"scored against different results in {year_list(stale)}"
    covered = sum(len(cover[year].units & widest[year].units) for year in both)
    others = f", and {_size(cover) - covered:,} others" if _size(cover) > covered else ""
    years = f" ({year_list(cover)})" if cover and cover.keys() != widest.keys() else ""
    return f"covers {covered:,} of {_size(widest):,} targets{others}{years}"


def _skill(tally: Tally, metric: Metric, years: Sequence[int]) -> tuple[float, float, float]:
    own, baseline = tally.of(metric, years)
    loss = float(metric.loss(baseline.pooled))
    # A baseline's bias or coverage can be ideal by chance, so a ratio to it means nothing.
    if not years or metric.two_sided or not 0 < loss < np.inf:
        return np.nan, np.nan, np.nan
    worse = gap(metric, own, baseline)
    return 0.0 - worse.difference / loss, -worse.high / loss, min(-worse.low / loss, 1.0)


def _order(row: Row, metric: Metric) -> tuple[float, str]:
    loss = abs(row.metrics[metric.name] - metric.ideal)
    return np.inf if np.isnan(loss) else loss, row.label


def _ranked(
    rows: Sequence[Row], tallies: Mapping[Entry, Tally], metric: Metric, fold: bool
) -> list[Row]:
    if not rows:
        return []
    rows = sorted(rows, key=lambda row: _order(row, metric))
    yearly = {row.entry: tallies[row.entry].of(metric, row.elections)[0] for row in rows}
    leader, *others = yearly.values()
    # Folded configs count as comparisons too: any of them could have been the one shown.
    apart = told_apart(np.array([gap(metric, other, leader).p_value for other in others]))
    tied = dict(zip(yearly, [True, *(~apart).tolist()], strict=True))

    shown = _folded(rows) if fold else rows
    losses = metric.loss(np.array([yearly[row.entry].means for row in shown]))
    won = (losses <= np.fmin.reduce(losses) + ROUNDING).sum(axis=1).tolist()
    overall = np.array([_order(row, metric)[0] for row in shown])
    places = (np.searchsorted(overall, overall - ROUNDING) + 1).tolist()
    return [
        replace(row, rank=place, won=wins, tied_with_leader=tied[row.entry])
        for row, place, wins in zip(shown, places, won, strict=True)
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
