"""What a live forecast rests on, and what it lacks, in words."""

import numpy as np

from ballotbench.backtesting.folds import Inputs
from ballotbench.core.states import NATION
from ballotbench.core.text import counted
from ballotbench.features.campaign import Campaign
from ballotbench.features.polling import POLLS, PRICES, since_nomination

_KINDS = {"polls": "poll", "poll_pools": "weekly pool", "poll_averages": "polling average"}


def evidence(inputs: Inputs, election: int) -> str:
    """How many polls the model reads, and how old they are."""
    if POLLS not in {block.needs for block in inputs.blocks}:
        return ""
    campaign = inputs.panel.campaigns[inputs.panel.years.tolist().index(election)]
    pooled = "poll_readings" in {block.name for block in inputs.blocks}
    kinds = (name for name in _KINDS if pooled or name != "poll_pools")
    return next(filter(None, (_described(campaign, name) for name in kinds)), "Evidence: no polls.")


def _described(campaign: Campaign, name: str) -> str:
    if (rows := since_nomination(campaign, name)).empty:
        return ""
    rows = rows.drop_duplicates("unit", keep="last") if name == "poll_averages" else rows
    taken = rows["end_date"].fillna(rows["date"]) if name == "polls" else rows["date"]
    age = campaign.days_ago(taken) + np.nan_to_num(rows.get("age", 0))
    states = rows["unit"][rows["unit"].isin(campaign.races.units[campaign.races.main])].nunique()
    sizes = rows.get("sample_size")
    people = f" of {sizes.sum():,.0f} people" if sizes is not None and sizes.notna().all() else ""
    return (
        f"Evidence: {counted(len(rows), _KINDS[name])}{people} "
        f"({rows['unit'].eq(NATION).sum():,} national, {counted(states, 'state')} covered). "
        f"The newest is {counted(int(age.min()), 'day')} old, and the median {np.median(age):.0f}."
    )


def missing(inputs: Inputs, election: int, units: str) -> list[str]:
    panel, races = inputs.panel, inputs.panel.races
    position = panel.years.tolist().index(election)
    needs = {block.needs for block in inputs.blocks}
    absent: dict[str, list[str]] = {}
    for block in inputs.blocks:
        if block.lacking[position].any():
            absent.setdefault(block.needs, []).append(block.name)
    notes = [f"No {need}: forecast without {', '.join(names)}." for need, names in absent.items()]
    # A model that weighs each poll itself needs no stand-in for those that it lacks.
    needs -= {POLLS} if "poll_readings" in {block.name for block in inputs.blocks} else set()
    for kind, flag, stand_in in (
        (POLLS, "polled", "the national level plus their lean"),
        (PRICES, "priced", "their polls"),
    ):
        has = panel.block(flag).values[position, :, 0]
        without = list(races.units[races.group("states") & panel.voting[position] & (has == 0)])
        if kind in needs and kind not in absent and without and units == "states":
            named = f" ({' '.join(without)})" if len(without) <= 12 else ""
            notes.append(f"{len(without)} state(s) not {flag}{named}: used {stand_in}.")
        if kind == POLLS and kind in needs and kind not in absent and not has[races.nation]:
            notes.append("No national poll: used the level that the state polls imply.")
    reads_nominees = {"home", "home_change", "first_term"} & {b.name for b in inputs.blocks}
    if reads_nominees and panel.campaigns[position].table("nominees").empty:
        notes.append("No nominees (nominees.csv): no home states, and no president running.")
    if units == "states" and np.isnan(panel.eligible[position]).all():
        notes.append("No eligible voters (voters.csv): the last election's votes weigh the states.")
    return notes
