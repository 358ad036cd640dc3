"""The ways in which people spell a numbered district, such as TX-07, TX 7 or Texas's 7th."""

import re
import unicodedata
from functools import lru_cache

import us

from ballotbench.offices.president import PRESIDENTIAL_CALENDAR

AT_LARGE = 0
"""The number that stands for a state's only district, as in AK-0."""

_FIRST_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = {"twent": 20, "thirt": 30, "fort": 40, "fift": 50}
_WORD_OR_NUMBER = re.compile(r"[a-z]+|\d+(?:[.,]\d+)?")
_IGNORED = re.compile(
    r"\[\w+\]"  # A footnote mark, as in "Ohio 3[a]".
    r"|['\u2019]s\b"  # A possessive, as in "Maine's 2nd".
    r"|(?<=\d)(st|nd|rd|th)\b"  # The end of "2nd".
    r"|(?<=\d)\.0+$"  # The end of a number that was read as a float.
    r"|\bfull term\b"  # Official lists tell it from the special election for an unexpired term.
    r"|\bu\.? ?s\b\.?"  # As in "U.S. House".
)
_FILLERS = {
    "cd", "d", "dist", "district", "congress", "congressional", "house", "representative",
    "representatives", "seat", "no", "number", "the", "of", "special", "general", "election",
}  # fmt: skip
_AT_LARGE_WORDS = {"al", "atlarge", "statewide", ""}
_CENSUS_CODE = re.compile(r"(?:500\d+US)?(?P<state>\d\d?)(?P<district>\d\d)(?:\.0)?")
"""The Census Bureau's GEOID, such as 4807 for TX-7. A spreadsheet drops the 0 of 0612."""


def split_district(text: object) -> tuple[str, int] | None:
    """Return the state and the number in a district's name, or None if the text is not one.

    The number is `AT_LARGE` for "AK-AL", "AK-0" and a bare "Alaska". Whether the state has such a
    district depends on the election, and is not checked here.
    """
    return _split(str(text).strip())


def district_number(text: object) -> int | None:
    """Return the number in a cell such as "07", "District 7", "7th" or "At large", or None."""
    words = _words(str(text))
    return _number(words) if words else None


@lru_cache(4096)
def _split(text: str) -> tuple[str, int] | None:
    states = _states_by_spelling()
    if code := _CENSUS_CODE.fullmatch(text):
        state = states.get(code["state"].zfill(2))
        return (state, int(code["district"])) if state else None
    words = _words(text)
    if len(words) == 1 and words[0].endswith(("al", "cd")) and words[0][:-2] in states:
        words = [words[0][:-2], words[0][-2:]]  # "AKAL"
    # The longest name goes first, and the state may also come last: "7th District of Texas".
    for length in range(min(len(words), 3), 0, -1):
        for name, rest in ((words[:length], words[length:]), (words[-length:], words[:-length])):
            spelling = "".join(name)
            if spelling.isalpha() and spelling in states and _number(rest) is not None:
                return states[spelling], int(_number(rest) or AT_LARGE)
    return None


def _words(text: str) -> list[str]:
    """Split a text into its words and numbers, so that "TX07" gives `tx` and `07`."""
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    return _WORD_OR_NUMBER.findall(_IGNORED.sub(" ", plain))


def _number(words: list[str]) -> int | None:
    """Return the one number that these words give, or None if they say anything else."""
    words = [word for word in words if word not in _FILLERS]
    if len(words) == 1 and words[0].isdecimal() and len(words[0]) <= 3:
        return int(words[0])
    if "".join(words) in _AT_LARGE_WORDS:
        return AT_LARGE
    return _ordinals().get("".join(words))


@lru_cache(1)
def _ordinals() -> dict[str, int]:
    """Return the numbers of "first" to "fiftyninth"."""
    first = _FIRST_ORDINALS.split()
    numbers = {word: number for number, word in enumerate(first, start=1)}
    for stem, tens in _TENS.items():
        numbers[f"{stem}ieth"] = tens
        numbers |= {f"{stem}y{word}": tens + ones for ones, word in enumerate(first[:9], start=1)}
    return numbers


@lru_cache(1)
def _states_by_spelling() -> dict[str, str]:
    """Return each state by its code, name, newspaper abbreviation and FIPS number."""
    states = {}
    for code in PRESIDENTIAL_CALENDAR.units[PRESIDENTIAL_CALENDAR.whole_states].tolist():
        state = getattr(us.states, code)
        for spelling in (code, state.name, state.ap_abbr or code, state.fips):
            states["".join(_words(spelling))] = code
    return states
