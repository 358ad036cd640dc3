"""Which built-in features hold the same information, so that a model can be run without it.

Holding one column constant shows nothing if its twin stays. So a name covers its other forms, a
group covers a whole source, and whatever still carries some of the information is reported.
"""

import re
from collections.abc import Collection, Iterable

from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.signed import SIGNED_NAMES

GROUPS = {
    "economy": ECONOMY_SERIES,
    "fundamentals": (*ECONOMY_SERIES, "approval", "president_running", "first_term", "midterm"),
    "polls": ("poll", "national_poll", "generic_ballot", "last_poll_miss"),
    "markets": ("price",),
    "past_results": (
        "lean", "last_share", "last_national", "elasticity", "incumbent_margin", "last_poll_miss",
    ),
}  # fmt: skip
"""The names that stand for several features."""

SWING_PARTS = ("national_poll", "lean")
"""`uniform_swing` is the sum of these, so it can lose one and keep the other."""

_OTHER_FORMS = {
    "poll": ("poll_lean", "poll_readings", "polled", "poll_age"),
    "poll_lean": ("poll_lean_weeks",),
    "national_poll": ("national_poll_weeks",),
    "generic_ballot": ("generic_age",),
    "price": ("quoted_price", "priced"),
    "rating": ("rated", "rating_age"),
    "lean": ("lean_1", "lean_2"),
    "incumbent_margin": ("incumbent_record",),
    "home": ("home_change",),
    "approval": ("june_approval", "approval_weeks"),
    "gdp": ("quarter_gdp",),
}
"""The features that go with a name, since they say the same thing in another form."""

_SEAT_HISTORY = ("lean", "lean_1", "lean_2", "incumbency", "incumbent_margin")
_NATIONAL_POLLS = ("national_poll", "generic_ballot")
_NATIONAL_PRIOR = ("approval", "midterm", "incumbent_party")
"""A national figure that rests on few polls is drawn towards what these suggest."""
_STAND_IN = (*_SEAT_HISTORY, *_NATIONAL_POLLS, *_NATIONAL_PRIOR)
_PARTLY_MADE_FROM = {
    # A race with no poll, price or rating gets a stand-in.
    "poll": (*_STAND_IN, "uniform_swing", "poll_lean"),
    "poll_lean": _STAND_IN,
    "poll_lean_weeks": _STAND_IN,
    "price": (*_STAND_IN, "poll", "quoted_price"),
    "rating": _SEAT_HISTORY,
    # The national figure is the nation's `poll`, or is inferred from the states' polls and leans.
    "national_poll": ("poll", "generic_ballot", "lean", "uniform_swing", *_NATIONAL_PRIOR),
    "national_poll_weeks": ("poll", "generic_ballot", "lean", *_NATIONAL_PRIOR),
    "poll_readings": _NATIONAL_POLLS,
    "generic_ballot": ("national_poll", "poll_readings", *_NATIONAL_PRIOR),
    "lean": ("lean_1", "lean_2", "last_share", "uniform_swing"),
    "last_share": ("lean", "lean_1", "last_national"),
    "last_poll_miss": ("last_share",),
    "elasticity": ("lean", "lean_1", "lean_2"),
    "traits": ("lean", "lean_1", "lean_2"),
    "incumbent_margin": ("lean", "last_share", "incumbency"),
    "incumbent_record": ("lean", "last_share", "incumbency"),
    "seat_variance": ("incumbency", "incumbent_margin"),
    "first_term": ("president_running",),
    **dict.fromkeys(SIGNED_NAMES.values(), ("incumbent_party",)),
}
"""For a feature, the others of which it carries some of the information."""

_POLL_OVER_DAYS = re.compile(r"poll_\d+_days")


def usual_name(name: str) -> str:
    """Return `poll` for its mean over some days, whose column has that name, and else the name."""
    return "poll" if _POLL_OVER_DAYS.fullmatch(name) else name


def covered_by(name: str) -> set[str]:
    """Return every feature that a name covers: itself, a group's members, and their other forms."""
    covered = {name}
    for member in (*GROUPS.get(name, ()), *_OTHER_FORMS.get(name, ())):
        covered |= covered_by(member)
    if name in SIGNED_NAMES:
        covered.add(SIGNED_NAMES[name])
    return covered


def is_changed(name: str, held: Collection[str]) -> bool:
    """Return whether holding these features constant changes the named one, wholly or in part."""
    if name == "uniform_swing" and any(part in held for part in SWING_PARTS):
        return True
    return usual_name(name) in held


def is_constant(name: str, held: Collection[str]) -> bool:
    """Return whether holding these features constant leaves nothing of the named one."""
    if name == "uniform_swing" and all(part in held for part in SWING_PARTS):
        return True
    return usual_name(name) in held


def still_carrying(names: Iterable[str], held: Collection[str]) -> list[str]:
    """Return those of a model's features that vary, and are partly made from a `held` one."""
    carrying = []
    for name in names:
        if is_constant(name, held):
            continue
        parts = [usual_name(name)]
        if name == "uniform_swing":
            parts = [part for part in SWING_PARTS if part not in held]
        sources = [source for part in parts for source in _PARTLY_MADE_FROM.get(part, ())]
        if any(source in held for source in sources):
            carrying.append(name)
    return carrying
