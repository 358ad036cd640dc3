"""A forecast's figures race by race, each on the basis that its heading names."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.text import percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import Races
from ballotbench.render.pages.view import Json, shortened
from ballotbench.scoring.metrics import (
    correct,
    error,
    interval_metrics,
    lean,
    own_actual,
    own_share,
    won,
)
from ballotbench.scoring.wording import race_word


@dataclass(frozen=True)
class Basis:
    """What a forecast's own figures measure, and the figure at which a race is tied."""

    measure: str
    even: float | None


TWO_PARTY = Basis("two-party share", 50)
ALL_VOTES = Basis("share of all votes", None)
MARGIN = Basis("margin in all votes", 0)
MIXED = Basis("share as published", None)


class RaceTable:
    """The columns of some rows of a forecast.

    `share` and `actual` are always of the two-party vote. `own`, `own_actual` and the intervals
    are on the forecast's own `basis`. `counted` marks the rows that the scores cover.
    """

    def __init__(self, rows: Forecast, units: str) -> None:
        self.rows, self.basis = rows, _basis(rows)
        self.levels = [n for n in rows.levels if not np.isnan(rows[f"lo{n}"]).all()]
        self.level = "80" if "80" in self.levels else next(iter(self.levels), "80")
        self.outer = "95" if {"80", "95"} <= set(self.levels) else [self.level, *self.levels][-1]
        self.counted = rows.races.group(units)[rows.units] & ~np.isnan(rows["actual"])
        side, chances = lean(rows), rows["win_prob"].tolist()
        ends = {"low": f"lo{self.level}", "high": f"hi{self.level}"}
        ends |= {"outer_low": f"lo{self.outer}", "outer_high": f"hi{self.outer}"}
        own = {"own": own_share(rows), "own_actual": own_actual(rows)}
        own |= {key: rows[name] for key, name in ends.items()}
        call = np.where((side == 0) & ~np.isnan(rows["actual"]), -1, correct(rows))
        covered = interval_metrics(self.level)[0].of(rows)
        self.figures: dict[str, Array] = {
            "unit": rows["unit"],
            "name": _names(rows.races)[rows.units],
            "electors": rows["electors"],
            "share": rows["share"],
            "actual": rows["actual"],
            "error": error(rows),
            **{key: 2 * one - 100 if self.basis is MARGIN else one for key, one in own.items()},
            "win_prob": rows["win_prob"],
            "chance": np.array([percent(one) if one == one else None for one in chances]),
            "favourite": _words(np.sign(side), {1: "Democrat", -1: "Republican", 0: "Toss-up"}),
            "winner": _words(filled(rows["won"], won(rows)), {1: "Democrat", 0: "Republican"}),
            "call": _words(call, {1: "Right", 0: "Missed", -1: "No call"}),
            "covered": _words(covered, {1: "Inside", 0: "Outside"}),
        }

    def __getitem__(self, key: str) -> Array:
        return self.figures[key]

    def has(self, key: str) -> bool:
        return key in self.figures and not pd.isna(self[key]).all()

    @property
    def overturned(self) -> Array:
        """Where the winner of the vote did not take the seat, as after a run-off."""
        return np.asarray((self.rows["won"] - 0.5) * (self["actual"] - 50) < 0)

    @property
    def unscored(self) -> Array:
        """The races that have a winner, but no two-party result to be scored on."""
        return np.asarray(~np.isnan(self.rows["won"]) & np.isnan(self["actual"]))

    def add_closeness(self) -> None:
        """Rank the races from the closest: by chance, and of equals by share."""
        margin = filled(self["share"] - 50, self.rows["margin"] / 2, lean(self.rows))
        order = np.lexsort([np.abs(margin), np.abs(self["win_prob"] - 0.5)])
        self.figures["closeness"] = order.argsort() + 1

    def carried(self) -> dict[str, Array]:
        """With no more decimals than the page needs."""
        figures = dict(self.figures)
        for key in ("share", "actual", "own", "own_actual", "error"):
            figures[key] = shortened(figures[key], 3)
        for key in ("low", "high", "outer_low", "outer_high"):
            figures[key] = figures[key].round(2) + 0.0
        return figures | {"win_prob": shortened(figures["win_prob"], 4)}

    def columns(self) -> list[Json]:
        """The headings of the table that a reader sees, for the figures that there are."""
        races, basis, two_party = self.rows.races, self.basis, self.basis is TWO_PARTY
        of = {MARGIN: ", margin", ALL_VOTES: ", all votes", MIXED: ", as published"}.get(basis, "")
        error = "Error, half the margin's" if basis is MARGIN else f"Error{of}"
        points = {"digits": 2}
        own = points | {"signed": basis is MARGIN}
        columns: dict[str, tuple[str, Json]] = {
            "name": (race_word(races).capitalize(), {}),
            "share": ("Forecast" if two_party else "Forecast, two-party", points),
            "own": (f"Forecast {basis.measure}", own),
            "win_prob": ("Chance", {"digits": 3, "text": "chance"}),
            "favourite": ("Favourite", {}),
            "actual": ("Result" if two_party else "Result, two-party", points),
            "own_actual": (f"Actual {basis.measure}", own),
            "error": (
                "Error" + ", two-party" * (not two_party) if self.has("share") else error,
                points | {"signed": True},
            ),
            "winner": ("Winner", {}),
            "call": ("Call", {}),
            "tipping": ("Tipping point", {"digits": 3, "text": "tipping_chance"}),
            "low": (f"{self.level}% low{of}", own),
            "high": (f"{self.level}% high{of}", own),
            "outer_low": (f"{self.outer}% low{of}", own),
            "outer_high": (f"{self.outer}% high{of}", own),
            "electors": (races.office.words.seats.capitalize(), {"digits": 0}),
            "closeness": ("Closeness rank", {"digits": 0}),
        }
        needless = {
            "own": two_party,
            "own_actual": two_party,
            "outer_low": self.outer == self.level,
            "outer_high": self.outer == self.level,
            "favourite": self.has("win_prob") or self.has("share"),
            "winner": not (self.overturned | self.unscored).any(),
            "electors": not (self["electors"] > 1).any(),
        }
        return [
            {"key": key, "title": title, **form}
            for key, (title, form) in columns.items()
            if self.has(key) and not needless.get(key)
        ]


def _basis(rows: Forecast) -> Basis:
    shares, margins = (~np.isnan(rows[name]) for name in ("dem_share", "margin"))
    kinds = {
        ALL_VOTES: shares,
        MARGIN: margins & ~shares,
        TWO_PARTY: ~np.isnan(rows["share"]) & ~shares & ~margins,
    }
    used = [basis for basis, applies in kinds.items() if applies.any()] or [TWO_PARTY]
    return used[0] if len(used) == 1 else MIXED


def _words(codes: Array, words: dict[int, str]) -> Array:
    return np.array([words.get(code) for code in codes.tolist()], object)


@lru_cache(8)
def _names(races: Races) -> Array:
    return np.array([races.name(unit) for unit in races.units], object)
