"""The individual presidential polls of 2004-2024, whose files have a layout for each election."""

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.data.sponsors import marks_in_names, sponsors
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import parse_unit
from ballotbench.readers.elections.polls import RELEASE_LAG, parse_polls
from ballotbench.sources.catalog import source

# What The Economist's files add to a pollster's name, as in "Acme (2nd CD Only)" or "Acme[12]".
_SECOND_DISTRICT = r"\s*\(2nd CD Only\)"
_FOOTNOTE = r"\[.*"
# Each nominee's party, and the day from which polls of that name count.
_NOMINEES_2024 = (
    ("D", "Joe Biden", "2021-01-20"),
    ("D", "Kamala Harris", "2024-07-22"),
    ("R", "Donald Trump", "2021-01-20"),
)
# The files up to 2012 spell a firm in several ways, or name it with its sponsor. These are the
# usual names, each with a pattern that finds its variants, as `^ARG$` finds "ARG".
_FIRMS = {
    "ABC News/Washington Post": r"^ABC News",
    "American Research Group": r"^ARG$|^American Res",
    "CBS News/New York Times": r"^CBS",
    "CNN/Opinion Research": r"^CNN",
    "Democracy Corps": r"^Democracy Corps",
    "EPIC-MRA": r"^EPIC",
    "Fairleigh Dickinson": r"^Fairleigh",
    "Field Poll": r"^Field",
    "Fox News": r"^Fox News|Opinion Dyn",
    "Gallup": r"Gallup",
    "GWU/Battleground": r"^Battleground|^GWU|^Politico/George",
    "Hotline": r"Hotline",
    "IBD/TIPP": r"^IBD|TIPP",
    "Insider Advantage": r"^Insider? ?Advantage",
    "Ipsos": r"Ipsos",
    "Los Angeles Times": r"^LA Times|Los Angeles Times",
    "Marist": r"Marist",
    "Monmouth": r"^Monmouth",
    "NBC/Wall Street Journal": r"^NBC/W",
    "Pew": r"^Pew",
    "Public Policy Polling": r"PPP|^Public Policy(?:$| Polling)",
    "Quinnipiac": r"^Quinnipiac",
    "Rasmussen": r"Rasmussen",
    "Selzer": r"Selzer",
    "Siena": r"^Siena",
    "Suffolk": r"^Suffolk",
    "SurveyUSA": r"^Survey ?USA",
    "YouGov": r"^YouGov",
    "Zogby": r"Zogby|JZ ?Analytics",
}


def presidential_polls(data: Dataset) -> pd.DataFrame:
    """Return the individual polls of every election since 2004, with one name for each firm.

    `date` is missing where no release is recorded. `rated_as` is the name or the id under which
    FiveThirtyEight's ratings list the pollster.
    """
    early = pd.concat(
        [_polls_2004(), _economists_polls(2008, "mccain"), _economists_polls(2012, "romney")]
    )
    for firm, pattern in _FIRMS.items():
        early["pollster"] = early["pollster"].mask(
            early["pollster"].str.contains(pattern, case=False), firm
        )
    return pd.concat([early, _polls_2016(), _polls_2020(), _polls_2024(data)], ignore_index=True)


def _read_poll_file(name: str) -> pd.DataFrame:
    return pd.read_csv(source(f"polls/{name}"), encoding="utf-8-sig")


def _polls_2004() -> pd.DataFrame:
    """Read the state polls of 2004 from electoral-vote.com, less four that are dated day 00."""
    rows = _read_poll_file("polls_2004_electoral_vote.csv")
    rows = rows[~rows["Date"].str.endswith(" 00")]
    return pd.DataFrame(
        {
            "election": 2004,
            "unit": rows["State"].map(parse_unit),
            "end_date": pd.to_datetime(rows["Date"] + " 2004", format="%b %d %Y"),
            "dem": rows["Kerry"],
            "rep": rows["Bush"],
            "pollster": rows["Pollster"],
        }
    )


def _economists_polls(election: int, republican: str) -> pd.DataFrame:
    """Read The Economist's polls of 2008 or 2012. `republican` is the column of that nominee."""
    rows = _read_poll_file(f"polls_{election}_economist.csv")
    end = pd.to_datetime(rows["end.date"], format="%m/%d/%y")
    # The 2008 file ends with polls of 2006-2007 that are all dated 2008. They run backwards in
    # time, so the first to fall after the election marks where they start.
    misdated = (end > pd.Timestamp(election_day(election))).cummax()
    unit = rows["state"].replace("--", NATION)
    unit = unit.mask(rows["pollster"].str.contains(_SECOND_DISTRICT), unit + "-2")
    # Every row of 2008 says registered voters, whoever was asked.
    population_is_known = rows["population"].nunique() > 1
    populations = {"Likely Voters": "lv", "Registered Voters": "rv"}
    return pd.DataFrame(
        {
            "election": election,
            "unit": unit.map(parse_unit),
            "end_date": end,
            "dem": rows["obama"],
            "rep": rows[republican],
            "pollster": rows["pollster"].str.replace(
                f"{_SECOND_DISTRICT}|{_FOOTNOTE}", "", regex=True
            ),
            "sample_size": rows["number.of.observations"],
            "population": rows["population"].map(populations) if population_is_known else None,
            "partisan": sponsors(marks_in_names(rows["pollster"])),
        }
    )[~misdated]


