"""Two distributions that a forecast implies: of seats, and of its own right calls."""

from math import ceil
from typing import NamedTuple

import numpy as np

from ballotbench.core.text import odds
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats
from ballotbench.forecasts.seats_by_vote import VOTE_IN_WORDS
from ballotbench.offices.office import Control, Office, Words
from ballotbench.render.charts import odds as charts
from ballotbench.render.pages.findings import NO_CHANCES
from ballotbench.render.pages.view import Caption, Table, View
from ballotbench.scoring.luck import CORRELATION, calls_luck

_MOST_BARS = 110
_MOST_SEATS_WITH_A_DECIMAL = 100
_ROOM_FOR_A_LABEL = 0.15
"""The fraction of the chart's width that the label of a line needs."""
_NEGLIGIBLE_TAIL = 0.002
_LEAST_CHANCE_DRAWN = 0.0001


class _Mark(NamedTuple):
    """A labelled vertical line on the histogram of seats."""

    kind: str
    seats: float
    label: str


def can_simulate_seats(forecast: Forecast, election: int) -> bool:
    """Return whether the forecast says how all the races of that election move together."""
    joint = forecast.joint.get(election)
    return joint is not None and forecast.races.targets[election] <= set(joint.units)


def mean_seats_text(seats: Seats) -> str:
    """Format the Democrats' expected seats, with a decimal only if there are few to win."""
    decimals = 1 if seats.total <= _MOST_SEATS_WITH_A_DECIMAL else 0
    return f"{seats.mean:.{decimals}f}"


def add_seats(
    view: View, office: Office, seats: Seats | None, actual: float, outcome: str = ""
) -> None:
    """Add the histogram of the Democrats' simulated seats, or say why there is none.

    `actual` is the number that they really won, and is NaN if that is not known. `outcome` is a
    sentence on who took control.
    """
    words = office.words
    if seats is None:
        view.captions["electors"] = Caption(
            "This forecast does not say how all the races move together, "
            f"so it gives no distribution of {words.seats}."
        )
        return
    is_decided = not np.isnan(actual)
    marks = []
    if is_decided:
        marks.append(_Mark("Result", actual, f"Result: {actual:g}"))
    if seats.needed:
        # The line goes between the last losing bar and the first winning one.
        marks.append(_Mark("Majority", seats.needed[0] - 0.5, f"{seats.needed[0]} needed"))
    # Most seats of a large chamber are safe, so its chart spans only the counts that may happen.
    is_cropped = office.control is Control.CHAMBER and seats.total > _MOST_BARS
    fewest, most = seats.interval(99.8) if is_cropped else (0, seats.total)
    bin_width = max(ceil((most - fewest) / _MOST_BARS), 1)
    least_chance = _LEAST_CHANCE_DRAWN * bin_width if is_cropped else 0
    outcomes = _outcome_names(seats, words)
    bars = _histogram(seats, bin_width, outcomes)
    is_drawn = bars["chance"] >= least_chance
    view.tables["electors"] = bars
    view.tables["marks"] = _marks_table(
        marks, bars["first"][is_drawn][0], bars["last"][is_drawn][-1]
    )
    view.captions["electors"] = Caption(
        _seats_title(seats, words, is_decided),
        f"{_seats_note(seats, words, bin_width)} {outcome}".strip(),
        charts.seats(words.seats, outcomes, bool(marks), least_chance),
    )


def add_seats_by_vote(view: View, words: Words, seats: Seats | None) -> None:
    """Add the chart of how the seats vary with the national vote, if the simulation has that."""
    if seats is None or len(seats.by_vote) < 2:
        return
    by_vote = seats.by_vote.reset_index()
    view.tables["by_vote"] = by_vote.round({"chance": 4, "seats": 1, "win_chance": 3})
    slope = np.polyfit(by_vote["vote"], by_vote["seats"], 1, w=np.sqrt(by_vote["chance"]))[0]
    title = f"A point of the national vote is worth about {slope:.0f} {words.seats}"
    note = (
        f"The vote is {VOTE_IN_WORDS}, which is not the count of all ballots. Dots are the mean "
        f"{words.seats}, larger where the vote is likelier, and the band holds 80%."
    )
    if not np.isnan(seats.break_even):
        note += f" A majority is a toss-up at {seats.break_even:.1f}."
    view.captions["by_vote"] = Caption(
        title, note, charts.seats_by_vote(words.seats, seats.majority)
    )


def _outcome_names(seats: Seats, words: Words) -> tuple[str, ...]:
    """Name a Republican majority, a tie if one can happen, and a Democratic majority.

    Return no names if nobody wins overall, as with the governors.
    """
    if not seats.needed:
        return ()
    republican, democratic = f"Republican {words.majority}", f"Democratic {words.majority}"
    return (republican, "Tie", democratic) if seats.can_tie else (republican, democratic)


