"""Computes the bundled tables from the publishers' files, one module per family of tables."""

from collections.abc import Sequence

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.data.tables import TABLES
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
    """Each bundled table's path and contents. The same sources give the same bytes."""
    folder = sources_dir()
    for file in catalog():
        if (
            file.group in ("build", "polls")
            and (folder / file.name).exists()
            and not file.is_intact(folder)
        ):
            raise UserError(
                f"{folder / file.name} is not the published file: its checksum differs. "
                f"Run `ballotbench data fetch {file.group}` to replace it."
            )
    folders = {"": _president(), "midterms/": _national(MIDTERMS, MIDTERMS)}
    folders |= {f"{office}/": _statewide(office) for office in ("senate", "governor")}
    return {
        f"{prefix}{name}.csv": _csv(name, frame)
        for prefix, tables in folders.items()
        for name, frame in tables.items()
    }


def _president() -> dict[str, pd.DataFrame]:
    return _national([*HELD, NEXT], HELD) | {
        "results": results.results(),
        "electors": results.electors(),
        "voters": population.voters(),
        "poll_averages": polls.poll_averages(),
        "poll_pools": polls.presidential_pools(fetched_polls(bundled())),
        "generic_ballot": polls.generic_ballot(),
        "markets": markets.markets(),
        "nominees": nominees.nominees(),
    }


def _national(years: Sequence[int], campaigns: Sequence[int]) -> dict[str, pd.DataFrame]:
    return {
        "elections": results.elections(years),
        "demographics": population.demographics(years),
        "approval": approval.approval(campaigns),
        "economy": economy.economy(campaigns),
    }


def _statewide(office: str) -> dict[str, pd.DataFrame]:
    contests, individual = Contests(office), fetched_polls(bundled(office))
    tables = {
        "races": races.races(contests),
        "results": races.results(contests),
        "nominees": races.nominees(contests),
        "poll_averages": polls.own_averages(individual),
        "poll_pools": polls.poll_pools(individual),
    }
    if office == "senate":
        tables["seat_changes"] = races.seat_changes(contests)
    return tables


def _csv(name: str, frame: pd.DataFrame) -> bytes:
    table = TABLES[name].conform(frame).dropna(axis="columns", how="all")
    text: str = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    return text.encode()
