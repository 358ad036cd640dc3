"""Where a backtest's uncertainty comes from: the model, its inner errors, or a baseline's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ballotbench.backtesting.fits import Fits
from ballotbench.backtesting.validation import ValidatedModel, Validator
from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.features.history import PREVIOUS_RESULTS
from ballotbench.features.polling import GENERIC_BALLOT, POLLS
from ballotbench.forecasts.forecast import Forecast
from ballotbench.models.base import Model
from ballotbench.models.baselines import LastElection, PollAverage
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.uncertainty.allowance import extra_covariance, with_allowance
from ballotbench.uncertainty.assembly import Distributions, HeldOutElections, assemble_forecast
from ballotbench.uncertainty.borrowing import scaled_to_model
from ballotbench.uncertainty.error_model import MIN_INNER_ELECTIONS, ErrorVariances, Residuals
from ballotbench.uncertainty.from_errors import national_distributions, state_distributions
from ballotbench.uncertainty.model_given import ASSUMED_CORRELATION, given_distributions
from ballotbench.uncertainty.pooling import pooled
from ballotbench.uncertainty.settings import Uncertainty
from ballotbench.uncertainty.thin_evidence import evidence_variances
from ballotbench.uncertainty.unknown_seats import unknown_seat_variance
from ballotbench.uncertainty.widening import Widening

VarianceFloors = Callable[[], Sequence[ErrorVariances]]
"""Gives variances that a forecast's may not fall below. It is called only if they are needed."""
_LENDERS: dict[str, Model] = {"poll_average": PollAverage(), "last_election": LastElection()}
"""The baselines whose errors a model borrows if it has too few of its own, the best first."""


class ForecastWithNotes(NamedTuple):
    forecast: Forecast
    folds: Array
    """The positions of the outer folds that it covers."""
    notes: list[str]


class _ThinEvidence(NamedTuple):
    """The variances that a campaign's thin evidence calls for, by fold."""

    extra: ErrorVariances | None
    """For small samples and old figures."""
    unpolled: Array
    """Folds by local units: for races with no poll, where far more have none than usual."""
    least_national: Array
    """The doubt about a national figure that was inferred, which no past success can lessen."""

    @property
    def floor(self) -> ErrorVariances:
        """The last two, as least variances: fitted errors already hold some part of each."""
        return ErrorVariances(self.least_national, np.zeros(len(self.unpolled)), self.unpolled)


def _author_of(model: Model, fits: Fits, fold: int) -> Model | None:
    """Return the model or the one member whose prediction a fold uses, or None for a mixture."""
    used = [member for member in fits.pool if member.weights[fold] > 0]
    if len(used) == 1:
        model, fits = used[0].model, used[0].fits
    return model if fold in fits.predictions else None


