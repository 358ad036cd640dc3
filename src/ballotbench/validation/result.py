"""What a backtest produces."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.units import STATES
from ballotbench.forecast.forecast import Forecast
from ballotbench.scoring.rows import score_rows
from ballotbench.scoring.summary import by_election, summarise


@dataclass(frozen=True, eq=False)
class Backtest:
    """A model's out-of-sample forecasts, with their scores over the states and DC."""

    forecast: Forecast
    validation: str | None
    """`loeo` or `forward`; None for a forecast that was published, not backtested."""
    horizon: int
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By held-out election."""
    in_sample: Array | None = None
    """For each row of the forecast, the share fitted when its own election is trained on too."""
    baseline: "Backtest | None" = None
    """`poll_average` on the same data, at the same horizon."""
    left_out: Mapping[int, str] = field(default_factory=dict)
    """The elections that the model cannot forecast, with the reason."""
    notes: Sequence[str] = ()
    inner_errors: Mapping[str, list[float]] | None = None
    """The `mse` and `n` of each fold's inner validation, by which a sweep can choose fairly."""
    witness: Callable[[], str] = field(default=str, repr=False)
    """Gives a hash of the features, and of one fold's forecast of each election."""

    @property
    def forecasts(self) -> pd.DataFrame:
        """A row for each election and unit, the districts and the nation included."""
        return self.forecast.table

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row of scores for each election and state."""
        return score_rows(self.forecast.of_units("states"))

    @cached_property
    def metrics(self) -> dict[str, float]:
        return summarise(self.scores)

    @cached_property
    def by_election(self) -> pd.DataFrame:
        return by_election(self.scores)

    def in_sample_rmse(self, election: int | None = None) -> float:
        """The error on the same targets when they are trained on too, overall or in one year."""
        table = self.forecasts
        rows = table["unit"].isin(STATES).to_numpy()
        if election is not None:
            rows = rows & (table["election"].to_numpy() == election)
        errors = (self.in_sample - table["actual"].to_numpy())[rows]
        return float(np.sqrt(np.nanmean(np.square(errors))))

    def metrics_of(self, units: str) -> dict[str, float]:
        """The same scores for the `districts` or the `nation`."""
        return summarise(score_rows(self.forecast.of_units(units)))
