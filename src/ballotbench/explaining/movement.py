"""How an election's forecasts moved between two dates, and which evidence moved them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import pandas as pd

from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed, odds
from ballotbench.explaining.breakdown import figures_of
from ballotbench.explaining.wording import place_name, scale_of
from ballotbench.forecasts.forecast import Forecast

TIME = "time"
OTHER_EVIDENCE = {
    "nominees": "nominees",
    "demographics": "census figures",
    "economy": "economic figures",
    "approval": "presidential approval",
    "features": "your features",
    "ratings": "experts' ratings",
    "markets": "market prices",
    "generic_ballot": "the generic ballot",
}
"""Each is one table. They are added in this order, and then the polls."""
POLL_EVIDENCE = {
    "national_polls": "national polls",
    "state_polls": "the races' polls",
    "other_polls": "other races' polls",
    "own_polls": "the race's own polls",
}
_SPLIT_POLLS = ("other_polls", "own_polls")
_NAMES = {TIME: "time passing", **OTHER_EVIDENCE, **POLL_EVIDENCE}
_ROW_NOUNS = {
    "polls": "poll",
    "poll_pools": "weekly pool",
    "poll_averages": "daily average",
    "generic_ballot": "daily average",
}
_MOST_NAMED = 3
_LEAST_MOVE = 0.005
"""A cause that is worth fewer points, or a race whose chance moved by less, is not named."""


@dataclass(frozen=True, eq=False)
class Movement:
    """What moved since an earlier day, and which new evidence moved it.

    Attributes:
        since: The earlier day.
        measure: `share`, or else `win_prob` or `call`.
        earlier, later: The forecasts of both days.
        causes: For each unit, how far each kind of new evidence moved its forecast, and how far
            the passing of `time` did. A row adds up to that unit's `change`.
        new_rows: By cause, the rows that arrived, with the name of their `table`. Evidence that
            the model does not read is here, but not among the `causes`.
        needed: The new evidence without which the model has no forecast. It counts under `time`.
        unit: The race whose `own_polls` are told from the `other_polls`, if any.
    """

    since: date
    measure: str
    earlier: Forecast
    later: Forecast
    causes: pd.DataFrame
    new_rows: Mapping[str, pd.DataFrame]
    needed: Sequence[str] = ()
    unit: str | None = None

    @cached_property
    def after(self) -> pd.Series:
        """Each unit's later forecast of the measure, ending with the nation or the average race."""
        return figures_of(self.later, self.measure)

    @cached_property
    def before(self) -> pd.Series:
        """The same on the earlier day."""
        return figures_of(self.earlier, self.measure).reindex(self.after.index)

    @cached_property
    def races(self) -> pd.DataFrame:
        """By unit: its `share` and `win_prob`, each with its value `_before` and its `_change`."""
        before, after = (
            forecast.table.set_index("unit").reindex(columns=["share", "win_prob"])
            for forecast in (self.earlier, self.later)
        )
        return after.join(before.add_suffix("_before")).join((after - before).add_suffix("_change"))

    @property
    def change(self) -> pd.Series:
        """Each unit's forecast now, less that of the earlier day."""
        return self.after - self.before

    @property
    def scale(self) -> int:
        """What the causes are multiplied by, to be shown in points."""
        return scale_of(self.measure)

    @property
    def labels(self) -> dict[str, str]:
        """Each cause in words, with its number of new rows. Polls count in their finest form."""
        labels = {cause: self._name(cause).capitalize() for cause in self.causes}
        for cause in self.causes.columns.drop(TIME):
            rows = _in_finest_form(self.new_rows[cause])
            noun = _ROW_NOUNS.get(rows["table"].iloc[0], "figure")
            labels[cause] += f" ({counted(len(rows), f'new {noun}')})"
        return labels

    def main_causes(self, unit: str) -> str:
        """Say how far a unit's forecast moved, and what moved it most. A call has no such sizes."""
        causes = self.causes.loc[unit] * self.scale
        sizes = causes.abs()
        largest = sizes[sizes >= _LEAST_MOVE].nlargest(_MOST_NAMED).index
        if largest.empty or self.measure == "call":
            return ""
        named = [f"{causes[cause]:+.2f} from {self._name(cause)}" for cause in largest]
        figure = "share" if self.measure == "share" else "chance"
        return (
            f"In {place_name(self.later.races, unit)} the Democrat's {figure} moved by "
            f"{causes.sum():+z.2f} points, with {listed(named)}."
        )

    def main_movers(self) -> str:
        """Say in which races the chance moved most."""
        races = self.races.drop(NATION, errors="ignore")
        sizes = races["win_prob_change"].abs()
        movers = sizes[sizes >= _LEAST_MOVE].nlargest(_MOST_NAMED).index
        if movers.empty:
            return ""
        name_of = self.later.races.name
        moves = [
            f"{name_of(str(unit))} ({odds(race['win_prob_before'])} to {odds(race['win_prob'])})"
            for unit, race in races.loc[movers].iterrows()
        ]
        return f"The Democrat's chance moved most in {listed(moves)}."

    def new_polling(self) -> str:
        """Say how much polling has come out, and of which races."""
        races, kinds = self.later.races, list(POLL_EVIDENCE)
        if races.office.uses_generic_ballot:
            kinds.append("generic_ballot")
        tables = [_in_finest_form(rows) for kind, rows in self.new_rows.items() if kind in kinds]
        if not tables:
            return f"No poll has come out since {self.since}."
        polls = pd.concat(tables).reindex(columns=["table", "unit"])
        counts = polls["table"].map(_ROW_NOUNS).value_counts()
        amounts = [counted(count, str(noun)) for noun, count in counts.items()]
        units = polls["unit"].astype(object).where(polls["unit"].notna(), NATION)
        places = [place_name(races, unit) for unit in units.value_counts().index]
        return f"New since {self.since}: {listed(amounts)}, of {listed(places)}."

    def for_unit(self, unit: str) -> "Movement":
        """Return it as another race sees it, for which one race's polls are not its own."""
        if self.unit in (None, unit):
            return self
        causes, new_rows = self.causes, dict(self.new_rows)
        if moving := [cause for cause in _SPLIT_POLLS if cause in causes]:
            causes = causes.drop(columns=moving).assign(state_polls=causes[moving].sum(axis=1))
        if arrived := [new_rows.pop(cause) for cause in _SPLIT_POLLS if cause in new_rows]:
            new_rows["state_polls"] = pd.concat(arrived)
        return replace(self, causes=causes, new_rows=new_rows, unit=None)

    def _name(self, cause: str) -> str:
        causes = [TIME, *self.needed] if cause == TIME else [cause]
        return listed([_NAMES[each] for each in causes])


def _in_finest_form(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of the first table, since pools and averages only repeat the polls in them."""
    return rows[rows["table"] == rows["table"].iloc[0]]
