"""The Senate: a third of 100 seats every two years, and a vice president who breaks a tie."""

import pandas as pd

from ballotbench.offices.office import Control, Office, Tables, Words
from ballotbench.offices.races import Races
from ballotbench.offices.statewide import FIRST_POLLS, race_table, winners_of

SENATORS = 100
_TERM = 6
_YEAR_OF_CLASS = {"1": 2024, "2": 2020, "3": 2022}
"""A year in which the seats of each class were up."""


def is_special_election(election: int, seat: str) -> bool:
    """Return whether a race for a seat, such as OH-3, is held before the seat's term is over."""
    regular_year = _YEAR_OF_CLASS.get(seat.rpartition("-")[2])
    return regular_year is not None and (election - regular_year) % _TERM != 0


def _races(office: Office, tables: Tables) -> Races:
    """Make the Senate's races, with what is needed to say which party will control it.

    For each election, that is the seats that each party has without a contest (`fixed`), and the
    number that the Democrats need (`majority`). Both are left out unless all 100 seats are
    accounted for.
    """
    calendar, results = tables["races"], tables["results"]
    winners = results[["election", "unit"]].assign(winner=winners_of(results))
    holders = seat_holders(calendar, winners, tables["seat_changes"])
    years = tables["elections"].set_index("election")
    vice_presidents = years["vice_president"].fillna(years["incumbent_party"])

    fixed, majority = {}, {}
    for year, races in calendar.groupby("election"):
        not_up = holders.loc[year].drop(races["seat"], errors="ignore")
        sides = [*not_up, *races["settled"]]
        dem, rep, contested = sides.count("D"), sides.count("R"), races["settled"].isna().sum()
        if dem + rep + contested != SENATORS:
            continue
        fixed[year] = dem, rep
        if year in vice_presidents:
            # The Democrats need one seat more if a tie goes to the Republicans.
            majority[year] = SENATORS // 2 + 1 if vice_presidents[year] == "R" else SENATORS // 2
    given = years["vice_president"].dropna().index
    return Races(race_table(tables), office, majority, FIRST_POLLS, fixed=fixed, ties_settled=given)


def seat_holders(
    calendar: pd.DataFrame, winners: pd.DataFrame, changes: pd.DataFrame
) -> pd.DataFrame:
    """Return, by election and seat, the party that holds the seat on election day.

    The seats that are not up for election count towards control of the Senate. `winners` has each
    race's `winner`, and `changes` the `party` to which a `seat` went between two elections. A seat
    whose last winner is not known has "?".
    """
    won = calendar.merge(winners, "left", ["election", "unit"])
    # A winner takes the seat after the election, which half a year later stands for.
    taken = won.assign(election=won["election"] + 0.5, party=won["winner"].fillna("?"))
    events = pd.concat([taken, changes]).pivot(index="election", columns="seat", values="party")
    years = pd.Index(calendar["election"].unique())
    return events.reindex(events.index.union(years)).ffill().loc[years].set_axis(years)


SENATE = Office(
    "senate",
    Words(
        adjective="Senate",
        all_races="the Senate races",
        places="Senate races",
        aim="control the Senate",
        # "S", "U.S. Senate" or "USSen", but not "State Senate".
        in_cells=r"(?i)^s$|(?<![a-z])(?<!state.)(us)?sen(at|(?![a-z]))",
        in_titles=r"(?i)senat",
    ),
    has_national_vote=False,
    uses_generic_ballot=True,
    lean_from_president=True,
    nominees_by_race=True,
    named_by_state=True,
    has_incumbents=True,
    has_runoffs=True,
    has_january_runoffs=True,
    has_seat_classes=True,
    independents_caucus=True,
    has_midterms=True,
    control=Control.CHAMBER,
    vice_president_breaks_ties=True,
    data_folder="senate",
    make_races=_races,
)
