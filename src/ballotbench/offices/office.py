"""What an office is like. The rest of the code asks for the property that it needs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ballotbench.core.errors import check_choice

if TYPE_CHECKING:
    import pandas as pd

    from ballotbench.offices.races import Races

Tables = Mapping[str, "pd.DataFrame"]
"""A dataset's tables by name, such as `results` and `races`."""


class Control(StrEnum):
    """How the races add up to a winner overall."""

    MAJORITY_OF_RACES = "majority of races"
    """Over half of the seats that the races award, as in the Electoral College."""
    CHAMBER = "chamber"
    """A majority of a chamber. It is counted only if the seats that are not up are known too."""
    NONE = "none"
    """Nobody wins overall, as with the governors."""


@dataclass(frozen=True)
class Words:
    """How messages, tables and pages speak of an office, and how users' files name it.

    Args:
        adjective: As in "a Senate race".
        all_races: As in "Scores cover the Senate races".
        places: As in "the Senate races of 2020" or "the states of 2020", without "the".
        race: What one scored race is called.
        seats: What the races award.
        majority: What a majority brings, as in "51 to win" or "the chance of control".
        aim: As in "the Democrats are favoured to control the Senate".
        democratic_victory: As in "the chance of a Democratic win".
        in_cells: A regular expression that finds the office in a cell of an office column, such
            as "U.S. Senate", and not in "State Senate". By default it finds the office's name.
        in_titles: The same for a file's name or its headers, such as `senate_2024.csv`.
    """

    adjective: str
    all_races: str
    places: str
    race: str = "race"
    seats: str = "seats"
    majority: str = "control"
    aim: str = "win control"
    democratic_victory: str = "Democratic control"
    in_cells: str | None = None
    in_titles: str | None = None

    @classmethod
    def plain(cls, name: str) -> "Words":
        aim = f"control the {name.title()}"
        return cls(name, f"the races for {name}", f"races for {name}", aim=aim)


@dataclass(frozen=True)
class Office:
    """An elected office. The defaults describe races that are like the president's.

    Args:
        name: What `office=` and `--office` call it.
        words: How to speak of it: see `Words`.
        has_national_vote: Whether its races add up to one national vote, which is then forecast.
        uses_generic_ballot: Whether its national polls are those of the generic ballot.
        lean_from_president: Whether a race's partisan lean comes from presidential results. If
            not, it comes from this office's own.
        nominees_by_race: Whether each race has nominees of its own. If not, one ticket runs
            everywhere.
        named_by_state: Whether files name a race by its state, so that the calendar settles which
            of the state's races is meant. If not, files name the unit itself, such as ME-2.
        has_districts: Whether its races are held in numbered districts, such as TX-7, whose lines
            can change between elections.
        has_incumbents: Whether each seat has an incumbent, whose record says something of it.
        has_runoffs: Whether a seat can go to another side than the one that leads in November,
            so that results name the winner.
        has_january_runoffs: Whether a run-off in an odd year belongs to the November before.
        has_seat_classes: Whether a state can hold two races at once, told apart by the seat's
            class or as a special election.
        independents_caucus: Whether an independent who wins counts for one of the two sides.
        has_midterms: Whether it is also elected in the years between presidential elections.
        control: How its races add up to a winner: `majority of races`, `chamber` or `none`.
        vice_president_breaks_ties: Whether an evenly split chamber goes to that party.
        data_folder: The folder of its tables, inside the bundled `data/` or as an absolute path.
        make_races: Makes its `Races` from a dataset's tables. Without one, give `Races` yourself.
        term_limits: A CSV file of the states' term limits, laid out as the governors' is.
    """

    name: str
    words: Words
    has_national_vote: bool = True
    uses_generic_ballot: bool = False
    lean_from_president: bool = False
    nominees_by_race: bool = False
    named_by_state: bool = False
    has_incumbents: bool = False
    has_runoffs: bool = False
    has_january_runoffs: bool = False
    has_seat_classes: bool = False
    independents_caucus: bool = False
    has_midterms: bool = False
    control: Control = Control.MAJORITY_OF_RACES
    vice_president_breaks_ties: bool = False
    data_folder: str | Path | None = field(default=None, compare=False)
    make_races: Callable[["Office", Tables], "Races"] | None = field(default=None, compare=False)
    term_limits: Path | None = field(default=None, compare=False)
    has_districts: bool = False

    def __post_init__(self) -> None:
        check_choice("control", self.control, Control)
        object.__setattr__(self, "control", Control(self.control))

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Office {self.name}>"

    @property
    def cell_pattern(self) -> str:
        """The regular expression that finds this office in a cell of an office column."""
        return self.words.in_cells or _name_pattern(self.name)

    @property
    def title_pattern(self) -> str:
        """The regular expression that finds this office in a file's name or headers."""
        return self.words.in_titles or _name_pattern(self.name)

    def to_dict(self) -> dict[str, Any]:
        """Its properties as plain values, so that a stored run opens without its module."""
        properties = asdict(self)
        del properties["data_folder"], properties["make_races"], properties["term_limits"]
        return properties

    @classmethod
    def from_dict(cls, properties: Mapping[str, Any]) -> "Office":
        return cls(**{**properties, "words": Words(**properties["words"])})


def _name_pattern(name: str) -> str:
    """Return a pattern for a name as whole words: `state_auditor` finds "State Auditor"."""
    words = [re.escape(word) for word in re.split(r"[\W_]+", name)]
    return r"(?i)(?<![a-z])" + r"[\W_]*".join(words) + r"(?![a-z])"
