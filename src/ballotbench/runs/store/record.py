"""What a run stores, as plain data that can cross processes and wait on disk."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.result import Backtest, with_calls_in_words
from ballotbench.core.text import spreadsheet_text
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import Origin, by_reason
from ballotbench.runs.store.archive import pack
from ballotbench.scoring.summary import HEADLINE, target_hashes

FORMAT = 2
ARCHIVE = "run.zip"
YEARLY = ("mse", *HEADLINE)


@dataclass(frozen=True, eq=False)
class Summary:
    """What a leaderboard needs of a run without opening its forecasts. It is kept in tags."""

    tags: Mapping[str, str]

    @cached_property
    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = json.loads(self.tags["ballotbench.summary"])
        return facts

    @property
    def name(self) -> str:
        return str(self.facts["name"])

    @property
    def fingerprint(self) -> str:
        """Equal for runs of the same config, data and code."""
        return self.tags["ballotbench.fingerprint"]

    @property
    def model(self) -> str | None:
        """The model's config name; None for a published forecast."""
        return self.tags.get("ballotbench.model")

    @property
    def office(self) -> str:
        return self.tags.get("ballotbench.office", "president")

    @property
    def validation(self) -> str | None:
        """None for a published forecast."""
        validation: str | None = self.facts["validation"]
        return validation

    @property
    def horizon(self) -> int:
        return int(self.facts["horizon"])

    @property
    def units(self) -> str:
        """What the scores cover: `states`, or `nation` for a forecast of that alone."""
        return self.tags.get("ballotbench.units", "states")

    @property
    def partial(self) -> str | None:
        """Such as "2 of 51", for a published forecast that lacks some targets."""
        return self.tags.get("ballotbench.partial")

    @property
    def notes(self) -> list[str]:
        """What qualified a published forecast's scores when it was recorded."""
        return self.tags.get("ballotbench.notes", "").splitlines()

    @property
    def metrics(self) -> dict[str, float]:
        """Over its `units`. Unlike MLflow's own metrics, these keep an infinity."""
        return dict(self.facts["metrics"])

    @property
    def targets(self) -> dict[int, str]:
        """By election, a hash of the units scored and their results."""
        return dict(self.facts["targets"])

    @property
    def origin(self) -> Origin:
        return Origin(**self.facts.get("origin", {}))

    @property
    def left_out(self) -> dict[str, list[int]]:
        """By reason, the elections that the model could not forecast."""
        return dict(self.facts.get("left_out", {}))

    @property
    def overrides(self) -> list[str]:
        """What to give `ballotbench run` to make it again."""
        return list(json.loads(self.tags.get("ballotbench.overrides", "[]")))

    @cached_property
    def yearly(self) -> dict[str, list[float]]:
        """Each metric by election, with the years under `election`."""
        yearly: dict[str, list[float]] = json.loads(self.tags["ballotbench.yearly"])
        return yearly

    @cached_property
    def baseline_yearly(self) -> dict[str, list[float]] | None:
        """The same for `poll_average` on this run's data and horizon."""
        yearly: dict[str, list[float]] | None = json.loads(self.tags["ballotbench.baseline"])
        return yearly


@dataclass(frozen=True, eq=False)
class RunRecord(Summary):
    """A run that is ready to be saved."""

    params: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    charted: bool = True
    """Whether the scores by election are also logged as series, which MLflow's viewer charts."""


@dataclass(frozen=True)
class Failure:
    """What a config leaves in place of a record."""

    name: str
    message: str
    inapplicable: bool = False
    """Whether it is only that the model's inputs do not exist for this office."""


