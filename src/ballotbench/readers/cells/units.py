"""The ways in which people spell units: states, districts and the nation."""

import difflib
import functools
import re
import unicodedata

import us

from ballotbench.core.errors import UserError
from ballotbench.core.states import FIFTY, NATION, is_state
from ballotbench.core.text import counted
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races
from ballotbench.readers.cells.districts import AT_LARGE, split_district

SPECIAL = "special"
STARRED = "starred"
"""The mark of "GA*" and "GA-S", which may stand for a special, a footnote or just the Senate."""

_OTHER_NAMES = {
    "DC": ("Washington DC", "Dist of Columbia", "Dist of Col"),
    NATION: (
        "USA", "United States", "United States of America", "America", "Nation", "National",
        "Nationwide", "Total", "Totals", "US total", "National total", "Grand total",
        "Popular vote", "National popular vote", "0", "00",
    ),
}  # fmt: skip
_ORDINALS = {"1": ("1st", "first"), "2": ("2nd", "second"), "3": ("3rd", "third")}
# What follows a state's name in a district's; {n} is its number and {th} its ordinal.
_DISTRICT_FORMS = (
    "{n}", "0{n}", "cd{n}", "cd0{n}", "d{n}", "district{n}", "dist{n}", "congressionaldistrict{n}",
    "{th}", "{th}cd", "{th}district", "{th}congressionaldistrict",
)  # fmt: skip
_WHOLE_STATE_WORDS = ("at large", "al", "statewide")

# Everything but the state in "2020 georgia us senate special election".
_RACE_WORDS = re.compile(
    r"(u ?s ?)?senat\w*|\b(sen|gov|governor|regular|general|election|race|(19|20)\d\d)\b|special"
)
# The end of "ga class 3", "ga s3", "ga iii" or "ne 2". A float such as 2.0 arrives as "2 0".
_SEAT_NUMBER = re.compile(
    r"(?P<class>\bclass |\b[sg] ?)?((?<=[a-z ])0?(?P<digit>[123])|\b(?P<roman>i{1,3}))\b( 0$)?"
)
# The end of "GA*", "GA-S", "Georgia (S)" or "GA sp".
_STAR = re.compile(r"(?i)(\*+|[\u2020\u2021]|[-_ (]+s(p|pec)?[.)]?)\s*$")
_MATCH_UP = re.compile(r"(:| -) [^:]{1,60} vs?\.? .*")  # The end of "Ohio: Trump vs. Biden".
_TWO_NAMES = re.compile(r"(\D.*?)(?:\s*\n\s*| [-/] )(\D.*)")
"""A table from a web page may have a long and a short name in one cell, as in "Ohio / OH"."""
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_IGNORED_IN_A_NAME = re.compile(
    r"\[\w+\]"  # A footnote mark, as in "Ohio[a]".
    r"|['\u2019]s\b"  # A possessive, as in "Maine's 2nd".
    r"|(?<=\d)\.0+$"  # The end of a FIPS number that was read as a float, as in "39.0".
    r"|(?!(?<=\d)[.,]\d)[\W_]"  # Punctuation, but for a decimal mark: 3.9 is not FIPS 39.
)


def parse_unit(
    text: object, races: Races = PRESIDENTIAL_CALENDAR, election: int | None = None
) -> str:
    """Return the unit, such as `OH` or `ME-2`, that a name, postal code or FIPS number stands for.

    Case and punctuation do not matter. Any other text is refused, with the nearest name. A
    numbered district must exist in the `election`, which by default is the calendar's last.
    """
    if races.office.has_districts:
        return _parse_district(text, races, election or int(races.elections[-1]))
    unit = find_unit(text, races)
    if unit is not None:
        return unit
    if nearest := nearest_unit(text, races):
        fix = f"Did you mean {races.name(nearest)}?"
    else:
        fix = "Use a name, postal code or FIPS number, such as Ohio, OH, 39, ME-2 or US."
    raise UserError(f"{str(text)[:60]!r} is not a state, a district or the nation. {fix}")


def _parse_district(text: object, races: Races, election: int) -> str:
    place = find_district(text)
    if place is None:
        raise UserError(
            f"{str(text)[:60]!r} is not a district. Write it as TX-7, TX07, Texas 7th or AK-AL."
        )
    district = NATION if place == NATION else district_in_election(place, races, election)
    if district is None:
        raise UserError(no_such_district(place, races, election))
    return district


def find_district(text: object) -> str | None:
    """Return the district that a text names, such as TX-7, in whichever election, or else None.

    A state alone, or its seat at large, gives the state's code. The nation gives `US`.
    """
    text = _MATCH_UP.sub("", str(text))
    if parts := split_district(text):
        state, number = parts
        return state if number == AT_LARGE else f"{state}-{number}"
    unit = find_unit(text)
    return unit if is_state(unit) or unit == NATION else None


def names_a_district(text: object) -> bool:
    """Return whether a text names a state in letters and a district of it, as "TX-07" does."""
    parts = split_district(text)
    return parts is not None and not str(text)[0].isdigit() and find_unit(text) != parts[0]


def district_in_election(place: str, races: Races, election: int) -> str | None:
    """Return the district that a place from `find_district` is in an election, or None if none.

    A state stands for its district only while it has just one.
    """
    districts = _districts_by_state(races, election).get(place[:2], [])
    if place in districts:
        return place
    return districts[0] if is_state(place) and len(districts) == 1 else None


def no_such_district(place: str, races: Races, election: int) -> str:
    """Return the message for a place that is no district in an election."""
    state = place[:2]
    name, districts = PRESIDENTIAL_CALENDAR.name(state), _districts_by_state(races, election)
    if state not in districts:
        return f"{name} has no {races.office.words.adjective} race in {election}. Leave it out."
    has = f"{name} has {counted(len(districts[state]), 'district')} in {election}"
    if place == state:
        return f"{has}. Say which, as in {districts[state][0]}, or in a column named district."
    return f"{has}, so there is no {place}. Correct the district or the election."


