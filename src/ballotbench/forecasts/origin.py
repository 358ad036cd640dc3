"""What a backtest learnt from and left out, on which a fair comparison depends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ballotbench.core.text import listed
from ballotbench.offices.races import Races


@dataclass(frozen=True)
class Origin:
    data: str | None = None
    """A hash of the tables, and of how their polls were averaged. None if it is not known."""
    trained_on: Sequence[int] = ()
    """The elections that any fold learnt from."""
    restrictions: Mapping[str, Any] = field(default_factory=dict)
    """The `window`, `decay` and `only` of its training, where they are set."""

    def other_data_than(self, other: "Origin") -> bool:
        """Whether the two backtests are known to have been run on different data."""
        return bool(self.data and other.data and self.data != other.data)


def by_reason(left_out: Mapping[int, str]) -> dict[str, list[int]]:
    """Turn a reason for each year that was left out into a list of years for each reason."""
    years = defaultdict(list)
    for year, reason in left_out.items():
        years[reason].append(year)
    return dict(years)


def who_left_out(runs: Mapping[str, Mapping[str, Sequence[int]]], races: Races) -> list[str]:
    """Return sentences such as "a and b left out 1972-1996: no generic ballot."

    `runs` gives, by the name of a run, the elections that it left out for each reason.
    """
    names = defaultdict(list)
    for name, left_out in runs.items():
        for reason, years in left_out.items():
            names[tuple(years), reason].append(name)
    return [
        f"{listed(sorted(who))} left out {races.span(years)}: {reason}."
        for (years, reason), who in sorted(names.items())
    ]
