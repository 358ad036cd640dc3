"""Charts of any metric, from a table of scores. The report draws the same lines for RMSE."""

import numpy as np
import pandas as pd

from ballotbench.core.text import cell, listed
from ballotbench.leaderboard.wording import words_for
from ballotbench.render.charts import overview as charts
from ballotbench.render.charts.style import SERIES
from ballotbench.render.pages.about import days_out
from ballotbench.render.pages.view import Caption, View


def scores_by_election(scores: pd.DataFrame, metric: str, note: str = "") -> View:
    """Return a line for each column of a table of elections by entries."""
    first = _first_line(scores)
    if len(first) < 2:
        return View({"by_election": Caption("It needs scores in two elections or more.")})
    title = _how_often_lower(scores, metric) or (
        f"The {words_for(metric).name} of {first.name} was lowest in {first.idxmin()}, at "
        f"{cell(metric, first.min())}, and highest in {first.idxmax()}, at "
        f"{cell(metric, first.max())}"
    )
    points, left_out = _points(scores, "election")
    note = f"{note} {left_out}".strip()
    chart = charts.by_election("score", axis_title(metric))
    return View({"by_election": Caption(title, note, chart)}, {"by_election": points})


def scores_by_horizon(scores: pd.DataFrame, metric: str) -> View:
    """Return a line for each column of a table of horizons, the nearest first, by entries."""
    first = _first_line(scores)
    if first.empty:
        return View({"by_horizon": Caption("No entry has a score.")})
    ends = dict.fromkeys([first.index[-1], first.index[0]])
    figures = [f"{cell(metric, first[horizon])} at {days_out(horizon)}" for horizon in ends]
    title = f"The {words_for(metric).name} of {first.name} was {listed(figures)}"
    points, note = _points(scores, "horizon")
    chart = charts.by_horizon("score", axis_title(metric))
    return View({"by_horizon": Caption(title, note, chart)}, {"by_horizon": points})


def scores_by_group(scores: pd.DataFrame, metric: str, grouping: str, note: str = "") -> View:
    """Return a point for each cell of a table of groups by entries."""
    points, left_out = _points(scores, "group")
    title = f"{axis_title(metric)} by {grouping}"
    caption = Caption(title, f"{note} {left_out}".strip(), charts.by_group(axis_title(metric)))
    return View({"by_group": caption}, {"by_group": points})


def axis_title(metric: str) -> str:
    """Return a metric's name as the title of an axis."""
    name = words_for(metric).name
    return name[0].upper() + name[1:]


def _how_often_lower(scores: pd.DataFrame, metric: str) -> str:
    """Say how often the first of two entries has the lower score, if they can be compared."""
    shared = scores.dropna()
    if len(shared.columns) != 2 or len(shared) < 2:
        return ""
    first, second = shared.iloc[:, 0], shared.iloc[:, 1]
    if np.allclose(first, second):
        return ""
    return (
        f"The {words_for(metric).name} of {first.name} was lower than that of {second.name} "
        f"in {(first < second).sum()} of {len(shared)} elections"
    )


def _first_line(scores: pd.DataFrame) -> pd.Series:
    """Return the finite scores of the first entry, about which the headline speaks."""
    if scores.columns.empty:
        return pd.Series()
    first = scores.iloc[:, 0]
    return first[np.isfinite(first)]


def _points(scores: pd.DataFrame, index_name: str) -> tuple[pd.DataFrame, str]:
    """Return a row for each point of the lines, and a note on any that are not drawn."""
    shown = scores.iloc[:, : len(SERIES)].rename_axis(index=index_name, columns="entry")
    points = shown.unstack().rename("score").dropna().reset_index()
    notes = []
    if len(scores.columns) > len(SERIES):
        notes.append(f"Shown: the first {len(SERIES)} of {len(scores.columns)} entries.")
    if np.isinf(points["score"]).any():
        notes.append("An infinite score has no point.")
    return points, " ".join(notes)
