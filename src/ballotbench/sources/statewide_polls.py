"""The individual polls of the scored Senate, governor and House races, 1998-2024."""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import Dataset
from ballotbench.data.sponsors import sponsors
from ballotbench.offices.house import district_units
from ballotbench.offices.office import Office
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources.candidates import RACE
from ballotbench.sources.catalog import source
from ballotbench.sources.contests import Contests
from ballotbench.sources.early_senate_polls import early_senate_polls

_LISTS = {
    "senate": ("senate_538_2018_2022.csv", "senate_538_2024.csv"),
    "governor": ("governor_538_2018_2024.csv",),
    "house": ("house_538_2018_2024.csv",),
}
# By office, the function that adds polls from before a campaign's last 61 days, up to 2016.
_EARLY_POLLS = {"senate": early_senate_polls}
_FIRST_POLLED = 1998
# From this election on, FiveThirtyEight's full lists replace its files for rating pollsters.
_FIRST_LISTED = 2018
# Later editions of the pollster ratings go by a firm's id, and not by its name.
_LAST_RATED_BY_NAME = 2018
# From the middle of fieldwork to its end: the median where the lists give both.
_HALF_FIELDWORK = pd.Timedelta(days=1)
# The two nominees' usual sum in the polls that give shares. It turns a margin into shares.
_DECIDED = 90
# How far, in points, two sources' figures for one race's result may differ.
_MARGIN_TOLERANCE = 0.5
_POLL_COLUMNS = ["race_id", "poll_id", "pollster", "pollster_rating_id", "sample_size", "partisan"]


def statewide_polls(data: Dataset) -> pd.DataFrame:
    """Return the Senate or governor polls since 1998 that pit a race's two nominees."""
    office = data.races.office
    return polls_of_nominees(office, Contests(office).nominees)


def polls_of_nominees(office: Office, all_nominees: pd.DataFrame) -> pd.DataFrame:
    """Return the polls that name both of a race's nominees, who have FiveThirtyEight's ids.

    Only the races between a Democrat and a Republican are covered. From 2018 on, FiveThirtyEight
    lists every poll. Earlier polls, here called `unlisted`, are pieced together from its files of
    each campaign's last 21 and 61 days, and for the Senate from other sources too.

    `date` is missing where no release is recorded. `rated_as` is the name or the id under which
    FiveThirtyEight's ratings list the pollster.
    """
    nominees = all_nominees.query(f"scored and election >= {_FIRST_POLLED}")
    races = nominees.drop_duplicates("race_id")[["race_id", "election", "unit"]]
    final_polls = pd.read_csv(source("polls/polls_1998_2022_538_raw.csv"))
    unlisted = pd.concat(
        [_last_21_days(final_polls, nominees), _last_61_days(final_polls, office, all_nominees)]
    )
    unlisted = unlisted.merge(races).query(f"election < {_FIRST_LISTED}")
    # The two files spell a few firms differently.
    unlisted["pollster"] = unlisted.groupby("pollster_rating_id")["pollster"].transform("first")
    if office.name in _EARLY_POLLS:
        unlisted = pd.concat([unlisted, _EARLY_POLLS[office.name](nominees, unlisted)])
    polls = pd.concat([unlisted, _listed_polls(office, nominees).merge(races)], ignore_index=True)
    by_name = polls["election"] <= _LAST_RATED_BY_NAME
    return polls.assign(
        poll_id=polls["poll_id"].astype("str"),
        partisan=sponsors(polls["partisan"]),
        rated_as=polls["pollster"].astype(object).where(by_name, polls["pollster_rating_id"]),
    )


def read_poll_lists(office: Office) -> pd.DataFrame:
    """Read FiveThirtyEight's lists of an office's polls since 2018, with a row for each answer."""
    return pd.concat(pd.read_csv(source(f"polls/{name}")) for name in _LISTS[office.name])


def _listed_polls(office: Office, nominees: pd.DataFrame) -> pd.DataFrame:
    """Read FiveThirtyEight's full lists of polls since 2018, dated by when it entered them.

    The later rounds of a ranked-choice question are left out.
    """
    rows = read_poll_lists(office)
    rows = rows[~rows["ranked_choice_reallocated"] & ~(rows["ranked_choice_round"] > 1)]
    rows = _with_shares(rows, rows, nominees)
    return rows[[*_POLL_COLUMNS, "dem", "rep", "population"]].assign(
        partisan=sponsors(rows["partisan"], rows["sponsor_candidate_party"], rows["internal"]),
        date=pd.to_datetime(rows["created_at"], format="%m/%d/%y %H:%M").dt.normalize(),
        end_date=pd.to_datetime(rows["end_date"], format="%m/%d/%y"),
    )


