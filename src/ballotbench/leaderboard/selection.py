"""The first step of ranking: choose the targets of a board, and who may compete on them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ballotbench.core.errors import UserError
from ballotbench.leaderboard.entry import Entry, Target, current
from ballotbench.leaderboard.reasons import Cause
from ballotbench.leaderboard.tally import ANY_SCORE, Cover, Tally, count_targets
from ballotbench.leaderboard.targets import (
    check_elections,
    shared_targets,
    split_by_completeness,
    targets_of,
    widest_cover,
)
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import IN_SAMPLE, Metric


@dataclass(frozen=True)
class Selection:
    """The targets that a board ranks on, and what each of its entries has of them."""

    board_cover: Cover
    """The targets that an entry must cover exactly to get a rank."""
    elections: Collection[int] | None
    """The elections that count; None if all do."""
    incomplete_elections: Sequence[int]
    """The elections that are left out because only some of their states are scored."""
    exclusions: Mapping[Entry, Cause]
    """The entries that may not be ranked whatever their scores, each with the cause."""
    tallies: Mapping[Entry, Tally]
    """Each entry's scores, after any narrowing and filling."""
    covers: Mapping[Entry, Cover]
    """The targets on which each entry has the board's metric."""
    borrowed: Mapping[Entry, Collection[Target]]
    """The targets for which an entry was given the filler's forecasts."""

    @property
    def tallies_to_rank(self) -> dict[Entry, Tally]:
        """The tallies of the entries that are not excluded and cover the board's targets."""
        if not self.board_cover:
            return {}
        return {
            entry: tally
            for entry, tally in self.tallies.items()
            if entry not in self.exclusions and self.covers[entry] == self.board_cover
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
    """Choose a board's targets: the widest set that any entry covers, within what was asked for.

    The options are those of `ranking.rank`. An excluded entry is scored, but has no say.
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
        unfilled = {entry: narrowed[entry].tally for entry in contenders}
        borrowed = _targets_to_borrow(unfilled, filler, metric, elections)
        for entry, gaps in borrowed.items():
            narrowed[entry] = narrowed[entry].filled(gaps, filler)

    tallies = {entry: narrowed[entry].tally for entry in entries}
    if common:
        shared = shared_targets({entry: tallies[entry] for entry in contenders}, metric, elections)
        if shared:
            elections = {year for year, _ in shared}
            tallies = {
                entry: _tally_on(shared, elections, narrowed[entry], metric) for entry in entries
            }

    covers = {entry: tallies[entry].cover(metric.column, elections) for entry in entries}
    return Selection(
        board_cover=widest_cover({entry: covers[entry] for entry in contenders}),
        elections=elections,
        incomplete_elections=incomplete_elections,
        exclusions=exclusions,
        tallies=tallies,
        covers=covers,
        borrowed=borrowed,
    )


def _find_exclusions(entries: Sequence[Entry]) -> dict[Entry, Cause]:
    """Return the entries that are superseded, outdated or too good to be true, with the cause."""
    newest = set(current(entries))
    exclusions = {}
    for entry in entries:
        if entry not in newest:
            exclusions[entry] = Cause.SUPERSEDED
        elif entry.exclusion:
            exclusions[entry] = entry.exclusion
    return exclusions


def _targets_to_borrow(
    tallies: Mapping[Entry, Tally], filler: Entry, metric: Metric, elections: Collection[int] | None
) -> dict[Entry, set[Target]]:
    """Return, for each partial entry, the targets that it lacks and that the filler can lend.

    An entry that has none of the filler's targets borrows nothing, as it would be a mere copy.
    """
    if metric == IN_SAMPLE or not filler.tally.cover(metric.column, None):
        raise UserError(f"{filler.name} has no {metric.name} to lend. Choose another --fill.")
    covers = {entry: tally.cover(metric.column, elections) for entry, tally in tallies.items()}
    board_elections = list(widest_cover(covers))
    offered = targets_of(filler.tally.cover(metric.column, board_elections))
    borrowed = {}
    for entry, cover in covers.items():
        lacking = offered - targets_of(cover)
        if lacking and lacking != offered:
            borrowed[entry] = lacking
    return borrowed


def _tally_on(
    targets: Collection[Target], elections: Collection[int], entry: Entry, metric: Metric
) -> Tally:
    """Return a tally of the entry that has no other targets than these, within these elections.

    A tally holds means by election, so it serves as it is unless single states must be dropped.
    Only then is the entry's forecast loaded and scored again.
    """
    if count_targets(entry.tally.cover(ANY_SCORE, elections)) > len(targets):
        return entry.within(targets, metric, entry.units).tally
    return entry.tally
