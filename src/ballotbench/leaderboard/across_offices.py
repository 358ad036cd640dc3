"""Rank on one leaderboard the models that ran in every office."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.leaderboard import fairness
from ballotbench.leaderboard.advice import Advice, Detail
from ballotbench.leaderboard.board import Row, Versus
from ballotbench.leaderboard.cycles import (
    OfficeScores,
    cycles_of,
    line_over_cycles,
    pooled_over_offices,
)
from ballotbench.leaderboard.entry import Entry, Target
from ballotbench.leaderboard.offices_board import (
    OfficesBoard,
    Runs,
    left_out_notes,
    models_in_every_office,
)
from ballotbench.leaderboard.ordering import fold_sweeps, order_unranked, ranks_of
from ballotbench.leaderboard.paired import ALPHA
from ballotbench.leaderboard.reasons import Cause, Reason
from ballotbench.leaderboard.selection import Selection, select_targets
from ballotbench.leaderboard.tally import count_targets
from ballotbench.leaderboard.ties import best_first
from ballotbench.leaderboard.versus import on_shared_races, ranked_beside_leader
from ballotbench.offices import ALL_OFFICES
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import BUILT_IN, Metric


def rank_across_offices(
    entries: Mapping[str, Sequence[Entry]],
    metric: Metric,
    *,
    validation: str,
    horizon: int,
    elections: object = None,
    targets: Mapping[str, Collection[Target]] | None = None,
    common: bool = False,
    fold: bool = True,
) -> OfficesBoard:
    """Rank on all the offices' races the models that have a run in each, matched by name.

    `entries` are those of one scheme and horizon, and both they and the `targets` are by office.
    The other options are as in `rank`. As there, a model with fewer races gets no rank, and is
    compared with the leader on those that they share.
    """
    calendar = _calendar_of_cycles([of_office[0].races for of_office in entries.values()])
    years = calendar.parse_elections(elections)
    if years is not None:
        # A midterm year has no race for president, and the other offices are then the whole board.
        entries = {
            office: of_office
            for office, of_office in entries.items()
            if any(set(years) & set(entry.tally.elections) for entry in of_office)
        }
        if not entries:
            raise UserError(f"No run has a forecast of {calendar.span(years)}. Choose other years.")
    models, left_out = models_in_every_office(entries, metric, years)
    if not models:
        advice = f"Run one with office={','.join(entries)}, or choose one --office."
        problem = "No model can be ranked in every office."
        raise UserError(" ".join([problem, *left_out_notes(left_out), advice]))

    def select(*, common: bool) -> dict[str, Selection]:
        return {
            office: _select(office, models, metric, years, targets, common=common)
            for office in entries
        }

    selections = select(common=common)
    notes = []
    if not _complete_models(models, selections):
        selections = select(common=True)
        notes.append("No model has every race, so only the races that all cover are ranked.")
    complete = _complete_models(models, selections)
    if not complete:
        raise UserError(
            "No model has the same races and results as the others in every office. "
            "Choose some with --model, or choose one --office."
        )
    ranked = _ranked_rows(complete, selections, metric, fold)
    leader = models[ranked[0].label]

    rival_count = max(len({_first(runs).model or name for name, runs in models.items()}) - 1, 1)
    partial = []
    for name, runs in models.items():
        if name in complete:
            continue
        if row := _partial_row(runs, leader, selections, metric, rival_count):
            partial.append(row)
        else:
            left_out[name] = "sharing no race and result with the leader in some office"

    race_counts: dict[int, int] = defaultdict(int)
    for office, selection in selections.items():
        for year, scored in selection.board_races.items():
            race_counts[year] += len(scored.units)
        notes += _office_notes(office, [models[row.label][office] for row in ranked], selection)
    return OfficesBoard(
        metric=metric,
        races=calendar,
        validation=validation,
        horizon=horizon,
        elections=sorted(race_counts),
        n=sum(race_counts.values()),
        rows=ranked + order_unranked(partial, metric, fold),
        elsewhere=[],
        race_counts=dict(race_counts),
        notes=list(dict.fromkeys(notes)),
        offices=list(entries),
        left_out=left_out,
    )


def _calendar_of_cycles(calendars: Sequence[Races]) -> Races:
    """Return a calendar of every office's years, which serves only to read and write years."""
    years = sorted({int(year) for races in calendars for year in races.elections})
    any_state = "AK"
    table = pd.DataFrame({"election": years, "unit": any_state, "state": any_state})
    return Races(table, ALL_OFFICES)


def _select(
    office: str,
    models: Mapping[str, Runs],
    metric: Metric,
    years: Collection[int] | None,
    targets: Mapping[str, Collection[Target]] | None,
    *,
    common: bool,
) -> Selection:
    """Choose the races of one office as its own board would, among these models."""
    entries = [runs[office] for runs in models.values()]
    office_targets = None if targets is None else targets[office]
    if years is not None:
        narrowed = [entry.within(office_targets, metric) for entry in entries]
        years = {year for entry in narrowed for year in entry.tally.elections} & set(years)
    return select_targets(
        entries,
        entries[0].races,
        metric,
        elections=years,
        targets=office_targets,
        units="states",
        common=common,
        fill=None,
    )


