"""How far partisan polls are shifted and how much they count, and how both are learnt.

The amounts come from comparing partisan polls with other polls of the same race. No election
result enters them, so a backtest need not purge the rows whose polls they adjust.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.bundle import PARTISAN_EFFECTS
from ballotbench.features.aggregator.questions import Questions, poll_variance, read_questions

_FOLLOWING_DAYS = 14
"""A poll is compared with those whose fieldwork ended up to this many days after its own."""
_PRIOR_POLLS = 10
"""The estimates are drawn toward no effect, as if by this many polls that showed none."""


class PartisanEffect(NamedTuple):
    """How a partisan or internal poll is treated. The defaults treat it like any other."""

    shift: float = 0.0
    """The points of two-party share that are taken from the sponsor's side, at the most."""
    weight: float = 1.0
    """How much it counts, where a nonpartisan poll of the same size counts for 1."""


def partisan_effect(year: int, learnt: pd.DataFrame | None = None) -> PartisanEffect:
    """Return the treatment for a forecast made in `year`, which only earlier cycles have taught.

    `learnt` is a table from `learn_partisan_effects`. By default it is the bundled one.
    """
    if learnt is None:
        return _bundled_effect(year)
    earlier = learnt[learnt["through"] < year]
    if earlier.empty:
        return PartisanEffect()
    latest = earlier.iloc[-1]
    return PartisanEffect(float(latest["shift"]), float(latest["weight"]))


@cache
def _bundled_effect(year: int) -> PartisanEffect:
    return partisan_effect(year, pd.read_csv(PARTISAN_EFFECTS))


def adjust_partisan_polls(
    questions: Questions, weight: Array, effect: PartisanEffect
) -> tuple[Questions, Array]:
    """Return the questions with partisan ones shifted against their sponsors, and their weights.

    The shift is scaled by the share of the unit's weight that is in partisan polls, so it is whole
    where there are no others. Nonpartisan polls tend to understate a side that releases its own,
    and a whole shift beside them would overcorrect the average.
    """
    unit = questions.unit
    partisan_weight = np.where(questions.is_partisan, weight, 0)
    partisan_share = np.bincount(unit, partisan_weight)[unit] / np.bincount(unit, weight)[unit]
    lead = questions.lead - questions.sponsor * effect.shift * partisan_share
    new_weight = np.where(questions.is_partisan, effect.weight * weight, weight)
    return replace(questions, lead=lead), new_weight


def learn_partisan_effects(polls_by_office: list[pd.DataFrame]) -> pd.DataFrame:
    """Estimate the treatment from `polls` tables, once for each cycle, from the cycles up to it.

    A row has the last cycle that it learnt from (`through`), the number of partisan `polls` that
    could be compared with others, and the `shift` and `weight` of a `PartisanEffect`.
    """
    gaps_by_race = []
    for polls in polls_by_office:
        for (election, _), race_polls in polls.groupby(["election", "unit"]):
            if race_polls["partisan"].isin(["D", "R"]).any():
                questions, _ = read_questions(race_polls)
                gaps_by_race.append(_gaps_from_other_polls(questions).assign(election=election))
    gaps = pd.concat(gaps_by_race)
    rows = [
        {"through": cycle, **_estimate(gaps[gaps["election"] <= cycle])}
        for cycle in sorted(gaps["election"].unique())
    ]
    return pd.DataFrame(rows).round({"shift": 2, "weight": 2})


def _gaps_from_other_polls(questions: Questions) -> pd.DataFrame:
    """Compare each of a race's polls with other pollsters' nonpartisan polls of the next days.

    Earlier polls would overstate a sponsor's lean, since a campaign tends to release its own poll
    just when the public ones have been unduly bad for it.

    `gap` is the poll's Democratic share less their weighted mean, and `variance` is what noise
    alone would give that gap. A poll with none to compare it with has no row.
    """
    polls = pd.DataFrame(vars(questions)).groupby("poll").mean()
    lead, end_day, series = (polls[name].to_numpy() for name in ("lead", "end_day", "series"))
    variance = poll_variance(polls["sample_size"].to_numpy())
    is_nonpartisan = polls["is_partisan"].to_numpy() == 0

    # Shape: polls by the polls that they may be compared with.
    days_later = end_day - end_day[:, None]
    follows = (days_later > 0) & (days_later <= _FOLLOWING_DAYS)
    is_comparable = follows & (series[:, None] != series) & is_nonpartisan
    weights: Array = np.where(is_comparable, 1 / variance, 0)
    total_weight = pd.Series(weights.sum(axis=1)).where(is_comparable.any(axis=1))
    gaps = pd.DataFrame(
        {
            "gap": lead - weights @ lead / total_weight,
            "variance": variance + 1 / total_weight,
            "sponsor": polls["sponsor"].to_numpy(),
            "is_nonpartisan": is_nonpartisan,
        }
    )
    return gaps[total_weight.notna()]


def _estimate(gaps: pd.DataFrame) -> dict[str, float]:
    """Return the shift and the weight that these gaps imply, and the count of partisan polls.

    The shift is the partisan polls' weighted mean gap in their sponsor's favour. The weight is the
    mean of gap^2 / variance among nonpartisan polls, over that among partisan ones. It uses the
    gaps as published, before the shift, since no one knows how far a given sponsor leans, and
    more polls from that sponsor do not average the lean away.
    """
    partisan = gaps[gaps["sponsor"] != 0]
    nonpartisan = gaps[gaps["is_nonpartisan"]]
    if partisan.empty or nonpartisan.empty:
        return {"polls": 0, **PartisanEffect()._asdict()}
    shift = np.average(partisan["sponsor"] * partisan["gap"], weights=1 / partisan["variance"])
    partisan_spread = (partisan["gap"] ** 2 / partisan["variance"]).mean()
    usual_spread = (nonpartisan["gap"] ** 2 / nonpartisan["variance"]).mean()
    weight = usual_spread / partisan_spread if partisan_spread > usual_spread else 1
    trust = len(partisan) / (len(partisan) + _PRIOR_POLLS)
    return {"polls": len(partisan), "shift": trust * shift, "weight": 1 - trust * (1 - weight)}
