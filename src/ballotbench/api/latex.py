"""Typeset a DataFrame as a table for a paper."""

from functools import partial

import pandas as pd

from ballotbench.core.text import cell
from ballotbench.leaderboard.board import LINE
from ballotbench.render.tables import latex
from ballotbench.render.tables.table import Table


def to_latex(table: pd.DataFrame, caption: str | None = None) -> str:
    """Typeset a table, with no need of any LaTeX package.

    Args:
        table: Columns of what `rank` gives, where `tied_with_leader` becomes the line; or that
            of `by_horizon`, a backtest's `estimates`, or any other.
        caption: By default the table's `scope`.

    Returns:
        A `table` float, with the verdict and the caveats beneath it.
    """
    attrs = table.attrs
    notes = [attrs.get("verdict", ""), *attrs.get("caveats", ())]
    if caption is None:
        caption = attrs.get("scope", "")
    if "metric" in attrs:
        # The columns are horizons, so their names cannot tell how many digits the scores need.
        table = table.map(partial(cell, attrs["metric"]))
    table = table.reset_index(drop=table.index.name is None).rename(columns=str)

    # A horizontal rule parts the rows that are statistically tied with the leader from the rest.
    rules = []
    if "tied_with_leader" in table:
        # As text, the missing values of the unranked rows are equal to each other.
        sides = [str(side) for side in table.pop("tied_with_leader")]
        rules = [row for row in range(1, len(sides)) if sides[row] != sides[row - 1]]
        if "True" in sides and "False" in sides:
            notes.insert(0, LINE)
    records = table.to_dict("records")
    return latex.draw(Table.of_records(records, caption=[caption], rules=rules, notes=notes))
