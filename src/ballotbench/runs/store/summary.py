"""Reading the tags in which a run keeps its name, its setting and its scores."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ballotbench.forecasts.origin import Origin

IMPLIED_OFFICE = "president"
"""Part of the stored format, whose first version knew no other office.

A run that names no office is of this one. Its hashes leave the office out, and its races are not
stored, so that new runs still match those of format 1.
"""


@dataclass(frozen=True, eq=False)
class Summary:
    """What a leaderboard needs of a run without opening its forecasts, read from MLflow's tags."""

    tags: Mapping[str, str]

    @cached_property
    def _summary_tag(self) -> dict[str, Any]:
        """The tag that holds the run's name, scores and setting as JSON, parsed once."""
        return dict(json.loads(self.tags["ballotbench.summary"]))

    @property
    def name(self) -> str:
        return str(self._summary_tag["name"])

    @property
    def fingerprint(self) -> str:
        """A hash that is equal for runs of the same config, data and code."""
        return self.tags["ballotbench.fingerprint"]

    @property
    def slot(self) -> str:
        """A hash of the name, scheme, horizon and office. A later run in a slot supersedes it."""
        return self.tags["ballotbench.slot"]

    @property
    def prediction_hash(self) -> str | None:
        """For a run of a user's code, the hash of its features and of some of its predictions."""
        return self.tags.get("ballotbench.witness")

    @property
    def model(self) -> str | None:
        """The model's config name; None for a published forecast."""
        return self.tags.get("ballotbench.model")

    @property
    def office(self) -> str:
        """The name of the run's office."""
        return self.tags.get("ballotbench.office", IMPLIED_OFFICE)

    @property
    def validation(self) -> str | None:
        """The validation scheme, `loeo` or `forward`; None for a published forecast."""
        validation: str | None = self._summary_tag["validation"]
        return validation

    @property
    def horizon(self) -> int:
        """How many days before each election the forecasts were made."""
        return int(self._summary_tag["horizon"])

    @property
    def units(self) -> str:
        """What the scores cover: `states`, or `nation` for a forecast of that alone."""
        return self.tags.get("ballotbench.units", "states")

    @property
    def partial(self) -> str | None:
        """For a published forecast that lacks some races, how many it has, such as "2 of 51"."""
        return self.tags.get("ballotbench.partial")

    @property
    def notes(self) -> list[str]:
        """What qualified a published forecast's scores when it was recorded."""
        return self.tags.get("ballotbench.notes", "").splitlines()

    @property
    def metrics(self) -> dict[str, float]:
        """The scores over the run's `units`. Unlike MLflow's metrics, these keep an infinity."""
        return dict(self._summary_tag["metrics"])

    @property
    def targets(self) -> dict[int, str]:
        """By election, a hash of the units scored and their results."""
        return dict(self._summary_tag["targets"])

    @property
    def inner_errors(self) -> dict[str, list[float]] | None:
        """The `mse` and `n` of each fold's inner validation; None if the model had none."""
        errors: dict[str, list[float]] | None = self._summary_tag["inner"]
        return errors

    @property
    def origin(self) -> Origin:
        """The data and the elections that the model learnt from."""
        return Origin(**self._summary_tag.get("origin", {}))

    @property
    def based_on(self) -> str:
        """What the model uses, in a few words. Runs of earlier releases do not say."""
        return str(self._summary_tag.get("based_on", ""))

    @property
    def left_out(self) -> dict[str, list[int]]:
        """By reason, the elections that the model could not forecast."""
        return dict(self._summary_tag.get("left_out", {}))

    @property
    def overrides(self) -> list[str]:
        """The arguments that make this run again when they are given to `ballotbench run`."""
        return list(json.loads(self.tags.get("ballotbench.overrides", "[]")))

    @cached_property
    def yearly(self) -> dict[str, list[float]]:
        """Each metric by election, with the years under `election`."""
        yearly: dict[str, list[float]] = json.loads(self.tags["ballotbench.yearly"])
        return yearly

    @cached_property
    def baseline_yearly(self) -> dict[str, list[float]] | None:
        """Each metric of `poll_average` by election, on this run's data and horizon."""
        yearly: dict[str, list[float]] | None = json.loads(self.tags["ballotbench.baseline"])
        return yearly

    @property
    def national_scores(self) -> dict[str, Any] | None:
        """The national forecast's scores by election, under `yearly`, and the `baseline`'s.

        It is None for an office with no national vote, and for a run of an earlier release.
        """
        scores: dict[str, Any] | None = json.loads(self.tags.get("ballotbench.nation", "null"))
        return scores
