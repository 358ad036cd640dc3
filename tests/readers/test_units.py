import pytest
from reading import find_unit, parse_unit

from ballotbench.core.errors import UserError
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR

SPELLINGS = {
    "DC": ["D.C.", "D. C.", "Washington, D.C.", "district of columbia", "11"],
    "ME-2": ["Maine CD-2", "Maine Cd 2", "ME2", "ME-02", "M2", "Maine_d2", "Maine's 2nd District"],
    "NE-2": ["N2", "nebraska 2"],
    "US": ["National", "U.S.", "Total", "United States"],
    "CA": ["Calif.", "06", 6, 6.0, " california "],
    "WA": ["Washington"],
}


@pytest.mark.parametrize("unit", SPELLINGS)
def test_every_common_spelling_gives_the_unit(unit):
    assert {parse_unit(text) for text in SPELLINGS[unit]} == {unit}


def test_every_code_and_printed_name_reads_back():
    assert [
        (parse_unit(unit), parse_unit(PRESIDENTIAL_CALENDAR.name(unit)))
        for unit in PRESIDENTIAL_CALENDAR.units
    ] == [(unit, unit) for unit in PRESIDENTIAL_CALENDAR.units]


def test_a_misspelt_state_is_refused_with_the_nearest_name():
    with pytest.raises(UserError, match="Did you mean Pennsylvania"):
        parse_unit("Pensylvania")


@pytest.mark.parametrize("text", ["Puerto Rico", "ME-3", "3.9", "", "72"])
def test_what_is_not_a_unit_is_not_taken_for_one(text):
    assert find_unit(text) is None
