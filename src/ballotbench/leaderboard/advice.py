"""Notes that tell the user what to type, and the command-line flags that they quote.

This module loads no library, since the command line imports it before it starts any work.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from ballotbench.offices import DEFAULT_OFFICE

if TYPE_CHECKING:
    from ballotbench.offices.races import Races


class Advice(str):
    """A note that only says what to type, and is therefore left out of a table for a paper.

    It is a string, so that it can stand among the other notes in a list or in JSON. Its text is
    the `sentence`, followed by each of the `commands` on an indented line of its own.
    """

    sentence: str
    commands: Sequence[str]

    def __new__(cls, sentence: str, commands: Sequence[str] = ()) -> Self:
        advice = super().__new__(cls, "\n  ".join([sentence, *commands]))
        advice.sentence = sentence
        advice.commands = commands
        return advice


class Detail(str):
    """A note that gives background and warns of nothing, so a terminal shows it only if verbose."""


def office_flag(races: Races) -> str:
    """Return the `--office` flag for these races, after a space. The default office needs none."""
    if races.office.name == DEFAULT_OFFICE:
        return ""
    return f" --office {races.office}"


def board_flags(validation: str | None, horizon: int, units: str = "states") -> str:
    """Return the flags with which `ballotbench leaderboard` shows the board of this setting.

    A flag is left out if its value is the default, so the default board gets an empty string.
    """
    flags = []
    if units != "states":
        flags.append(f"--units {units}")
    if validation not in (None, "loeo"):
        flags.append(f"--validation {validation}")
    if horizon != 1:
        flags.append(f"--horizon {horizon}")
    return " ".join(flags)
