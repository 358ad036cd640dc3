"""Whether two spellings name the same person."""

import re
import unicodedata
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


def _initials(given_names: tuple[str, ...]) -> set[str]:
    """Return the initials of these given names, and of the full names behind any nicknames."""
    formal = {_FORMAL_INITIALS[name] for name in given_names if name in _FORMAL_INITIALS}
    return {name[0] for name in given_names} | formal
