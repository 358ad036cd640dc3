"""What each ingredient of the poll average adds. Needs `ballotbench data fetch`."""

from dataclasses import replace

import pandas as pd

from ballotbench.cli.output import echo, print_records
from ballotbench.core.calendar import election_day
from ballotbench.core.states import NATION, STATES
from ballotbench.data.dataset import bundled
from ballotbench.features.aggregator import Averaging, average_polls
from ballotbench.sources.build.days import CAMPAIGN_DAYS
from ballotbench.sources.polls import fetched_polls

PERIODS = {"2004-12": [2004, 2008, 2012], "2016-24": [2016, 2020, 2024]}

PUBLISHED_MARGINS = {2020: 8.4, 2024: 1.2}
HARRIS_FROM = pd.Timestamp("2024-07-22")
# The last days of the Democratic and Republican conventions, model-labelled.
CONVENTIONS = {
    2004: ("07-29", "09-02"),
    2008: ("08-28", "09-04"),
    2012: ("09-06", "08-30"),
    2016: ("07-28", "07-21"),
    2020: ("08-20", "08-27"),
    2024: ("08-22", "07-18"),
}
CHANGES = (
    {"trend": False},
    {"decay": 0},
    {"decay": 0.05},
    {"sample_size": False},
    {"house_effects": False},
    {"likely_voters": False},
    {"one_question": False},
    {"cap": 2},
    {"grade": 0.5},
    {"partisan": False},
)
PLAIN_MEAN = Averaging(
    one_question=False,
    decay=0,
    sample_size=False,
    house_effects=False,
    likely_voters=False,
    trend=False,
    partisan=False,
)


def voting_day(election: int) -> pd.Timestamp:
    return pd.Timestamp(election_day(election))


def averages(polls: pd.DataFrame, settings: Averaging, *, bounce: bool = False) -> pd.Series:
    """The Democratic share by election, unit and date, on every campaign day."""
    frames = []
    for (election, harris), rows in polls.groupby(["election", polls["date"] >= HARRIS_FROM]):
        days = voting_day(election) - pd.to_timedelta(list(CAMPAIGN_DAYS), unit="D")
        dates = pd.to_datetime([f"{election}-{day}" for day in CONVENTIONS[election]])
        conventions = pd.DataFrame({"party": ["D", "R"], "date": dates}) if bounce else None
        average = average_polls(rows, days[(days >= HARRIS_FROM) == harris], settings, conventions)
        frames.append(average.assign(election=election))
    return pd.concat(frames).set_index(["election", "unit", "date"])["dem"]


def rmse(shares: pd.DataFrame) -> pd.DataFrame:
    """Each column's RMSE by election and horizon, over the states that every column covers."""
    shares = shares[shares.index.isin(STATES, level="unit")].dropna()
    errors = shares.sub(
        bundled().outcomes["actual"].reindex(shares.index.droplevel("date")).array, axis=0
    )
    keys = shares.index.to_frame()
    horizon = (keys["election"].map(voting_day) - keys["date"]).dt.days.rename("horizon")
    return (errors**2).groupby([keys["election"], horizon]).mean() ** 0.5


def national_margin(polls: pd.DataFrame, election: int) -> dict[str, object]:
    """The final margin, also scaled to all respondents by the last fortnight's national polls."""
    rows = polls[polls["election"] == election]
    rows = rows[(rows["date"] >= HARRIS_FROM) == (election == 2024)]
    day = voting_day(election)
    nation = average_polls(rows, [day], Averaging()).set_index("unit").loc[NATION]
    late = rows[(rows["unit"] == NATION) & (rows["end_date"] > day - pd.Timedelta(days=14))]
    margin = nation["dem"] - nation["rep"]
    return {
        "election": election,
        "two-party margin": margin,
        "of all respondents": margin * (late["dem"] + late["rep"]).mean() / 100,
        "FiveThirtyEight": PUBLISHED_MARGINS[election],
    }


def main() -> None:
    polls, default = fetched_polls(bundled()), Averaging()
    variants = {"defaults": averages(polls, default)}
    for change in CHANGES:
        name = " ".join(f"{key}={value}".lower() for key, value in change.items())
        variants[name] = averages(polls, replace(default, **change))
    variants["with convention dates"] = averages(polls, default, bounce=True)
    variants["plain mean"] = averages(polls, PLAIN_MEAN)
    variants["bundled averages"] = bundled()["poll_averages"].set_index(
        ["election", "unit", "date"]
    )["dem"]
    # Up to 2016 the bundle sees a poll as its fieldwork ends. This row gets the same head start.
    variants["defaults, dated by fieldwork"] = averages(
        polls.assign(date=polls["end_date"]), default
    )
    scores = rmse(pd.DataFrame(variants))

    columns: dict[str, pd.Series] = {}
    for period, elections in PERIODS.items():
        by_horizon = scores.loc[elections].groupby("horizon").mean()
        columns |= {f"{period}, {days} d": by_horizon.loc[days] for days in (1, 30)}
        columns[f"{period}, weekly"] = scores.loc[elections].groupby("election").mean().mean()
    pair = scores[["defaults", "bundled averages"]]
    by_election = {
        "1 d": pair.xs(1, level="horizon"),
        "30 d": pair.xs(30, level="horizon"),
        "weekly": pair.groupby("election").mean(),
    }
    elections = pd.concat(
        [table.add_suffix(f", {when}") for when, table in by_election.items()], axis=1
    )
    tables = {
        "Mean of each election's state RMSE": pd.DataFrame(columns).reset_index(names="average"),
        "State RMSE by election": elections.reset_index(),
        "Final national margins": pd.DataFrame(
            national_margin(polls, election) for election in PUBLISHED_MARGINS
        ),
    }
    for title, table in tables.items():
        echo(f"\n{title}\n")
        print_records(table.to_dict("records"), "markdown")


if __name__ == "__main__":
    main()
