"""`manifest.json`, which says what an export holds. Its paths are relative to the export."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath

from ballotbench.core.errors import UserError

MANIFEST = "manifest.json"
CONFIG = "config.yaml"
EXPORT_FORMAT = 1
HOW_TO_EXECUTE = {"resume": False, "jobs": "auto", "cluster": None}
"""The keys that an exported config lacks, with their values in `verify`. They change no result."""


@dataclass(frozen=True)
class ExportedRun:
    """One run in an export.

    Attributes:
        name: Its name on a leaderboard.
        office: The name of its office.
        folder: Where its config and its results are.
        model: The name of its model's config, or None for a recorded file, which has no config.
        libraries: The versions that it was first computed with, if the run recorded them.
        working_folder: The folder in which it is computed.
        import_folders: The folders from which its modules are imported.
        own_office: For an office of the user's, its `module:VARIABLE` and its data folder.
    """

    name: str
    office: str
    folder: str
    model: str | None
    libraries: dict[str, str]
    working_folder: str = "."
    import_folders: list[str] = field(default_factory=list)
    own_office: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class PublishersFile:
    """A file that the runs read, but that may not be passed on. The reviewer fetches it.

    Attributes:
        name: Its name in the folder of fetched files.
        url: Where it is published.
        sha256: The hash of the copy that the runs read.
        group: The argument of `ballotbench data fetch` that gets it.
        places: Where among the user's files there were copies of it.
    """

    name: str
    url: str
    sha256: str
    group: str
    places: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Manifest:
    """The contents of an export.

    Attributes:
        runs: Its runs.
        publishers_files: The files that it names and does not hold.
        libraries: The versions of Python and of the computing libraries that it was written with.
        package_hash: The hash of the ballotbench code and libraries that compute results.
        files: The SHA-256 hash of each of its other files.
        executables: The scripts that are run as programs. Mail and zip files lose that mark.
    """

    runs: list[ExportedRun]
    publishers_files: list[PublishersFile]
    libraries: dict[str, str]
    package_hash: str
    files: dict[str, str] = field(default_factory=dict)
    executables: list[str] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        contents = {"format": EXPORT_FORMAT, **asdict(self)}
        (folder / MANIFEST).write_text(json.dumps(contents, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Return the manifest of the export in this folder."""
        path = folder / MANIFEST
        if not path.is_file():
            raise UserError(
                f"{folder} is not an export, since it has no {MANIFEST}. "
                "Name the folder that `ballotbench export` wrote."
            )
        try:
            contents = json.loads(path.read_bytes())
            is_readable = contents.pop("format") <= EXPORT_FORMAT
            if is_readable:
                runs = [ExportedRun(**run) for run in contents.pop("runs")]
                named = [PublishersFile(**file) for file in contents.pop("publishers_files")]
                manifest = cls(runs, named, **contents)
                manifest._check()
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise UserError(f"{path} is damaged ({error}). Get the export again.") from None
        if not is_readable:
            raise UserError(
                f"A later ballotbench wrote {folder}. Install that one, as its README.md says."
            )
        return manifest

    def _check(self) -> None:
        """Raise if there is nothing to verify, or if a path leads out of the export."""
        if not self.runs or not self.files.keys():
            raise ValueError("it lists no runs or no files")
        paths = [*self.files, *self.executables]
        for run in self.runs:
            paths += [run.folder, run.working_folder, *run.import_folders]
        for file in self.publishers_files:
            paths += [file.name, *file.places]
        for text in paths:
            # A Windows path is split at both kinds of slash, so this holds on every system.
            path = PureWindowsPath(text)
            if path.anchor or ".." in path.parts:
                raise ValueError(f"{text} is outside the export")


def file_hash(path: Path) -> str:
    """Return a file's SHA-256 hash, as `sha256sum` prints it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
