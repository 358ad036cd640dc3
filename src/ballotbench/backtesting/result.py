"""What a backtest produces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.display import Displayable
from ballotbench.core.states import REGION
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import Origin
from ballotbench.scoring.metrics import Scores, score_columns, score_rows
from ballotbench.scoring.nation import default_units
from ballotbench.scoring.summary import by_election, in_brief, summarise


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Displayable):
    """A model's out-of-sample forecasts, with their scores over the states and DC.

    Read `metrics`, and the DataFrames `forecasts`, `scores` and `by_election`. Those of a
    national model are over the nation, and its `units` say so.

    Attributes:
        forecast: The `Forecast`, with its results.
        validation: `loeo` or `forward`; None for a forecast that was published.
        horizon: The days before each election at which it was made.
        coefficients: What was learnt, by held-out election.
        in_sample: For each row of the forecast, its share when its election is trained on too.
        baseline: The backtest of `poll_average` on the same data and horizon.
        left_out: The elections that the model cannot forecast, with the reason.
        notes: What else to bear in mind.
        inner_errors: The `mse` and `n` of each fold's inner validation, for choosing fairly.
        prediction_hash: With a user's code, a hash of its features and predictions. A stored
            run is computed again if the code now gives another.
        estimates: For least squares, the fit that includes the last election, by term:
            `estimate`, `se` by election, the 95% interval `low` to `high`, `p_value`, `elections`.
        origin: What it learnt from: its `data`, `trained_on` and `restrictions`.
        based_on: What the model uses, in a few words, such as "polls, markets".
        model, seed: The model in words, and the seed, for the summary and the charts.
    """

    forecast: Forecast
    validation: str | None
    horizon: int
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    in_sample: Array | None = None
    baseline: "Backtest | None" = None
    left_out: Mapping[int, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    inner_errors: Mapping[str, list[float]] | None = None
    prediction_hash: str | None = None
    estimates: pd.DataFrame = field(default_factory=pd.DataFrame)
    origin: Origin = field(default_factory=Origin)
    based_on: str = ""
    model: str = ""
    seed: int = 0

    def __repr__(self) -> str:
        races = self.forecast.races
        years = races.span(self.forecast.elections)
        subject = f"the nation in {years}" if self.units == "nation" else years
        facts = [in_brief(self.metrics, ("rmse", "brier")) or in_brief(self.metrics, ["accuracy"])]
        if self.polled() is not None:
            facts.append(f"{self.polled()} of {self.metrics['n']} polled")
        if self.left_out:
            facts.append(f"left out {races.span(self.left_out)}")
        setting = f"{self.validation}, horizon {self.horizon}"
        return f"<Backtest of {subject}, {setting}: {'; '.join(facts)}>"

    @cached_property
    def units(self) -> str:
        """What the scores cover: `states`, or `nation` for a national model."""
        return default_units(self.forecast)

    @property
    def forecasts(self) -> pd.DataFrame:
        """A row for each election and unit, the districts and the nation included.

        Beside the forecast and the result, `polled` is 1 if the race had a poll by the forecast
        date, `poll` is the feature of that name, and `region` is the state's census region.
        """
        table = self.forecast.table.drop(columns="won", errors="ignore")
        if self.validation is None:
            return table
        states = self.forecast.races.states[self.forecast.units]
        return table.assign(region=[REGION.get(state) for state in states])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row of scores for each election and state, or for the nation."""
        return score_rows(self.forecast.of_units(self.units))

    @cached_property
    def score_columns(self) -> Scores:
        """The same scores as arrays by name, which a sweep sums up sooner than a DataFrame."""
        return score_columns(self.forecast.of_units(self.units))

    @cached_property
    def metrics(self) -> dict[str, float]:
        return summarise(self.score_columns)

    @cached_property
    def by_election(self) -> pd.DataFrame:
        return by_election(self.score_columns)

    def polled(self, election: int | None = None) -> int | None:
        """How many of the scored races had a poll, overall or in one year; None if not recorded."""
        if "polled" not in self.forecast:
            return None
        scored = self.forecast.of_units(self.units)
        is_counted = ~np.isnan(scored["actual"])
        if election is not None:
            is_counted &= scored["election"] == election
        return int(scored["polled"][is_counted].sum())

    def in_sample_rmse(self, election: int | None = None) -> float:
        """Return the RMSE when each election is trained on too, overall or in one year.

        It covers the same races as the backtest's RMSE. If it is far smaller, the model overfits.
        It is NaN unless each of those elections was forecast in-sample.
        """
        forecast = self.forecast
        # `group` is a mask over all units, for the states or the nation. It is looked up by row.
        is_scored = forecast.races.group(self.units)[forecast.units]
        if election is not None:
            is_scored &= forecast["election"] == election
        fitted = np.nan if self.in_sample is None else self.in_sample
        errors = (fitted - forecast["actual"])[is_scored]
        years, has_result = (
            forecast["election"][is_scored],
            ~np.isnan(forecast["actual"][is_scored]),
        )
        if set(years[has_result]) != set(years[~np.isnan(errors)]):
            return np.nan
        known_errors = errors[~np.isnan(errors)]
        return float(np.sqrt(np.square(known_errors).mean())) if len(known_errors) else np.nan

    def metrics_of(self, units: str) -> dict[str, float]:
        """The same scores for the `districts` or the `nation`."""
        return summarise(score_rows(self.forecast.of_units(units)))


def with_calls_in_words(table: pd.DataFrame) -> pd.DataFrame:
    """A forecast's table as it is printed and written, which `score` can read back."""
    return table.replace({"call": {1: "Democrat", -1: "Republican", 0: "Toss-up"}})
