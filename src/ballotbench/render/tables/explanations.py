"""An explanation as tables: the parts of a forecast, what moved it, and the model's inputs."""

from typing import Any

import pandas as pd

from ballotbench.core.text import counted, listed
from ballotbench.explaining import sentences
from ballotbench.explaining.explanation import Explanation
from ballotbench.models.base.parts import START
from ballotbench.render.tables.table import Column, Table, TableRow

_MOST_PARTS = 10
"""A short table sums the smallest parts beyond this many in one row."""
_STAND_IN = "*"
_FIGURES = ("points", "versus", "then", "change")
_NOTHING = 1e-9


def lead_sentences(explanation: Explanation) -> list[str]:
    """Return the paragraphs that answer the question, which come before any table."""
    paragraphs = [
        [sentences.answer(explanation), sentences.movement(explanation), *explanation.qualifiers],
        [
            sentences.miss(explanation),
            sentences.against_other(explanation),
            sentences.races_to_ask_about(explanation),
        ],
    ]
    return [" ".join(filter(None, texts)) for texts in paragraphs if any(texts)]


def shown_parts(explanation: Explanation, *, verbose: bool = False) -> pd.DataFrame:
    """Return the explanation's table in points. A short one has no 0s, and sums the smallest."""
    parts = explanation.table
    figures = [name for name in _FIGURES if name in parts]
    parts[figures] *= explanation.breakdown.scale
    # A part that a model does not have is left blank, which says more than a 0.
    for column, source in (("points", explanation), ("versus", explanation.versus)):
        if source:
            parts[column] = parts[column].where(parts.index.isin(list(source.parts)))
    if not verbose:
        sizes = parts[figures].abs().max(axis="columns").drop(START)
        parts = parts.drop(sizes.index[sizes < _NOTHING])
        smaller = sizes[sizes >= _NOTHING].sort_values(ascending=False).index[_MOST_PARTS - 1 :]
        if len(smaller) > 1:
            rest = {"label": counted(len(smaller), "smaller part")}
            rest |= parts.loc[smaller, figures].sum().to_dict()
            parts = pd.concat([parts.drop(smaller), pd.DataFrame([rest], index=[""])])
    return parts.assign(total=parts["points"].fillna(0).cumsum())


def parts_table(explanation: Explanation, *, verbose: bool = False) -> Table:
    """Describe the parts, from the starting point down to the forecast."""
    parts = shown_parts(explanation, verbose=verbose)
    figures = [name for name in _FIGURES if name in parts]
    totals = {"label": "Forecast", **parts[figures].sum().to_dict()}
    notes = sentences.method(explanation)
    zeros = [name for name, points in explanation.parts.items() if abs(points) < _NOTHING]
    if unused := [name for name in zeros if name in explanation.inputs and name not in parts.index]:
        notes[0] += f" Inputs that add nothing here: {listed(unused)}."

    rows = []
    for name, record in parts.to_dict("index").items():
        marks = {"input": _STAND_IN} if name in explanation.stand_ins else {}
        if explanation.versus and name in explanation.versus.stand_ins:
            marks["versus"] = _STAND_IN
        rows.append(TableRow(_as_texts(record, figures, signed=name != START), marks))
    rows.append(TableRow(_as_texts(totals, figures, signed=False)))
    footnotes = {}
    if any(row.marks for row in rows):
        footnotes[_STAND_IN] = "A stand-in: this was not measured, so the model got an estimate."
    columns = _columns(explanation, has_inputs=parts["input"].notna().any())
    return Table(columns, rows, rules=[len(rows) - 1], footnotes=footnotes, notes=notes)


def _as_texts(record: dict[str, Any], figures: list[str], signed: bool) -> dict[str, Any]:
    """Write a row's points with their signs, unless they are a level and not an addition."""
    texts = dict(record)
    for name in figures:
        sign = "+" if signed or name == "change" else ""
        texts[name] = None if pd.isna(record[name]) else f"{record[name]:{sign}z.2f}"
    return texts


def _columns(explanation: Explanation, has_inputs: bool) -> list[Column]:
    two_decimals = "{:z.2f}".format
    columns = [Column("label", "part", left_aligned=True)]
    if has_inputs:
        columns.append(Column("input", "input", two_decimals))
    if explanation.earlier:
        columns += [Column("then", "then"), Column("points", "now"), Column("change", "change")]
    elif explanation.versus:
        columns.append(Column("points", explanation.name, fold_at=16))
    else:
        columns += [Column("points", "points"), Column("total", "running total", two_decimals)]
    if explanation.versus:
        columns.append(Column("versus", explanation.versus.name, fold_at=16))
    return columns


def causes_table(explanation: Explanation) -> Table | None:
    """Describe how far each kind of new evidence has moved the forecast, if `since` was given."""
    moved = explanation.since
    if moved is None:
        return None
    causes = moved.causes.loc[explanation.unit] * moved.scale
    rows = [{"label": moved.labels[cause], "points": points} for cause, points in causes.items()]
    rows.append({"label": "In all", "points": causes.sum()})
    columns = [
        Column("label", f"what moved it since {moved.since}", left_aligned=True),
        Column("points", "points", "{:+z.2f}".format),
    ]
    return Table(columns, [TableRow(row) for row in rows], rules=[len(causes)])


def inputs_table(explanation: Explanation) -> Table:
    """Describe every feature that the model was given for the race."""
    rows = [
        {"input": name, "value": value, "kind": "stand-in" if name in explanation.stand_ins else ""}
        for name, value in explanation.inputs.items()
    ]
    return Table.of_records(rows, {"input": "input", "value": "value", "kind": ""})
