"""Which targets entries have in common, and how an entry falls short of a board's targets."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ballotbench.core.errors import UserError
from ballotbench.leaderboard.entry import Entry, Target
from ballotbench.leaderboard.reasons import Cause, Reason
from ballotbench.leaderboard.tally import ANY_SCORE, Cover, Tally, count_targets
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import Metric


def targets_of(cover: Cover) -> set[Target]:
    """Return the cover as a set of (election, unit) pairs."""
    return {(year, unit) for year, targets in cover.items() for unit in targets.units}


def check_elections(
    races: Races, elections: Collection[int] | None, tallies: Collection[Tally]
) -> None:
    """Raise a UserError if an election was asked for in which no entry has a score."""
    if elections is None:
        return
    scored_years = {year for tally in tallies for year in tally.elections}
    unscored_years = [year for year in elections if year not in scored_years]
    if scored_years and unscored_years:
        raise UserError(
            f"No entry on this board has a score for {unscored_years[0]}. "
            f"Choose from the elections of {races.span(scored_years)}."
        )


def split_by_completeness(entries: Iterable[Entry]) -> tuple[list[int], list[int]]:
    """Return the elections in which some entry is scored on every state, and then the others."""
    scored_years, complete_years = set(), set()
    for entry in entries:
        for year, targets in entry.tally.targets[ANY_SCORE].items():
            scored_years.add(year)
            if year not in complete_years and targets.units >= entry.races.targets[year]:
                complete_years.add(year)
    return sorted(complete_years), sorted(scored_years - complete_years)


def widest_cover(covers: Mapping[Entry, Cover]) -> Cover:
    """Return the cover that has the most targets.

    A tie goes to the cover that the most entries have, and then to that of the first backtest by
    name, so that the order of the entries does not matter.
    """
    backtests_first = sorted(covers, key=lambda entry: (entry.validation is None, entry.name))
    entries_with = Counter(tuple(covers[entry].items()) for entry in backtests_first)
    widest = max(
        entries_with,
        key=lambda cover_items: (count_targets(dict(cover_items)), entries_with[cover_items]),
        default=(),
    )
    return dict(widest)


def shared_targets(
    tallies: Mapping[Entry, Tally], metric: Metric, elections: Collection[int] | None
) -> set[Target]:
    """Return the targets on which every entry has this metric, or raise a UserError if none.

    An entry that has the metric on no target at all is passed over.
    """
    # A sweep has thousands of entries but few distinct covers, so one entry stands for each cover.
    entry_by_cover = {}
    for entry, tally in tallies.items():
        if cover := tally.cover(metric.column, elections):
            entry_by_cover[tuple(cover.items())] = entry

    shared: set[Target] | None = None
    for cover_items, entry in entry_by_cover.items():
        cover = dict(cover_items)
        shared = targets_of(cover) if shared is None else shared & targets_of(cover)
        if not shared:
            raise UserError(
                f"The entries have no target in common: {entry.name} covers "
                f"{entry.races.span(cover)}. Choose elections or models instead."
            )
    return shared or set()


def shortfall(races: Races, cover: Cover, board_cover: Cover) -> Reason | None:
    """Return why an entry with this cover cannot be ranked on the board's, or None if it can."""
    if cover and cover == board_cover:
        return None
    shared_years = [year for year in cover if year in board_cover]
    years_with_other_results = [
        year
        for year in shared_years
        if cover[year].units == board_cover[year].units
        and cover[year].results != board_cover[year].results
    ]
    if years_with_other_results:
        return Reason(Cause.OTHER_RESULTS, years=races.span(years_with_other_results))
    covered = sum(len(cover[year].units & board_cover[year].units) for year in shared_years)
    has_other_years = bool(cover) and cover.keys() != board_cover.keys()
    return Reason(
        Cause.OTHER_TARGETS,
        covered=covered,
        required=count_targets(board_cover),
        extra=count_targets(cover) - covered,
        years=races.span(cover) if has_other_years else "",
    )
