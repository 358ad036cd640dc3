"""Sort races into groups, by what was known of them before the result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballotbench.core.states import REGION
from ballotbench.core.text import listed
from ballotbench.leaderboard.entry import Target
from ballotbench.offices.races import Races

CLOSE_LEAD = 3
SAFE_LEAD = 10
"""A race is close or safe by how many points its poll figure is from 50."""
UNKNOWN = "unknown"
"""The group of the races that have no value to be sorted by."""
_MOST_VALUES = 4
"""A feature with more distinct values than this is cut into thirds."""
_REGIONS = ("Northeast", "Midwest", "South", "West")


@dataclass(frozen=True, eq=False)
class Grouping:
    """A way to sort races into groups, which is the same for every entry."""

    name: str
    """What the user asked to group by, such as `region` or the name of a feature."""
    meaning: str
    """A sentence that defines the groups."""
    phrase: str
    """How a sentence refers to some groups, with `{}` for their labels, as in "in {} races"."""
    labels: pd.Series
    """Each race's group as a categorical, indexed by election and unit."""

    def where(self, labels: Sequence[str]) -> str:
        """Refer to these groups in a sentence, as in "in the South and West"."""
        return self.phrase.replace("{}", listed(labels))

    def split(self, targets: Collection[Target]) -> dict[str, set[Target]]:
        """Return these races by group, in the groups' order and without the empty groups."""
        label_of = self.labels.dropna().to_dict()
        groups: dict[str, set[Target]] = {
            label: set() for label in [*self.labels.cat.categories, UNKNOWN]
        }
        for target in targets:
            groups[label_of.get(target, UNKNOWN)].add(target)
        return {label: members for label, members in groups.items() if members}


def by_polled(polled: pd.Series) -> Grouping:
    """Group the races by whether they had a poll, which `polled` gives as 1 or 0."""
    meaning = "A race is polled if it had a poll by the forecast date."
    members = {"polled": polled == 1, "unpolled": polled == 0}
    return Grouping("polled", meaning, "in {} races", _labels(polled, members))


def by_closeness(poll: pd.Series) -> Grouping:
    """Group the races by how close the polls had them.

    Closeness in the result would favour the forecasts that lean towards 50, and closeness in each
    entry's own forecast would give each entry other races.
    """
    lead = (poll - 50).abs()
    meaning = (
        f"The poll figure of a close race was within {CLOSE_LEAD} points of 50, and that of a safe "
        f"race over {SAFE_LEAD} away. An unpolled race goes by its lean and the national poll."
    )
    members = {
        "close": lead <= CLOSE_LEAD,
        "likely": (lead > CLOSE_LEAD) & (lead <= SAFE_LEAD),
        "safe": lead > SAFE_LEAD,
    }
    return Grouping("closeness", meaning, "in {} races", _labels(poll, members))


def by_region(races: Races) -> Grouping:
    """Group the races by the census region of their state."""
    table = races.table.set_index(["election", "unit"])
    regions = table["state"].map(REGION)
    members = {region: regions == region for region in _REGIONS}
    return Grouping("region", "", "in the {}", _labels(regions, members))


def by_era(races: Races) -> Grouping:
    """Group the races by their year: before 2000, until 2015, and since the misses of 2016."""
    years = races.table.set_index(["election", "unit"], drop=False)["election"]
    members = {
        "before 2000": years < 2000,
        "2000-2015": years.between(2000, 2015),
        "since 2016": years >= 2016,
    }
    return Grouping("era", "", "in the years {}", _labels(years, members))


def by_feature(name: str, values: pd.Series) -> Grouping:
    """Group the races by each value of a feature if it has few, and otherwise into thirds."""
    phrase = f"where {name} is {{}}"
    distinct_values = np.unique(values.dropna())
    if len(distinct_values) <= _MOST_VALUES:
        texts = _distinct_texts(distinct_values.tolist())
        members = {
            text: values == value for text, value in zip(texts, distinct_values, strict=True)
        }
        meaning = f"Each group is a value of {name} on the forecast date."
        return Grouping(name, meaning, phrase, _labels(values, members))
    # Each cut is a value that occurs. If most races have the same value, the two cuts are one.
    low, high = values.quantile([1 / 3, 2 / 3], interpolation="lower")
    if high == distinct_values[-1]:
        high = distinct_values[-2]
        low = min(low, high)
    low_text, high_text = _distinct_texts([low, high])
    meaning = (
        f"On the forecast date, {name} was up to {low_text} in the low third of the office's "
        f"races, and over {high_text} in the high third."
    )
    members = {
        "low": values <= low,
        "middle": (values > low) & (values <= high),
        "high": values > high,
    }
    return Grouping(name, meaning, phrase, _labels(values, members))


def _distinct_texts(numbers: Sequence[float]) -> list[str]:
    """Write numbers to four significant digits, or in full if different ones would look alike."""
    texts = [f"{number:z.4g}" for number in numbers]
    return texts if len(set(texts)) == len(set(numbers)) else [str(number) for number in numbers]


def _labels(values: pd.Series, members: dict[str, pd.Series]) -> pd.Series:
    """Return each race's group, given a mask of the `values` for each group, in their order."""
    labels = pd.Series(pd.Categorical([None] * len(values), list(members)), values.index)
    for label, is_member in members.items():
        labels[is_member] = label
    return labels
