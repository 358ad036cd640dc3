"""Simulations with a row for each race and a column for each draw, as R's V1, V2 and so on."""

import re

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import row_units

_FEWEST_DRAWS = 100
"""Fewer numbered columns than this may be weeks or quantiles."""
_NUMBERED = re.compile(r"(v|x|trial|sim|simulation|draw|iter|iteration|run|sample)_?\d+")


def stack_draw_columns(sheet: Sheet) -> None:
    """Turn the numbered columns into a row for each draw, with the columns `draw` and `share`."""
    draws = [column for column in sheet.cells if _NUMBERED.fullmatch(column)]
    if len(draws) < _FEWEST_DRAWS or not row_units.unit_column(sheet):
        return
    figure = str(sheet.hints.value.get("target", "share"))
    if figure not in ("share", "margin"):
        raise sheet.error(f"a draw is a share or a margin, so its target cannot be {figure}.")
    if "target" not in sheet.hints.value and (values.numbers(sheet.trial(), draws[0]) < 0).any():
        sheet.offer({"value": {"target": "margin"}}, "The draws are the Democrat's margins.")
    others = sheet.cells.drop(columns=[*draws, "target"], errors="ignore")
    stacked = sheet.cells[draws].set_axis(range(len(draws)), axis="columns").stack()
    rows, numbers = (stacked.index.get_level_values(level) for level in (0, 1))
    cells = others.loc[rows].assign(draw=numbers, **{figure: stacked.array})
    # The parts of row 7 are numbered from 7 to under 8, so that messages still name row 7.
    sheet.cells = cells.set_axis(pd.Index(rows + numbers / len(draws)))
    first, last = sheet.typed(draws[0]), sheet.typed(draws[-1])
    sheet.notes.append(f"{first} to {last} are taken as {len(draws):,} draws of the {figure}.")
    for column in draws:
        del sheet.headers[column]
