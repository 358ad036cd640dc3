"""A model as it was fitted in one fold: the single models in it, each with its weight."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from time import thread_time

import numpy as np
import pandas as pd

from ballotbench.backtesting.fitting import Fitter
from ballotbench.backtesting.folds import Fold
from ballotbench.backtesting.inputs import Inputs
from ballotbench.backtesting.model_parts import for_races
from ballotbench.backtesting.without import also_holding
from ballotbench.core.arrays import Array
from ballotbench.core.seeding import seeded_global_generators
from ballotbench.features.user_code import has_user_code
from ballotbench.models.base import Combination, Model
from ballotbench.models.base.model import scored_units
from ballotbench.models.prediction import check_prediction
from ballotbench.models.regressor import Classifier, Regressor

_ROWS_PER_CALL = 50_000


@dataclass(frozen=True, eq=False)
class Member:
    """One fitted model that is no ensemble, with its forecast of the fold's election.

    Attributes:
        name: Its name within an ensemble or a grid. It is empty for a model by itself.
        weight: Its weight in the forecast.
        fitted: The fitted model.
        inputs: Its features on the whole panel.
        X: The rows that it forecasts.
        training, training_weights: The rows that it learnt from, and their weights.
        measure: The column of its predictions that is explained: `share`, `win_prob` or `call`.
        forecast: That column, for each row of `X`.
        seconds: The processor time of that prediction, which a busy machine does not lengthen.
        seed: For NumPy's and Python's global generators.
    """

    name: str
    weight: float
    fitted: Model
    inputs: Inputs
    X: pd.DataFrame
    training: pd.DataFrame
    training_weights: Array | None
    measure: str
    forecast: Array
    seconds: float
    seed: int

    def predict(self, X: pd.DataFrame) -> Array:
        """Forecast other rows. A random model gets the same random numbers in every call."""
        return _prediction(self.fitted, X, self.seed)[self.measure]

    def predict_each(self, tables: Sequence[Array]) -> Array:
        """Forecast the election with each of these tables of values in the place of `X`."""
        if not self._reads_one_row_at_a_time:
            return np.array([self.predict(self._framed([table])) for table in tables])
        step = max(1, _ROWS_PER_CALL // len(self.X))
        stacks = [self._framed(tables[i : i + step]) for i in range(0, len(tables), step)]
        return np.concatenate([self.predict(X) for X in stacks]).reshape(len(tables), -1)

    def _framed(self, tables: Sequence[Array]) -> pd.DataFrame:
        index = self.X.index.take(np.tile(np.arange(len(self.X)), len(tables)))
        return pd.DataFrame(np.concatenate(tables), index, self.X.columns)

    @property
    def _reads_one_row_at_a_time(self) -> bool:
        """Whether many versions of an election may go into one call, which is far quicker.

        Any model but scikit-learn's may compare an election's races with each other.
        """
        fitted = self.fitted
        return type(fitted) in (Regressor, Classifier) and not has_user_code(fitted.estimator)


def fitted_members(
    fitter: Fitter, model: Model, fold: Fold, measure: str, weights: Array | None = None
) -> list[Member]:
    """Fit the single models that have a say in this `measure` of the fold's forecast.

    `weights` are those that a combination gave its members in this fold, if they are known.
    """
    if not isinstance(model, Combination):
        member = _fitted_member(fitter, model, fold, measure)
        return [] if member is None else [member]
    if weights is None:
        weights = fitter.fit(model, (fold,)).coefficients([0]).to_numpy()[0]
    named_models = for_races(model, fitter.panel.races).members().items()
    members = []
    for (name, part), weight in zip(named_models, weights, strict=True):
        if weight > 0:
            part = also_holding(part, model.held_constant)
            for member in fitted_members(fitter, part, fold, measure):
                full_name = f"{name} {member.name}".strip()
                members.append(replace(member, name=full_name, weight=weight * member.weight))
    # A member that gives no shares leaves its weight to those that do.
    total = sum(member.weight for member in members)
    return [replace(member, weight=member.weight / total) for member in members]


def _fitted_member(fitter: Fitter, model: Model, fold: Fold, measure: str) -> Member | None:
    """Fit one model as the backtest did. Return None if it does not forecast this measure."""
    model, batch = fitter.batch_of(model, (fold,))
    inputs, X = fitter.inputs(model), batch.rows.wanted
    with seeded_global_generators(fitter.seed):
        fitted = model.fitted_on(batch, 0)
    started = thread_time()
    columns = _prediction(fitted, X, fitter.seed)
    seconds = thread_time() - started
    if measure not in columns:
        return None

    weights: Array | None = None
    if model.trained:
        training, _, weights = batch.training(0)
    else:
        # A model that learns nothing is compared with the rows that it could have learnt from.
        could_learn_from = inputs.visible(fold.hidden) & scored_units(model)
        training = inputs.X[could_learn_from.ravel()] if could_learn_from.any() else X
    forecast = columns[measure]
    return Member(
        "", 1.0, fitted, inputs, X, training, weights, measure, forecast, seconds, fitter.seed
    )


def _prediction(fitted: Model, X: pd.DataFrame, seed: int) -> dict[str, Array]:
    """Return the columns that the model predicts, leaving its random generators as they were."""
    generators = {
        name: value
        for name, value in vars(fitted).items()
        if isinstance(value, np.random.Generator | np.random.RandomState)
    }
    fitted.__dict__.update(deepcopy(generators))
    try:
        with seeded_global_generators(seed):
            output = fitted.predict(X.copy())
    finally:
        fitted.__dict__.update(generators)
    return check_prediction(output, X, type(fitted).__name__).columns
