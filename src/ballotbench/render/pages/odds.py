"""Two distributions that a forecast implies: of seats, and of its own right calls."""

import numpy as np

from ballotbench.core.text import odds
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats
from ballotbench.offices.races import Races
from ballotbench.render.charts import odds as charts
from ballotbench.render.pages.findings import NO_CHANCES
from ballotbench.render.pages.view import Caption, Table, View
from ballotbench.scoring.luck import CORRELATION, calls_luck
from ballotbench.scoring.wording import goal

_MOST_BARS = 110


def is_joint(forecast: Forecast, election: int) -> bool:
    """Whether it says how all the races of that election move together."""
    joint = forecast.joint.get(election)
    return joint is not None and forecast.races.targets[election] <= set(joint.units)


def add_seats(view: View, races: Races, seats: Seats | None, won: float) -> None:
    """`won` is the Democrats' real count; missing if it is not known."""
    word = races.office.words.seats
    if seats is None:
        view.captions["electors"] = Caption(
            "This forecast does not say how all the races move together, "
            f"so it gives no distribution of {word}."
        )
        return
    decided, (low, high) = not np.isnan(won), seats.interval(80)
    width = -(-seats.total // _MOST_BARS) or 1
    outcomes: tuple[str, ...] = ()
    marks = [("Result", won, f"Result: {won:g}")] * decided
    title = f"The Democrats {'were' if decided else 'are'} expected to win {mean_of(seats)} {word}"
    if seats.needed:
        can_tie = sum(seats.needed) > seats.total + 1
        outcomes = (f"Republican {goal(races)}", *["Tie"] * can_tie, f"Democratic {goal(races)}")
        marks.append(("Majority", seats.needed[0] - 0.5, f"{seats.needed[0]} needed"))
        tense = "was" if decided else "is"
        title = f"The chance of {'a ' * (goal(races) == 'win')}{outcomes[-1]} {tense} "
        title += odds(seats.win)
    view.tables["electors"] = bars = _histogram(seats, width, outcomes)
    view.tables["marks"] = _marks(marks, bars["first"][0], bars["last"][-1])
    view.captions["electors"] = Caption(
        title,
        f"Simulated elections{f', in bins of {width} {word}' * (width > 1)}. "
        f"In 80% of them the Democrats have from {low} to {high} of {seats.total} {word}."
        + " That includes {} Democratic and {} Republican {} with no race here.".format(
            *seats.fixed, word
        )
        * any(seats.fixed),
        charts.seats(word, outcomes, bool(marks)),
    )


def mean_of(seats: Seats) -> str:
    return f"{seats.mean:.{int(seats.total <= 100)}f}"


def _histogram(seats: Seats, width: int, outcomes: tuple[str, ...]) -> Table:
    """Bins that are counted outwards from the majorities, so that none holds two outcomes."""
    counts = np.arange(seats.total + 1)
    dem, rep = seats.needed or (0, seats.total + 1)
    spare = np.maximum(counts - dem + 1, 0) - np.maximum(seats.total - counts - rep + 1, 0)
    bins, first = np.unique(np.sign(spare) * np.ceil(np.abs(spare) / width), return_index=True)
    names = np.array([outcomes[1], outcomes[-1], outcomes[0]] if outcomes else [""] * 3)
    bars = {
        "first": first,
        "last": np.append(first[1:] - 1, seats.total),
        "chance": np.add.reduceat(seats.chances, first),
        "winner": names[np.sign(bins).astype(int)],
    }
    # Most counts of a chamber's seats cannot happen.
    seen = np.flatnonzero(bars["chance"] + (width > 1))
    return {name: column[seen[0] : seen[-1] + 1] for name, column in bars.items()}


def _marks(marks: list[tuple[str, float, str]], first: int, last: int) -> Table:
    """Lines whose labels point away from each other, unless that would run off the chart."""
    marks = sorted(marks, key=lambda mark: mark[1])
    at, side = np.array([mark[1] for mark in marks]), np.array([-1, 1][2 - len(marks) :])
    cramped = ((at - first) / max(last - first, 1) - 0.5) * side > 0.35
    return {
        "kind": [mark[0] for mark in marks],
        "at": at,
        "label": [mark[2] for mark in marks],
        "side": np.where(cramped, -side, side),
    }


def add_expected_calls(view: View, scored: Forecast) -> None:
    luck = calls_luck(scored)
    if luck is None:
        view.captions["expected_calls"] = NO_CHANCES
        return
    fewest = min(luck.hits, int(np.searchsorted(luck.correlated.cumsum(), 0.002)))
    calls = np.arange(max(fewest - 1, 0), luck.trials + 1)
    view.tables["calls"] = {
        "calls": calls,
        "correlated": luck.correlated[calls].round(4),
        "independent": luck.independent[calls].round(4),
        "real": 1 * (calls == luck.hits),
    }
    low, high = luck.correlated_band
    view.captions["expected_calls"] = Caption(
        f"It expected {luck.expected:.1f} right calls of {luck.trials}, and got {luck.hits}",
        f"The counts that its own chances imply. If races err together (correlation "
        f"{CORRELATION}), anything from {low} to {high} is ordinary luck, 95% of the time.",
        charts.expected_calls(),
    )
