"""`draws.parquet`, which keeps a forecast's own draws beside its `forecasts.csv`.

It has a row for each `election`, `draw` and `unit`, with its `share`: a layout that `score` reads.
It is Parquet because millions of numbers take many seconds to write as CSV.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ballotbench.forecasts.joint import Draws

DRAWS_FILE = "draws.parquet"


def draws_as_bytes(draws_by_election: Mapping[int, Draws], forecasts_csv: bytes) -> bytes:
    """Return the contents of the file, marked with a hash of the forecasts that it belongs to."""
    all_units = sorted({unit for draws in draws_by_election.values() for unit in draws.units})
    tables = []
    for election, draws in draws_by_election.items():
        draw_count, unit_count = draws.shares.shape
        # The units share a draw's number only if they were drawn together, as one whole map.
        numbers = np.arange(draw_count * unit_count)
        if draws.tied:
            numbers //= unit_count
        unit_codes = np.tile(np.searchsorted(all_units, draws.units), draw_count)
        columns = {
            "election": election,
            "draw": numbers + 1,
            "unit": pd.Categorical.from_codes(unit_codes, all_units),
            "share": np.asarray(draws.shares, float).ravel(),
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables)
    table.attrs["forecasts_sha256"] = _hash_of_lines(forecasts_csv)
    return bytes(table.to_parquet(index=False, use_dictionary=["election", "draw", "unit"]))


def read_draws(path: Path, forecasts_csv: bytes) -> dict[int, Draws]:
    """Return a file's draws by election, or none if they were not saved with these forecasts."""
    table = pd.read_parquet(path)
    if table.attrs.get("forecasts_sha256") != _hash_of_lines(forecasts_csv):
        return {}
    draws_by_election = {}
    for election, rows in table.groupby("election"):
        units = tuple(rows["unit"].unique())
        shares = rows["share"].to_numpy().reshape(-1, len(units))
        tied = rows["draw"].nunique() == len(shares)
        draws_by_election[int(election)] = Draws(units, shares, tied=tied)
    return draws_by_election


def _hash_of_lines(text: bytes) -> str:
    """Return a hash that stays the same if Git changes the line endings."""
    return hashlib.sha256(b"\n".join(text.splitlines())).hexdigest()
