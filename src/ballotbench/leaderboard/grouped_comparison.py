"""Compare two entries within each group of the races that both cover."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan
from typing import Any

import pandas as pd

from ballotbench.core.display import Displayable
from ballotbench.leaderboard.comparison import Comparison, compare
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.groups import Grouping
from ballotbench.leaderboard.paired import ALPHA
from ballotbench.scoring.metrics import MetricLike

_FIGURES = ("n", "a_score", "b_score", "difference", "low", "high", "p_value")


@dataclass(frozen=True, eq=False, repr=False)
class GroupedComparison(Displayable):
    """Two entries in each group of their races. Read the `verdict` and the `table`.

    Attributes:
        whole: The `Comparison` on all the races.
        grouping: Its `name` is what the races are grouped by, and its `meaning` defines the groups.
        groups: The `Comparison` in each group, by the group's label.
    """

    whole: Comparison
    grouping: Grouping
    groups: Mapping[str, Comparison]

    def __repr__(self) -> str:
        return f"<Comparison by {self.grouping.name}: {self.verdict}>"

    @property
    def winners(self) -> dict[str, str | None]:
        """By group, the better entry if its lead is significant, allowing for several groups.

        Each p-value is multiplied by the number of groups that were tested (Bonferroni's bound).
        """
        test_count = sum(not isnan(group.p_value) for group in self.groups.values())
        return {
            label: group.winner if group.p_value * test_count < ALPHA else None
            for label, group in self.groups.items()
        }

    @property
    def verdict(self) -> str:
        """In which groups one entry is significantly better, and in which the gap could be luck."""
        whole = self.whole
        if whole.untested:
            return whole.verdict
        winners = self.winners
        where = self.grouping.where
        sentences = []
        for name, rival in ((whole.a, whole.b), (whole.b, whole.a)):
            if won := [label for label, winner in winners.items() if winner == name]:
                sentences.append(
                    f"In the typical election {name} significantly beats {rival} {where(won)}."
                )
        untested = [label for label, group in self.groups.items() if len(group.by_election) == 1]
        undecided = [label for label in winners if not winners[label] and label not in untested]
        if undecided:
            sentences.append(f"Any gap {where(undecided)} could be luck.")
        if untested:
            sentences.append(f"One election cannot show which is better {where(untested)}.")
        return " ".join(sentences)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each group, with its number of `elections`, its scores and its test."""
        table = pd.DataFrame(self.records()).set_index("group")
        table.attrs = {"verdict": self.verdict, "caveats": list(self.whole.notes)}
        return table

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of the `table`."""
        winners = self.winners
        return [
            {"group": label, **figures_of(group), "winner": winners[label]}
            for label, group in self.groups.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison on all races, with the groups' rows and verdict added."""
        return self.whole.to_dict() | {
            "by": self.grouping.name,
            "group_verdict": self.verdict,
            "by_group": self.records(),
        }


def figures_of(comparison: Comparison) -> dict[str, Any]:
    """Return a comparison's scores and test, as one row of a table."""
    figures = {name: getattr(comparison, name) for name in _FIGURES}
    return {"elections": len(comparison.by_election), **figures}


def compare_by_group(
    a: Entry, b: Entry, metric: MetricLike, whole: Comparison, grouping: Grouping
) -> GroupedComparison:
    """Repeat the comparison of `a` and `b`, which is `whole`, within each group of its races."""
    groups = {
        label: compare(a, b, metric, targets=targets)
        for label, targets in grouping.split(whole.targets).items()
    }
    return GroupedComparison(whole, grouping, groups)
