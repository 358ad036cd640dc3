"""A track's last week in sentences: its headline figures, and then its `Movement`."""

from dataclasses import dataclass

import numpy as np

from ballotbench.core.text import listed, odds
from ballotbench.explaining.movement import Movement
from ballotbench.live.live_forecast import LiveForecast


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    """Two forecasts of one election, and the `movement` of its races between them."""

    before: LiveForecast
    after: LiveForecast
    movement: Movement

    def __repr__(self) -> str:
        return f"<Change from {self.before.as_of} to {self.after.as_of}>"

    @property
    def sentences(self) -> list[str]:
        """How the headline figures moved and why, which races moved most, and the new polling."""
        moved = self.movement
        unit = moved.unit if moved.unit in moved.after else moved.after.index[-1]
        texts = [self._headline(), moved.main_causes(str(unit)), moved.main_movers()]
        if self.after.evidence:  # Otherwise the model reads no polls.
            texts.append(moved.new_polling())
        return [text for text in texts if text]

    def _headline(self) -> str:
        words = self.after.forecast.races.office.words
        before, after = self.before.summary, self.after.summary
        seats = self.after.college
        of_all = f" (of {seats.total})" if seats else ""
        figures = {
            "win_chance": (f"the chance of {words.democratic_victory}", odds),
            "electors": (f"the Democrats' expected {words.seats}{of_all}", "{:.1f}".format),
            "national_share": ("the Democratic share of the national vote", "{:.2f}".format),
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
        return f"In the week since {self.before.as_of}, {listed(moves)}." if moves else ""
