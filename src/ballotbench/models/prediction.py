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
_COLUMN_NAME = re.compile(r"share|sd|df|win_prob|call|(q|lo|hi)\d\d?(\.\d+)?")
"""The name of a column that a prediction may have, such as `share`, `q2.5` or `lo80`."""
_LEVEL = re.compile(r"[\d.]+$")
"""The percentage that ends the name of a quantile or an interval: `05` in `q05`."""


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
        """List what the prediction holds, without its numbers."""
        contents = [] if self.columns is None else list(self.columns.keys())
        if self.covariance is not None:
            contents.append("covariance")
        if self.draws is not None:
            contents.append("draws")
        return f"<Prediction: {', '.join(contents)}>"


@dataclass(frozen=True)
class CheckedPrediction:
    """A valid prediction as arrays, with the columns that its covariance or draws imply."""

    columns: dict[str, Array]
    covariance: Array | None = None
    draws: Array | None = None

    def take(self, rows: Array) -> "CheckedPrediction":
        """Return the prediction of the rows at these positions, in this order."""
        return CheckedPrediction(
            {name: values[rows] for name, values in self.columns.items()},
            None if self.covariance is None else self.covariance[np.ix_(rows, rows)],
            None if self.draws is None else self.draws[:, rows],
        )


def check_prediction(output: Any, X: pd.DataFrame, model_name: str) -> CheckedPrediction:
    """Turn whatever a model's `predict` returned for `X` into arrays in the order of `X`'s rows.

    Raise `UserError`, with the model's name and the fix, if the output is no usable forecast.
    """
    prediction = _as_prediction(output)
    columns = _read_columns(prediction, X, model_name)
    covariance = draws = None
    if prediction.draws is not None:
        draws = _read_matrix(prediction.draws, X, model_name)
        if not 2 <= len(draws) <= MAX_DRAWS:
            raise _bad_output(model_name, f"{len(draws):,} draws. Give from 2 to {MAX_DRAWS:,}.")
        columns = summary_of(draws) | columns
    elif prediction.covariance is not None:
        covariance = _read_matrix(prediction.covariance, X, model_name)
        if not _is_covariance(covariance):
            raise _bad_output(
                model_name,
                "no covariance. It must be square, symmetric and positive semi-definite.",
            )
        columns["sd"] = np.sqrt(np.diag(covariance))
    if "q50" in columns:
        columns.setdefault("share", columns["q50"])
    _check_shares(columns, model_name)
    _check_spread(columns, model_name)
    return CheckedPrediction(columns, covariance, draws)


def _bad_output(model_name: str, problem: str) -> UserError:
    """Return the error that says what is wrong with the output of a model's `predict`."""
    return UserError(f"{model_name}.predict gave {problem}")


def _as_prediction(output: Any) -> Prediction:
    """Turn whatever a model's `predict` returned into a `Prediction`, to be checked as one.

    A dict or a DataFrame is read as named columns, such as `share` and `sd`. Anything else, such as
    an array, is taken for the shares.
    """
    if isinstance(output, Prediction):
        return output
    if isinstance(output, dict):
        return Prediction(output)
    if isinstance(output, pd.DataFrame):
        # A lone column whose name means nothing to us, such as 0, is taken for the shares.
        is_unnamed = output.shape[1] == 1 and not _COLUMN_NAME.fullmatch(str(output.columns[0]))
        if not is_unnamed:
            return Prediction(output)
    return Prediction({"share": output})


def _read_columns(prediction: Prediction, X: pd.DataFrame, model_name: str) -> dict[str, Array]:
    """Return the prediction's columns as arrays, under standard names. Refuse an unknown name."""
    if prediction.columns is None:
        return {}
    columns = {}
    for name, values in prediction.columns.items():
        if not _COLUMN_NAME.fullmatch(str(name)):
            raise _bad_output(
                model_name, f"a column {name!r}. Name each share, sd, df, win_prob, q10 or lo80."
            )
        # Each level has one spelling: q05 becomes q5.
        standard_name = _LEVEL.sub(lambda level: f"{float(level[0]):g}", name)
        columns[standard_name] = _read_column(values, X, standard_name, model_name)
    return columns


