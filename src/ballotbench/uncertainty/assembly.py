"""From a model's means and residuals to a whole forecast: districts, nation and intervals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from ballotbench.core.arrays import Array
from ballotbench.features.panel import Panel
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import (
    Distribution,
    Joint,
    marginals,
    similarity,
    uncertain,
)
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.offices.races import Races
from ballotbench.scoring.nation import turnout
from ballotbench.uncertainty.error_model import Residuals, Sizes, Uncertainty, win_rates
from ballotbench.uncertainty.model_given import Election, completed

_FIRST = ("share", "lo80", "hi80", "lo95", "hi95", "win_prob")


class Stage:
    """What the held-out elections' forecasts share, whichever model makes them."""

    def __init__(self, panel: Panel, targets: Array) -> None:
        self.races = races = panel.races
        self.years, self.voting = panel.years[targets], panel.voting[targets]
        self.actual, seats = panel.actual[targets], races.seats[panel.cycles[targets]]
        self.outcomes = {"actual": self.actual}
        if "won" in panel.data.outcomes:
            self.outcomes["won"] = panel.grid(panel.data.outcomes["won"])[targets]
        self.electors = np.where(seats > 0, seats, np.nan)
        # An election's own traits read only earlier results, so they are safe in its fold.
        self.traits = panel.block("traits").values[targets, races.main].round(3)
        self.alike = np.array([similarity(races, traits) for traits in self.traits])
        self.least: list[Sizes] = []
        """Error sizes that no forecast here may fall below."""
        self.voters = {
            by: parts[panel.cycles[targets]] for by, parts in turnout(panel.data).items()
        }

    def assemble(
        self,
        folds: Array,
        shares: Array,
        in_sample: Array,
        gap: Array,
        residuals: Residuals,
        extra: Sizes | None,
        uncertainty: Uncertainty,
    ) -> tuple[Forecast, Array]:
        """The forecast of these folds, and the in-sample share of each of its rows."""
        races, main = self.races, self.races.main
        residuals = Residuals(*(part[folds] for part in vars(residuals).values()))
        voters, alike = self.voters[uncertainty.voters][folds], self.alike[folds]
        share = _with_nation(races, shares, voters)
        sizes = uncertainty.fit(races, residuals, alike, share, gap, extra)
        for least in self.least:
            sizes = Sizes(*map(np.maximum, vars(sizes).values(), vars(least).values()))
        sd = np.sqrt(sizes.of_units(races, voters, alike))
        spread = marginals(share, sd, uncertainty.tails)

        centre, by_rate = share, uncertainty.kind == "win_rate"
        if by_rate:
            # Moving each normal until it wins at the historical rate keeps districts in step.
            rates = win_rates(races, residuals, share[:, main], spread["win_prob"][:, main])
            shift = np.zeros(share.shape)
            shift[:, main] = 50 + sd[:, main] * ndtri(uncertain(rates)) - share[:, main]
            centre = share + shift[:, races.head]
            spread["win_prob"] = uncertain(ndtr((centre - 50) / sd))
        joint: dict[int, Joint] = {
            int(self.years[fold]): Distribution(
                races,
                centre[row, races.local],
                sizes.national[row],
                sizes.shared[row],
                sizes.own[row],
                self.traits[fold],
                uncertainty.tails,
                winners_only=by_rate,
            )
            for row, fold in enumerate(folds)
        }

        columns = {"share": share, **spread, "sd": sd, "df": np.full(sd.shape, uncertainty.tails)}
        return self._forecast(folds, self.voting[folds], columns, joint, in_sample, uncertainty)

    def assemble_nation(
        self, folds: Array, shares: Array, in_sample: Array, sd: Array, uncertainty: Uncertainty
    ) -> tuple[Forecast, Array]:
        """The same for a model of the nation alone, whose errors have this `sd` by fold."""
        share, sd = shares.clip(0, 100), sd[:, None] + 0 * shares
        columns = {"share": share, **marginals(share, sd, uncertainty.tails), "sd": sd}
        columns["df"] = np.full(sd.shape, uncertainty.tails)
        return self._forecast(folds, ~np.isnan(share), columns, {}, in_sample, uncertainty)

    def assemble_own(
        self,
        folds: Array,
        own: Sequence[tuple[Array, CheckedPrediction]],
        in_sample: Array,
        uncertainty: Uncertainty,
    ) -> tuple[Forecast, Array]:
        """The same from a model's own uncertainty, which is left as it is."""
        races, joint = self.races, {}
        rows = np.zeros((len(folds), len(races.units)), bool)
        columns: dict[str, Array] = defaultdict(lambda: np.full(rows.shape, np.nan))
        for row, (fold, (units, given)) in enumerate(zip(folds, own, strict=True)):
            voters = self.voters[uncertainty.voters][fold]
            made, together = completed(Election(races, units, self.alike[fold], voters), given)
            if together:
                joint[int(self.years[fold])] = together
                units = np.append(units, races.nation) if races.national else units
            rows[row, units] = True
            for name, values in made.items():
                columns[name][row, units] = values
        return self._forecast(folds, rows, columns, joint, in_sample, uncertainty)

    def _forecast(
        self,
        folds: Array,
        held: Array,
        columns: Mapping[str, Array],
        joint: Mapping[int, Joint],
        in_sample: Array,
        uncertainty: Uncertainty,
    ) -> tuple[Forecast, Array]:
        races, voters = self.races, self.voters[uncertainty.voters][folds]
        weights = np.full(held.shape, np.nan)
        weights[:, races.main] = voters if races.national else np.nan
        grids = {name: columns[name] for name in _FIRST if name in columns}
        grids |= {name: grid[folds] for name, grid in self.outcomes.items()} | dict(columns)
        grids |= {"electors": self.electors[folds], "voters": weights}
        rows, units = np.nonzero(held)
        keys = {"election": self.years[folds][rows], "unit": races.units.to_numpy()[units]}
        table = keys | {name: values[held] for name, values in grids.items()}
        if not np.isnan(in_sample[:, races.main]).all():
            in_sample = _with_nation(races, in_sample, voters)
        return Forecast(table, joint, races), in_sample[held]


def _with_nation(races: Races, shares: Array, voters: Array) -> Array:
    """Centre each state's districts on the state, and add the states up to the nation."""
    shares, at = shares.clip(0, 100), races.districts
    centred = shares[:, at] - np.nan_to_num(shares[:, at]) @ races.sibling_mean
    shares[:, at] = (centred + shares[:, races.head[at]]).clip(0, 100)
    shares[:, races.nation] = (np.nan_to_num(shares[:, races.main]) * voters).sum(axis=1)
    return shares
