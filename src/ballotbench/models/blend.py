"""The blend: lean, polls, similar states, fundamentals and markets.

No regression here has an intercept, and every term changes sign with the parties, so swapping
them in the data mirrors the forecast.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ballotbench.core.arrays import Array
from ballotbench.core.errors import check_flag
from ballotbench.forecasts.joint import similarity
from ballotbench.models.base import FittedTogether, Training
from ballotbench.models.batch import Batch
from ballotbench.offices.races import Races

_FRESH_DAYS = 30
_FUNDAMENTAL_DAYS = 120
"""From this horizon the fundamentals fade, since by election day the polls have taken them in."""
_POLL_SD = 4
_USUAL_GROWTH = 2.5
_OF_A_SEAT = ("incumbency", "incumbent_margin")
_PRIORS = {"lean/last": 1.0, "states/lean": 1.0, "states/polls": 0.5, "nation/state_polls": 1.0}
"""Where a coefficient starts, if not at 0."""
_FIRMNESS = {"lean": 1, "states": 10, "nation": 3}
"""The ridge penalty that holds each stage's coefficients to their priors."""


class _Grid:
    """The rows of `X` as arrays of elections by units, with 0 where there is no row."""

    def __init__(self, X: pd.DataFrame, races: Races) -> None:
        self.races = races
        elections, rows = np.unique(X.index.codes[0], return_inverse=True)
        self.cells = rows, races.positions(X.index.levels[1])[X.index.codes[1]]
        self.shape = len(elections), len(races.units)
        self.elections = np.eye(len(elections))[rows]
        """Whether each row is of each election."""
        values = self.spread(X.to_numpy())
        self.columns = dict(zip(X.columns.tolist(), np.moveaxis(values, 2, 0), strict=True))
        self.states = self.spread(np.ones(len(X))) * races.group("states")

    def spread(self, values: Array) -> Array:
        grid = np.zeros((*self.shape, *values.shape[1:]))
        grid[self.cells] = values
        return grid

    def mean(self, values: Array) -> Array:
        """Over each election's states."""
        total = (values * self.states).sum(axis=-1, keepdims=True)
        return np.asarray(total / self.states.sum(axis=1, keepdims=True))

    def centred(self, values: Array) -> Array:
        return np.asarray(values - self.mean(values))

    def near(self, values: Array, counted: Array) -> Array:
        """The mean over the other states, weighted by similarity, and drawn towards 0."""
        traits = np.stack([v for k, v in self.columns.items() if k.startswith("trait_")], axis=-1)
        races, near = self.races, np.zeros(values.shape)
        alike = np.array([_others_alike(races, year[races.main].tobytes()) for year in traits])
        total, weight = (
            alike @ (a * self.states)[..., races.main, None] for a in (values, counted)
        )
        near[..., races.main] = (total / (weight + 1))[..., 0]
        return near[..., races.head]


@lru_cache(64)
def _others_alike(races: Races, traits: bytes) -> Array:
    """Kept, since every fold meets the same elections."""
    count = len(races.distance)
    return np.asarray(similarity(races, np.frombuffer(traits).reshape(count, -1)) - np.eye(count))


