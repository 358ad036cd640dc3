"""Each Senate and governor race that was held: its unit, its nominees and its winner."""

import pandas as pd

from ballotbench.offices import find_office
from ballotbench.offices.office import Office
from ballotbench.sources.candidates import RACE, candidates


class Contests:
    """An office's past races, those of odd years and other days included.

    Attributes:
        races: By seat, election and special, in order of date. `november` marks the races of
            the regular day in even years; `winner` is the side that took the seat in the end.
        first_round: The candidates of each race's first round, by votes, with the race's columns.
    """

    def __init__(self, office: Office | str) -> None:
        self.office = find_office(office)
        rows = _without_repeats(candidates(self.office))
        round_dates = rows.groupby(RACE)["date"]
        first_round = rows[rows["date"] == round_dates.transform("min")]
        last_round = rows[rows["date"] == round_dates.transform("max")]
        self.races = _races(first_round, last_round, self.office)
        self.first_round = first_round.merge(self.races[[*RACE, "unit", "scored", "november"]])

    @property
    def nominees(self) -> pd.DataFrame:
        """The leading candidate of each side in each November race."""
        in_november = self.first_round[self.first_round["november"]]
        return in_november.dropna(subset="side").drop_duplicates([*RACE, "side"])


def _races(first_round: pd.DataFrame, last_round: pd.DataFrame, office: Office) -> pd.DataFrame:
    """Make a row for each race from the candidates of its first and last rounds.

    Both tables are in order of votes, so a race's first row is its leader. The winner is the leader
    of the last round, which may be a run-off. A race is `scored`, so that forecasts of it are
    judged, if its first round was a general election with a Democrat and a Republican as the top
    two. Only then does a two-party share describe the contest.
    """
    races = first_round.drop_duplicates(RACE).set_index(RACE)[["state", "date", "stage", "total"]]
    major_parties_in_top_two = first_round.groupby(RACE).head(2).groupby(RACE)["party"].nunique()
    winners = last_round.drop_duplicates(RACE).set_index(RACE)
    races = races.assign(
        scored=(major_parties_in_top_two == 2) & (races["stage"] == "general"),
        # An independent senator joins a caucus. An independent governor joins nothing.
        winner=winners["side" if office.independents_caucus else "party"],
        winner_person=winners["person"],
        winner_name=winners["name"],
    ).reset_index()
    # Louisiana's first round came before November until 1996.
    on_regular_day = (races["date"].dt.month == 11) | (races["state"] == "LA")
    races["november"] = on_regular_day & (races["election"] % 2 == 0)
    return races.assign(unit=unit_names(races))


def unit_names(races: pd.DataFrame) -> pd.Series:
    """Name each race by its postal code, or as `GA-special` if it is a special beside another."""
    is_second_race = races["special"] & races.duplicated(["election", "state"], keep=False)
    return races["state"].mask(is_second_race, races["state"] + "-special")


def _without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the special elections for a term's last weeks, which repeat the regular race's ballot.

    One is known by having the same leading candidate as another race in its state on that day.
    """
    leaders = rows.drop_duplicates(RACE)
    repeats = leaders[
        leaders["special"] & leaders.duplicated(["state", "date", "name"], keep=False)
    ]
    return rows[~rows.set_index(RACE).index.isin(repeats.set_index(RACE).index)]
