"""A run's results as the files of an export, and how two such files differ."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ballotbench.backtesting.result import Backtest
from ballotbench.core.errors import UserError
from ballotbench.core.text import counted, listed
from ballotbench.forecasts.draws_file import DRAWS_FILE
from ballotbench.runs.store.record import readable_files
from ballotbench.scoring.joint import joint_scores

SCORES = "scores.csv"
_JOINT_SCORES = "joint_scores.csv"
KEYS_BY_FILE = {
    SCORES: ["election"],
    "forecasts.csv": ["election", "unit"],
    _JOINT_SCORES: ["election"],
    "coefficients.csv": ["election"],
    "estimates.csv": ["term"],
    DRAWS_FILE: ["election", "draw", "unit"],
}
"""The files of results that a run may have, each with the columns that identify a row."""
FILES_OF_EVERY_RUN = (SCORES, "forecasts.csv")
TOLERANCE = 1e-6
_TOLERANCE_OF_SIMULATIONS = 1e-3
"""Simulations use single precision, so another processor may tip one draw in thousands."""


@dataclass(frozen=True)
class Difference:
    """One way in which an export differs from what it should be.

    Attributes:
        file: The file in which it was found.
        description: What differs, and by how much.
        size: If figures differ, the size of the difference that the description names.
    """

    file: str
    description: str
    size: float | None = None

    def __str__(self) -> str:
        return f"{self.file}: {self.description}"


def result_files(backtest: Backtest, seed: int) -> dict[str, bytes]:
    """Return a run's forecasts, scores, coefficients and draws, by file name."""
    files = readable_files(backtest)
    overall = pd.DataFrame([backtest.metrics], index=["all"])
    scores = pd.concat([backtest.by_election, overall]).rename_axis("election")
    if backtest.in_sample is not None:
        by_election = [backtest.in_sample_rmse(year) for year in backtest.by_election.index]
        scores["in_sample_rmse"] = [*by_election, backtest.in_sample_rmse()]
    files[SCORES] = scores.to_csv().encode()
    # A forecast without a joint distribution, or of only some races, has no whole maps to score.
    with suppress(UserError):
        files[_JOINT_SCORES] = joint_scores(backtest.forecast, seed=seed).to_csv().encode()
    return files


def compare_files(
    saved_path: Path, computed_path: Path, tolerance: float
) -> tuple[int, list[Difference]]:
    """Return how many figures two files of results were compared on, and how they differ.

    Columns that only the computed file has are ignored, since a later release may add some.
    """
    name = saved_path.name
    if name == _JOINT_SCORES:
        tolerance = max(tolerance, _TOLERANCE_OF_SIMULATIONS)
    computed = _read_table(computed_path)
    try:
        saved = _read_table(saved_path)
    except (ValueError, KeyError, OSError):
        keys = listed(KEYS_BY_FILE[name])
        return 0, [Difference(name, f"it cannot be read as a table with one row for each {keys}")]

    differences = []
    for description, labels in (
        ("saved but not computed", saved.columns.difference(computed.columns)),
        ("saved but not computed", saved.index.difference(computed.index)),
        ("computed but not saved", computed.index.difference(saved.index)),
    ):
        if len(labels):
            examples = listed([_label(label) for label in labels], most=3)
            differences.append(Difference(name, f"{description}: {examples}"))

    saved, computed = saved.align(computed, join="inner")
    if difference := _difference_of_figures(name, saved, computed, tolerance):
        differences.append(difference)
    return int(saved.notna().sum(axis=None)), differences


def _difference_of_figures(
    name: str, saved: pd.DataFrame, computed: pd.DataFrame, tolerance: float
) -> Difference | None:
    """Describe the cells that differ between two tables with the same rows and columns, if any."""
    saved_numbers = saved.apply(pd.to_numeric, errors="coerce").astype(float)
    computed_numbers = computed.apply(pd.to_numeric, errors="coerce").astype(float)
    gaps = (saved_numbers - computed_numbers).abs()
    allowed_gaps = tolerance * computed_numbers.abs().replace(np.inf, 0).clip(lower=1)
    is_same = (gaps <= allowed_gaps) | (saved_numbers == computed_numbers)
    is_same |= (saved.astype(object) == computed.astype(object)) | (saved.isna() & computed.isna())
    count = int((~is_same).sum(axis=None))
    if count == 0:
        return None

    # The example is the figure that a reader would quote if that differs, or else the largest gap.
    # A text or a blank has no gap, and is taken only if no number differs.
    sizes = gaps.fillna(0).mask(is_same)
    column = sizes.max().idxmax()
    for headline in ("share", "rmse", "energy"):
        if headline in sizes and sizes[headline].notna().any():
            column = headline
    row = sizes[column].idxmax()
    if name == SCORES and pd.notna(sizes[column].get("all")):
        row = "all"
    size = float(gaps.loc[row, column])
    description = (
        f"{counted(count, 'figure')} changed. {column} for {_label(row)} was saved as "
        f"{_shown(saved.loc[row, column])} and is now {_shown(computed.loc[row, column])}"
    )
    if np.isnan(size):
        return Difference(name, description)
    return Difference(name, f"{description}, {size:.3g} apart", size)


def _read_table(path: Path) -> pd.DataFrame:
    """Read a file of results, indexed by its keys. Raise `ValueError` if a row is there twice."""
    keys = KEYS_BY_FILE[path.name]
    if path.name == DRAWS_FILE:
        table = pd.read_parquet(path)
    else:
        table = pd.read_csv(path, dtype=dict.fromkeys(keys, str))
    table = table.set_index(keys)
    if not table.index.is_unique:
        raise ValueError("A row is there twice.")
    return table


def _label(key: object) -> str:
    """Return a row's key as text, such as "2020 PA"."""
    return " ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def _shown(value: object) -> str:
    if pd.isna(value):
        return "blank"
    return f"{value:.7g}" if isinstance(value, float) else str(value)
