"""The Electoral College, simulated from one set of draws for both parties."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.arrays import Array
from ballotbench.data.units import state_of
from ballotbench.errors import UserError, check_number
from ballotbench.forecast.forecast import Forecast

DRAWS = 100_000


@dataclass(frozen=True, eq=False)
class College:
    """What a joint forecast says of the Electoral College, from the Democrats' side."""

    chances: Array
    """The probability of each count of electors, from none to all."""
    split: float
    """The chance that the loser of the popular vote wins. Missing if shares were not drawn."""
    find_tipping: Callable[[], pd.Series] = field(default=pd.Series, repr=False)

    @cached_property
    def tipping(self) -> pd.Series:
        """Each unit's chance of giving the winner the deciding elector, highest first."""
        # It takes as long as all the rest, so the same draws are gone over again only if asked.
        return self.find_tipping()

    @property
    def total(self) -> int:
        return len(self.chances) - 1

    @property
    def majority(self) -> int:
        return self.total // 2 + 1

    @property
    def win(self) -> float:
        return float(self.chances[self.majority :].sum())

    @property
    def loss(self) -> float:
        return float(self.chances[: self.total - self.majority + 1].sum())

    @property
    def tie(self) -> float:
        return float(self.chances[self.total - self.majority + 1 : self.majority].sum())

    @property
    def mean(self) -> float:
        return float(self.chances @ np.arange(self.total + 1))

    def interval(self, level: float = 80) -> tuple[int, int]:
        """The central interval for the Democrats' electors."""
        tail = (1 - level / 100) / 2
        low, high = np.searchsorted(self.chances.cumsum(), [tail, 1 - tail])
        return int(low), int(high)


def simulate(forecast: Forecast, election: int, *, draws: int = DRAWS, seed: int = 0) -> College:
    """Draw the election many times. Memory does not grow with `draws`."""
    check_number("draws", draws, 1, 1e9, whole=True)
    if election not in forecast.joint:
        raise UserError(f"This forecast holds no joint distribution for {election} to draw from.")
    joint = forecast.joint[election]
    rows = forecast.of_elections(election).table.set_index("unit").loc[list(joint.units)]
    electors = rows["electors"].to_numpy(np.float32)
    voters = rows.get("voters", pd.Series(0.0, rows.index)).fillna(0).to_numpy(np.float32)
    total = int(electors.sum())

    def elections() -> Iterator[tuple[Array, Array]]:
        """Chunks of the Democrat's leads, and of their electors."""
        for shares in joint.chunks(draws, seed):
            lead = (shares - 50).astype(np.float32, copy=False)
            yield lead, ((lead > 0) @ electors).astype(np.intp)

    def find_tipping() -> pd.Series:
        tipped = np.zeros(len(rows))
        for lead, won in () if joint.winners_only else elections():
            deciding = _tipping(lead, electors, np.sign(2 * won - total))
            tipped += np.bincount(deciding, minlength=len(rows))
        tipping = pd.Series(tipped / counts.sum(), rows.index, name="tipping")
        return tipping[tipping > 0].sort_values(ascending=False, kind="stable")

    counts, splits = np.zeros(total + 1), 0
    for lead, won in elections():
        counts += np.bincount(won, minlength=total + 1)
        splits += int(((2 * won - total) * (lead @ voters) < 0).sum())
    split = np.nan if joint.winners_only or not voters.any() else splits / counts.sum()
    return College(counts / counts.sum(), split, find_tipping)


def _tipping(lead: Array, electors: Array, winner: Array) -> Array:
    """The unit that completes the winner's majority, counting from the safest. A tie has none."""
    # Sorting integers that carry the unit in their low bits is far quicker than an argsort.
    keys = (lead * (-(2.0**18) * winner[:, None]).astype(np.float32)).astype(np.int32)
    keys <<= 6
    keys |= np.arange(len(electors), dtype=np.int32)
    keys.sort(axis=1)
    keys &= 63
    running = electors.take(keys, mode="clip") @ np.tri(len(electors), dtype=np.float32).T
    deciding = (2 * running > electors.sum()).argmax(axis=1)
    units: Array = keys[np.arange(len(keys)), deciding][winner != 0]
    return units


def electors_won(table: pd.DataFrame) -> float:
    """The Democrat's electors in one election's table; missing if a state has no result.

    A district without a result goes with its state.
    """
    rows = table[table["electors"] > 0].set_index("unit")
    states = rows["actual"].reindex(rows.index.map(state_of)).to_numpy()
    actual = rows["actual"].where(rows["actual"].notna(), states)
    return np.nan if actual.isna().any() else int(rows["electors"][actual > 50].sum())
