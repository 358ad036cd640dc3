"""What qualifies a score, in the words that the terminal, the JSON and the pages share."""

from collections.abc import Sequence

import numpy as np

from ballotbench.core.text import counted, listed
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import Races
from ballotbench.scoring.luck import is_surplus_interval
from ballotbench.scoring.records import Fields

PARTIAL = "partial: not comparable with a full forecast"
CERTIFIED = "certified"


def targets_in_words(races: Races, units: str, scored: int, targets: int) -> str:
    """Say how many of the targets were scored, as in "2 of 51 states (partial: ...)".

    Where each race has its own nominees, some races are no target, and the count says so.
    """
    if races.office.nominees_by_race and units != "nation":
        noun = counted(targets, f"{races.office.words.adjective} {races.office.words.race}")
        if scored < targets:
            return f"{scored:,} of the {noun} that can be scored ({PARTIAL})"
        return f"the {noun} that can be scored"
    if units == "nation":
        noun = "national results"
    elif units == "districts":
        noun = "districts"
    else:
        noun = f"{races.office.words.race}s"
    if units == "all" and races.group("districts").any():
        noun += " and districts"
    count = f"{scored:,} of {targets:,} {noun}"
    return f"{count} ({PARTIAL})" if scored < targets else count


def cannot_be_scored(names: Sequence[str], most: int | None = None) -> str:
    """Name the races that no forecast is scored on, or the first `most` of them."""
    others = "1 other race" if len(names) == 1 else f"{len(names):,} other races"
    return (
        f"{others} cannot be scored, for want of a result between one Democrat and one "
        f"Republican: {listed(names, most or len(names))}."
    )


def luck_in_words(checks: Sequence[Fields], election_count: int) -> list[str]:
    """Say of the calls and of each interval whether luck explains the count that it got right.

    The `checks` are those of `luck_checks`.
    """
    lines = []
    for check in checks:
        if is_surplus_interval(check["check"], checks):
            continue
        success = "right" if check["check"] == "calls" else "held the result"
        expected = round(check["expected"])
        verdict = beyond_luck(check) or "The gap could be luck."
        count = f"{check['hits']:,} of {check['trials']:,} {success}"
        if check["hits"] == expected:
            lines.append(f"{checked_subject(check)}: {count}, as expected.")
        else:
            lines.append(f"{checked_subject(check)}: {count}, {expected:,} expected. {verdict}")
    if lines and election_count == 1:
        lines.append("One election is weak evidence, since its races share much of their error.")
    return lines


def checked_subject(check: Fields) -> str:
    """Return what a check for luck counts: "Calls", or such as "80% intervals"."""
    if check["check"] == "calls":
        return "Calls"
    return f"{check['check'].removeprefix('coverage_')}% intervals"


def beyond_luck(check: Fields) -> str:
    """Say what is wrong with a forecast whose count luck cannot explain; otherwise return "".

    The count is held against the band for races that err together, since real races do.
    """
    fewest, most = check["correlated_band"]
    is_calls = check["check"] == "calls"
    if check["hits"] < fewest:
        fault = "the probabilities were too sure" if is_calls else "they were too narrow or biased"
        return f"That is too few to be bad luck: {fault}."
    if check["hits"] > most:
        fault = "the probabilities were too cautious" if is_calls else "they were too wide"
        return f"That is too many to be good luck: {fault}."
    return ""


def basis_note(forecast: Forecast) -> str:
    """Tell the reader what the errors measure, if the forecast is not of the two-party vote.

    A publisher may give shares or margins of all votes, third parties included, and its errors then
    mean something else than other entries' do. A two-party forecast gets "".
    """
    has_all_vote_share = ~np.isnan(forecast["dem_share"])
    has_margin = ~np.isnan(forecast["margin"])
    has_two_party_share = ~np.isnan(forecast["share"])
    measures = []
    if ((has_all_vote_share | has_margin) & has_two_party_share).any():
        measures.append("of the two-party share that it implies")
    if (has_all_vote_share & ~has_two_party_share).any():
        measures.append("of the Democrat's share of all votes")
    if (has_margin & ~has_all_vote_share & ~has_two_party_share).any():
        measures.append("half the error in the margin")
    if not measures:
        return ""
    ending = ", and its intervals are judged on all votes." if forecast.levels else "."
    return (
        "The forecast is of all votes, not of the two-party vote. "
        f"Its errors are {', or else '.join(measures)}{ending}"
    )
