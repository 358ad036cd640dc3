"""Sentences on what makes a comparison uneven, and the runs that would make it even.

Each function takes `names`, which maps the entries to the names that the reader sees.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

from ballotbench.core.shell import command_line
from ballotbench.core.text import listed
from ballotbench.forecasts.origin import Origin, who_left_out
from ballotbench.leaderboard.advice import Advice, Detail, office_flag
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
    return [Detail(note) for note in who_left_out(left_out_by_run, next(iter(names)).races)]


def uneven_board_notes(names: Mapping[Entry, str], reference: Entry | None) -> list[str]:
    """Say how a board's ranked entries differ in their data, their training and our version.

    `reference` is the entry whose baseline all skill is measured against, if skill is shown.
    """
    notes = _other_data_notes(names, reference)
    if notes:
        command = f"ballotbench compare A B{office_flag(next(iter(names)).races)}"
        notes.append(Advice(f"For like with like, see `{command}`."))
    return notes + _training_start_notes(names) + version_notes(names)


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
    more_trained, less_trained = sorted(
        names, key=lambda entry: (_how_limited_training_is(entry), names[entry])
    )
    settings = _training_settings_to_match(more_trained.origin, less_trained.origin)
    has_other_data = more_trained.origin.other_data_than(less_trained.origin)

    notes, changes = [], []
    if settings:
        trainings = [f"{name} on {_describe_training(entry)}" for entry, name in names.items()]
        notes.append(f"They were trained on different elections: {'; '.join(trainings)}.")
        changes.append(f"with_params({settings})")
    if has_other_data:
        notes.append("They were run on different data, or averaged its polls differently.")
        changes.append(f"the data of {names[less_trained]}")
    if not notes:
        return []
    if more_trained.overrides and less_trained.overrides:
        remedy = Advice(
            "For like with like:", _commands_to_match(more_trained, less_trained, settings)
        )
    else:
        # A backtest that was made in Python has no command line to repeat.
        remedy = Advice(
            f"For like with like, backtest {names[more_trained]} again with {listed(changes)}."
        )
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
        note += f" All are compared with the poll average of {reference.name}'s data."
    return [note]


def _training_start_notes(names: Mapping[Entry, str]) -> list[str]:
    """Say in which year each entry's training starts, unless that is the same for all."""
    groups = _group_names(names, lambda entry: min(entry.origin.trained_on, default=None))
    if len(groups) < 2:
        return []
    starts = [f"{year} for {listed(group, 3)}" for year, group in sorted(groups.items())]
    return [Detail(f"Training starts in {'; '.join(starts)}.")]


def _training_settings_to_match(to_repeat: Origin, to_match: Origin) -> dict[str, Any]:
    """Return the `train.*` settings with which one run would be trained like another.

    `to_repeat` describes the run that learnt from more elections. It takes on the first training
    year of `to_match`, and its restrictions, such as training on only three elections, so that a
    comparison is of the models alone.
    """
    if not (to_repeat.trained_on and to_match.trained_on):
        return {}
    settings = {}
    for name in sorted({*to_repeat.restrictions, *to_match.restrictions}):
        if to_repeat.restrictions.get(name) != to_match.restrictions.get(name):
            settings[f"train.{name}"] = to_match.restrictions.get(name)
    if min(to_match.trained_on) > min(to_repeat.trained_on):
        settings["train.since"] = min(to_match.trained_on)
    return settings


def _commands_to_match(to_repeat: Entry, to_match: Entry, settings: Mapping[str, Any]) -> list[str]:
    """Return the commands that a user can type to compare two backtests on equal terms.

    They run `to_repeat` again under a new name, with the data of `to_match` and with these training
    `settings`. The last command compares the two. An override is a `key=value` argument of
    `ballotbench run`.
    """
    old_data_overrides = _data_overrides(to_repeat)
    new_data_overrides = _data_overrides(to_match)
    training = [f"model.{key}={'null' if new is None else new}" for key, new in settings.items()]
    replaced_keys = {_key_of(override) for override in old_data_overrides + training}
    kept = [override for override in to_repeat.overrides if _key_of(override) not in replaced_keys]
    name = _NOT_A_WORD.sub("_", f"{to_repeat.name} like {to_match.name}")[:_LONGEST_NAME]

    runs = [[*kept, *new_data_overrides, *training, f"name={name}"]]
    name_to_compare_with = to_match.short_id
    names_same_files = sorted(old_data_overrides) == sorted(new_data_overrides)
    if to_repeat.origin.other_data_than(to_match.origin) and names_same_files:
        # The files were edited between the runs. Neither may have used today's, so repeat both.
        name_to_compare_with = f"{name}_rival"
        runs.append([*to_match.overrides, f"name={name_to_compare_with}"])

    commands = []
    for overrides in runs:
        arguments = [override for override in overrides if override not in _LISTS_OF_RUNS]
        commands.append(f"ballotbench run {command_line(arguments)}")
    pair = command_line([name_to_compare_with, name])
    commands.append(f"ballotbench compare {pair}{office_flag(to_repeat.races)}")
    return commands


def _data_overrides(entry: Entry) -> list[str]:
    """Return those of a run's overrides that chose its data or how its polls were averaged."""
    return [override for override in entry.overrides if _key_of(override).startswith(_DATA_KEYS)]


def _key_of(override: str) -> str:
    """Return the key that a Hydra override sets, such as `data.dir` for `+data.dir=mine`."""
    return override.lstrip("+~").partition("=")[0]


def _how_limited_training_is(entry: Entry) -> tuple[int, int]:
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
