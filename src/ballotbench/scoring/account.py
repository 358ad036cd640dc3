"""A post-mortem as tables and sentences, which the terminal prints and the page shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ballotbench.core.states import NATION
from ballotbench.core.text import cell, is_missing, listed
from ballotbench.scoring.luck import is_surplus_interval
from ballotbench.scoring.postmortem import Postmortem
from ballotbench.scoring.records import Fields
from ballotbench.scoring.summary import HEADLINE
from ballotbench.scoring.wording import cannot_be_scored, luck_in_words

_MOST_MISSES_IN_A_TABLE = 15
_MOST_RACES_NAMED = 60
_SCORE_WIDTH = 8
_RACE_HEADERS = {
    "election": "election",
    "unit": "unit",
    "share": "share",
    "dem_share": "of all votes",
    "margin": "margin",
    "win_prob": "win_prob",
    "actual": "result",
    "error": "error",
}


@dataclass(frozen=True)
class Part:
    """A title, a table and the lines under it. `headers` picks the columns and titles them."""

    title: str = ""
    records: Sequence[Fields] = ()
    headers: Mapping[str, str] | None = None
    lines: Sequence[str] = ()


def account(postmortem: Postmortem) -> Iterator[Part]:
    """Yield the sections of a post-mortem in reading order, omitting those with nothing to say.

    The caller shows the post-mortem's `scope` and `notes` before them.
    """
    if unscored := unscored_lines(postmortem):
        yield Part(lines=unscored)
    yield _overall_scores_part(postmortem)
    if not is_missing(postmortem.scores["rmse"]):
        yield _largest_errors_part(postmortem)
    if not is_missing(postmortem.scores["accuracy"]) or postmortem.no_call:
        yield _missed_calls_part(postmortem)
        yield _confusion_part(postmortem.confusion)
        if postmortem.units != "nation":
            yield _seats_part(postmortem)
    yield from luck_parts(postmortem.luck, len(postmortem.elections))
    if postmortem.reliability:
        yield Part("Reliability", postmortem.reliability)
    if postmortem.pit:
        counts = " ".join(map(str, postmortem.pit))
        yield Part(lines=[f"Results in each tenth of the forecast (PIT): {counts}"])
    if postmortem.joint:
        yield _joint_scores_part(postmortem.joint)
    if _has_several_elections(postmortem):
        yield scores_part("By election", postmortem.elections, "election")
    if postmortem.others:
        records = [{"units": group, **scores} for group, scores in postmortem.others.items()]
        yield scores_part("Scored apart", records, "units")


def scores_part(
    title: str, records: Sequence[Fields], label: str, scores: Sequence[str] = HEADLINE
) -> Part:
    """Return a table of each record's `scores`, with its `label` key as the first column."""
    keys = [key for key in (label, *scores) if _any_has(records, key)]
    return Part(title, records, {key: key.replace("coverage_", "cov") for key in keys})


def luck_parts(checks: Sequence[Fields], election_count: int) -> Iterator[Part]:
    """Yield the table that says whether the counts of right calls and intervals may be luck.

    Each of the `checks` sets a count beside the range that an honest forecast would reach, if races
    erred independently and if they erred together. Without checks there is no table.
    """
    records = [
        {
            "check": check["check"],
            "right": f"{check['hits']} of {check['trials']}",
            "95% interval": "{:.1%} to {:.1%}".format(*check["rate_interval"]),
            "expected": check["expected"],
            "independent": "{} to {}".format(*check["independent_band"]),
            "correlated": "{} to {}".format(*check["correlated_band"]),
        }
        for check in checks
        if not is_surplus_interval(check["check"], checks)
    ]
    if records:
        title = "Is it luck? An honest forecast's count falls in these bands 95% of the time"
        yield Part(title, records, lines=luck_in_words(checks, election_count))


def unscored_lines(postmortem: Postmortem, most: int | None = None) -> list[str]:
    """Name the races that were forecast but not scored, or the first `most`, so none vanishes.

    Either the race was not between one Democrat and one Republican, or it has no result.
    """
    races = postmortem.forecast.races
    not_two_party, without_result = [], []
    for race in postmortem.unscored:
        is_target = race["unit"] == NATION or race["unit"] in races.targets[race["election"]]
        if races.office.nominees_by_race and not is_target:
            not_two_party.append(race)
        else:
            without_result.append(race)
    lines = []
    if not_two_party:
        lines.append(cannot_be_scored(race_labels(not_two_party, postmortem), most))
    if without_result:
        names = race_labels(without_result, postmortem)
        lines.append(f"Not scored, for want of a result: {listed(names, most or len(names))}.")
    return lines


def race_labels(races: Sequence[Fields], postmortem: Postmortem) -> list[str]:
    """Return each race's name, as in "PA", with its year if several elections were scored."""
    if _has_several_elections(postmortem):
        return [f"{race['unit']} {race['election']}" for race in races]
    return [race["unit"] for race in races]


def _overall_scores_part(postmortem: Postmortem) -> Part:
    """Return the post-mortem's table of scores over all races, with notes under it.

    The notes split the squared error into the national miss, which an election's races share, and
    the pattern that is left. A forecast of all votes also gets its errors on that basis.
    """
    scores = postmortem.scores
    records = [
        {"score": name, "value": _aligned_score(name, value)}
        for name, value in scores.items()
        if _is_worth_showing(name, postmortem)
    ]
    lines = []
    if scores["mse"] > 0 and postmortem.units != "nation":
        national = scores["national_mse"] / scores["mse"]
        race = postmortem.forecast.races.office.words.race
        lines += [
            f"Squared error: {national:.0%} national miss, {1 - national:.0%} {race} pattern.",
            f"Without the national miss, the RMSE would be {scores['pattern_mse'] ** 0.5:.2f}.",
        ]
    if postmortem.as_published:
        figures = [f"{name} {value:z.3f}" for name, value in postmortem.as_published.items()]
        lines.append(f"As published, on all votes: {', '.join(figures)}.")
    title = "Scores, pooled over the elections" if _has_several_elections(postmortem) else "Scores"
    return Part(title, records, lines=lines)


