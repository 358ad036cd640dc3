"""Lists of polls in which one cell holds all of a question's answers, as feeds in JSON do."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import pandas as pd

from ballotbench.readers.cells.content_kinds import holds_dates
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import HEADERS, normalise
from ballotbench.readers.elections.likely_columns import has_party_figures

_FIELDS = ("candidate", "party", "pct")
_NAME_AND_SHARE = re.compile(r"(?P<candidate>[^\W\d][^\d]{0,60}?):? (?P<pct>\d\d?(\.\d+)?) ?%?")


def split_nested_answers(sheet: Sheet) -> None:
    """Give each answer a row, if a column's cells are like `[{"choice": "Brown", "pct": 46}, ...]`.

    The answers of row 7 get row numbers from 7 to under 7.5, so that messages still name row 7.
    """
    if sheet.column("pct") or has_party_figures(sheet):
        return
    for column in sheet.cells.select_dtypes("str"):
        cells = sheet.cells[column]
        if cells.count() and not holds_dates(cells) and _answers_in(cells.dropna().iloc[0]):
            _split_column(sheet, column)
            return


def _split_column(sheet: Sheet, column: str) -> None:
    """Replace a column of answers by `candidate`, `party` and `pct`, with a row for each answer."""
    answers = sheet.cells[column].map(_answers_in)
    sheet.complain(answers.map(len) == 0, column, "is not a list of candidates with their shares.")
    sheet.check()
    questions = sheet.cells.drop(columns=column)
    if not sheet.column("question_id"):
        # Two questions of one poll may differ in nothing but their answers.
        questions["question_id"] = first_rows(sheet.cells.astype("str")).astype("str")

    answers = answers.explode()
    by_question = answers.groupby(level=0)
    fractions = by_question.cumcount() / (2 * by_question.transform("size").astype(int))
    rows = answers.index + fractions.to_numpy()
    fields = pd.DataFrame(answers.tolist(), index=rows).astype("str")
    sheet.cells = questions.loc[answers.index].set_axis(rows).assign(**dict(fields))
    sheet.headers |= {field: f"{field} in {sheet.typed(column)}" for field in fields}


def _answers_in(cell: object) -> list[dict[str, Any]]:
    """Return a cell's answers with the `_FIELDS` as keys, or none if it holds no such list."""
    records = _parse_list(str(cell)) or _parse_names_and_shares(str(cell))
    if not all(isinstance(record, dict) for record in records):
        return []
    answers = []
    for record in records:
        answer = {
            field: value
            for key, value in record.items()
            for field in _FIELDS
            if normalise(key) in HEADERS[field] and value != ""
        }
        answers.append(answer)
    return answers if any("pct" in answer and len(answer) > 1 for answer in answers) else []


def _parse_list(text: str) -> list[Any]:
    """Return the list that a text spells, as JSON or as pandas writes it, or else an empty one."""
    if text.startswith("["):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return list(parse(text))
    return []


def _parse_names_and_shares(text: str) -> list[dict[str, str]]:
    """Return the answers in a text such as "Brown 46, Moreno 44", or none if it is not like it."""
    matches = [_NAME_AND_SHARE.fullmatch(answer.strip()) for answer in re.split("[,;]", text)]
    answers = [match.groupdict() for match in matches if match]
    return answers if len(answers) == len(matches) > 1 else []
