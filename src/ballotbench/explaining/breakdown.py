"""The parts of every race's forecast in one election, which add up to the published figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.model_parts import runs_user_code, single_models_in
from ballotbench.backtesting.result import Backtest
from ballotbench.checks.memory import noting_writes_of
from ballotbench.core.arrays import Array
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.explaining.member_parts import MemberParts, exact_parts, shapley_parts
from ballotbench.explaining.members import fitted_members
from ballotbench.explaining.stand_ins import stand_ins
from ballotbench.explaining.wording import (
    ADJUSTMENTS,
    AVERAGE,
    BOUNDS,
    NOISE,
    POOLING,
    STATE,
    SUPPOSED,
    scale_of,
)
from ballotbench.forecasts.forecast import Forecast
from ballotbench.models.base import Combination, Model
from ballotbench.models.base.parts import START

_MEASURES = ("share", "win_prob", "call")
_ROUNDING = 1e-7


@dataclass(frozen=True, eq=False)
class Breakdown:
    """An election's forecasts, split into parts. The tables have a row for each unit.

    The last row is the nation's, or else that of the `AVERAGE` race.

    Attributes:
        measure: What the parts add up to: `share`, or `win_prob` or `call` with no shares.
        figures: The forecast of that measure.
        parts: A column for each part.
        values: For each part, the figure behind it, if there is one.
        inputs: The features that the model was given.
        stand_ins: Which of those were imputed.
        method: `exact`, `shapley`, or `mixed` for an ensemble with members of both kinds.
        members: The weight of each member of an ensemble, or of the chosen point of a grid.
        notes: What qualifies the parts.
    """

    measure: str
    figures: pd.Series
    parts: pd.DataFrame
    values: pd.DataFrame
    inputs: pd.DataFrame
    stand_ins: pd.DataFrame
    method: str
    members: Mapping[str, float]
    notes: Sequence[str]

    @property
    def whole(self) -> str:
        """The row that sums up the election."""
        return str(self.figures.index[-1])

    @property
    def scale(self) -> int:
        """What the parts are multiplied by, to be shown in points."""
        return scale_of(self.measure)

    def parts_of(self, unit: str) -> pd.Series:
        """Return one unit's parts, without the adjustments that only other units needed."""
        parts = self.parts.loc[unit]
        return parts[~(parts.index.isin(ADJUSTMENTS) & (parts == 0))]

    def supposing(self, forecast: Forecast) -> "Breakdown":
        """Return the parts of a what-if that was made from this forecast."""
        figures = figures_of(forecast, self.measure).reindex(self.figures.index)
        supposed = self.parts.get(SUPPOSED, 0) + figures - self.figures
        return replace(self, figures=figures, parts=self.parts.assign(**{SUPPOSED: supposed}))


