"""The sizes and coefficients that the model starts from, before it has seen any result."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.offices.races import Races

PARTS = ("national", "shared", "own")
DRIFT_SD = np.array([0.35, 0.1, 0.1])


@dataclass(frozen=True, eq=False)
class Stated:
    """Standard deviations of the `PARTS` in points of share, the drift's for one day.

    Each coefficient comes with the ridge penalty that holds it there.
    """

    prior_sd: Array
    bias_sd: Array
    drift_sd: Array
    fundamentals: Mapping[str, tuple[float, float]]
    lean: Mapping[str, tuple[float, float]]
    early: int
    """The drift is learnt from what the polls missed by so many days before the election."""
    years_apart: int


_PRESIDENT = Stated(
    prior_sd=np.array([4.0, 2.6, 1.5]),
    bias_sd=np.array([1.5, 0.9, 0.9]),
    drift_sd=DRIFT_SD,
    fundamentals={"approval": (2.0, 4.0), "growth": (1.0, 4.0), "first_term": (1.0, 4.0)},
    lean={"last": (1.0, 10_000.0), "trend": (0.0, 2_000.0), "home": (2.0, 10.0)},
    early=112,
    years_apart=4,
)
_SEAT = Stated(
    prior_sd=np.array([3.0, 2.0, 6.0]),
    bias_sd=np.array([2.0, 0.9, 1.5]),
    drift_sd=np.array([0.2, 0.1, 0.3]),
    fundamentals={"approval": (1.0, 4.0), "midterm": (-2.5, 4.0)},
    lean={
        "last": (0.7, 200.0),
        "trend": (0.0, 500.0),
        "incumbency": (4.0, 5.0),
        "incumbent_margin": (0.4, 200.0),
        "rating": (0.0, 1.0),
    },
    early=28,
    years_apart=2,
)


def stated_for(races: Races) -> Stated:
    """A race for one seat turns on its candidates far more than a state's presidential vote."""
    return _PRESIDENT if races.national else _SEAT