def _read_column(values: Any, X: pd.DataFrame, column: str, model_name: str) -> Array:
    """Return one column of a prediction as a number for each row of `X`, or raise `UserError`.

    Values that are indexed by election and unit are matched by that index. A single number
    stands for all rows, in any column but `share`.
    """
    if isinstance(values, pd.Series | pd.DataFrame) and isinstance(values.index, pd.MultiIndex):
        values = values if values.index.is_(X.index) else values.reindex(X.index)
    numbers = np.asarray(values, float)
    if numbers.ndim == 0 and column != "share":
        numbers = np.full(len(X), numbers)
    numbers = numbers.ravel()
    if len(numbers) != len(X):
        raise _bad_output(
            model_name,
            f"{len(numbers)} values for {len(X)} units. Return one for each "
            "row, or a DataFrame with columns such as share and sd. A model of the national "
            "vote alone sets units = 'nation'.",
        )
    # Infinite degrees of freedom are allowed: they mean a normal distribution.
    missing = np.isnan(numbers) if column == "df" else ~np.isfinite(numbers)
    if missing.any():
        election, unit = X.index[missing.argmax()]
        raise _bad_output(
            model_name,
            f"no number (NaN or infinity) for {unit} in {election}. "
            f"Every unit needs its {column}: give a fallback where a feature is missing.",
        )
    return numbers


def _read_matrix(values: Any, X: pd.DataFrame, model_name: str) -> Array:
    """Return a covariance or draws with a column for each row of `X`, or raise `UserError`.

    A DataFrame that is labelled with units is put in the order of `X`.
    """
    units = X.index.get_level_values("unit")
    if isinstance(values, pd.DataFrame) and set(units) <= set(values.columns):
        values = values.loc[:, units]
        if set(units) <= set(values.index):
            values = values.loc[units]
    matrix = np.array(values, float)
    if matrix.ndim != 2 or matrix.shape[1] != len(X) or not np.isfinite(matrix).all():
        raise _bad_output(
            model_name,
            f"an array of shape {matrix.shape} for {len(X)} units. "
            "Give a column of finite numbers for each row of X.",
        )
    return matrix


def _is_covariance(matrix: Array) -> bool:
    """Return whether the matrix is square, symmetric and positive semi-definite."""
    if matrix.shape[0] != matrix.shape[1] or not np.allclose(matrix, matrix.T):
        return False
    # Districts that add up to their state make a covariance singular, which Cholesky refuses.
    jitter = 1e-8 * matrix.trace() * np.eye(len(matrix))
    try:
        np.linalg.cholesky(matrix + jitter)
    except np.linalg.LinAlgError:
        return False
    return True


def _check_shares(columns: Mapping[str, Array], model_name: str) -> None:
    """Raise `UserError` unless a prediction has shares in points, or says only who will win.

    Shares that are all at most 1 are almost surely fractions or probabilities, which would be
    scored as Republican landslides.
    """
    if "share" not in columns:
        says_only_who_wins = bool(columns) and columns.keys() <= {"win_prob", "call"}
        if not says_only_who_wins:
            raise _bad_output(model_name, "no share. Add a column share, or q50.")
    elif len(columns["share"]) > 1 and np.abs(columns["share"]).max() <= 1:
        raise _bad_output(
            model_name,
            f"nothing above 1. Return shares in points, such as 52.3. {GIVE_PROBABILITIES}",
        )


def _check_spread(columns: Mapping[str, Array], model_name: str) -> None:
    """Raise `UserError` if a prediction's `sd` and `df` describe no normal or Student-t."""
    if "sd" in columns and not (columns["sd"] > 0).all():
        raise _bad_output(
            model_name, "an sd of 0 or less. Give each unit some uncertainty, in points."
        )
    if "df" in columns and ("sd" not in columns or len(set(columns["df"])) > 1):
        raise _bad_output(
            model_name, "a df that cannot be used. Give one for the whole election, beside sd."
        )
