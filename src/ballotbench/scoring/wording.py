"""What qualifies a score, in the words that the terminal, the JSON and the pages share."""

import numpy as np

from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices.races import Races

PARTIAL = "partial: not comparable with a full forecast"
CERTIFIED = "certified"


def targets_in_words(races: Races, units: str, scored: int, targets: int) -> str:
    """Say how many of the targets were scored, as in "2 of 51 states (partial: ...)"."""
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
