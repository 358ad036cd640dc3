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

Without a sheet, raise `UnclearFile(message, offers=[...])`.

A problem that is recorded with `sheet.complain` or `sheet.by_row` needs no offer: if nothing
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

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.readers.cells.hints import HINT_NAMES


@dataclass(frozen=True)
class Offer:
    """One way to read a file that was refused."""

    hints: Mapping[str, Any]
    """What to add to the hints that the user has given."""
    meaning: str
    """A sentence that says what this reading supposes, and so how it differs from the others."""
    file: str = ""
    """In a data folder, the path of the file that the hints are for. The folder fills it in."""
    last_resort: bool = False
    """Whether to try it only if no other offer works, and no earlier last resort does."""
    about: str = ""
    """What messages call the file, where there are several: "the results" or "polls.csv"."""
    starts_afresh: bool = False
    """Whether it picks another table, such as a workbook's next sheet, to which no earlier offer
    applies. Its readings are shown beside the others, and neither kind hides the other."""
    fault: str = ""
    """Why rows are left out. It is shown if only a trial came upon it, and not the refusal."""


class UnclearFile(UserError):
    """A refusal of a file, with the readings that might get past it, the likeliest first."""

    def __init__(self, message: str, offers: Iterable[Offer] = ()) -> None:
        super().__init__(message)
        self.offers = list(offers)


@contextmanager
def about_results() -> Iterator[None]:
    """Turn the hints that are offered inside this block into those for a file of results."""
    try:
        yield
    except UnclearFile as refusal:
        refusal.offers = [_for_results(offer) for offer in refusal.offers]
        raise


def _for_results(offer: Offer) -> Offer:
    hints = {
        f"results_{name}" if name in HINT_NAMES else name: hint
        for name, hint in offer.hints.items()
    }
    meaning = offer.meaning
    if offer.last_resort and offer.hints.keys() & {"skip_rows", "drop"}:
        meaning += " A race that loses only some of its rows is then miscounted."
    return replace(offer, hints=hints, meaning=meaning, about="the results")
