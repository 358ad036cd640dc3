"""What qualifies a score, in the words that the terminal, the JSON and the pages share."""

from functools import lru_cache

import numpy as np

from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import Races

PARTIAL = "partial: not comparable with a full forecast"
CERTIFIED = "certified"


@lru_cache(8)
def race_word(races: Races) -> str:
    """What one target is called: a state, where each has one race for its electors."""
    one_each = (races.units[races.main] == races.states[races.main]).all()
    return "state" if one_each and races.office.words.seats == "electors" else "race"


def goal(races: Races) -> str:
    """What a majority brings."""
    return "win" if races.office.words.seats == "electors" else "control"


def targets_in_words(races: Races, units: str, scored: int, targets: int) -> str:
    """Such as "2 of 51 states (partial: ...)"."""
    whole = f"{race_word(races)}s"
    names = {"states": whole, "nation": "national results", "districts": "districts"}
    names["all"] = whole + " and districts" * bool(races.group("districts").any())
    return f"{scored:,} of {targets:,} {names[units]}" + f" ({PARTIAL})" * (scored < targets)


def basis_note(rows: Forecast) -> str:
    """How a forecast of all votes is scored; empty for one of the two-party vote."""
    shares, margins = (~np.isnan(rows[name]) for name in ("dem_share", "margin"))
    converted = ~np.isnan(rows["share"])
    rules = {
        "Its errors are of the two-party share that it implies": (shares | margins) & converted,
        "Its errors are of the Democrat's share of all votes": shares & ~converted,
        "Its errors are half the error in the margin": margins & ~shares & ~converted,
    }
    if not (used := [rule for rule, applies in rules.items() if applies.any()]):
        return ""
    how = ", or else ".join([used[0], *(rule.removeprefix("Its errors are ") for rule in used[1:])])
    return f"The forecast is of all votes, not of the two-party vote. {how}" + (
        ", and its intervals are judged on all votes." if rows.levels else "."
    )