class Blend(FittedTogether):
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
        self.trend, self.home, self.staleness = trend, home, staleness
        self.similar_states, self.markets, self.state_level = similar_states, markets, state_level
        self.tightening, self.fundamentals = tightening, fundamentals

    @property
    def features(self) -> Sequence[str]:  # type: ignore[override]
        return [
            *("national_poll", "poll", "poll_lean", "polled", "poll_age"),
            *("lean_1", "lean_2", "home_change", "traits", "horizon"),
            *(() if self.races.national else _OF_A_SEAT),
        ]

    @property
    def optional(self) -> Sequence[str]:  # type: ignore[override]
        return ["approval", "gdp", "incumbent_party", *["quoted_price"] * self.markets]

    def check(self) -> None:
        for name, value in self.get_params(deep=False).items():
            check_flag(f"model.{name}", value)

    def together(self, batch: Batch) -> tuple[Array, Mapping[str, Array]]:
        """The later stages' terms are linear in the first stage's coefficients c.

        So they are made only for c = 0 and for each unit vector, and each set mixes those.
        """
        past, wanted = _Grid(batch.rows.X, self.races), _Grid(batch.rows.wanted, self.races)
        y = past.spread(batch.rows.y)
        # An election is purged whole, so the sets weigh its rows alike but for one factor.
        weights = batch.weights @ past.elections
        own = batch.weights.sum(axis=0) / (past.elections @ weights.sum(axis=0)).clip(1e-300)
        parts = past.spread(own) * past.states

        lean, alone = self._lean_terms(past), np.ones((len(weights), 1))
        centred = {name: past.centred(values)[None] for name, values in lean.items()}
        learnt = _ridge("lean", centred, past.centred(y), alone, weights, parts)
        coefs = np.column_stack([*learnt.values()])
        mix = np.column_stack([1 - coefs.sum(axis=1), coefs])
        states, nation, level = self._later_terms(past)
        by_state = _ridge("states", states, past.centred(y), mix, weights, parts)
        # An election with results in few states says little of the national level.
        part = parts.sum(axis=1, keepdims=True) / len(self.races.distance)
        national = _ridge("nation", nation, past.mean(y) - level, mix, weights, part)

        states, nation, level = self._later_terms(wanted)
        terms = np.stack(np.broadcast_arrays(level, *states.values(), *nation.values()), axis=1)
        slopes = np.column_stack([alone, *by_state.values(), *national.values()])
        mixed = (mix[..., None] * slopes[:, None]).reshape(len(mix), -1)
        shares = mixed @ terms[..., *wanted.cells].reshape(mixed.shape[1], -1)
        return shares, learnt | by_state | national

    def _lean_terms(self, grid: _Grid) -> dict[str, Array]:
        x = grid.columns
        return {
            "last": x["lean_1"],
            "trend": self.trend * (x["lean_1"] - x["lean_2"]),
            "home": self.home * x["home_change"],
        } | {name: x[name] for name in _OF_A_SEAT if name in x}

    def _later_terms(self, grid: _Grid) -> tuple[dict[str, Array], dict[str, Array], Array]:
        """The states' terms, the nation's, and the level that the nation's start from."""
        x = grid.columns
        leans = np.array([np.zeros(grid.shape), *self._lean_terms(grid).values()])
        lean = grid.centred(leans)

        # What the state polls say beyond lean: in part of the nation, in part of each state.
        polled, usual = x["polled"], grid.mean(x["lean_1"])
        if not self.races.national:
            # Which seats are up, and whose, sets their mean apart from the nation.
            usual = grid.mean(leans)
        fresh = polled * np.exp(-x["poll_age"] / _FRESH_DAYS * self.staleness)
        surprise = x["poll_lean"] - lean - usual
        say = (fresh + 0.2 * polled) * grid.states
        common = (surprise * say).sum(axis=-1, keepdims=True) / (say.sum(axis=1, keepdims=True) + 1)
        own = (surprise - common) * polled
        premium = np.nan_to_num(x.get("quoted_price", np.nan) - ndtr((x["poll"] - 50) / _POLL_SD))
        state_terms = {
            "lean": lean,
            "polls": own,
            "stale_polls": own * (polled - fresh),
            "similar_states": self.similar_states * grid.near(own, polled),
            "markets": 10 * premium,
        }

        # Each term is scaled to be about 1 in a usual year, so that one penalty suits them all.
        level = grid.mean(x["national_poll"]) + usual
        from_states = self.state_level * common / 2
        say_of_fundamentals = self.fundamentals * np.minimum(x["horizon"] / _FUNDAMENTAL_DAYS, 1)
        party = say_of_fundamentals * x["incumbent_party"]
        growth = (x["gdp"] / _USUAL_GROWTH - 1).clip(-3, 3)
        nation_terms = {
            "state_polls": from_states,
            "tightening": self.tightening * (level + from_states - 50) / 5,
            "approval": grid.mean(np.nan_to_num(party * x["approval"] / 20)),
            "growth": grid.mean(np.nan_to_num(party * growth)),
        }
        return {name: grid.centred(v) for name, v in state_terms.items()}, nation_terms, level


def _ridge(
    stage: str, terms: Mapping[str, Array], target: Array, mix: Array, weights: Array, parts: Array
) -> dict[str, Array]:
    """Each set's coefficients, drawn towards their priors.

    The terms and the target run over versions, elections and rows. A set has a `mix` of the
    versions and `weights` for the elections, of which each row has its `parts`.
    """
    names = [f"{stage}/{name}" for name in terms]
    shape = mix.shape[1], *parts.shape
    columns = np.stack([np.broadcast_to(v, shape) for v in (*terms.values(), target)], axis=-1)
    columns = columns.transpose(1, 2, 0, 3).reshape(*parts.shape, -1)
    by_election = (columns * parts[..., None]).swapaxes(1, 2) @ columns
    sums = np.tensordot(weights, by_election, 1).reshape(
        len(mix), *[mix.shape[1], len(names) + 1] * 2
    )
    sums = np.einsum("sb,sibj->sij", mix, np.einsum("sa,saibj->sibj", mix, sums))
    gram, prior = sums[:, :-1, :-1], np.array([_PRIORS.get(name, 0.0) for name in names])
    firm = gram + _FIRMNESS[stage] * np.eye(len(names))
    coefs = prior + np.linalg.solve(firm, sums[:, :-1, -1:] - gram @ prior[:, None])[..., 0]
    return dict(zip(names, coefs.T, strict=True))
