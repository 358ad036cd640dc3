"""The headers that people give their columns, and the words of which they make them up."""

import re
import unicodedata

_SYNONYMS = {
    "unit": "state state_name state_abbr state_abbrev state_abb state_po state_code abbreviation "
    "abbr abbrev postal state_postal location location_name geographic_name geography region "
    "state_fips fips st",
    "district": "cd congressional_district district_number",
    "county": "county_name county_fips county_code county_city parish locality locality_name "
    "town municipality",
    "precinct": "precinct_name ward",
    "mode": "vote_mode vote_type vote_method",
    "election": "year cycle election_year",
    "date": "forecast_date model_date run_date reference_date origin_date as_of as_of_date "
    "updated dateline poll_date timestamp",
    "released": "created_at created_date entry_date entry_date_time_et release_date published",
    "end_date": "end field_end last_day dates field_dates fieldwork conducted date_s_administered",
    "office": "office_type office_name office_title branch contest contest_name type_simple race "
    "chamber",
    "stage": "election_type election_stage",
    "class": "senate_class seat_class seat seat_name office_seat_name",
    "special": "special_election is_special",
    "round": "ranked_choice_round rcv_round",
    "party": "candidate_party ballot_party party_detailed party_simplified party_name choice_party",
    "candidate": "candidate_name choice answer",
    "favourite": "favorite favoured favored leader",
    "winner": "call pick predicted_winner projected_winner",
    "rating": "final_rating race_rating",
    "forecaster": "model model_id model_name forecast_type",
    "draw": "draw_id sim sim_id simulation sample sample_id iteration",
    "target": "target_variable",
    "output_type": "type",
    "output_type_id": "quantile_level quantile",
    "level": "width interval_level interval_range interval",
    "votes": "candidate_votes vote_count",
    "pct": "percent percentage share vote_share pct_estimate avg_poll poll_support "
    "pct_trend_adjusted",
    "actual": "result share two_party value",
    "total": "total_votes total_vote votes_cast ballots",
    "electors": "electoral_votes ev ec_votes",
    "pollster": "survey_house pollster_name poll poll_name poll_source firm source",
    "sample_size": "n sample observations number_of_observations respondents number_of_respondents",
    "population": "sample_subpopulation sample_type",
    "grade": "numeric_grade fte_grade",
}
HEADERS = {content: (content, *synonyms.split()) for content, synonyms in _SYNONYMS.items()}
"""The headers that a column may have, in order of preference, by what the column holds."""

_WORDS_BY_MEANING = {
    "prob": "prob probs probability chance chances odds win wins winning winprob probwin pwin",
    "margin": "margin lead diff",
    "share": "share voteshare pv prop proportion",
    "lo": "lo low lower lwr lb",
    "hi": "hi high upper upr ub",
    "sd": "sd std stdev stddev sigma se deviation",
    "df": "df",
    "electors": "ev evs electors electoral",
    "votes": "votes count total",
    "quantile": "q p quantile percentile",
    "mean": "mean",
    "median": "median",
    "figure": "forecast prediction predicted pred projected projection estimate est fit value",
    "vote": "vote pct percent percentage per rawpoll",
    "two-party": "twoparty",
    "all-vote": "allvote",
    "filler": "of to the in ci pi conf interval bound standard dev pts points point party final th",
}
WORD_MEANINGS = {
    word: meaning for meaning, text in _WORDS_BY_MEANING.items() for word in text.split()
}
"""The meaning of each word that can occur in the header of a column of numbers."""

YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")  # The 2016 in "dem_2016_margin".
_FOOTNOTE_MARK = re.compile(r"\[\w\]")  # "[a]"
_WORD_OR_NUMBER = re.compile(r"(?:[^\W_]|(?<=\d)\.(?=\d))+")  # "win", "lo80" or "2.5"


def normalise(header: object) -> str:
    """Return a header in lower case, with underscores between its words and no punctuation.

    "Win prob. (%)" becomes `win_prob`. A decimal point is kept, so "2.5%" becomes `2.5`. A
    header that is only "%" becomes `pct`.
    """
    text = unicodedata.normalize("NFKC", str(header)).lower()
    if text.strip() == "%":
        return "pct"
    return "_".join(_WORD_OR_NUMBER.findall(_FOOTNOTE_MARK.sub("", text)))


def year_in(header: object) -> int | None:
    """Return the first year from 1900 to 2099 in a header, or None if it has none."""
    match = YEAR.search(str(header))
    return int(match[0]) if match else None
