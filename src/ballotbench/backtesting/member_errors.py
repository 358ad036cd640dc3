"""How far a combination's members were from the results, on the scale that it chooses by."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, stdtr

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError
from ballotbench.forecasts.joint import scale_of
from ballotbench.scoring.metrics import crps_of_student_t

Column = Callable[[str], Array]
"""Gives a column of the members' predictions, such as `share`, as races by members."""


def member_errors(column: Column, actual: Array, score: str | None) -> Array:
    """Return the errors by which an ensemble weighs, or a tuned model picks, its members.

    The result is races by members, on a scale whose mean square is the MSE, the Brier score or the
    CRPS, so that one rule of weighting serves all three. `score` is `rmse`, `brier` or `crps`. None
    means `rmse`, or `brier` if there are no shares. `column(name)` gives a column of the members'
    predictions.
    """
    actual = actual[:, None]
    error = column("share") - actual
    a_member_lacks_shares = np.isnan(error).all(axis=0).any()
    # If no member gives a probability or a call either, shares are all that there is to go by.
    has_shares = not a_member_lacks_shares or _says_nothing_of_winners(column)
    if has_shares and score in (None, "rmse"):
        return np.asarray(error)
    if not has_shares and score in ("rmse", "crps"):
        raise UserError(
            f"This model gives no shares, so it has no {score}. Set model.tune_by=brier."
        )
    sd = _standard_deviation(column, error)
    # `filled` replaces NaN by its next argument. A t with infinite degrees of freedom is normal.
    df = filled(column("df"), np.inf)
    if score == "crps":
        return np.sqrt(crps_of_student_t(error, sd, df))
    # The Brier score needs the Democrat's chance of winning. It is the member's own, or else the
    # chance that its share exceeds 50, or else 1, 0.5 or 0 for a call of +1, 0 or -1.
    chance_from_share = stdtr(df, (column("share") - 50) / scale_of(sd, df))
    chance_from_call = (column("call") + 1) / 2
    chance = filled(column("win_prob"), chance_from_share, chance_from_call)
    return np.asarray(chance - (actual > 50))


def _says_nothing_of_winners(column: Column) -> bool:
    return bool(np.isnan(filled(column("win_prob"), column("call"))).all())


def _standard_deviation(column: Column, error: Array) -> Array:
    """Return an sd for each member's forecasts, which the Brier score and the CRPS need.

    It is the sd that the member gave, or else the one that its 80% interval implies, or else its
    RMSE on these races.
    """
    low = filled(column("q10"), column("lo80"))
    high = filled(column("q90"), column("hi80"))
    # A normal's 80% interval is 2 x 1.28 standard deviations wide, and ndtri(0.9) is 1.28.
    sd_of_interval = (high - low) / (2 * ndtri(0.9))
    race_count = np.maximum((~np.isnan(error)).sum(axis=0), 1)
    rmse = np.sqrt(np.nansum(np.square(error), axis=0) / race_count)
    return np.asarray(filled(column("sd"), sd_of_interval, rmse).clip(1e-9))
