"""Which party a header or a cell speaks of: by its name, or by its nominee's."""

import functools
import re
from collections import Counter
from collections.abc import Iterable

from ballotbench.data.dataset import Dataset
from ballotbench.readers.sheet import normalise

PARTY_WORDS = dict.fromkeys(("d", "dem", "dems", "democrat", "democrats", "democratic"), "D")
PARTY_WORDS |= dict.fromkeys(("r", "rep", "reps", "gop", "republican", "republicans"), "R")
PARTY_NAMES = {"D": "Democratic", "R": "Republican"}


def words(text: object) -> list[str]:
    """The words of a header, also where it runs them together as in `DemShare`."""
    return normalise(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(text))).split("_")


def party_of(text: object, nominees: dict[str, str]) -> str | None:
    """D or R for "Democrat", "GOP" or one of these nominees' surnames; otherwise None."""
    parts = words(text)
    found = {party for name, party in nominees.items() if name in parts}
    if len(found) == 1:
        return found.pop()
    # In "D. Smith" the letter is an initial.
    return PARTY_WORDS.get(parts[0]) if len(parts) == 1 or len(parts[0]) > 1 else None


def surname(name: str) -> str:
    """The last word of a name, normalised, and without a Jr. or the like."""
    parts = normalise(name.replace(".", " ")).split("_")
    return next((word for word in reversed(parts) if word not in ("jr", "sr", "ii", "iii")), "")


def surnames(data: Dataset, elections: Iterable[int] = ()) -> dict[str, str]:
    """The party of each surname on a ticket's top in these elections, or in any if none given."""
    years = set(elections)
    return {name: party for year, party, name in _nominees(data) if year in years or not years}


def election_named(data: Dataset, texts: Iterable[object]) -> int | None:
    """The election with most of its final nominees named in these texts, if one stands out."""
    named = {word for text in texts for word in words(text)}
    final = {(year, party): name for year, party, name in _nominees(data)}
    counts = Counter(year for (year, _), name in final.items() if name in named)
    best = [year for year, count in counts.items() if count == max(counts.values())]
    return best[0] if len(best) == 1 else None


@functools.lru_cache(4)
def _nominees(data: Dataset) -> list[tuple[int, str, str]]:
    rows = data["nominees"].query("office == 'president'")
    return [
        (year, party, surname(name))
        for year, party, name in zip(rows["election"], rows["party"], rows["name"], strict=True)
    ]