def _last_21_days(final_polls: pd.DataFrame, nominees: pd.DataFrame) -> pd.DataFrame:
    """Return the polls of both nominees from FiveThirtyEight's file of campaigns' last 21 days.

    That file, `final_polls`, dates a poll by the middle of its fieldwork, so the end is estimated.
    """
    answers = pd.concat(
        final_polls[["race_id", "question_id"]].assign(
            candidate_id=final_polls[f"cand{place}_id"], pct=final_polls[f"cand{place}_pct"]
        )
        for place in (1, 2)
    )
    rows = _with_shares(
        final_polls.rename(columns={"samplesize": "sample_size"}), answers, nominees
    )
    middle = pd.to_datetime(rows["polldate"], format="%m/%d/%Y")
    return rows[[*_POLL_COLUMNS, "dem", "rep"]].assign(end_date=middle + _HALF_FIELDWORK)


def _last_61_days(
    final_polls: pd.DataFrame, office: Office, nominees: pd.DataFrame
) -> pd.DataFrame:
    """Read the polls of campaigns' last 61 days that are not in `final_polls`, of the last 21.

    Their file has a poll's margin, but no shares, year or candidates. So the shares are estimated
    from the margin, and the race is identified by its place and its actual result. The result
    serves for nothing else.
    """
    rows = pd.read_csv(source("polls/margins_538_61days_1998_2022.csv"))
    rows = rows[rows["office_type"].str.lower() == office.name]
    states = rows["state"].map({name: find_unit(name) for name in rows["state"].unique()})
    rows = rows.assign(
        place=district_units(states, rows["district"]) if office.has_districts else states,
        race_id=rows["question_id"].map(final_polls.set_index("question_id")["race_id"]),
    )
    # A question that both files have gives the race of every row with the same place and result.
    rows["race_by_question"] = rows.groupby(["place", "actual_margin"])["race_id"].transform(
        "first"
    )
    rows = rows[rows["race_id"].isna()].drop(columns="race_id")
    # Failing that, the race is the one in that place whose result is nearest.
    margins = _actual_margins(office, nominees)
    rows = pd.merge_asof(
        rows.sort_values("actual_margin", kind="stable"),
        margins.sort_values("actual_margin", kind="stable"),
        on="actual_margin",
        by="place",
        direction="nearest",
        tolerance=_MARGIN_TOLERANCE,
    )
    rows["race_id"] = rows["race_by_question"].fillna(rows["race_id"])
    voting_day = election_days(rows["race_id"].map(margins.set_index("race_id")["election"]))
    return rows[_POLL_COLUMNS].assign(
        dem=(_DECIDED + rows["pred_margin"]) / 2,
        rep=(_DECIDED - rows["pred_margin"]) / 2,
        end_date=voting_day - pd.to_timedelta(rows["days_before_election"], "D") + _HALF_FIELDWORK,
    )


def _actual_margins(office: Office, nominees: pd.DataFrame) -> pd.DataFrame:
    """Return the Democrat's actual lead in each race since 1998, in points of all votes.

    One file of polls gives no year, so a poll's race has to be recognized by this result.
    """
    rows = nominees.query(f"election >= {_FIRST_POLLED}").dropna(subset="race_id")
    lead = 100 * rows["votes"] / rows["total"] * rows["side"].map({"D": 1, "R": -1})
    rows = rows.assign(actual_margin=lead, place=rows["unit" if office.has_districts else "state"])
    races = rows.groupby([*RACE, "race_id", "place"], as_index=False)
    return races["actual_margin"].sum()


def _with_shares(rows: pd.DataFrame, answers: pd.DataFrame, nominees: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each poll question, with the nominees' percentages as `dem` and `rep`.

    `rows` describes the questions, and `answers` has a `pct` for each candidate in each. A question
    that lacks either of the `nominees` is about a match-up that never took place, and is dropped.
    """
    answers = answers.merge(nominees[["race_id", "candidate_id", "side"]])
    shares = answers.pivot(index="question_id", columns="side", values="pct").dropna()
    shares = shares.rename(columns={"D": "dem", "R": "rep"})
    return rows.drop_duplicates("question_id").join(shares, "question_id", "inner")
