"""What makes a comparison uneven, in sentences, and the run that would make it even."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

from ballotbench.core.text import listed
from ballotbench.forecasts.origin import who_left_out
from ballotbench.leaderboard.board import office_flag
from ballotbench.leaderboard.entry import Entry

_DATA = ("data.", "polls.")
_SWEEPS = ("experiment=all_models", "experiment=horizons")
"""These only list runs, and set nothing in them."""


def left_out(named: Mapping[Entry, str], elections: Collection[int] | None = None) -> list[str]:
    """The elections, of these or of all, that the runs could not forecast."""
    runs = {
        name: {
            reason: kept
            for reason, years in entry.left_out.items()
            if (kept := [year for year in years if elections is None or year in elections])
        }
        for entry, name in named.items()
    }
    return who_left_out(runs, next(iter(named)).races) if named else []


def among_many(named: Mapping[Entry, str], base: Entry | None) -> list[str]:
    """How the ranked entries differ in their data, the start of their training and our code."""
    notes = []
    if len(data := _groups(named, lambda entry: entry.origin.data)) > 1:
        first, *others = data.values()
        skill = f" All skill is against the poll average of {base.name}'s data." if base else ""
        rest = sorted(name for names in others for name in names)
        notes.append(f"{listed(rest)} had other data than {listed(first, 3)}.{skill}")
    if len(starts := _groups(named, lambda entry: min(entry.origin.trained_on, default=0))) > 1:
        each = (f"{year} for {listed(names, 3)}" for year, names in sorted(starts.items()))
        notes.append(f"Training starts in {'; '.join(each)}.")
    if notes:
        command = f"ballotbench compare A B{office_flag(next(iter(named)).races)}"
        notes.append(f"For like with like, see `{command}`.")
    return notes + other_versions(named)


def other_versions(named: Mapping[Entry, str]) -> list[str]:
    """Runs of different models are ranked together even if we were upgraded between them."""
    if len({entry.package for entry in named if entry.package}) < 2:
        return []
    return [
        "These runs were made by different versions of ballotbench or of its libraries.",
        "For like with like, repeat the older ones with `ballotbench rerun`.",
    ]


def between_two(named: Mapping[Entry, str]) -> list[str]:
    """How two backtests differ in what they learnt from, and how to run one like the other."""
    if len(named) < 2 or not all(entry.validation for entry in named):
        return []
    # The one that learns from more can be held to the other's elections, and not the reverse.
    wide, narrow = sorted(named, key=lambda entry: (_narrowness(entry), named[entry]))
    ours, theirs, notes = wide.origin, narrow.origin, []
    train: dict[str, Any] = {}
    if ours.trained_on and theirs.trained_on:
        for name in sorted({*ours.restrictions, *theirs.restrictions}):
            if ours.restrictions.get(name) != theirs.restrictions.get(name):
                train[f"train.{name}"] = theirs.restrictions.get(name)
        if min(theirs.trained_on) > min(ours.trained_on):
            train["train.since"] = min(theirs.trained_on)
    if train:
        each = "; ".join(f"{name} on {_training(entry)}" for entry, name in named.items())
        notes.append(f"They were trained on different elections: {each}.")
    if other_data := ours.other_data_than(theirs):
        notes.append("They were run on different data, or averaged its polls differently.")
    if not notes:
        return []
    if not (wide.overrides and narrow.overrides):
        change = [f"with_params({train})"] * bool(train) + [
            f"the data of {named[narrow]}"
        ] * other_data
        return [*notes, f"For like with like, backtest {named[wide]} again with {listed(change)}."]
    return [*notes, _like_for_like(wide, narrow, train, other_data)]


def _like_for_like(wide: Entry, narrow: Entry, train: Mapping[str, Any], other_data: bool) -> str:
    ours, theirs = ([o for o in e.overrides if _key(o).startswith(_DATA)] for e in (wide, narrow))
    changes = [f"model.{key}={'null' if value is None else value}" for key, value in train.items()]
    replaced = {*map(_key, [*ours, *changes])}
    name = re.sub(r"\W+", "_", f"{wide.name} like {narrow.name}", flags=re.ASCII)[:200]
    kept = [one for one in wide.overrides if _key(one) not in replaced]
    runs, rival = [[*kept, *theirs, *changes, f"name={name}"]], narrow.short_id
    if other_data and sorted(ours) == sorted(theirs):
        # The same files have changed between the two runs, so neither may be of today's.
        rival = f"{name}_rival"
        runs.append([*narrow.overrides, f"name={rival}"])
    commands = [["run", *(one for one in run if one not in _SWEEPS)] for run in runs]
    commands.append(["compare", rival, name, *office_flag(wide.races).split()])
    lines = (f"\n  ballotbench {shlex.join(command)}" for command in commands)
    return f"For like with like:{''.join(lines)}"


def _key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def _narrowness(entry: Entry) -> tuple[int, int]:
    return min(entry.origin.trained_on, default=0), len(entry.origin.restrictions)


def _training(entry: Entry) -> str:
    limits = ", ".join(f"{name}={value}" for name, value in entry.origin.restrictions.items())
    return entry.races.span(entry.origin.trained_on) + f" ({limits})" * bool(limits)


def _groups(named: Mapping[Entry, str], key: Callable[[Entry], Hashable]) -> dict[Any, list[str]]:
    """The names by a key, the largest group first. Those without the key are in none."""
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for entry, name in sorted(named.items(), key=lambda item: item[1]):
        if (found := key(entry)) and name not in groups[found]:
            groups[found].append(name)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))
