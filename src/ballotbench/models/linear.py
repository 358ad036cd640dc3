"""Least squares on polls, on market prices, and on the fundamentals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_choice, check_flag, check_number
from ballotbench.features.campaign import Feature
from ballotbench.features.polling import poll_over
from ballotbench.models.base import BatchedModel
from ballotbench.models.base.parts import (
    START,
    Part,
    Parts,
    add_points,
    linear_parts,
    training_means,
)
from ballotbench.models.batch import Batch, BatchFit
from ballotbench.models.columns import Columns, columns_of, is_nation
from ballotbench.models.least_squares import estimates, least_squares

PRICE_BOUND = 0.005
"""Prices are held this far from 0 and 1, where the probit is infinite."""


def probit(price: Array) -> Array:
    """Return the standard normal quantile of each market price, a probability from 0 to 1."""
    return np.asarray(ndtri(np.clip(price, PRICE_BOUND, 1 - PRICE_BOUND)))


class _LeastSquares(BatchedModel):
    """A least-squares regression with an intercept. A subclass gives its `terms`."""

    def terms(self, features: Columns) -> dict[str, Array]:
        """Return the regressors, by the names under which their coefficients are reported."""
        raise NotImplementedError

    def target(self, features: Columns, shares: Array) -> Array:
        """Return the dependent variable, given the Democratic shares: by default, the shares."""
        return shares

    def to_shares(self, features: Columns, fitted: Array) -> Array:
        """Turn the regression's fitted values into Democratic shares: by default, they are so."""
        return fitted

    def fit_batch(self, batch: Batch) -> BatchFit:
        """Fit the regression on each training set, and use each fit on every row to forecast."""
        training, to_forecast = columns_of(batch.rows.X), columns_of(batch.rows.wanted)
        terms = self.terms(training)
        fits = least_squares(_as_design(terms), self.target(training, batch.rows.y), batch.weights)
        fitted = fits.predict(_as_design(self.terms(to_forecast)))
        coefficients = dict(zip(["intercept", *terms], fits.coefs.T, strict=True))
        return BatchFit(self.to_shares(to_forecast, fitted), coefficients)

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return the fit at the terms' training means, and each term's effect from there."""
        training, _, weights = self.training_
        means = training_means(pd.DataFrame(self.terms(columns_of(training))), weights)
        slopes = dict(self.coefficients())
        intercept = slopes.pop("intercept")
        parts = linear_parts(intercept, slopes, pd.DataFrame(self.terms(columns_of(X))), means)
        return parts | {name: Part(0.0) for name in X.columns if name not in parts}

    def coefficient_table(self) -> pd.DataFrame | None:
        """Return the estimates on the training data, with standard errors clustered by election."""
        X, y, weights = self.training_
        features = columns_of(X)
        terms = self.terms(features)
        target = self.target(features, np.asarray(y))
        elections = X.index.get_level_values("election").to_numpy()
        return estimates(list(terms), _as_design(terms), target, weights, elections)


def _as_design(terms: Columns) -> Array:
    """Return the terms side by side, as a design matrix of rows x terms."""
    return np.column_stack(list(terms.values()))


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
        """Learn only from polled states, since the others' poll figure is imputed."""
        return np.asarray(super().training_rows(X) & (X["polled"] == 1))

    def terms(self, features: Columns) -> dict[str, Array]:
        """Return the only regressor, the poll figure."""
        return {"poll": features["poll"]}


class MarketsOnly(_LeastSquares):
    """The result regressed on the market `price`: as a `probit`, `raw`, or as a `cubic`."""

    features: Sequence[str | Feature] = ("price", "priced")

    def __init__(self, price: str = "probit") -> None:
        self.price = price

    def check(self) -> None:
        check_choice("model.price", self.price, ["probit", "raw", "cubic"])

    def training_rows(self, X: pd.DataFrame) -> Array:
        """Learn only from states that have a market, since the others' price is imputed."""
        return np.asarray(super().training_rows(X) & (X["priced"] == 1))

    def terms(self, features: Columns) -> dict[str, Array]:
        """Return the regressors: the market price, in the form that `self.price` names."""
        price = features["price"]
        if self.price == "probit":
            return {"price_probit": probit(price)}
        if self.price == "cubic":
            return {"price": price, "price_squared": price**2, "price_cubed": price**3}
        return {"price": price}

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return the regression's parts, with the forms of the price taken together."""
        parts = super().exact_parts(X)
        for term in ("price_probit", "price_squared", "price_cubed"):
            if term in parts:
                add_points(parts, "price", parts.pop(term).points)
        return parts


