"""The state-space model's forecast, split exactly into its prior and what the polls add.

The forecast is the prior plus gains times the polls' surprises, which are the readings less what
the prior expected of them. The gains do not depend on the surprises. So the filter is run with a
column for each series of polls, which holds only that series' surprises, and the columns add up.
"""

from typing import NamedTuple

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.models.base.parts import Part, Parts, add_points
from ballotbench.models.state_space.components import Covariance
from ballotbench.models.state_space.election import Election
from ballotbench.models.state_space.gaussian import PollSeries, filter_polls, posterior

_PAST_LEAN_TERMS = ("last", "trend")
_PART_OF_LEAN_TERM = {
    "home": "home_change",
    "incumbent_margin": "incumbency",
    "rating_gap": "rating",
}


def lean_parts(election: Election, lean_coefs: Array) -> Parts:
    """Return how far the prior puts each unit from the nation, by cause.

    The terms are centred, which moves all units alike. That counts as past lean, so that a cause
    which a race lacks, such as an incumbent in an open seat, gets 0.
    """
    others: Parts = {}
    for term, points in election.points_by_lean_term(lean_coefs).items():
        part = _PART_OF_LEAN_TERM.get(term, term)
        if term not in _PAST_LEAN_TERMS and (part != "rating" or part in election.features):
            add_points(others, part, points)
    whole_lean = election.mean_lean + election.lean_terms @ lean_coefs
    past_lean = whole_lean - sum(part.points for part in others.values())
    return {"past_lean": Part(past_lean, election.features["lean_1"]), **others}


class PollEffects(NamedTuple):
    """What some polls do to the prior. The columns are the units, and then the nation."""

    points: Array
    """Units x columns: how far the polls of each column move each unit's forecast."""
    shares: Array
    """Each column's filtered polling average, or NaN if it has no poll."""


def poll_effects(
    polls: PollSeries, expected: Array, drift: Covariance, prior: Covariance, bias: Covariance
) -> PollEffects:
    """Split the update by series, given the lead that the prior `expected` of each one."""
    series_count, unit_count = polls.measures.shape
    surprises = filter_polls(_surprises_by_series(polls, expected), drift)
    points, shares = np.zeros((unit_count, unit_count + 1)), np.full(unit_count + 1, np.nan)
    no_prior = np.zeros((unit_count, series_count))
    points[:, polls.subjects], _ = posterior(no_prior, prior, bias, surprises)
    shares[polls.subjects] = 50 + expected + surprises.leads.sum(axis=1)
    return PollEffects(points, shares)


def _surprises_by_series(polls: PollSeries, expected: Array) -> PollSeries:
    """Return the polls with each lead made a row: its surprise in its series' column, else 0."""
    columns = np.eye(len(expected))
    steps = []
    for step in polls.steps:
        surprises = step.leads - expected[step.series]
        steps.append(step._replace(leads=surprises[:, None] * columns[step.series]))
    return polls._replace(first_leads=np.diag(polls.first_leads - expected), steps=steps)


def poll_parts(election: Election, of_races: PollEffects, of_all: PollEffects) -> Parts:
    """Split the effect of the races' polls by whose they are, and give what the nation's add.

    The national polls are counted last because they nearly repeat the races' mean. In one update
    the two get large gains of opposite signs, and parts such as -22 and +23 that only cancel.
    """
    nation = len(election.units)
    own, of_all_races = of_races.points.diagonal(), of_races.points.sum(axis=1)
    # The national polls were shifted to stand for the mean of the units.
    national_share = of_all.shares[nation] - election.mean_lean
    return {
        "own_polls": Part(own, of_races.shares[:nation]),
        "similar_states_polls": Part(of_all_races - own),
        "national_polls": Part(of_all.points.sum(axis=1) - of_all_races, national_share),
    }