class ErrorSources:
    """Turns a validated model's point forecasts into a `Forecast` with distributions."""

    def __init__(self, validator: Validator) -> None:
        self.validator, self.panel = validator, validator.panel
        self.races = self.panel.races
        self.elections = HeldOutElections.of(self.panel, validator.targets)
        self.baseline = cache(lambda name: validator.validate(_LENDERS[name]))

    def forecast(
        self,
        validated: ValidatedModel,
        can_forecast: Array,
        uncertainty: Uncertainty,
        floors: VarianceFloors = tuple,
    ) -> ForecastWithNotes:
        """Add intervals and win probabilities to a model's forecasts of held-out elections.

        They come from the model's own uncertainty if it gives one, and else from its out-of-sample
        errors, or a baseline's if it has too few. `can_forecast` masks the folds that the model
        could forecast. A fold with no errors at all to learn from is dropped too, so the result
        says which folds are left. `floors` gives the least variances allowed.
        """
        notes: list[str] = []
        uses_models_uncertainty = (
            validated.fits.has_own_uncertainty and uncertainty.leaves_it_to_the_model
        )
        residuals = validated.residuals
        if not uses_models_uncertainty and validated.model.units != "nation":
            residuals, notes = self._own_or_borrowed_residuals(validated, can_forecast)
            can_forecast = can_forecast & (residuals.election_counts(self.races) > 0)
        folds = np.flatnonzero(can_forecast)
        if not len(folds):
            empty = Forecast({"election": [], "unit": []}, races=self.races)
            return ForecastWithNotes(empty, folds, notes)

        elections = self.elections.take(folds)
        if uses_models_uncertainty:
            predictions = self._predictions(validated.fits, can_forecast, uncertainty)
            # Simulating a whole election needs to know how states err together. If the model gave
            # neither a covariance nor draws, a correlation was assumed, and we say so.
            lacks_correlations = any(
                p.covariance is None and p.draws is None for _, p in predictions
            )
            predictions, notes = self._with_allowance(validated, folds, predictions, uncertainty)
            distributions = given_distributions(elections, predictions, uncertainty)
            if lacks_correlations and distributions.joint:
                notes.append(ASSUMED_CORRELATION)
        else:
            distributions = self._from_errors(validated, residuals, folds, uncertainty, floors)
        forecast = assemble_forecast(elections, distributions, uncertainty)
        return ForecastWithNotes(forecast, folds, notes)

    def _from_errors(
        self,
        validated: ValidatedModel,
        residuals: Residuals,
        folds: Array,
        uncertainty: Uncertainty,
        floors: VarianceFloors,
    ) -> Distributions:
        """Put distributions around the shares of a model whose own uncertainty is not used.

        Their size comes from its out-of-sample errors on each fold's training elections, and is
        widened if the held-out campaign has less evidence than those had.
        """
        elections, shares = self.elections.take(folds), validated.shares[folds]
        if np.isnan(shares).all():
            raise UserError("This model gives no shares to put errors on. Leave uncertainty alone.")
        residuals = residuals.take(folds)
        is_national = validated.model.units == "nation"
        errors = validated.inner_errors[folds] if is_national else residuals.error
        has_errors = np.asarray(~np.isnan(errors).all(axis=2))
        thin = self._thin_evidence(validated.model, folds, has_errors, uncertainty)
        if is_national:
            return national_distributions(
                elections,
                shares,
                errors[:, :, 0],
                residuals.apart,
                Widening(thin.extra, [thin.floor]),
                uncertainty,
            )
        unknown_seats = self._unknown_seats(validated, folds)
        widening = Widening(thin.extra, [thin.floor, *floors()], unknown_seats)
        return state_distributions(
            elections, shares, validated.gap[folds], residuals, widening, uncertainty
        )

    def _unknown_seats(self, validated: ValidatedModel, folds: Array) -> Array:
        """Return, by fold and unit, the variance from not knowing who holds or defends a seat."""
        inputs = self.validator.fitter.inputs(validated.model)
        variance = unknown_seat_variance(self.panel, inputs.varying_features, inputs.gap)
        return variance[self.validator.targets[folds], self.races.states_and_districts]

    def _thin_evidence(
        self, model: Model, folds: Array, learnt_from: Array, uncertainty: Uncertainty
    ) -> _ThinEvidence:
        """Return the variance to add where a campaign has fewer or older polls than usual.

        "Usual" means the elections that the model's uncertainty was `learnt_from` (folds by
        elections), the nearer ones counting more. A model that reads only earlier results has the
        same evidence every time, and gets nothing.
        """
        inputs, targets = self.validator.fitter.inputs(model), self.validator.targets[folds]
        is_imputed = inputs.gap[targets, self.races.states_and_districts] == 1
        # Each block is one feature, and `needs` names its source of data, such as polls.
        inputs_needed = {block.needs for block in inputs.blocks} - {"", PREVIOUS_RESULTS}
        if not inputs_needed:
            return _ThinEvidence(None, np.zeros(is_imputed.shape), np.zeros(len(folds)))
        # An election's weight falls to 1/e when it lies `memory` elections from the held-out one.
        apart = np.abs(self.panel.cycles - self.panel.cycles[targets, None])
        weights = learnt_from * np.exp(-apart / uncertainty.memory)
        variances = evidence_variances(
            self.panel,
            reads_polls=POLLS in inputs_needed,
            reads_generic_ballot=GENERIC_BALLOT in inputs_needed,
        )
        of_unpolled_race = variances.of_unpolled_race(targets, weights, self.races)
        unpolled = np.where(is_imputed, of_unpolled_race[:, None], 0)
        extra = variances.excess(targets, weights)
        return _ThinEvidence(extra, unpolled, variances.least_national[targets])

    def _with_allowance(
        self,
        validated: ValidatedModel,
        folds: Array,
        predictions: Sequence[tuple[Array, CheckedPrediction]],
        uncertainty: Uncertainty,
    ) -> tuple[list[tuple[Array, CheckedPrediction]], list[str]]:
        """Widen a model's own predictions, one for each of the folds, where evidence is thin.

        Return them with a note that names the elections which were widened.
        """
        widened, years = list(predictions), []
        for row, (units, prediction) in enumerate(predictions):
            fold = int(folds[row])
            author = _author_of(validated.model, validated.fits, fold)
            # A mixture has no one author, and its members were widened before they were mixed.
            if author is None or author.weighs_evidence or prediction.columns.keys() == {"call"}:
                continue
            inputs = self.validator.fitter.inputs(author)
            visible = inputs.visible(self.validator.outer[fold].hidden)
            learnt_from = np.asarray(visible.any(axis=1))
            if not learnt_from.any():
                continue
            thin = self._thin_evidence(author, np.array([fold]), learnt_from[None], uncertainty)
            if thin.extra is None:
                continue
            variances = replace(thin.extra, own=thin.extra.own + thin.unpolled)
            similarity = self.elections.similarity[fold]
            extra = extra_covariance(variances, 0, self.races, units, similarity)
            if extra.any():
                widened[row] = (
                    units,
                    with_allowance(prediction, extra, self.races, units, similarity),
                )
                years.append(self.elections.years[fold])
        if not years:
            return widened, []
        note = (
            f"{self.races.span(years)}: the evidence is thinner or older than usual, "
            "so the model's own uncertainty was widened."
        )
        return widened, [note]

    def _predictions(
        self, fits: Fits, can_forecast: Array, uncertainty: Uncertainty
    ) -> list[tuple[Array, CheckedPrediction]]:
        """Collect the uncertainty that the model itself stated, in each `can_forecast` fold.

        Each item is the positions of the units and their prediction. For an ensemble, that is the
        mixture of its members' distributions, so each member is first made into a full forecast,
        once.
        """

        @cache
        def forecast_of_member(number: int) -> Forecast:
            member = fits.pool[number]
            validated = self.validator.validate(member.model, member.fits)
            forecast = self.forecast(validated, can_forecast, uncertainty).forecast
            return forecast.of_units(member.model.units)

        folds = np.flatnonzero(can_forecast).tolist()
        return [self._prediction(fits, fold, forecast_of_member) for fold in folds]

    def _prediction(
        self, fits: Fits, fold: int, forecast_of_member: Callable[[int], Forecast]
    ) -> tuple[Array, CheckedPrediction]:
        """Return the positions of one fold's units, and the distribution stated for them.

        A single model's prediction is used as it is. An ensemble's is the weighted mixture of the
        forecasts of its members, which `fits.pool` lists.
        """
        weighted_members = [
            number for number, member in enumerate(fits.pool) if member.weights[fold] > 0
        ]
        # A tuned model gives all its weight to one member, whose prediction then stands as it is.
        source = fits.pool[weighted_members[0]].fits if len(weighted_members) == 1 else fits
        if fold in source.predictions:
            return source.predictions[fold]
        year = int(self.elections.years[fold])
        forecasts = [forecast_of_member(number).of_elections(year) for number in weighted_members]
        if not forecasts or not all(map(len, forecasts)):
            raise UserError(
                f"The model has no uncertainty for {year}. Return the same columns for "
                "every election, or leave that one out of elections."
            )
        weights = np.array([fits.pool[number].weights[fold] for number in weighted_members])
        return forecasts[0].units, pooled(forecasts, weights)

    def _own_or_borrowed_residuals(
        self, validated: ValidatedModel, can_forecast: Array
    ) -> tuple[Residuals, list[str]]:
        """Return the errors to size each fold's intervals on, with notes on any borrowed.

        They are the model's own out-of-sample errors on the fold's training ("inner") elections.
        With too few of those to estimate a variance, the fold borrows a baseline's: the poll
        average's or, failing that, those of repeating the last election.
        """
        residuals, notes = validated.residuals, []
        has_too_few = can_forecast & (residuals.election_counts(self.races) < MIN_INNER_ELECTIONS)
        for name in _LENDERS:
            if not has_too_few.any():
                break
            baseline = self.baseline(name)
            is_borrowing = has_too_few & (baseline.residuals.election_counts(self.races) > 0)
            if is_borrowing.any() and baseline is not validated:
                years = self.races.span(self.elections.years[is_borrowing])
                notes.append(
                    f"{years}: fewer than {MIN_INNER_ELECTIONS} inner elections, "
                    f"so the error sizes are those of {name}, widened to suit this model."
                )
                borrowed = self._borrowed(validated, baseline, is_borrowing)
                residuals = borrowed.where(is_borrowing, residuals)
            # The next, poorer baseline serves only the folds that still have no errors at all.
            has_too_few = can_forecast & (residuals.election_counts(self.races) == 0)
        return residuals, notes

    def _borrowed(
        self, validated: ValidatedModel, baseline: ValidatedModel, is_borrowing: Array
    ) -> Residuals:
        """Return a baseline's errors, enlarged for a model that has too few of its own.

        `is_borrowing` marks the folds that need them. The errors grow if the model does worse than
        the baseline on its training elections, or forecasts something far from it.
        """
        gap_from_baseline = (validated.shares - baseline.shares)[:, self.races.whole_states]
        if isinstance(baseline.model, LastElection):
            # Departing from the last election is what any model is for, and no sign of error.
            gap_from_baseline = np.zeros(gap_from_baseline.shape)
        model_errors = self.validator.errors_on_training(validated, is_borrowing)
        return scaled_to_model(baseline.residuals, model_errors, gap_from_baseline, self.races)
