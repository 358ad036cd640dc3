"""Two distributions that a forecast implies: of electors, and of its own right calls."""

import numpy as np
import pandas as pd

from ballotbench.core.forecast import Forecast
from ballotbench.core.seats import DRAWS, Seats, seats_won, simulate
from ballotbench.report.view import Caption, View, absent, percent
from ballotbench.scoring.joint import COLLEGE_DRAWS
from ballotbench.scoring.luck import CORRELATION, calls_luck

NO_CHANCES = absent("This forecast gives no odds on who wins a state.")
_BIN = 5


def add_electors(
    view: View, forecast: Forecast, election: int, seed: int, draws: int | None
) -> None:
    if election not in forecast.joint or not forecast.races.targets[election] <= set(
        forecast.joint[election].units
    ):
        view.captions["electors"] = absent(
            "This forecast does not say how all the states move together, "
            "so it gives no distribution of electors."
        )
        return
    decided = not np.isnan(won := seats_won(forecast))
    draws = draws or (COLLEGE_DRAWS if decided else DRAWS)
    college = simulate(forecast, election, draws=draws, seed=seed)
    low, high = college.interval(80)
    marks: list[tuple[str, float, str]] = [
        ("Majority", college.majority, f"{college.majority} to win")
    ]
    if decided:
        marks.append(("Result", won, f"Result: {won:g}"))
    else:
        view.figures += [
            (percent(college.win), "Democratic win"),
            (percent(college.loss), "Republican win"),
            (percent(college.tie), "tie"),
            (f"{college.mean:.0f}", "Democratic electors, on average"),
            (f"{low}-{high}", "80% interval"),
        ]
    lines = pd.DataFrame(marks, columns=["kind", "electors", "label"]).sort_values("electors")
    # The labels point away from each other, unless that would run off the chart.
    side = np.array([-1, 1][-len(lines) :])
    cramped = (lines["electors"] / college.total - 0.5) * side > 0.35
    view.tables["marks"] = lines.assign(side=np.where(cramped, -side, side))
    view.tables["electors"] = _histogram(college)
    view.captions["electors"] = Caption(
        f"The Democrat's chance of a majority {'was' if decided else 'is'} {percent(college.win)}",
        f"Simulated elections, in bins of {_BIN} electors. "
        f"In 80% of them the Democrat wins from {low} to {high}.",
    )


def _histogram(college: Seats) -> pd.DataFrame:
    """Bins that are counted outwards from the majority, so that none holds two outcomes."""
    lead = np.arange(college.total + 1) - college.total / 2
    bins, first = np.unique(np.sign(lead) * np.ceil(np.abs(lead) / _BIN), return_index=True)
    ends = np.append(first[1:], college.total + 1)
    winners = np.array(["Tie", "Democrat wins", "Republican wins"])
    return pd.DataFrame(
        {
            "electors": first,
            "end": ends,
            "chance": np.add.reduceat(college.chances, first),
            "winner": winners[np.sign(bins).astype(int)],
        }
    )


def add_expected_calls(view: View, states: Forecast) -> None:
    luck = calls_luck(states)
    if luck is None:
        view.captions["expected_calls"] = NO_CHANCES
        return
    calls = np.arange(luck.trials + 1)
    table = pd.DataFrame(
        {"calls": calls, "correlated": luck.correlated, "independent": luck.independent}
    )
    fewest = min(luck.hits, int(np.searchsorted(luck.correlated.cumsum(), 0.002)))
    view.tables["calls"] = table.assign(real=calls == luck.hits)[max(fewest - 1, 0) :]
    low, high = luck.correlated_band
    view.captions["expected_calls"] = Caption(
        f"It expected {luck.expected:.1f} right calls of {luck.trials}, and got {luck.hits}",
        f"The counts that its own chances imply. If states err together (correlation "
        f"{CORRELATION}), anything from {low} to {high} is ordinary luck, 95% of the time.",
    )