@dataclass(frozen=True)
class Confirmed:
    """What a config leaves if its stored run is still what the user's code gives."""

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
    metrics = {metric: backtest.metrics[metric] for metric in (*HEADLINE, "mean_rmse")}
    if backtest.in_sample is not None:
        metrics["in_sample_rmse"] = backtest.in_sample_rmse()
    summary = {
        "name": name,
        "validation": backtest.validation,
        "horizon": backtest.horizon,
        "metrics": metrics,
        "targets": list(target_hashes(backtest.scores).items()),
        "inner": backtest.inner_errors,
        "origin": vars(backtest.origin),
        "left_out": by_reason(backtest.left_out),
    }
    office = backtest.forecast.races.office.name
    slot = f"{name} {backtest.validation} {backtest.horizon} {office}".removesuffix(" president")
    own = {
        **tags,
        "office": office,
        "format": str(FORMAT),
        "version": package_version(),
        "kind": "backtest" if backtest.validation else "published",
        "fingerprint": fingerprint,
        # A later run with the same slot supersedes this one.
        "slot": _hash(slot.encode()),
        "summary": json.dumps(summary),
        "yearly": _yearly(backtest, backtest.units),
        "baseline": _yearly(backtest.baseline, backtest.units),
    }
    if office != "president":
        own["races"] = backtest.forecast.races.fingerprint
    if backtest.units != "states":
        own["units"] = backtest.units
    return RunRecord(
        {f"ballotbench.{key}": value for key, value in own.items()},
        # MLflow refuses a whole batch over one odd key, and cuts a long value with a warning.
        {re.sub(r"[^\w.-]", "_", key)[:250]: str(value)[:6000] for key, value in params.items()},
        {ARCHIVE: pack(backtest, config)},
    )


def published_record(
    name: str, forecast: Forecast, horizon: int, notes: Sequence[str] = ()
) -> RunRecord:
    """The record of a forecast that was made elsewhere. It must hold the results."""
    scored = forecast.take(~np.isnan(forecast["actual"]))
    # Draws that lack a state, or its result, would simulate part of an Electoral College.
    joint = {
        year: replace(
            draws,
            tied=draws.tied
            and forecast.races.targets[year]
            <= set(draws.units)
            <= set(scored.of_elections(year)["unit"]),
        )
        for year, draws in forecast.draws.items()
    }
    table = scored.table.drop(columns=["forecaster", "date"], errors="ignore")
    forecast = Forecast(table, joint, forecast.races)
    contents = pd.util.hash_pandas_object(forecast.table, index=False).to_numpy().tobytes()
    fingerprint = _hash(
        f"{name} {horizon} {forecast.races.office.name}".removesuffix(" president").encode()
        + contents
    )
    backtest = Backtest(forecast, None, horizon, notes=notes)
    count = int(backtest.metrics["n"])
    full = sum(len(forecast.races.targets[year]) for year in forecast.elections)
    tags = {"notes": "\n".join(notes)} if notes else {}
    if backtest.units == "states" and count < full:
        tags["partial"] = f"{count} of {full}"
    return make_record(name, backtest, {}, fingerprint, tags, {"horizon": horizon})


def readable_files(backtest: Backtest) -> dict[str, bytes]:
    """The forecasts and the coefficients, for a spreadsheet or for MLflow's viewer."""
    tables = {"forecasts.csv": with_calls_in_words(backtest.forecasts).to_csv(index=False)}
    if not backtest.coefficients.empty:
        tables["coefficients.csv"] = backtest.coefficients.rename(
            columns=lambda name: spreadsheet_text(str(name))
        ).to_csv()
    if not backtest.estimates.empty:
        tables["estimates.csv"] = backtest.estimates.rename(index=spreadsheet_text).to_csv()
    return {name: text.encode() for name, text in tables.items()}


@cache
def package_version() -> str:
    return version("ballotbench")


@lru_cache(2)
def _yearly(backtest: Backtest | None, units: str) -> str:
    if backtest is None:
        return "null"
    if units != backtest.units:
        backtest = replace(backtest, forecast=backtest.forecast.of_units(units))
    table = backtest.by_election
    columns = dict(zip(table.columns, table.to_numpy(float).T.tolist(), strict=True))
    return json.dumps({"election": table.index.tolist()} | {name: columns[name] for name in YEARLY})


def _hash(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]
