"""The blend as a model: its ingredients, and the terms of its three regressions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_flag
from ballotbench.models.base import BatchedModel, Training
from ballotbench.models.base.parts import START, Part, Parts, add_points
from ballotbench.models.batch import Batch, BatchFit
from ballotbench.models.blend.grid import ElectionGrid
from ballotbench.models.blend.ridge import fit_ridge, national_weights, state_weights

_FEATURES = (
    "national_poll", "poll", "poll_lean", "polled", "poll_age",
    "lean_1", "lean_2", "home_change", "traits", "horizon",
)  # fmt: skip
_INCUMBENT_FEATURES = ("incumbency", "incumbent_margin")

_FRESH_DAYS = 30
"""A poll's freshness is exp(-its age in days / this)."""
_STALE_POLL_WEIGHT = 0.2
"""In the polls' common surprise, a state weighs its poll's freshness plus this."""
_LEAST_TOTAL_WEIGHT = 10
"""The common surprise is a mean over at least this much weight, so one state cannot set it."""
_POLL_SD = 4
"""The error of a poll figure, in points, by which it is turned into a chance of winning."""
_FUNDAMENTAL_DAYS = 120
"""From this horizon the fundamentals fade, since by election day the polls have taken them in."""

# Each term is divided by its usual size, so that one penalty suits all the terms of a regression.
_USUAL_PRICE_GAP = 0.1
_USUAL_COMMON_SURPRISE = 2
_USUAL_LEAD = 5
_USUAL_NET_APPROVAL = 20
_USUAL_GROWTH = 2.5
_MAX_GROWTH_TERM = 3
"""Growth counts for at most this many usual sizes, since 2020's was far beyond any other."""

_PART_OF_TERM = {
    "last": "past_lean",
    "trend": "past_lean",
    "home": "home_change",
    "incumbent_margin": "incumbency",
    "polls": "own_polls",
    "stale_polls": "own_polls",
    "similar_states": "similar_states_polls",
    "markets": "price",
    "state_polls": "all_states_polls",
    "approval": "fundamentals",
    "growth": "fundamentals",
}
"""The part of an explanation that a term counts towards, if it has none of its own name."""


class _LaterTerms(NamedTuple):
    """The terms of the second and third regressions. All broadcast to versions x elections x units.

    A version is one choice of the first regression's coefficients: see the package's docstring.
    """

    states: dict[str, Array]
    """The terms for how far a state lies from the mean of the states."""
    nation: dict[str, Array]
    """The terms for how far the mean of the states lies from `level`."""
    level: Array
    """The mean of the states' shares that the national poll implies."""


