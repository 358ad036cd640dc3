"""The charts of one entry over all its elections."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ballotbench.core.text import counted
from ballotbench.forecasts.forecast import Forecast
from ballotbench.render.charts import races as charts
from ballotbench.render.pages.findings import NO_CHANCES, intervals_caption
from ballotbench.render.pages.race_table import RaceTable
from ballotbench.render.pages.view import Caption, View, json_values
from ballotbench.scoring.per_race import democrat_won
from ballotbench.scoring.summary import reliability

_MOST_TERMS = 15


def add_national_intervals(view: View, nation: RaceTable) -> None:
    """Add the chart of the national vote's intervals, with a row for each election."""
    # The chart has a row for each unit, so the years take the units' place.
    years = nation.forecast["election"].astype(str)
    nation.figures |= {"unit": years, "name": np.char.add("The nation in ", years)}
    view.tables["units"] = nation.rounded()
    view.columns = nation.columns()
    caption = intervals_caption(nation, order="-datum.unit")
    title = f"In the national vote, {caption.title}" if nation.has("covered") else "The nation"
    view.captions["nation"] = replace(caption, title=title)


def add_reliability(view: View, forecast: Forecast) -> None:
    """Add the calibration chart, which sets the win probabilities against how often they won."""
    bins = reliability(forecast["win_prob"], democrat_won(forecast))
    view.tables["reliability"] = bins
    if bins.empty:
        view.captions["reliability"] = NO_CHANCES
        return
    view.captions["reliability"] = Caption(
        "Did the chances come true?",
        f"{counted(bins['n'].sum(), 'forecast')} in bins of ten points, sized by count. "
        "Honest chances lie near the dashed line, though one election's races miss together.",
        charts.reliability(),
    )


def add_coefficients(view: View, coefficients: pd.DataFrame) -> None:
    """Add the chart of how the largest coefficients vary, from a table of folds by terms."""
    sizes = coefficients.abs().mean()
    used_terms = sizes[sizes > 0].sort_values(ascending=False, kind="stable").index
    if used_terms.empty:
        view.captions["coefficients"] = Caption("Every coefficient is 0 in every fold.")
        return
    shown = coefficients[used_terms[:_MOST_TERMS]]
    # The chart's table has a row for each term, whose `election` and `value` list the folds.
    view.tables["coefficients"] = {
        "term": shown.columns.astype(str),
        "label": [f"{term} ({median:z.3g})" for term, median in shown.median().items()],
        "largest": shown.abs().max(),
        "election": [json_values(shown.index)] * len(shown.columns),
        "value": shown.T.astype(float),
    }
    flips = int(((coefficients.min() < 0) & (coefficients.max() > 0)).sum())
    title = "No coefficient changed sign between folds"
    if flips:
        title = f"{flips} of {counted(len(used_terms), 'coefficient')} changed sign between folds"
    note = (
        "A dot for each held-out election, with the median in brackets. "
        "A tight cluster is a stable term."
    )
    if len(used_terms) > _MOST_TERMS:
        note += f" Shown: the {_MOST_TERMS} largest, in their own units."
    view.captions["coefficients"] = Caption(title, note, charts.coefficients())
