"""Skill: each entry's gain over one run of the baseline, the same for the whole board."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.paired import gap
from ballotbench.leaderboard.tally import Cover, Tally, Yearly, sizes
from ballotbench.scoring.metrics import Metric

BASELINE = "poll_average"
_FIGURES = ("skill", "skill_low", "skill_high")


def reference(ranked: Mapping[Entry, Tally], metric: Metric, cover: Cover) -> Entry | None:
    """The ranked entry whose baseline serves for all: each has that of its own data.

    It is the run named after the baseline, or else one with the baseline that most have, among
    those that the latest version of ballotbench made.
    """
    baselines = {entry: tally.of(metric, cover)[1].means for entry, tally in ranked.items()}
    keys = {e: means.round(9).tobytes() for e, means in baselines.items() if ~np.isnan(means).any()}
    counts = Counter(keys.values())
    stored = [entry for entry in keys if entry.package]
    latest = max(stored, key=lambda entry: entry.started).package if stored else ""

    def preference(entry: Entry) -> tuple[object, ...]:
        older_code = entry.package not in ("", latest)
        return entry.name != BASELINE, older_code, -counts[keys[entry]], entry.name, entry.id

    return min(keys, key=preference, default=None)


def skills(
    tallies: Mapping[Entry, Tally],
    covers: Mapping[Entry, Cover],
    metric: Metric,
    base: Entry | None,
) -> dict[Entry, dict[str, float]]:
    """Each entry's skill with its interval. Those with the same targets are tested at once."""
    alike, found = defaultdict(list), {}
    for entry, cover in covers.items():
        if cover:
            alike[tuple(cover.items())].append(entry)
    for items, entries in alike.items():
        cover = dict(items)
        if base and cover.items() <= tallies[base].cover(metric.column, None).items():
            baseline = tallies[base].of(metric, cover)[1]
        else:
            # On other targets an entry's own baseline must do, unless its data is known to differ.
            entries = [e for e in entries if not (base and e.origin.other_data_than(base.origin))]
            if not entries:
                continue
            baseline = Yearly.stacked(tallies[entry].of(metric, cover)[1] for entry in entries)
        own = Yearly.stacked(tallies[entry].of(metric, cover)[0] for entry in entries)
        gaps = gap(metric, own, baseline, sizes(cover))
        for place, entry in enumerate(entries):
            found[entry] = {name: getattr(gaps, name)[place].item() for name in _FIGURES}
    return found
