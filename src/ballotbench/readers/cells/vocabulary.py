"""The one vocabulary of headers, parties, nominees and quantities, for every kind of file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from ballotbench.data.dataset import Dataset

_HEADERS = {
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
    "office": "office_type office_name office_title branch contest contest_name type_simple race",
    "stage": "election_type election_stage",
    "class": "senate_class seat_class seat seat_name office_seat_name",
    "special": "special_election is_special",
    "round": "ranked_choice_round rcv_round",
    "party": "candidate_party ballot_party party_detailed party_simplified party_name choice_party",
    "candidate": "candidate_name choice answer",
    "favourite": "favorite favoured favored leader leading ahead",
    "winner": "call pick predicted_winner projected_winner",
    "rating": "final_rating race_rating",
    "forecaster": "model model_id model_name forecast_type team",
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
    "pollster": "survey_house poll poll_source firm source",
    "sample_size": "n sample observations number_of_observations",
    "population": "sample_subpopulation sample_type",
    "grade": "numeric_grade fte_grade",
}
HEADERS = {name: (name, *others.split()) for name, others in _HEADERS.items()}
"""What a column may be headed, by what it holds, in order of preference."""

PARTY_WORDS = dict.fromkeys(("d", "dem", "dems", "democrat", "democrats", "democratic", "dfl"), "D")
PARTY_WORDS |= dict.fromkeys(("r", "rep", "reps", "gop", "republican", "republicans"), "R")
PARTY_NAMES = {"D": "Democratic", "R": "Republican"}
OFFICE_NAMES = {"president": "presidential", "senate": "Senate", "governor": "governor"}
RATINGS = {"tilt": 0.5, "lean": 1, "likely": 2, "safe": 3, "solid": 3}

_QUANTITIES = {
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
_MEANING = {word: meaning for meaning, text in _QUANTITIES.items() for word in text.split()}
_TWO_PARTY = re.compile(r"(two|2)_?party|(?<![\d.])2pp?v?(?![a-z])|(?<![a-z])tpp")
_YEAR = r"(?<!\d)(19|20)\d\d(?!\d)"

Nominees = dict[str, str]
"""The party of each nominee's surname. Their other names and their running mates' have none."""


@dataclass(frozen=True)
class Role:
    """A column's meaning. A `figure` is a share or a probability: the header does not say."""

    column: str
    kind: str
    party: str | None = None
    number: float | None = None
    """An interval's level or a quantile's, in per cent."""
    basis: str | None = None
    of_margin: bool = False
    median: bool = False


def normalise(header: object) -> str:
    """A header in lower case with underscores: "Win prob. (%)" is `win_prob`, "2.5%" is `2.5`."""
    text = re.sub(r"\[\w\]", "", unicodedata.normalize("NFKC", str(header)).lower())
    return "_".join(re.findall(r"(?:[^\W_]|(?<=\d)\.(?=\d))+", text))


def words(text: object, nominees: Nominees) -> list[str]:
    """The words of a text, also where it runs them together: `McCainShare` has two."""
    spaced = normalise(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(text)))
    found: list[str] = []
    for word in re.findall(r"[^\W\d_]+|\d+(?:\.\d+)?", _TWO_PARTY.sub("_twoparty_", spaced)):
        joined = "".join([*found[-1:], word])
        whole = joined in nominees or joined == "allvote"
        found[-1:] = [joined] if whole else [*found[-1:], word]
    return found


def party_of(text: object, nominees: Nominees, *, anywhere: bool = False) -> str | None:
    """D or R for a nominee, or for a party's name that opens the text or stands `anywhere`."""
    parts = words(text, nominees)
    if len(named := {nominees.get(part) for part in parts} - {None, ""}) == 1:
        return named.pop()
    if not anywhere:
        # In "D. Smith" the letter is an initial.
        opening = parts[:1] if len(parts) == 1 or len("".join(parts[:1])) > 1 else []
        parts = re.findall(r"\((\w+)\)", str(text).lower()) or opening
    found = {PARTY_WORDS[part] for part in parts if part in PARTY_WORDS}
    return found.pop() if len(found) == 1 else None


