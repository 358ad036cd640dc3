"""The sentences that tell a reader about outdated runs and unverified forecasts."""

from collections.abc import Mapping

from ballotbench.core.text import listed
from ballotbench.leaderboard.advice import Advice
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.reasons import Cause

HINDSIGHT = (
    "The backtests were designed after these elections, while the published forecasts were "
    "live. That flatters the backtests, and no test allows for it."
)
RERUN = Advice("To rank the outdated runs, repeat them with today's code: `ballotbench rerun`.")


def provenance_notes(names: Mapping[Entry, str]) -> list[str]:
    """Return warnings about the entries that may have been made with the results in view.

    Those are the unverified forecasts, and any backtests that stand beside live forecasts.
    """
    notes = []
    unverified = [name for entry, name in names.items() if entry.unverified]
    if unverified:
        verb = "is" if len(unverified) == 1 else "are"
        subject = "it was" if len(unverified) == 1 else "they were"
        notes.append(
            f"{listed(unverified)} {verb} unverified: nothing shows that {subject} made before "
            "the results were known."
        )
    if any(entry.validation for entry in names) and any(entry.verified for entry in names):
        notes.append(HINDSIGHT)
    return notes


def why_excluded(entry: Entry, name: str) -> str:
    """Say why the entry is neither ranked nor tested, or return an empty string if it may be."""
    if entry.exclusion is Cause.OUTDATED:
        return outdated_note(name, entry.short_id)
    if entry.exclusion is Cause.TOO_GOOD:
        return f"{name} is too good to be true: {entry.too_good}."
    return ""


def outdated_note(name: str, run_id: str) -> str:
    """Say that a stored run's model has changed since it was run, and how to repeat the run."""
    return (
        f"{name} is outdated: its model's code, or something that the code reads, has changed "
        f"since this run. Repeat it with `ballotbench rerun {run_id}`."
    )
