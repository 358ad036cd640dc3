"""The one place where intervals are made wider than a model's past errors would make them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.features.national_level import spreads_for
from ballotbench.offices.races import Races
from ballotbench.uncertainty.error_model import ErrorVariances


@dataclass(frozen=True)
class Widening:
    extra: ErrorVariances | None = None
    """Extra variance for a campaign that was polled less than the training ones."""
    floors: Sequence[ErrorVariances] = ()
    """Variances not to fall below. A very early forecast may be no surer than a later one."""
    unknown_seats: Array | float = 0.0
    """By fold and unit, extra variance where it is not known who holds or defends the seat."""


def widen(
    fitted: ErrorVariances, widening: Widening, races: Races, *, correlated: bool = True
) -> ErrorVariances:
    """Enlarge the error variances that were `fitted` to a model's past errors.

    Past errors understate the risk of a thinly polled or very early forecast. So the extra variance
    is added, and the result is raised to any floor. This is done separately for the national error,
    the error `shared` by similar states, and each state's `own`.
    """
    variances = fitted
    if widening.extra:
        variances = ErrorVariances(
            fitted.national + widening.extra.national,
            fitted.shared + widening.extra.shared,
            fitted.own + widening.extra.own,
        )
    variances = replace(variances, own=variances.own + widening.unknown_seats)
    if not correlated:
        # This comes before the floors, which are taken from finished forecasts of the same kind.
        variances = variances.made_independent(races)
    for floor in widening.floors:
        variances = ErrorVariances(
            np.maximum(variances.national, floor.national),
            np.maximum(variances.shared, floor.shared),
            np.maximum(variances.own, floor.own),
        )
    # A state's districts are moved to average to it, so an error in one reaches them all. Their
    # simulated deviations also cancel only if they have the same variance.
    own = variances.own.copy()
    own[:, races.districts] = own[:, races.districts] @ races.sibling_mean
    regional = regional_part(widening.extra, own, races) if correlated and widening.extra else None
    return replace(variances, own=own, regional=regional)


def regional_part(extra: ErrorVariances, own: Array, races: Races) -> Array | None:
    """Return how much of the `own` variances is regional, or None if none of it is.

    It is what `extra` calls for, up to the office's usual fraction. No race gets wider by it.
    """
    if extra.regional is None or not extra.regional.any():
        return None
    return np.asarray(np.minimum(extra.regional, spreads_for(races.office).regional_fraction * own))
