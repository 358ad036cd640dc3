"""Individual polls to polling averages, each day's from the polls known on that day."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_flag, check_number
from ballotbench.data.tables import TABLES

Columns = dict[str, Array]

# Standard deviations, in points of the two-party share.
_NON_SAMPLING_SD = 1.5
_HOUSE_SD = 1.0
_POPULATION_SD = 1.0
_WEEKLY_DRIFT_SD = 0.35

_TREND_WEEKS = 52
_BOUNCE_DAYS = 14
_USUAL_SAMPLE = 600
_UNRATED_GRADE = 1.0
_LIKELY, _REGISTERED, _ADULTS, _UNSTATED = range(4)
_POPULATIONS = {"l": _LIKELY, "r": _REGISTERED, "v": _REGISTERED, "a": _ADULTS}


@dataclass(frozen=True)
class Averaging:
    """How polls are averaged, as chosen on 2004-2012. False or 0 turns an ingredient off.

    Args:
        one_question: Count each poll once, by the population most likely to vote.
        decay: A poll's weight is exp(-decay x days since its fieldwork).
        sample_size: Weight a poll by the inverse of its sampling and non-sampling variance.
        grade: A poll's weight is exp(grade x its pollster's grade, from 0 to 3).
        cap: The most polls that one pollster counts for in one unit.
        house_effects: Take out each pollster's lean from the average pollster.
        likely_voters: Move polls of registered voters and adults by their gap from likely voters.
        trend: Move each poll by the national swing since its fieldwork.
        bounce: The points of two-party share taken from a party as its convention ends.
    """

    one_question: bool = True
    decay: float = 0.01
    sample_size: bool = True
    grade: float = 0.0
    cap: float = 0.0
    house_effects: bool = True
    likely_voters: bool = True
    trend: bool = True
    bounce: float = 2.0

    def __post_init__(self) -> None:
        for name in ("one_question", "sample_size", "house_effects", "likely_voters", "trend"):
            check_flag(f"polls.{name}", getattr(self, name))
        for name, most in {"decay": 1, "grade": 5, "cap": 1000, "bounce": 10}.items():
            check_number(f"polls.{name}", getattr(self, name), 0, most)


def average_polls(
    polls: pd.DataFrame,
    days: Sequence[pd.Timestamp],
    settings: Averaging,
    conventions: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """One election's two-party averages, for each day and each unit polled by that day.

    `age` is the days since the fieldwork of the unit's latest poll. `conventions` holds that
    election's rows of the table.
    """
    columns, units = _columns(polls, settings, conventions)
    rows = []
    for day in np.unique(_day_numbers(days)):
        if count := np.searchsorted(columns["date"], day, side="right"):
            known = {name: column[:count] for name, column in columns.items()}
            leads, ages = _average(known, day, settings)
            date = np.datetime64(int(day), "D")
            rows += [
                (unit, date, 50 + lead, 50 - lead, age)
                for unit, lead, age in zip(units[: len(leads)], leads, ages, strict=True)
            ]
    averages = pd.DataFrame(rows, columns=["unit", "date", "dem", "rep", "age"])
    return TABLES["poll_averages"].conform(averages.assign(election=0)).drop(columns="election")


def pool_polls(
    polls: pd.DataFrame,
    election: int,
    days: Sequence[pd.Timestamp],
    settings: Averaging,
    conventions: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The polls of each unit that became known in each week, up to the last of `days`.

    A week ends a whole number of weeks before the election, or on one of `days`. Its polls are
    adjusted by what was known then, and a pollster counts once in it. `precision` is one over
    the variance of the pool's share, and `age` the mean days since its fieldwork.
    """
    columns, units = _columns(polls, settings, conventions)
    ends, voting = np.sort(_day_numbers(days)), _day_numbers([election_day(election)])
    released = columns["date"][columns["date"] <= ends[-1]]
    closing = np.minimum(released + (voting - released) % 7, ends[np.searchsorted(ends, released)])
    rows = []
    for day in np.unique(closing):
        first, count = np.searchsorted(closing, [day, day + 1])
        known = {name: column[:count] for name, column in columns.items()}
        known = _adjusted(known | {"new": np.arange(count) >= first}, day, settings, to_date=False)
        new = {name: column[known["new"]] for name, column in known.items()}
        series = np.unique(new["series"], return_inverse=True)[1]
        weight = new["weight"] * _capped(new["share"], series, 1)
        for unit in np.unique(new["unit"]):
            own = weight * (new["unit"] == unit)
            lead, age = (own @ values / own.sum() for values in (new["lead"], day - new["end"]))
            rows.append(
                (units[unit], np.datetime64(int(day), "D"), 50 + lead, 50 - lead, own.sum(), age)
            )
    pools = pd.DataFrame(rows, columns=["unit", "date", "dem", "rep", "precision", "age"])
    return TABLES["poll_pools"].conform(pools.assign(election=election))


