"""Why a model forecast what it did, and what has moved it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from ballotbench.api.datasets import Data
from ballotbench.api.forecasting import as_uncertainty, prepared
from ballotbench.backtesting.model_parts import runs_user_code
from ballotbench.backtesting.setting import Setting
from ballotbench.backtesting.without import Names
from ballotbench.checks.guards import guarded_backtest
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.core.threads import one_blas_thread
from ballotbench.data.dataset import Dataset
from ballotbench.explaining.breakdown import FittedElection
from ballotbench.explaining.causes import what_moved
from ballotbench.explaining.explanation import Explanation
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import MAX_HORIZON
from ballotbench.live.dates import chosen_election, first_day, forecast_date
from ballotbench.live.forecaster import Forecaster
from ballotbench.live.suppositions import Suppositions
from ballotbench.models import Model
from ballotbench.readers.cells.units import parse_unit
from ballotbench.uncertainty.settings import Uncertainty

_MEASURES = {"share": "shares of the vote", "win_prob": "only chances", "call": "only calls"}


@one_blas_thread()
def explain(
    model: Model,
    data: Data = None,
    *,
    office: str | None = None,
    election: int | None = None,
    unit: str | None = None,
    versus: Model | None = None,
    since: date | str | None = None,
    horizon: int | None = None,
    as_of: date | str | None = None,
    validation: str | None = None,
    approval: float | None = None,
    growth: float | None = None,
    generic_ballot: float | None = None,
    uncertainty: Uncertainty | str = "auto",
    polls: Averaging | None = None,
    seed: int = 0,
    without: Names = None,
    names: Sequence[str] = (),
) -> Explanation:
    """Split a model's forecast of one election into parts that add up to it.

    For a past election it is the forecast that `backtest` scores. For a coming one, or with
    `as_of` or a supposed figure, it is that of `forecast_election`.

    Args:
        election: The year; by default the first without results.
        unit: The race, such as `PA`. By default the nation, or else the average race.
        versus: Another model, to set beside this one. `without` does not apply to it.
        since: An earlier day, to say what moved since then and which evidence moved it.
        horizon: The days before the election, in the place of `as_of`. For a past one, 1.
        validation: By default `loeo` as in `backtest`, or `forward` as in `forecast_election`.
        names: What to call the model and `versus`. By default, their classes' names.
        as_of, approval, growth, generic_ballot: As for `forecast_election`.
        model, data, office, uncertainty, polls, seed, without: As for `backtest`.

    Returns:
        An `Explanation`.
    """
    model, dataset = prepared(model, data, office, without)
    election = chosen_election(dataset, election)
    unit = None if unit is None else parse_unit(unit, dataset.races, election)
    suppositions = Suppositions(approval, growth, generic_ballot)
    is_backtest = election in dataset.elections and as_of is None and not suppositions.figures
    question = _Question(
        election,
        forecast_day(dataset, election, horizon, as_of),
        is_backtest,
        validation or ("loeo" if is_backtest else "forward"),
        suppositions,
        as_uncertainty(uncertainty),
        polls or Averaging(),
        seed,
    )
    earlier_day = None if since is None else _earlier_day(dataset, question, since)

    name = names[0] if names else type(model).__name__
    explanation, fitted = question.answered_by(model, name, dataset)
    explanation = explanation.of(unit or explanation.unit)
    if earlier_day is not None:
        earlier = replace(question, day=earlier_day, is_backtest=False, suppositions=Suppositions())
        then, _ = earlier.answered_by(model, name, dataset)
        movement = what_moved(fitted, then.forecast, earlier_day, unit)
        explanation = replace(explanation, since=movement, earlier=then.breakdown)
    if versus is not None:
        other_model, other_data = prepared(versus, dataset, office, None)
        other_name = names[1] if len(names) > 1 else type(versus).__name__
        if other_name == name:
            other_name = f"the other {name}"
        other, _ = question.answered_by(other_model, other_name, other_data)
        explanation = _side_by_side(explanation, other, unit)
    return explanation


@dataclass(frozen=True)
class _Question:
    """Which forecast is to be explained, whatever the model."""

    election: int
    day: date
    is_backtest: bool
    validation: str
    suppositions: Suppositions
    uncertainty: Uncertainty
    averaging: Averaging
    seed: int

    def answered_by(
        self, model: Model, name: str, data: Dataset
    ) -> tuple[Explanation, FittedElection]:
        """Make the forecast in the usual way, with its guards, and then explain all its races."""
        setting = Setting(data, 1, self.averaging, self.validation, seed=self.seed)
        if self.is_backtest:
            horizon = (election_day(self.election) - self.day).days
            setting = replace(setting, horizon=horizon, elections=[self.election])
            backtester = setting.backtester(object() if runs_user_code(model, data) else None)
            result = guarded_backtest(backtester, model, self.uncertainty)
            notes, evidence = list(result.notes), ""
        else:
            forecaster = Forecaster(
                model, setting, self.uncertainty, suppositions=self.suppositions
            )
            backtester, result = forecaster.backtest(self.election, self.day)
            notes, evidence = forecaster.notes_and_evidence(backtester, result, self.election)
        fitted = FittedElection(backtester, model, result, self.election)
        breakdown = fitted.breakdown()
        explanation = Explanation(
            name,
            self.election,
            self.day,
            self.validation,
            self.is_backtest,
            fitted.forecast,
            breakdown,
            breakdown.whole,
            notes=notes,
            qualifiers=[*filter(None, [evidence]), *self.suppositions.figure_notes],
        )
        return explanation, fitted


def forecast_day(
    data: Dataset, election: int, horizon: int | None, as_of: date | str | None
) -> date:
    """Return the forecast date, which the user may have given in either of two ways."""
    if horizon is not None and as_of is not None:
        raise UserError("horizon and as_of both set the forecast date. Give one of them.")
    if horizon is None and (as_of is not None or election not in data.elections):
        return forecast_date(data, election, as_of)
    horizon = 1 if horizon is None else horizon
    check_number("horizon", horizon, 1, MAX_HORIZON, whole=True)
    return election_day(election) - timedelta(days=horizon)


def _earlier_day(data: Dataset, question: _Question, since: date | str) -> date:
    """Return the day that `since` names, which must be in the campaign and before the forecast."""
    first = first_day(data, question.election)
    try:
        day = date.fromisoformat(str(since).removesuffix(" 00:00:00"))
    except ValueError:
        example = question.day - timedelta(days=7)
        raise UserError(f"since is '{since}'. Give a date such as {example}.") from None
    if not first <= day < question.day:
        raise UserError(
            f"since is {day}. Give a day from {first} on, and before the forecast date, "
            f"{question.day}."
        )
    return day


def _side_by_side(one: Explanation, other: Explanation, unit: str | None) -> Explanation:
    """Return the first explanation with the other as its `versus`, if they can be compared."""
    if one.breakdown.measure != other.breakdown.measure:
        raise UserError(
            f"{one.name} gives {_MEASURES[one.breakdown.measure]} and {other.name} gives "
            f"{_MEASURES[other.breakdown.measure]}, so their parts are in different units. "
            "Explain each by itself."
        )
    return replace(one, versus=other.of(unit or one.unit))
