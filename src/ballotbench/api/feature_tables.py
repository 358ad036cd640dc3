"""The table of features that a model is given."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from ballotbench.api.datasets import Data
from ballotbench.api.explaining import forecast_day
from ballotbench.api.forecasting import prepared
from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.model_parts import for_races, single_models_in
from ballotbench.backtesting.without import Names
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.core.threads import one_blas_thread
from ballotbench.explaining.stand_ins import stand_ins
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import Feature
from ballotbench.features.panel import Panel
from ballotbench.live.dates import chosen_election
from ballotbench.live.forecaster import LONGEST_HORIZON
from ballotbench.models import Model


class _Reader(Model):
    """A model that only reads features, for a table of features that no model is given."""

    def __init__(self, features: Sequence[str | Feature]) -> None:
        self.features = features


@one_blas_thread()
def feature_table(
    model: Model | Sequence[str | Feature] | str = ("poll", "poll_age", "national_poll", "lean"),
    data: Data = None,
    *,
    office: str | None = None,
    horizon: int | None = None,
    elections: Sequence[int] | int | str | None = None,
    as_of: date | str | None = None,
    results: bool = False,
    polls: Averaging | None = None,
    without: Names = None,
) -> pd.DataFrame:
    """Return the table of features that a model sees, indexed by election and unit.

    Args:
        model: A `Model`, or a list of features.
        horizon: The days before each election; by default 1.
        elections: By default all that have results. A coming one may be named too.
        as_of: The forecast date of a single election, as for `forecast_election`.
        results: Whether to add each race's `actual` share, which a model gets only as its `y`.
        data, office, polls, without: As for `backtest`.

    Returns:
        A column for each feature, and `stand_ins`, which names those of the row's values that were
        imputed, as the `poll` of a race with no poll is.
    """
    if not isinstance(model, Model):
        if isinstance(model, type):
            raise UserError(f"Give a model, not its class: write {model.__name__}().")
        model = _Reader(list(model) if isinstance(model, list | tuple) else [model])  # type: ignore[list-item]
    model, dataset = prepared(model, data, office, without)
    races = dataset.races
    years = races.parse_elections(elections)
    if years is None:
        years = dataset.elections if as_of is None else (chosen_election(dataset, None),)
    if as_of is not None and len(years) > 1:
        raise UserError("as_of is a day of one campaign. Give one election, or use horizon.")
    days = {
        year: pd.Timestamp(forecast_day(dataset, chosen_election(dataset, year), horizon, as_of))
        for year in years
        if as_of is not None or year not in dataset.elections
    }
    days_left = [(election_day(year) - day.date()).days for year, day in days.items()]
    if horizon is None:
        horizon = min(days_left[0], LONGEST_HORIZON) if len(days_left) == len(years) == 1 else 1
    panel = Panel(dataset, horizon, polls, days)
    inputs = Fitter(panel, seed=0).inputs(model)

    is_seen = np.tile(races.group(model.units), len(panel.years))
    for part in single_models_in(model):
        part = for_races(part, races)
        is_seen |= np.asarray(part.training_rows(inputs.whole_X), bool)
    is_seen &= panel.voting.ravel() & panel.index.isin(years, level="election")
    table, is_imputed = inputs.X[is_seen], stand_ins(inputs)[is_seen]
    table["stand_ins"] = [" ".join(is_imputed.columns[row]) for row in is_imputed.to_numpy()]
    if results:
        table["actual"] = panel.actual.ravel()[is_seen]
    return table
