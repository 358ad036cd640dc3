"""The hints that a refusal proposes, so that the user is one step from a file that reads.

A reader only names candidates. Whoever called it tries each one, follows any refusal that comes
next, and shows the user only what works: a command, keyword arguments or a reading.yaml. So a
reader's message gives the cause, and need not spell out any flag.

To stop at once:

    raise sheet.error(
        "'My Odds' is over 50% in every state, so it may be the favourite's chance.",
        offers=[Offer({"party": "rep"}, "The figures are the Republican's.")],
    )

To go on, and find the table's other faults before `sheet.check()` raises them all:

    sheet.problems.append(f"{sheet.name}: ...")
    sheet.offer({"where": {"office": "Senate"}}, "Only the Senate's rows are read.")

Without a sheet, raise `UnclearFile(message, offers=[...])`, and begin the message with the file's
name. A problem that is recorded with `sheet.complain` or `sheet.by_row` needs no offer: if nothing
else works, the user is offered `skip_rows` with all of its rows.

Hints have the names that they have in Python and in reading.yaml, never with `results_` in front.

    {"column": {"date": "day"}}          {"ignore": ["notes"]}
    {"value": {"state": "WI"}}           {"rename": {"GA-S": "GA-special"}}   (cells or headers)
    {"where": {"stage": "general"}}      {"drop": {"office": ["Governor", "House"]}}
    {"sheet": "Final"}                   {"skip_rows": [4, 17]}
    {"day_first": True}                  {"encoding": "cp1252"}

Columns go by their headers as typed (`sheet.typed`). A forecast's offer may also hold any other
keyword of `score`, such as `win_prob`, `party`, `election` or `office`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ballotbench.core.errors import UserError


@dataclass(frozen=True)
class Offer:
    """One way to read a file that was refused."""

    hints: Mapping[str, Any]
    """What to add to the hints that the user has given."""
    meaning: str
    """A sentence that says what this reading supposes, and so how it differs from the others."""
    file: str = ""
    """The name of the file that the hints are for. A `Sheet` fills it in."""


class UnclearFile(UserError):
    """A refusal of a file, with the readings that might get past it, the likeliest first."""

    def __init__(self, message: str, offers: Iterable[Offer] = ()) -> None:
        super().__init__(message)
        self.offers = list(offers)
