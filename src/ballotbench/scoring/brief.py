"""A post-mortem on one screen: the main scores, whether they were luck, and the worst misses."""

from collections.abc import Iterator, Sequence

from ballotbench.core.text import cell, is_missing, listed
from ballotbench.scoring.account import Part, race_labels
from ballotbench.scoring.postmortem import Postmortem
from ballotbench.scoring.records import Fields
from ballotbench.scoring.wording import luck_in_words

_MOST_RACES_NAMED = 10


def brief_account(postmortem: Postmortem) -> Iterator[Part]:
    """Yield the few sections of a post-mortem that most readers want. `account` yields them all.

    The caller shows the post-mortem's `scope`, its `notes` and its unscored races before them.
    """
    yield Part(lines=_score_lines(postmortem))
    luck = luck_in_words(postmortem.luck, len(postmortem.elections))
    if is_missing(postmortem.scores["brier"]) and not is_missing(postmortem.scores["accuracy"]):
        luck.insert(0, "It gives no probabilities, so its calls cannot be tested for luck.")
    if luck:
        yield Part(lines=luck)
    if misses := _miss_lines(postmortem):
        yield Part(lines=misses)


def _score_lines(postmortem: Postmortem) -> list[str]:
    """Return a line for each main score that the forecast supports, with what the score means."""
    scores = postmortem.scores
    meanings = {
        "rmse": "The typical error of a share, in points",
        "bias": _meaning_of_bias(scores["bias"]),
        "brier": "The error of the probabilities: 0 is perfect, 0.25 a coin toss",
        "crps": "The error of the whole distribution, in points",
        "accuracy": "The fraction of winners that it called",
    }
    return [
        f"{name:<8} {cell(name, scores[name]):>6}  {meaning}"
        for name, meaning in meanings.items()
        if not is_missing(scores[name])
    ]


def _meaning_of_bias(bias: float) -> str:
    if round(bias, 2) == 0:
        return "The mean error: it favoured neither party"
    party = "Democratic" if bias > 0 else "Republican"
    return f"The mean error: it was too {party}"


def _miss_lines(postmortem: Postmortem) -> list[str]:
    """Return the lines on wrong calls, toss-ups, the largest errors and the count of seats."""
    lines = []
    if not is_missing(postmortem.scores["accuracy"]):
        lines.append(f"Wrong calls: {_some_races(postmortem.missed, postmortem)}")
    if postmortem.no_call:
        lines.append(f"No call (an exact toss-up): {_some_races(postmortem.no_call, postmortem)}")
    if largest := postmortem.largest_errors:
        labels = race_labels(largest, postmortem)
        errors = [
            f"{label} {race['error']:+z.1f}" for label, race in zip(labels, largest, strict=True)
        ]
        lines.append(f"Largest errors (forecast minus result): {', '.join(errors[:3])}")
    if len(postmortem.elections) == 1 and postmortem.units != "nation":
        counts = postmortem.elections[0]
        if counts["electors_total"]:
            seats = postmortem.forecast.races.office.words.seats
            lines.append(
                f"These races have {counts['electors_total']} {seats}. It gave the Democrats "
                f"{counts['electors_forecast']} of them, and they won {counts['electors_actual']}."
            )
    return lines


def _some_races(races: Sequence[Fields], postmortem: Postmortem) -> str:
    return listed(race_labels(races, postmortem), _MOST_RACES_NAMED) or "none"
