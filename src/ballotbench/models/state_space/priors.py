"""The spreads and coefficients that the model starts from, before it has seen any result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.offices.office import Office

COMPONENTS = ("national", "shared", "own")
"""The parts of every spread: common to all units, shared by similar states, and a unit's own."""


class CoefficientPrior(NamedTuple):
    """The value that a coefficient is drawn towards, and the ridge penalty that holds it there."""

    mean: float
    penalty: float


@dataclass(frozen=True, eq=False)
class Priors:
    """The model's starting values. Each `_sd` has the three `COMPONENTS`, in points of share."""

    prior_sd: Array
    """How far results lie from the forecast that uses no polls."""
    bias_sd: Array
    """How far the final polls lie from the results, beyond their sampling noise."""
    drift_sd: Array
    """How far opinion moves in one day."""
    fundamentals: Mapping[str, CoefficientPrior]
    """The terms that forecast the national lead."""
    lean: Mapping[str, CoefficientPrior]
    """The terms that forecast how far each unit lies from the nation. `last` comes first."""
    early_days: int
    """The drift is learnt from what the polls missed by so many days before the election."""
    decay_per_election: float
    """How many times `train.decay` the weight of an election falls with each election since."""
    fully_polled: float = 1.0
    """Once this fraction of the races has a poll, the others were clearly passed over."""
    rarely_polled_lean: float = np.inf
    """Races are usually passed over with the chance tanh(their expected lean / this)."""
    polled_variance: float = 1.0
    """The factor on a race's own prior variance, if it is polled or rated as in play."""


_WITHOUT_INCUMBENTS = Priors(
    prior_sd=np.array([4.0, 2.6, 1.5]),
    bias_sd=np.array([1.5, 0.9, 0.9]),
    drift_sd=np.array([0.35, 0.1, 0.1]),
    fundamentals={
        "approval": CoefficientPrior(2.0, penalty=4.0),
        "growth": CoefficientPrior(1.0, penalty=4.0),
        "first_term": CoefficientPrior(1.0, penalty=4.0),
    },
    lean={
        "last": CoefficientPrior(1.0, penalty=10_000.0),
        "trend": CoefficientPrior(0.0, penalty=2_000.0),
        "home": CoefficientPrior(2.0, penalty=10.0),
    },
    early_days=112,
    decay_per_election=1.0,
)
_WITH_INCUMBENTS = Priors(
    prior_sd=np.array([3.0, 2.0, 6.0]),
    bias_sd=np.array([2.0, 0.9, 1.5]),
    drift_sd=np.array([0.2, 0.1, 0.3]),
    fundamentals={
        "approval": CoefficientPrior(1.0, penalty=4.0),
        "midterm": CoefficientPrior(-2.5, penalty=4.0),
    },
    lean={
        "last": CoefficientPrior(0.7, penalty=200.0),
        "trend": CoefficientPrior(0.0, penalty=500.0),
        "incumbency": CoefficientPrior(4.0, penalty=5.0),
        "incumbent_margin": CoefficientPrior(0.4, penalty=200.0),
        "passed_over": CoefficientPrior(5.0, penalty=5.0),
        "rating": CoefficientPrior(0.0, penalty=1.0),
    },
    early_days=28,
    decay_per_election=0.5,
)
_IN_DISTRICTS = Priors(
    prior_sd=np.array([3.0, 1.5, 3.5]),
    bias_sd=np.array([2.0, 0.9, 2.0]),
    drift_sd=np.array([0.2, 0.1, 0.3]),
    fundamentals=_WITH_INCUMBENTS.fundamentals,
    lean={
        "last": CoefficientPrior(0.9, penalty=200.0),
        "incumbency": CoefficientPrior(2.5, penalty=5.0),
        "latest_margin": CoefficientPrior(0.55, penalty=200.0),
        "untested": CoefficientPrior(2.0, penalty=5.0),
        "newcomer": CoefficientPrior(1.0, penalty=5.0),
        "passed_over": CoefficientPrior(2.0, penalty=5.0),
        "rating_gap": CoefficientPrior(0.6, penalty=100.0),
    },
    early_days=28,
    # One cycle has enough races to learn from, and what an incumbent is worth keeps changing.
    decay_per_election=1.5,
    fully_polled=0.1,
    rarely_polled_lean=10.0,
    polled_variance=2.5,
)


def priors_for(office: Office) -> Priors:
    """Return the starting values for an office.

    A race for a seat with an incumbent turns on its candidates far more than a state's vote for
    president does, so it has more terms and a wider spread of its own. A House district lies
    between the two, and its hundreds of races can teach more terms.
    """
    if office.has_districts and office.has_incumbents:
        return _IN_DISTRICTS
    return _WITH_INCUMBENTS if office.has_incumbents else _WITHOUT_INCUMBENTS