class Blend(BatchedModel):
    """Three small regressions: each state's lean, its polls' say in that, and the nation's level.

    The weights are fitted at the run's horizon. Each flag turns one ingredient on or off.

    Args:
        trend: The last change in a state's lean.
        home: A change in the nominees' home states.
        staleness: Less say for old polls.
        similar_states: The polls of similar states.
        markets: Market prices.
        state_level: What the state polls say of the nation.
        tightening: A lead that shrinks by election day.
        fundamentals: Approval and growth.
    """

    train = Training(decay=0.3)

    def __init__(
        self,
        trend: bool = True,
        home: bool = True,
        staleness: bool = True,
        similar_states: bool = True,
        markets: bool = False,
        state_level: bool = True,
        tightening: bool = True,
        fundamentals: bool = True,
    ) -> None:
        self.trend = trend
        self.home = home
        self.staleness = staleness
        self.similar_states = similar_states
        self.markets = markets
        self.state_level = state_level
        self.tightening = tightening
        self.fundamentals = fundamentals

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        """The features that an election must have, with the incumbent's where seats have one."""
        if self.races.office.has_incumbents:
            return [*_FEATURES, *_INCUMBENT_FEATURES]
        return list(_FEATURES)

    @property
    def optional(self) -> Sequence[str]:  # type: ignore[override]
        """The features that an election may lack, in which case their terms are 0."""
        names = ["approval", "gdp", "incumbent_party"]
        if self.markets:
            names.append("quoted_price")
        return names

    def check(self) -> None:
        """Raise `UserError` unless every parameter is true or false."""
        for name, value in self.get_params(deep=False).items():
            check_flag(f"model.{name}", value)

    def fit_batch(self, batch: Batch) -> BatchFit:
        """Fit the three regressions on each training set, and forecast all the wanted rows.

        The first forecasts a state's lean from its past. The second corrects that lean by the
        state polls. The third forecasts the mean of the states, to which the leans are added.
        """
        grid = ElectionGrid(batch.rows.X, self.races)
        results = grid.from_rows(batch.rows.y)
        actual_leans = grid.centred(results)
        weights = state_weights(batch, grid)

        lean_terms = {name: grid.centred(term) for name, term in self._lean_terms(grid).items()}
        single_version = np.ones((len(batch.weights), 1))
        lean_coefs = fit_ridge("lean", lean_terms, actual_leans, single_version, weights)

        # The later terms come in one version with no lean, and one for each lean term alone.
        # A set's first regression says how to mix them: sets x versions.
        lean_slopes = np.column_stack(list(lean_coefs.values()))
        mix = np.column_stack([1 - lean_slopes.sum(axis=1), lean_slopes])
        terms = self._later_terms(grid)
        state_coefs = fit_ridge("states", terms.states, actual_leans, mix, weights)
        error_of_level = grid.state_mean(results) - terms.level
        nation_weights = national_weights(weights, state_count=len(self.races.distance))
        nation_coefs = fit_ridge("nation", terms.nation, error_of_level, mix, nation_weights)

        later_coefs = state_coefs | nation_coefs
        shares = self._forecast(ElectionGrid(batch.rows.wanted, self.races), mix, later_coefs)
        return BatchFit(shares, lean_coefs | later_coefs)

    def exact_parts(self, X: pd.DataFrame) -> Parts:
        """Return each term times its coefficient, with the terms of one source taken together."""
        coefs, grid = self.coefficients(), ElectionGrid(X, self.races)
        terms, lean_names = self._later_terms(grid), list(self._lean_terms(grid))
        lean_slopes = [coefs[f"lean/{name}"] for name in lean_names]
        mix = np.array([1 - sum(lean_slopes), *lean_slopes])

        def by_version(term: Array) -> Array:
            return grid.to_rows(np.broadcast_to(term, (len(mix), *grid.shape)))

        # Version 0 has no lean, so another version's difference from it is that of one lean term.
        from_past = by_version(terms.level + coefs["states/lean"] * terms.states["lean"])
        national_poll = X["national_poll"].to_numpy()
        parts = {
            START: Part(50.0),
            "national_polls": Part(national_poll - 50, national_poll),
            "past_lean": Part(from_past[0] - national_poll, X["lean_1"].to_numpy()),
        }
        for name, slope, version in zip(lean_names, lean_slopes, from_past[1:], strict=True):
            add_points(parts, _PART_OF_TERM.get(name, name), slope * (version - from_past[0]))
        parts["own_polls"] = Part(0.0, np.where(X["polled"], X["poll"], np.nan))
        for stage, stage_terms in (("states", terms.states), ("nation", terms.nation)):
            for name, term in stage_terms.items():
                if name != "lean":
                    points = coefs[f"{stage}/{name}"] * mix @ by_version(term)
                    add_points(parts, _PART_OF_TERM.get(name, name), points)
        return parts

    def _forecast(self, grid: ElectionGrid, mix: Array, coefs: dict[str, Array]) -> Array:
        """Return the forecast shares as training sets x rows, from the fitted regressions.

        A share is the states' mean by the national poll, plus each term times its coefficient in
        `coefs` (the states' terms, then the nation's). The terms depend on a set's first
        regression, so they come in a few versions, which `mix` (sets x versions) combines into that
        set's own.
        """
        terms = self._later_terms(grid)
        columns = np.broadcast_arrays(terms.level, *terms.states.values(), *terms.nation.values())
        design = grid.to_rows(np.stack(columns, axis=1))  # versions x columns x rows
        slope_of_level = np.ones(len(mix))
        slopes = np.column_stack([slope_of_level, *coefs.values()])  # sets x columns
        slopes_by_version = mix[:, :, None] * slopes[:, None, :]
        return np.tensordot(slopes_by_version, design, axes=2)

    def _lean_terms(self, grid: ElectionGrid) -> dict[str, Array]:
        """Return the first regression's terms, which forecast a state's lean without polls.

        A lean is how far a state's share lies from the mean of the states. The terms are its last
        lean, the change before that, home states and any incumbent, each as elections x units.
        """
        features = grid.features
        terms = {
            "last": features["lean_1"],
            "trend": _zero_unless(self.trend, features["lean_1"] - features["lean_2"]),
            "home": _zero_unless(self.home, features["home_change"]),
        }
        for name in _INCUMBENT_FEATURES:
            if name in features:
                terms[name] = features[name]
        return terms

    def _later_terms(self, grid: ElectionGrid) -> _LaterTerms:
        """Return the regressors that correct each state's lean and the national level.

        A state's surprise is the lean that its polls show less the lean that its past predicts. The
        surprise that all states have in common is news of the nation, and the remainder is news of
        the state.

        The predicted lean differs between training sets. To fit them all at once, each regressor is
        computed in several versions, on its first axis: with a predicted lean of 0, and with each
        of `_lean_terms` alone as the prediction. A set's regressor is a weighted sum of these.
        """
        features = grid.features
        lean_versions = np.array([np.zeros(grid.shape), *self._lean_terms(grid).values()])
        lean = grid.centred(lean_versions)
        # How far the mean of the states lies from the nation.
        if self.races.office.has_national_vote:
            mean_lean = grid.state_mean(features["lean_1"])
        else:
            # This changes with which seats are up and who holds them, so the forecast lean is used.
            mean_lean = grid.state_mean(lean_versions)

        polled = features["polled"]
        freshness = polled
        if self.staleness:
            freshness = polled * np.exp(-features["poll_age"] / _FRESH_DAYS)
        surprise = features["poll_lean"] - lean - mean_lean
        common_surprise = _common_surprise(grid, surprise, freshness)
        local_surprise = np.where(polled, surprise - common_surprise, 0)

        level = grid.state_mean(features["national_poll"]) + mean_lean
        return _LaterTerms(
            states=self._state_terms(grid, lean, local_surprise, freshness),
            nation=self._nation_terms(grid, level, common_surprise),
            level=level,
        )

    def _state_terms(
        self, grid: ElectionGrid, lean: Array, local_surprise: Array, freshness: Array
    ) -> dict[str, Array]:
        """Return the regressors for how far each state lies from the mean of the states.

        They correct `lean`, the forecast from past results, by polls and markets, and each is
        centred within its election. `local_surprise` is how far a state's polls differ from that
        forecast, less the difference common to all states. `freshness` runs from 1 for a new poll
        to 0 for a very old one. Both are 0 with no poll.
        """
        features = grid.features
        similar_surprise = grid.similar_states_mean(local_surprise, features["polled"])
        chance_by_polls = ndtr((features["poll"] - 50) / _POLL_SD)
        # The gap is 0 where there is no price, and so everywhere when markets are off.
        price_gap = np.nan_to_num(features.get("quoted_price", np.nan) - chance_by_polls)
        terms = {
            "lean": lean,
            "polls": local_surprise,
            "stale_polls": local_surprise * (1 - freshness),
            "similar_states": _zero_unless(self.similar_states, similar_surprise),
            "markets": price_gap / _USUAL_PRICE_GAP,
        }
        return {name: grid.centred(term) for name, term in terms.items()}

    def _nation_terms(
        self, grid: ElectionGrid, level: Array, common_surprise: Array
    ) -> dict[str, Array]:
        """Return the regressors for the national poll's error, with one value for each election.

        They correct `level`, the states' mean share as the national poll implies it.
        `common_surprise` is how far the state polls as a whole disagree with that, and `tightening`
        lets a lead shrink. Approval and growth are signed to favour the incumbent party, fade as
        the election nears, and are 0 if missing.
        """
        features = grid.features
        state_polls = _zero_unless(self.state_level, common_surprise / _USUAL_COMMON_SURPRISE)
        lead = level + state_polls - 50

        fading = np.minimum(features["horizon"] / _FUNDAMENTAL_DAYS, 1)
        for_democrats = _zero_unless(self.fundamentals, fading * features["incumbent_party"])
        approval = features["approval"] / _USUAL_NET_APPROVAL
        growth = (features["gdp"] / _USUAL_GROWTH - 1).clip(-_MAX_GROWTH_TERM, _MAX_GROWTH_TERM)
        return {
            "state_polls": state_polls,
            "tightening": _zero_unless(self.tightening, lead / _USUAL_LEAD),
            "approval": grid.state_mean(np.nan_to_num(for_democrats * approval)),
            "growth": grid.state_mean(np.nan_to_num(for_democrats * growth)),
        }


def _common_surprise(grid: ElectionGrid, surprise: Array, freshness: Array) -> Array:
    """Return how far each election's state polls, as a whole, differ from what was expected.

    A state's `surprise` is its polled lean less the lean that its past predicts. What the states
    have in common suggests that the national poll is off. This is their weighted mean, in which a
    fresher poll weighs more. It counts one more surprise of 0 at a weight of 1, and where
    few states were polled, as many more as it takes to reach the least total weight.
    """
    weights = (freshness + _STALE_POLL_WEIGHT * grid.features["polled"]) * grid.is_state
    total = (surprise * weights).sum(axis=-1, keepdims=True)
    total_weight = np.maximum(weights.sum(axis=-1, keepdims=True) + 1, _LEAST_TOTAL_WEIGHT)
    return np.asarray(total / total_weight)


def _zero_unless(is_on: bool, term: Array) -> Array:
    """Return the term, or zeros if its ingredient is off, so that it keeps a coefficient's name."""
    return term if is_on else np.zeros(term.shape)
