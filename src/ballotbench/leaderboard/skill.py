"""Skill: each entry's gain over one run of the baseline, which is the same for the whole board."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.paired import paired_test
from ballotbench.leaderboard.tally import Cover, Tally, Yearly, targets_per_election
from ballotbench.scoring.metrics import Metric

BASELINE = "poll_average"


class Skill(NamedTuple):
    """One minus an entry's loss over the baseline's, with its 95% interval."""

    value: float = nan
    low: float = nan
    high: float = nan


def choose_reference(tallies: Mapping[Entry, Tally], metric: Metric, cover: Cover) -> Entry | None:
    """Return the entry whose baseline all skill is measured against, or None if none has one.

    Each entry carries the poll average of the data that it was run on, and these can differ. We
    prefer the run that is named after the baseline, then one made by the latest version of
    ballotbench, and then one whose baseline the most entries share.
    """
    baseline_of = {}
    for entry, tally in tallies.items():
        means = tally.baseline_scores(metric, cover).means
        if not np.isnan(means).any():
            # Rounded and as bytes, equal baselines can be counted.
            baseline_of[entry] = means.round(9).tobytes()
    entries_sharing = Counter(baseline_of.values())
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
    covers: Mapping[Entry, Cover],
    metric: Metric,
    reference: Entry | None,
) -> dict[Entry, Skill]:
    """Return the skill of each entry in `covers`, measured on the targets that it covers.

    Entries that have the same targets are tested in one call, since a sweep has thousands.
    """
    entries_by_cover = defaultdict(list)
    for entry, cover in covers.items():
        if cover:
            entries_by_cover[tuple(cover.items())].append(entry)
    skills: dict[Entry, Skill] = {}
    for cover_items, entries in entries_by_cover.items():
        skills |= _skills_on(dict(cover_items), entries, tallies, metric, reference)
    return skills


def _skills_on(
    cover: Cover,
    entries: Sequence[Entry],
    tallies: Mapping[Entry, Tally],
    metric: Metric,
    reference: Entry | None,
) -> dict[Entry, Skill]:
    """Return the skills of entries that all have this cover.

    The baseline is that of the `reference` entry, if it has these targets. If not, each entry is
    measured against the baseline that it carries, and gets no skill if its data is known to differ.
    """
    if reference and cover.items() <= tallies[reference].cover(metric.column, None).items():
        baseline = tallies[reference].baseline_scores(metric, cover)
    else:
        if reference:
            entries = [
                entry for entry in entries if not entry.origin.other_data_than(reference.origin)
            ]
        if not entries:
            return {}
        baseline = Yearly.stacked(
            tallies[entry].baseline_scores(metric, cover) for entry in entries
        )
    scores = Yearly.stacked(tallies[entry].entry_scores(metric, cover) for entry in entries)
    test = paired_test(metric, scores, baseline, targets_per_election(cover))
    skills = map(Skill, test.skill.tolist(), test.skill_low.tolist(), test.skill_high.tolist())
    return dict(zip(entries, skills, strict=True))
