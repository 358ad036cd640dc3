"""What a column of numbers holds, as told by the words of its header."""

import re
from dataclasses import dataclass
from enum import StrEnum

from ballotbench.core.parties import PARTY_WORDS
from ballotbench.readers.cells.vocabulary.headers import WORD_MEANINGS, YEAR
from ballotbench.readers.cells.vocabulary.parties import Nominees, words


class Kind(StrEnum):
    """The quantity in a column of numbers."""

    SHARE = "share"
    MARGIN = "margin"
    PROBABILITY = "prob"
    SHARE_OR_PROBABILITY = "figure"
    """A header such as `Biden` or `prediction` does not say which of the two it is."""
    LOWER = "lo"
    UPPER = "hi"
    QUANTILE = "quantile"
    SD = "sd"
    DEGREES_OF_FREEDOM = "df"
    VOTES = "votes"
    ELECTORS = "electors"


@dataclass(frozen=True)
class Role:
    """What a column of numbers holds."""

    column: str
    kind: Kind
    party: str | None = None
    """Whose figure it is, "D" or "R", if that is known."""
    level: float | None = None
    """The level of an interval or of a quantile, in per cent."""
    basis: str | None = None
    """Whether the header says that shares are `two-party` or `all-vote`."""
    of_margin: bool = False
    """Whether the header speaks of a margin, as both `margin` and `margin_lo80` do."""
    median: bool = False


_ALL_VOTES = re.compile(r"(?i)all.?votes")  # "all votes" or "all_votes"
_FRACTION = re.compile(r"0\.\d+$")  # "0.025"
_PER_MILLE = re.compile(r"(?!100)\d{3}")  # "025" or "975", but not "100".
_KINDS_WITH_A_WORD = (Kind.LOWER, Kind.UPPER, Kind.SD, Kind.DEGREES_OF_FREEDOM, Kind.PROBABILITY)
_KINDS_WITH_A_LEVEL = (Kind.LOWER, Kind.UPPER, Kind.QUANTILE)


def role_of(column: str, header: str, nominees: Nominees) -> Role | None:
    """Return the role that a header such as `Biden lower 80` gives to its column.

    Return None unless every word is understood and the words agree, since a guess could put the
    wrong column in a score. A year in the header is ignored.
    """
    parties: set[str] = set()
    numbers: list[str] = []
    other_words: list[str] = []
    for word in words(YEAR.sub(" ", _ALL_VOTES.sub("allvote", header)), nominees):
        if word in nominees or word in PARTY_WORDS:
            parties.add(nominees.get(word) or PARTY_WORDS.get(word, ""))
        elif word[0].isdigit():
            numbers.append(word)
        else:
            other_words.append(word)
    parties.discard("")  # A first name shows no party.
    if len(parties) > 1 or len(numbers) > 1 or not set(other_words) <= WORD_MEANINGS.keys():
        return None

    meanings = {WORD_MEANINGS[word] for word in other_words}
    party = parties.pop() if parties else None
    level = _parse_level(numbers[0]) if numbers else None
    kind = _kind_of(header, other_words, has_level=level is not None)
    if kind is None:
        return None
    if level is not None and (level >= 100 or kind not in _KINDS_WITH_A_LEVEL):
        return None
    # A header needs a party or a word such as "forecast": `final` alone could be anything.
    if kind is Kind.SHARE_OR_PROBABILITY and party is None and "figure" not in meanings:
        return None
    basis = next((basis for basis in ("two-party", "all-vote") if basis in meanings), None)
    return Role(
        column,
        kind,
        party,
        level,
        basis,
        of_margin="margin" in meanings,
        median="median" in meanings,
    )


def _kind_of(header: str, quantity_words: list[str], has_level: bool) -> Kind | None:
    """Return the quantity that a header's words name, or None if they name two that conflict.

    The most specific word decides: `margin_lower` is an interval's end, and not a margin.
    """
    meanings = {WORD_MEANINGS[word] for word in quantity_words}
    named_kinds = [kind for kind in _KINDS_WITH_A_WORD if kind in meanings]
    if len(named_kinds) > 1:
        return None
    if "electors" in meanings:
        return Kind.ELECTORS
    # `vote_count` is a count, whereas `pct_of_total` is a share.
    is_part = any(WORD_MEANINGS[word] == "vote" for word in quantity_words if word != "vote")
    if "votes" in meanings and not is_part and not meanings & {"share", "all-vote"}:
        return Kind.VOTES
    if named_kinds:
        return named_kinds[0]
    if "quantile" in meanings:
        # `p10` is a quantile, but the p of `p_dem` stands for a probability.
        return Kind.QUANTILE if has_level else Kind.PROBABILITY
    if has_level and (header.strip().endswith("%") or _FRACTION.match(header)):
        return Kind.QUANTILE
    if "margin" in meanings:
        return Kind.MARGIN
    if meanings & {"share", "two-party", "all-vote", "mean", "median"} or "vote" in quantity_words:
        return Kind.SHARE
    return Kind.SHARE_OR_PROBABILITY


def as_per_cent(level: float) -> float:
    """Return a level in per cent, taking a number below 1 as a fraction: 0.8 and 80 give 80."""
    return round(100 * level, 6) if level < 1 else level


def _parse_level(digits: str) -> float:
    """Return the level in a header in per cent: "10" and "0.1" give 10, and "025" gives 2.5."""
    if _PER_MILLE.fullmatch(digits):
        return float(digits) / 10
    return as_per_cent(float(digits))
