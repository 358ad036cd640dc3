"""Finding all that a stored backtest needs in order to be computed on another machine."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from posixpath import relpath
from typing import Any

from ballotbench.backtesting.model_parts import all_features, parts_of
from ballotbench.core.errors import UserError
from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
from ballotbench.features.seats import rating
from ballotbench.features.user_code import is_users_module
from ballotbench.models import Command
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.offices.office import Office
from ballotbench.readers.elections.folder_files import HINTS_FILE, HintTrial, find_table_files
from ballotbench.runs.configs.build import build_model, load_target
from ballotbench.runs.export.user_files import UserFiles, absolute, is_program
from ballotbench.runs.store.libraries import imported_packages, is_in_library
from ballotbench.runs.store.versions import top_module
from ballotbench.runs.sweep.code import code_files, user_files
from ballotbench.runs.sweep.jobs import Job

_OPTION = re.compile(r"--?[\w-]+=")  # The start of "--weights=data/w.csv".


class RunInputs:
    """Adds one job's modules, scripts and data to an export's files, and says where they went.

    Args:
        job: The job that repeats the run.
        working_folder: The folder in which the run's command was given.
        files: The export's collection of the user's files.

    Attributes:
        config: The job's config, with each path leading to the exported copy.
        working_place: The path in the export that stands for the working folder.
        import_places: Those of the folders from which the modules are imported.
        own_office: For an office of the user's, its `module:VARIABLE` and its data folder.
        packages: The top-level packages that the user's code imports from libraries.
        programs: The programs other than Python that its commands call, such as Rscript.
    """

    def __init__(self, job: Job, working_folder: Path, files: UserFiles) -> None:
        self._job = job
        self._working_folder = working_folder
        self._files = files
        self.working_place = files.place_of_folder(working_folder)
        self.import_places = [str(self.working_place)]
        self.packages: set[str] = set()
        self.programs: set[str] = set()
        self.own_office: dict[str, str] = {}

        modules = set(job.modules)
        if job.office.name not in SHIPPED_OFFICES:
            modules.add(self._add_office(job.office))
        self._add_code(modules)
        values = job.config.values
        self.config = values | {
            "model": self._portable(values["model"]),
            "data": values["data"] | {"dir": self._add_data_folder(values["data"]["dir"])},
        }

    def fetched_groups(self) -> Iterator[str]:
        """Yield the groups of publishers' files, as `data fetch` names them, that the job reads."""
        if self.config["data"]["fetched_polls"]:
            yield "polls"
        if rating in all_features(self._job.model, self._job.setting.data):
            yield "ratings"

    def _add_code(self, modules: set[str]) -> None:
        """Add the user's scripts and modules, with all of theirs that those import."""
        # Importing `mine.models` also runs `mine/__init__.py`, which may import more.
        while True:
            path_by_module = user_files(frozenset(modules))
            parents = {name.rpartition(".")[0] for name in path_by_module if "." in name}
            if parents <= modules:
                break
            modules |= parents
        self.packages = {top_module(name) for name in path_by_module}

        own_packages = set()
        for path, relative_path in code_files(self._job.model, frozenset(modules)).items():
            if is_in_library(path):
                continue
            path = absolute(path, self._working_folder)
            parts = PurePosixPath(relative_path).parts
            folder = path.parent if ".." in parts else path.parents[len(parts) - 1]
            self._files.add(path, within=folder)
            if path.suffix == ".py":
                own_packages.add(parts[0].removesuffix(".py"))
                self.packages |= imported_packages(path)
                place = str(self._files.place_of_folder(folder))
                if place not in self.import_places:
                    self.import_places.append(place)
        self.packages -= own_packages

    def _add_office(self, office: Office) -> str:
        """Add the tables of an office of the user's, and return the module that defines it."""
        module, variable = _where_defined(office)
        self.own_office["variable"] = f"{module}:{variable}"
        if office.data_folder is not None:
            folder = DATA_DIR / office.data_folder
            self.own_office["data_folder"] = str(self._files.place_of_folder(folder))
            for table in TABLES:
                if (folder / f"{table}.csv").is_file():
                    self._files.add(folder / f"{table}.csv")
        return module

    def _add_data_folder(self, data_dir: Any) -> str | None:
        """Add those files of a data folder that the run reads, and return the new `data.dir`."""
        if data_dir is None:
            return None
        folder = absolute(str(data_dir), self._working_folder)
        for file in find_table_files(folder, bundled(self._job.office), [], HintTrial()):
            path = Path(file.sheet.name)
            self._files.add(path, within=folder)
            if path.with_name(HINTS_FILE).is_file():
                self._files.add(path.with_name(HINTS_FILE), within=folder)
        return self._from_working_folder(self._files.place_of_folder(folder))

    def _portable(self, setting: Any) -> Any:
        """Return part of a model's config with relative paths, and add the files that it names."""
        if isinstance(setting, list):
            return [self._portable(item) for item in setting]
        if isinstance(setting, str):
            return self._portable_text(setting)
        if not isinstance(setting, dict):
            return setting
        of_command = self._portable_command(setting) if _is_command(setting) else {}
        others = {key: item for key, item in setting.items() if key not in of_command}
        return {key: self._portable(item) for key, item in others.items()} | of_command

    def _portable_text(self, text: str) -> str:
        """If a setting is a path, add its file and return the new path. Else return the setting."""
        option = match[0] if (match := _OPTION.match(text)) else ""
        written = text.removeprefix(option)
        is_absolute = Path(written).is_absolute() or written.startswith("~/")
        # A bare word, such as `poll`, is no path even if a file happens to have that name.
        if "\0" in written or not (is_absolute or "." in written or "/" in written):
            return text
        path = absolute(written, self._working_folder)
        if is_program(path):
            return option + _program_name(path)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a very long text.)
            return option + self._from_working_folder(self._files.add(path))
        is_users_folder = is_absolute and len(path.parts) > 2 and os.path.isdir(path.parent)  # noqa: PTH112
        if is_users_folder:
            return option + self._from_working_folder(self._files.place_of_folder(path))
        return text

    def _portable_command(self, config: dict[str, Any]) -> dict[str, Any]:
        """Add a command's scripts and `files`, and return its settings that hold their paths."""
        commands = [part for part in parts_of(build_model(config)) if isinstance(part, Command)]
        command = commands[0]
        files = command.read_files()
        folder_place = self._files.place_of_folder(files.folder)
        new_paths = {}
        for path in files.contents:
            source = files.source_of(path)
            within = files.folder if source.is_relative_to(files.folder) else None
            new_paths[path] = relpath(self._files.add(source, within), folder_place)

        words = []
        for position, word in enumerate(command.command):
            if word in files.path_by_word:
                new_path = new_paths[files.path_by_word[word]]
                words.append(f"./{new_path}" if position == 0 else new_path)
            elif position == 0 and is_program(absolute(word, files.folder)):
                words.append(_program_name(Path(word)))
            else:
                words.append(self._portable(word))
        if "/" not in words[0] and _program_name(Path(words[0])) != "python":
            self.programs.add(words[0])
        matches = [path for paths in files.paths_by_pattern.values() for path in paths]
        return {
            "command": words,
            "files": [new_paths[path] for path in matches],
            "folder": self._from_working_folder(folder_place),
        }

    def _from_working_folder(self, place: PurePosixPath) -> str:
        return relpath(place, self.working_place)


def _is_command(config: dict[str, Any]) -> bool:
    target = load_target(config["_target_"]) if "_target_" in config else None
    return isinstance(target, type) and issubclass(target, Command)


def _program_name(path: Path) -> str:
    """Return the name under which a reviewer's PATH has an installed program."""
    return "python" if path.name.startswith("python") else path.name.removesuffix(".exe")


def _where_defined(office: Office) -> tuple[str, str]:
    """Return the user's module that has an office as a variable, and the variable's name."""
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("__") or not is_users_module(module_name):
            continue
        for variable, value in vars(module).items():
            if value is office:
                return module_name, variable
    raise UserError(
        f"Its office, {office}, is defined in no file that can be imported. "
        "Move it to a module of its own."
    )
