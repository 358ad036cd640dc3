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
    """The Democratic and Republican shares of the two-party figure on each campaign day."""
    rows = on_campaign_days(published_averages())
    # Biden's last figure says nothing of Harris.
    rows = rows[(rows["date"] <= BIDEN_WITHDREW) | (rows["updated"] > BIDEN_WITHDREW)]
    return _two_party(rows).assign(age=(rows["date"] - rows["updated"]).dt.days)


def presidential_pools(polls: pd.DataFrame) -> pd.DataFrame:
    """The pools of each election, with Biden's polls apart from Harris's."""
    of_biden = (polls["election"] == 2024) & (polls["date"] <= BIDEN_WITHDREW)
    return pd.concat([poll_pools(polls[of_biden], BIDEN_WITHDREW), poll_pools(polls[~of_biden])])


def poll_pools(polls: pd.DataFrame, until: pd.Timestamp = pd.Timestamp.max) -> pd.DataFrame:
    """Individual polls, pooled by unit and by the week of their release."""
    pools = []
    for election, rows in polls.groupby("election"):
        days = dates_before(election, CAMPAIGN_DAYS)
        pools.append(pool_polls(rows, election, days[days <= until], Averaging()))
    return pd.concat(pools).round(_DECIMALS)


def own_averages(polls: pd.DataFrame) -> pd.DataFrame:
    """Our average of the polls known on each campaign day, where nobody published one."""
    return pd.concat(
        average_polls(rows, dates_before(year, CAMPAIGN_DAYS), Averaging()).assign(election=year)
        for year, rows in polls.groupby("election")
    ).round(_DECIMALS)


def generic_ballot() -> pd.DataFrame:
    """FiveThirtyEight's average of the national House polls, two-party, on each campaign day."""
    early = pd.read_csv(source("polls/generic_avg_538_1995_2016.csv"), parse_dates=["modeldate"])
    early = early.set_index("modeldate")[["dem_estimate", "rep_estimate"]]
    late = pd.read_csv(source("polls/generic_avg_538_2017_2024.csv"), parse_dates=["date"])
    late = late.pivot(index="date", columns="candidate", values="pct_estimate")
    series = early, late[["Democrats", "Republicans"]]
    rows = pd.concat(part.set_axis(["dem", "rep"], axis=1) for part in series)
    # It starts with the races' polls, or a model would train on a cycle of nothing but stand-ins.
    rows = rows.reset_index(names="date").query("date >= '1997'")
    year = rows["date"].dt.year
    return _two_party(on_campaign_days(rows.assign(election=year + year % 2, unit=NATION)))


def _two_party(rows: pd.DataFrame) -> pd.DataFrame:
    dem = (100 * rows["dem"] / (rows["dem"] + rows["rep"])).round(2)
    return rows.assign(dem=dem, rep=(100 - dem).round(2))


def published_averages() -> pd.DataFrame:
    """Both nominees' shares of all respondents, on each day that the source gives a figure."""
    # A few state rows have no partner, so each party is carried forward alone.
    states = _states_to_2016().groupby(["election", "unit"]).ffill()
    return pd.concat([states, _nation_to_2016(), _of_2020(), _of_2024()]).dropna().reset_index()


def _states_to_2016() -> pd.DataFrame:
    rows = pd.read_csv(source("polls/avg_state_1972_2016.csv"), parse_dates=["poll_date"])
    sides = rows["party"].map({"democrat": "dem", "republican": "rep"})
    return _paired(rows[["year", "state", "poll_date", "avg_poll"]], sides)


def _nation_to_2016() -> pd.DataFrame:
    rows = pd.read_csv(source("polls/avg_national_1968_2024_daily.csv"), parse_dates=["poll_date"])
    # A row without a date cannot be placed before any forecast.
    rows = rows[rows["year"] <= 2016].dropna(subset="poll_date")
    sides = rows["party"].map({"DEM": "dem", "REP": "rep"})
    return _paired(rows[["year", "state", "poll_date", "poll_support"]], sides)


def _of_2020() -> pd.DataFrame:
    rows = pd.read_csv(
        source("polls/avg_2020.csv"), parse_dates=["modeldate"], date_format="%m/%d/%Y"
    )
    sides = rows["candidate_name"].map({"Joseph R. Biden Jr.": "dem", "Donald Trump": "rep"})
    return _paired(rows[["cycle", "state", "modeldate", "pct_trend_adjusted"]], sides)


def _of_2024() -> pd.DataFrame:
    rows = pd.read_csv(source("polls/avg_2020_2024.csv"), parse_dates=["date"])
    rows = rows[rows["cycle"] == 2024]
    democrat = (rows["date"] <= BIDEN_WITHDREW).map({True: "Biden", False: "Harris"})
    sides = rows["candidate"].map({"Trump": "rep"}).mask(rows["candidate"] == democrat, "dem")
    return _paired(rows[["cycle", "state", "date", "pct_estimate"]], sides)


def _paired(rows: pd.DataFrame, sides: pd.Series) -> pd.DataFrame:
    """Columns of election, place, date and share as `dem` and `rep`, without other candidates."""
    rows = rows.set_axis([*_KEY, "share"], axis=1).assign(side=sides).dropna(subset="side")
    rows["unit"] = rows["unit"].map({name: parse_unit(name) for name in rows["unit"].unique()})
    return rows.pivot(index=_KEY, columns="side", values="share").sort_index()
