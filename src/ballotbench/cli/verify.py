"""`ballotbench verify`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import echo, note, paragraph, print_json
from ballotbench.core.text import counted

if TYPE_CHECKING:
    from ballotbench.runs.export.verification import Verification

_MOST_LINES = 8
_MOST_DIFFERENCES = 6

verbose_option = click.option("--verbose", is_flag=True, help="List everything, however long.")


@click.command(short_help="Compute an export again, by running its code.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--tolerance",
    type=float,
    help="How far a figure may be from the saved one, as a part of its size (default: 1e-6).",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json"]),
    default="table",
    help="How to print the result.",
)
@verbose_option
def command(folder: Path, tolerance: float | None, output_format: str, verbose: bool) -> None:
    """Compute every run in DIR again, and list what differs from the saved files.

    This runs the code in DIR, with your permissions. Verify only a folder that you trust.

    DIR is what `ballotbench export` wrote. The exit code is 1 if a figure or a file differs. No
    store is read or written, and nothing is taken from a cache.
    """
    from ballotbench.api.reproducing import verify

    with showing_progress(f"Running the code in {folder}") as progress:
        verification = verify(folder, tolerance=tolerance, progress=progress)
    if output_format == "json":
        print_json({"passed": verification.passed, **asdict(verification)})
    else:
        _print_verification(verification, verbose)
    if not verification.passed:
        sys.exit(1)


def _print_verification(verification: "Verification", verbose: bool) -> None:
    if verification.changed_files:
        echo("Files that differ:")
        print_lines([str(difference) for difference in verification.changed_files], verbose)

    differing = [run for run in verification.runs if run.differences]
    shown = differing if verbose else differing[:_MOST_DIFFERENCES]
    for run in shown:
        echo(f"{run.name} ({run.folder}) differs:")
        # The more runs differ, the less is said of each.
        most = _MOST_DIFFERENCES // len(shown)
        print_lines([str(difference) for difference in run.differences], verbose, most)
    if len(differing) > len(shown):
        echo(f"So do {len(differing) - len(shown):,} more runs, which --verbose lists.")

    same = []
    for run in verification.runs:
        if not run.differences:
            how = "computed again" if run.has_model else "a recorded file, only scored again"
            same.append(f"{run.name}: {how}, {counted(run.figures, 'figure')}")
    if same and (verbose or not differing):
        echo("The same:")
        print_lines(same, verbose)
    for text in verification.notes:
        echo(paragraph(text, "  "))
    echo(verification.verdict)


def print_lines(lines: Sequence[str], verbose: bool, most: int = _MOST_LINES) -> None:
    """Print an indented list, which is cut short unless `verbose`."""
    shown = lines if verbose else lines[:most]
    for line in shown:
        echo("  " + paragraph(line, "    "))
    if len(lines) > len(shown):
        echo(f"  and {len(lines) - len(shown):,} more, which --verbose lists")


@contextmanager
def showing_progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function that shows how many runs are done: as a bar, if there is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Computing")

    def show(finished: int, total: int) -> None:
        if finished == 0:
            note(f"{title}: {counted(total, 'run')} to compute again.")
            bar.start()
        bar.update(task, completed=finished, total=total)

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()
