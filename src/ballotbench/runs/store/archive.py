"""A backtest as one compressed file, `run.zip`, which every stored run has.

The zip has two members. `numbers` is every array of floats, end to end, as little-endian float64.
`index.json` is everything else, with `{"array": 3}` in place of the fourth array, and with the
arrays' shapes under `shapes`. Nothing is pickled, so opening a run executes no code.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.result import Backtest
from ballotbench.core.arrays import Array
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Correlated, Distribution, Draws, Joint, marginals
from ballotbench.forecasts.origin import Origin
from ballotbench.offices.races import Races
from ballotbench.runs.store.summary import IMPLIED_OFFICE

ARCHIVE = "run.zip"
_FLOAT64 = "<f8"
_INTERVALS = ("lo80", "hi80", "lo95", "hi95")


def pack(backtest: Backtest, config: Mapping[str, Any]) -> bytes:
    """Return the bytes of the `run.zip` that holds a backtest and its config."""
    writer = _ArrayWriter()
    index = _describe_backtest(backtest, writer)
    index["config"] = config
    index["shapes"] = [array.shape for array in writer.arrays]
    buffer = io.BytesIO()
    # Floats hardly compress, so the fastest level does nearly as well as any.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("index.json", json.dumps(index, default=str))
        archive.writestr("numbers", b"".join(array.tobytes() for array in writer.arrays))
    return buffer.getvalue()


def unpack(packed: bytes, bundled_races: Races | None) -> tuple[Backtest, dict[str, Any]]:
    """Return the backtest and the config that the bytes of a stored run's `run.zip` hold.

    A forecast needs its `Races`, the calendar of which units vote in which election.
    `bundled_races` is the one shipped for the run's office, or None if that office is not
    registered. It is used unless the archive describes another.
    """
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        index = json.loads(archive.read("index.json"))
        numbers = np.frombuffer(archive.read("numbers"), _FLOAT64)
    arrays = _split_into_arrays(numbers, index["shapes"])
    races = _read_races(index, bundled_races)
    return _read_backtest(index, arrays, races), index["config"]


def check_intact(packed: bytes) -> None:
    """Raise `BadZipFile` unless the bytes are a whole zip whose members match their checksums."""
    first_damaged_member = zipfile.ZipFile(io.BytesIO(packed)).testzip()
    if first_damaged_member:
        raise zipfile.BadZipFile


class _ArrayWriter:
    """Collects the arrays that go into an archive's `numbers`."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []

    def add(self, values: Any) -> dict[str, int]:
        """Keep an array for the archive, and return the reference that stands for it in JSON."""
        self.arrays.append(np.asarray(values, _FLOAT64))
        return {"array": len(self.arrays) - 1}


def _describe_backtest(backtest: Backtest, writer: _ArrayWriter) -> dict[str, Any]:
    """Return a backtest as the `index.json` of its stored archive.

    Arrays of floats would be large and slow as JSON. They go to the `writer`, which keeps them for
    a binary file and gives back a reference to put in their place.
    """
    forecast = backtest.forecast
    # By election, the joint distribution of all its races: simulated draws, or a formula.
    joints = {**forecast.draws, **forecast.joint}
    # Intervals that we made can be computed again from the share and the sd, so they need not be
    # stored. Those that a model or a publisher stated itself must be.
    intervals_follow_from_sd = backtest.validation is not None and any(
        isinstance(joint, Distribution) for joint in joints.values()
    )
    index: dict[str, Any] = {
        "validation": backtest.validation,
        "horizon": backtest.horizon,
        "left_out": list(backtest.left_out.items()),
        "notes": list(backtest.notes),
        "origin": vars(backtest.origin),
        "based_on": backtest.based_on,
        "estimates": backtest.estimates.to_dict("split") if len(backtest.estimates) else {},
        "table": _describe_columns(forecast, writer, omit_intervals=intervals_follow_from_sd),
        "joint": [[year, _describe_joint(joint, writer)] for year, joint in joints.items()],
        "bounded": all(getattr(joint, "bounded", True) for joint in joints.values()),
        "in_sample": None,
        "baseline": None,
        "coefficients": {
            "index": backtest.coefficients.index.tolist(),
            "columns": backtest.coefficients.columns.tolist(),
            "data": writer.add(backtest.coefficients.to_numpy()),
        },
    }
    if backtest.in_sample is not None:
        index["in_sample"] = writer.add(backtest.in_sample)
    if backtest.baseline is not None:
        baseline = backtest.baseline.forecast
        index["baseline"] = _describe_columns(baseline, writer, omit_intervals=True)
    if forecast.races.office.name != IMPLIED_OFFICE:
        # A user's calendar, or a later release's, may have other units.
        index["races"] = forecast.races.as_json
    return index


