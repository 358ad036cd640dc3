"""An explanation in sentences, for the terminal, a notebook and the pages alike."""

from typing import TYPE_CHECKING

import numpy as np

from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed, percent
from ballotbench.explaining.wording import AVERAGE, METHODS

if TYPE_CHECKING:
    from ballotbench.explaining.explanation import Explanation

_OWN_POLLS = ("own_polls", "poll")
"""The parts whose input is the share in a race's own polls."""
_FUNDAMENTALS = {"approval": "a net approval of {:+.1f}", "gdp": "growth of {:.1f}%"}
_RACES_NAMED = 4
_LEAST_MISS_TO_BLAME = 0.5
_TRAINING = {"loeo": "trained on the other elections", "forward": "trained on earlier elections"}


def title(explanation: "Explanation") -> str:
    """Name the model, the race and the election."""
    office = explanation.forecast.races.office.name
    return f"{explanation.name}: {explanation.place}, {office} {explanation.election}"


def setting(explanation: "Explanation") -> str:
    """Say which forecast of the race this is."""
    how = f"{counted(explanation.horizon, 'day')} ahead, {_TRAINING[explanation.validation]}"
    if explanation.is_backtest:
        return f"The backtest's forecast, {how}."
    return f"As of {explanation.as_of}, {how}."


def answer(explanation: "Explanation") -> str:
    """Say what was forecast and, for a past election, what happened."""
    measure, chance = explanation.breakdown.measure, explanation.race_figure("win_prob")
    if measure == "win_prob":
        text = f"{explanation.name} gives the Democrat a chance of {percent(explanation.figure)}"
    elif measure == "call":
        text = f"{explanation.name}'s call is {explanation.figure:.2g}, where 1 is the Democrat"
    else:
        share = explanation.share
        text = f"{explanation.name} gives the Democrat {share:.1f}% of the two-party vote"
        low, high = explanation.race_figure("lo80"), explanation.race_figure("hi80")
        if not np.isnan(low):
            text += f" (80% interval {low:.1f} to {high:.1f})"
        if not np.isnan(chance):
            text += f", and a chance of {percent(chance)}"
            if explanation.unit == NATION:  # It could be taken for the chance of being elected.
                text += " of winning that vote"
    if explanation.unit == AVERAGE:
        text += f" in {explanation.place}"
    actual = explanation.race_figure("actual")
    return f"{text}." if np.isnan(actual) else f"{text}. The result was {actual:.1f}%."


def miss(explanation: "Explanation") -> str:
    """Split the miss into what all races shared and the race's own, and judge its polls."""
    split = explanation.miss
    if split is None:
        return ""
    # The race's own part is what is left after rounding, so that the printed figures add up.
    total, shared = round(split["total"], 1), round(split["shared"], 1)
    own = round(total - shared, 1)
    text = f"The forecast was {_off_by(total)}"
    if explanation.unit == explanation.breakdown.whole:
        return f"{text}."
    race = explanation.forecast.races.office.words.race
    if abs(total) >= _LEAST_MISS_TO_BLAME and abs(shared) > abs(own):
        text += f", mostly through a miss that all {race}s shared"
    elif abs(total) >= _LEAST_MISS_TO_BLAME and abs(own) > abs(shared):
        text += f", mostly through a miss of this {race}'s own"
    text += (
        f". The shared miss, which is the average {race}'s, was {_off_by(shared, '')}. "
        f"This {race}'s own was {_off_by(own, '')}."
    )
    return f"{text} {_miss_of_polls(explanation)}".strip()


def _miss_of_polls(explanation: "Explanation") -> str:
    values = explanation.breakdown.values.loc[explanation.unit]
    for name in _OWN_POLLS:
        if name in values:
            if np.isnan(values[name]) or name in explanation.stand_ins:
                return "The model had no polls of it."
            error = values[name] - explanation.race_figure("actual")
            return f"Its own polls said {values[name]:.1f}%, which was {_off_by(error, '')}."
    return ""


