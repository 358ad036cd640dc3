"""Weighted means of poll questions: running averages, and pools of each week's new polls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.data.tables import TABLES
from ballotbench.features.aggregator.distortions import estimate_distortions
from ballotbench.features.aggregator.partisan import (
    PartisanEffect,
    adjust_partisan_polls,
    partisan_effect,
)
from ballotbench.features.aggregator.questions import (
    USUAL_SAMPLE_SIZE,
    Questions,
    day_numbers,
    poll_variance,
    read_questions,
    remove_bounces,
)
from ballotbench.features.aggregator.remembering import remembered
from ballotbench.features.aggregator.settings import Averaging


class _WeightedQuestions(NamedTuple):
    """The questions that count toward an average, with two more values for each question."""

    questions: Questions
    poll_fraction: Array
    """How much of a poll the question counts for: a half if its poll has two that count."""
    weight: Array
    """Its precision (1 / variance), times its `poll_fraction` and its pollster's quality.
    A partisan poll's is lower."""


class _Pool(NamedTuple):
    """The weighted mean of one unit's new polls in one week."""

    unit: int
    lead: float
    precision: float
    age: float


def average_polls(
    polls: pd.DataFrame,
    days: Sequence[pd.Timestamp],
    settings: Averaging,
    conventions: pd.DataFrame | None = None,
    learnt: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return one election's two-party polling averages, as they stood on each of the `days`.

    There is a row for each day and each unit that had been polled by then. Its `age` is the days
    since the fieldwork of the unit's latest poll. `conventions` holds that election's rows of the
    table of that name. `learnt` takes the place of the bundled amounts for partisan polls.
    """
    questions, unit_codes = read_questions(polls)
    if conventions is not None:
        questions = remove_bounces(questions, conventions, settings.bounce)
    rows = []
    for day in np.unique(day_numbers(days)):
        released = questions.released_by(day)
        if len(released) == 0:
            continue
        partisan = _partisan_effect_on(day, settings, learnt)
        leads, ages = _average_by_unit(released, day, settings, partisan)
        date = np.datetime64(int(day), "D")
        for unit, (lead, age) in enumerate(zip(leads, ages, strict=True)):
            rows.append((unit_codes[unit], date, 50 + lead, 50 - lead, age))
    averages = pd.DataFrame(rows, columns=["unit", "date", "dem", "rep", "age"])
    return TABLES["poll_averages"].conform(averages.assign(election=0)).drop(columns="election")


def _partisan_effect_on(
    day: int, settings: Averaging, learnt: pd.DataFrame | None
) -> PartisanEffect:
    """Return how partisan polls are treated on a day, by the cycles that ended in earlier years."""
    if not settings.partisan:
        return PartisanEffect()
    return partisan_effect(pd.Timestamp(int(day), unit="D").year, learnt)


@remembered(most=1024)
def _average_by_unit(
    questions: Questions, day: int, settings: Averaging, partisan: PartisanEffect
) -> tuple[Array, Array]:
    """Return each unit's average lead on a day, and the age in days of its latest poll.

    Both arrays run over the unit numbers. Older polls weigh less, and one pollster's polls in a
    unit together count for no more than `settings.cap` polls.
    """
    questions, poll_fraction, weight = _weigh_and_adjust(
        questions, day, settings, partisan, include_trend=True
    )
    # A series is one pollster's questions in one unit.
    unit, series = questions.unit, questions.series
    age = day - questions.end_day
    recent_polls = poll_fraction * _recency(age, series, settings.decay)
    cap_factor = _cap_factor(recent_polls, series, settings.cap)
    weight = weight * _recency(age, unit, settings.decay) * cap_factor
    mean_lead = np.bincount(unit, weight * questions.lead) / np.bincount(unit, weight)
    return mean_lead, _group_minimum(age, unit)


def _recency(age: Array, group: Array, decay: float) -> Array:
    """Return each question's weight for its age in days, exp(-decay * age).

    Age is counted from the newest question in the same group, so that a group with only old
    polls cannot have all its weights round to 0.
    """
    days_behind_newest = age - _group_minimum(age, group)[group]
    return np.asarray(np.exp(-decay * days_behind_newest))


def pool_polls(
    polls: pd.DataFrame,
    election: int,
    days: Sequence[pd.Timestamp],
    settings: Averaging,
    conventions: pd.DataFrame | None = None,
    learnt: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return a pool of each unit's newly released polls for each week, up to the last of `days`.

    Unlike running averages, pools share no poll, so a model can treat them as separate evidence.
    A week ends a whole number of weeks before the election, or on one of `days`. Its polls are
    adjusted by what was known then. `precision` is one over the variance of the pool's share, and
    `age` is the mean days since its fieldwork. `learnt` is as for `average_polls`.
    """
    questions, unit_codes = read_questions(polls)
    if conventions is not None:
        questions = remove_bounces(questions, conventions, settings.bounce)
    cutoffs = np.sort(day_numbers(days))
    questions = questions.released_by(cutoffs[-1])
    closing_days = _closing_days(questions.release_day, cutoffs, election)

    # Every pool serves the forecast of the last day, so all are treated by what is known then.
    partisan = _partisan_effect_on(cutoffs[-1], settings, learnt)

    rows = []
    for day in np.unique(closing_days):
        first_release = questions.release_day[closing_days == day].min()
        released = questions.released_by(day)
        date = np.datetime64(int(day), "D")
        for pool in _pools_of_week(released, first_release, day, settings, partisan):
            dem, rep = 50 + pool.lead, 50 - pool.lead
            rows.append((unit_codes[pool.unit], date, dem, rep, pool.precision, pool.age))
    pools = pd.DataFrame(rows, columns=["unit", "date", "dem", "rep", "precision", "age"])
    return TABLES["poll_pools"].conform(pools.assign(election=election))


@remembered(most=1024)
def _pools_of_week(
    released: Questions, first_release: int, day: int, settings: Averaging, partisan: PartisanEffect
) -> list[_Pool]:
    """Return each unit's pool of the questions that were released from `first_release` to `day`."""
    new, weight = _new_questions(released, first_release, day, settings, partisan)
    pools = []
    for unit in np.unique(new.unit):
        unit_weight = np.where(new.unit == unit, weight, 0)
        precision = unit_weight.sum()
        lead = unit_weight @ new.lead / precision
        age = unit_weight @ (day - new.end_day) / precision
        pools.append(_Pool(unit, lead, precision, age))
    return pools


def _closing_days(release_days: Array, cutoffs: Array, election: int) -> Array:
    """Return the day on which each poll question enters a weekly pool, as a day number.

    A pool is the weighted mean of one week's new polls. It closes on the next Tuesday (election
    day's weekday), or on the next of the `cutoffs` if that comes sooner. Those are the forecast
    dates, in rising order, and a forecast must see every poll that was released by its date.
    """
    days_to_election = day_numbers([election_day(election)]) - release_days
    next_tuesday = release_days + days_to_election % 7
    next_cutoff = cutoffs[np.searchsorted(cutoffs, release_days)]
    return np.asarray(np.minimum(next_tuesday, next_cutoff))


def _new_questions(
    released: Questions, first_release: int, day: int, settings: Averaging, partisan: PartisanEffect
) -> tuple[Questions, Array]:
    """Return the poll questions that go into one week's pooled mean, and their weights.

    They are those released from `first_release` to `day`. All the `released` questions, old ones
    too, help to estimate the house effects that are taken out of them. A pollster counts for at
    most one new poll in each unit, since a tracking poll reuses its interviews. The national trend
    is left in, because the pool should describe the time of its own fieldwork.
    """
    questions, poll_fraction, weight = _weigh_and_adjust(
        released, day, settings, partisan, include_trend=False
    )
    is_new = questions.release_day >= first_release
    new = questions.select(is_new)
    return new, weight[is_new] * _cap_factor(poll_fraction[is_new], new.series, cap=1)


def _weigh_and_adjust(
    questions: Questions,
    day: int,
    settings: Averaging,
    partisan: PartisanEffect,
    *,
    include_trend: bool,
) -> _WeightedQuestions:
    """Choose the poll questions to average, weigh them, and make their leads comparable.

    A question is one result of a poll, which may report several, such as for likely and for
    registered voters. Larger samples weigh more, and partisan polls less. Each lead is corrected
    for its sponsor, for its pollster's house effect, for not being among likely voters and, with
    `include_trend`, for the national swing between its fieldwork and `day`.
    """
    poll_fraction: Array = np.ones(len(questions))
    if settings.one_question:
        best_population = _group_minimum(questions.population, questions.poll)[questions.poll]
        questions = questions.select(questions.population == best_population)
        poll_fraction = 1 / np.bincount(questions.poll)[questions.poll]

    sample_size = questions.sample_size if settings.sample_size else USUAL_SAMPLE_SIZE
    quality = np.exp(settings.grade * questions.grade)
    weight = poll_fraction * quality / quality.mean() / poll_variance(sample_size)

    # The sponsor's lean comes out first, so that a house effect is only what remains of it.
    questions, weight = adjust_partisan_polls(questions, weight, partisan)

    if settings.house_effects or settings.likely_voters or settings.trend:
        # The cap keeps one pollster's daily polls of a unit from dominating the regression.
        capped_weight = weight * _cap_factor(poll_fraction, questions.series_week, settings.cap)
        distortions = estimate_distortions(
            questions, capped_weight, day, settings, include_trend=include_trend
        )
        questions = replace(questions, lead=questions.lead - distortions)
    return _WeightedQuestions(questions, poll_fraction, weight)


def _group_minimum(values: Array, group: Array) -> Array:
    """Return the smallest value in each group, indexed by the group's number."""
    minimum = np.full(group.max() + 1, values.max())
    np.minimum.at(minimum, group, values)
    return minimum


def _cap_factor(poll_counts: Array, group: Array, cap: float) -> Array:
    """Return the factor on each question's weight that holds its group to `cap` polls in all.

    A group is one pollster's questions in one unit, so this keeps a prolific pollster from
    dominating an average. `poll_counts` says how many polls each question counts for. A cap of 0
    means no cap.
    """
    if not cap:
        return np.ones(len(group))
    polls_in_group = np.bincount(group, poll_counts)[group]
    return np.asarray(np.minimum(1, cap / polls_in_group))
