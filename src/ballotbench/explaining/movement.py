"""How an election's forecasts moved between two dates, and which evidence moved them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from ballotbench.core.text import counted, listed
from ballotbench.explaining.wording import scale_of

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
_NAMES = {TIME: "time passing", **OTHER_EVIDENCE, **POLL_EVIDENCE}
_ROW_NOUNS = {"polls": "poll", "poll_pools": "weekly pool", "poll_averages": "daily average"}
_CAUSES_NAMED = 3
_LEAST_MOVE = 0.005


@dataclass(frozen=True, eq=False)
class Movement:
    """What moved since an earlier day, and which new evidence moved it.

    Attributes:
        since: The earlier day.
        measure: `share`, or else `win_prob` or `call`.
        before, after: Each unit's forecast of that measure on both days.
        causes: For each unit, how far each kind of new evidence moved its forecast, and how far
            the passing of `time` did. A row adds up to that unit's `change`.
        new_rows: By cause, the rows that arrived, with the name of their `table`.
        needed: The new evidence without which the model has no forecast. It counts under `time`.
        unit: The race whose `own_polls` are told from the `other_polls`, if any.
    """

    since: date
    measure: str
    before: pd.Series
    after: pd.Series
    causes: pd.DataFrame
    new_rows: Mapping[str, pd.DataFrame]
    needed: Sequence[str] = ()
    unit: str | None = None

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
        for cause, rows in self.new_rows.items():
            table = rows["table"].iloc[0]
            noun = f"new {_ROW_NOUNS.get(table, 'figure')}"
            labels[cause] += f" ({counted(int((rows['table'] == table).sum()), noun)})"
        return labels

    def main_causes(self, unit: str) -> str:
        """List what moved a unit's forecast most, as in "+0.21 from national polls"."""
        causes = self.causes.loc[unit] * self.scale
        sizes = causes.abs()
        largest = sizes[sizes >= _LEAST_MOVE].nlargest(_CAUSES_NAMED).index
        return listed([f"{causes[cause]:+.2f} from {self._name(cause)}" for cause in largest])

    def for_unit(self, unit: str) -> "Movement":
        """Return it as another race sees it, for which one race's polls are not its own."""
        split = [cause for cause in ("other_polls", "own_polls") if cause in self.causes]
        if unit == self.unit or not split:
            return self
        causes = self.causes.drop(columns=split).assign(state_polls=self.causes[split].sum(axis=1))
        new_rows = {cause: rows for cause, rows in self.new_rows.items() if cause not in split}
        new_rows["state_polls"] = pd.concat([self.new_rows[cause] for cause in split])
        return replace(self, causes=causes, new_rows=new_rows, unit=None)

    def _name(self, cause: str) -> str:
        causes = [TIME, *self.needed] if cause == TIME else [cause]
        return listed([_NAMES[each] for each in causes])
