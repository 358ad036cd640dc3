"""What moved between two forecasts of one election, in figures and in sentences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed, odds
from ballotbench.live.live_forecast import LiveForecast

_MOVERS_NAMED = 3
_LEAST_CHANCE_MOVE = 0.005
"""A race whose chance moved by less than this is not named as a mover."""


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    """Two forecasts of one election, and the `polls` that were known by the later one."""

    before: LiveForecast
    after: LiveForecast
    polls: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Change from {self.before.as_of} to {self.after.as_of}>"

    @cached_property
    def races(self) -> pd.DataFrame:
        """By unit: its `share` and `win_prob`, each with its value `_before` and its `_change`."""
        figures = ["share", "win_prob"]
        before, after = (
            live.forecast.table.set_index("unit").reindex(columns=figures)
            for live in (self.before, self.after)
        )
        changes = (after - before).add_suffix("_change")
        return after.join(before.add_suffix("_before")).join(changes)

    @property
    def new_polls(self) -> pd.DataFrame:
        """The polling that was released between the two forecasts."""
        days = self.polls["date"].dt.date
        return self.polls[(days > self.before.as_of) & (days <= self.after.as_of)]

    @property
    def sentences(self) -> list[str]:
        """How the headline figures moved, which races moved most, and what polling is new."""
        return [text for text in (self._headline(), self._movers(), self._new_polling()) if text]

    def _headline(self) -> str:
        words = self.after.forecast.races.office.words
        before, after = self.before.summary, self.after.summary
        figures = {
            "win_chance": (f"the chance of {words.democratic_victory}", odds),
            "electors": (f"the Democrats' expected {words.seats}", "{:.1f}".format),
            "national_share": ("the Democratic share of the national vote", "{:.1f}".format),
        }
        moves = []
        for key, (name, as_text) in figures.items():
            if np.isnan([before[key], after[key]]).any():
                continue
            old, new = as_text(before[key]), as_text(after[key])
            if old == new:
                moves.append(f"{name} stayed at {new}")
            else:
                verb = "rose" if after[key] > before[key] else "fell"
                moves.append(f"{name} {verb} from {old} to {new}")
        return f"Since {self.before.as_of}, {listed(moves)}." if moves else ""

    def _movers(self) -> str:
        races = self.races.drop(NATION, errors="ignore")
        sizes = races["win_prob_change"].abs()
        movers = sizes[sizes >= _LEAST_CHANCE_MOVE].nlargest(_MOVERS_NAMED).index
        if movers.empty:
            return ""
        name_of = self.after.forecast.races.name
        moves = [
            f"{name_of(str(unit))} ({odds(race['win_prob_before'])} to {odds(race['win_prob'])})"
            for unit, race in races.loc[movers].iterrows()
        ]
        return f"The Democrat's chance moved most in {listed(moves)}."

    def _new_polling(self) -> str:
        if not self.after.evidence:  # The model reads no polls.
            return ""
        if self.new_polls.empty:
            return f"No poll has come out since {self.before.as_of}."
        counts = self.new_polls["kind"].value_counts()
        kinds = [counted(count, str(kind)) for kind, count in counts.items()]
        name_of = self.after.forecast.races.name
        units = self.new_polls["unit"].value_counts().index
        places = ["the nation" if unit == NATION else name_of(unit) for unit in units]
        return f"New that week: {listed(kinds)}, of {listed(places)}."
