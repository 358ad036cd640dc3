"""Which rows of a forecast are scored, and whether the results are enough to score them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import GROUPS
from ballotbench.scoring.nation import default_units, with_nation
from ballotbench.scoring.per_race import published_result


class Selection(NamedTuple):
    """A forecast that is ready to be scored on one group of units."""

    forecast: Forecast
    """The whole forecast, with any national row that had to be added, but no results."""
    targets: Forecast
    """The rows of the chosen units, with their results."""
    units: str
    reading: list[str]
    """A sentence on how the nation was added up, if it was."""


def select_targets(forecast: Forecast, outcomes: pd.DataFrame, units: str | None) -> Selection:
    """Pick the rows of a group of units, such as `states`, and give them their results.

    Raise `UserError` if the forecast has no such units, or the results cannot score them.
    """
    units = units or default_units(forecast)
    reading: list[str] = []
    if units == "nation":
        forecast, reading = with_nation(forecast, bundled())
    targets = forecast.of_units(units)
    if len(targets) == 0:
        available = next(group for group in GROUPS if len(forecast.of_units(group)))
        raise UserError(f"The forecast has no {units}. Score it with --units {available}.")
    targets = targets.with_results(outcomes)
    _check_results(targets)
    return Selection(forecast, targets, units, reading)


def with_checked_results(
    forecast: Forecast, outcomes: pd.DataFrame, units: str | None = None
) -> Forecast:
    """Return the whole forecast with its results, after checking that `units` can be scored."""
    return select_targets(forecast, outcomes, units).forecast.with_results(outcomes)


def count_targets(scored: Forecast, units: str, results: Array | None = None) -> int:
    """Return how many races a complete forecast of the same elections would be scored on.

    This is the 51 in "48 of 51 states", by which a partial forecast is flagged. `units` names the
    group to count. A state counts if its race is one that is scored. A district or the nation
    counts if it held a race, is in `scored`, or has a value in `results`, a grid shaped (elections,
    units).
    """
    races = scored.races
    has_result = np.zeros(races.held.shape, bool) if results is None else ~np.isnan(results)
    has_result[scored.cycles, scored.units] = True
    district_or_nation = ~races.group("states")
    is_target = races.scored | (district_or_nation & (races.held | has_result))
    return int((is_target & races.group(units))[np.unique(scored.cycles)].sum())


def _check_results(targets: Forecast) -> None:
    """Raise a UserError unless the results that these rows were given are enough to score them.

    At least one row needs a result. A forecast of all votes also needs results of all votes, unless
    it was converted to a two-party share and has no intervals or distribution.
    """
    has_result = ~np.isnan(targets["actual"])
    if not has_result.any():
        years = ", ".join(map(str, targets.elections))
        raise UserError(
            f"There are no results for these units in {years}. Check the election, or give "
            "results with --results FILE."
        )
    # Intervals stay on the basis of publication, even where the share was converted.
    has_spread = not targets.kinds.isdisjoint({"intervals", "quantiles", "student_t"})
    judged_as_published = np.isnan(targets["share"]) | has_spread
    if (has_result & judged_as_published & np.isnan(published_result(targets))).any():
        raise UserError(
            "The forecast is of all votes, but the results do not give all votes. "
            "Give them as dem, rep and total."
        )
