"""From a model's means and residuals to a whole forecast: districts, nation and intervals."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ballotbench.arrays import Array
from ballotbench.data.units import STATES, UNITS
from ballotbench.features.panel import Panel
from ballotbench.forecast.distribution import (
    PARENT,
    SIBLING_MEAN,
    Distribution,
    Joint,
    marginals,
    similarity,
)
from ballotbench.forecast.forecast import Forecast, keyed_table
from ballotbench.forecast.uncertainty import Residuals, Uncertainty, win_rates

_COUNT = len(STATES)
_UNIT_NAMES = pd.array(UNITS, dtype="str")


class Stage:
    """What the held-out elections' forecasts share, whichever model makes them."""

    def __init__(self, panel: Panel, targets: Array) -> None:
        self.years, self.voting = panel.years[targets], panel.voting[targets]
        self.actual, self.electors = panel.actual[targets], panel.electors[targets]
        # An election's own traits read only earlier results, so they are safe in its fold.
        self.traits = panel.block("traits").values[targets, :_COUNT].round(3)
        self.alike = np.array([similarity(traits) for traits in self.traits])
        states = self.voting[:, :_COUNT]
        last = _shares_of(panel.last_votes[targets], states, _shares_of(self.electors, states, 0))
        self.voters = {"last": last, "eligible": _shares_of(panel.eligible[targets], states, last)}

    def assemble(
        self,
        folds: Array,
        shares: Array,
        in_sample: Array,
        gap: Array,
        residuals: Residuals,
        uncertainty: Uncertainty,
    ) -> tuple[Forecast, Array]:
        """The forecast of these folds, and the in-sample share of each of its rows."""
        if not len(folds):
            return Forecast(pd.DataFrame(columns=["election", "unit"])), np.zeros(0)
        residuals = Residuals(*(part[folds] for part in vars(residuals).values()))
        voters, alike = self.voters[uncertainty.voters][folds], self.alike[folds]
        share = _with_nation(shares, voters)
        sizes = uncertainty.fit(residuals, alike, share[:, :-1], gap)
        sd = np.sqrt(np.column_stack([sizes.by_unit, sizes.of_mean(voters, alike)]))
        spread = marginals(share, sd, uncertainty.tails)

        centre, by_rate = share, uncertainty.kind == "win_rate"
        if by_rate:
            # Moving each normal until it wins at the historical rate keeps districts in step.
            rates = win_rates(residuals, share[:, :_COUNT], spread["win_prob"][:, :_COUNT])
            shift = 50 + sd[:, :_COUNT] * ndtri(rates.clip(1e-12, 1 - 1e-12)) - share[:, :_COUNT]
            centre = share + np.column_stack([shift, shift[:, PARENT], np.zeros(len(folds))])
            spread["win_prob"] = ndtr((centre - 50) / sd)
        joint: dict[int, Joint] = {
            int(self.years[fold]): Distribution(
                centre[row, :-1],
                sizes.national[row],
                sizes.shared[row],
                sizes.own[row],
                self.traits[fold],
                uncertainty.tails,
                winners_only=by_rate,
            )
            for row, fold in enumerate(folds)
        }

        voting = self.voting[folds]
        rows, units = np.nonzero(voting)
        columns = {
            "share": share,
            **spread,
            "actual": self.actual[folds],
            "sd": sd,
            "df": np.full(sd.shape, uncertainty.tails),
            "electors": self.electors[folds],
            "voters": np.column_stack([voters, np.full((len(folds), len(UNITS) - _COUNT), np.nan)]),
        }
        table = keyed_table(
            self.years[folds][rows],
            _UNIT_NAMES.take(units),
            {name: values[voting] for name, values in columns.items()},
        )
        return Forecast(table, joint), _with_nation(in_sample, voters)[voting]


def _shares_of(sizes: Array, states: Array, fallback: Array | float) -> Array:
    """Each state's part of the nation; the fallback's in an election that lacks any state."""
    sizes = np.where(states, sizes[:, :_COUNT], 0)
    parts = sizes / sizes.sum(axis=1, keepdims=True)
    return np.where(np.isnan(parts), fallback, parts)


def _with_nation(shares: Array, voters: Array) -> Array:
    """Centre each state's districts on the state, and add the states up to the nation."""
    states, districts = np.split(shares.clip(0, 100), [_COUNT], axis=1)
    districts = districts - np.nan_to_num(districts) @ SIBLING_MEAN + states[:, PARENT]
    nation = (np.nan_to_num(states) * voters).sum(axis=1)
    return np.column_stack([states, districts.clip(0, 100), nation])