class PollsMarkets(MarketsOnly):
    """The result regressed on the poll figure and the market `price`, as in `MarketsOnly`."""

    features = ("price", "priced", "poll", "polled")

    def training_rows(self, X: pd.DataFrame) -> Array:
        """Learn only from states that have both a market and polls, and so no imputed value."""
        return np.asarray(super().training_rows(X) & (X["polled"] == 1))

    def terms(self, features: Columns) -> dict[str, Array]:
        """Return the regressors: the poll figure, and then the terms of the market price."""
        return {"poll": features["poll"], **super().terms(features)}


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
        names = ["lean", "generic_ballot", "incumbency"]
        if self.incumbent_margin:
            names.append("incumbent_margin")
        return names

    def check(self) -> None:
        check_flag("model.incumbent_margin", self.incumbent_margin)

    def terms(self, features: Columns) -> dict[str, Array]:
        """Return the regressors, which are the model's features as they are."""
        return {name: features[name] for name in self.features}

    def fit_batch(self, batch: Batch) -> BatchFit:
        """Fit least squares, but extrapolate the generic ballot only with a slope from 0 to 1.

        The generic ballot is the national poll of which party voters want in Congress. A few cycles
        in which it is much the same can give it any slope at all, which would wreck the forecast of
        a cycle outside their range.
        """
        shares, coefficients = super().fit_batch(batch)
        ballot_in_set = np.where(batch.weights > 0, batch.rows.X["generic_ballot"], np.nan)
        lowest = np.nanmin(ballot_in_set, axis=1, keepdims=True)
        highest = np.nanmax(ballot_in_set, axis=1, keepdims=True)
        ballot_to_forecast = batch.rows.wanted["generic_ballot"].to_numpy()
        excess_over_range = ballot_to_forecast - ballot_to_forecast.clip(
            lowest, highest
        )  # sets x rows
        slope = coefficients["generic_ballot"][:, None]
        # On the part of the ballot beyond the range, swap the fitted slope for the clipped one.
        correction = excess_over_range * (slope.clip(0, 1) - slope)
        return BatchFit(shares + correction, coefficients)

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return the regression's parts, with the generic ballot's as `fit_batch` corrects it."""
        parts, batch = super().exact_parts(X), Batch.of_one(*self.training_, wanted=X)
        correction = self.fit_batch(batch).shares - super().fit_batch(batch).shares
        add_points(parts, "generic_ballot", correction[0])
        return parts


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
        """Learn only from the nation's rows, since the regression is of the national vote."""
        return is_nation(X)

    def terms(self, features: Columns) -> dict[str, Array]:
        """Return Abramowitz's three regressors, with growth held within `max_growth`."""
        return {
            "june_approval": features["june_approval"],
            "quarter_gdp": features["quarter_gdp"].clip(-self.max_growth, self.max_growth),
            "first_term": features["first_term"],
        }

    def target(self, features: Columns, shares: Array) -> Array:
        """Return the incumbent party's shares. That party is +1 if Democratic, and -1 if not."""
        return np.asarray(50 + features["incumbent_party"] * (shares - 50))

    def to_shares(self, features: Columns, fitted: Array) -> Array:
        """Turn the incumbent party's national share into the Democrats', and add a unit's lean."""
        national_share = 50 + features["incumbent_party"] * (fitted - 50)
        return np.asarray(national_share + features["lean"])

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return the regression's parts, turned from the incumbent party's side to the Democrats'.

        The part `incumbent_party` is the lead of the president's party in an average year.
        """
        party, of_incumbents = X["incumbent_party"].to_numpy(), super().exact_parts(X)
        return {name: Part(party * part.points) for name, part in of_incumbents.items()} | {
            START: Part(50.0),
            "incumbent_party": Part(party * (of_incumbents[START].points - 50)),
            "lean": Part(X["lean"].to_numpy()),
        }
