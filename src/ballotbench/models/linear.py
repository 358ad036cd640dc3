"""Least squares on polls, on market prices, and on Abramowitz's national measures."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice, check_flag, check_number
from ballotbench.core.states import NATION
from ballotbench.features.campaign import Feature
from ballotbench.features.polling import poll_over
from ballotbench.models.base import FittedTogether
from ballotbench.models.batch import Batch
from ballotbench.models.least_squares import estimates, least_squares, line

PRICE_BOUND = 0.005
"""Prices are held this far from 0 and 1, where the probit is infinite."""


def probit(price: Array) -> Array:
    return np.asarray(ndtri(np.clip(price, PRICE_BOUND, 1 - PRICE_BOUND)))


def columns_of(X: pd.DataFrame) -> dict[str, Array]:
    """The columns as arrays: far quicker than asking pandas for each."""
    return dict(zip(X.columns.tolist(), X.to_numpy().T, strict=True))


class _LeastSquares(FittedTogether):
    def terms(self, x: Mapping[str, Array]) -> dict[str, Array]:
        raise NotImplementedError

    def target(self, x: Mapping[str, Array], y: Array) -> Array:
        """What the line is fitted to."""
        return y

    def shares(self, x: Mapping[str, Array], fitted: Array) -> Array:
        """The forecast, from the line's values."""
        return fitted

    def together(self, batch: Batch) -> tuple[Array, Mapping[str, Array]]:
        names, design, target = self._regression(batch.rows.X, batch.rows.y)
        coefs, x = least_squares(design, target, batch.weights)[0], columns_of(batch.rows.wanted)
        fitted = line(coefs, np.column_stack([*self.terms(x).values()]))
        learnt = dict(zip(["intercept", *names], coefs.T, strict=True))
        return self.shares(x, fitted), learnt

    def coefficient_table(self) -> pd.DataFrame | None:
        X, y, weights = self.training_
        elections = X.index.get_level_values("election").to_numpy()
        return estimates(*self._regression(X, np.asarray(y)), weights, elections)

    def _regression(self, X: pd.DataFrame, y: Array) -> tuple[list[str], Array, Array]:
        terms = self.terms(x := columns_of(X))
        return [*terms], np.column_stack([*terms.values()]), self.target(x, y)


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
    Beyond the range that it trained on, the generic ballot's slope is held within 0 and 1.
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

    def together(self, batch: Batch) -> tuple[Array, Mapping[str, Array]]:
        shares, learnt = super().together(batch)
        # A few cycles with much the same generic ballot give it any slope at all.
        seen = np.where(batch.weights > 0, batch.rows.X["generic_ballot"], np.nan)
        low, high = (end(seen, axis=1, keepdims=True) for end in (np.nanmin, np.nanmax))
        generic, slope = batch.rows.wanted["generic_ballot"].to_numpy(), learnt["generic_ballot"]
        beyond = (generic - generic.clip(low, high)) * (slope.clip(0, 1) - slope)[:, None]
        return shares + beyond, learnt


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

    def target(self, x: Mapping[str, Array], y: Array) -> Array:
        return np.asarray(50 + x["incumbent_party"] * (y - 50))

    def shares(self, x: Mapping[str, Array], fitted: Array) -> Array:
        return np.asarray(self.target(x, fitted) + x["lean"])
