"""Least squares on polls, on market prices, and on Abramowitz's national measures."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice, check_flag, check_number
from ballotbench.core.states import NATION
from ballotbench.features.campaign import Feature
from ballotbench.features.polling import poll_over
from ballotbench.models.base import Model
from ballotbench.models.least_squares import estimates, least_squares

PRICE_BOUND = 0.005
"""Prices are held this far from 0 and 1, where the probit is infinite."""


def probit(price: Array) -> Array:
    return np.asarray(ndtri(np.clip(price, PRICE_BOUND, 1 - PRICE_BOUND)))


def columns_of(X: pd.DataFrame) -> dict[str, Array]:
    """The columns as arrays: far quicker than asking pandas for each."""
    return dict(zip(X.columns.tolist(), X.to_numpy().T, strict=True))


class _LeastSquares(Model):
    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        raise NotImplementedError

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        terms = self.terms(columns_of(X))
        self.names_ = ["intercept", *terms]
        self.rows_ = np.column_stack([*terms.values()]), np.asarray(y), sample_weight
        self.index_, self.coef_ = X.index, least_squares(*self.rows_)
        return self

    def line(self, x: Mapping[str, Array]) -> Array:
        return np.asarray(self.coef_[0] + self.coef_[1:] @ np.array([*self.terms(x).values()]))

    def predict(self, X: pd.DataFrame) -> Any:
        return self.line(columns_of(X)).clip(0, 100)

    def coefficients(self) -> Mapping[str, float]:
        return dict(zip(self.names_, self.coef_.tolist(), strict=True))

    def coefficient_table(self) -> pd.DataFrame | None:
        elections = self.index_.get_level_values("election").to_numpy()
        return estimates(self.names_[1:], *self.rows_, elections)


class PollsOLS(_LeastSquares):
    """The result regressed on the poll figure, or on its mean over the last `days`."""

    def __init__(self, days: int = 1) -> None:
        self.days = days

    @property
    def features(self) -> Sequence[str | Feature]:  # type: ignore[override]
        return ["poll" if self.days == 1 else poll_over(self.days), "polled"]

    def check(self) -> None:
        check_number("model.days", self.days, 1, 365, whole=True)

    def training_rows(self, X: pd.DataFrame) -> Array:
        return np.asarray(super().training_rows(X) & (X["polled"] == 1))

    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        return {"poll": x["poll"]}


class MarketsOnly(_LeastSquares):
    """The result regressed on the market `price`: as a `probit`, `raw`, or as a `cubic`."""

    features: Sequence[str | Feature] = ("price", "priced")

    def __init__(self, price: str = "probit") -> None:
        self.price = price

    def check(self) -> None:
        check_choice("model.price", self.price, ["probit", "raw", "cubic"])

    def training_rows(self, X: pd.DataFrame) -> Array:
        return np.asarray(super().training_rows(X) & (X["priced"] == 1))

    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        if self.price == "probit":
            return {"price_probit": probit(x["price"])}
        powers = {"price_squared": 2, "price_cubed": 3} if self.price == "cubic" else {}
        return {name: x["price"] ** power for name, power in ({"price": 1} | powers).items()}


class PollsMarkets(MarketsOnly):
    """The result regressed on the poll figure and the market `price`, as in `MarketsOnly`."""

    features = ("price", "priced", "poll", "polled")

    def training_rows(self, X: pd.DataFrame) -> Array:
        return np.asarray(super().training_rows(X) & (X["polled"] == 1))

    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        return {"poll": x["poll"], **super().terms(x)}


class Fundamentals(_LeastSquares):
    """The result regressed on presidential lean, the generic ballot and incumbency.

    With `incumbent_margin`, also on how far ahead of those the incumbent ran last time.
    """

    min_elections = 3

    def __init__(self, incumbent_margin: bool = True) -> None:
        self.incumbent_margin = incumbent_margin

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        return [
            "lean",
            "generic_ballot",
            "incumbency",
            *["incumbent_margin"] * self.incumbent_margin,
        ]

    def check(self) -> None:
        check_flag("model.incumbent_margin", self.incumbent_margin)

    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        return {name: x[name] for name in self.features}


class TimeForChange(_LeastSquares):
    """Abramowitz's model of the incumbent party's national share, plus partisan lean.

    Growth is held within `max_growth` per cent: 2020's was far beyond anything fitted.
    """

    features = ("june_approval", "quarter_gdp", "first_term", "incumbent_party", "lean")
    min_elections = 5

    def __init__(self, max_growth: float = 10.0) -> None:
        self.max_growth = max_growth

    def check(self) -> None:
        check_number("model.max_growth", self.max_growth, 0)

    def training_rows(self, X: pd.DataFrame) -> Array:
        return np.asarray(X.index.isin([NATION], level="unit"))

    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        return {
            "june_approval": x["june_approval"],
            "quarter_gdp": x["quarter_gdp"].clip(-self.max_growth, self.max_growth),
            "first_term": x["first_term"],
        }

    def fit(self, X: pd.DataFrame, y: pd.Series, sample_weight: Array | None = None) -> Self:
        incumbent_share = 50 + columns_of(X)["incumbent_party"] * (np.asarray(y) - 50)
        return super().fit(X, incumbent_share, sample_weight)

    def predict(self, X: pd.DataFrame) -> Any:
        x = columns_of(X)
        return (50 + x["incumbent_party"] * (self.line(x) - 50) + x["lean"]).clip(0, 100)
