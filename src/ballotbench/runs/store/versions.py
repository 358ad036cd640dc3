"""Which stored runs were made by an earlier version of their model.

A run's code has *parts*: ballotbench with its libraries, and each of the user's modules. Each part
has a hash. A run is outdated if a later run of the same model has another hash for one of them.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ballotbench.runs.store.record import HASH_LENGTH
from ballotbench.runs.store.stored_run import StoredRun

PACKAGE = "ballotbench"
"""The part of a run's code that is ballotbench and the libraries that it computes with."""
LIBRARIES = ("sklearn", "numpy", "scipy", "pandas", "ballotbench", "builtins")
"""The packages that the part `PACKAGE` covers. Any other module is a part of its own."""
_DOTTED_NAME = re.compile(r"[A-Za-z_]\w*(?:[.:]\w+)+")  # Such as "my_models.Shifted".
_LAST_NAME = re.compile(r"[.:]\w+$")  # The ".Shifted" of "my_models.Shifted".


class ModelPart(NamedTuple):
    """One part of one model's code, whose hash is followed from run to run.

    Attributes:
        model: A config, as in `model=polls_ols`, or a user's class or feature by its dotted name.
        folder: Where that class or feature was imported from, if the run says.
        part: `PACKAGE`, or the name of one of the user's modules.
    """

    model: str
    folder: str | None
    part: str


@dataclass(frozen=True)
class CodeVersion:
    """The code that made one backtest.

    Attributes:
        hashes: The hash of each part: of `PACKAGE`, and of each of the user's modules.
        model_parts: Each model that this is a run of, paired with each part. A run of an ensemble
            is also a run of every class of the user's in it.
    """

    hashes: dict[str, str]
    model_parts: list[ModelPart]

    @classmethod
    def of(cls, run: StoredRun) -> "CodeVersion":
        """Read from a stored backtest's tags and parameters which code made it.

        The code has parts, each with a hash: ballotbench itself, and each of the user's modules.
        Every part is paired with the model's config name and with each of the user's classes and
        features, so that it can be compared with later runs of any of them.
        """
        definitions = _user_definitions(run)
        hashes = _hashes_by_part(run, definitions)
        folder_by_model: dict[str, str | None] = {f"model={run.model}": None}
        for name in definitions:
            folder_by_model[name] = run.module_folders.get(top_module(name))
        model_parts = []
        for model, folder in folder_by_model.items():
            model_parts += [ModelPart(model, folder, part) for part in hashes]
        return cls(hashes, model_parts)

    @property
    def user_modules(self) -> list[str]:
        """The names of the user's modules that the backtest's code came from."""
        return [part for part in self.hashes if part != PACKAGE]

    @property
    def has_user_code(self) -> bool:
        """Whether any module, class or feature of the user's went into the backtest."""
        return len(self.model_parts) > 1

    @property
    def model_parts_in_any_folder(self) -> list[ModelPart]:
        """The `model_parts`, and the same without their folders.

        Runs from earlier releases recorded no folder, and a new run can outdate those too.
        """
        without_folders = [ModelPart(key.model, None, key.part) for key in self.model_parts]
        return self.model_parts + without_folders


def package_of(run: StoredRun) -> str:
    """Return the hash of the ballotbench and libraries that made a run; "" for a recorded file."""
    # The tag is this hash, followed by one of all the user's modules.
    return run.tags.get("ballotbench.code", "")[:HASH_LENGTH]


def top_module(dotted_name: str) -> str:
    """Return the first name in a dotted one: `mine` for `mine.models.Blend` or `mine:Blend`."""
    return re.split("[.:]", dotted_name)[0]


def outdated_ids(runs: Sequence[StoredRun]) -> set[str]:
    """Return the ids of the backtests whose model has changed since they were made or confirmed.

    Their scores no longer describe that model, and must not pass for current ones. No source file
    is read. The evidence is a later run of the model, in any office or setting, that has another
    hash for a part of its code, or other predictions from the same code.
    """
    backtests = [run for run in runs if "ballotbench.code" in run.tags]
    oldest_first = sorted(backtests, key=lambda run: (run.checked, run.started))
    versions = {run: CodeVersion.of(run) for run in oldest_first}

    # A part is ballotbench itself or one of the user's modules. Going from the oldest run to the
    # newest leaves, for each model, the latest hash of each part of its code.
    newest_hash: dict[ModelPart, str] = {}
    for version in versions.values():
        for model_part in version.model_parts_in_any_folder:
            newest_hash[model_part] = version.hashes[model_part.part]
    inputs_changed_at = _when_outside_inputs_changed(versions)

    outdated = set()
    for run, version in versions.items():
        for model_part in version.model_parts:
            code_changed = version.hashes[model_part.part] != newest_hash[model_part]
            inputs_changed = run.checked < inputs_changed_at.get(model_part, 0)
            if code_changed or inputs_changed:
                outdated.add(run.id)
    return outdated


def _when_outside_inputs_changed(
    oldest_first: Mapping[StoredRun, CodeVersion],
) -> dict[ModelPart, int]:
    """Return when each user's module last gave new predictions for the same config and code.

    The data was the same too, so something else that the module reads, such as a file or an
    environment variable, must have changed. No hash of the code shows that, yet it makes the
    earlier runs outdated. Times are in milliseconds since 1970.
    """
    changed_at: dict[ModelPart, int] = {}
    latest_by_fingerprint: dict[str, StoredRun] = {}
    for run, version in oldest_first.items():
        previous_run = latest_by_fingerprint.get(run.fingerprint)
        latest_by_fingerprint[run.fingerprint] = run
        if previous_run is None or previous_run.prediction_hash == run.prediction_hash:
            continue
        for model_part in version.model_parts_in_any_folder:
            # If the previous run predates a change that we already know of, that change explains
            # the new predictions, and they are no sign of another.
            already_outdated = previous_run.checked < changed_at.get(model_part, 0)
            if model_part.part != PACKAGE and not already_outdated:
                changed_at[model_part] = run.checked
    return changed_at


def _user_definitions(run: StoredRun) -> list[str]:
    """Return the classes and features in a run's config that are a user's, as `mine.Blend`.

    A change in the code of any of them makes the run outdated.
    """
    names = set()
    for key, value in run.params.items():
        # A list is stored as one text, so a value can hold `_target_` keys too.
        if "_target_" in key or "features" in key or "_target_" in value:
            names.update(_DOTTED_NAME.findall(value))
    return sorted(name for name in names if top_module(name) not in LIBRARIES)


def _hashes_by_part(run: StoredRun, user_definitions: Sequence[str]) -> dict[str, str]:
    """Return a run's stored hash of ballotbench's code, and of each of the user's modules.

    A later run with another hash shows that this code has changed. `user_definitions` are the
    dotted names of the user's classes and features in the run's config.
    """
    if "ballotbench.code_parts" in run.tags:
        return dict(json.loads(run.tags["ballotbench.code_parts"]))
    # Earlier releases kept one hash for all of the user's modules. If it differs, any of them may
    # have changed, so it stands for each.
    shared_hash = run.tags["ballotbench.code"][HASH_LENGTH:]
    hashes = {_LAST_NAME.sub("", name): shared_hash for name in user_definitions}
    hashes[PACKAGE] = package_of(run)
    return hashes
