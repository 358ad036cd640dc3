"""The races for the Senate and for governor: each is one seat, and a whole state votes."""

import pandas as pd

from ballotbench.core.races import Races

OFFICES = ("president", "senate", "governor")
SENATORS = 100
_FIRST_POLLS = 1998


def statewide_races(
    office: str,
    calendar: pd.DataFrame,
    winners: pd.DataFrame,
    changes: pd.DataFrame,
    vice_presidents: pd.Series,
) -> Races:
    """The races of a `calendar`. One that is `settled` is no contest, and counts for its party.

    `winners` has each race's `winner`, and `changes` the `party` to which a `seat` went between
    elections. `vice_presidents` gives by year the party that breaks a tie.
    """
    settled = calendar["settled"].notna()
    table = calendar.assign(
        state=calendar["unit"].str[:2], seats=(~settled).astype(int)
    ).sort_values("unit", kind="stable")
    if office == "governor":
        return Races(table, office, None, _FIRST_POLLS, national=False, seat_word="governorships")
    holders = seat_holders(calendar, winners, changes)
    fixed, majority = {}, {}
    for year, races in calendar.groupby("election"):
        sides = [*holders.loc[year].drop(races["seat"], errors="ignore"), *races["settled"]]
        dem, rep = sides.count("D"), sides.count("R")
        if dem + rep + races["settled"].isna().sum() == SENATORS:
            fixed[year] = dem, rep
            if year in vice_presidents:
                majority[year] = SENATORS // 2 + (vice_presidents[year] == "R")
    return Races(
        table, office, majority, _FIRST_POLLS, national=False, seat_word="seats", fixed=fixed
    )


def seat_holders(
    calendar: pd.DataFrame, winners: pd.DataFrame, changes: pd.DataFrame
) -> pd.DataFrame:
    """By election and seat, the party that holds it on election day; "?" if none is known."""
    won = calendar.merge(winners, "left", ["election", "unit"])
    after = won.assign(election=won["election"] + 0.5, party=won["winner"].fillna("?"))
    events = pd.concat([after, changes]).pivot(index="election", columns="seat", values="party")
    years = pd.Index(calendar["election"].unique())
    return events.reindex(events.index.union(years)).ffill().loc[years].set_axis(years)
