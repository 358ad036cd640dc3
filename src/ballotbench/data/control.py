"""Which party took control of a chamber, in an election whose results are known."""

from typing import NamedTuple

import numpy as np

from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import seats_won
from ballotbench.offices.office import Control
from ballotbench.offices.races import is_presidential_year
from ballotbench.offices.senate import SENATE

_PARTIES = {"D": "Democrats", "R": "Republicans"}


class ChamberResult(NamedTuple):
    """The seats that each party came out with, and the `party` in control: `D`, `R` or None."""

    dem_seats: int
    rep_seats: int
    party: str | None

    @property
    def sentence(self) -> str:
        split = f"{max(self.dem_seats, self.rep_seats)}-{min(self.dem_seats, self.rep_seats)}"
        if self.party is None:
            return f"The result was a tie, {split}."
        by_tie_break = ", by the vice president's vote" if self.dem_seats == self.rep_seats else ""
        return f"The {_PARTIES[self.party]} took control, {split}{by_tie_break}."


def chamber_result(forecast: Forecast) -> ChamberResult | None:
    """Return how one election left the chamber, or None without a chamber or all its results.

    This is what happened, whichever vice president the forecast supposed.
    """
    races, year = forecast.races, forecast.elections[0]
    total = int(np.nansum(forecast["electors"])) + sum(races.fixed(year))
    needed = races.needed(year, total)
    if races.office.control is not Control.CHAMBER or needed is None:
        return None
    won = seats_won(forecast)
    if np.isnan(won):
        return None
    dem, rep = int(won), total - int(won)
    if dem == rep and races.office.vice_president_breaks_ties:
        return ChamberResult(dem, rep, _vice_president_after(year))
    return ChamberResult(dem, rep, "D" if dem >= needed[0] else "R")


def _vice_president_after(election: int) -> str | None:
    """Return the party of the vice president in the Congress that an election chose, if known."""
    # The winner of a presidential election is the incumbent at the midterms that follow.
    midterm = election + 2 if is_presidential_year(election) else election
    incumbent_party = bundled(SENATE)["elections"].set_index("election")["incumbent_party"]
    party: str | None = incumbent_party.get(midterm)
    return party
