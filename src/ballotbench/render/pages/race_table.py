"""A forecast's figures race by race, each on the basis that its heading names."""

from dataclasses import dataclass
from functools import lru_cache
from math import isnan

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.text import percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import Races
from ballotbench.render.pages.view import Json, round_for_page
from ballotbench.scoring.metrics import coverage_metric
from ballotbench.scoring.per_race import (
    democrat_won,
    democratic_edge,
    error,
    favourite_won,
    published_result,
    published_share,
)


@dataclass(frozen=True)
class Basis:
    """What a forecast's published figures measure."""

    measure: str
    even: float | None
    """The figure at which a race is tied, if there is one."""
    qualifier: str
    """What a column's heading adds to say so."""


TWO_PARTY = Basis("two-party share", 50, "")
ALL_VOTES = Basis("share of all votes", None, ", all votes")
MARGIN = Basis("margin in all votes", 0, ", margin")
MIXED = Basis("share as published", None, ", as published")
_CHANCE_DECIMALS = 6
"""A saved chance has this many. It is 0 or 1 only if the forecast says exactly that."""


class RaceTable:
    """The columns that the page shows and charts for some rows of a forecast, by name.

    `share` and `actual` are always of the two-party vote. `own` (the forecast), `own_actual`
    (the result) and the intervals are on the `basis` that the forecast was published in.

    Attributes:
        levels: The levels of the forecast's intervals, such as "80", narrowest first.
        inner_level, outer_level: The two that are shown, which are equal if it has only one.
        is_scored: Which rows the scores cover: those among `units` that have a result.
    """

    def __init__(self, forecast: Forecast, units: str) -> None:
        self.forecast = forecast
        self.basis = _basis_of(forecast)
        self.levels = [
            level for level in forecast.levels if not np.isnan(forecast[f"lo{level}"]).all()
        ]
        self.inner_level, self.outer_level = _levels_to_show(self.levels)
        self.is_scored = forecast.races.group(units)[forecast.units] & ~np.isnan(forecast["actual"])
        self.figures: dict[str, Array] = {
            "unit": forecast["unit"],
            "name": _unit_names(forecast.races)[forecast.units],
            "electors": forecast["electors"],
            "share": forecast["share"],
            "actual": forecast["actual"],
            "error": error(forecast),
            **self._published_figures(),
            "win_prob": forecast["win_prob"],
            **self._figures_in_words(),
        }

    def __getitem__(self, key: str) -> Array:
        return self.figures[key]

    def has(self, key: str) -> bool:
        """Return whether any race has a value in this column."""
        return key in self.figures and not pd.isna(self[key]).all()

    @property
    def overturned(self) -> Array:
        """A mask of the races whose leader in the vote did not take the seat, as in a run-off."""
        won, actual = self.forecast["won"], self["actual"]
        return np.asarray(((won == 1) & (actual < 50)) | ((won == 0) & (actual > 50)))

    @property
    def has_winner_only(self) -> Array:
        """A mask of the races that have a winner, but no two-party result to be scored on."""
        return np.asarray(~np.isnan(self.forecast["won"]) & np.isnan(self["actual"]))

    def add_closeness(self) -> None:
        """Add the column `closeness`: 1 for the race whose chance is nearest to even, and so on.

        It lets the page of a coming election list the closest races first. Races with equal
        chances, or with none, are ranked by the size of their forecast lead.
        """
        lead = filled(
            self["share"] - 50, self.forecast["margin"] / 2, democratic_edge(self.forecast)
        )
        closest_first = np.lexsort([np.abs(lead), np.abs(self["win_prob"] - 0.5)])
        self.figures["closeness"] = closest_first.argsort() + 1

    def rounded(self) -> dict[str, Array]:
        """Return the columns with no more decimals than the page needs, to keep it small."""
        figures = dict(self.figures)
        for key in ("share", "actual", "own", "own_actual", "error"):
            figures[key] = round_for_page(figures[key], 3)
        for key in ("low", "high", "outer_low", "outer_high"):
            figures[key] = figures[key].round(2) + 0.0  # Adding 0 turns -0.0 into 0.0.
        figures["win_prob"] = round_for_page(figures["win_prob"], _CHANCE_DECIMALS)
        return figures

    def columns(self) -> list[Json]:
        """Return the key, heading and number format of each column of the page's table of races.

        If the forecast is not of the two-party vote, each heading says what its figure measures.
        Columns that are empty, or would repeat others, are left out.
        """
        words, basis = self.forecast.races.office.words, self.basis
        two_party = "" if basis is TWO_PARTY else ", two-party"
        if self.has("share"):
            error_title = f"Error{two_party}"
        elif basis is MARGIN:
            error_title = "Error, half the margin's"
        else:
            error_title = f"Error{basis.qualifier}"
        published = {"digits": 2, "signed": basis is MARGIN}
        chance = {"savedDigits": _CHANCE_DECIMALS}
        # `text` names another column that is shown in place of the number, which is still saved.
        columns: list[Json] = [
            {"key": "name", "title": words.race.capitalize()},
            {"key": "share", "title": f"Forecast{two_party}", "digits": 2},
            {"key": "own", "title": f"Forecast {basis.measure}", **published},
            {"key": "win_prob", "title": "Chance", "text": "chance", **chance},
            {"key": "favourite", "title": "Favourite"},
            {"key": "actual", "title": f"Result{two_party}", "digits": 2},
            {"key": "own_actual", "title": f"Actual {basis.measure}", **published},
            {"key": "error", "title": error_title, "digits": 2, "signed": True},
            {"key": "winner", "title": "Winner"},
            {"key": "call", "title": "Call"},
            {"key": "tipping", "title": "Tipping point", "text": "tipping_chance", **chance},
        ]
        for prefix, level in (("", self.inner_level), ("outer_", self.outer_level)):
            for end in ("low", "high"):
                title = f"{level}% {end}{basis.qualifier}"
                columns.append({"key": prefix + end, "title": title, **published})
        columns += [
            {"key": "electors", "title": words.seats.capitalize(), "digits": 0},
            {"key": "closeness", "title": "Closeness rank", "digits": 0},
        ]
        redundant = self._redundant_columns()
        return [
            column
            for column in columns
            if self.has(column["key"]) and column["key"] not in redundant
        ]

    def _redundant_columns(self) -> set[str]:
        """Return the keys of the columns that would tell a reader nothing beyond the others.

        For a two-party forecast, the figures as published (`own`, `own_actual`) repeat the share
        and the result. The favourite is plain from a chance or a share, and the winner from the
        result, unless a run-off overturned it or there is none. Seats matter only if a race has
        several.
        """
        redundant = set()
        if self.basis is TWO_PARTY:
            redundant |= {"own", "own_actual"}
        if self.outer_level == self.inner_level:
            redundant |= {"outer_low", "outer_high"}
        if self.has("win_prob") or self.has("share"):
            redundant.add("favourite")
        if not (self.overturned | self.has_winner_only).any():
            redundant.add("winner")
        if not (self["electors"] > 1).any():
            redundant.add("electors")
        return redundant

    def _published_figures(self) -> dict[str, Array]:
        """Return the forecast, the result and the intervals in the terms that the forecaster
        used.

        Those may be a two-party share, a share of all votes or a margin, and a reader should see
        the numbers that were published. `own` is the forecast, and `own_actual` the result.
        """
        forecast = self.forecast
        figures = {
            "own": published_share(forecast),
            "own_actual": published_result(forecast),
            "low": forecast[f"lo{self.inner_level}"],
            "high": forecast[f"hi{self.inner_level}"],
            "outer_low": forecast[f"lo{self.outer_level}"],
            "outer_high": forecast[f"hi{self.outer_level}"],
        }
        if self.basis is MARGIN:
            # A margin is scored as 50 plus half of it, and is shown as a margin again.
            return {key: 2 * values - 100 for key, values in figures.items()}
        return figures

    def _figures_in_words(self) -> dict[str, Array]:
        """Return the columns that the page shows as words, in its table, maps and tooltips.

        `chance` is the Democrat's win probability as a percentage. `favourite` is the party that
        was forecast to win, `winner` the one that did, and `call` whether the two agree. `covered`
        says whether the result fell inside the inner interval, usually the 80% one. A race that
        lacks a figure has None.
        """
        forecast = self.forecast
        edge = democratic_edge(forecast)  # Positive if the Democrat is favoured, 0 for a toss-up.
        chances = [None if isnan(p) else percent(p) for p in forecast["win_prob"].tolist()]
        # `democrat_won` is NaN without a two-party result, though the winner may still be recorded.
        winners = filled(forecast["won"], democrat_won(forecast))
        calls = _as_words(favourite_won(forecast), {1: "Right", 0: "Missed"})
        # A toss-up is neither right nor wrong, but must not look like a race without a result.
        calls[(edge == 0) & ~np.isnan(forecast["actual"])] = "No call"
        covered = coverage_metric(self.inner_level).of(forecast)
        return {
            "chance": np.array(chances),
            "favourite": _as_words(np.sign(edge), {1: "Democrat", -1: "Republican", 0: "Toss-up"}),
            "winner": _as_words(winners, {1: "Democrat", 0: "Republican"}),
            "call": calls,
            "covered": _as_words(covered, {1: "Inside", 0: "Outside"}),
        }


