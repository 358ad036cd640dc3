"""Skill: each entry's gain over one run of the baseline, which is the same for the whole board."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.paired import paired_test
from ballotbench.leaderboard.tally import MeanScores, ScoredRaces, Tally, targets_per_election
from ballotbench.scoring.metrics import Metric

BASELINE = "poll_average"


class Skill(NamedTuple):
    """One minus an entry's loss over the baseline's, with its 95% interval."""

    value: float = nan
    low: float = nan
    high: float = nan


def choose_reference(
    tallies: Mapping[Entry, Tally], metric: Metric, scored_races: ScoredRaces
) -> Entry | None:
    """Return the entry whose baseline all skill is measured against, or None if none has one.

    Skill is the gain over the baseline, the poll average. Each entry carries the poll average of
    the data that it was run on, and these can differ, so a board must choose one. We prefer the run
    that is named after the baseline, then one made by the latest version of ballotbench, and then
    one whose baseline the most entries share.
    """
    baseline_of = {}
    for entry, tally in tallies.items():
        means = tally.baseline_scores(metric, scored_races).means
        if not np.isnan(means).any():
            # Rounded and as bytes, equal baselines can be counted.
            baseline_of[entry] = means.round(9).tobytes()
    entries_sharing = Counter(baseline_of.values())
    # `package` is a hash of the software that made a stored run, and `started` is when it ran.
    stored_runs = [entry for entry in baseline_of if entry.package]
    latest_version = max(stored_runs, key=lambda run: run.started).package if stored_runs else ""

    def preference(entry: Entry) -> tuple[object, ...]:
        """Return a key that sorts the preferred entry first."""
        is_of_older_version = entry.package not in ("", latest_version)
        popularity = entries_sharing[baseline_of[entry]]
        return entry.name != BASELINE, is_of_older_version, -popularity, entry.name, entry.id

    return min(baseline_of, key=preference, default=None)


def measure_skills(
    tallies: Mapping[Entry, Tally],
    races_by_entry: Mapping[Entry, ScoredRaces],
    metric: Metric,
    reference: Entry | None,
) -> dict[Entry, Skill]:
    """Return each entry's skill: its gain over the poll average, on the entry's own races.

    Only the entries in `races_by_entry` are measured. Those that have the same races are tested in
    one call, since a sweep has thousands.
    """
    entries_by_races = defaultdict(list)
    for entry, scored_races in races_by_entry.items():
        if scored_races:
            # A dict cannot be a key, so the races are turned into a tuple of their items.
            entries_by_races[tuple(scored_races.items())].append(entry)
    skills: dict[Entry, Skill] = {}
    for race_items, entries in entries_by_races.items():
        skills |= _skills_on(dict(race_items), entries, tallies, metric, reference)
    return skills


def _skills_on(
    scored_races: ScoredRaces,
    entries: Sequence[Entry],
    tallies: Mapping[Entry, Tally],
    metric: Metric,
    reference: Entry | None,
) -> dict[Entry, Skill]:
    """Return the gain over the poll average of entries that were all scored on these races.

    The poll average is the one that the `reference` entry carries, so that the whole board has one
    yardstick. If that lacks some of these races, each entry is measured against the poll average
    that it carries itself, and gets no skill if its data is known to differ from the reference's.
    """
    reference_races = tallies[reference].scored_races(metric.column, None) if reference else {}
    # `<=` tests for a subset: each of these elections, with the same states and the same results.
    if reference and scored_races.items() <= reference_races.items():
        baseline = tallies[reference].baseline_scores(metric, scored_races)
    else:
        if reference:
            entries = [
                entry for entry in entries if not entry.origin.other_data_than(reference.origin)
            ]
        if not entries:
            return {}
        baseline = MeanScores.stacked(
            tallies[entry].baseline_scores(metric, scored_races) for entry in entries
        )
    scores = MeanScores.stacked(
        tallies[entry].entry_scores(metric, scored_races) for entry in entries
    )
    test = paired_test(metric, scores, baseline, targets_per_election(scored_races))
    skills = map(Skill, test.skill.tolist(), test.skill_low.tolist(), test.skill_high.tolist())
    return dict(zip(entries, skills, strict=True))
