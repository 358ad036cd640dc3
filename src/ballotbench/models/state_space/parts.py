"""The state-space model's forecast, split exactly into its prior and what the polls add.

The forecast is the prior plus gains times the polls' surprises, which are the readings less what
the prior expected of them. The gains do not depend on the surprises. So the filter is run with a
column for each series of polls, which holds only that series' surprises, and the columns add up.
"""

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.base.parts import Part, Parts, add_points
from ballotbench.models.state_space.election import Election
from ballotbench.models.state_space.gaussian import PollSeries

_PART_OF_LEAN_TERM = {
    "last": "past_lean",
    "trend": "past_lean",
    "home": "home_change",
    "incumbent_margin": "incumbency",
}


def lean_parts(election: Election, lean_coefs: Array) -> Parts:
    """Return how far the prior puts each unit from the nation, by cause."""
    parts = {"past_lean": Part(0.0, election.features["lean_1"])}
    points = election.lean_terms * lean_coefs + election.mean_lean_by_term
    for term, of_term in zip(election.priors.lean, points.T, strict=True):
        if term != "rating" or "rating" in election.features:
            add_points(parts, _PART_OF_LEAN_TERM.get(term, term), of_term)
    return parts


def surprises_by_series(polls: PollSeries, expected: Array) -> PollSeries:
    """Return the polls with each lead made a row: its surprise in its series' column, else 0."""
    columns = np.eye(len(expected))
    steps = []
    for step in polls.steps:
        surprises = step.leads - expected[step.series]
        steps.append(step._replace(leads=surprises[:, None] * columns[step.series]))
    return polls._replace(first_leads=np.diag(polls.first_leads - expected), steps=steps)


def poll_parts(election: Election, effects: Array, averages: Array) -> Parts:
    """Add up each series' `effects` (units x series) by whose polls they are.

    `averages` are the series' filtered leads, which are shown beside the parts as shares.
    """
    unit_count, polled = len(election.units), election.polls.subjects
    is_own = polled == np.arange(unit_count)[:, None]
    is_national = polled == unit_count
    shares = np.full(unit_count + 1, np.nan)
    shares[polled] = 50 + averages
    return {
        "own_polls": Part((effects * is_own).sum(axis=1), shares[:-1]),
        "similar_states_polls": Part((effects * (~is_own & ~is_national)).sum(axis=1)),
        # The national polls were shifted to stand for the mean of the units.
        "national_polls": Part(effects @ is_national, shares[-1] - election.mean_lean),
    }