def _seats_title(seats: Seats, words: Words, is_decided: bool) -> str:
    """Give the Democrats' chance of a majority, or their expected seats if there is none to win."""
    if seats.needed:
        verb = "was" if is_decided else "is"
        return f"The chance of {words.democratic_victory} {verb} {odds(seats.win)}"
    verb = "were" if is_decided else "are"
    return f"The Democrats {verb} expected to win {mean_seats_text(seats)} {words.seats}"


def _seats_note(seats: Seats, words: Words, bin_width: int) -> str:
    """Explain the histogram of seats: its bins, its 80% range, and any seats without a race."""
    low, high = seats.interval(80)
    note = "Simulated elections"
    if bin_width > 1:
        note += f", in bins of {bin_width} {words.seats}"
    note += (
        f". In 80% of them the Democrats have from {low} to {high} of {seats.total} {words.seats}."
    )
    dem, rep = seats.fixed
    if dem or rep:
        note += (
            f" That includes {dem} Democratic and {rep} Republican {words.seats} with no race here."
        )
    if seats.can_tie and any(seats.fixed):
        note += f" A tie, which counts for neither party, has a chance of {odds(seats.tie)}."
    return note


def _histogram(seats: Seats, bin_width: int, outcomes: tuple[str, ...]) -> Table:
    """Return each bar's `first` and `last` count of Democratic seats, its `chance` and `winner`.

    Bins are counted outwards from the two majorities, so that no bin mixes two outcomes.
    """
    counts = np.arange(seats.total + 1)
    # Where nobody wins overall, the bins simply start at 0.
    dem_needed, rep_needed = seats.needed or (0, seats.total + 1)
    # The Democrats' barest majority has a lead of 1, the Republicans' of -1, and a tie of 0.
    dem_lead = np.maximum(counts - dem_needed + 1, 0)
    rep_lead = np.maximum(seats.total - counts - rep_needed + 1, 0)
    lead = dem_lead - rep_lead
    bins, first = np.unique(np.sign(lead) * np.ceil(np.abs(lead) / bin_width), return_index=True)
    if outcomes:
        winners = np.select([bins < 0, bins > 0], [outcomes[0], outcomes[-1]], default="Tie")
    else:
        winners = np.full(len(bins), "")
    bars = {
        "first": first,
        "last": np.append(first[1:] - 1, seats.total),
        "chance": np.add.reduceat(seats.chances, first),
        "winner": winners,
    }
    if bin_width > 1:
        return bars
    # Most counts of a small chamber's seats cannot happen, so its empty tails are cut off.
    possible = np.flatnonzero(bars["chance"])
    return {name: column[possible[0] : possible[-1] + 1] for name, column in bars.items()}


def _marks_table(marks: list[_Mark], first: int, last: int) -> Table:
    """Place the labels of the lines that mark the majority and the result on the seat histogram.

    The histogram runs from `first` to `last` seats. `side` is -1 for a label to the left of its
    line and 1 for one to the right. Two labels point away from each other so as not to overlap,
    unless that would run one off the chart.
    """
    marks = sorted(marks, key=lambda mark: mark.seats)
    sides = []
    for number, mark in enumerate(marks, start=1):
        room_on_left = (mark.seats - first) / max(last - first, 1)
        side = 1 if number == len(marks) else -1
        room = room_on_left if side < 0 else 1 - room_on_left
        sides.append(side if room >= _ROOM_FOR_A_LABEL else -side)
    return {
        "kind": [mark.kind for mark in marks],
        "at": [mark.seats for mark in marks],
        "label": [mark.label for mark in marks],
        "side": sides,
    }


def add_expected_calls(view: View, scored: Forecast) -> None:
    """Add the chart of how many right calls the forecast's chances implied, and how many it got."""
    luck = calls_luck(scored)
    if luck is None:
        view.captions["expected_calls"] = NO_CHANCES
        return
    # The chart leaves out the long thin tail on the left, unless the real count lies in it.
    end_of_tail = int(np.searchsorted(luck.correlated.cumsum(), _NEGLIGIBLE_TAIL))
    calls = np.arange(max(min(luck.hits, end_of_tail) - 1, 0), luck.trials + 1)
    view.tables["calls"] = {
        "calls": calls,
        "correlated": luck.correlated[calls].round(4),
        "independent": luck.independent[calls].round(4),
        "real": (calls == luck.hits).astype(int),
    }
    low, high = luck.correlated_band
    view.captions["expected_calls"] = Caption(
        f"It expected {luck.expected:.1f} right calls of {luck.trials}, and got {luck.hits}",
        f"The counts that its own chances imply. If races err together (correlation "
        f"{CORRELATION}), anything from {low} to {high} is ordinary luck, 95% of the time.",
        charts.expected_calls(),
    )
