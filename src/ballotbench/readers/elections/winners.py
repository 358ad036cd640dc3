"""The winner of every race, without which control of a chamber cannot be counted."""

import pandas as pd

from ballotbench.core.text import listed
from ballotbench.data.dataset import bundled
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections.contests import RACE, record_race_faults

_LARGEST_GAP_TO_CERTIFIED = 0.5
_NO_WINNER = (
    "nothing shows which side took the seat in {}. Give D or R in a column headed winner: for an "
    "independent, the side that they sit with."
)


def with_every_winner(sheet: Sheet, table: pd.DataFrame, race_by_row: pd.DataFrame) -> pd.DataFrame:
    """Fill in the winners that the bundled results can supply, and record the rest as faults."""
    table = table.assign(winner=table["winner"].fillna(_certified_winners(sheet, table)))
    undecided = table.loc[table["winner"].isna(), RACE].itertuples(False, None)
    faults = {(year, unit): _NO_WINNER.format(unit) for year, unit in undecided}
    record_race_faults(sheet, race_by_row, faults)
    return table


def _certified_winners(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Return the bundled winner of each race whose count is the real one but shows no winner.

    Rounded shares can tie, and a race without both parties may have been won by a third candidate.
    """
    races = pd.MultiIndex.from_frame(rows[RACE])
    data = bundled(sheet.data.races.office)
    results = data["results"].set_index(RACE).join(data.outcomes["actual"])
    certified = results.reindex(races).set_axis(rows.index)
    gaps = 100 * rows["dem"] / (rows["dem"] + rows["rep"]) - certified["actual"]
    is_real = certified["actual"].isna() | (gaps.abs() < _LARGEST_GAP_TO_CERTIFIED)
    winners = certified["winner"].where(
        is_real & rows["winner"].isna() & (not sheet.replaces_bundle)
    )
    if winners.count():
        units = rows["unit"][winners.notna()].tolist()
        sheet.notes.append(f"The file shows no winner in {listed(units)}, so the real one is used.")
    return winners
