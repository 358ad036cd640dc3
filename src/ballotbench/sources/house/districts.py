"""The House districts' presidential votes, and the years in which their lines changed."""

from functools import cache
from pathlib import Path

import pandas as pd
import us

from ballotbench.core.states import FIFTY
from ballotbench.offices.house import district_units
from ballotbench.sources.catalog import source
from ballotbench.sources.house.candidates import in_races

# By the House election whose lines they are and the presidential election: the year of Jacobson's
# rows that hold the vote.
_FROM_JACOBSON = {
    (1998, 1996): 1998,
    (2000, 1996): 1998,
    (2000, 2000): 2000,
    (2002, 2000): 2002,
    (2004, 2000): 2002,
    (2004, 2004): 2004,
    (2006, 2004): 2006,
    (2008, 2004): 2006,
}
# The same for Daily Kos Elections: the workbook, its sheet, and the Democrat's column from 0.
_FROM_WORKBOOKS = {
    (2008, 2008): (2010, "Vote totals", 4),
    (2010, 2008): (2010, "Vote totals", 4),
    (2012, 2008): (2012, "Results", 3),
    (2012, 2012): (2014, "Vote totals", 4),
    (2014, 2012): (2014, "Vote totals", 4),
    (2016, 2012): (2016, "Results", 5),
    (2016, 2016): (2016, "Results", 3),
    (2018, 2016): (2018, "Results", 3),
    (2020, 2016): (2020, "Results", 5),
    (2020, 2020): (2020, "Results", 3),
    (2022, 2020): (2022, "Results", 3),
    (2024, 2020): (2024, "Percentages", 6),
    (2024, 2024): (2024, "Percentages", 3),
}
_FLORIDAS_COLUMN = {2012: 6, 2016: 4}
"""By presidential election, the Democrat's column in the file that has Florida's lines of 2016."""
_TEXAS_REDRAWN_IN_2006 = [f"TX-{number}" for number in (15, 21, 23, 25, 28)]
# Jacobson's vote of 2000 is 5 to 31 points below Daily Kos Elections' in these districts. With his
# figures, Illinois's districts fall 3 points short of the state.
_CHICAGO = [f"IL-{number}" for number in (1, 2, 3, 4, 5, 7, 9)]
_LAST_OF_JACOBSONS_FLAGS = 2006
# Model-labelled: the states that redrew in a year for which Jacobson flags too few districts.
_UNFLAGGED_REDRAWINGS = [(1998, "NC"), (2000, "NC"), (2004, "ME")]
# By House election, the presidential vote that is known both on its lines and on those before.
_COMPARABLE_VOTE = {2016: 2012, 2018: 2016, 2020: 2016, 2024: 2020}
_ROUNDING = 0.06
"""The points by which two workbooks' shares for an unchanged district may differ."""
_REDRAWING = 0.5
"""A state redrew if some district's share moved by this many points. Less is a corrected figure."""


def presidential_by_district() -> pd.DataFrame:
    """Return the Democrat's two-party `share` in a presidential `election`, on some `lines`.

    `lines` is the year of a House election. Each has the last presidential vote before it and, in
    a presidential year, that year's own.
    """
    shares = {key: _jacobsons_shares(year) for key, year in _FROM_JACOBSON.items()}
    shares |= {key: _workbook_shares(*place) for key, place in _FROM_WORKBOOKS.items()}

    # The workbook of 2010 has the votes of some districts, and whole per cents for all.
    rounded = _workbook_shares(2010, "Results", 3)
    for lines in (2008, 2010):
        shares[lines, 2008] = shares[lines, 2008].combine_first(rounded)
    # Texas and Maine redrew for 2004. The workbook of 2010 has those lines, but for five districts.
    later_lines = _workbook_shares(2010, "Results", 7).drop(_TEXAS_REDRAWN_IN_2006)
    shares[2004, 2000] = _with_states_from(later_lines, shares[2004, 2000], ["TX", "ME"])
    for lines in (2002, 2004):
        shares[lines, 2000].update(later_lines[_CHICAGO])
    with_florida = pd.read_csv(source("results/pres_by_cd_2016_lines_with_fl.csv"), header=None)
    for election, column in _FLORIDAS_COLUMN.items():
        florida = _two_party_shares(with_florida, column)
        shares[2016, election] = _with_states_from(florida, shares[2016, election], ["FL"])
    by_district = pd.concat(shares, names=["lines", "election", "unit"])
    return by_district.round(2).rename("share").reset_index()


