"""What a reader must be told of outdated runs and of unverified forecasts, in sentences."""

from collections.abc import Mapping

from ballotbench.core.text import listed
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.exclusion import Exclusion

HINDSIGHT = (
    "The backtests were designed after these elections, while the published forecasts were "
    "live, and a few elections cannot make a lead over them significant."
)
RERUN = "To rank the outdated runs, repeat them with today's code: `ballotbench rerun`."


def provenance_notes(named: Mapping[Entry, str]) -> list[str]:
    """Which of these entries are known to have been made before the election."""
    notes = []
    if unverified := [name for entry, name in named.items() if entry.unverified]:
        verb, subject = ("is", "it was") if len(unverified) == 1 else ("are", "they were")
        notes.append(
            f"{listed(unverified)} {verb} unverified: nothing shows that {subject} made before "
            "the results were known."
        )
    if any(entry.validation for entry in named) and any(entry.verified for entry in named):
        notes.append(HINDSIGHT)
    return notes


def why_excluded(entry: Entry, name: str) -> str:
    """The cause, and for a run the remedy. It is empty if nothing excludes the entry."""
    if entry.exclusion is Exclusion.OUTDATED:
        return outdated_note(name, entry.short_id)
    if entry.exclusion is Exclusion.TOO_GOOD:
        return f"{name} is too good to be true: {entry.too_good}."
    return ""


def outdated_note(name: str, run_id: str) -> str:
    return (
        f"{name} is outdated: its model's code, or something that the code reads, has changed "
        f"since this run. Repeat it with `ballotbench rerun {run_id}`."
    )
