"""What a run stores, as plain data that can cross processes and wait on disk."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.result import Backtest, with_calls_in_words
from ballotbench.core.text import spreadsheet_text
from ballotbench.forecasts.draws_file import DRAWS_FILE, draws_as_bytes
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import by_reason
from ballotbench.offices.office import Office
from ballotbench.runs.store.archive import ARCHIVE, pack
from ballotbench.runs.store.libraries import library_versions
from ballotbench.runs.store.summary import IMPLIED_OFFICE, Summary
from ballotbench.scoring.metrics import METRICS
from ballotbench.scoring.summary import HEADLINE, target_hashes

FORMAT = 3
"""The version of the stored format. Every later release must open it."""
HASH_LENGTH = 16
"""How many hexadecimal digits of a hash are kept."""
# MLflow's limits, in characters, on a run's name and on a parameter's key and value.
LONGEST_NAME = 250
_LONGEST_PARAM_KEY = 250
_LONGEST_PARAM_VALUE = 6_000
_NOT_ALLOWED_IN_KEY = re.compile(r"[^\w.-]")  # Such as the brackets of "weights[0]".
_YEARLY_METRICS = ("mse", *HEADLINE)


@dataclass(frozen=True, eq=False)
class RunRecord(Summary):
    """A run that is ready to be saved.

    Attributes:
        params: Its config, by dotted key and as text.
        files: The contents of its files, by name.
        charted: Whether the scores by election are also logged as series, for MLflow's charts.
    """

    params: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    charted: bool = True


@dataclass(frozen=True)
class Failure:
    """The outcome of a config that gave no run.

    Attributes:
        name: The name that the run would have had.
        message: The cause, for the user.
        inapplicable: Whether the cause is only that the model's inputs do not exist for this
            office. A sweep then leaves the config out, and does not count it as an error.
    """

    name: str
    message: str
    inapplicable: bool = False


@dataclass(frozen=True)
class Confirmed:
    """The outcome of a config whose stored run is still what the user's code gives."""

    fingerprint: str


Outcome = RunRecord | Failure | Confirmed


def make_record(
    name: str,
    backtest: Backtest,
    config: Mapping[str, Any],
    fingerprint: str,
    tags: Mapping[str, str],
    params: Mapping[str, Any],
) -> RunRecord:
    """Score and pack a backtest, ready to be saved as an MLflow run.

    Args:
        name: The run's name on a leaderboard.
        backtest: The forecasts and their results.
        config: The resolved config, which goes into the archive.
        fingerprint: The hash of the config, the data and the code.
        tags: More tags, without their prefix `ballotbench.`.
        params: The values that MLflow shows as the run's parameters.
    """
    races = backtest.forecast.races
    # A slot is one row of a leaderboard: a newer run in the same slot replaces this one there.
    slot = _with_office(f"{name} {backtest.validation} {backtest.horizon}", races.office)
    all_tags = {
        **tags,
        "office": races.office.name,
        "format": str(FORMAT),
        "version": _package_version(),
        "libraries": library_versions(tuple(json.loads(tags.get("code_parts", "{}")))),
        "kind": "backtest" if backtest.validation else "published",
        "fingerprint": fingerprint,
        "slot": short_hash(slot.encode()),
        "summary": _summary_json(name, backtest),
        "yearly": _yearly_json(backtest, backtest.units),
        "baseline": _yearly_json(backtest.baseline, backtest.units),
    }
    if races.office.name != IMPLIED_OFFICE:
        all_tags["races"] = races.fingerprint
    if backtest.units != "states":
        all_tags["units"] = backtest.units
    if backtest.validation and races.office.has_national_vote:
        national_scores = {
            "yearly": _national_scores(backtest),
            "baseline": backtest.baseline and _national_scores(backtest.baseline),
        }
        all_tags["nation"] = json.dumps(national_scores)
    return RunRecord(
        tags={f"ballotbench.{key}": value for key, value in all_tags.items()},
        params=_as_mlflow_params(params),
        files={ARCHIVE: pack(backtest, config)},
    )


def published_record(
    name: str, forecast: Forecast, horizon: int, notes: Sequence[str] = ()
) -> RunRecord:
    """Prepare a forecast that was made elsewhere for the store, as `score --name` does.

    The forecast must hold the results. It has no config, so the fingerprint that identifies it is a
    hash of its name, horizon and figures. One that lacks some races is tagged as `partial`.
    """
    forecast = _with_results_only(forecast)
    label = _with_office(f"{name} {horizon}", forecast.races.office)
    row_hashes = pd.util.hash_pandas_object(forecast.table, index=False).to_numpy()
    fingerprint = short_hash(label.encode() + row_hashes.tobytes())

    backtest = Backtest(forecast, None, horizon, notes=notes)
    tags = {}
    if notes:
        tags["notes"] = "\n".join(notes)
    races_scored = int(backtest.metrics["n"])
    # `targets[year]` is the set of races that a complete forecast of that year would have.
    races_held = sum(len(forecast.races.targets[year]) for year in forecast.elections)
    if backtest.units == "states" and races_scored < races_held:
        tags["partial"] = f"{races_scored} of {races_held}"
    return make_record(name, backtest, {}, fingerprint, tags, {"horizon": horizon})


