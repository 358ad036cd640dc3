"""Whether two spellings name the same person."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_NO_NAME = {"jr", "sr", "ii", "iii", "iv", "sen", "gov", "dr", "incumbent"}
# The short forms that begin with another letter than the name does.
_INITIALS = {"bob": "r", "bobby": "r", "dick": "r", "bill": "w", "billy": "w", "ted": "e"}
_INITIALS |= {"ned": "e", "liz": "e", "beth": "e", "tony": "a", "drew": "a", "peggy": "m"}


@lru_cache(4096)
def name_parts(name: str) -> tuple[str, ...]:
    """The given names and then the surname, also from `SMITH, TINA (D)`, without accents."""
    plain = re.sub(r"\(.*?\)|['\u2019\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    last, _, first = plain.lower().partition(",")
    return tuple(w for w in re.findall(r"[^\W\d_]+", f"{first} {last}") if w not in _NO_NAME)


def alike(one: str, other: str) -> bool:
    """The same surname, and given names that share an initial unless either has none."""
    names = name_parts(one), name_parts(other)
    ours, theirs = (
        {letter for word in name[:-1] for letter in word[0] + _INITIALS.get(word, "")}
        for name in names
    )
    same = all(names) and names[0][-1] == names[1][-1]
    return same and bool(ours & theirs or not ours or not theirs)


def spellings(person: str, names: Iterable[str]) -> set[str]:
    """Those of the names that stand for the person: the closest, and the bare surname."""
    own, found = name_parts(person), {name for name in names if alike(name, person)}
    bare = {name for name in found if len(name_parts(name)) == 1}
    same = {name for name in found - bare if name_parts(name) == own}
    first = {name for name in found - bare if name_parts(name)[0] == own[0]}
    return (same or first or found) | bare
