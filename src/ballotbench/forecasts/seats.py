"""Seats or electors, simulated from one set of draws for both parties."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError, check_number
from ballotbench.forecasts.forecast import Forecast

DRAWS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Seats:
    """What a joint forecast says of the seats or electors, from the Democrats' side.

    Attributes:
        chances: The probability of each count, from none to `total`. `mean` is their mean.
        needed: The seats that the Democrats need (their `majority`), and the Republicans. With
            None, as for governors, nobody wins overall, and those chances are missing.
        split: The chance that the loser of the popular vote wins. Missing without shares.
        find_tipping: Computes `tipping`, once it is read. `win`, `loss` and `tie` sum to 1.
        fixed: The Democrats' and the Republicans' seats that are counted without a race.
    """

    chances: Array
    needed: tuple[int, int] | None
    split: float
    find_tipping: Callable[[], pd.Series] = pd.Series
    fixed: tuple[int, int] = (0, 0)

    def __repr__(self) -> str:
        majority = f", majority {self.win:.1%}" if self.needed else ""
        return f"<Seats: {self.mean:.1f} of {self.total} expected{majority}>"

    @cached_property
    def tipping(self) -> pd.Series:
        """Each unit's chance of giving the winner the deciding elector, highest first."""
        # It takes as long as all the rest, so the same draws are gone over again only if asked.
        return self.find_tipping()

    @property
    def total(self) -> int:
        return len(self.chances) - 1

    @property
    def majority(self) -> int | None:
        return self.needed[0] if self.needed else None

    @property
    def win(self) -> float:
        return self._outcomes[2]

    @property
    def loss(self) -> float:
        return self._outcomes[0]

    @property
    def tie(self) -> float:
        return self._outcomes[1]

    @property
    def _outcomes(self) -> list[float]:
        if not self.needed:
            return [np.nan] * 3
        ends = [self.total - self.needed[1] + 1, self.needed[0]]
        return [float(part.sum()) for part in np.split(self.chances, ends)]

    @property
    def mean(self) -> float:
        return float(self.chances @ np.arange(self.total + 1))

    def interval(self, level: float = 80) -> tuple[int, int]:
        """The central interval for the Democrats' electors."""
        tail = (1 - level / 100) / 2
        low, high = np.searchsorted(self.chances.cumsum(), [tail, 1 - tail])
        return int(low), int(high)


def simulate(forecast: Forecast, election: int, *, draws: int = DRAWS, seed: int = 0) -> Seats:
    """Draw the election many times. Memory does not grow with `draws`."""
    check_number("draws", draws, 1, 1e9, whole=True)
    if election not in forecast.joint:
        raise UserError(f"This forecast holds no joint distribution for {election} to draw from.")
    joint, rows, races = forecast.joint[election], forecast.of_elections(election), forecast.races
    drawn = races.positions(joint.units)
    seats, voters = (
        np.nan_to_num(rows.by_unit(rows[name])[drawn]).astype(np.float32)
        for name in ("electors", "voters")
    )
    contested, fixed = int(seats.sum()), races.fixed(election)
    if not (needed := races.needed(election, contested + sum(fixed))):
        fixed = (0, 0)
    dem, rep = np.subtract(needed or (0, 0), fixed)

    def elections() -> Iterator[tuple[Array, Array, Array]]:
        """Chunks of the Democrats' leads, their seats, and who won: 1, -1, or 0 for a tie."""
        for shares in joint.chunks(draws, seed):
            lead = (shares - 50).astype(np.float32, copy=False)
            won = ((lead > 0) @ seats).astype(np.intp)
            yield lead, won, (won >= dem).astype(int) - (contested - won >= rep)

    def find_tipping() -> pd.Series:
        tipped = np.zeros(len(drawn))
        for lead, _, winner in () if joint.winners_only or not needed else elections():
            deciding = _tipping(lead, seats, winner, np.where(winner > 0, dem, rep))
            tipped += np.bincount(deciding, minlength=len(drawn))
        tipping = pd.Series(tipped / counts.sum(), races.units[drawn], name="tipping")
        return tipping[tipping > 0].sort_values(ascending=False, kind="stable")

    counts, splits = np.zeros(contested + 1), 0
    for lead, won, winner in elections():
        counts += np.bincount(won, minlength=contested + 1)
        splits += int((winner * (lead @ voters) < 0).sum())
    split = np.nan if joint.winners_only or not voters.any() else splits / counts.sum()
    return Seats(np.pad(counts / counts.sum(), fixed), needed, split, find_tipping, fixed)


def _tipping(lead: Array, seats: Array, winner: Array, needed: Array) -> Array:
    """The unit that completes the winner's majority, counting from the safest. A tie has none."""
    # Sorting integers that carry the unit in their low bits is far quicker than an argsort.
    bits = len(seats).bit_length()
    keys = (lead * (-(2.0 ** (24 - bits)) * winner[:, None]).astype(np.float32)).astype(np.int32)
    keys <<= bits
    keys |= np.arange(len(seats), dtype=np.int32)
    keys.sort(axis=1)
    keys &= 2**bits - 1
    running = seats.take(keys, mode="clip") @ np.tri(len(seats), dtype=np.float32).T
    deciding = (running >= needed[:, None].astype(np.float32)).argmax(axis=1)
    return np.asarray(keys[np.arange(len(keys)), deciding][(winner != 0) & (needed > 0)])


def seats_won(forecast: Forecast) -> float:
    """The Democrats' seats in one election; missing if a state has no result."""
    races, seats = forecast.races, np.nan_to_num(forecast["electors"])
    won = filled(forecast["won"], np.ceil(forecast["actual"] / 50) - 1)
    won = races.inherited(forecast.by_unit(won))[forecast.units][seats > 0]
    if np.isnan(won).any():
        return np.nan
    fixed = races.fixed(year := forecast.elections[0])
    counted = races.needed(year, int(seats.sum()) + sum(fixed)) is not None
    return int(seats[seats > 0] @ won) + fixed[0] * counted
