"""Runs with equal scores: which of them is named first, and which settings made no difference."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import TypeVar

from ballotbench.core.text import listed
from ballotbench.leaderboard.paired import ROUNDING

Run = TypeVar("Run")

_SCHEME_OR_HORIZON = re.compile(r" (horizon|validation)=\S+")
_BEFORE_SETTING = re.compile(r" (?=[\w.+]+=)")
"""The space before each setting in a run's name, such as `elastic_net alpha=1 decay=0.1`."""


def family_name(name: str) -> str:
    """Return a run's name without its horizon and scheme, such as " horizon=30"."""
    return _SCHEME_OR_HORIZON.sub("", name)


def best_first(
    runs: Iterable[Run], loss: Callable[[Run], float], name: Callable[[Run], str]
) -> list[Run]:
    """Sort runs by their loss, and those that tie by name.

    Every table and chart that names a best run uses this order, so that rounding error cannot make
    them name different ones.
    """
    losses_and_runs = sorted(((loss(run), run) for run in runs), key=lambda pair: pair[0])
    keys_and_runs = []
    loss_of_tie = -inf
    for run_loss, run in losses_and_runs:
        if run_loss > loss_of_tie + ROUNDING:
            loss_of_tie = run_loss
        keys_and_runs.append(((loss_of_tie, family_name(name(run)), name(run)), run))
    return [run for _, run in sorted(keys_and_runs, key=lambda pair: pair[0])]


def idle_setting_notes(scores: Mapping[str, float], metric_title: str) -> list[str]:
    """Say which of the settings that were swept make no difference to the score.

    `scores` holds the scores of runs on the same races, by the runs' names, which spell out their
    settings. A setting makes no difference if all runs that differ in it alone tie.
    """
    runs_by_model = defaultdict(list)
    for name, score in scores.items():
        model, *parts = _BEFORE_SETTING.split(family_name(name))
        settings = dict(part.split("=", 1) for part in parts)
        runs_by_model[model].append((settings, score))

    notes = []
    for model, runs in runs_by_model.items():
        keys = sorted({key for settings, _ in runs for key in settings})
        idle = [key for key in keys if _makes_no_difference(key, runs)]
        if idle:
            verb = "makes" if len(idle) == 1 else "make"
            notes.append(f"For {model}, {listed(idle)} {verb} no difference to the {metric_title}.")
    return notes


def _makes_no_difference(key: str, runs: Iterable[tuple[Mapping[str, str], float]]) -> bool:
    """Return whether some runs differ in this setting alone, and all that do have equal scores."""
    scores_by_other_settings = defaultdict(list)
    for settings, score in runs:
        # A run that does not name the setting has its default, which may be one of the values.
        if key in settings:
            others = frozenset(item for item in settings.items() if item[0] != key)
            scores_by_other_settings[others].append(score)
    varied = [scores for scores in scores_by_other_settings.values() if len(scores) > 1]
    return bool(varied) and all(max(scores) - min(scores) <= ROUNDING for scores in varied)
