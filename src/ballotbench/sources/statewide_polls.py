"""The individual polls of the scored Senate and governor races, 1998-2024."""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources.candidates import RACE
from ballotbench.sources.catalog import source
from ballotbench.sources.contests import Contests
from ballotbench.sources.early_senate_polls import early_senate_polls

_LISTS = {
    "senate": ("senate_538_2018_2022.csv", "senate_538_2024.csv"),
    "governor": ("governor_538_2018_2024.csv",),
}
_FIRST_POLLED, _FIRST_LISTED = 1998, 2018
_LAST_RATED_BY_NAME = 2018
# From the middle of fieldwork to its end: the median where the lists give both.
_HALF_FIELDWORK = pd.Timedelta(days=1)
# The two nominees' usual sum in the polls that give shares. It turns a margin into shares.
_DECIDED = 90
_SAME_MARGIN = 0.5
_POLL = ["race_id", "poll_id", "pollster", "pollster_rating_id", "sample_size"]


def statewide_polls(office: str) -> pd.DataFrame:
    """Each question that names both nominees. `date` is missing where no release is recorded."""
    contests = Contests(office)
    nominees = contests.nominees.query(f"scored and election >= {_FIRST_POLLED}")
    races = nominees.drop_duplicates("race_id")[["race_id", "election", "unit"]]
    final = pd.read_csv(source("polls/polls_1998_2022_538_raw.csv"))
    early = pd.concat([_last_21_days(final, nominees), _last_61_days(final, contests)])
    early = early.merge(races).query(f"election < {_FIRST_LISTED}")
    # The two files spell a few firms differently.
    early["pollster"] = early.groupby("pollster_rating_id")["pollster"].transform("first")
    if office == "senate":
        early = pd.concat([early, early_senate_polls(nominees, early)])
    polls = pd.concat([early, _listed(office, nominees).merge(races)], ignore_index=True)
    by_name = polls["election"] <= _LAST_RATED_BY_NAME
    return polls.assign(
        poll_id=polls["poll_id"].astype("str"),
        rated_as=polls["pollster"].astype(object).where(by_name, polls["pollster_rating_id"]),
    )


def _listed(office: str, nominees: pd.DataFrame) -> pd.DataFrame:
    """FiveThirtyEight's lists, dated by entry, without ranked choice's later rounds."""
    rows = pd.concat(pd.read_csv(source(f"polls/{name}")) for name in _LISTS[office])
    rows = rows[~rows["ranked_choice_reallocated"] & ~(rows["ranked_choice_round"] > 1)]
    rows = _with_shares(rows, rows, nominees)
    return rows[[*_POLL, "dem", "rep", "population"]].assign(
        date=pd.to_datetime(rows["created_at"], format="%m/%d/%y %H:%M").dt.normalize(),
        end_date=pd.to_datetime(rows["end_date"], format="%m/%d/%y"),
    )


def _last_21_days(final: pd.DataFrame, nominees: pd.DataFrame) -> pd.DataFrame:
    answers = pd.concat(
        final[["race_id", "question_id"]].assign(
            candidate_id=final[f"cand{place}_id"], pct=final[f"cand{place}_pct"]
        )
        for place in (1, 2)
    )
    rows = _with_shares(final.rename(columns={"samplesize": "sample_size"}), answers, nominees)
    middle = pd.to_datetime(rows["polldate"], format="%m/%d/%Y")
    return rows[[*_POLL, "dem", "rep"]].assign(end_date=middle + _HALF_FIELDWORK)


def _last_61_days(final: pd.DataFrame, contests: Contests) -> pd.DataFrame:
    """The polls that the file of 21 days lacks. They have a margin, and no year or names.

    The rows of one race share its state and its actual margin, which serves only to name it:
    by a question that both files have, or else as the state's race with that result.
    """
    rows = pd.read_csv(source("polls/margins_538_61days_1998_2022.csv"))
    rows = rows[rows["office_type"].str.lower() == contests.office]
    rows = rows.assign(
        state=rows["state"].map({name: find_unit(name) for name in rows["state"].unique()}),
        race_id=rows["question_id"].map(final.set_index("question_id")["race_id"]),
    )
    named = rows.groupby(["state", "actual_margin"])["race_id"].transform("first")
    rows = rows.assign(named=named)[rows["race_id"].isna()].drop(columns="race_id")
    margins = _margins(contests)
    rows = pd.merge_asof(
        rows.sort_values("actual_margin", kind="stable"),
        margins.sort_values("actual_margin", kind="stable"),
        on="actual_margin",
        by="state",
        direction="nearest",
        tolerance=_SAME_MARGIN,
    )
    rows["race_id"] = rows["named"].fillna(rows["race_id"])
    voting = election_days(rows["race_id"].map(margins.set_index("race_id")["election"]))
    return rows[_POLL].assign(
        dem=(_DECIDED + rows["pred_margin"]) / 2,
        rep=(_DECIDED - rows["pred_margin"]) / 2,
        end_date=voting - pd.to_timedelta(rows["days_before_election"], "D") + _HALF_FIELDWORK,
    )


def _margins(contests: Contests) -> pd.DataFrame:
    """The Democrat's lead in points of all votes, in each race that the polls could be of."""
    rows = contests.nominees.query(f"election >= {_FIRST_POLLED}").dropna(subset="race_id")
    lead = 100 * rows["votes"] / rows["total"] * rows["side"].map({"D": 1, "R": -1})
    races = rows.assign(actual_margin=lead).groupby([*RACE, "race_id", "state"], as_index=False)
    return races["actual_margin"].sum()


def _with_shares(rows: pd.DataFrame, answers: pd.DataFrame, nominees: pd.DataFrame) -> pd.DataFrame:
    """One row for each question whose answers include both nominees, with `dem` and `rep`."""
    answers = answers.merge(nominees[["race_id", "candidate_id", "side"]])
    shares = answers.pivot(index="question_id", columns="side", values="pct").dropna()
    shares = shares.rename(columns={"D": "dem", "R": "rep"})
    return rows.drop_duplicates("question_id").join(shares, "question_id", "inner")
