"""The rows of a `polls` table as arrays, which the aggregator can cut quickly at any day.

Each row is called a question, since one poll may report several results: one for likely voters
and one for registered voters, say.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.data.sponsors import sponsors
from ballotbench.data.tables import TABLES
from ballotbench.features.aggregator.remembering import remembered

USUAL_SAMPLE_SIZE = 600
"""The sample size assumed for a poll that does not state one."""
_NON_SAMPLING_SD = 1.5
"""The error of a poll that no sample size removes, in points of the two-party share."""
_UNRATED_GRADE = 1.0
"""The grade, from 0 to 3, assumed for a pollster that has none."""
_BOUNCE_FADE_DAYS = 14
"""In this many days, a convention bounce fades to 1/e of its size."""


class Population(IntEnum):
    """Whom a question was put to. A lower number is closer to the people who will vote."""

    LIKELY_VOTERS = 0
    REGISTERED_VOTERS = 1
    ADULTS = 2
    UNSTATED = 3


_POPULATION_BY_INITIAL = {
    "l": Population.LIKELY_VOTERS,
    "r": Population.REGISTERED_VOTERS,
    "v": Population.REGISTERED_VOTERS,
    "a": Population.ADULTS,
}


@dataclass(frozen=True, eq=False)
class Questions:
    """Poll questions in order of release. Every array has one entry for each question.

    Units, pollsters, series and polls are numbered from 0 in the order in which they first
    appear, so a later poll changes no number of an earlier one.

    Attributes:
        release_day: The day on which the poll was published, as `day_numbers` counts days.
        end_day: The last day of its fieldwork.
        unit: The number of the state, district or nation that was polled.
        pollster: The number of the pollster.
        has_pollster: Whether the pollster is named.
        series: The number shared by one pollster's questions in one unit.
        series_week: The number shared by a series' questions whose fieldwork ended in one week.
        poll: The number shared by the questions of one poll.
        population: Whom the question was put to, as a `Population`.
        sample_size: How many people answered.
        grade: The pollster's grade, from 0 to 3.
        is_partisan: Whether the poll is marked as partisan or internal.
        sponsor: 1 if it was taken for the Democrats, -1 if for the Republicans, and otherwise 0.
        lead: The Democratic share of the two-party figure less 50, in points.
    """

    release_day: Array
    end_day: Array
    unit: Array
    pollster: Array
    has_pollster: Array
    series: Array
    series_week: Array
    poll: Array
    population: Array
    sample_size: Array
    grade: Array
    is_partisan: Array
    sponsor: Array
    lead: Array

    def __len__(self) -> int:
        return len(self.lead)

    def select(self, rows: Array | slice) -> Self:
        """Return the questions that a mask or a slice picks."""
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def released_by(self, day: int) -> Self:
        """Return the questions that were published on or before a day."""
        return self.select(slice(np.searchsorted(self.release_day, day, side="right")))


def poll_variance(sample_size: Array | int) -> Array:
    """Return the variance of a poll's two-party share, from sampling and from all other causes."""
    # The sampling variance of a share near 50% is 50^2 / n, in points squared.
    return np.asarray(50**2 / sample_size + _NON_SAMPLING_SD**2)


def day_numbers(dates: Any) -> Array:
    """Return dates as whole days since 1970-01-01, so that they subtract as plain integers."""
    return np.asarray(pd.DatetimeIndex(dates), "datetime64[D]").astype("int64")


