"""What a race's card says of why: the parts of its forecast, and of its miss."""

import numpy as np

from ballotbench.explaining.breakdown import Breakdown
from ballotbench.explaining.explanation import shared_miss
from ballotbench.explaining.wording import label
from ballotbench.forecasts.forecast import Forecast
from ballotbench.models.base.parts import START
from ballotbench.offices.races import Races
from ballotbench.render.pages.view import View

_TOTALS = {"share": "Forecast", "win_prob": "Chance, in per cent", "call": "Call"}


def add_parts(view: View, breakdown: Breakdown, races: Races) -> None:
    """Add the table `parts`, with a row for each race, and `part_labels` for its columns.

    The columns are numbered, since a user's feature may have any name. The last is the total.
    """
    is_used = (breakdown.parts != 0).any() | (breakdown.parts.columns == START)
    parts = breakdown.parts.loc[:, is_used]
    labels = [*(label(name, races) for name in parts.columns), _TOTALS[breakdown.measure]]
    points = np.column_stack([parts, breakdown.figures]) * breakdown.scale
    columns = {str(number): column.round(2) + 0.0 for number, column in enumerate(points.T)}
    view.tables["parts"] = {"unit": parts.index, **columns}
    view.tables["part_labels"] = {"label": labels}


def add_shared_miss(view: View, forecast: Forecast) -> None:
    """Add the miss that an election's races shared, from which a card tells a race's own."""
    shared = shared_miss(forecast)
    if not np.isnan(shared) and len(forecast.of_units("states")) > 1:
        view.tables["shared_miss"] = {"points": [shared]}
