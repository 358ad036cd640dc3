"""Which backtests can share a chart: those of one config, on the elections that they share.

A family is one config that was run at several horizons, or under both validation schemes.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Literal

from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.tally import Targets
from ballotbench.render.pages.boards import RMSE, rmse_in

ScoredElections = frozenset[tuple[int, Targets]]
"""Years, each with what identifies the races and results that an RMSE was scored on."""
Families = dict[str, list[Entry]]


def shared_elections(entries: Iterable[Entry]) -> ScoredElections:
    """Return the elections in which all the entries have an RMSE on the same races and results."""
    scored = [frozenset(entry.tally.targets[RMSE.column].items()) for entry in entries]
    return frozenset.intersection(*scored)


def years_of(elections: ScoredElections) -> list[int]:
    return sorted(year for year, _ in elections)


def overall_rmse(entry: Entry) -> float:
    """Return an entry's RMSE, pooled over all the elections that it was scored in."""
    return rmse_in(entry, years_of(shared_elections([entry])))


def group_into_families(
    entries: Iterable[Entry], varying: Literal["horizon", "validation"], fewest: int = 2
) -> Families:
    """Group the runs of one config that differ in `varying`, so that a chart can join them.

    Such a group is a family: one model at several horizons, say. It keeps the first entry for each
    value of `varying`, and is dropped if it has under `fewest` members, or if they share no
    election to be compared on. The caller holds the other of horizon and validation fixed.
    """
    by_config: dict[Hashable, dict[Hashable, Entry]] = defaultdict(dict)
    for entry in entries:
        config = frozenset(
            (key, value)
            for key, value in entry.params.items()
            if key not in ("horizon", "validation")
        )
        # An entry that was made in Python has no config, and is known by its name.
        by_config[config or entry.family].setdefault(getattr(entry, varying), entry)
    families: Families = {}
    for by_value in by_config.values():
        members = list(by_value.values())
        if len(members) >= fewest and shared_elections(members):
            name = members[0].family
            if name in families:
                name = f"{name} ({members[0].short_id})"
            families[name] = members
    return families