def readable_files(backtest: Backtest) -> dict[str, bytes]:
    """Return the forecasts, coefficients and estimates as CSV files, and any draws, by file name.

    The names of terms come from the user, so they are escaped in case a spreadsheet opens them.
    """
    tables = {"forecasts.csv": with_calls_in_words(backtest.forecasts).to_csv(index=False)}
    if not backtest.coefficients.empty:
        coefficients = backtest.coefficients.rename(columns=str).rename(columns=spreadsheet_text)
        tables["coefficients.csv"] = coefficients.to_csv()
    if not backtest.estimates.empty:
        tables["estimates.csv"] = backtest.estimates.rename(index=spreadsheet_text).to_csv()
    files = {name: text.encode() for name, text in tables.items()}
    if backtest.forecast.draws:
        files[DRAWS_FILE] = draws_as_bytes(backtest.forecast.draws, files["forecasts.csv"])
    return files


def short_hash(contents: bytes) -> str:
    """Return the first digits of the SHA-256 hash of some bytes."""
    return hashlib.sha256(contents).hexdigest()[:HASH_LENGTH]


def _with_results_only(forecast: Forecast) -> Forecast:
    """Return a forecast without the races that have no result, which cannot be scored.

    It may include simulations (draws). These are `tied` if each draw is one outcome of the whole
    election, so that electors can be counted. They stay so only if they cover every scored race and
    none without a result. Otherwise they would simulate part of an Electoral College.
    """
    scored = forecast.take(~np.isnan(forecast["actual"]))
    draws_by_election = {}
    for year, draws in forecast.draws.items():
        units_with_results = set(scored.of_elections(year)["unit"])
        simulated_units = set(draws.units)
        # `<=` tests for a subset, and `targets[year]` is the set of states that count that year.
        has_every_state = forecast.races.targets[year] <= simulated_units
        covers_whole_election = has_every_state and simulated_units <= units_with_results
        draws_by_election[year] = replace(draws, tied=draws.tied and covers_whole_election)
    table = scored.table.drop(columns=["forecaster", "date"], errors="ignore")
    return Forecast(table, draws_by_election, forecast.races)


def _with_office(label: str, office: Office) -> str:
    """Append the office's name to a label that will be hashed, unless the format implies it."""
    return label if office.name == IMPLIED_OFFICE else f"{label} {office}"


def _summary_json(name: str, backtest: Backtest) -> str:
    """Return the JSON that lets a leaderboard list a run without opening its forecasts."""
    metrics = {metric: backtest.metrics[metric] for metric in (*HEADLINE, "mean_rmse")}
    if backtest.in_sample is not None:
        metrics["in_sample_rmse"] = backtest.in_sample_rmse()
    races_polled = backtest.polled()
    if races_polled is not None:
        metrics["n_polled"] = races_polled
    summary = {
        "name": name,
        "validation": backtest.validation,
        "horizon": backtest.horizon,
        "metrics": metrics,
        "targets": list(target_hashes(backtest.score_columns).items()),
        "inner": backtest.inner_errors,
        "origin": vars(backtest.origin),
        "based_on": backtest.based_on,
        "left_out": by_reason(backtest.left_out),
    }
    return json.dumps(summary)


# The configs of a sweep share one baseline, so it stays in the cache beside the latest run.
@lru_cache(2)
def _yearly_json(backtest: Backtest | None, units: str) -> str:
    """Return a backtest's scores by election as JSON, with a list for each metric.

    It is stored with the run, so that a leaderboard can rank it without opening its forecasts.
    `units` says whether the `states` or the `nation` are scored. A missing baseline gives null.
    """
    if backtest is None:
        return json.dumps(None)
    if units != backtest.units:
        backtest = replace(backtest, forecast=backtest.forecast.of_units(units))
    table = backtest.by_election
    yearly = {"election": table.index.tolist()}
    for metric in _YEARLY_METRICS:
        yearly[metric] = table[metric].to_numpy(float).tolist()
    return json.dumps(yearly)


@lru_cache(2)
def _national_scores(backtest: Backtest) -> dict[str, list[Any]]:
    """Return the scores of the national forecast, as a list for each metric and for `election`.

    They let `--units nation` rank the run without opening its forecasts. `results` has the hash of
    each election's result.
    """
    nation = backtest.forecast.of_units("nation")
    nation = nation.take(~np.isnan(nation["actual"]))
    scores = {metric.column: metric.of(nation).tolist() for metric in METRICS}
    results = target_hashes({name: nation[name] for name in ("election", "unit", "actual")})
    years = nation["election"].tolist()
    return {"election": years, "results": [results[year] for year in years], **scores}


def _as_mlflow_params(params: Mapping[str, Any]) -> dict[str, str]:
    """Return the parameters as text within MLflow's limits.

    MLflow refuses a whole batch over one odd key, and prints a warning when it cuts a long value.
    """
    cleaned = {}
    for key, value in params.items():
        safe_key = _NOT_ALLOWED_IN_KEY.sub("_", key)[:_LONGEST_PARAM_KEY]
        cleaned[safe_key] = str(value)[:_LONGEST_PARAM_VALUE]
    return cleaned


@cache
def _package_version() -> str:
    return version("ballotbench")
