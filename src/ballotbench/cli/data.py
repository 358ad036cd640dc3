"""`ballotbench data`: fetch the source files, and build, export or check tables."""

from collections.abc import Mapping
from pathlib import Path

import click

from ballotbench.cli.data_check import check
from ballotbench.cli.output import note
from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.data.bundle import DATA_DIR

_FOLDER = click.Path(file_okay=False, path_type=Path)
_force_option = click.option("--force", is_flag=True, help="Replace files that differ.")


@click.group()
def command() -> None:
    """Fetch source files; build, export or check tables."""


@command.command()
@click.argument(
    "groups",
    metavar="[GROUP]...",
    nargs=-1,
    type=click.Choice(["published", "polls", "ratings", "build"]),
)
def fetch(groups: tuple[str, ...]) -> None:
    """Download the publishers' files: all (about 110 MB), or only some groups.

    \b
    published  the professionals' forecasts, for --published and compare
    polls      individual polls, for data.fetched_polls=true
    ratings    experts' ratings of the races, for the feature `rating`
    build      the inputs of `ballotbench data build`, the polls included

    They go to the folder that BALLOTBENCH_SOURCES names, or else to your cache folder.
    """
    from rich.console import Console
    from rich.progress import Progress

    from ballotbench.sources.catalog import catalog, fetch_command, sources_dir
    from ballotbench.sources.fetch import fetch as download

    folder = sources_dir()
    needed_groups = set(groups)
    if "build" in groups:
        needed_groups.add("polls")
    files = [file for file in catalog() if not groups or file.group in needed_groups]
    missing = [file for file in files if not file.is_intact(folder)]
    if missing:
        with Progress(console=Console(stderr=True)) as progress:
            tracked = progress.track(missing, description="Fetching")
            download(tracked, folder, fetch_command(*groups))
    note(f"Fetched {len(missing)} of {len(files)} source files. All are now in {folder}.")


@command.command()
@click.option("-o", "--output", type=_FOLDER, help="Write here, and not over the bundled tables.")
@_force_option
def build(output: Path | None, force: bool) -> None:
    """Compute the bundled tables from the fetched files."""
    from ballotbench.sources.build import build_tables

    _write_folder(build_tables(), output or DATA_DIR, force=force or output is None)


@command.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@_force_option
def export(folder: Path, force: bool) -> None:
    """Write the bundled tables and their credits to DIR."""
    paths = sorted(DATA_DIR.rglob("*.csv"))
    tables = {path.relative_to(DATA_DIR).as_posix(): path.read_bytes() for path in paths}
    _write_folder(
        {**tables, "CREDITS.md": (DATA_DIR / "README.md").read_bytes()}, folder, force=force
    )


command.add_command(check)


def _write_folder(files: Mapping[str, bytes], folder: Path, *, force: bool) -> None:
    """Write the files, given by name, into a folder.

    If the folder has a different file under one of the names, nothing is written unless `force`.
    """
    folder = folder.expanduser()
    existing = {name: (folder / name).read_bytes() for name in files if (folder / name).exists()}
    differing = [name for name in existing if existing[name] != files[name]]
    if differing and not force:
        raise UserError(
            f"{folder} already has a different {', '.join(differing)}, so nothing was written. "
            "Choose another folder, or add --force to replace what differs."
        )
    changed = {name: files[name] for name in files if existing.get(name) != files[name]}
    write_files(folder, changed)
    note(f"Wrote {len(changed)} files to {folder}; {len(files) - len(changed)} were up to date.")
