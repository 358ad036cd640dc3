"""`check-model`: does a model cover every unit, repeat, and see nothing that is hidden?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pickle import PicklingError

import numpy as np
import pandas as pd

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.errors import CannotForecast
from ballotbench.backtesting.folds import SCHEMES
from ballotbench.backtesting.setting import Setting
from ballotbench.checks.errors import Leak
from ballotbench.checks.guards import refuse_leaks_before_fitting, refuse_too_good
from ballotbench.checks.model_settings import check_model_settings
from ballotbench.checks.scrambling import scramble
from ballotbench.core.arrays import Array
from ballotbench.features.panel import Panel
from ballotbench.features.scratch_copy import ScratchCopy
from ballotbench.models.base import Model
from ballotbench.uncertainty.settings import Uncertainty

HORIZON = 30
"""Early enough that there is later data to hide."""
_ROUNDING = 1e-8
_FORECAST_COLUMNS = r"^(share|win_prob|sd|call|(lo|hi|q)[\d.]+)$"
"""Such as `share`, `lo80` and `q10`, but not `actual`."""
_IF_RANDOM = (
    "when run again. Give the model a random_state=None parameter, which is set to the seed, and "
    "draw from it."
)
_IF_ORDERED = (
    "when the rows were shuffled. Use the election and unit in X.index, not positions, and keep "
    "predictions in X's order."
)
_IF_LEAKING = (
    "when hidden data changed. That election's result, or something dated after the forecast "
    "date, reaches the model. Keep nothing in class or module variables, and declare each "
    "feature's lags."
)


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
    uncertainty: Uncertainty = field(default_factory=Uncertainty)

    def checks(self) -> list[Check]:
        """Run the checks in order, as far as a failed one leaves the next any meaning.

        A model that raises, or leaves a unit without a number, stops with a `UserError`.
        """
        check_model_settings(self.model)
        # A copy is checked, so that the scrambled results reach none of the user's variables.
        with_copy = replace(self, model=ScratchCopy(self.model).value)
        try:
            return list(with_copy._run_checks())
        except PicklingError:
            return list(self._run_checks())  # A model that pickles itself needs its own class.

    def _run_checks(self) -> Iterator[Check]:
        """Backtest the model, and yield the outcome of each of `check-model`'s checks in turn.

        A leak found before fitting ends the checks, since the later ones would mean nothing.
        """
        backtester = Backtester(self._panel(), "loeo", None, self.setting.seed)
        leak_check = _guard_check(
            "does not see the result that it forecasts",
            lambda: refuse_leaks_before_fitting(backtester, self.model),
        )
        yield leak_check
        if not leak_check.passed:
            return
        validated = backtester.validator.validate(self.model, uncertainty=self.uncertainty)
        result = backtester.finish(validated, self.uncertainty)
        yield Check("forecasts every unit")  # Otherwise the backtest above would have raised.
        yield Check("stays within 0-100", _range_problem(validated.shares))
        yield _guard_check(
            "is not so accurate that it must have leaked", lambda: refuse_too_good(result)
        )
        # The remaining checks use a middle election. Later elections have its result among their
        # lagged features, which is one way for it to leak.
        years = result.forecast.elections
        yield from self._checks_of_one_election(years[len(years) // 2], bool(result.forecast.draws))

    def _checks_of_one_election(self, year: int, gives_draws: bool) -> Iterator[Check]:
        """Check that one election's forecast depends on nothing that it should not.

        It must stay the same when run again, when the rows are shuffled, and when the data that it
        may not see are replaced by noise. A failed repeat or shuffle ends the checks, since any
        later difference could have the same cause.
        """
        # "loeo" is leave-one-election-out validation. "forward" hides the later elections too.
        first = self._forecast("loeo", year)
        again = self._forecast("loeo", year)
        problem = _describe_difference(first, again, _IF_RANDOM)
        repeat_check = Check("repeats with the same seed", problem)
        yield repeat_check
        if not repeat_check.passed:
            return
        # A model that gives simulated results (draws) is not shuffled. Its random numbers would go
        # to other states, and its forecast would change for no fault of its own.
        if not gives_draws:
            shuffled = self._forecast("loeo", year, shuffle_rows=True)
            problem = _describe_difference(first, shuffled, _IF_ORDERED)
            order_check = Check("ignores the order of rows", problem)
            yield order_check
            if not order_check.passed:
                return
        for scheme in SCHEMES:
            try:
                before = first if scheme == "loeo" else self._forecast(scheme, year)
            except CannotForecast:
                continue
            after = self._with_hidden_data_scrambled(scheme, year)._forecast(scheme, year)
            problem = _describe_difference(before, after, _IF_LEAKING)
            yield Check(f"ignores scrambled hidden data (validation={scheme})", problem)

    def _with_hidden_data_scrambled(self, scheme: str, year: int) -> "Checker":
        """Return a checker whose data has noise wherever the forecast of `year` may not look."""
        setting = self.setting
        hides_later = scheme == "forward"
        data = scramble(setting.data, year, setting.horizon, later=hides_later, seed=setting.seed)
        return replace(self, setting=replace(setting, data=data))

    def _panel(self) -> Panel:
        return Panel(self.setting.data, self.setting.horizon, self.setting.averaging)

    def _forecast(self, scheme: str, year: int, *, shuffle_rows: bool = False) -> pd.DataFrame:
        """Backtest one election afresh, and return its forecast figures by election and unit.

        The checks compare two such tables, made before and after a change that should not matter.
        """
        # The election before is forecast too. Its fold trains on this one's results, which a
        # model that keeps state would then pass on.
        previous = [other for other in self.setting.data.elections if other < year][-1:]
        backtester = Backtester(
            self._panel(), scheme, [*previous, year], self.setting.seed, shuffle_rows=shuffle_rows
        )
        validated = backtester.validator.validate(self.model, uncertainty=self.uncertainty)
        result = backtester.backtest_of(validated, self.uncertainty)
        if year in result.left_out:
            raise CannotForecast(year, result.left_out[year], "Supply what is missing")
        table = result.forecast.of_elections(year).table
        return table.set_index(["election", "unit"]).filter(regex=_FORECAST_COLUMNS)


def _guard_check(name: str, guard: Callable[[], None]) -> Check:
    """Run a guard, and report its `Leak` as a failed check."""
    try:
        guard()
    except Leak as leak:
        return Check(name, str(leak))
    return Check(name)


def _describe_difference(before: pd.DataFrame, after: pd.DataFrame, explanation: str) -> str | None:
    """Describe the largest difference between two forecasts that should be the same.

    The sentence is a failed check's message, and ends with the `explanation`. It is None if they
    agree. A figure that only one of them has counts as an infinite difference.
    """
    missing_in_both = before.isna() & after.isna()
    # Stacked, the changes are indexed by election, unit and column, as `idxmax` returns them.
    change = (after - before).abs().mask(missing_in_both, 0).stack().fillna(np.inf)
    if change.max() <= _ROUNDING:
        return None
    year, unit, column = change.idxmax()
    return f"The {column} of {unit} in {year} moved by {change.max():.3g} {explanation}"


def _range_problem(shares: Array) -> str | None:
    """Return the message for forecast shares outside 0-100, or None. NaN is passed over."""
    low, high = np.fmin.reduce(shares, axis=None), np.fmax.reduce(shares, axis=None)
    if low < 0 or high > 100:
        return (
            f"Forecasts run from {low:.1f} to {high:.1f}. Return shares in points, and clip them."
        )
    return None
