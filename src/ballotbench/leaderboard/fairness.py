"""Sentences on what makes a comparison uneven, and the runs that would make it even.

Each function takes `names`, which maps the entries to the names that the reader sees.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

from ballotbench.core.text import listed
from ballotbench.forecasts.origin import Origin, who_left_out
from ballotbench.leaderboard.advice import Advice, office_flag
from ballotbench.leaderboard.entry import Entry

_DATA_KEYS = ("data.", "polls.")
"""The starts of the config keys that choose the data and how its polls are averaged."""
_LISTS_OF_RUNS = ("experiment=all_models", "experiment=horizons")
"""These overrides only list runs and set nothing in them, so a single run needs neither."""
_NOT_A_WORD = re.compile(r"\W+", re.ASCII)
"""The characters that would need quotes in a name, such as the space and the = in `a b=1`."""
_LONGEST_NAME = 200


def left_out_notes(
    names: Mapping[Entry, str], elections: Collection[int] | None = None
) -> list[str]:
    """Say which runs could not forecast which of these elections (of any, for None), and why.

    A reader then knows why an entry has fewer races than the others. `names` maps the entries to
    the names that the reader sees.
    """
    if not names:
        return []
    left_out_by_run: dict[str, dict[str, list[int]]] = {}
    for entry, name in names.items():
        left_out_by_run[name] = {}
        for reason, years in entry.left_out.items():
            relevant_years = [year for year in years if elections is None or year in elections]
            if relevant_years:
                left_out_by_run[name][reason] = relevant_years
    return who_left_out(left_out_by_run, next(iter(names)).races)


def uneven_board_notes(names: Mapping[Entry, str], reference: Entry | None) -> list[str]:
    """Say how a board's ranked entries differ in their data, their training and our version.

    `reference` is the entry whose baseline all skill is measured against, if skill is shown.
    """
    notes = _other_data_notes(names, reference) + _training_start_notes(names)
    if notes:
        command = f"ballotbench compare A B{office_flag(next(iter(names)).races)}"
        notes.append(Advice(f"For like with like, see `{command}`."))
    return notes + version_notes(names)


def version_notes(names: Mapping[Entry, str]) -> list[str]:
    """Warn if ballotbench or its libraries were upgraded between these runs."""
    if len({entry.package for entry in names if entry.package}) < 2:
        return []
    return [
        "These runs were made by different versions of ballotbench or of its libraries.",
        Advice("For like with like, repeat the older ones with `ballotbench rerun`."),
    ]


def uneven_pair_notes(names: Mapping[Entry, str]) -> list[str]:
    """Say how two backtests differ in what they learnt from, and how to run one like the other.

    A lead may come from more training elections or other data, and not from a better model. `names`
    maps the two entries to the names that the reader sees.
    """
    if len(names) < 2 or not all(entry.validation for entry in names):
        return []
    # The one that learns from more can be held to the other's elections, and not the reverse.
    wide, narrow = sorted(names, key=lambda entry: (_narrowness(entry), names[entry]))
    settings = _training_settings_to_match(wide.origin, narrow.origin)
    has_other_data = wide.origin.other_data_than(narrow.origin)

    notes, changes = [], []
    if settings:
        trainings = [f"{name} on {_describe_training(entry)}" for entry, name in names.items()]
        notes.append(f"They were trained on different elections: {'; '.join(trainings)}.")
        changes.append(f"with_params({settings})")
    if has_other_data:
        notes.append("They were run on different data, or averaged its polls differently.")
        changes.append(f"the data of {names[narrow]}")
    if not notes:
        return []
    if wide.overrides and narrow.overrides:
        remedy = Advice("For like with like:", _commands_to_match(wide, narrow, settings))
    else:
        # A backtest that was made in Python has no command line to repeat.
        remedy = Advice(f"For like with like, backtest {names[wide]} again with {listed(changes)}.")
    return [*notes, remedy]


def _other_data_notes(names: Mapping[Entry, str], reference: Entry | None) -> list[str]:
    """Name the entries that were run on other data than most were, which may explain their rank.

    `reference` is the entry whose poll average the board's skill is measured against.
    """
    groups = _group_names(names, lambda entry: entry.origin.data)
    if len(groups) < 2:
        return []
    majority, *minorities = groups.values()
    others = sorted(name for group in minorities for name in group)
    note = f"{listed(others)} had other data than {listed(majority, 3)}."
    if reference:
        note += f" All skill is against the poll average of {reference.name}'s data."
    return [note]


def _training_start_notes(names: Mapping[Entry, str]) -> list[str]:
    """Say in which year each entry's training starts, unless that is the same for all."""
    groups = _group_names(names, lambda entry: min(entry.origin.trained_on, default=None))
    if len(groups) < 2:
        return []
    starts = [f"{year} for {listed(group, 3)}" for year, group in sorted(groups.items())]
    return [f"Training starts in {'; '.join(starts)}."]


