"""The ways that people spell the units."""

import difflib
import functools
import re
import unicodedata

import us

from ballotbench.core.errors import UserError
from ballotbench.core.states import FIFTY, NATION
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races

_OTHER_NAMES = {
    "DC": "Washington DC, Dist of Columbia, Dist of Col",
    NATION: (
        "USA, United States, United States of America, America, Nation, National, Nationwide, "
        "Total, Totals, US total, National total, Grand total, Popular vote, "
        "National popular vote, 0, 00"
    ),
}
_ORDINALS = {"1": ("1st", "first"), "2": ("2nd", "second"), "3": ("3rd", "third")}
# What follows a state's name in a district's; {n} is its number and {th} its ordinal.
_DISTRICT_FORMS = (
    "{n}", "0{n}", "cd{n}", "cd0{n}", "d{n}", "district{n}", "dist{n}", "congressionaldistrict{n}",
    "{th}", "{th}cd", "{th}district", "{th}congressionaldistrict",
)  # fmt: skip

SPECIAL = "special"
_BESIDE_STATE = re.compile(
    r"(u ?s ?)?senat\w*|\b(sen|gov|governor|regular|general|election|race|(19|20)\d\d)\b|special"
)
_NUMBER = re.compile(
    r"(?P<class>\bclass |\b[sg] ?)?((?<=[a-z ])0?(?P<digit>[123])|\b(?P<roman>i{1,3}))\b( 0$)?"
)


def parse_unit(text: object, races: Races = PRESIDENTIAL_CALENDAR) -> str:
    """The unit that a name, postal code or FIPS number stands for, in any case or punctuation."""
    unit = find_unit(text, races)
    if unit is not None:
        return unit
    spellings = _spellings(races)
    nearest = difflib.get_close_matches(_key(text), spellings, n=1, cutoff=0.75)
    fix = (
        f"Did you mean {races.name(spellings[nearest[0]])}?"
        if nearest
        else "Use a name, postal code or FIPS number, such as Ohio, OH, 39, ME-2 or US."
    )
    raise UserError(f"{str(text)[:60]!r} is not a state, a district or the nation. {fix}")


def find_unit(text: object, races: Races = PRESIDENTIAL_CALENDAR) -> str | None:
    """Like `parse_unit`, but None where the text names no unit."""
    return _spellings(races).get(_key(text))


def find_state(text: object) -> str | None:
    """The state, or the nation, in the name of a race such as GA-S3 or Georgia (special)."""
    bare = _BESIDE_STATE.sub("", _NUMBER.sub("", _spaced(text)))
    found = (find_unit(text), find_unit(bare) if re.search("[a-z]", bare) else None)
    return next((unit for unit in found if unit in (*FIFTY, NATION)), None)


def mark_of(text: object) -> str:
    """What tells a race from its state's other: `special`, `regular`, `class 2`, `2` or nothing."""
    spaced = _spaced(text)
    if SPECIAL not in spaced and (match := _NUMBER.search(spaced)):
        number = match["digit"] or str(len(match["roman"]))
        return f"class {number}" if match["class"] or match["roman"] else number
    return next((word for word in (SPECIAL, "regular") if word in spaced), "")


def _spaced(text: object) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(text)).lower()))


def _key(text: object) -> str:
    """Letters and digits alone, without a possessive or the ".0" of a number read as a float."""
    plain = unicodedata.normalize("NFKC", str(text)).strip().lower()
    # A share such as 3.9 is not the FIPS number 39.
    return re.sub(r"\[\w+\]|['\u2019]s\b|(?<=\d)\.0+$|(?!(?<=\d)[.,]\d)[\W_]", "", plain)


@functools.lru_cache(4)
def _spellings(races: Races) -> dict[str, str]:
    names = {unit: [unit, races.name(unit)] for unit in races.units}
    for code in names.keys() & set(races.states):
        state = getattr(us.states, code)
        names[code] += [state.fips, state.fips.lstrip("0"), state.ap_abbr or code]
        names[code] += [f"{state.fips}000", f"{int(state.fips)}000"]
        names[code] += [f"US-{code}", f"{state.name} ({code})"]
    for district in races.units[races.districts]:
        code, number = district.split("-")
        whole = (code, races.name(code))
        names[code] += [
            f"{name} {word}" for name in whole for word in ("at large", "al", "statewide")
        ]
        names[district] += [code[0] + number] + [
            name + form.format(n=number, th=ordinal)
            for name in whole
            for form in _DISTRICT_FORMS
            for ordinal in _ORDINALS.get(number, ())
        ]
    for unit, others in _OTHER_NAMES.items():
        names.get(unit, []).extend(others.split(", "))
    return {_key(name): unit for unit, spellings in names.items() for name in spellings}
