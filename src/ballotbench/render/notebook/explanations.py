"""The display of an explanation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballotbench.explaining import sentences
from ballotbench.explaining.explanation import Explanation
from ballotbench.explaining.movement import Movement
from ballotbench.models.base.parts import START
from ballotbench.render.charts import explanations as charts
from ballotbench.render.notebook.display import ResultDisplay, Section, Summary
from ballotbench.render.pages.view import Caption, View
from ballotbench.render.tables import explanations as tables

_AXIS_TITLES = {
    "share": "Democratic two-party share",
    "win_prob": "The Democrat's chance, in per cent",
    "call": "The call, where 1 is the Democrat",
}
_EVEN = {"share": 50, "win_prob": 50, "call": 0.5}


@dataclass(frozen=True)
class ExplanationDisplay(ResultDisplay):
    """One race's parts as a table and a waterfall, with what moved it and the other model's."""

    explanation: Explanation
    usual_charts = ("since", "versus", "parts")

    def summary(self) -> Summary:
        explanation = self.explanation
        shown = [tables.causes_table(explanation), tables.parts_table(explanation)]
        return Summary(
            sentences.title(explanation),
            [sentences.setting(explanation), *tables.lead_sentences(explanation)],
            [table for table in shown if table],
            details=explanation.notes,
        )

    def sections(self, unit: str | None = None) -> list[Section]:
        explanation = self.explanation if unit is None else self.explanation.of(unit)
        view = View()
        _add_parts(view, explanation)
        if explanation.since:
            _add_causes(view, explanation, explanation.since)
        if explanation.versus:
            _add_versus(view, explanation, explanation.versus)
        source = [f"{sentences.title(explanation)}.", sentences.setting(explanation)]
        return [Section(view, " ".join([*source, *explanation.qualifiers]))]


def _add_parts(view: View, explanation: Explanation) -> None:
    parts = tables.shown_parts(explanation).dropna(subset="points")
    steps = parts.drop(START).set_index("label")["points"]
    levels = {"Forecast": explanation.figure * explanation.breakdown.scale}
    if explanation.miss and not np.isnan(actual := explanation.race_figure("actual")):
        levels["Result"] = actual
    view.tables["parts"] = _waterfall("Starting point", parts.loc[START, "points"], steps, levels)
    figure = sentences.figure_text(explanation, explanation.figure)
    view.captions["parts"] = Caption(
        f"How {explanation.name} comes to {figure} for the Democrat in {explanation.place}",
        sentences.miss(explanation) or " ".join(sentences.method(explanation)),
        charts.waterfall("parts", _AXIS_TITLES[explanation.breakdown.measure]),
    )


def _add_causes(view: View, explanation: Explanation, moved: Movement) -> None:
    unit = explanation.unit
    steps = moved.causes.loc[unit].rename(moved.labels) * moved.scale
    start, end = moved.before[unit] * moved.scale, moved.after[unit] * moved.scale
    levels = {f"On {explanation.as_of}": end}
    view.tables["causes"] = _waterfall(f"On {moved.since}", start, steps, levels)
    view.captions["since"] = Caption(
        f"What has moved the forecast for {explanation.place}",
        sentences.movement(explanation),
        charts.waterfall("causes", _AXIS_TITLES[moved.measure]),
    )


def _add_versus(view: View, explanation: Explanation, other: Explanation) -> None:
    parts = tables.shown_parts(explanation)
    # A bar from 0 to a starting point near 50 would dwarf the others.
    even = _EVEN[explanation.breakdown.measure]
    parts.loc[START, ["points", "versus"]] -= even
    parts.loc[START, "label"] = f"Starting point, less {even}"
    parts["order"] = np.arange(len(parts))
    of_models = [
        parts[["label", "order"]].assign(model=name, points=parts[column].fillna(0))
        for column, name in (("points", explanation.name), ("versus", other.name))
    ]
    view.tables["versus"] = pd.concat(of_models)
    ours, theirs = (sentences.figure_text(each, each.figure) for each in (explanation, other))
    view.captions["versus"] = Caption(
        f"In {explanation.place}, {explanation.name} gives {ours} and {other.name} {theirs}",
        "The bars are the parts of each forecast.",
        charts.parts_of_two("versus"),
    )


def _waterfall(
    first: str, start: float, steps: pd.Series, levels: dict[str, float]
) -> pd.DataFrame:
    """Return the rows of a waterfall: the `first` level, the steps from it, and more `levels`."""
    rows = [(first, np.nan, start, f"{start:.2f}")]
    for label, points in steps.items():
        rows.append((str(label), start, start + points, f"{points:+z.2f}"))
        start += points
    rows += [(label, np.nan, level, f"{level:.2f}") for label, level in levels.items()]
    table = pd.DataFrame(rows, columns=["label", "start", "end", "text"])
    return table.assign(order=table.index)
