"""Each Senate and governor race that was held: its unit, its nominees and its winner."""

import pandas as pd

from ballotbench.sources.candidates import RACE, candidates


class Contests:
    """An office's past races, those of odd years and other days included.

    Attributes:
        races: By seat, election and special, in order of date. `november` marks the races of
            the regular day in even years; `winner` is the side that took the seat in the end.
        field: The candidates of each race's first round, by votes, with the race's columns.
    """

    def __init__(self, office: str) -> None:
        self.office = office
        rows = _without_repeats(candidates(office))
        dates = rows.groupby(RACE)["date"]
        field = rows[rows["date"] == dates.transform("min")]
        winners = rows[rows["date"] == dates.transform("max")].drop_duplicates(RACE).set_index(RACE)
        races = field.drop_duplicates(RACE).set_index(RACE)[["state", "date", "stage", "total"]]
        top_two = field.groupby(RACE).head(2).groupby(RACE)["party"].nunique()
        races = races.assign(
            scored=(top_two == 2) & (races["stage"] == "general"),
            # An independent senator joins a caucus. An independent governor joins nothing.
            winner=winners["side" if office == "senate" else "party"],
            winner_person=winners["person"],
            winner_name=winners["name"],
        ).reset_index()
        # Louisiana's first round came before November until 1996.
        on_the_day = (races["date"].dt.month == 11) | (races["state"] == "LA")
        races["november"] = on_the_day & (races["election"] % 2 == 0)
        self.races = races.assign(unit=units(races))
        self.field = field.merge(self.races[[*RACE, "unit", "scored", "november"]])

    @property
    def nominees(self) -> pd.DataFrame:
        """The leading candidate of each side in each November race."""
        field = self.field[self.field["november"]]
        return field.dropna(subset="side").drop_duplicates([*RACE, "side"])


def units(races: pd.DataFrame) -> pd.Series:
    """The postal code, or `GA-special` for a special election beside another race."""
    second = races["special"] & races.duplicated(["election", "state"], keep=False)
    return races["state"].mask(second, races["state"] + "-special")


def _without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the specials for a term's last weeks, which repeat the regular race's ballot."""
    leaders = rows.drop_duplicates(RACE)
    repeats = leaders[
        leaders["special"] & leaders.duplicated(["state", "date", "name"], keep=False)
    ]
    return rows[~rows.set_index(RACE).index.isin(repeats.set_index(RACE).index)]
