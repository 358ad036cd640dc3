"""Whether two spellings name the same person."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

_TITLES = {"jr", "sr", "ii", "iii", "iv", "sen", "gov", "dr", "incumbent"}
_FORMAL_INITIALS = {
    **dict.fromkeys(("bob", "bobby", "dick"), "r"),
    **dict.fromkeys(("bill", "billy"), "w"),
    **dict.fromkeys(("ted", "ned", "liz", "beth"), "e"),
    **dict.fromkeys(("tony", "drew"), "a"),
    "peggy": "m",
}
"""The initial of the full name, for nicknames that begin with another letter: Bob is Robert."""

_BRACKETS_APOSTROPHES_ACCENTS = re.compile(r"\(.*?\)|['\u2019\u0300-\u036f]")
_LEAST_LIKENESS = 0.85
"""One wrong letter in a name of seven letters or more leaves it at least this similar."""
_LETTERS = re.compile(r"[^\W\d_]+")


@lru_cache(4096)
def name_parts(name: str) -> tuple[str, ...]:
    """Return a person's given names and then the surname, without accents or titles.

    Both "Sen. Tina Smith" and "SMITH, TINA (D)" give `("tina", "smith")`.
    """
    plain = _BRACKETS_APOSTROPHES_ACCENTS.sub("", unicodedata.normalize("NFKD", name)).lower()
    before_comma, _, after_comma = plain.partition(",")
    parts = _LETTERS.findall(f"{after_comma} {before_comma}")
    return tuple(part for part in parts if part not in _TITLES)


def alike(name: str, other_name: str) -> bool:
    """Return whether two names could be the same person's, as "Bob Casey" and "R. Casey" could.

    The surnames must be equal. If both names have given names, those must share an initial.
    """
    parts = name_parts(name)
    other_parts = name_parts(other_name)
    if not parts or not other_parts or parts[-1] != other_parts[-1]:
        return False
    if len(parts) == 1 or len(other_parts) == 1:
        return True
    return not _initials(parts[:-1]).isdisjoint(_initials(other_parts[:-1]))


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


def _initials(given_names: tuple[str, ...]) -> set[str]:
    """Return the initials of these given names, and of the full names behind any nicknames."""
    formal = {_FORMAL_INITIALS[name] for name in given_names if name in _FORMAL_INITIALS}
    return {name[0] for name in given_names} | formal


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
