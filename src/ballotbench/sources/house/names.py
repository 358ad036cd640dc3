"""Recognizing a candidate in two files that spell the name differently."""

import re
import unicodedata

_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}


def tidy_name(name: str) -> str:
    """Return a name from MIT's file, which is in capitals with stray marks, as it is written."""
    # Its accents are UTF-8 that was read as the DOS code page.
    name = name.encode("cp437", "ignore").decode("utf-8", "ignore")
    name = " ".join(name.replace("\\", " ").replace('"', " ").split()).title()
    name = re.sub(r"\bMc([a-z])", lambda match: f"Mc{match[1].upper()}", name)
    return re.sub(r"\b(Ii|Iii|Iv)$", lambda match: match[1].upper(), name)


def name_words(name: str) -> list[str]:
    """Return a name's words in plain lower-case letters, without a suffix such as "Jr."."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = re.findall("[a-z]+", unaccented.lower().replace("'", ""))
    return [word for word in words if word not in _SUFFIXES]


def same_surname(name: str, other: str) -> bool:
    """Return whether either name ends in a word that the other has after its first."""
    words, other_words = name_words(name), name_words(other)
    if not words or not other_words:
        return False
    return words[-1] in other_words[1:] or other_words[-1] in words[1:]
