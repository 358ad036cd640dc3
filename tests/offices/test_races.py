import ast
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballotbench as bb
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR

IRREGULAR = bb.Races(
    pd.DataFrame({"election": [1990, 1991, 1994, 1996, 1998, 2003], "unit": "OH", "state": "OH"}),
    "synthetic",
)


@pytest.mark.parametrize(
    "races", [PRESIDENTIAL_CALENDAR, IRREGULAR], ids=["president", "irregular"]
)
@given(st.data())
def test_any_elections_read_back_from_their_span(races, drawn):
    years = drawn.draw(st.lists(st.sampled_from(races.elections[:9].tolist()), min_size=1))
    assert races.parse_elections(races.span(years)) == tuple(sorted(set(years)))
    assert races.parse_elections(years) == tuple(years)


def test_only_three_or_more_elections_in_a_row_make_a_range():
    assert IRREGULAR.span([1990, 1991, 1994, 1998, 2003]) == "1990-1994, 1998, 2003"


PACKAGE = Path(bb.__file__).parent
MAY_KNOW = ("offices/president.py", "core/states.py", "offices/races.py", "sources/build/")
PRESIDENTIAL = re.compile(
    "|".join(
        [
            r"(?<![\w.])(51|56|57|270|538)(?![\w.])",
            r"\b(STATES|DISTRICTS|TERM)\b",
            r"% 4\b",
            r"\b\w*(year|election)\w*\]? ([-+]|//) 4\b",
            r"range\([^()]*, -?4\)",
            # The nation by its place among the units.
            r"\b(units|states|shares?|actual|voting)\[(\.\.\., |:, )?:?-1\]",
        ]
    )
)


def presidential_facts(source):
    """Those in the code itself. Messages, docstrings and comments may speak of them."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return [match[0] for match in PRESIDENTIAL.finditer(ast.unparse(tree))]


@pytest.mark.parametrize(
    "code", ["a[:51]", "len(STATES)", "y%4", "election - 4", "range(a, b, 4)", "share[:, -1]"]
)
def test_the_search_finds_a_presidential_fact(code):
    assert presidential_facts(code)


def test_nothing_else_knows_the_states_the_term_or_the_nations_place():
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = {
        name: facts
        for name, path in files.items()
        if not name.startswith(MAY_KNOW) and (facts := presidential_facts(path.read_bytes()))
    }
    assert "forecasts/seats.py" in files and found == {}