def _off_by(error: float, noun: str = " points") -> str:
    if not round(error, 1):
        return f"less than 0.1{noun} off"
    return f"{abs(error):.1f}{noun} too {'Democratic' if error > 0 else 'Republican'}"


def against_other(explanation: "Explanation") -> str:
    """Say what the `versus` model forecast, and which of the two came closer."""
    other = explanation.versus
    if other is None:
        return ""
    text = f"{other.name} gives {figure_text(other, other.figure)}"
    ours, theirs = explanation.miss, other.miss
    if ours and theirs:
        text += f", which was {_off_by(theirs['total'])}"
        gap = abs(ours["total"]) - abs(theirs["total"])
        if round(gap, 1):
            text += f", so {other.name if gap > 0 else explanation.name} was closer"
    return f"{text}."


def movement(explanation: "Explanation") -> str:
    """Say how far the forecast has moved since the earlier day."""
    moved = explanation.since
    if moved is None:
        return ""
    then = figure_text(explanation, moved.before[explanation.unit])
    now = figure_text(explanation, explanation.figure)
    how = f"has stayed at {now}" if then == now else f"has moved from {then} to {now}"
    movers = moved.main_movers() if explanation.unit == explanation.breakdown.whole else ""
    return f"Since {moved.since} the forecast {how}. {movers}".strip()


def races_to_ask_about(explanation: "Explanation") -> str:
    """Name the largest misses or the closest races, if no one race was asked for."""
    breakdown = explanation.breakdown
    states = explanation.forecast.of_units("states")
    if explanation.unit != breakdown.whole or not len(states) or breakdown.measure != "share":
        return ""
    units, errors = states["unit"], states["share"] - states["actual"]
    if np.isnan(errors).all():
        closest = np.argsort(np.abs(states["share"] - 50))[:_RACES_NAMED]
        named = [f"{units[row]} ({states['share'][row]:.1f})" for row in closest]
        return f"The closest are {listed(named)}."
    largest = [row for row in np.argsort(-np.abs(errors)) if not np.isnan(errors[row])]
    named = [f"{units[row]} ({errors[row]:+.1f})" for row in largest[:_RACES_NAMED]]
    return f"The largest misses, where plus is too Democratic, were {listed(named)}."


def method(explanation: "Explanation") -> list[str]:
    """Say what kind of parts these are, and whatever qualifies them."""
    breakdown = explanation.breakdown
    texts = [METHODS[breakdown.method]]
    if breakdown.measure == "win_prob":
        texts.append("They are points of the chance, since the model gives no shares.")
    if explanation.unit == breakdown.whole and len(breakdown.figures) > 1:
        weighted = "" if explanation.unit == AVERAGE else ", weighted by their voters"
        texts.append(f"They are means over the races{weighted}.")
    if "fundamentals" in explanation.parts:
        texts += _figures_behind_fundamentals(explanation.inputs)
    if len(breakdown.members) == 1:
        texts.append(f"The fit chose {next(iter(breakdown.members))}.")
    elif breakdown.members:
        weights = [f"{name} {weight:.0%}" for name, weight in breakdown.members.items()]
        texts.append(f"The weights are {listed(weights)}.")
    return [" ".join(texts), *breakdown.notes]


def _figures_behind_fundamentals(inputs: dict[str, float]) -> list[str]:
    figures = [
        words.format(inputs[name])
        for name, words in _FUNDAMENTALS.items()
        if not np.isnan(inputs.get(name, np.nan))
    ]
    return [f"The fundamentals include {listed(figures)}."] if figures else []


def figure_text(explanation: "Explanation", figure: float) -> str:
    """Return a share, a chance or a call as a sentence gives it."""
    measure = explanation.breakdown.measure
    if measure == "win_prob":
        return percent(figure)
    return f"{figure:.1f}%" if measure == "share" else f"{figure:.2g}"