def districts(races: pd.DataFrame, presidential: pd.DataFrame) -> pd.DataFrame:
    """Return, for each of these races, whether its district was `redrawn` since the last election.

    `presidential` is the table of `presidential_by_district`.
    """
    rows = races[["election", "unit"]]
    states = rows["unit"].str[:2]
    has_several = rows.groupby(["election", states])["unit"].transform("size") > 1
    after_census = (rows["election"] % 10 == 2) & has_several

    flagged = jacobsons_rows().query(f"redist == 1 and election <= {_LAST_OF_JACOBSONS_FLAGS}")
    changed = list(zip(flagged["election"], flagged["unit"], strict=True))
    shares = presidential.set_index(["lines", "election", "unit"])["share"].sort_index()
    for lines, vote in _COMPARABLE_VOTE.items():
        change = (shares[lines, vote] - shares[lines - 2, vote]).abs()
        state_redrew = change.groupby(change.index.str[:2]).transform("max") > _REDRAWING
        changed += [(lines, unit) for unit in change.index[state_redrew & (change > _ROUNDING)]]
    unflagged = in_races(rows.assign(unit=states), _UNFLAGGED_REDRAWINGS)
    return rows.assign(redrawn=after_census | in_races(rows, changed) | unflagged)


def jacobsons_rows() -> pd.DataFrame:
    """Read Gary Jacobson's row for each district and election of 1998-2016."""
    return _read_jacobson(source("results/house_jacobson_1946_2016.xls")).copy()


@cache
def _read_jacobson(path: Path) -> pd.DataFrame:
    rows = pd.read_excel(path, engine="calamine").rename(columns=str.strip).query("year >= 1998")
    # In his code 1304, 13 is the state's place in the order of full names, and 4 the district.
    in_order = sorted(FIFTY, key=lambda state: getattr(us.states, state).name)
    states = (rows["stcd"] // 100).map(dict(enumerate(in_order, start=1)))
    return rows.assign(election=rows["year"], unit=district_units(states, rows["stcd"] % 100))


def _jacobsons_shares(year: int) -> pd.Series:
    return jacobsons_rows().query(f"election == {year}").set_index("unit")["dpres"]


def _workbook_shares(workbook: int, sheet: str, dem_column: int) -> pd.Series:
    path = source(f"results/pres_by_cd_{workbook}_lines.xlsx")
    return _two_party_shares(pd.read_excel(path, sheet, header=None, engine="calamine"), dem_column)


def _two_party_shares(cells: pd.DataFrame, dem_column: int) -> pd.Series:
    """Return shares by unit, from cells that have the Republican to the right of the Democrat."""
    district = cells[0].astype("str").str.extract(r"^([A-Z]{2})-(\d\d|AL)$").dropna()
    votes = cells.loc[district.index, [dem_column, dem_column + 1]]
    votes = votes.apply(pd.to_numeric, errors="coerce")
    shares = 100 * votes[dem_column] / votes.sum(axis="columns", skipna=False)
    return shares.set_axis(district_units(district[0], district[1].replace("AL", "1"))).dropna()


def _with_states_from(better: pd.Series, shares: pd.Series, states: list[str]) -> pd.Series:
    """Return the shares by unit, with those of some states replaced by the `better` source's."""
    kept = shares[~shares.index.str[:2].isin(states)]
    return pd.concat([kept, better[better.index.str[:2].isin(states)]])