def _complete_models(
    models: Mapping[str, Runs], selections: Mapping[str, Selection]
) -> dict[str, Runs]:
    """Return the models that have exactly the board's races in every office."""
    complete = [selection.tallies_to_rank for selection in selections.values()]
    return {
        name: runs
        for name, runs in models.items()
        if all(entry in of_office for entry, of_office in zip(runs.values(), complete, strict=True))
    }


def _ranked_rows(
    models: Mapping[str, Runs], selections: Mapping[str, Selection], metric: Metric, fold: bool
) -> list[Row]:
    """Return the rows of the models that have every race, best first and tested."""

    def scores_of(names: Sequence[str]) -> dict[str, OfficeScores]:
        return {
            office: OfficeScores(
                selection.board_races, [selection.tallies[models[name][office]] for name in names]
            )
            for office, selection in selections.items()
        }

    def loss(row: Row) -> float:
        return float(metric.loss(row.metrics[metric.name]))

    offices = scores_of(list(models))
    cycles = cycles_of(list(offices.values()))
    rows = [
        Row(_first(runs), name, cycles, metrics, has_board_races=True)
        for (name, runs), metrics in zip(models.items(), _metrics(metric, offices), strict=True)
    ]
    rows = best_first(rows, loss, lambda row: row.label)
    # All of a sweep's configs are tested, since the line must allow for picking the best of many.
    in_order = scores_of([row.label for row in rows])
    count_above, p_values = line_over_cycles(metric, list(in_order.values()))
    rows = [
        replace(row, tied_with_leader=position < count_above, p_value=float(p_values[position]))
        for position, row in enumerate(rows)
    ]
    rows = fold_sweeps(rows) if fold else rows
    ranks = ranks_of([loss(row) for row in rows])
    rows = [replace(row, rank=rank) for row, rank in zip(rows, ranks, strict=True)]
    return ranked_beside_leader(rows, metric)


def _partial_row(
    runs: Runs, leader: Runs, selections: Mapping[str, Selection], metric: Metric, rival_count: int
) -> Row | None:
    """Set a model with fewer races beside the leader. Return None if an office has none to share.

    As on one office's board, the p-value is held to Bonferroni's bound for `rival_count` rivals.
    """
    offices = {}
    for office, selection in selections.items():
        own_races = selection.races_by_entry[runs[office]]
        pair = [leader[office], runs[office]]
        offices[office] = OfficeScores(*on_shared_races(pair, own_races, selection, metric))
        if not offices[office].races:
            return None
    leader_metrics, metrics = _metrics(metric, offices)
    _, (_, p_value) = line_over_cycles(metric, list(offices.values()))
    cycles, n = cycles_of(list(offices.values())), int(metrics["n"])
    required = sum(count_targets(selection.board_races) for selection in selections.values())
    return Row(
        _first(runs),
        _first(runs).name,
        cycles,
        metrics,
        why_unranked=Reason(Cause.OTHER_TARGETS, covered=n, required=required),
        p_value=float(p_value),
        versus=Versus.of(metric, metrics[metric.name], leader_metrics[metric.name], cycles, n),
        could_be_luck=not p_value * rival_count < ALPHA,
    )


def _metrics(metric: Metric, offices: Mapping[str, OfficeScores]) -> list[dict[str, float]]:
    """Return each entry's scores on all the races, and the board's metric in each office."""
    metrics = BUILT_IN if metric in BUILT_IN else [*BUILT_IN, metric]
    pooled = pooled_over_offices(metrics, list(offices.values()))
    for office, (races, tallies) in offices.items():
        for scores, tally in zip(pooled, tallies, strict=True):
            mean = tally.entry_scores(metric, races).pooled
            scores[f"{metric.name}_{office}"] = float(metric.value(mean))
    return pooled


def _office_notes(office: str, ranked: Sequence[Entry], selection: Selection) -> list[str]:
    """Say what makes the contest uneven in one office, and which of its elections do not count."""
    notes: list[str] = []
    for note in fairness.uneven_board_notes({entry: entry.name for entry in ranked}, None):
        text = f"{office.capitalize()}: {note}"
        if isinstance(note, Advice):
            notes.append(note)
        else:
            notes.append(Detail(text) if isinstance(note, Detail) else text)
    for year in selection.incomplete_elections:
        notes.append(f"{year} is left out for {office}, since only some of its races are scored.")
    return notes


def _first(runs: Runs) -> Entry:
    """Return the entry that stands for a model in its row: that of the first office."""
    return next(iter(runs.values()))
