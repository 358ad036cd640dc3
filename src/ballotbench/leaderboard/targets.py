"""Which targets a board ranks on, and how an entry falls short of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ballotbench.core.errors import UserError
from ballotbench.leaderboard.entry import Entry, Target
from ballotbench.leaderboard.tally import ANY_SCORE, Cover, Tally, size
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import Metric


def targets_of(cover: Cover) -> set[Target]:
    return {(year, unit) for year, targets in cover.items() for unit in targets.units}


def check_elections(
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


def by_completeness(entries: Iterable[Entry]) -> tuple[list[int], list[int]]:
    """The elections in which some entry is scored on every state, and the other elections."""
    scored = {
        (year, targets.units >= entry.races.targets[year])
        for entry in entries
        for year, targets in entry.tally.targets[ANY_SCORE].items()
    }
    complete = {year for year, whole in scored if whole}
    return sorted(complete), sorted({year for year, _ in scored} - complete)


def widest_cover(covers: Mapping[Entry, Cover]) -> Cover:
    """Between equally wide ones, that of the most entries, and then of a backtest, by name."""
    backtests_first = sorted(covers, key=lambda entry: (entry.validation is None, entry.name))
    counted = Counter(tuple(covers[entry].items()) for entry in backtests_first)
    return dict(max(counted, key=lambda one: (size(dict(one)), counted[one]), default=()))


def shared_targets(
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
        own = targets_of(dict(cover_items))
        shared = own if shared is None else shared & own
        if not shared:
            raise UserError(
                f"The entries have no target in common: {entry.name} covers "
                f"{entry.races.span(dict(cover_items))}. Choose elections or models instead."
            )
    return shared or set()


def shortfall(races: Races, cover: Cover, widest: Cover) -> str | None:
    """Why an entry with this cover cannot be ranked on the widest, if it cannot."""
    if cover and cover == widest:
        return None
    both = [year for year in cover if year in widest]
    if stale := [y for y in both if cover[y].units == widest[y].units and cover[y] != widest[y]]:
        return f"scored against different results in {races.span(stale)}"
    covered = sum(len(cover[year].units & widest[year].units) for year in both)
    others = f", and {size(cover) - covered:,} others" if size(cover) > covered else ""
    years = f" ({races.span(cover)})" if cover and cover.keys() != widest.keys() else ""
    return f"covers {covered:,} of {size(widest):,} targets{others}{years}"
