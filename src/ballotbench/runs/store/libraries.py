"""The versions of Python and of the libraries that a run was computed with."""

import ast
import platform
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

_OWN_LIBRARIES = {
    "ballotbench": "ballotbench",
    "numpy": "numpy",
    "pandas": "pandas",
    "properscoring": "properscoring",
    "scipy": "scipy",
    "scoringrules": "scoringrules",
    "sklearn": "scikit-learn",
}
"""What every run is computed with: by the name that is imported, the name that pip knows."""


@cache
def library_versions(user_modules: tuple[str, ...] = ()) -> str:
    """Return text such as `python==3.12.1 numpy==2.3.0`, with what a user's modules import too."""
    packages = set(_OWN_LIBRARIES)
    user_packages = set()
    for module in user_modules:
        package = module.partition(".")[0]
        path = None if package in _OWN_LIBRARIES else _source_file(module)
        if path is None:
            continue
        if is_in_library(path):
            packages.add(package)
        else:
            user_packages.add(package)
            packages |= imported_packages(path)
    libraries = distributions_of(packages - user_packages)
    pins = [f"{name}=={version(name)}" for name in libraries]
    return " ".join([f"python=={platform.python_version()}", *pins])


def versions_in(text: str) -> dict[str, str]:
    """Return the versions in the text of `library_versions`, by library."""
    return {name: number for name, _, number in (pin.partition("==") for pin in text.split())}


def is_in_library(path: Path) -> bool:
    """Return whether a file is among the packages of any Python environment."""
    return "site-packages" in path.parts or "dist-packages" in path.parts


def imported_packages(source_file: Path) -> set[str]:
    """Return the top-level packages that a Python file imports, even inside its functions."""
    try:
        tree = ast.parse(source_file.read_bytes())
    except (SyntaxError, ValueError):
        return set()
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def distributions_of(packages: Iterable[str]) -> list[str]:
    """Return the names by which pip knows these imported packages. Any other name is left out."""
    names: set[str] = set()
    for package in set(packages) - sys.stdlib_module_names:
        if package in _OWN_LIBRARIES:
            names.add(_OWN_LIBRARIES[package])
            continue
        try:
            version(package)
            names.add(package)
        except PackageNotFoundError:
            # This search is slow, so it is kept for the few that have two names, such as yaml.
            if find_spec(package):
                names.update(_distributions_by_package().get(package, []))
    return sorted(names, key=str.lower)


@cache
def _distributions_by_package() -> Mapping[str, list[str]]:
    return packages_distributions()


def _source_file(module: str) -> Path | None:
    """Return a module's file, or None if this process lacks it, as a remote worker may."""
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None
