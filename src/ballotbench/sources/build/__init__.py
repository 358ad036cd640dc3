"""Computes the bundled tables from the publishers' files, one module per family of tables."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
from ballotbench.offices import find_office
from ballotbench.offices.office import Control, Office
from ballotbench.sources.build import (
    approval,
    economy,
    markets,
    nominees,
    polls,
    population,
    races,
    results,
)
from ballotbench.sources.build.results import HELD, MIDTERMS, NEXT
from ballotbench.sources.catalog import catalog, sources_dir
from ballotbench.sources.contests import Contests
from ballotbench.sources.polls import fetched_polls


def build_tables() -> dict[str, bytes]:
    """Compute the CSV files that ship with the package, and return their bytes by path.

    The same source files always give the same bytes, so anyone can check the bundled data by
    building it again.
    """
    _check_sources_intact()
    tables_by_folder = {
        "": _presidential_tables(),
        "midterms/": _national_tables(MIDTERMS, MIDTERMS),
    }
    for office in map(find_office, races.OFFICES):
        tables_by_folder[f"{office.data_folder}/"] = _statewide_tables(office)
    files = {}
    for folder, tables in tables_by_folder.items():
        for name, table in tables.items():
            files[f"{folder}{name}.csv"] = _csv(name, table)
    return files


def _check_sources_intact() -> None:
    """Refuse to build from a fetched file that was changed. A missing one fails as it is read."""
    folder = sources_dir()
    for file in catalog():
        is_input = file.group in ("build", "polls")
        if is_input and (folder / file.name).exists() and not file.is_intact(folder):
            raise UserError(
                f"{folder / file.name} is not the published file: its checksum differs. "
                f"Run `ballotbench data fetch {file.group}` to replace it."
            )


def _presidential_tables() -> dict[str, pd.DataFrame]:
    """Compute the presidential elections' tables, by name. They ship in the top data folder."""
    return _national_tables([*HELD, NEXT], HELD) | {
        "results": results.results(),
        "electors": results.electors(),
        "voters": population.voters(),
        "poll_averages": polls.poll_averages(),
        "poll_pools": polls.presidential_pools(fetched_polls(bundled())),
        "generic_ballot": polls.generic_ballot(),
        "markets": markets.markets(),
        "nominees": nominees.nominees(),
    }


def _national_tables(
    years: Sequence[int], campaign_years: Sequence[int]
) -> dict[str, pd.DataFrame]:
    """Compute the tables that every office shares, by name.

    The calendar and the census cover all the `years`, which may include a coming election.
    Approval and the economy cover only the `campaign_years`, whose campaigns have taken place.
    """
    return {
        "elections": results.elections(years),
        "demographics": population.demographics(years),
        "approval": approval.approval(campaign_years),
        "economy": economy.economy(campaign_years),
    }


def _statewide_tables(office: Office) -> dict[str, pd.DataFrame]:
    """Compute the tables of the Senate or the governors, by name."""
    contests = Contests(office)
    individual_polls = fetched_polls(bundled(office))
    tables = {
        "races": races.races(contests),
        "results": races.results(contests),
        "nominees": races.nominees(contests),
        "poll_averages": polls.averages_of_polls(individual_polls),
        "poll_pools": polls.poll_pools(individual_polls),
    }
    if office.control is Control.CHAMBER:
        tables["seat_changes"] = races.seat_changes(contests)
    return tables


def _csv(name: str, frame: pd.DataFrame) -> bytes:
    """Return a table as the CSV that is shipped, without the columns that are empty.

    The `name`, such as `results`, decides which columns the table may have. Line ends and digits
    are fixed, so that every machine builds the same bytes.
    """
    table = TABLES[name].conform(frame).dropna(axis="columns", how="all")
    text: str = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    return text.encode()