def _training_settings_to_match(wide: Origin, narrow: Origin) -> dict[str, Any]:
    """Return the `train.*` settings with which the wide run would be trained like the narrow.

    The wide run is the one that learnt from more elections. It takes on the other's limits on
    training and its first year, so that a comparison is of the models alone.
    """
    if not (wide.trained_on and narrow.trained_on):
        return {}
    settings = {}
    for name in sorted({*wide.restrictions, *narrow.restrictions}):
        if wide.restrictions.get(name) != narrow.restrictions.get(name):
            settings[f"train.{name}"] = narrow.restrictions.get(name)
    if min(narrow.trained_on) > min(wide.trained_on):
        settings["train.since"] = min(narrow.trained_on)
    return settings


def _commands_to_match(wide: Entry, narrow: Entry, settings: Mapping[str, Any]) -> list[str]:
    """Return the commands that a user can type to compare two backtests on equal terms.

    They repeat `wide`, the run that learnt from more elections, under a new name, with the data of
    `narrow` and with these training `settings`. The last command compares the two.
    """
    wide_data = _data_overrides(wide)
    narrow_data = _data_overrides(narrow)
    training = [f"model.{key}={'null' if new is None else new}" for key, new in settings.items()]
    replaced_keys = {_key_of(override) for override in wide_data + training}
    kept = [override for override in wide.overrides if _key_of(override) not in replaced_keys]
    name = _NOT_A_WORD.sub("_", f"{wide.name} like {narrow.name}")[:_LONGEST_NAME]

    runs = [[*kept, *narrow_data, *training, f"name={name}"]]
    rival = narrow.short_id
    if wide.origin.other_data_than(narrow.origin) and sorted(wide_data) == sorted(narrow_data):
        # The same files changed between the two runs, so it may be that neither used today's.
        rival = f"{name}_rival"
        runs.append([*narrow.overrides, f"name={rival}"])

    commands = []
    for overrides in runs:
        arguments = [override for override in overrides if override not in _LISTS_OF_RUNS]
        commands.append(f"ballotbench run {shlex.join(arguments)}")
    commands.append(f"ballotbench compare {shlex.join([rival, name])}{office_flag(wide.races)}")
    return commands


def _data_overrides(entry: Entry) -> list[str]:
    """Return those of a run's overrides that chose its data or how its polls were averaged."""
    return [override for override in entry.overrides if _key_of(override).startswith(_DATA_KEYS)]


def _key_of(override: str) -> str:
    """Return the key that a Hydra override sets, such as `data.dir` for `+data.dir=mine`."""
    return override.lstrip("+~").partition("=")[0]


def _narrowness(entry: Entry) -> tuple[int, int]:
    """Return a sort key that is higher if training starts later, or else has more restrictions."""
    return min(entry.origin.trained_on, default=0), len(entry.origin.restrictions)


def _describe_training(entry: Entry) -> str:
    """Return the training elections in words, as in "1972-2024 (window=3)"."""
    years = entry.races.span(entry.origin.trained_on)
    limits = ", ".join(f"{name}={value}" for name, value in entry.origin.restrictions.items())
    return f"{years} ({limits})" if limits else years


def _group_names(
    names: Mapping[Entry, str], key: Callable[[Entry], Hashable]
) -> dict[Any, list[str]]:
    """Group the entries' names by a fact such as their data, to say who differs from the rest.

    The largest group comes first. An entry for which `key` gives nothing is left out, since it is
    not known to differ.
    """
    groups = defaultdict(set)
    for entry in sorted(names, key=lambda entry: names[entry]):
        if group := key(entry):
            groups[group].add(names[entry])
    largest_first = sorted(groups, key=lambda group: -len(groups[group]))
    return {group: sorted(groups[group]) for group in largest_first}