def _levels_to_show(levels: list[str]) -> tuple[str, str]:
    """Choose the inner and outer intervals: 80% and 95%, or else the narrowest and the widest."""
    if not levels:
        return "80", "80"
    if "80" in levels:
        return "80", ("95" if "95" in levels else levels[-1])
    return levels[0], levels[-1]


def _basis_of(forecast: Forecast) -> Basis:
    """Return what the forecast's published figures measure, for the page's headings and axes.

    That is a share of all votes, a margin or a two-party share, in that order of precedence within
    a row. It is `MIXED` if the rows differ.
    """
    has_all_vote_share = ~np.isnan(forecast["dem_share"])
    has_margin = ~np.isnan(forecast["margin"])
    rows_by_basis = {
        ALL_VOTES: has_all_vote_share,
        MARGIN: has_margin & ~has_all_vote_share,
        TWO_PARTY: ~np.isnan(forecast["share"]) & ~has_all_vote_share & ~has_margin,
    }
    bases = [basis for basis, rows in rows_by_basis.items() if rows.any()]
    if len(bases) > 1:
        return MIXED
    return bases[0] if bases else TWO_PARTY


def _as_words(codes: Array, words: dict[int, str]) -> Array:
    """Replace each code by its word, and NaN by None."""
    return np.array([words.get(code) for code in codes.tolist()], object)


@lru_cache(8)
def _unit_names(races: Races) -> Array:
    """Return the full name of each unit, such as "Ohio", in the order of `races.units`."""
    return np.array([races.name(unit) for unit in races.units], object)
