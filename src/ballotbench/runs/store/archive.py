"""A backtest as one compressed file of plain arrays, which is every run's artifact."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.result import Backtest
from ballotbench.core.arrays import Array
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Correlated, Distribution, Draws, Joint, marginals
from ballotbench.forecasts.origin import Origin
from ballotbench.offices.races import Races

_INTERVALS = ("lo80", "hi80", "lo95", "hi95")


def pack(backtest: Backtest, config: Mapping[str, Any]) -> bytes:
    """A zip of `index.json`, which describes everything, and `numbers`, the float64s."""
    numbers: list[Array] = []

    def put(array: Any) -> dict[str, Any]:
        numbers.append(np.asarray(array, "<f8"))
        return {"array": len(numbers) - 1}

    def table_of(forecast: Forecast, *, derived: bool) -> dict[str, Any]:
        def column(values: Array) -> Any:
            return put(values) if values.dtype == float else values.tolist()

        skipped = _INTERVALS if derived else ()
        return {
            name: None if name in skipped else column(forecast[name]) for name in forecast.columns
        }

    def joint_of(joint: Any) -> dict[str, Any]:
        parts = {item.name: getattr(joint, item.name) for item in fields(joint)}
        parts.pop("races", None)
        stored = {k: put(v) if isinstance(v, np.ndarray) else v for k, v in parts.items()}
        return {"type": type(joint).__name__, **stored}

    baseline = backtest.baseline.forecast if backtest.baseline else None
    joints = {**backtest.forecast.draws, **backtest.forecast.joint}
    # The harness's intervals follow from the sd, and a model's own may not.
    ours = any(isinstance(joint, Distribution) for joint in joints.values())
    index = {
        "config": config,
        "validation": backtest.validation,
        "horizon": backtest.horizon,
        "left_out": list(backtest.left_out.items()),
        "notes": list(backtest.notes),
        "origin": vars(backtest.origin),
        "estimates": backtest.estimates.to_dict("split") if len(backtest.estimates) else {},
        "table": table_of(backtest.forecast, derived=backtest.validation is not None and ours),
        "joint": [[year, joint_of(joint)] for year, joint in joints.items()],
        "in_sample": None if backtest.in_sample is None else put(backtest.in_sample),
        "baseline": None if baseline is None else table_of(baseline, derived=True),
        "coefficients": {
            "index": backtest.coefficients.index.tolist(),
            "columns": backtest.coefficients.columns.tolist(),
            "data": put(backtest.coefficients.to_numpy()),
        },
    }
    if (races := backtest.forecast.races).office.name != "president":
        # A user's calendar, or a later release's, may have other units.
        index["races"] = races.as_json
    index["shapes"] = [array.shape for array in numbers]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("index.json", json.dumps(index, default=str))
        archive.writestr("numbers", b"".join(array.tobytes() for array in numbers))
    return buffer.getvalue()


def unpack(packed: bytes, races: Races) -> tuple[Backtest, dict[str, Any]]:
    """The backtest and its config. It is of these `races` unless it holds its own."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        index = json.loads(archive.read("index.json"))
        flat = np.frombuffer(archive.read("numbers"), "<f8")
    if "races" in index and index["races"] != races.as_json:
        races = Races.from_json(index["races"])
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in index["shapes"]])

    def get(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        number = value["array"]
        return flat[ends[number - 1] if number else 0 : ends[number]].reshape(
            index["shapes"][number]
        )

    def forecast_of(stored: Mapping[str, Any], joints: Any = ()) -> Forecast:
        columns = {name: get(value) for name, value in stored.items()}
        if any(value is None for value in stored.values()):
            spread = marginals(columns["share"], columns["sd"], columns["df"][0])
            columns |= {name: spread[name] for name in _INTERVALS}
        # What an earlier release accepted must still open.
        return Forecast(columns, {year: joint_of(j) for year, j in joints}, races, check=False)

    def joint_of(stored: dict[str, Any]) -> Joint:
        parts: Any = {k: tuple(v) if isinstance(v, list) else get(v) for k, v in stored.items()}
        kinds = {"Draws": Draws, "Correlated": Correlated}
        joint: Joint = kinds.get(parts.pop("type"), partial(Distribution, races))(**parts)
        return joint

    setting = index["validation"], index["horizon"]
    coefficients = pd.DataFrame(**{name: get(part) for name, part in index["coefficients"].items()})
    backtest = Backtest(
        forecast_of(index["table"], index["joint"]),
        *setting,
        coefficients=coefficients.rename_axis("election"),
        in_sample=get(index["in_sample"]),
        baseline=index["baseline"] and Backtest(forecast_of(index["baseline"]), *setting),
        left_out=dict(index["left_out"]),
        notes=index["notes"],
        estimates=pd.DataFrame(**index.get("estimates", {})).rename_axis("term"),
        origin=Origin(**index.get("origin", {})),
    )
    return backtest, index["config"]
