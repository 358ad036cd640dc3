"""All of a backtest but its model: the one way in, for the commands and for Python."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.fitting import Fitter, all_features
from ballotbench.backtesting.folds import SCHEMES
from ballotbench.core.errors import UserError, check_choice, check_number
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.features.panel import MAX_HORIZON, panel_of
from ballotbench.features.seats import rating
from ballotbench.models.base import Model
from ballotbench.sources.ratings import fetched_ratings


@dataclass(frozen=True)
class Setting:
    """Backtests in a row with an equal setting share their features and folds."""

    data: Dataset
    horizon: int = 1
    averaging: Averaging = field(default_factory=Averaging)
    validation: str = "loeo"
    elections: Any = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("validation", self.validation, SCHEMES)
        check_number("horizon", self.horizon, 1, MAX_HORIZON, whole=True)
        check_number("seed", self.seed, 0, 2**32 - 1, whole=True)
        object.__setattr__(self, "elections", self.data.races.parse_elections(self.elections))
        for year in self.elections or ():
            check_choice("election", year, self.data.elections)

    def backtester(self, scope: Hashable = None) -> Backtester:
        """For a user's code, name the call or command as `scope`: its values last no longer."""
        return _shared(self) if scope is None else _scoped(_shared(self), scope)


def data_for(model: Model, data: Dataset) -> Dataset:
    """The data, with the fetched ratings if the model reads any."""
    return _with_ratings(data) if rating in all_features(model, data) else data


@lru_cache(3)
def _with_ratings(data: Dataset) -> Dataset:
    own = data["ratings"]
    try:
        fetched = fetched_ratings(data)
    except UserError:
        if own.empty:
            raise
        return data
    return data.replace(
        ratings=pd.concat([fetched[~fetched["election"].isin(own["election"])], own])
    )


@lru_cache(2)
def _shared(setting: Setting) -> Backtester:
    panel = panel_of(setting.data, setting.horizon, setting.averaging, ())
    return Backtester(panel, setting.validation, setting.elections, setting.seed)


@lru_cache(2)
def _scoped(shared: Backtester, scope: Hashable) -> Backtester:
    own = copy(shared)
    own.baseline, own.fitter = shared.baseline, Fitter(shared.panel, shared.fitter.seed)
    own.witnessed = True
    return own