def _describe_columns(
    forecast: Forecast, writer: _ArrayWriter, *, omit_intervals: bool
) -> dict[str, Any]:
    """Return a forecast's columns for JSON: floats as references to arrays, the rest as lists.

    With `omit_intervals`, the interval columns are None, and are computed again on reading.
    """
    columns: dict[str, Any] = {}
    for name in forecast.columns:
        if omit_intervals and name in _INTERVALS:
            columns[name] = None
        elif forecast[name].dtype == float:
            columns[name] = writer.add(forecast[name])
        else:
            columns[name] = forecast[name].tolist()
    return columns


def _describe_joint(joint: Any, writer: _ArrayWriter) -> dict[str, Any]:
    """Return for JSON one election's joint distribution, of all its races' results together.

    It is stored so that the election can be simulated again later. The class's name is kept with
    its fields, and arrays go to the `writer`, which gives back references.
    """
    description: dict[str, Any] = {"type": type(joint).__name__}
    for field in fields(joint):
        if field.name == "races":
            continue  # They are stored once for the whole run.
        value = getattr(joint, field.name)
        description[field.name] = writer.add(value) if isinstance(value, np.ndarray) else value
    return description


def _split_into_arrays(numbers: Array, shapes: Sequence[Sequence[int]]) -> list[Array]:
    """Recover an archive's arrays, which are stored end to end as one vector of `numbers`."""
    arrays = []
    start = 0
    for shape in shapes:
        end = start + math.prod(shape)
        arrays.append(numbers[start:end].reshape(shape))
        start = end
    return arrays


def _look_up(stored: Any, arrays: Sequence[Array]) -> Any:
    """Return the array that a reference like `{"array": 3}` means, or any other value as it is."""
    return arrays[stored["array"]] if isinstance(stored, dict) else stored


def _read_races(index: Mapping[str, Any], bundled_races: Races | None) -> Races:
    """Return the races that an archive describes, or the bundled ones if it describes no others."""
    stored_json = index.get("races")
    if bundled_races is not None and stored_json in (None, bundled_races.as_json):
        return bundled_races
    return Races.from_json(index["races"])


def _read_backtest(index: Mapping[str, Any], arrays: Sequence[Array], races: Races) -> Backtest:
    """Rebuild a stored backtest from its archive's `index` (JSON) and the `arrays` it refers to.

    Runs stored in the first version of the format lack some keys, which then get defaults.
    """
    joints = {year: _read_joint(stored, arrays, races) for year, stored in index["joint"]}
    bounded = index.get("bounded", False)
    baseline = None
    if index["baseline"]:
        baseline_forecast = _read_forecast(index["baseline"], {}, arrays, races, bounded=bounded)
        baseline = Backtest(baseline_forecast, index["validation"], index["horizon"])
    coefficients = pd.DataFrame(
        _look_up(index["coefficients"]["data"], arrays),
        index=index["coefficients"]["index"],
        columns=index["coefficients"]["columns"],
    )
    return Backtest(
        _read_forecast(index["table"], joints, arrays, races, bounded=bounded),
        index["validation"],
        index["horizon"],
        coefficients=coefficients.rename_axis("election"),
        in_sample=_look_up(index["in_sample"], arrays),
        baseline=baseline,
        left_out=dict(index["left_out"]),
        notes=index["notes"],
        estimates=pd.DataFrame(**index.get("estimates", {})).rename_axis("term"),
        origin=Origin(**index.get("origin", {})),
        based_on=index.get("based_on", ""),
    )


def _read_forecast(
    stored_columns: Mapping[str, Any],
    joints: Mapping[int, Joint],
    arrays: Sequence[Array],
    races: Races,
    *,
    bounded: bool,
) -> Forecast:
    """Rebuild a forecast from an archive's columns, and its joint distribution by election.

    To save space, intervals that follow from the share and the sd were stored as None. They are
    computed again here, `bounded` inside 0-100 or, for an older run, cut off at the edges.
    """
    columns = {name: _look_up(stored, arrays) for name, stored in stored_columns.items()}
    if any(stored is None for stored in stored_columns.values()):
        # Every row has the same degrees of freedom.
        computed = marginals(columns["share"], columns["sd"], columns["df"][0], bounded=bounded)
        columns |= {name: computed[name] for name in _INTERVALS}
    # It is not checked again, since what an earlier release accepted must still open.
    return Forecast(columns, joints, races, check=False)


def _read_joint(stored: Mapping[str, Any], arrays: Sequence[Array], races: Races) -> Joint:
    """Rebuild a stored joint distribution, of the results of all races in one election.

    `stored` has its class's name under `type`, and its fields, some as references to `arrays`.
    """
    arguments: dict[str, Any] = {}
    for name, value in stored.items():
        # JSON has turned the tuples into lists.
        arguments[name] = tuple(value) if isinstance(value, list) else _look_up(value, arrays)
    class_name = arguments.pop("type")
    if class_name == "Draws":
        return Draws(**arguments)
    if class_name == "Correlated":
        return Correlated(**arguments)
    return Distribution(races, **arguments)
