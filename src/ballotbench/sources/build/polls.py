"""Two-party polling figures from FiveThirtyEight's averages, and from individual polls."""

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.features.aggregator import Averaging, average_polls, pool_polls
from ballotbench.readers.cells.units import parse_unit
from ballotbench.sources.build.days import CAMPAIGN_DAYS, dates_before, on_campaign_days
from ballotbench.sources.catalog import source

BIDEN_WITHDREW = pd.Timestamp("2024-07-21")
_DECIMALS = {"dem": 2, "rep": 2, "precision": 4, "age": 0}
_KEY = ["election", "unit", "date"]


def poll_averages() -> pd.DataFrame:
    """Return FiveThirtyEight's presidential averages on each campaign day, as two-party shares.

    `age` is the days since the average was last updated.
    """
    rows = on_campaign_days(published_averages())
    # Biden's last figure says nothing of Harris.
    rows = rows[(rows["date"] <= BIDEN_WITHDREW) | (rows["updated"] > BIDEN_WITHDREW)]
    return _as_two_party(rows).assign(age=(rows["date"] - rows["updated"]).dt.days)


def presidential_pools(polls: pd.DataFrame, learnt: pd.DataFrame) -> pd.DataFrame:
    """Pool the presidential polls by unit and week, with Biden's of 2024 apart from Harris's."""
    of_biden = (polls["election"] == 2024) & (polls["date"] <= BIDEN_WITHDREW)
    bidens_pools = poll_pools(polls[of_biden], learnt, until=BIDEN_WITHDREW)
    return pd.concat([bidens_pools, poll_pools(polls[~of_biden], learnt)])


def poll_pools(
    polls: pd.DataFrame, learnt: pd.DataFrame | None = None, until: pd.Timestamp = pd.Timestamp.max
) -> pd.DataFrame:
    """Combine the polls of each unit that came out in the same week into one row, a pool.

    Unlike running averages, pools share no poll, so a model can treat them as separate evidence.
    They run up to the last of the `CAMPAIGN_DAYS` that is not after the day `until`. `learnt`
    says how partisan polls are treated, and is by default the bundled table.
    """
    pools = []
    for election, rows in polls.groupby("election"):
        days = dates_before(election, CAMPAIGN_DAYS)
        pools.append(pool_polls(rows, election, days[days <= until], Averaging(), learnt=learnt))
    return pd.concat(pools).round(_DECIMALS)


def averages_of_polls(polls: pd.DataFrame, learnt: pd.DataFrame | None = None) -> pd.DataFrame:
    """Average the polls known on each campaign day, for an office with no published average."""
    averages = []
    for election, rows in polls.groupby("election"):
        days = dates_before(election, CAMPAIGN_DAYS)
        averages.append(
            average_polls(rows, days, Averaging(), learnt=learnt).assign(election=election)
        )
    return pd.concat(averages).round(_DECIMALS)


def generic_ballot() -> pd.DataFrame:
    """Return FiveThirtyEight's average of the generic ballot on each campaign day.

    That poll question asks which party people would vote for in a House election, and so measures
    the national mood. The shares are of the two-party vote.
    """
    early = pd.read_csv(source("polls/generic_avg_538_1995_2016.csv"), parse_dates=["modeldate"])
    early = early.set_index("modeldate")[["dem_estimate", "rep_estimate"]]
    late = pd.read_csv(source("polls/generic_avg_538_2017_2024.csv"), parse_dates=["date"])
    late = late.pivot(index="date", columns="candidate", values="pct_estimate")
    late = late[["Democrats", "Republicans"]]
    rows = pd.concat(part.set_axis(["dem", "rep"], axis=1) for part in (early, late))
    # The races' own polls start with the 1998 cycle. An earlier generic ballot would let a model
    # train on a cycle in which no race was polled.
    rows = rows.reset_index(names="date").query("date >= '1997'")
    year = rows["date"].dt.year
    next_even_year = year + year % 2
    return _as_two_party(on_campaign_days(rows.assign(election=next_even_year, unit=NATION)))


def _as_two_party(rows: pd.DataFrame) -> pd.DataFrame:
    """Rescale `dem` and `rep` so that they add up to 100, to two decimals."""
    dem = (100 * rows["dem"] / (rows["dem"] + rows["rep"])).round(2)
    return rows.assign(dem=dem, rep=(100 - dem).round(2))


def published_averages() -> pd.DataFrame:
    """Return FiveThirtyEight's presidential averages of every day, as shares of all respondents."""
    # On a few days a state has a figure for only one party. The other keeps its last figure.
    states = _states_to_2016().groupby(["election", "unit"]).ffill()
    return (
        pd.concat([states, _nation_to_2016(), _averages_2020(), _averages_2024()])
        .dropna()
        .reset_index()
    )


def _states_to_2016() -> pd.DataFrame:
    """Read the state averages of 1972-2016, as `dem` and `rep` by election, unit and date."""
    rows = pd.read_csv(source("polls/avg_state_1972_2016.csv"), parse_dates=["poll_date"])
    sides = rows["party"].map({"democrat": "dem", "republican": "rep"})
    return _with_side_columns(rows[["year", "state", "poll_date", "avg_poll"]], sides)


def _nation_to_2016() -> pd.DataFrame:
    """Read the national averages of 1968-2016, as `dem` and `rep` by election, unit and date."""
    rows = pd.read_csv(source("polls/avg_national_1968_2024_daily.csv"), parse_dates=["poll_date"])
    # A row without a date cannot be placed before any forecast.
    rows = rows[rows["year"] <= 2016].dropna(subset="poll_date")
    sides = rows["party"].map({"DEM": "dem", "REP": "rep"})
    return _with_side_columns(rows[["year", "state", "poll_date", "poll_support"]], sides)


def _averages_2020() -> pd.DataFrame:
    """Read the averages of 2020, as `dem` and `rep` by election, unit and date."""
    rows = pd.read_csv(
        source("polls/avg_2020.csv"), parse_dates=["modeldate"], date_format="%m/%d/%Y"
    )
    sides = rows["candidate_name"].map({"Joseph R. Biden Jr.": "dem", "Donald Trump": "rep"})
    return _with_side_columns(rows[["cycle", "state", "modeldate", "pct_trend_adjusted"]], sides)


def _averages_2024() -> pd.DataFrame:
    """Read the averages of 2024, in which `dem` is Biden until he withdrew and then Harris."""
    rows = pd.read_csv(source("polls/avg_2020_2024.csv"), parse_dates=["date"])
    rows = rows[rows["cycle"] == 2024]
    democrat = (rows["date"] <= BIDEN_WITHDREW).map({True: "Biden", False: "Harris"})
    sides = rows["candidate"].map({"Trump": "rep"}).mask(rows["candidate"] == democrat, "dem")
    return _with_side_columns(rows[["cycle", "state", "date", "pct_estimate"]], sides)


def _with_side_columns(rows: pd.DataFrame, sides: pd.Series) -> pd.DataFrame:
    """Turn a row for each candidate into `dem` and `rep` columns by election, unit and date.

    The four columns of `rows` are the election, the place, the date and the share. `sides` says
    for each row whether it is `dem` or `rep`, and is missing for other candidates, who are dropped.
    """
    rows = rows.set_axis([*_KEY, "share"], axis=1).assign(side=sides).dropna(subset="side")
    rows["unit"] = rows["unit"].map({name: parse_unit(name) for name in rows["unit"].unique()})
    return rows.pivot(index=_KEY, columns="side", values="share").sort_index()
