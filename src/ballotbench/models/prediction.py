"""What `predict` may return: shares alone, or a model's own uncertainty too."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.forecasts.joint import summary_of

MAX_DRAWS = 20_000
GIVE_PROBABILITIES = (
    "Probabilities go in a column of their own, from 0 to 1: return "
    "pd.DataFrame({'win_prob': p}, X.index), or use model=classifier."
)
_COLUMNS = re.compile(r"share|sd|df|win_prob|call|(q|lo|hi)\d\d?(\.\d+)?")


@dataclass(frozen=True, repr=False)
class Prediction:
    """A forecast of one election that says how its units move together. Return it from `predict`.

    Args:
        columns: By name, a value for each row of `X`: `share`, and any of `df`, `win_prob`,
            `sd`, quantiles such as `q10`, and intervals such as `lo80` and `hi80`.
        covariance: That of the shares, rows by rows: a normal, or with `df` a Student-t.
        draws: Simulated shares, draws by rows. They need no `columns`.
    """

    columns: Mapping[str, Any] | None = None
    covariance: Any = None
    draws: Any = None

    def __repr__(self) -> str:
        joint = [name for name in ("covariance", "draws") if getattr(self, name) is not None]
        return f"<Prediction: {', '.join([*dict(_items(self.columns)), *joint])}>"


@dataclass(frozen=True)
class CheckedPrediction:
    """A prediction that has been checked, with all that follows from it."""

    columns: dict[str, Array]
    covariance: Array | None = None
    draws: Array | None = None

    def take(self, rows: Array) -> "CheckedPrediction":
        return CheckedPrediction(
            {name: values[rows] for name, values in self.columns.items()},
            None if self.covariance is None else self.covariance[np.ix_(rows, rows)],
            None if self.draws is None else self.draws[:, rows],
        )


def given(made: Any, X: pd.DataFrame, name: str) -> CheckedPrediction:
    """Whatever the model of this `name` returned for `X`, in the order of its rows."""
    if not isinstance(made, Prediction):
        named = isinstance(made, dict) or (isinstance(made, pd.DataFrame) and _is_named(made))
        made = Prediction(made if named else {"share": made})

    def fault(what: str) -> UserError:
        return UserError(f"{name}.predict gave {what}")

    columns = {}
    for key, values in _items(made.columns):
        if not _COLUMNS.fullmatch(str(key)):
            raise fault(f"a column {key!r}. Name each share, sd, df, win_prob, q10 or lo80.")
        # One spelling for each level: q05 is q5.
        key = re.sub(r"[\d.]+$", lambda level: f"{float(level[0]):g}", key)
        columns[key] = _numbers(values, X, key, name)
    covariance = draws = None
    if made.draws is not None:
        draws = _matrix(made.draws, X, name)
        if not 2 <= len(draws) <= MAX_DRAWS:
            raise fault(f"{len(draws):,} draws. Give from 2 to {MAX_DRAWS:,}.")
        columns = summary_of(draws) | columns
    elif made.covariance is not None:
        covariance = _matrix(made.covariance, X, name)
        if not _is_covariance(covariance):
            raise fault("no covariance. It must be square, symmetric and positive semi-definite.")
        columns["sd"] = np.sqrt(np.diag(covariance))
    if "q50" in columns:
        columns.setdefault("share", columns["q50"])
    if "share" not in columns and (not columns or columns.keys() - {"win_prob", "call"}):
        raise fault("no share. Add a column share, or q50.")
    if "share" in columns and len(X) > 1 and np.abs(columns["share"]).max() <= 1:
        raise fault(f"nothing above 1. Return shares in points, such as 52.3. {GIVE_PROBABILITIES}")
    if "sd" in columns and not (columns["sd"] > 0).all():
        raise fault("an sd of 0 or less. Give each unit some uncertainty, in points.")
    if "df" in columns and ("sd" not in columns or len(set(columns["df"])) > 1):
        raise fault("a df that cannot be used. Give one for the whole election, beside sd.")
    return CheckedPrediction(columns, covariance, draws)


def _items(columns: Any) -> Any:
    return () if columns is None else columns.items()


def _is_named(table: pd.DataFrame) -> bool:
    """One column by any other name is the shares."""
    return table.shape[1] != 1 or bool(_COLUMNS.fullmatch(str(table.columns[0])))


def _numbers(values: Any, X: pd.DataFrame, column: str, name: str) -> Array:
    if isinstance(values, pd.Series | pd.DataFrame) and isinstance(values.index, pd.MultiIndex):
        values = values.reindex(X.index)
    numbers = np.asarray(values, float)
    numbers = (
        np.full(len(X), numbers) if not numbers.ndim and column != "share" else numbers.ravel()
    )
    if len(numbers) != len(X):
        raise UserError(
            f"{name}.predict gave {len(numbers)} values for {len(X)} units. Return one for each "
            "row, or a DataFrame with columns such as share and sd. A model of the national "
            "vote alone sets units = 'nation'."
        )
    if (wrong := np.isnan(numbers) if column == "df" else ~np.isfinite(numbers)).any():
        election, unit = X.index[wrong.argmax()]
        raise UserError(
            f"{name}.predict gave no number (NaN or infinity) for {unit} in {election}. "
            f"Every unit needs its {column}: give a fallback where a feature is missing."
        )
    return numbers


def _matrix(values: Any, X: pd.DataFrame, name: str) -> Array:
    units = X.index.get_level_values("unit")
    if isinstance(values, pd.DataFrame) and set(units) <= set(values.columns):
        values = values.loc[units if set(units) <= set(values.index) else slice(None), units]
    matrix = np.array(values, float)
    if matrix.ndim != 2 or matrix.shape[1] != len(X) or not np.isfinite(matrix).all():
        raise UserError(
            f"{name}.predict gave an array of shape {matrix.shape} for {len(X)} units. "
            "Give a column of finite numbers for each row of X."
        )
    return matrix


def _is_covariance(matrix: Array) -> bool:
    if len(set(matrix.shape)) > 1 or not np.allclose(matrix, matrix.T):
        return False
    try:
        # Districts that add up to their state make it singular, hence the little extra.
        np.linalg.cholesky(matrix + 1e-8 * matrix.trace() * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True
