"""Does a model keep the rules? The conformance suite for anybody's model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pickle import PicklingError

import numpy as np
import pandas as pd

from ballotbench.backtesting.backtester import Backtester, CannotForecast, check_model_settings
from ballotbench.backtesting.folds import SCHEMES
from ballotbench.backtesting.setting import Setting
from ballotbench.checks import guards as guard
from ballotbench.core.calendar import election_day
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import RESULTS, TABLES
from ballotbench.features.panel import Panel
from ballotbench.features.scratch_copy import ScratchCopy
from ballotbench.models.base import Model
from ballotbench.uncertainty.error_model import Uncertainty

HORIZON = 30
"""Early enough that there is later data to hide."""
TOLERANCE = 1e-8
_FORECAST = r"^(share|win_prob|sd|call|(lo|hi|q)[\d.]+)$"
_MEASURES = ("count", "number", "percent", "probability")


@dataclass(frozen=True)
class Check:
    """One check's `name`, and its `problem` with the way to mend it; None if it `passed`."""

    name: str
    problem: str | None = None

    @property
    def passed(self) -> bool:
        return self.problem is None


@dataclass(frozen=True)
class Checker:
    model: Model
    setting: Setting
    uncertainty: Uncertainty | None = None

    def checks(self) -> list[Check]:
        """A model that raises, or leaves a unit without a number, stops with a `UserError`."""
        check_model_settings(self.model)
        # On a copy, so that the scrambled results reach none of the user's variables.
        copied = replace(self, model=ScratchCopy(self.model).value)
        try:
            return list(copied._checks())
        except PicklingError:
            return list(self._checks())  # A model that pickles itself needs its own class.

    def _checks(self) -> Iterator[Check]:
        backtester = self._backtester("loeo", None)
        outer = len(backtester.targets)
        try:
            backtester.refuse_slips(self.model)
        except guard.Leak as leak:
            yield Check(_NO_SLIP, str(leak))
            return
        yield Check(_NO_SLIP)
        result = backtester.run(self.model, self.uncertainty)
        yield Check("forecasts every unit")
        shares = backtester.fitter.fit(self.model, backtester.folds[:outer]).shares
        yield Check("stays within 0-100", _out_of_range(shares))
        try:
            guard.refuse_the_incredible(result)
            yield Check("is not too good")
        except guard.Leak as leak:
            yield Check("is not too good", str(leak))

        # A middle election has later ones whose lags hold its result.
        years = result.forecast.elections
        year = years[len(years) // 2]
        first = self._forecast("loeo", year)
        moved = _difference(first, self._forecast("loeo", year))
        yield _check("repeats with the same seed", moved, "when run again", _RANDOM)
        if moved:
            return
        # Random draws fall to other units when the rows move.
        if not result.forecast.draws:
            moved = _difference(first, self._forecast("loeo", year, shuffle=True))
            yield _check("ignores the order of rows", moved, "when the rows were shuffled", _ORDER)
        if moved:
            return
        for scheme in SCHEMES:
            try:
                before = first if scheme == "loeo" else self._forecast(scheme, year)
            except CannotForecast:
                continue
            setting, later = self.setting, scheme == "forward"
            data = scramble(setting.data, year, setting.horizon, later=later, seed=setting.seed)
            scrambled = replace(self, setting=replace(setting, data=data))
            moved = _difference(before, scrambled._forecast(scheme, year))
            yield _check(
                f"sees nothing hidden ({scheme})", moved, "when hidden data changed", _LEAK
            )

    def _backtester(self, scheme: str, years: list[int] | None) -> Backtester:
        panel = Panel(self.setting.data, self.setting.horizon, self.setting.averaging)
        backtester = Backtester(panel, scheme, years, self.setting.seed)
        backtester.guarded = False
        return backtester

    def _forecast(self, scheme: str, year: int, *, shuffle: bool = False) -> pd.DataFrame:
        # A neighbour's fold trains on this election, which tempts a model that keeps state.
        earlier = [other for other in self.setting.data.elections if other < year][-1:]
        backtester = self._backtester(scheme, [*earlier, year])
        backtester.named, backtester.fitter.shuffle = False, shuffle
        result = backtester.run(self.model, self.uncertainty)
        if year in result.left_out:
            raise CannotForecast(year, result.left_out[year], "Supply what is missing")
        return (
            result.forecast.of_elections(year)
            .table.set_index(["election", "unit"])
            .filter(regex=_FORECAST)
        )


_NO_SLIP = "keeps no result in a feature or between fits"
_RANDOM = (
    "Give the model a random_state=None parameter, which is set to the seed, and draw from it."
)
_ORDER = "Use the election and unit in X.index, not positions, and keep predictions in X's order."
_LEAK = (
    "That election's result, or something dated after the forecast date, reaches the model. "
    "Keep nothing in class or module variables, and declare each feature's lags."
)


def scramble(data: Dataset, election: int, horizon: int, *, later: bool, seed: int = 0) -> Dataset:
    """Noise in place of all that the election's fold must not see; `later` elections' too."""
    random = np.random.default_rng(seed)
    day = pd.Timestamp(election_day(election)) - pd.Timedelta(days=horizon)
    tables, states = {}, data.races.states[data.races.main]
    for name, table in data.tables.items():
        hidden = (table["election"] > election) & later
        if name in ("races", "seat_changes"):
            continue
        if name in RESULTS:
            hidden |= table["election"] == election
        elif "date" in table and name not in ("elections", "conventions"):
            hidden |= (table["election"] == election) & (table["date"] > day)
        tables[name] = noisy = table.copy()
        for column, kind in TABLES[name].columns.items():
            if kind in _MEASURES and column != "electors":
                noisy.loc[hidden, column] *= random.uniform(0.3, 1, hidden.sum())
            elif column in ("home", "residence"):
                noisy.loc[hidden, column] = random.choice(states, hidden.sum())
            elif column == "winner":
                noisy.loc[hidden, column] = random.choice(["D", "R"], hidden.sum())
            elif kind == "flag":
                noisy[column] ^= hidden
    return data.replace(**tables)


def _check(name: str, moved: str | None, when: str, fix: str) -> Check:
    return Check(name, moved and f"{moved} {when}. {fix}")


def _difference(before: pd.DataFrame, after: pd.DataFrame) -> str | None:
    change = (after - before).abs().mask(before.isna() & after.isna(), 0).stack().fillna(np.inf)
    if change.max() <= TOLERANCE:
        return None
    year, unit, column = change.idxmax()
    return f"The {column} of {unit} in {year} moved by {change.max():.3g}"


def _out_of_range(shares: np.ndarray) -> str | None:
    low, high = np.fmin.reduce(shares, axis=None), np.fmax.reduce(shares, axis=None)
    if low < 0 or high > 100:
        return (
            f"Forecasts run from {low:.1f} to {high:.1f}. Return shares in points, and clip them."
        )
    return None
