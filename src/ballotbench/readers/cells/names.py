"""Finding a person among the spellings of a file."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from ballotbench.core.names import alike, name_parts

_LEAST_LIKENESS = 0.85
"""One wrong letter in a name of seven letters or more leaves it at least this similar."""


def is_misspelling(name: str, other_name: str) -> bool:
    """Return whether two names that are not `alike` differ by no more than a slip of typing."""
    parts = name_parts(name)
    other_parts = name_parts(other_name)
    if not parts or not other_parts or alike(name, other_name):
        return False
    if parts[-1] == other_parts[-1]:
        return False  # Namesakes with other initials, such as a husband and wife.
    # Middle names come and go, and one of the two may be a bare surname.
    compared = (0, -1) if min(len(parts), len(other_parts)) > 1 else (-1,)
    text = " ".join(parts[i] for i in compared)
    other_text = " ".join(other_parts[i] for i in compared)
    return SequenceMatcher(None, text, other_text).ratio() >= _LEAST_LIKENESS


def spellings(person: str, names: Iterable[str]) -> set[str]:
    """Return the names in a list that stand for this person.

    The bare surname always does. Of the fuller names only the closest do, so that a rival with
    the same surname is left out: the exact name, or else those with the same first name, or else
    all that are `alike`.
    """
    person_parts = name_parts(person)
    similar = {name for name in names if alike(name, person)}
    bare_surnames = {name for name in similar if len(name_parts(name)) == 1}
    full_names = similar - bare_surnames
    exact = {name for name in full_names if name_parts(name) == person_parts}
    same_first_name = {name for name in full_names if name_parts(name)[0] == person_parts[0]}
    return (exact or same_first_name or full_names) | bare_surnames