def _is_worth_showing(score: str, postmortem: Postmortem) -> bool:
    """Return whether a score gets a row in the post-mortem's table, which is kept short.

    It gets none if it is only a count, or would repeat another row, as `mean_rmse` does with one
    election. A missing score keeps its row only if it is one that readers look for.
    """
    if score in ("n", "n_share", "n_win_prob") or is_surplus_interval(score, postmortem.luck):
        return False
    if is_missing(postmortem.scores[score]):
        return score in HEADLINE
    if score == "mean_rmse":
        return _has_several_elections(postmortem)
    if score in ("national_mse", "pattern_mse"):
        return postmortem.units != "nation"
    if score == "brier_electors":
        # Where every race awards one seat, weighting by seats gives the plain Brier score.
        return bool((postmortem.forecast.races.seats > 1).any())
    return True


def _largest_errors_part(postmortem: Postmortem) -> Part:
    """Return the table of the largest errors, with a line on where the Democrat did better."""
    basis = "all votes" if postmortem.as_published else "the two-party vote"
    line = f"On {basis}, the Democrat beat the forecast in"
    if _has_several_elections(postmortem) or len(postmortem.beat_forecast) > _MOST_RACES_NAMED:
        line += f" {len(postmortem.beat_forecast)} of {postmortem.scores['n_share']}."
    else:
        line += f": {_race_names(postmortem.beat_forecast, postmortem)}"
    title = "Largest errors (forecast minus result)"
    return _race_table_part(title, postmortem.largest_errors, postmortem, [line])


def _missed_calls_part(postmortem: Postmortem) -> Part:
    """Return the wrong calls, as a table if they are few and else as a line, then any toss-ups."""
    missed = postmortem.missed
    lines = []
    if postmortem.no_call:
        lines.append(f"No call (an exact toss-up): {_race_names(postmortem.no_call, postmortem)}")
    if not missed:
        return Part(lines=["Missed: none", *lines])
    if len(missed) > _MOST_MISSES_IN_A_TABLE:
        return Part(lines=[f"Missed {len(missed)}: {_race_names(missed, postmortem)}", *lines])
    return _race_table_part(f"Missed: {len(missed)}", missed, postmortem, lines)


def _confusion_part(confusion: Mapping[str, int]) -> Part:
    """Return the two-by-two table of the party that was called against the party that won."""
    records = [
        {
            "called": party,
            "dem won": confusion[f"called_{party}_won_dem"],
            "rep won": confusion[f"called_{party}_won_rep"],
        }
        for party in ("dem", "rep")
    ]
    return Part("Calls", records)


def _seats_part(postmortem: Postmortem) -> Part:
    """Return the table of the Democrats' forecast and actual seats in each election."""
    counts = ("forecast", "no_call", "expected", "actual", "total")
    headers = {"election": "election"} | {f"electors_{count}": count for count in counts}
    seats = postmortem.forecast.races.office.words.seats
    return Part(f"Democratic {seats}", postmortem.elections, headers)


def _joint_scores_part(elections: Sequence[Fields]) -> Part:
    """Return the scores of whole maps, with a row for each score and a column for each year."""
    records = []
    for score in elections[0]:
        if score != "election" and _any_has(elections, score):
            record = {"score": score}
            for election in elections:
                record[str(election["election"])] = _aligned_score(score, election.get(score))
            records.append(record)
    return Part("From the draws", records)


def _race_table_part(
    title: str, races: Sequence[Fields], postmortem: Postmortem, lines: Sequence[str]
) -> Part:
    """Return a post-mortem's table of chosen races, such as the missed calls, above `lines`.

    Forecasts give different figures, so only the columns that have values are shown. For a forecast
    of all votes, the headings say which result is of the two-party vote.
    """
    headers = {key: header for key, header in _RACE_HEADERS.items() if _any_has(races, key)}
    if not _has_several_elections(postmortem):
        headers.pop("election", None)
    if "dem_share" in headers or "margin" in headers:
        # Beside figures of all votes, a bare "result" would be read as one of them.
        headers["actual"] = "two-party result"
        if "share" not in headers and "error" in headers:
            # The error is then of all votes, so the result that it comes from goes before it.
            races = [_with_result_as_margin(race) for race in races]
            del headers["error"]
            headers["own_actual"] = "actual margin" if "margin" in headers else "result of all"
            headers["error"] = "error"
    return Part(title, races, headers, lines)


def _with_result_as_margin(race: Fields) -> Fields:
    """Turn a race's all-vote result from 50 + margin / 2 into the margin, if one was forecast."""
    if is_missing(race.get("margin")):
        return race
    return race | {"own_actual": 2 * race["own_actual"] - 100}


def _race_names(races: Sequence[Fields], postmortem: Postmortem) -> str:
    """List the races, as in "PA, WI"."""
    return ", ".join(race_labels(races, postmortem)) or "none"


def _has_several_elections(postmortem: Postmortem) -> bool:
    return len(postmortem.elections) > 1


def _aligned_score(name: str, value: object) -> str:
    """Format a score to its usual decimals, right-aligned for a column of different scores."""
    return cell(name, value).rjust(_SCORE_WIDTH)


def _any_has(records: Sequence[Fields], key: str) -> bool:
    """Return whether any of the records has a value for the key that is not missing."""
    return any(not is_missing(record.get(key)) for record in records)
