"""The first step of ranking: choose the targets of a board, and who may compete on them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ballotbench.core.errors import UserError
from ballotbench.leaderboard.entry import Entry, Target, current
from ballotbench.leaderboard.reasons import Cause
from ballotbench.leaderboard.tally import ScoredRaces, Tally, count_targets
from ballotbench.leaderboard.targets import (
    check_elections,
    shared_targets,
    split_by_completeness,
    targets_of,
    widest_scored_races,
)
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import IN_SAMPLE, Metric


@dataclass(frozen=True)
class Selection:
    """The targets that a board ranks on, and what each of its entries has of them."""

    board_races: ScoredRaces
    """The targets that an entry must cover exactly to get a rank."""
    elections: Collection[int] | None
    """The elections that count; None if all do."""
    incomplete_elections: Sequence[int]
    """The elections that are left out because only some of their states are scored."""
    exclusions: Mapping[Entry, Cause]
    """The entries that may not be ranked whatever their scores, each with the cause."""
    narrowed: Mapping[Entry, Entry]
    """Each entry as the board scores it: limited to the races asked for, and filled."""
    tallies: Mapping[Entry, Tally]
    """Each entry's scores, after any narrowing and filling."""
    races_by_entry: Mapping[Entry, ScoredRaces]
    """The targets on which each entry has the board's metric."""
    borrowed: Mapping[Entry, Collection[Target]]
    """The targets for which an entry was given the filler's forecasts."""

    @property
    def tallies_to_rank(self) -> dict[Entry, Tally]:
        """The scores by election of the entries that get a rank.

        Those are the entries that are not excluded, and have exactly the board's races.
        """
        if not self.board_races:
            return {}
        return {
            entry: tally
            for entry, tally in self.tallies.items()
            if entry not in self.exclusions and self.races_by_entry[entry] == self.board_races
        }


def select_targets(
    entries: Sequence[Entry],
    races: Races,
    metric: Metric,
    *,
    elections: Collection[int] | None,
    targets: Collection[Target] | None,
    units: str,
    common: bool,
    fill: Entry | None,
) -> Selection:
    """Choose the races that a board ranks on, and score every entry within what was asked for.

    Scores compare only on the same races, so the board takes the largest set that any entry has. An
    excluded entry, such as an outdated run, is scored so that it can be shown, but does not affect
    the choice.

    `targets` limits the races to these (election, state) pairs, and `units` is `states` or
    `nation`. With `common`, only races that all entries forecast count. `fill` is an entry whose
    forecasts stand in for those that another lacks.
    """
    narrowed = {entry: entry.within(targets, metric, units) for entry in entries}
    check_elections(races, elections, [entry.tally for entry in narrowed.values()])
    exclusions = _find_exclusions(entries)
    contenders = [entry for entry in entries if entry not in exclusions]

    # An election whose results are still coming in counts only if it is asked for, or stands alone.
    incomplete_elections: list[int] = []
    if elections is None:
        complete, incomplete = split_by_completeness(contenders)
        if complete and incomplete:
            elections = complete
            incomplete_elections = incomplete

    borrowed = {}
    if fill:
        filler = fill.within(targets, metric, units)
        scores_before_filling = {entry: narrowed[entry].tally for entry in contenders}
        borrowed = _targets_to_borrow(scores_before_filling, filler, metric, elections)
        for entry, missing_races in borrowed.items():
            narrowed[entry] = narrowed[entry].filled(missing_races, filler)

    # An entry's tally is its mean scores by election, with the races behind each mean.
    tallies = {entry: narrowed[entry].tally for entry in entries}
    if common:
        common_races = shared_targets(
            {entry: tallies[entry] for entry in contenders}, metric, elections
        )
        if common_races:
            elections = {year for year, _ in common_races}
            tallies = {
                entry: _scores_for_common_races(narrowed[entry], common_races, elections, metric)
                for entry in entries
            }

    races_by_entry = {
        entry: tallies[entry].scored_races(metric.column, elections) for entry in entries
    }
    return Selection(
        board_races=widest_scored_races({entry: races_by_entry[entry] for entry in contenders}),
        elections=elections,
        incomplete_elections=incomplete_elections,
        exclusions=exclusions,
        narrowed=narrowed,
        tallies=tallies,
        races_by_entry=races_by_entry,
        borrowed=borrowed,
    )


def _find_exclusions(entries: Sequence[Entry]) -> dict[Entry, Cause]:
    """Return the entries that may not be ranked whatever their scores, each with the cause.

    They have been replaced by a newer run of the same name, were made by a model that has since
    changed, or are too good to be true.
    """
    not_superseded = set(current(entries))
    exclusions = {}
    for entry in entries:
        if entry not in not_superseded:
            exclusions[entry] = Cause.SUPERSEDED
        elif entry.exclusion:
            exclusions[entry] = entry.exclusion
    return exclusions


def _targets_to_borrow(
    tallies: Mapping[Entry, Tally], filler: Entry, metric: Metric, elections: Collection[int] | None
) -> dict[Entry, set[Target]]:
    """Return, for each partial entry, the races for which it takes the filler's forecasts.

    The filler is the entry named by `--fill`, which completes the others so that they can be
    ranked. An entry that has none of the filler's races borrows nothing, as it would be a mere
    copy.
    """
    if metric == IN_SAMPLE or not filler.tally.scored_races(metric.column, None):
        raise UserError(f"{filler.name} has no {metric.name} to lend. Choose another --fill.")
    races_by_entry = {
        entry: tally.scored_races(metric.column, elections) for entry, tally in tallies.items()
    }
    board_elections = list(widest_scored_races(races_by_entry))
    fillers_races = targets_of(filler.tally.scored_races(metric.column, board_elections))
    borrowed = {}
    for entry, scored_races in races_by_entry.items():
        missing_races = fillers_races - targets_of(scored_races)
        if missing_races and missing_races != fillers_races:
            borrowed[entry] = missing_races
    return borrowed


def _scores_for_common_races(
    entry: Entry, common_races: Collection[Target], years: Collection[int], metric: Metric
) -> Tally:
    """Return the entry's mean score in each election, fit for ranking on the common races.

    `common_races` are the (election, state) pairs that all entries forecast, and `years` are their
    elections. In those years, each mean that is returned is over the common races alone. Means for
    other years may be returned too: the caller reads only `years`.
    """
    # The races come grouped by election, so `len` would count elections and not races.
    race_count = count_targets(entry.tally.races_with_any_score(years))
    has_extra_states = race_count > len(common_races)
    if has_extra_states:
        # A state cannot be taken out of a mean, so the forecast is loaded and scored again.
        return entry.within(common_races, metric, entry.units).tally
    return entry.tally
