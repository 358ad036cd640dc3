"""What an export needs to be installed: pinned libraries, and wheels of those on no index.

ballotbench is not on PyPI, where anyone could take its name. So an export never asks for it by
name, and carries a wheel that is made from the very files that are running.
"""

import base64
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ballotbench.data.bundle import CONF_DIR, DATA_DIR, PARTISAN_EFFECTS
from ballotbench.data.tables import TABLES
from ballotbench.offices import SHIPPED_OFFICES, find_office
from ballotbench.runs.store.libraries import is_in_library

REQUIREMENTS = "requirements.txt"
_WHEELS = "wheels"
_PACKAGE_FOLDER = Path(__file__).parents[2]
_PURE_WHEEL = (
    "Wheel-Version: 1.0\nGenerator: ballotbench\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)
_WRITTEN_BY_INSTALLER = re.compile(r"INSTALLER|REQUESTED|RECORD|direct_url\.json|uv_\w+\.json")


def software_files(user_libraries: Iterable[str]) -> dict[str, bytes]:
    """Return `requirements.txt` and the wheels that it names, by their paths in the export."""
    wheels: dict[str, bytes] = {}
    pins = []
    for name, marker in sorted(_with_dependencies(["ballotbench", *user_libraries]).items()):
        library = distribution(name)
        if name == "ballotbench":
            wheels |= _wheel(library, _files_of_ballotbench(library))
        elif not _is_from_an_index(library):
            wheels |= _wheel(library, _installed_files(library))
        else:
            pins.append(f"{name}=={library.version}" + (f" ; {marker}" if marker else ""))
    lines = [*(f"./{path}" for path in wheels), *pins]
    return wheels | {REQUIREMENTS: "".join(f"{line}\n" for line in lines).encode()}


def _with_dependencies(names: Iterable[str]) -> dict[str, str]:
    """Return these libraries and all the installed ones that they need, at any depth.

    Each comes with the condition under which it is needed, such as `sys_platform == "linux"`, or
    with "" if it always is.
    """
    markers: dict[str, set[str]] = {}
    visited = set()
    pending = [(Requirement(name), "") for name in names]
    while pending:
        requirement, inherited_marker = pending.pop()
        name = str(canonicalize_name(requirement.name))
        try:
            needs = distribution(name).requires or []
        except PackageNotFoundError:
            continue
        marker = str(requirement.marker or "")
        if not marker or "extra" in marker:
            marker = inherited_marker
        markers.setdefault(name, set()).add(marker)
        for extra in ("", *requirement.extras):
            if (name, extra, marker) in visited:
                continue
            visited.add((name, extra, marker))
            for need in map(Requirement, needs):
                if need.marker is None or need.marker.evaluate({"extra": extra}):
                    pending.append((need, marker))
    return {
        name: "" if "" in conditions else " or ".join(sorted(conditions))
        for name, conditions in markers.items()
    }


def _is_from_an_index(library: Distribution) -> bool:
    """Return whether a library was installed by its name, and not from a folder or an address."""
    # Conda's packages are built from folders, and keep the mark of that.
    is_condas = (library.read_text("INSTALLER") or "").strip() == "conda"
    return is_condas or library.read_text("direct_url.json") is None


def is_editable(name: str) -> bool:
    """Return whether a library is only a link to a folder, whose files then count as the user's."""
    origin = json.loads(distribution(name).read_text("direct_url.json") or "{}")
    return bool(origin.get("dir_info", {}).get("editable"))


def _installed_files(library: Distribution) -> dict[str, bytes]:
    """Return the files that a library's wheel held, read from where they were installed."""
    files = {}
    for file in library.files or []:
        is_metadata = file.parts[0].endswith(".dist-info")
        if is_metadata and _WRITTEN_BY_INSTALLER.fullmatch(file.name):
            continue
        # Scripts lie outside the packages' folder, and are written again by the installer.
        if ".." not in file.parts and "__pycache__" not in file.parts:
            files[file.as_posix()] = Path(str(file.locate())).read_bytes()
    return files


def _files_of_ballotbench(library: Distribution) -> dict[str, bytes]:
    """Return the files of ballotbench's wheel, whether it runs from a wheel or from a clone."""
    sweeper = "hydra_plugins/ballotbench_sweeper"
    paths = {}
    for prefix in ("ballotbench", sweeper):
        folder = _PACKAGE_FOLDER.parent / prefix
        for path in folder.rglob("*"):
            parts = path.relative_to(folder).parts
            if not any(part.startswith((".", "__pycache__")) for part in parts):
                paths["/".join([prefix, *parts])] = path
    if not is_in_library(_PACKAGE_FOLDER):
        for path in [*CONF_DIR.rglob("*.yaml"), *_bundled_data_files()]:
            paths[f"ballotbench/_bundle/{path.relative_to(CONF_DIR.parent).as_posix()}"] = path

    files = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    metadata_folder = _metadata_folder(library)
    files[f"{metadata_folder}/WHEEL"] = _PURE_WHEEL.encode()
    for name in ("METADATA", "entry_points.txt"):
        files[f"{metadata_folder}/{name}"] = (library.read_text(name) or "").encode()
    return files


def _bundled_data_files() -> list[Path]:
    """Return the tables that ship, without whatever else a user keeps in a clone's `data/`."""
    folders = ["midterms", *(find_office(name).data_folder or "" for name in SHIPPED_OFFICES)]
    tables = [DATA_DIR / folder / f"{table}.csv" for folder in folders for table in TABLES]
    return [*tables, PARTISAN_EFFECTS, DATA_DIR / "README.md"]


def _metadata_folder(library: Distribution) -> str:
    """Return the name of a library's `.dist-info` folder."""
    for file in library.files or []:
        if file.name == "METADATA" and file.parts[0].endswith(".dist-info"):
            return file.parts[0]
    return f"{library.name}-{library.version}.dist-info"


def _wheel(library: Distribution, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a wheel of these files under its path in the export.

    A wheel is a zip with a `RECORD` of its files' hashes. Its entries here all have the same date,
    so that the same files always give the same wheel.
    """
    metadata_folder = _metadata_folder(library)
    record = []
    for name, contents in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")
        record.append(f'"{name}",sha256={digest},{len(contents)}\n')
    record.append(f"{metadata_folder}/RECORD,,\n")
    members = {**files, f"{metadata_folder}/RECORD": "".join(record).encode()}

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in sorted(members.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # An ordinary file that anyone may read.
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    tag = re.findall(r"^Tag: (\S+)", files[f"{metadata_folder}/WHEEL"].decode(), re.MULTILINE)[-1]
    return {f"{_WHEELS}/{metadata_folder.removesuffix('.dist-info')}-{tag}.whl": buffer.getvalue()}
