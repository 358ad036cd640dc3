"""Catching mistyped poll shares, such as 4.6 for 46, and results that are listed as polls."""

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.sheet import Sheet

_LARGEST_SUM = 101
"""Two rounded shares can add up to 101."""
_LARGEST_SUM_OF_AVERAGES = 105
"""Two candidates' averages are computed apart, so their sum can be further over 100."""
_LARGEST_GAP = 25
"""How far a poll's two-party share may be from the nearest result of its unit, in points."""
_LARGEST_GAP_IN_DC = 40
"""Real polls of DC in 2016 were 38 points from its last result."""
_LARGEST_GAP_WITH_OWN_NOMINEES = 35
"""A race that has nominees of its own can swing further than one between national tickets."""
_FEWEST_RESULTS = 10
_ROUNDING_GAP = 0.75
"""Rounding both shares to whole points moves a two-party share by less than this."""
_LEAST_PART_MATCHING = 0.8

_SUM_FAULT = "dem and rep add up to {both:g}, which is over 100. Correct them."
_GAP_FAULT = (
    "dem {dem:g} and rep {rep:g} give the Democrat {share:.0f}% of the two-party vote in "
    "{unit}, where the last result was {last:.0f}%. Correct the figures or the unit, "
    "or remove the row."
)


def without_results(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    """Set aside a "pollster" whose figures are an election's results, whatever it is called.

    Some lists begin each state with its last result. No real pollster matches the count to within
    rounding in four fifths of ten states or more.
    """
    if polls["pollster"].nunique() < 2:
        return polls
    results = sheet.data.outcomes["actual"].unstack("election")  # (units, elections)
    for (year, pollster), rows in polls.groupby(["election", "pollster"]):
        if len(rows) < _FEWEST_RESULTS or not rows["unit"].is_unique:
            continue
        shares = (100 * rows["dem"] / (rows["dem"] + rows["rep"])).set_axis(rows["unit"])
        # The cycle's own results are not looked at, since they must not move its forecast.
        earlier = results.loc[:, results.columns < year].reindex(shares.index)
        part_matching = (earlier.sub(shares, axis=0).abs() < _ROUNDING_GAP).mean()
        if part_matching.max() >= _LEAST_PART_MATCHING:
            sheet.notes.append(
                f"Set aside {len(rows)} rows from row {int(rows.index[0])}: those of {pollster} "
                f"are the results of {part_matching.idxmax()}, and no polls."
            )
            polls = polls[(polls["election"] != year) | (polls["pollster"] != pollster)]
    return polls


def record_implausible_shares(sheet: Sheet, polls: pd.DataFrame, *, averages: bool = False) -> None:
    """Record a problem for each poll whose shares look mistyped, as 4.6 for 46 would.

    They do if they add up to over 100, or if the two-party share is far from all the real results
    that it is compared with. `averages` says that the rows are polling averages.
    """
    both = polls["dem"] + polls["rep"]
    polls = polls.assign(both=both, share=100 * polls["dem"] / both)
    polls["last"], gap = _compare_with_results(sheet.data, polls)

    largest_sum = _LARGEST_SUM_OF_AVERAGES if averages else _LARGEST_SUM
    if sheet.data.races.office.nominees_by_race:
        largest_gap = np.full(len(polls), _LARGEST_GAP_WITH_OWN_NOMINEES)
    else:
        largest_gap = np.where(polls["unit"] == "DC", _LARGEST_GAP_IN_DC, _LARGEST_GAP)
    _record_fault(sheet, polls, both > largest_sum, _SUM_FAULT)
    _record_fault(sheet, polls, pd.Series(gap > largest_gap, polls.index), _GAP_FAULT)


def _compare_with_results(data: Dataset, polls: pd.DataFrame) -> tuple[Array, Array]:
    """Return the previous result where each poll was taken, and how far off the poll is.

    The distance, in points of two-party share, is used to catch typing errors. It is measured to
    the nearest of several real results, so that a true swing is not refused. They include the
    result of the poll's own election, if known, which vouches for Georgia's swing of 42 points in
    1976. The distance is NaN if the place has no earlier result.
    """
    races = data.races
    results = races.grid(data.outcomes["actual"])  # (elections, units)
    latest_results = pd.DataFrame(results).ffill().to_numpy()
    cycles = races.cycles(polls["election"])
    units = races.positions(polls["unit"])
    shares = polls["share"].to_numpy()

    last_result = latest_results[cycles - 1, units]
    gap = np.minimum(abs(shares - last_result), abs(shares - latest_results[cycles, units]))
    if races.office.lean_from_president:
        by_state = data.presidential_outcomes["actual"].groupby("unit").last()
        presidential_result = polls["unit"].str[:2].map(by_state).to_numpy(float)
        gap = np.minimum(gap, abs(shares - presidential_result))
    if races.office.has_incumbents:
        # A state's last race may have been for its other seat, with another incumbent.
        gap_to_seat = abs(shares - races.lagged(results, 1)[cycles, units])
        gap = np.where(gap_to_seat < gap, gap_to_seat, gap)
    return last_result, gap


def _record_fault(sheet: Sheet, polls: pd.DataFrame, faulty: pd.Series, template: str) -> None:
    """Record a problem for each faulty poll, by filling the template from the poll's columns."""
    messages = {row: template.format(**poll) for row, poll in polls[faulty].iterrows()}
    sheet.problems += sheet.by_row(faulty, lambda row: messages[row])
