"""Features of the nation as a whole: approval, the economy and incumbency."""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.campaign import Campaign, Feature, feature
from ballotbench.features.history import ticket
from ballotbench.offices.president import is_midterm

APPROVAL = "approval ratings (approval.csv)"
INCUMBENCY = "incumbent party (elections.csv)"
APPROVAL_WEEKS = 53
DECAY = 0.01


def _approval_polls(campaign: Campaign) -> tuple[Array, Array, Array]:
    """Each period's net approval, count of polls, and days before the forecast date."""
    rows = campaign.table("approval")
    net = rows["approve"].to_numpy() - rows["disapprove"].to_numpy()
    return net, filled(rows["polls"].to_numpy(), 1), campaign.days_ago(rows["date"])


@feature(needs=APPROVAL)
def approval_weeks(campaign: Campaign) -> dict[str, float]:
    """Net approval and the count of its polls in each week of the year before the election."""
    net, polls, ago = _approval_polls(campaign)
    week = (ago + campaign.horizon) // 7
    counts = np.bincount(week, polls, APPROVAL_WEEKS)[:APPROVAL_WEEKS]
    totals = np.bincount(week, net * polls, APPROVAL_WEEKS)[:APPROVAL_WEEKS]
    means = totals / np.where(counts, counts, 1)
    names = [f"approval_{kind}{week}" for kind in "wn" for week in range(APPROVAL_WEEKS)]
    values = np.concatenate([means, counts]) * (1 if counts.any() else np.nan)
    return dict(zip(names, values, strict=True))


def decayed_approval(weekly: Array, decay: float) -> Array:
    """One figure from the columns of `approval_weeks`, each poll weighted exp(-decay x days)."""
    net, counts = np.split(weekly, 2, axis=-1)
    # Counting age from the latest poll keeps a steep decay from underflowing to no weight.
    weeks = np.arange(APPROVAL_WEEKS) - (counts > 0).argmax(axis=-1)[..., None]
    weights = counts * np.exp(-decay * 7 * np.arange(APPROVAL_WEEKS))[np.maximum(weeks, 0)]
    return np.asarray((net * weights).sum(axis=-1) / weights.sum(axis=-1))


@feature(needs=APPROVAL)
def approval(campaign: Campaign) -> float:
    """The president's net approval, with a poll's weight halving in 69 days."""
    return float(decayed_approval(np.array([*approval_weeks.compute(campaign).values()]), DECAY))


@feature(needs=APPROVAL)
def june_approval(campaign: Campaign) -> float:
    """Net approval in the last month that had polls, up to the end of June."""
    net, polls, ago = _approval_polls(campaign)
    if not len(net):
        return np.nan
    # A weekly period that ends in the first days of July is mostly June's.
    in_time = ago >= (campaign.day - pd.Timestamp(campaign.election, 7, 3)).days
    last = ago[in_time].min() if in_time.any() else ago.max()
    month = (ago >= last) & (ago < last + 30)
    return float(np.average(net[month], weights=polls[month]))


def _economy(campaign: Campaign) -> dict[str, float]:
    rows = campaign.table("economy")
    return dict(zip(rows["series"].tolist(), rows["value"].tolist(), strict=True))


def _economic_series(name: str) -> Feature:
    needs = "economic figures (economy.csv)"
    return Feature(name, lambda campaign: _economy(campaign).get(name, np.nan), needs=needs)


ECONOMY = tuple(map(_economic_series, (*ECONOMY_SERIES, "quarter_gdp")))


@feature(needs=INCUMBENCY)
def incumbent_party(campaign: Campaign) -> float:
    """1 if the Democrats hold the White House, -1 if the Republicans do."""
    party = campaign.table("elections")["incumbent_party"].tolist()
    return {"D": 1.0, "R": -1.0}[party[0]] if party else np.nan


@feature()
def president_running(campaign: Campaign) -> float:
    """1 if the sitting president is a nominee."""
    nominees = ticket(campaign.table("nominees"))
    return any(one["incumbent"] and one["office"] in ("president", "vice") for one in nominees)


@feature(needs=INCUMBENCY)
def first_term(campaign: Campaign) -> float:
    """1 if the president is running and the party is in its first term."""
    terms = campaign.table("elections")["terms"].tolist()
    return terms[0] == 1 and president_running.compute(campaign) if terms else np.nan


@feature()
def midterm(campaign: Campaign) -> float:
    """1 in a year with no presidential election."""
    return bool(is_midterm(campaign.election))


@feature()
def horizon(campaign: Campaign) -> int:
    """Days from the forecast date to the election."""
    return campaign.horizon