def _day_numbers(dates: Any) -> Array:
    return np.asarray(pd.DatetimeIndex(dates), "datetime64[D]").astype("int64")


def _columns(
    polls: pd.DataFrame, settings: Averaging, conventions: pd.DataFrame | None
) -> tuple[Columns, list[str]]:
    """The polls as arrays in order of release, and the units in order of their first poll.

    Groups are numbered as they first appear, so later polls change nothing about earlier ones.
    """
    polls = TABLES["polls"].conform(polls.assign(election=0))
    lead = 50 * (polls["dem"] - polls["rep"]) / (polls["dem"] + polls["rep"])
    if lead.isna().any():
        poll = polls[lead.isna()].iloc[0]
        raise UserError(
            f"The {poll['unit']} poll of {poll['date']:%Y-%m-%d} gives neither party a share. "
            "Fill in dem and rep, or remove the row."
        )
    population = polls["population"].str.strip().str[:1].str.lower().map(_POPULATIONS)
    frame = pd.DataFrame(
        {
            "date": _day_numbers(polls["date"]),
            "end": _day_numbers(polls[["date", "end_date"]].min(axis=1)),
            "unit": polls["unit"],
            "pollster": polls["pollster"].fillna("").str.strip().str.lower(),
            "poll": polls["poll_id"].fillna(""),
            "population": population.fillna(_UNSTATED).astype(int),
            "size": polls["sample_size"].fillna(_USUAL_SAMPLE).clip(lower=1),
            "grade": polls["grade"].fillna(_UNRATED_GRADE),
            "distance": lead.abs(),
            "lead": lead,
        }
    )
    frame = frame.sort_values(list(frame), ignore_index=True)
    named = frame["pollster"] != ""
    # Rows that name neither pollster nor poll have nothing to show that they belong together.
    alone = np.where(named | (frame["poll"] != ""), -1, frame.index)
    frame = frame.assign(alone=alone, week=frame["end"] // 7, named=named)
    frame["source"] = frame["poll"].mask(named, "")
    series = ["unit", "pollster", "source", "alone"]
    groups = {
        "unit": ["unit"],
        "pollster": ["pollster"],
        "series": series,
        "series_week": [*series, "week"],
        "poll": [*series, "end", "poll"],
    }
    columns = {name: frame.groupby(by, sort=False).ngroup() for name, by in groups.items()}
    kept = ("date", "end", "named", "population", "size", "grade", "lead")
    columns |= {name: frame[name] for name in kept}
    arrays = {name: column.to_numpy() for name, column in columns.items()}
    if conventions is not None:
        arrays["lead"] = arrays["lead"] - settings.bounce * _bounce(arrays["end"], conventions)
    return arrays, [*frame["unit"].unique()]


def _bounce(end: Array, conventions: pd.DataFrame) -> Array:
    """How much of a full Democratic bounce, less a Republican one, each poll carries."""
    since = end[:, None] - _day_numbers(conventions["date"])
    side = np.where(conventions["party"].str.upper().str.startswith("D"), 1, -1)
    return np.asarray((side * (since >= 0) * np.exp(-np.abs(since) / _BOUNCE_DAYS)).sum(axis=1))


def _adjusted(polls: Columns, day: int, settings: Averaging, *, to_date: bool) -> Columns:
    """The questions that count, with their `share` of a poll, their `weight` and a fair `lead`."""
    share = np.ones(len(polls["lead"]))
    if settings.one_question:
        best = polls["population"] == _least(polls["population"], polls["poll"])[polls["poll"]]
        polls = {name: column[best] for name, column in polls.items()}
        share = 1 / np.bincount(polls["poll"])[polls["poll"]]
    size = polls["size"] if settings.sample_size else _USUAL_SAMPLE
    quality = np.exp(settings.grade * polls["grade"])
    weight = share * quality / quality.mean() / (50**2 / size + _NON_SAMPLING_SD**2)

    lead = polls["lead"]
    if settings.house_effects or settings.likely_voters or settings.trend:
        capped = weight * _capped(share, polls["series_week"], settings.cap)
        lead = lead - _distortions(polls, day - polls["end"], capped, settings, to_date)
    return polls | {"share": share, "weight": weight, "lead": lead}


def _average(polls: Columns, day: int, settings: Averaging) -> tuple[Array, Array]:
    """Each unit's Democratic share less 50, and the age of its latest poll."""
    polls = _adjusted(polls, day, settings, to_date=True)
    unit, share, weight, lead = (polls[name] for name in ("unit", "share", "weight", "lead"))
    age = day - polls["end"]

    def recency(group: Array) -> Array:
        # Counted from the group's latest poll, so that old polls cannot all round to nothing.
        return np.asarray(np.exp(-settings.decay * (age - _least(age, group)[group])))

    series = polls["series"]
    weight = weight * recency(unit) * _capped(share * recency(series), series, settings.cap)
    return np.bincount(unit, weight * lead) / np.bincount(unit, weight), _least(age, unit)


def _least(values: Array, group: Array) -> Array:
    least = np.full(group.max() + 1, values.max())
    np.minimum.at(least, group, values)
    return least


def _capped(counts: Array, group: Array, cap: float) -> Array | float:
    """The factor that holds each group's total count to the cap."""
    return np.minimum(1, cap / np.bincount(group, counts)[group]) if cap else 1.0


def _distortions(
    polls: Columns, age: Array, weight: Array, settings: Averaging, to_date: bool
) -> Array:
    """How far each poll is from today's likely voters as the average pollster would find them.

    One ridge regression fits lead = unit + population + trend + house, since each would
    otherwise be mistaken for the others. The trend is a weekly random walk that is 0 today.
    It is counted only to bring the polls up `to_date`.
    """
    population = polls["population"]
    weeks = np.minimum(age / 7, _TREND_WEEKS) * settings.trend
    week = weeks.astype(int)
    levels = _indicators(polls["unit"], 1.0)
    gaps = _indicators(population, np.isin(population, (_REGISTERED, _ADULTS)))
    gaps = gaps * float(settings.likely_voters)
    knots = week.max() + 2
    trend = _indicators(week, 1 - weeks % 1, knots) + _indicators(week + 1, weeks % 1, knots)
    design = sparse.hstack([levels, gaps, trend[:, 1:]], format="csr")
    houses = _indicators(polls["pollster"], polls["named"] & settings.house_effects)

    units, first_week = levels.shape[1], levels.shape[1] + gaps.shape[1]
    steps = np.diff(np.eye(knots), axis=0)[:, 1:] / _WEEKLY_DRIFT_SD
    prior = np.zeros((design.shape[1], design.shape[1]))
    prior[units:first_week, units:first_week] = np.eye(gaps.shape[1]) / _POPULATION_SD**2
    prior[first_week:, first_week:] = steps.T @ steps

    # Pollsters may be many, but each poll has one, so they are eliminated before the solve.
    weighted = sparse.diags_array(weight) @ design
    variance = 1 / (houses.T @ weight + 1 / _HOUSE_SD**2)
    shared = houses.T @ weighted
    house_alone = variance * (houses.T @ (weight * polls["lead"]))
    normal = design.T @ weighted - shared.T @ sparse.diags_array(variance) @ shared
    target = weighted.T @ polls["lead"] - shared.T @ house_alone
    effects = np.linalg.solve(normal.toarray() + prior, target)
    house = house_alone - variance * (shared @ effects)
    effects[:units] = 0
    effects[first_week:] *= to_date
    return np.asarray(design @ effects + houses @ house)


def _indicators(group: Array, values: Array | float, width: int = 0) -> sparse.csr_array:
    """A matrix with a row for each poll, which holds its value in its group's column."""
    cells = np.ones(len(group)) * values
    shape = (len(group), width or group.max() + 1)
    return sparse.csr_array((cells, group, np.arange(len(group) + 1)), shape=shape)
