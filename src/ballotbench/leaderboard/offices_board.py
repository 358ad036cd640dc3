"""The leaderboard of several offices, and which models may stand on it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.board import Board
from ballotbench.leaderboard.entry import Entry, current
from ballotbench.leaderboard.trust import provenance_notes
from ballotbench.leaderboard.wording import ranking_criterion, words_for
from ballotbench.scoring.metrics import Metric

Runs = Mapping[str, Entry]
"""One model's entries, by office."""


@dataclass(frozen=True, eq=False)
class OfficesBoard(Board):
    """A leaderboard on the races of several offices. Its `elections` are the cycles.

    A row's `metrics` also hold the board's metric in each office, under keys like `rmse_senate`.
    """

    offices: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each model that has no row was left out, by its name."""

    def describe_scope(self, *, swing: bool) -> str:
        races = counted(self.n, "swing race" if swing else "race")
        years = "-".join(dict.fromkeys([str(self.elections[0]), str(self.elections[-1])]))
        return (
            f"Ranked by {ranking_criterion(self.metric)} on {races} for "
            f"{listed(self.offices, len(self.offices))}, in "
            f"{counted(len(self.elections), 'cycle')} ({years}). A cycle counts as one election."
        )

    @property
    def caveats(self) -> list[str]:
        provenance = provenance_notes({row.entry: row.label for row in self.rows})
        return [*provenance, *left_out_notes(self.left_out), *self.notes]

    def records(self) -> list[dict[str, Any]]:
        """Return the rows for JSON and CSV, and then the `reason` of each model left out."""
        # A row stands for a run in each office, and so has no single id.
        records = [row.to_dict() | {"id": None} for row in self.rows]
        blank = dict.fromkeys(records[0])
        for name, reason in self.left_out.items():
            records.append(blank | {"name": name, "reason": f"left out, {reason}"})
        return records


def models_in_every_office(
    entries: Mapping[str, Sequence[Entry]], metric: Metric, years: Collection[int] | None
) -> tuple[dict[str, Runs], dict[str, str]]:
    """Return by name the models that can be scored in every office, and why the others cannot."""
    runs_by_name: dict[str, dict[str, Entry]] = defaultdict(dict)
    for office, of_office in entries.items():
        for entry in sorted(current(of_office), key=lambda entry: entry.started):
            runs_by_name[entry.name][office] = entry
    models: dict[str, Runs] = {}
    left_out = {}
    for name, runs in runs_by_name.items():
        if reason := _why_left_out(runs, list(entries), metric, years):
            left_out[name] = reason
        else:
            models[name] = runs
    return models, left_out


def _why_left_out(
    runs: Runs, offices: Sequence[str], metric: Metric, years: Collection[int] | None
) -> str | None:
    """Return why a model cannot be scored in all these offices, or None if it can."""
    if any(entry.national for entry in runs.values()):
        return "forecasting only the nation"
    if missing := [office for office in offices if office not in runs]:
        return f"with no run for {' or '.join(missing)}"
    if outdated := [office for office, entry in runs.items() if entry.outdated]:
        return f"outdated for {listed(outdated)} until `ballotbench rerun`"
    if too_good := [office for office, entry in runs.items() if entry.too_good]:
        return f"too good to be true for {listed(too_good)}"
    unscored = [
        office
        for office, entry in runs.items()
        if not entry.within(None, metric).tally.scored_races(metric.column, years)
    ]
    if unscored:
        return f"with no {words_for(metric.name).name} for {' or '.join(unscored)}"
    return None


def left_out_notes(left_out: Mapping[str, str]) -> list[str]:
    """Return a sentence for each reason why models were left out, which names the models."""
    names_by_reason = defaultdict(list)
    for name, reason in sorted(left_out.items()):
        names_by_reason[reason].append(name)
    return [
        f"Left out, {reason}: {listed(names, 12)}." for reason, names in names_by_reason.items()
    ]
