"""Which targets entries have in common, and how an entry falls short of a board's targets.

A target is one race to be forecast: a unit, such as a state, in one election.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ballotbench.core.errors import UserError
from ballotbench.leaderboard.entry import Entry, Target
from ballotbench.leaderboard.reasons import Cause, Reason
from ballotbench.leaderboard.tally import ScoredRaces, Tally, count_targets
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import Metric


def targets_of(scored_races: ScoredRaces) -> set[Target]:
    """Return the scored races as a set of (election, unit) pairs."""
    return {(year, unit) for year, targets in scored_races.items() for unit in targets.units}


def check_elections(
    races: Races, elections: Collection[int] | None, tallies: Collection[Tally]
) -> None:
    """Raise a UserError if the user asked for an election in which no entry has a score.

    Otherwise a mistyped year would be dropped in silence. A board with no scores at all is let
    through, since its rows say what each entry lacks.
    """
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
    """Return the elections in which some entry is scored on every state, and then the others.

    The others are usually still being counted. A board leaves them out by default, so that a few
    early results do not move the ranking.
    """
    scored_years, complete_years = set(), set()
    for entry in entries:
        if entry.national:
            continue
        for year, scored in entry.tally.races_with_any_score().items():
            scored_years.add(year)
            # Both are sets of states: those that the entry was scored on, and all that voted.
            if year not in complete_years and scored.units >= entry.races.targets[year]:
                complete_years.add(year)
    return sorted(complete_years), sorted(scored_years - complete_years)


def widest_scored_races(races_by_entry: Mapping[Entry, ScoredRaces]) -> ScoredRaces:
    """Return the largest set of races that any entry was scored on, which a board then ranks on.

    A tie goes to the set that the most entries have, and then to that of the first backtest by
    name, so that the order of the entries does not matter.
    """
    backtests_first = sorted(
        races_by_entry, key=lambda entry: (entry.validation is None, entry.name)
    )
    # A dict cannot be counted, so each set of races is turned into a tuple of its items.
    entry_counts = Counter(tuple(races_by_entry[entry].items()) for entry in backtests_first)
    widest = max(
        entry_counts,
        key=lambda race_items: (count_targets(dict(race_items)), entry_counts[race_items]),
        default=(),
    )
    return dict(widest)


def shared_targets(
    tallies: Mapping[Entry, Tally], metric: Metric, elections: Collection[int] | None
) -> set[Target]:
    """Return the races in which every entry has this metric, or raise a UserError if none.

    Ranking on these lets entries with different races be compared fairly. An entry that has the
    metric in no race at all is passed over, since it would leave nothing for the others.
    """
    # A sweep has thousands of entries but few distinct sets of races, so we keep one entry per set.
    entry_by_races = {}
    for entry, tally in tallies.items():
        if scored_races := tally.scored_races(metric.column, elections):
            entry_by_races[tuple(scored_races.items())] = entry

    shared: set[Target] | None = None
    for race_items, entry in entry_by_races.items():
        scored_races = dict(race_items)
        shared = targets_of(scored_races) if shared is None else shared & targets_of(scored_races)
        if not shared:
            raise UserError(
                f"The entries have no race in common: {entry.name} covers "
                f"{entry.races.span(scored_races)}. Choose elections or models instead."
            )
    return shared or set()


def shortfall(races: Races, scored_races: ScoredRaces, board_races: ScoredRaces) -> Reason | None:
    """Return why an entry's scored races keep it from being ranked, or None if they do not.

    Scores compare only on exactly the board's races and results. The reason says either that the
    same races had other results, or how many of the board's races the entry has.
    """
    if scored_races and scored_races == board_races:
        return None
    shared_years = [year for year in scored_races if year in board_races]
    years_with_other_results = [
        year
        for year in shared_years
        if scored_races[year].units == board_races[year].units
        and scored_races[year].results != board_races[year].results
    ]
    if years_with_other_results:
        return Reason(Cause.OTHER_RESULTS, years=races.span(years_with_other_results))
    shared_race_count = sum(
        len(scored_races[year].units & board_races[year].units) for year in shared_years
    )
    has_other_years = bool(scored_races) and scored_races.keys() != board_races.keys()
    return Reason(
        Cause.OTHER_TARGETS,
        covered=shared_race_count,
        required=count_targets(board_races),
        extra=count_targets(scored_races) - shared_race_count,
        years=races.span(scored_races) if has_other_years else "",
    )
