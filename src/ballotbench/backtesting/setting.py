"""Everything that defines a backtest except its model, for the commands and for Python alike."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.folds import SCHEMES
from ballotbench.backtesting.model_parts import all_features
from ballotbench.core.errors import UserError, check_choice, check_number
from ballotbench.data.dataset import Dataset
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import MAX_HORIZON
from ballotbench.features.panel import panel_of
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
        # The elections may come as text, such as "2008-2024". They are kept as a tuple of years.
        object.__setattr__(self, "elections", self.data.races.parse_elections(self.elections))
        for year in self.elections or ():
            check_choice("election", year, self.data.elections)

    def backtester(self, scope: Hashable = None) -> Backtester:
        """Return a backtester for this setting, shared with the last few callers.

        For a model that runs a user's code, give a `scope` that is unique to the call or the
        command. The user's features are then built afresh, and reused only within that scope.
        """
        shared = _shared_backtester(self)
        return shared if scope is None else _backtester_in_scope(shared, scope)


@lru_cache(2)
def _shared_backtester(setting: Setting) -> Backtester:
    panel = panel_of(setting.data, setting.horizon, setting.averaging, ())
    return Backtester(panel, setting.validation, setting.elections, setting.seed)


@lru_cache(2)
def _backtester_in_scope(shared: Backtester, scope: Hashable) -> Backtester:
    """The `scope` serves only as part of the cache's key."""
    return shared.for_user_code()


def data_for(model: Model, data: Dataset) -> Dataset:
    """Return the data, with experts' fetched ratings added if the model reads ratings."""
    return with_fetched_ratings(data) if rating in all_features(model, data) else data


@lru_cache(3)
def with_fetched_ratings(data: Dataset) -> Dataset:
    """Return the data with the experts' race ratings that were fetched, added to the user's.

    In an election that has both, only the user's are kept. Having fetched none is an error only if
    the user has none either.
    """
    users_ratings = data["ratings"]
    try:
        fetched = fetched_ratings(data)
    except UserError:
        if users_ratings.empty:
            raise
        return data
    other_elections = fetched[~fetched["election"].isin(users_ratings["election"])]
    return data.replace(ratings=pd.concat([other_elections, users_ratings]))
