"""The individual polls, dated by when they became known."""

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.readers.cells.sheet import Hints, Sheet
from ballotbench.readers.cells.units import parse_unit
from ballotbench.readers.cells.values import grade_points
from ballotbench.readers.elections.polls import RELEASE_LAG, parse_polls
from ballotbench.sources.catalog import source
from ballotbench.sources.statewide_polls import statewide_polls

# The day each set of ratings was published, its file, and the columns of name and grade.
_RATINGS = (
    ("2016-08-05", "ratings_2016.csv", "Pollster", "538 Grade"),
    ("2019-11-05", "ratings_2019.csv", "Pollster Rating ID", "538 Grade"),
    ("2024-01-25", "ratings_2024_01.csv", "pollster_rating_id", "numeric_grade"),
)
_NOMINEES_2024 = (
    ("D", "Joe Biden", "2021-01-20"),
    ("D", "Kamala Harris", "2024-07-22"),
    ("R", "Donald Trump", "2021-01-20"),
)
# The files up to 2012 spell a firm in several ways, or name it with its sponsor.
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


def fetched_polls(data: Dataset) -> pd.DataFrame:
    """The `polls` table of the dataset's office, from the fetched source files.

    A poll whose release is not recorded is dated two days after its fieldwork. Its grade is
    from the latest ratings published before its date.
    """
    office = data.races.office.name
    polls = _presidential_polls(data) if office == "president" else statewide_polls(office)
    voting = pd.to_datetime(polls["election"].map(election_day))
    assumed = (polls["end_date"] + RELEASE_LAG).clip(upper=voting)
    polls["date"] = polls["date"].fillna(assumed).clip(lower=polls["end_date"])
    polls["grade"] = _grades(polls)
    return TABLES["polls"].conform(polls[polls["date"] <= voting])


def _presidential_polls(data: Dataset) -> pd.DataFrame:
    early = pd.concat([_polls_2004(), _economist(2008, "mccain"), _economist(2012, "romney")])
    for firm, pattern in _FIRMS.items():
        early["pollster"] = early["pollster"].mask(
            early["pollster"].str.contains(pattern, case=False), firm
        )
    return pd.concat([early, _polls_2016(), _polls_2020(), _polls_2024(data)], ignore_index=True)


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(source(f"polls/{name}"), encoding="utf-8-sig")


def _polls_2004() -> pd.DataFrame:
    """State polls from electoral-vote.com. Four, dated day 00 of a month, cannot be placed."""
    rows = _read("polls_2004_electoral_vote.csv")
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


def _economist(election: int, republican: str) -> pd.DataFrame:
    rows = _read(f"polls_{election}_economist.csv")
    end = pd.to_datetime(rows["end.date"], format="%m/%d/%y")
    # The 2008 file ends with polls of 2006-2007 that are all dated 2008. They run backwards in
    # time, so the first to fall after the election marks where they start.
    misdated = (end > pd.Timestamp(election_day(election))).cummax()
    second_district = r"\s*\(2nd CD Only\)"
    unit = rows["state"].replace("--", NATION)
    unit = unit.mask(rows["pollster"].str.contains(second_district), unit + "-2")
    # Every row of 2008 says registered voters, whoever was asked.
    stated = rows["population"].nunique() > 1
    populations = {"Likely Voters": "lv", "Registered Voters": "rv"}
    return pd.DataFrame(
        {
            "election": election,
            "unit": unit.map(parse_unit),
            "end_date": end,
            "dem": rows["obama"],
            "rep": rows[republican],
            "pollster": rows["pollster"].str.replace(rf"{second_district}|\[.*", "", regex=True),
            "sample_size": rows["number.of.observations"],
            "population": rows["population"].map(populations) if stated else None,
        }
    )[~misdated]


def _polls_2016() -> pd.DataFrame:
    rows = _read("polls_2016_538.csv")
    rows = rows[rows["type"] == "polls-only"]  # Each poll is listed once for each of three models.
    return _fivethirtyeight(rows, 2016).assign(
        date=pd.to_datetime(rows["createddate"], format="%m/%d/%y"),
        dem=rows["rawpoll_clinton"],
        rep=rows["rawpoll_trump"],
        rated_as=rows["pollster"],
    )


def _polls_2020() -> pd.DataFrame:
    """The final list has no release dates, so they come from a listing of 21 October."""
    rows = _read("polls_2020_538_model.csv")
    shares = rows.pivot(index="question_id", columns="candidate_name", values="pct")
    rows = rows.drop_duplicates("question_id")
    listing = _read("polls_2020_538_asof_1021.csv")
    listed = pd.to_datetime(listing["created_at"], format="%m/%d/%y %H:%M").dt.normalize()
    polls = _fivethirtyeight(rows, 2020)
    # A poll that the listing lacks was not out yet, however early its fieldwork.
    unlisted = polls["end_date"] + RELEASE_LAG <= listed.max()
    released = rows["poll_id"].map(listed.groupby(listing["poll_id"]).max())
    return polls.assign(
        date=released.mask(released.isna() & unlisted, listed.max() + pd.Timedelta(days=1)),
        dem=rows["question_id"].map(shares["Joseph R. Biden Jr."]),
        rep=rows["question_id"].map(shares["Donald Trump"]),
        rated_as=rows["pollster"].map(_rating_ids(listing)),
    )


def _fivethirtyeight(rows: pd.DataFrame, election: int) -> pd.DataFrame:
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
    rows = pd.read_parquet(source("polls/polls_2024_538.parquet")).astype({"poll_id": "int64"})
    nominees = pd.DataFrame(_NOMINEES_2024, columns=["party", "name", "date"])
    nominees = nominees.astype({"date": "datetime64[s]"}).assign(election=2024, office="president")
    # What is set aside here is the same on every run, and the manual lists it.
    nominees = nominees.assign(home=None, incumbent=False)
    known = data.replace(nominees=nominees, results=data["results"][:0])
    polls = parse_polls(Sheet("polls_2024_538.parquet", rows, known, Hints(day_first=False)))
    return polls.assign(rated_as=rows["pollster_rating_id"])


def _rating_ids(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("pollster")["pollster_rating_id"].first()


def _grades(polls: pd.DataFrame) -> pd.Series:
    """The grades in the poll files are as of their download, so these replace them."""
    grades = pd.Series(float("nan"), index=polls.index)
    for published, name, key, column in _RATINGS:
        rated = (
            _read(name)
            .drop_duplicates(key)
            .set_index(key)[column]
            .map(grade_points, na_action="ignore")
            .astype(float)
        )
        found = polls["rated_as"].map(rated.to_dict())
        grades = found.where(polls["date"] > published).fillna(grades)
    return grades
