"""Computes the bundled tables from the publishers' files, one module per family of tables."""

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.data.tables import TABLES
from ballotbench.sources.build import (
    approval,
    economy,
    markets,
    nominees,
    polls,
    population,
    results,
)
from ballotbench.sources.catalog import catalog, sources_dir

_BUILDERS = {
    "elections": results.elections,
    "results": results.results,
    "electors": results.electors,
    "voters": population.voters,
    "demographics": population.demographics,
    "poll_averages": polls.poll_averages,
    "poll_pools": polls.poll_pools,
    "markets": markets.markets,
    "approval": approval.approval,
    "economy": economy.economy,
    "nominees": nominees.nominees,
}


def build_tables() -> dict[str, bytes]:
    """Each bundled table's file name and contents. The same sources give the same bytes."""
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
    return {f"{name}.csv": _csv(name, build()) for name, build in _BUILDERS.items()}


def _csv(name: str, frame: pd.DataFrame) -> bytes:
    table = TABLES[name].conform(frame).dropna(axis="columns", how="all")
    text: str = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    return text.encode()
