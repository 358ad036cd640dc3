"""The scores of a forecast on each day that it was issued."""

from collections.abc import Iterable

import pandas as pd

from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.summary import HEADLINE, by_group
from ballotbench.scoring.targets import select_targets


def score_series(
    parts: Iterable[Forecast], outcomes: pd.DataFrame, units: str | None = None
) -> pd.DataFrame:
    """Return the headline scores for each forecaster, election and day, to follow a campaign.

    `parts` are the pieces of a file of dated forecasts, each with the columns `forecaster` and
    `date`. The table's `attrs["reading"]` says how the states were added up to the nation, if they
    were.
    """
    summaries, reading = [], []
    for forecast in parts:
        selection = select_targets(forecast, outcomes, units)
        reading += selection.reading
        table = selection.targets.table
        keys = table[["forecaster", "election"]].assign(date=table["date"].dt.normalize())
        summaries.append(by_group(score_rows(selection.targets), keys)[list(HEADLINE)])
    series = pd.concat(summaries).sort_index().reset_index()
    series.attrs["reading"] = list(dict.fromkeys(reading))
    return series
