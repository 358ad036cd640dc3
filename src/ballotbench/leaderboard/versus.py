"""Set each entry beside the board's leader, on the races that the two share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ballotbench.leaderboard.board import Row, Versus
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.paired import ALPHA, paired_test
from ballotbench.leaderboard.reasons import Cause
from ballotbench.leaderboard.selection import Selection
from ballotbench.leaderboard.tally import (
    MeanScores,
    ScoredRaces,
    Tally,
    count_targets,
    targets_per_election,
)
from ballotbench.leaderboard.targets import targets_of
from ballotbench.scoring.metrics import Metric


def ranked_beside_leader(ranked: Sequence[Row], metric: Metric) -> list[Row]:
    """Return the ranked rows, each with the leader's score. They all have the same races."""
    rows = []
    for row in ranked:
        score, leader_score = row.metrics[metric.name], ranked[0].metrics[metric.name]
        versus = Versus.of(metric, score, leader_score, row.elections, int(row.metrics["n"]))
        rows.append(replace(row, versus=versus, could_be_luck=row.tied_with_leader))
    return rows


def unranked_beside_leader(
    unranked: Sequence[Row], ranked: Sequence[Row], selection: Selection, metric: Metric
) -> list[Row]:
    """Return the unranked rows, each with its score and the leader's on the races that they share.

    A row that is unranked only for its races is also tested against the leader. The line cannot
    judge it, since the line needs the same elections for all. So its p-value is multiplied by the
    number of the leader's rivals (Bonferroni's bound), in which a sweep counts once.
    """
    if not ranked:
        return list(unranked)
    leader = ranked[0].entry
    contenders = [*ranked, *(row for row in unranked if row.cause is Cause.OTHER_TARGETS)]
    rival_count = max(len({row.entry.model or row.label for row in contenders}) - 1, 1)

    # The rows with the same races are tested in one call, since a sweep has thousands.
    rows_by_races = defaultdict(list)
    for row in unranked:
        rows_by_races[tuple(selection.races_by_entry[row.entry].items())].append(row)
    compared = []
    for race_items, rows in rows_by_races.items():
        entries = [leader, *(row.entry for row in rows)]
        shared, tallies = on_shared_races(entries, dict(race_items), selection, metric)
        compared += _compared(rows, shared, tallies, metric, rival_count) if shared else rows
    return compared


def on_shared_races(
    entries: Sequence[Entry], own_races: ScoredRaces, selection: Selection, metric: Metric
) -> tuple[ScoredRaces, list[Tally]]:
    """Return the races that the leader shares with some rivals, and everyone's scores on them.

    The leader is the first of the `entries`, and the others were all scored on `own_races`. No
    races are returned if their results differ from the leader's, or a forecast's file is lost.
    """
    board_races = selection.board_races
    shared_races = targets_of(own_races) & targets_of(board_races)
    years = {year for year, _ in shared_races}
    tallies = []
    for entry in entries:
        tally = selection.tallies[entry]
        if count_targets(tally.scored_races(metric.column, years)) > len(shared_races):
            # A state cannot be taken out of an election's mean, so the forecast is scored again.
            if entry.problem():
                return {}, []
            tally = selection.narrowed[entry].within(shared_races, metric).tally
        tallies.append(tally)
    leader_races, rival_races = (tally.scored_races(metric.column, years) for tally in tallies[:2])
    return (leader_races, tallies) if leader_races == rival_races else ({}, [])


def _compared(
    rows: Sequence[Row],
    shared: ScoredRaces,
    tallies: Sequence[Tally],
    metric: Metric,
    rival_count: int,
) -> list[Row]:
    """Return the rows with their scores and tests. The first of the `tallies` is the leader's."""
    scores = MeanScores.stacked(tally.entry_scores(metric, shared) for tally in tallies)
    p_values = paired_test(metric, scores, scores.take(0), targets_per_election(shared)).p_value
    leader_score, *own_scores = metric.value(scores.pooled).tolist()
    compared = []
    for row, score, p_value in zip(rows, own_scores, p_values[1:].tolist(), strict=True):
        versus = Versus.of(metric, score, leader_score, list(shared), count_targets(shared))
        if row.cause is Cause.OTHER_TARGETS:
            # One election gives a p-value of NaN, and so no significant gap.
            is_significant = p_value * rival_count < ALPHA
            compared.append(
                replace(row, versus=versus, p_value=p_value, could_be_luck=not is_significant)
            )
        else:
            compared.append(replace(row, versus=versus))
    return compared
