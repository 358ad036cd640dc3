"""The ways that people spell the units, and the one way that we print them."""

import difflib
import functools
import re
import unicodedata

import us

from ballotbench.data.units import DISTRICTS, NATION, STATES, state_of
from ballotbench.errors import UserError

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


def parse_unit(text: object) -> str:
    """The unit that a name, postal code or FIPS number stands for, in any case or punctuation."""
    unit = find_unit(text)
    if unit is not None:
        return unit
    spellings = _spellings()
    nearest = difflib.get_close_matches(_key(text), spellings, n=1, cutoff=0.75)
    fix = (
        f"Did you mean {unit_name(spellings[nearest[0]])}?"
        if nearest
        else "Use a name, postal code or FIPS number, such as Ohio, OH, 39, ME-2 or US."
    )
    raise UserError(f"{str(text)[:60]!r} is not a state, a district or the nation. {fix}")


def find_unit(text: object) -> str | None:
    """Like `parse_unit`, but None where the text names no unit."""
    return _spellings().get(_key(text))


def unit_name(unit: str) -> str:
    """The name to print for a unit: "Ohio", "Maine CD-2", "United States"."""
    if unit == NATION:
        return "United States"
    name: str = getattr(us.states, state_of(unit)).name
    return f"{name} CD-{unit[-1]}" if unit in DISTRICTS else name


def _key(text: object) -> str:
    """Letters and digits alone, without a possessive or the ".0" of a number read as a float."""
    plain = unicodedata.normalize("NFKC", str(text)).strip().lower()
    # A share such as 3.9 is not the FIPS number 39.
    return re.sub(r"['\u2019]s\b|(?<=\d)\.0+$|(?!(?<=\d)[.,]\d)[\W_]", "", plain)


@functools.cache
def _spellings() -> dict[str, str]:
    names: dict[str, list[str]] = {NATION: [NATION]}
    for code in STATES:
        state = getattr(us.states, code)
        names[code] = [code, state.name, state.fips, state.fips.lstrip("0"), state.ap_abbr or code]
        names[code] += [f"US-{code}", f"{state.name} ({code})"]
    for district in DISTRICTS:
        code, number = district.split("-")
        whole = (code, unit_name(code))
        names[code] += [f"{name} {word}" for name in whole for word in ("at large", "statewide")]
        names[district] = [code[0] + number] + [
            name + form.format(n=number, th=ordinal)
            for name in whole
            for form in _DISTRICT_FORMS
            for ordinal in _ORDINALS[number]
        ]
    for unit, others in _OTHER_NAMES.items():
        names[unit] += others.split(", ")
    return {_key(name): unit for unit, spellings in names.items() for name in spellings}
