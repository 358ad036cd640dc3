"""`ballotbench data check`."""

import click

from ballotbench.cli.output import echo, note, office_option, print_table, shown, verbose_option
from ballotbench.core.errors import UserError
from ballotbench.offices import DEFAULT_OFFICE


@click.command()
@click.argument("directory")
@office_option
@verbose_option
def check(directory: str, office: str | None) -> None:
    """List every problem in a data folder, and what the folder covers."""
    from ballotbench.api.data_check import check_data

    checked = check_data(directory, office=office or DEFAULT_OFFICE)
    if not checked.problems:
        echo("No problems found.")
    if checked.coverage:
        print_table(checked.coverage)
    if checked.features:
        echo(f"Features: {', '.join(checked.features)}")
    for line in shown(checked.notes):
        note(line)
    if checked.problems:
        lines = [f"{directory} cannot be used yet.", *checked.problems, checked.advice]
        raise UserError("\n".join(lines).rstrip())
