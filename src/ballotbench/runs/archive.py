"""A backtest as one compressed file of plain arrays, which is every run's artifact."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.forecast.distribution import Distribution, Draws, Joint, marginals
from ballotbench.forecast.forecast import Forecast
from ballotbench.validation.result import Backtest

_INTERVALS = ("lo80", "hi80", "lo95", "hi95")
_JOINTS: dict[str, Any] = {"Distribution": Distribution, "Draws": Draws}


def pack(backtest: Backtest, config: Mapping[str, Any]) -> bytes:
    """A zip of `index.json`, which describes everything, and `numbers`, the float64s."""
    numbers: list[Array] = []

    def put(array: Any) -> dict[str, Any]:
        numbers.append(np.asarray(array, "<f8"))
        return {"array": len(numbers) - 1}

    def table_of(frame: pd.DataFrame, *, derived: bool) -> dict[str, Any]:
        return {
            name: None
            if derived and name in _INTERVALS
            else put(column)
            if column.dtype == float
            else column.to_numpy().tolist()
            for name, column in frame.items()
        }

    def joint_of(joint: Any) -> dict[str, Any]:
        parts = {item.name: getattr(joint, item.name) for item in fields(joint)}
        stored = {k: put(v) if isinstance(v, np.ndarray) else v for k, v in parts.items()}
        return {"type": type(joint).__name__, **stored}

    baseline = backtest.baseline and backtest.baseline.forecasts
    index = {
        "config": config,
        "validation": backtest.validation,
        "horizon": backtest.horizon,
        "left_out": list(backtest.left_out.items()),
        "notes": list(backtest.notes),
        "table": table_of(backtest.forecasts, derived=backtest.validation is not None),
        "joint": [[year, joint_of(joint)] for year, joint in backtest.forecast.joint.items()],
        "in_sample": None if backtest.in_sample is None else put(backtest.in_sample),
        "baseline": None if baseline is None else table_of(baseline, derived=True),
        "coefficients": {
            "index": backtest.coefficients.index.tolist(),
            "columns": backtest.coefficients.columns.tolist(),
            "data": put(backtest.coefficients.to_numpy()),
        },
    }
    index["shapes"] = [array.shape for array in numbers]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("index.json", json.dumps(index, default=str))
        archive.writestr("numbers", b"".join(array.tobytes() for array in numbers))
    return buffer.getvalue()


def unpack(packed: bytes) -> tuple[Backtest, dict[str, Any]]:
    """The backtest and its config."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        index = json.loads(archive.read("index.json"))
        flat = np.frombuffer(archive.read("numbers"), "<f8").copy()
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in index["shapes"]])

    def get(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        number = value["array"]
        return flat[ends[number - 1] if number else 0 : ends[number]].reshape(
            index["shapes"][number]
        )

    def table_of(stored: Mapping[str, Any]) -> pd.DataFrame:
        columns = {name: get(value) for name, value in stored.items()}
        if any(value is None for value in stored.values()):
            spread = marginals(columns["share"], columns["sd"], columns["df"][0])
            columns |= {name: spread[name] for name in _INTERVALS}
        return pd.DataFrame(columns)

    def joint_of(stored: dict[str, Any]) -> Joint:
        kind = _JOINTS[stored.pop("type")]
        joint: Joint = kind(
            **{k: tuple(v) if isinstance(v, list) else get(v) for k, v in stored.items()}
        )
        return joint

    setting = index["validation"], index["horizon"]
    coefficients = pd.DataFrame(**{name: get(part) for name, part in index["coefficients"].items()})
    backtest = Backtest(
        Forecast(table_of(index["table"]), {year: joint_of(j) for year, j in index["joint"]}),
        *setting,
        coefficients=coefficients.rename_axis("election"),
        in_sample=get(index["in_sample"]),
        baseline=index["baseline"] and Backtest(Forecast(table_of(index["baseline"])), *setting),
        left_out=dict(index["left_out"]),
        notes=index["notes"],
    )
    return backtest, index["config"]