@functools.lru_cache(32)
def _districts_by_state(races: Races, election: int) -> dict[str, list[str]]:
    table = races.table[races.table["election"] == election]
    return {str(state): list(units) for state, units in table.groupby("state")["unit"]}


def nearest_unit(text: object, races: Races = PRESIDENTIAL_CALENDAR) -> str | None:
    """Return the unit of which a text could be a misspelling, or None if none is close."""
    unit_by_spelling = _units_by_spelling(races)
    nearest = difflib.get_close_matches(_lookup_key(text), unit_by_spelling, n=1, cutoff=0.75)
    return unit_by_spelling[nearest[0]] if nearest else None


def find_unit(text: object, races: Races = PRESIDENTIAL_CALENDAR) -> str | None:
    """Return the unit that a name, postal code or FIPS number stands for, or None if none does."""
    name = _MATCH_UP.sub("", str(text))
    unit_by_spelling = _units_by_spelling(races)
    unit = unit_by_spelling.get(_lookup_key(name))
    if unit is None and (halves := _TWO_NAMES.fullmatch(name)):
        first, second = (unit_by_spelling.get(_lookup_key(half)) for half in halves.groups())
        return first if first == second else None
    return unit


def find_state(text: object) -> str | None:
    """Return the state, or the nation, in the name of a race such as GA-S3 or Georgia (special).

    Return None if the text names neither one of the fifty states nor the nation.
    """
    text = _MATCH_UP.sub("", str(text))
    readings = [find_unit(text)]
    place = _RACE_WORDS.sub("", _SEAT_NUMBER.sub("", _spaced_words(_STAR.sub("", str(text)))))
    if re.search("[a-z]", place):  # Digits that are left over are no FIPS number.
        readings.append(find_unit(place))
    return next((unit for unit in readings if unit in (*FIFTY, NATION)), None)


def race_mark_of(text: object) -> str:
    """Return what a race's name says about which of its state's two races it is.

    That is `special`, `regular`, a Senate class such as `class 3` (from "GA-S3" or "GA III"), a
    bare number such as `2` (from "NE-2"), `starred` (from "GA*" or "GA-S"), or "" if
    the name says nothing.
    """
    spaced = _spaced_words(text)
    if SPECIAL in spaced:
        return SPECIAL
    match = _SEAT_NUMBER.search(spaced)
    if match:
        number = match["digit"] or str(len(match["roman"]))
        is_class = match["class"] or match["roman"]
        return f"class {number}" if is_class else number
    if "regular" in spaced:
        return "regular"
    return STARRED if _STAR.search(str(text)) else ""


def state_within(text: object) -> str | None:
    """Return the one state that a longer text names, as "Georgia (Warnock)" and "2020_GA_A" do."""
    # The longest names go first, so that West Virginia is not also Virginia.
    names = sorted(map(PRESIDENTIAL_CALENDAR.name, FIFTY), key=len, reverse=True)
    by_name = re.findall(rf"\b({'|'.join(names)})\b", _spaced_words(text), re.IGNORECASE)
    by_code = re.findall(r"(?<![A-Za-z])[A-Z]{2}(?![A-Za-z])", str(text))
    states = {find_unit(place) for place in by_name or by_code} & set(FIFTY)
    return states.pop() if len(states) == 1 else None


def _spaced_words(text: object) -> str:
    """Return a text in lower case, with single spaces in place of its punctuation."""
    return " ".join(_LETTERS_AND_DIGITS.findall(unicodedata.normalize("NFKC", str(text)).lower()))


def _lookup_key(text: object) -> str:
    """Reduce a place's name to lower-case letters and digits, so that "D.C." equals "dc"."""
    return _IGNORED_IN_A_NAME.sub("", unicodedata.normalize("NFKC", str(text)).strip().lower())


@functools.lru_cache(4)
def _units_by_spelling(races: Races) -> dict[str, str]:
    """Return a table from every known spelling, reduced by `_lookup_key`, to its unit."""
    spellings = {
        unit: [unit, races.name(unit), *_OTHER_NAMES.get(unit, ())] for unit in races.units
    }
    for state in spellings.keys() & set(races.states):
        spellings[state] += _state_spellings(state)
    for district in races.units[races.districts]:
        state, number = district.split("-")
        spellings[district].append(state[0] + number)  # FiveThirtyEight writes M2 for ME-2.
        for state_name in (state, races.name(state)):
            spellings[district] += _district_spellings(state_name, number)
            spellings[state] += [f"{state_name} {word}" for word in _WHOLE_STATE_WORDS]
    return {_lookup_key(name): unit for unit, names in spellings.items() for name in names}


def _state_spellings(postal_code: str) -> list[str]:
    """Return a state's codes and short names, such as 06, 6000, Calif. and US-CA."""
    state = getattr(us.states, postal_code)
    fips_numbers = [state.fips, state.fips.lstrip("0")]
    # Among five-digit county codes, a whole state is its county 000.
    county_codes = [f"{fips}000" for fips in fips_numbers]
    names = [state.ap_abbr or postal_code, f"US-{postal_code}", f"{state.name} ({postal_code})"]
    return fips_numbers + county_codes + names


def _district_spellings(state_name: str, number: str) -> list[str]:
    """Return the ways to write a numbered district of a state, such as "Maine2nddistrict"."""
    return [
        state_name + form.format(n=number, th=ordinal)
        for form in _DISTRICT_FORMS
        for ordinal in _ORDINALS.get(number, ())
    ]
