"""What a live forecast rests on, and what it lacks, in words."""

import numpy as np

from ballotbench.backtesting.folds import Inputs
from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed
from ballotbench.data.dataset import Dataset
from ballotbench.features.campaign import Campaign
from ballotbench.features.polling import POLLS, PRICES, since_nomination
from ballotbench.features.seats import RUNS_AGAIN, unnamed
from ballotbench.forecasts.seats import Seats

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
    place = "state" if campaign.races.national else "race"
    sizes = rows.get("sample_size")
    people = f" of {sizes.sum():,.0f} people" if sizes is not None and sizes.notna().all() else ""
    return (
        f"Evidence: {counted(len(rows), _KINDS[name])}{people} "
        f"({rows['unit'].eq(NATION).sum():,} national, {counted(states, place)} covered). "
        f"The newest is {counted(int(age.min()), 'day')} old, and the median {np.median(age):.0f}."
    )


def chamber(data: Dataset, election: int, seats: Seats) -> list[str]:
    """How the seats are counted, where that is not one for each race that is scored."""
    races, notes = data.races, []
    calendar = data["races"]
    calendar = calendar[calendar["election"] == election]
    if others := calendar["unit"][~calendar["scored"] & calendar["settled"].isna()].tolist():
        notes.append(f"Not a Democrat against a Republican, but counted: {listed(others)}.")
    for party, units in calendar.groupby("settled")["unit"]:
        notes.append(
            f"Only a {'Democrat' if party == 'D' else 'Republican'} can win {listed([*units])}."
        )
    if races.office.name == "senate" and not seats.needed:
        lacking = [year for year in races.elections if max(data.elections) < year < election]
        years = races.span(lacking or [races.after(election, -1)])
        notes.append(
            f"No chance of control: it needs every winner of {years}. "
            "Give them in senate/results.csv, in the folder that data.dir names."
        )
    return notes


def _unnamed(inputs: Inputs, position: int) -> list[str]:
    panel = inputs.panel
    units = list(panel.races.units[unnamed(panel.campaigns[position]) & panel.voting[position]])
    if not units or not {"incumbency", "poll"} & {block.name for block in inputs.blocks}:
        return []
    return [
        f"No nominees (nominees.csv) in {counted(len(units), 'race')} ({listed(units, 12)}): "
        f"the last winner has a {RUNS_AGAIN:.0%} chance of running."
    ]


def missing(inputs: Inputs, election: int, units: str) -> list[str]:
    panel, races = inputs.panel, inputs.panel.races
    position = panel.years.tolist().index(election)
    needs = {block.needs for block in inputs.blocks}
    absent: dict[str, list[str]] = {}
    for block in inputs.blocks:
        if block.lacking[position].any() and block.name != "generic_age":
            absent.setdefault(block.needs, []).append(block.name)
    notes = [f"No {need}: forecast without {', '.join(names)}." for need, names in absent.items()]
    # A model that weighs each poll itself needs no stand-in for those that it lacks.
    needs -= {POLLS} if "poll_readings" in {block.name for block in inputs.blocks} else set()
    for kind, flag, stand_in in (
        (
            POLLS,
            "polled",
            "the national level plus their lean" + " and incumbency" * (not races.national),
        ),
        (PRICES, "priced", "their polls"),
    ):
        if kind not in needs or kind in absent:
            continue
        has = panel.block(flag).values[position, :, 0]
        without = list(races.units[races.group("states") & panel.voting[position] & (has == 0)])
        if without and units == "states":
            named = f" ({' '.join(without)})" if len(without) <= 12 else ""
            place = "state" if races.national else "race"
            notes.append(f"{counted(len(without), place)} not {flag}{named}: used {stand_in}.")
        if kind == POLLS and not has[races.nation]:
            notes.append("No national poll: used the level that the state polls imply.")
    if not races.national:
        return notes + _unnamed(inputs, position)
    reads_nominees = {"home", "home_change", "first_term"} & {b.name for b in inputs.blocks}
    if reads_nominees and panel.campaigns[position].table("nominees").empty:
        notes.append("No nominees (nominees.csv): no home states, and no president running.")
    if units == "states" and np.isnan(panel.eligible[position]).all():
        notes.append("No eligible voters (voters.csv): the last election's votes weigh the states.")
    return notes
