"""Describe an ablation: how much worse a model gets without each feature."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ballotbench.core.text import cell, is_missing
from ballotbench.render.tables.table import Column, Record, Table, TableRow

if TYPE_CHECKING:
    import pandas as pd

_KEY = (
    "A positive change means that the model is worse without the feature. p tests only that, and "
    "* marks what is significant at 5% among all these tests (Holm's method)."
)


def ablation_table(ablation: pd.DataFrame, model_name: str, *, verbose: bool = False) -> Table:
    """Describe what `ablate` returned, with the horizons side by side if there are several.

    `verbose` adds what each row holds constant.
    """
    records: list[Any] = ablation.to_dict("records")
    metric = records[0]["metric"]
    horizons = sorted({record["horizon"] for record in records})
    columns = [Column("without", "without", left_aligned=True)]
    if len(horizons) == 1:
        columns += _columns_of_one_horizon(metric)
    else:
        columns += _columns_by_horizon(horizons)

    rows: list[TableRow] = []
    rules = []
    for office in ablation["office"].unique():
        of_office = [record for record in records if record["office"] == office]
        # Each office's rows begin with the whole model's, which also serves as their heading.
        heading = office if ablation["office"].nunique() > 1 else "whole model"
        rules.append(len(rows))
        if len(horizons) == 1:
            rows += _rows_of_one_horizon(of_office, metric, heading)
        else:
            rows += _rows_by_horizon(of_office, metric, heading)

    key = f"A row in brackets gives the whole model's {metric}. {_KEY}" if rules[1:] else _KEY
    notes = [ablation.attrs["verdict"], key, *ablation.attrs["caveats"]]
    if verbose:
        notes += dict.fromkeys(map(_what_is_held, records))
    caption = f"{model_name}: change in {metric} without each feature; {ablation.attrs['scope']}"
    return Table(columns, rows, caption=[caption], rules=rules[1:], notes=notes)


def _columns_of_one_horizon(metric: str) -> list[Column]:
    return [
        Column(metric, metric),
        Column("change", "change", _signed(metric)),
        Column("low", "95% from", _signed(metric)),
        Column("high", "to", _signed(metric)),
        Column("p_value", "p", _p_text),
        Column("p_adjusted", "adjusted p", _p_text),
    ]


def _rows_of_one_horizon(records: Sequence[Record], metric: str, heading: str) -> list[TableRow]:
    """Return the whole model's row, and then the others from the greatest loss down."""
    rows = [TableRow({"without": f"({heading})", metric: records[0]["whole_score"]})]
    for record in sorted(records, key=_gain):
        marks = {"change": "*"} if record["significant"] else {}
        rows.append(TableRow({**record, metric: record["score"]}, marks))
    return rows


def _gain(record: Record) -> float:
    """Return a key that sorts the most useful feature first, and one that failed last."""
    return float("inf") if is_missing(record["change"]) else -record["change"]


def _columns_by_horizon(horizons: Sequence[int]) -> list[Column]:
    """Return two columns for each horizon. The first holds text, as its top row has no sign."""
    columns = []
    for horizon in horizons:
        title = "1 day" if horizon == 1 else f"{horizon} days"
        columns += [Column(f"change_{horizon}", title), Column(f"p_value_{horizon}", "p", _p_text)]
    return columns


def _rows_by_horizon(records: Sequence[Record], metric: str, heading: str) -> list[TableRow]:
    """Return a row of the whole model's scores, and one of each feature's changes and p-values."""
    whole = {"without": f"({heading})"}
    values: dict[str, dict[str, Any]] = {}
    marks: dict[str, dict[str, str]] = {}
    for record in records:
        name, key = record["without"], f"change_{record['horizon']}"
        whole[key] = cell(metric, record["whole_score"])
        row = values.setdefault(name, {"without": name})
        row[f"p_value_{record['horizon']}"] = record["p_value"]
        if not is_missing(record["change"]):
            row[key] = _signed(metric)(record["change"])
        marks.setdefault(name, {})[key] = "*" if record["significant"] else ""
    return [TableRow(whole), *(TableRow(values[name], marks[name]) for name in values)]


def _signed(metric: str) -> Callable[[float], str]:
    """Return a function that shows a change in this metric with its sign, unless it rounds to 0."""

    def text(change: float) -> str:
        digits = cell(metric, float(change))
        return f"+{digits}" if float(digits) > 0 else digits

    return text


def _p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _what_is_held(record: Record) -> str:
    """Say exactly what one row holds constant, and by which features some of it may come back."""
    text = f"Without {record['without']} holds constant: {record['held_constant']}."
    if record["still_through"]:
        text += f" Some of that may still come through: {record['still_through']}."
    return text
