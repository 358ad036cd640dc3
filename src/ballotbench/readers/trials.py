"""Try the hints that a refusal offers, and keep those with which the file really reads."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ballotbench.core.errors import UserError
from ballotbench.readers.cells.hints import merge_hints
from ballotbench.readers.offers import Offer, UnclearFile

Reading: TypeAlias = Sequence[Offer]
"""The offers that together get a file past each of its refusals in turn."""

MAX_CELLS = 20_000_000
"""No trial begins once the earlier ones have read this many cells, which bounds a refusal's time.

A limit in seconds would make the advice depend on how busy the machine is.
"""
_MAX_TRIALS = 60
_MAX_STEPS = 8
_MAX_READINGS = 4
_current_search: ContextVar["_Search | None"] = ContextVar("current_search", default=None)


def count_cells(cells: int) -> None:
    """Count a table that has just been opened toward `MAX_CELLS`, if a trial is under way."""
    if search := _current_search.get():
        search.cells_read += cells


def advise(
    refusal: UnclearFile,
    attempt: Callable[[Reading], object],
    write: Callable[[Reading], str],
    instruction: str,
) -> str:
    """Return the lines with which a refusal ends: each reading that works, and what it supposes.

    Args:
        refusal: The error, with its offers.
        attempt: Does what the user asked for with a reading's hints, or raises a `UserError`.
        write: Returns what the user would type for a reading.
        instruction: What to do with that, such as "run".
    """
    search = _Search(attempt)
    token = _current_search.set(search)
    try:
        with _without_notes():
            search.follow(refusal, [])
    finally:
        _current_search.reset(token)
    # A reading that fits only once rows are left out is no rival to one that fits them all.
    readings = [
        reading
        for reading in search.readings
        if _count_last_resorts(reading) == min(map(_count_last_resorts, search.rivals(reading)))
    ]
    faults = (offer.fault for reading in readings or [search.untried] for offer in reading)
    later_faults = [fault for fault in dict.fromkeys(faults) if fault not in str(refusal)]
    lines = [f"A further fault: {fault}" for fault in later_faults]
    if not readings and search.untried:
        lines.append("The file is too large to try every way on. This one is untried.")
        lines += _meanings(search.untried)
        return "\n".join([*lines, f"If that is right, {instruction}:", write(search.untried)])
    if len(readings) > 1:
        lines.append(
            f"It can be read in {len(readings)} ways, and only you can say which is right."
        )
    for number, reading in enumerate(readings, start=1):
        label = f"{number}. " if len(readings) > 1 else ""
        lines.append(f"{label}{' '.join(_meanings(reading))} If that is right, {instruction}:")
        lines.append(write(reading))
    if search.untried:
        lines.append("The file is too large to try every reading, so there may be others.")
    return "\n".join(lines)


def hints_by_file(reading: Reading) -> dict[str, dict[str, Any]]:
    """Return all the hints of a reading, by the name of the file that they are for."""
    hints: dict[str, dict[str, Any]] = {}
    for offer in reading:
        hints[offer.file] = merge_hints(hints.get(offer.file, {}), offer.hints)
    return hints


def _count_last_resorts(reading: Reading) -> int:
    return sum(offer.last_resort for offer in reading)


def _meanings(reading: Reading) -> list[str]:
    """Return what a reading supposes, with the file named wherever it changes."""
    meanings = []
    last_file = ""
    for file, meaning in dict.fromkeys((offer.about, offer.meaning) for offer in reading):
        meanings.append(meaning if file == last_file else f"In {file or 'the forecast'}: {meaning}")
        last_file = file
    return meanings


def _fresh_starts(reading: Reading) -> list[Offer]:
    return [offer for offer in reading if offer.starts_afresh]


@dataclass
class _Search:
    """A depth-first search through the offers of one refusal after another."""

    attempt: Callable[[Reading], object]
    cells_read: int = 0
    readings: list[Reading] = field(default_factory=list)
    untried: Reading = ()
    """The reading that was next when the trials reached `MAX_CELLS`."""
    outcomes: list[tuple[Mapping[str, Any], bool]] = field(default_factory=list)
    """The hints of each trial so far, and whether they led to a reading."""

    def follow(self, refusal: UnclearFile, steps: Reading) -> bool:
        """Try a refusal's offers on top of the earlier `steps`. Return whether any led on."""
        if len(steps) == _MAX_STEPS:
            return False
        # The files of a folder are settled one at a time, and not in every order.
        offers = [offer for offer in refusal.offers if offer.file == refusal.offers[0].file]
        # So are faulty rows: any further fault comes up again once the first one's rows are gone.
        first_fault = next((offer.fault for offer in offers if offer.fault), "")
        offers = [offer for offer in offers if offer.fault in ("", first_fault)]
        found = False
        for offer in sorted(offers, key=lambda offer: (offer.starts_afresh, offer.last_resort)):
            is_needless = found and offer.last_resort
            is_too_late = offer.starts_afresh and any(
                (step.file, step.about) == (offer.file, offer.about) for step in steps
            )
            if not is_needless and not is_too_late:
                found |= self._try([*steps, offer], str(refusal))
        return found

    def rivals(self, steps: Reading) -> list[Reading]:
        """Return the readings so far that are of the same table as these steps."""
        return [each for each in self.readings if _fresh_starts(each) == _fresh_starts(steps)]

    def _try(self, steps: Reading, last_message: str) -> bool:
        """Return whether these steps read the file, as they are or with further ones."""
        hints = hints_by_file(steps)
        for earlier_hints, led_on in self.outcomes:
            if earlier_hints == hints:
                return led_on
        if len(self.rivals(steps)) == _MAX_READINGS or len(self.outcomes) >= _MAX_TRIALS:
            return False
        if self.cells_read > MAX_CELLS:
            self.untried = self.untried or steps
            return False
        position = len(self.outcomes)
        self.outcomes.append((hints, False))
        try:
            self.attempt(steps)
        except UnclearFile as refusal:
            # A hint that changes nothing does not belong in the command.
            led_on = str(refusal) != last_message and self.follow(refusal, steps)
        except UserError:
            led_on = False
        else:
            led_on = True
            self._keep(steps)
        self.outcomes[position] = (hints, led_on)
        return led_on

    def _keep(self, steps: Reading) -> None:
        """Add a reading that works. Of two that differ only by further steps, keep the shorter."""
        if any(all(offer in steps for offer in reading) for reading in self.readings):
            return
        self.readings = [
            reading for reading in self.readings if not all(offer in reading for offer in steps)
        ]
        self.readings.append(steps)


@contextmanager
def _without_notes() -> Iterator[None]:
    """Keep the trials' notes from the user, who has not asked for any of these readings."""

    def reject(_record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("ballotbench")
    logger.addFilter(reject)
    try:
        yield
    finally:
        logger.removeFilter(reject)
