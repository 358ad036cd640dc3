"""`ballotbench data check`."""

import click

from ballotbench.cli.output import note, print_table, say
from ballotbench.errors import UserError


@click.command()
@click.argument("directory")
def check(directory: str) -> None:
    """List every problem in a data folder, and what the folder covers."""
    from ballotbench.data.folder import read_folder

    folder = read_folder(directory)
    coverage = []
    for name, table in folder.tables.items():
        years = sorted(set(table["election"]))
        days = table["date"].dropna() if "date" in table else ()
        coverage.append(
            {
                "table": name,
                "rows": len(table),
                "elections": (
                    ", ".join(map(str, years))
                    if len(years) <= 3
                    else f"{len(years)}, {years[0]} to {years[-1]}"
                ),
                "units": table["unit"].nunique() if "unit" in table else None,
                "dates": f"{min(days):%Y-%m-%d} to {max(days):%Y-%m-%d}" if len(days) else "",
            }
        )
    if coverage:
        print_table(coverage)
    if "features" in folder.tables and len(names := folder.tables["features"]["name"].unique()):
        say(f"Features: {', '.join(names)}")
    for line in folder.notes:
        note(line)
    if folder.problems:
        raise UserError("\n".join([f"{directory} cannot be used yet.", *folder.problems]))
    say("No problems found.")
