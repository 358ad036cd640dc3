"""`ballotbench export`."""

from pathlib import Path

import click

from ballotbench.cli.output import echo, note, office_option, paragraph
from ballotbench.cli.verify import print_lines, showing_progress, verbose_option
from ballotbench.core.text import counted


@click.command(short_help="Write runs to a folder that a reviewer can verify.")
@click.argument("wanted", metavar="[RUN]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=click.Path(path_type=Path),
    help="The folder to write, which must be new or empty.",
)
@click.option(
    "--include",
    metavar="PATH",
    multiple=True,
    help="Also copy this file or folder, which your code opens by itself.",
)
@click.option(
    "--config-dir",
    "-cd",
    "config_dirs",
    multiple=True,
    help="Look for your modules in this folder and beside it, before where they were.",
)
@click.option(
    "--no-check", is_flag=True, help="Do not verify the folder first, which fits each model again."
)
@office_option
@verbose_option
def command(
    wanted: tuple[str, ...],
    output: Path,
    include: tuple[str, ...],
    config_dirs: tuple[str, ...],
    no_check: bool,
    office: str | None,
    verbose: bool,
) -> None:
    """Write each RUN, a name or the start of an id, to a folder that a reviewer can be sent.

    With no RUN, write every current backtest. The folder has the configs, your code and data,
    ballotbench itself, pinned versions, the forecasts and scores, and a README with the commands.
    Publishers' files are named with their hashes, and not copied.
    """
    from ballotbench.api.reproducing import export

    with showing_progress("Checking that the export verifies") as progress:
        written = export(
            wanted,
            output=output,
            office=office,
            include=include,
            config_dirs=config_dirs,
            check=not no_check,
            progress=progress,
        )
    echo(f"Exported {counted(len(written.runs), 'run')} to {output}:")
    print_lines([f"{name} ({folder})" for folder, name in written.runs.items()], verbose)
    if written.files:
        echo(f"It holds {counted(len(written.files), 'file')} of yours:")
        print_lines(written.files, verbose)
    if written.publishers_files:
        echo(f"It names {counted(len(written.publishers_files), 'file')} of publishers', to fetch.")
    if written.verification is None:
        echo("It was not checked. `ballotbench verify` does that.")
    else:
        echo(written.verification.verdict)
    echo(f"{output / 'README.md'} has the commands for a reviewer.")
    for text in written.notes:
        note(paragraph(text, "  "))
