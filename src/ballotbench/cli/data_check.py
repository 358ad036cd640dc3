"""`ballotbench data check`."""

import click

from ballotbench.cli.output import echo, note, office_option, print_table
from ballotbench.core.errors import UserError


@click.command()
@click.argument("directory")
@office_option
def check(directory: str, office: str | None) -> None:
    """List every problem in a data folder, and what the folder covers."""
    from ballotbench.data.dataset import bundled
    from ballotbench.readers.folder import read_folder

    folder = read_folder(directory, bundled(office or "president"))
    coverage = []
    for name, table in folder.tables.items():
        days = table["date"].dropna() if "date" in table else ()
        coverage.append(
            {
                "table": name,
                "rows": len(table),
                "elections": folder.base.races.span(table["election"]),
                "units": table["unit"].nunique() if "unit" in table else None,
                "dates": f"{min(days):%Y-%m-%d} to {max(days):%Y-%m-%d}" if len(days) else "",
            }
        )
    if coverage:
        print_table(coverage)
    if "features" in folder.tables and len(names := folder.tables["features"]["name"].unique()):
        echo(f"Features: {', '.join(names)}")
    for line in folder.notes:
        note(line)
    if folder.problems:
        raise UserError("\n".join([f"{directory} cannot be used yet.", *folder.problems]))
    echo("No problems found.")
