"""Tables for a paper."""

import pandas as pd

from ballotbench.core.text import cell
from ballotbench.leaderboard.board import LINE, for_print
from ballotbench.render.tables.latex import latex_table


def to_latex(table: pd.DataFrame, caption: str | None = None) -> str:
    """Typeset a table, with no need of any LaTeX package.

    Args:
        table: Columns of what `rank` gives, where `tied_with_leader` becomes the line; or that
            of `by_horizon`, a backtest's `estimates`, or any other.
        caption: By default the table's `scope`.

    Returns:
        A `table` float, with the verdict and the caveats beneath it.
    """
    facts, rules = table.attrs, []
    notes = [facts.get("verdict", ""), *facts.get("caveats", ())]
    if "metric" in facts:
        table = table.map(lambda value: cell(facts["metric"], value))
    table = table.reset_index(drop=table.index.name is None).rename(columns=str)
    if "tied_with_leader" in table:
        sides = table.pop("tied_with_leader").astype(str).tolist()
        rules = [row for row in range(1, len(sides)) if sides[row] != sides[row - 1]]
        notes.insert(0, LINE * ("True" in sides and "False" in sides))
    caption = facts.get("scope", "") if caption is None else caption
    return latex_table(table.to_dict("records"), caption, for_print(notes), rules)