class FittedElection:
    """A model as a backtest fitted it for one election, ready to be questioned.

    Args:
        backtester: What made the `result`.
        model: The model, unfitted.
        result: Its backtest.
        election: One of the years that it forecast.
    """

    def __init__(
        self, backtester: Backtester, model: Model, result: Backtest, election: int
    ) -> None:
        self.model, self.election, self.fitter = model, election, backtester.fitter
        self.forecast = result.forecast.of_elections(election)
        self.measure = next(name for name in _MEASURES if not np.isnan(self.forecast[name]).all())
        self.figures = figures_of(self.forecast, self.measure)

        years = backtester.panel.years
        fold = next(fold for fold in backtester.validator.outer if years[fold.target] == election)
        weights = None
        if isinstance(model, Combination):
            weights = result.coefficients.loc[election].to_numpy()
        with noting_writes_of(model, self.fitter):
            self.members = fitted_members(self.fitter, model, fold, self.measure, weights)

    def breakdown(self) -> Breakdown:
        """Split every race's forecast into parts."""
        with noting_writes_of(self.model, self.fitter):
            found = [exact_parts(member) or shapley_parts(member) for member in self.members]
        return self._breakdown_from(found)

    def combined(self, forecasts: Sequence[Array]) -> pd.Series:
        """Return the weighted mean of some forecasts, one by each member, by unit."""
        pairs = zip(self.members, forecasts, strict=True)
        mean = sum(member.weight * forecast for member, forecast in pairs)
        return pd.Series(mean, self.members[0].X.index.get_level_values("unit"))

    def with_whole(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the row that sums up the election to a table of the races."""
        return _with_whole(table, self.forecast, self.figures.index[-1])

    def _breakdown_from(self, found: Sequence[MemberParts]) -> Breakdown:
        points: dict[str, Array] = {}
        values: dict[str, Array] = {}
        for member, (parts, _, _) in zip(self.members, found, strict=True):
            zeros = np.zeros(len(member.X))
            for name, part in parts.items():
                points[name] = points.get(name, zeros) + member.weight * part.points
                if part.value is not None:
                    values.setdefault(name, zeros + part.value)
                elif name in member.X:
                    values.setdefault(name, member.X[name].to_numpy())

        units = self.members[0].X.index.get_level_values("unit")
        rows = pd.MultiIndex.from_product([[self.election], units])
        inputs = self.fitter.inputs(self.model) if len(self.members) > 1 else self.members[0].inputs
        is_imputed = stand_ins(inputs).loc[rows].set_axis(units)
        methods = {each.method.removeprefix("sampled ") for each in found}
        return Breakdown(
            self.measure,
            self.figures,
            self.with_whole(self._with_adjustments(pd.DataFrame(points, units))),
            self.with_whole(pd.DataFrame(values, units)),
            self.with_whole(inputs.X.loc[rows].set_axis(units)),
            self.with_whole(is_imputed.astype(float)) > 1 - _ROUNDING,
            methods.pop() if len(methods) == 1 else "mixed",
            {member.name: float(member.weight) for member in self.members if member.name},
            list(dict.fromkeys(note for each in found for note in each.notes)),
        )

    def _with_adjustments(self, parts: pd.DataFrame) -> pd.DataFrame:
        """Add what the harness did to the model's figures, and put the parts in order.

        It holds shares within 0-100, makes districts agree with their state, and widens a chance
        that rests on thin evidence. Anything else that is left is a random model's own noise.
        """
        races = self.forecast.races
        left_over = self.figures[parts.index] - parts.sum(axis=1)
        is_outside = np.any([np.abs(member.forecast - 50) > 50 for member in self.members], axis=0)
        is_district = races.group("districts")[races.positions(parts.index)]
        causes = np.select([is_district, is_outside], [STATE, BOUNDS], NOISE)
        if self.measure != "share":
            causes = np.full(len(parts), POOLING)
        is_adjusted = left_over.abs().to_numpy() > _ROUNDING
        for cause in np.unique(causes[is_adjusted]).tolist():
            adjustment = left_over.where(is_adjusted & (causes == cause), 0)
            parts[cause] = parts.get(cause, 0) + adjustment
        return parts[sorted(parts, key=lambda name: (name != START, name in ADJUSTMENTS))]


def is_quick_to_explain(model: Model, data: Dataset) -> bool:
    """Whether the parts are known to cost little beside the forecast."""
    is_slow = any(part.fits_in_predict for part in single_models_in(model))
    return not is_slow and not runs_user_code(model, data)


def figures_of(forecast: Forecast, measure: str) -> pd.Series:
    """Return one election's forecasts by unit, ending with the nation or the average race."""
    figures = pd.Series(forecast[measure], pd.Index(forecast["unit"], name="unit"))
    races_alone = figures.drop(NATION, errors="ignore")
    if races_alone.empty:
        return figures
    # The nation's chance is no mean of the states' chances, so their parts do not add up to it.
    if measure == "share" and NATION in figures:
        return figures[[*races_alone.index, NATION]]
    return _with_whole(races_alone.to_frame(measure), forecast, AVERAGE)[measure]


def _with_whole(table: pd.DataFrame, forecast: Forecast, whole: str) -> pd.DataFrame:
    """Add the states' mean as the row `whole`. For the nation, it is weighted by their voters."""
    if whole in table.index:
        return table
    states = forecast.of_units("states")
    weights = states["voters"] if whole == NATION else np.full(len(states), 1 / len(states))
    mean = weights @ table.loc[states["unit"]].to_numpy(float)
    index = pd.Index([*table.index, whole], name="unit")
    return pd.DataFrame(np.vstack([table.to_numpy(float), mean]), index, table.columns)
