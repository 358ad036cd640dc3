"""The individual polls of an office, dated by when they became known and graded."""

from typing import NamedTuple

import pandas as pd

from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.data.tables import TABLES
from ballotbench.readers.cells.values import grade_points
from ballotbench.readers.elections.polls import RELEASE_LAG
from ballotbench.sources.catalog import source
from ballotbench.sources.house.polls import house_polls
from ballotbench.sources.presidential_polls import presidential_polls
from ballotbench.sources.statewide_polls import statewide_polls


class _PollsterRatings(NamedTuple):
    """One edition of FiveThirtyEight's ratings of pollsters."""

    published: str
    file: str
    pollster_column: str
    grade_column: str


_RATINGS = (
    _PollsterRatings("2016-08-05", "ratings_2016.csv", "Pollster", "538 Grade"),
    _PollsterRatings("2019-11-05", "ratings_2019.csv", "Pollster Rating ID", "538 Grade"),
    _PollsterRatings("2024-01-25", "ratings_2024_01.csv", "pollster_rating_id", "numeric_grade"),
)
_READERS = {
    "president": presidential_polls,
    "senate": statewide_polls,
    "governor": statewide_polls,
    "house": house_polls,
}
"""By office, the function that reads its fetched poll files."""


def fetched_polls(data: Dataset) -> pd.DataFrame:
    """Return the `polls` table of the dataset's office, from the fetched source files.

    A poll whose release is not recorded is dated two days after its fieldwork. Its grade is
    from the latest ratings published before its date. Polls released after the election are
    left out.
    """
    office = data.races.office
    if office.name not in _READERS:
        raise UserError(
            f"There are no polls to fetch for {office}. Leave out data.fetched_polls, and put "
            "your own polls in a data folder."
        )
    polls = _READERS[office.name](data)
    voting_day = pd.to_datetime(polls["election"].map(election_day))
    assumed_release = (polls["end_date"] + RELEASE_LAG).clip(upper=voting_day)
    polls["date"] = polls["date"].fillna(assumed_release).clip(lower=polls["end_date"])
    polls["grade"] = _grades_at_release(polls)
    return TABLES["polls"].conform(polls[polls["date"] <= voting_day])


def _grades_at_release(polls: pd.DataFrame) -> pd.Series:
    """Return each poll's grade in the latest ratings that list its pollster and precede the poll.

    The grades in the poll files are as of their download, so they would leak later elections.
    """
    grades = pd.Series(float("nan"), index=polls.index)
    for edition in _RATINGS:
        ratings = pd.read_csv(source(f"polls/{edition.file}"), encoding="utf-8-sig")
        ratings = ratings.drop_duplicates(edition.pollster_column)
        written_grades = ratings.set_index(edition.pollster_column)[edition.grade_column]
        points = written_grades.map(grade_points, na_action="ignore").astype(float)
        in_edition = polls["rated_as"].map(points.to_dict())
        grades = in_edition.where(polls["date"] > edition.published).fillna(grades)
    return grades
