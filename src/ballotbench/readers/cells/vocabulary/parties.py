"""Which party a text speaks of, by the party's name or by its nominee's."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from ballotbench.core.parties import PARTY_WORDS
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.vocabulary.headers import WORD_MEANINGS, normalise

PARTY_NAMES = {"D": "Democratic", "R": "Republican"}

Nominees = dict[str, str]
"""Maps each nominee's surname to "D" or "R", and a name that shows no party to "".

First names and running mates are listed so that a header such as `Joe Biden share` has no
unknown word in it.
"""

_RATING_STRENGTHS = {"tilt": 0.5, "lean": 1, "likely": 2, "safe": 3, "solid": 3, "strong": 3}
_NAME_SUFFIXES = ("jr", "sr", "ii", "iii")

_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")  # Inside "BidenShare".
# "two_party", "2party", "2p", "2pp", "2pv", "twoway" or "tpp"
_TWO_PARTY = re.compile(r"(two|2)_?(party|way)|(?<![\d.])2pp?v?(?![a-z])|(?<![a-z])tpp")
_LETTERS_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")  # "q" and "2.5" in "q2.5".
_BRACKETED_WORD = re.compile(r"\((\w+)\)")  # The D in "Brown (D)".


def words(text: object, nominees: Nominees) -> list[str]:
    """Split a text into lower-case words and numbers, even where it runs them together.

    `McCainShare` gives `mccain` and `share`: the pieces of a nominee's name are joined again.
    Every spelling of "two-party" becomes `twoparty`, and "all vote" becomes `allvote`.
    """
    normalised = normalise(_CAMEL_CASE_BREAK.sub(" ", str(text)))
    pieces = _LETTERS_OR_NUMBER.findall(_TWO_PARTY.sub("_twoparty_", normalised))
    whole_words = pieces[:1]
    for piece in pieces[1:]:
        joined = whole_words[-1] + piece
        if joined in nominees or joined == "allvote":
            whole_words[-1] = joined
        else:
            whole_words.append(piece)
    return whole_words


def party_of(text: object, nominees: Nominees, *, anywhere: bool = False) -> str | None:
    """Return "D" or "R" if a text names one party or its nominee, and otherwise None.

    A nominee's surname counts wherever it stands. A party's name counts only in brackets, as in
    "Brown (D)", or as the first word, unless `anywhere` is true.
    """
    text_words = words(text, nominees)
    nominees_parties = {nominees[word] for word in text_words if nominees.get(word)}
    if len(nominees_parties) == 1:
        return nominees_parties.pop()

    bracketed = _BRACKETED_WORD.findall(str(text).lower())
    starts_with_initial = len(text_words) > 1 and len(text_words[0]) == 1  # As in "D. Smith".
    if anywhere:
        possible_labels = text_words
    elif bracketed or starts_with_initial:
        possible_labels = bracketed
    else:
        possible_labels = text_words[:1]
    parties = {PARTY_WORDS[word] for word in possible_labels if word in PARTY_WORDS}
    return parties.pop() if len(parties) == 1 else None


def rating_of(text: object, nominees: Nominees) -> float | None:
    """Return a race rating as a number: -3 for Safe R, 0 for a toss-up and 3 for Safe D.

    Return None if the text is not a rating.
    """
    normalised = normalise(text)
    if normalised.startswith("toss"):
        return 0
    strengths = [strength for word, strength in _RATING_STRENGTHS.items() if word in normalised]
    party = party_of(text, nominees, anywhere=True)
    if party is None or len(strengths) != 1:
        return None
    return strengths[0] if party == "D" else -strengths[0]


def surname(name: str) -> str:
    """Return the last word of a name in lower case, passing over a suffix such as Jr."""
    name_words = normalise(name.replace(".", " ")).split("_")
    return next((word for word in reversed(name_words) if word not in _NAME_SUFFIXES), "")


@lru_cache(64)
def nominees_of(data: Dataset, *elections: int) -> Nominees:
    """Return the party of each nominee's surname in these elections, or by default in all.

    This lets a header such as `Biden share` be read as the Democrat's. For the president, first
    names and running mates map to "", so that they are known words but show no party.
    """
    rows = data["nominees"]
    if elections:
        rows = rows[rows["election"].isin(elections)]
    office = data.races.office
    nominees = rows[rows["office"] == office.name]  # This leaves out the running mates.
    if office.nominees_by_race:
        return _parties_of_many_surnames(nominees)
    name_words = normalise(" ".join(rows["name"])).split("_")
    other_names = {word: "" for word in name_words if len(word) > 1}
    return other_names | dict(zip(map(surname, nominees["name"]), nominees["party"], strict=True))


def _parties_of_many_surnames(nominees: pd.DataFrame) -> Nominees:
    """Return the party of each surname among the nominees of many races.

    A surname that both parties have had stands for neither. One that is also a word of headers,
    such as Low, is left out, so that the headers keep their meaning.
    """
    parties_by_surname = nominees.groupby(nominees["name"].map(surname))["party"].agg(set)
    party_by_surname = {}
    for name, parties in parties_by_surname.items():
        if name not in WORD_MEANINGS and name not in PARTY_WORDS:
            party_by_surname[name] = parties.pop() if len(parties) == 1 else ""
    return party_by_surname


def election_of_names(data: Dataset, texts: Iterable[object]) -> int | None:
    """Return the election that has the most of its nominees named in these texts.

    This dates a file that states no year. Return None if no one election stands out.
    """
    office = data.races.office
    known_names = nominees_of(data)
    text_words = {word for text in texts for word in words(text, known_names)}
    rows = data["nominees"]
    rows = rows[rows["office"] == office.name]
    # A nominee can be replaced during a campaign, and the last one is on the ballot.
    final_nominees = rows.groupby(["election", "party", "unit"], dropna=False)["name"].last()
    matches_by_year = Counter(
        year for (year, _, _), name in final_nominees.items() if surname(name) in text_words
    )
    most_matches = max(matches_by_year.values(), default=0)
    best_years = [year for year, matches in matches_by_year.items() if matches == most_matches]
    if len(best_years) != 1:
        return None
    if office.nominees_by_race:
        # Senators run again and again, and many share a surname. So more than three names, and
        # more than 60% of the known names in the texts, must agree on the year.
        names_in_texts = len(text_words & known_names.keys())
        if most_matches <= max(3, 0.6 * names_in_texts):
            return None
    return int(best_years[0])