def rating_of(text: object, nominees: Nominees) -> float | None:
    """An expert's rating, from -3 for Safe R through 0 for a toss-up to 3 for Safe D."""
    if (plain := normalise(text)).startswith("toss"):
        return 0
    sizes = [size for word, size in RATINGS.items() if word in plain]
    side = party_of(text, nominees, anywhere=True)
    return sizes[0] * (1 if side == "D" else -1) if side and len(sizes) == 1 else None


def year_in(header: object) -> int | None:
    return int(match[0]) if (match := re.search(_YEAR, str(header))) else None


def role_of(column: str, header: str, nominees: Nominees) -> Role | None:
    """The role that a header describes; None unless every word of it is understood."""
    parts = words(re.sub(_YEAR, " ", re.sub(r"(?i)all.?votes", "allvote", header)), nominees)
    parties = {party for part in parts if (party := nominees.get(part) or PARTY_WORDS.get(part))}
    figures = [part for part in parts if part[0].isdigit()]
    rest = [part for part in parts if part not in (*nominees, *PARTY_WORDS, *figures)]
    said = {_MEANING.get(part) for part in rest}
    number = _level(figures[0]) if figures else None
    kinds: list[str] = [kind for kind in ("lo", "hi", "sd", "df", "prob") if kind in said]
    if None in said or max(map(len, (figures, parties, kinds))) > 1 or not 0 < (number or 1) < 100:
        return None
    if "electors" in said or ("votes" in said and not said & {"share", "vote", "all-vote"}):
        kind = "electors" if "electors" in said else "votes"
    elif kinds:
        kind = kinds[0]
    elif "quantile" in said:
        kind = "prob" if number is None else "quantile"
    elif number is not None and (header.strip().endswith("%") or re.match(r"0\.\d+$", header)):
        kind = "quantile"
    elif "margin" in said:
        kind = "margin"
    elif said & {"share", "two-party", "all-vote", "mean", "median"} or "vote" in rest:
        kind = "share"
    else:
        kind = "figure"
    if (kind == "figure" and not parties and "figure" not in said) or (
        number is not None and kind not in ("lo", "hi", "quantile")
    ):
        return None
    party = parties.pop() if parties else None
    basis = next((basis for basis in ("two-party", "all-vote") if basis in said), None)
    return Role(column, kind, party, number, basis, "margin" in said, "median" in said)


def as_per_cent(level: float) -> float:
    return round(100 * level, 6) if level < 1 else level


def _level(digits: str) -> float:
    """10, 0.1, 025 and 975 as 10, 10, 2.5 and 97.5."""
    return (
        float(digits) / 10 if re.fullmatch(r"(?!100)\d{3}", digits) else as_per_cent(float(digits))
    )


def surname(name: str) -> str:
    """The last word of a name, normalised, and without a Jr. or the like."""
    parts = normalise(name.replace(".", " ")).split("_")
    return next((word for word in reversed(parts) if word not in ("jr", "sr", "ii", "iii")), "")


@lru_cache(64)
def nominees_of(data: Dataset, *elections: int) -> Nominees:
    """Those of these elections, or of all. A surname that both parties have stands for neither."""
    rows = data["nominees"]
    rows = rows[rows["election"].isin(elections)] if elections else rows
    heads = rows[rows["office"] == data.races.office.name]
    if data.races.national:
        names = {word: "" for word in normalise(" ".join(rows["name"])).split("_") if len(word) > 1}
        return names | dict(zip(map(surname, heads["name"]), heads["party"], strict=True))
    parties = heads.groupby(heads["name"].map(surname))["party"].agg(set)
    return {
        name: min(some) if len(some) == 1 else ""
        for name, some in parties.items()
        if name not in _MEANING and name not in PARTY_WORDS
    }


def election_named(data: Dataset, texts: Iterable[object]) -> int | None:
    """The election with most of its final nominees named in these texts, if one stands out."""
    named = {word for text in texts for word in words(text, nominees_of(data))}
    heads = data["nominees"].query("office == @data.races.office.name")
    final = heads.groupby(["election", "party", "unit"], dropna=False)["name"].last()
    counts = Counter(year for (year, *_), name in final.items() if surname(name) in named)
    best = [year for year, count in counts.items() if count == max(counts.values())]
    # Senators run again and again, and many share a surname, so most of the names must agree.
    sure = data.races.national or max(counts.values(), default=0) > max(
        len(named & nominees_of(data).keys()) * 0.6, 3
    )
    return best[0] if len(best) == 1 and sure else None
