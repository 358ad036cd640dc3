"""Which stored runs were made by an earlier version of their model."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ballotbench.runs.store.store import StoredRun

PACKAGE = "ballotbench"
"""The part of a run's code that is ballotbench and the libraries that it computes with."""
LIBRARIES = ("sklearn", "numpy", "scipy", "pandas", "ballotbench", "builtins")
_HASH_LENGTH = 16
_DOTTED_NAME = re.compile(r"[A-Za-z_]\w*(?:[.:]\w+)+")

ModelKey = tuple[str, str | None]
"""A config's name, or a user's class or feature with the folder that it was imported from."""


@dataclass(frozen=True)
class Version:
    """The code that made one backtest."""

    parts: dict[str, str]
    """A hash of `PACKAGE`, and of each of the user's modules."""
    models: list[ModelKey]
    """It is a run of each of these, and is compared with their other runs."""

    @classmethod
    def of(cls, run: "StoredRun") -> "Version":
        definitions = user_definitions(run)
        if "ballotbench.code_parts" in run.tags:
            parts = json.loads(run.tags["ballotbench.code_parts"])
        else:
            # Earlier releases kept one hash for all of the user's modules. If it differs, any of
            # them may have changed, so it stands for each.
            modules = {re.sub(r"[.:]\w+$", "", name) for name in definitions}
            parts = dict.fromkeys(modules, run.tags["ballotbench.code"][_HASH_LENGTH:])
            parts[PACKAGE] = package_of(run)
        models: list[ModelKey] = [(f"model={run.model}", None)]
        models += [(name, run.module_folders.get(top_module(name))) for name in definitions]
        return cls(parts, models)

    @property
    def keys(self) -> list[tuple[ModelKey, str]]:
        """Each of its models with each of its parts."""
        return [(model, part) for model in self.models for part in self.parts]

    @property
    def keys_in_any_folder(self) -> list[tuple[ModelKey, str]]:
        """The `keys`, and those of runs that do not say where the same class came from."""
        return [*self.keys, *(((name, None), part) for (name, _), part in self.keys)]


def package_of(run: "StoredRun") -> str:
    """The hash of ballotbench and its libraries. It is empty for a recorded file."""
    return run.tags.get("ballotbench.code", "")[:_HASH_LENGTH]


def top_module(name: str) -> str:
    return re.split("[.:]", name)[0]


def user_definitions(run: "StoredRun") -> list[str]:
    """The classes and features in the run's config that are not ours or scikit-learn's."""
    names = set()
    for key, value in run.params.items():
        if "_target_" in key or "features" in key or "_target_" in value:
            names.update(_DOTTED_NAME.findall(value))
    return sorted(name for name in names if top_module(name) not in LIBRARIES)


def outdated_ids(runs: Sequence["StoredRun"]) -> set[str]:
    """The backtests whose model has changed since, as later runs of any office or setting show."""
    backtests = [run for run in runs if "ballotbench.code" in run.tags]
    oldest_first = sorted(backtests, key=lambda run: (run.checked, run.started))
    versions = {run: Version.of(run) for run in oldest_first}
    newest_hash = {
        (model, part): version.parts[part]
        for version in versions.values()
        for model, part in version.keys_in_any_folder
    }
    changed_at = _changes_of_outside_inputs(versions)
    return {
        run.id
        for run, version in versions.items()
        for model, part in version.keys
        if newest_hash[model, part] != version.parts[part]
        or run.checked < changed_at.get((model, part), 0)
    }


def _changes_of_outside_inputs(
    versions: dict["StoredRun", Version],
) -> dict[tuple[ModelKey, str], int]:
    """When each user's module was last seen to give new results for the same config and data.

    A file or a variable that it reads has then changed. The `versions` are oldest first.
    """
    changed_at: dict[tuple[ModelKey, str], int] = {}
    previous: dict[str, StoredRun] = {}
    for run, version in versions.items():
        before = previous.get(run.fingerprint, run)
        previous[run.fingerprint] = run
        if before.tags.get("ballotbench.witness") == run.tags.get("ballotbench.witness"):
            continue
        for model, part in version.keys_in_any_folder:
            # The new results of a run that was already outdated show no further change.
            if part != PACKAGE and before.checked >= changed_at.get((model, part), 0):
                changed_at[model, part] = run.checked
    return changed_at
