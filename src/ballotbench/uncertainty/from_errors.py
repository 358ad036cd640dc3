"""Distributions for a model that gives only shares, sized on its out-of-sample errors."""

import numpy as np
from scipy.special import ndtr, ndtri

from ballotbench.core.arrays import Array
from ballotbench.forecasts.joint import Distribution, Joint, marginals, uncertain
from ballotbench.offices.races import Races
from ballotbench.uncertainty.assembly import Distributions, HeldOutElections, made_consistent
from ballotbench.uncertainty.error_model import (
    ErrorVariances,
    Residuals,
    fit_national_variance,
    fit_variances,
)
from ballotbench.uncertainty.settings import Uncertainty
from ballotbench.uncertainty.widening import Widening, widen

_BIN_WIDTH = 1.0


def state_distributions(
    elections: HeldOutElections,
    shares: Array,
    gap: Array,
    residuals: Residuals,
    widening: Widening,
    uncertainty: Uncertainty,
) -> Distributions:
    """Turn point forecasts of the states into intervals, win chances and a joint forecast.

    Each of the `shares` (elections by units) gets a Student-t, whose size and correlations are
    learnt from the model's out-of-sample `residuals`. `gap` is how far each forecast's inputs were
    imputed, from 0 to 1, which makes its interval wider.
    """
    races, df = elections.races, uncertainty.degrees_of_freedom
    voters = elections.voters[uncertainty.voters]
    shares = made_consistent(races, shares, voters)
    fitted = fit_variances(races, residuals, elections.similarity, shares, gap, uncertainty)
    variances = widen(fitted, widening, races, correlated=uncertainty.is_correlated)
    sd = np.sqrt(variances.totals(races, voters, elections.similarity))
    columns = _columns(shares, sd, df)

    centres = shares
    uses_win_rates = uncertainty.kind == "win_rate"
    if uses_win_rates:
        centres = _centres_at_win_rates(races, residuals, shares, sd, columns["win_prob"])
        columns["win_prob"] = uncertain(ndtr((centres - 50) / sd))
    joint: dict[int, Joint] = {}
    for row, year in enumerate(elections.years.tolist()):
        joint[year] = Distribution(
            races,
            centres[row, races.states_and_districts],
            variances.national[row],
            variances.shared[row],
            variances.own[row],
            elections.traits[row],
            df,
            winners_only=uses_win_rates,
            bounded=True,
            regional=None if variances.regional is None else variances.regional[row],
        )
    return Distributions(elections.voting, columns, joint)


def national_distributions(
    elections: HeldOutElections,
    shares: Array,
    errors: Array,
    apart: Array,
    widening: Widening,
    uncertainty: Uncertainty,
) -> Distributions:
    """Put a Student-t around each national share, for a model that forecasts nothing else.

    Its size is learnt from the model's out-of-sample `errors` on each fold's training elections.
    `apart` counts the elections between each of those and the held-out one, so that near ones weigh
    more. Both are folds by elections.
    """
    races = elections.races
    national = fit_national_variance(errors, apart, uncertainty)
    fitted = ErrorVariances(
        national, np.zeros(len(shares)), np.zeros(shares[:, races.states_and_districts].shape)
    )
    national_sd = np.sqrt(widen(fitted, widening, races).national)
    is_forecast = ~np.isnan(shares)
    sd = np.where(is_forecast, national_sd[:, None], np.nan)
    columns = _columns(shares.clip(0, 100), sd, uncertainty.degrees_of_freedom)
    return Distributions(is_forecast, columns, joint={})


def _columns(shares: Array, sd: Array, df: float) -> dict[str, Array]:
    """Return a forecast's columns for Student-t errors: its intervals and win probability too."""
    return {"share": shares, **marginals(shares, sd, df), "sd": sd, "df": np.full(sd.shape, df)}


def _centres_at_win_rates(
    races: Races, residuals: Residuals, shares: Array, sd: Array, win_prob: Array
) -> Array:
    """Return the means to simulate from, for `uncertainty=win_rate`.

    Under that setting, a state's chance is how often forecast leads of its size have held in the
    past. Its normal is moved until it lies above 50 that often, so that simulated seats agree with
    the chances. A district moves with its state.
    """
    states = races.whole_states
    rates = win_rates(races, residuals, shares[:, states], win_prob[:, states])
    shift = np.zeros(shares.shape)
    shift[:, states] = 50 + sd[:, states] * ndtri(uncertain(rates)) - shares[:, states]
    return np.asarray(shares + shift[:, races.parent_position])


def win_rates(races: Races, residuals: Residuals, share: Array, prior: Array) -> Array:
    """Return the Democrat's chance in each state, by how often leads of that size have held.

    Past leads of either party count if they lie in the same one-point bin. The `prior`
    probability counts as one more case, so that an empty bin needs no rule of its own.
    `share` and `prior` are folds by states.
    """
    # Folds by 1 by past races, to be set against folds by states by 1.
    past_lead = residuals.share[..., races.whole_states].reshape(len(share), 1, -1) - 50
    past_error = residuals.error[..., races.whole_states].reshape(len(share), 1, -1)
    lead = (share - 50)[..., None]
    same_bin = np.abs(past_lead) // _BIN_WIDTH == np.abs(lead) // _BIN_WIDTH
    same_bin &= ~np.isnan(past_error)
    lead_held = past_lead * (past_lead - past_error) > 0
    democrat_wins = np.where(lead == 0, 0.5, lead_held == (lead > 0))
    wins = (democrat_wins * same_bin).sum(axis=2)
    return np.asarray((wins + prior) / (same_bin.sum(axis=2) + 1))
