"""How far a combination's members were from the results, on the scale that it chooses by."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, stdtr

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError
from ballotbench.forecasts.joint import scale_of
from ballotbench.scoring.metrics import crps_of_student_t

_ENDS = (("q10", "lo80"), ("q90", "hi80"))


def misses(
    column: Callable[[str], Array], cells: tuple[Array, Array], actual: Array, by: str | None
) -> Array:
    """Targets by members. The mean of their squares is the MSE, the Brier score or the CRPS."""
    error = column("share")[cells] - actual
    has_shares = (
        not np.isnan(error).all(axis=0).any()
        or np.isnan(filled(column("win_prob")[cells], column("call")[cells])).all()
    )
    if has_shares and by in (None, "rmse"):
        return np.asarray(error)
    if not has_shares and by in ("rmse", "crps"):
        raise UserError(f"This model gives no shares, so it has no {by}. Set model.tune_by=brier.")
    # Where a member gives no sd, that of its 80% interval or of its errors here stands in.
    known = ~np.isnan(error)
    usual = np.sqrt(np.nansum(np.square(error), axis=0) / np.maximum(known.sum(axis=0), 1))
    low, high = (filled(column(q)[cells], column(end)[cells]) for q, end in _ENDS)
    sd = filled(column("sd")[cells], (high - low) / (2 * ndtri(0.9)), usual).clip(1e-9)
    df = filled(column("df")[cells], np.inf)
    if by == "crps":
        return np.sqrt(crps_of_student_t(error, sd, df))
    implied = stdtr(df, (error + actual - 50) / scale_of(sd, df))
    chance = filled(column("win_prob")[cells], implied, (column("call")[cells] + 1) / 2)
    return np.asarray(chance - (actual > 50))