def _polls_2016() -> pd.DataFrame:
    """Read the polls behind FiveThirtyEight's forecast of 2016, dated by when it entered them."""
    rows = _read_poll_file("polls_2016_538.csv")
    rows = rows[rows["type"] == "polls-only"]  # Each poll is listed once for each of three models.
    return _fivethirtyeight_fieldwork(rows, 2016).assign(
        date=pd.to_datetime(rows["createddate"], format="%m/%d/%y"),
        dem=rows["rawpoll_clinton"],
        rep=rows["rawpoll_trump"],
        rated_as=rows["pollster"],
        partisan=sponsors(_marks_of_late_polls(rows["poll_id"])),
    )


def _polls_2020() -> pd.DataFrame:
    """Read the polls behind FiveThirtyEight's forecast of 2020, dated by their release.

    A backtest must not see a poll before it came out, but the final list has no release dates. So
    those come from a copy of FiveThirtyEight's list of polls that was saved on 21 October.
    """
    rows = _read_poll_file("polls_2020_538_model.csv")
    shares = rows.pivot(index="question_id", columns="candidate_name", values="pct")
    rows = rows.drop_duplicates("question_id")
    listing = _read_poll_file("polls_2020_538_asof_1021.csv")
    entered = pd.to_datetime(listing["created_at"], format="%m/%d/%y %H:%M").dt.normalize()
    listing_day = entered.max()
    polls = _fivethirtyeight_fieldwork(rows, 2020)
    released = rows["poll_id"].map(entered.groupby(listing["poll_id"]).max())
    # A poll that the listing lacks was not out yet, however early its fieldwork.
    came_out_late = released.isna() & (polls["end_date"] + RELEASE_LAG <= listing_day)
    listed_marks = rows["poll_id"].map(listing.groupby("poll_id")["partisan"].first())
    return polls.assign(
        partisan=sponsors(listed_marks, _marks_of_late_polls(rows["poll_id"])),
        date=released.mask(came_out_late, listing_day + pd.Timedelta(days=1)),
        dem=rows["question_id"].map(shares["Joseph R. Biden Jr."]),
        rep=rows["question_id"].map(shares["Donald Trump"]),
        rated_as=rows["pollster"].map(listing.groupby("pollster")["pollster_rating_id"].first()),
    )


def _marks_of_late_polls(poll_ids: pd.Series) -> pd.Series:
    """Look up whether polls were partisan, in FiveThirtyEight's file of campaigns' last 61 days.

    The files behind its forecasts of 2016 and 2020 do not say, but they use the same ids.
    """
    late_polls = _read_poll_file("margins_538_61days_1998_2022.csv")
    return poll_ids.map(late_polls.groupby("poll_id")["partisan"].first())


def _fivethirtyeight_fieldwork(rows: pd.DataFrame, election: int) -> pd.DataFrame:
    """Return who polled whom, where and when, from FiveThirtyEight's file of 2016 or 2020."""
    return pd.DataFrame(
        {
            "election": election,
            "unit": rows["state"].map(parse_unit),
            "end_date": pd.to_datetime(rows["enddate"], format="%m/%d/%Y"),
            "pollster": rows["pollster"],
            "sample_size": rows["samplesize"],
            "population": rows["population"],
            "poll_id": rows["poll_id"].astype("str"),
        }
    )


def _polls_2024(data: Dataset) -> pd.DataFrame:
    """Read FiveThirtyEight's polls of 2024 with the same reader as a user's file.

    The reader is told of both Democratic nominees, so that it keeps Biden's polls until he
    withdrew and Harris's afterwards.
    """
    rows = pd.read_parquet(source("polls/polls_2024_538.parquet")).astype({"poll_id": "int64"})
    nominees = pd.DataFrame(_NOMINEES_2024, columns=["party", "name", "date"])
    nominees = nominees.astype({"date": "datetime64[s]"}).assign(election=2024, office="president")
    nominees = nominees.assign(home=None, incumbent=False)
    data_for_reading = data.replace(nominees=nominees, results=data["results"][:0])
    # The reader's notes on the rows that it sets aside never change, and the manual lists them.
    polls = parse_polls(
        Sheet("polls_2024_538.parquet", rows, data_for_reading, Hints(day_first=False))
    )
    return polls.assign(rated_as=rows["pollster_rating_id"])
