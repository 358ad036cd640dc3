"""Computes the bundled tables from the publishers' files, one module per family of tables."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.bundle import DATA_DIR, PARTISAN_EFFECTS
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
from ballotbench.features.aggregator.partisan import learn_partisan_effects
from ballotbench.offices import find_office
from ballotbench.offices.house import HOUSE
from ballotbench.offices.office import Control, Office
from ballotbench.offices.president import PRESIDENT
from ballotbench.sources.build import (
    approval,
    economy,
    house,
    markets,
    nominees,
    polls,
    population,
    races,
    results,
)
from ballotbench.sources.build.results import HELD, MIDTERMS, NEXT
from ballotbench.sources.catalog import catalog, source, sources_dir
from ballotbench.sources.contests import Contests
from ballotbench.sources.polls import fetched_polls


def build_tables() -> dict[str, bytes]:
    """Compute the CSV files that ship with the package, and return their bytes by path.

    The same source files always give the same bytes, so anyone can check the bundled data by
    building it again.
    """
    _check_sources_intact()
    statewide_offices = [find_office(name) for name in races.OFFICES]
    polls_by_office = {
        office: fetched_polls(bundled(office)) for office in (PRESIDENT, *statewide_offices)
    }
    learnt = learn_partisan_effects(list(polls_by_office.values()))
    tables_by_folder = {
        "": _presidential_tables(polls_by_office[PRESIDENT], learnt),
        "midterms/": _national_tables(MIDTERMS, MIDTERMS),
    }
    for office in statewide_offices:
        tables = _statewide_tables(office, polls_by_office[office], learnt)
        tables_by_folder[f"{office.data_folder}/"] = tables
    # The House's polls are adjusted by what the other offices' show, and do not change it.
    house_polls = _poll_tables(fetched_polls(bundled(HOUSE)), learnt)
    tables_by_folder[f"{HOUSE.data_folder}/"] = house.house_tables() | house_polls
    files = {PARTISAN_EFFECTS.relative_to(DATA_DIR).as_posix(): _as_bytes(learnt)}
    for folder, tables in tables_by_folder.items():
        for name, table in tables.items():
            files[f"{folder}{name}.csv"] = _csv(name, table)
    return files


def _check_sources_intact() -> None:
    """Refuse to build from a fetched file that was changed, or before the files are fetched."""
    folder = sources_dir()
    for file in catalog():
        is_input = file.group in ("build", "polls")
        if is_input and (folder / file.name).exists() and not file.is_intact(folder):
            raise UserError(
                f"{folder / file.name} is not the published file: its checksum differs. "
                f"Run `ballotbench data fetch {file.group}` to replace it."
            )
    # Fetching the group `build` brings the polls too, so it is the one to name if both are missing.
    for file in catalog():
        if file.group == "build" and not (folder / file.name).exists():
            source(file.name)  # This raises the error that says how to fetch it.


def _presidential_tables(
    individual_polls: pd.DataFrame, learnt: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Compute the presidential elections' tables, by name. They ship in the top data folder.

    `learnt` is the table of how partisan polls are treated.
    """
    return _national_tables([*HELD, NEXT], HELD) | {
        "results": results.results(),
        "electors": results.electors(),
        "voters": population.voters(),
        "poll_averages": polls.poll_averages(),
        "poll_pools": polls.presidential_pools(individual_polls, learnt),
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


def _statewide_tables(
    office: Office, individual_polls: pd.DataFrame, learnt: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Compute the tables of the Senate or the governors, by name."""
    contests = Contests(office)
    tables = {
        "races": races.races(contests),
        "results": races.results(contests),
        "nominees": races.nominees(contests),
    } | _poll_tables(individual_polls, learnt)
    if office.control is Control.CHAMBER:
        tables["seat_changes"] = races.seat_changes(contests)
    return tables


def _poll_tables(individual_polls: pd.DataFrame, learnt: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Compute the tables of polls, by name, for an office that has no published averages."""
    return {
        "poll_averages": polls.averages_of_polls(individual_polls, learnt),
        "poll_pools": polls.poll_pools(individual_polls, learnt),
    }


def _csv(name: str, frame: pd.DataFrame) -> bytes:
    """Return a table as the CSV that is shipped, without the columns that are empty.

    The `name`, such as `results`, decides which columns the table may have.
    """
    return _as_bytes(TABLES[name].conform(frame).dropna(axis="columns", how="all"))


def _as_bytes(table: pd.DataFrame) -> bytes:
    """Write a table as CSV with fixed line ends and digits, the same on every machine."""
    text: str = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    return text.encode()