@remembered(most=4)
def read_questions(polls: pd.DataFrame) -> tuple[Questions, list[str]]:
    """Convert one election's polls to arrays, and list the unit code for each unit number.

    A question is one row of the table, since a poll may report several results. The rows are
    numbered by poll and by series (one pollster's questions in one unit), so that an average can
    count each poll once and limit the weight of one pollster.
    """
    rows = _tidy_rows(polls)
    has_pollster = rows["pollster"] != ""
    # Without a pollster, only a shared poll_id shows that two rows belong together. A row with
    # neither is a series of its own.
    is_anonymous = ~has_pollster & (rows["poll_id"] == "")
    rows = rows.assign(
        id_without_pollster=rows["poll_id"].mask(has_pollster, ""),
        anonymous_row=np.where(is_anonymous, rows.index, -1),
        end_week=rows["end_day"] // 7,
    )
    series_key = ["unit", "pollster", "id_without_pollster", "anonymous_row"]

    def group_numbers(key: list[str]) -> Array:
        """Number the groups as `groupby(key, sort=False).ngroup()` does, several times faster."""
        numbers: dict[tuple[Any, ...], int] = {}
        groups = zip(*(rows[name].tolist() for name in key), strict=True)
        return np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.int64)

    questions = Questions(
        release_day=rows["release_day"].to_numpy(),
        end_day=rows["end_day"].to_numpy(),
        unit=group_numbers(["unit"]),
        pollster=group_numbers(["pollster"]),
        has_pollster=has_pollster.to_numpy(),
        series=group_numbers(series_key),
        series_week=group_numbers([*series_key, "end_week"]),
        poll=group_numbers([*series_key, "end_day", "poll_id"]),
        population=rows["population"].to_numpy(),
        sample_size=rows["sample_size"].to_numpy(),
        grade=rows["grade"].to_numpy(),
        is_partisan=rows["is_partisan"].to_numpy(),
        sponsor=rows["sponsor"].to_numpy(),
        lead=rows["lead"].to_numpy(),
    )
    return questions, list(rows["unit"].unique())


def _tidy_rows(polls: pd.DataFrame) -> pd.DataFrame:
    """Return the polls with defaults in their blank cells, sorted by release day.

    Every other column breaks ties, so that the order of a file's rows cannot change an average,
    not even by rounding.
    """
    polls = TABLES["polls"].typed(polls.assign(election=0))
    lead = 50 * (polls["dem"] - polls["rep"]) / (polls["dem"] + polls["rep"])
    if lead.isna().any():
        poll = polls[lead.isna()].iloc[0]
        raise UserError(
            f"The {poll['unit']} poll of {poll['date']:%Y-%m-%d} gives neither party a share. "
            "Fill in dem and rep, or remove the row."
        )
    population = polls["population"].str.strip().str[:1].str.lower().map(_POPULATION_BY_INITIAL)
    sponsor = sponsors(polls["partisan"])
    rows = pd.DataFrame(
        {
            "release_day": day_numbers(polls["date"]),
            "end_day": day_numbers(polls[["date", "end_date"]].min(axis=1)),
            "unit": polls["unit"],
            "pollster": polls["pollster"].fillna("").str.strip().str.lower(),
            "poll_id": polls["poll_id"].fillna(""),
            "population": population.fillna(Population.UNSTATED).astype(int),
            "sample_size": polls["sample_size"].fillna(USUAL_SAMPLE_SIZE).clip(lower=1),
            "grade": polls["grade"].fillna(_UNRATED_GRADE),
            # Sorting on the lead's size before its sign treats the two parties alike.
            "size_of_lead": lead.abs(),
            "lead": lead,
            "is_partisan": sponsor.notna(),
            "sponsor": np.select([sponsor == "D", sponsor == "R"], [1, -1], 0),
        }
    )
    return rows.sort_values(list(rows), ignore_index=True)


def remove_bounces(questions: Questions, conventions: pd.DataFrame, bounce: float) -> Questions:
    """Return the questions with each party's convention bounce taken out of their leads.

    A poll that ends t >= 0 days after a convention is taken to flatter that party by
    bounce * exp(-t / `_BOUNCE_FADE_DAYS`) points.
    """
    # Shape: questions by conventions.
    days_after = questions.end_day[:, None] - day_numbers(conventions["date"])
    strength = np.where(days_after >= 0, np.exp(-np.abs(days_after) / _BOUNCE_FADE_DAYS), 0)
    party_sign = np.where(conventions["party"].str.upper().str.startswith("D"), 1, -1)
    net_democratic_strength = (party_sign * strength).sum(axis=1)
    return replace(questions, lead=questions.lead - bounce * net_democratic_strength)
