"""The governors: one race in a state, and no chamber to control."""

from pathlib import Path

from ballotbench.offices.office import Control, Office, Tables, Words
from ballotbench.offices.races import Races
from ballotbench.offices.statewide import FIRST_POLLS, race_table


def _races(office: Office, tables: Tables) -> Races:
    return Races(race_table(tables), office, backtested_from=FIRST_POLLS)


GOVERNOR = Office(
    "governor",
    Words(
        adjective="governor",
        all_races="the races for governor",
        places="races for governor",
        seats="governorships",
        # "G", "Governor" or "Gubernatorial", but not "Lt. Governor".
        in_cells=r"(?i)^g$|(?<!lieutenant.)(?<!lt.)(?<!lt\..)gov|gubernat",
        in_titles=r"(?i)governor|gubernat",
    ),
    has_national_vote=False,
    uses_generic_ballot=True,
    lean_from_president=True,
    nominees_by_race=True,
    named_by_state=True,
    has_incumbents=True,
    has_runoffs=True,
    has_midterms=True,
    control=Control.NONE,
    data_folder="governor",
    make_races=_races,
    term_limits=Path(__file__).with_name("governor_term_limits.csv"),
)
