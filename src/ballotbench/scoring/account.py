"""A post-mortem as tables and sentences, which the terminal prints and the page shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ballotbench.core.text import cell, is_missing
from ballotbench.scoring.postmortem import Fields, Postmortem
from ballotbench.scoring.summary import HEADLINE
from ballotbench.scoring.wording import race_word

_MISSES_TABULATED = 15
_COUNTS = ("n", "n_share", "n_win_prob")
_OF_STATES = ("national_mse", "pattern_mse")
_TITLES = {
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


def account(found: Postmortem) -> Iterator[Part]:
    """All that follows the post-mortem's `scope` and `notes`."""
    several = len(found.elections) > 1
    races = found.forecast.races
    outside = [
        row
        for row in found.unscored
        if not (races.national or row["unit"] in races.targets[row["election"]])
    ]
    for reason, rows in (
        ("as it was not one Democrat against one Republican", outside),
        ("for want of a result", [row for row in found.unscored if row not in outside]),
    ):
        if rows:
            yield Part(lines=[_list(f"Not scored, {reason}", rows, several)])
    yield _scores(found, several)
    if _has(found.scores["rmse"]):
        yield _errors(found, several)
    if _has(found.scores["accuracy"]) or found.no_call:
        yield from _calls(found, several)
    yield from luck_parts(found.luck)
    if found.reliability:
        yield Part("Reliability", found.reliability)
    if found.pit:
        counts = " ".join(map(str, found.pit))
        yield Part(lines=[f"Results in each tenth of the forecast (PIT): {counts}"])
    if found.joint:
        yield _joint(found.joint)
    if several:
        yield scores_part("By election", found.elections, "election")
    if apart := [{"units": key, **row} for key, row in found.others.items()]:
        yield scores_part("Scored apart", apart, "units")


def scores_part(title: str, records: Sequence[Fields], label: str) -> Part:
    """A line of headline scores for each record."""
    keys = [key for key in (label, *HEADLINE) if any(_has(row[key]) for row in records)]
    return Part(title, records, {key: key.replace("coverage_", "cov") for key in keys})


def luck_parts(checks: Sequence[Fields]) -> Iterator[Part]:
    records = [
        {
            "check": row["check"],
            "right": f"{row['hits']} of {row['trials']}",
            "95% interval": "{:.1%} to {:.1%}".format(*row["rate_interval"]),
            "expected": row["expected"],
            "independent": "{} to {}".format(*row["independent_band"]),
            "correlated": "{} to {}".format(*row["correlated_band"]),
        }
        for row in checks
        if _is_shown(row["check"], checks)
    ]
    if records:
        title = "Is it luck? An honest forecast's count falls in these bands 95% of the time"
        yield Part(title, records)


def _scores(found: Postmortem, several: bool) -> Part:
    scores, lines = found.scores, []
    records = [
        {"score": key, "value": _figure(key, value)}
        for key, value in scores.items()
        if key not in _COUNTS and (key in HEADLINE or _has(value)) and _is_shown(key, found.luck)
        if key != "mean_rmse" or several
        if found.units != "nation" or key not in _OF_STATES
        if found.forecast.races.national or key != "brier_electors"
    ]
    if scores["mse"] > 0 and found.units != "nation":
        national, race = scores["national_mse"] / scores["mse"], race_word(found.forecast.races)
        lines += [
            f"Squared error: {national:.0%} national miss, {1 - national:.0%} {race} pattern.",
            f"Without the national miss, the RMSE would be {scores['pattern_mse'] ** 0.5:.2f}.",
        ]
    if found.as_published:
        figures = ", ".join(f"{key} {value:z.3f}" for key, value in found.as_published.items())
        lines.append(f"As published, on all votes: {figures}.")
    return Part("Scores, pooled over the elections" if several else "Scores", records, lines=lines)


def _errors(found: Postmortem, several: bool) -> Part:
    beat = f"On {'all votes' if found.as_published else 'the two-party vote'}, the Democrat beat"
    line = (
        f"{beat} the forecast in {len(found.beat_forecast)} of {found.scores['n_share']}."
        if several
        else _list(f"{beat} the forecast in", found.beat_forecast, several)
    )
    return _rows("Largest errors (forecast minus result)", found.largest_errors, several, [line])


def _calls(found: Postmortem, several: bool) -> Iterator[Part]:
    missed = found.missed
    lines = [_list("No call (an exact toss-up)", found.no_call, several)] * bool(found.no_call)
    if 0 < len(missed) <= _MISSES_TABULATED:
        yield _rows(f"Missed: {len(missed)}", missed, several, lines)
    else:
        yield Part(lines=[_list(f"Missed {len(missed) or ''}".strip(), missed, several), *lines])
    sides = ("dem", "rep")
    confusion = [
        {"called": called}
        | {f"{side} won": found.confusion[f"called_{called}_won_{side}"] for side in sides}
        for called in sides
    ]
    yield Part("Calls", confusion)
    if found.units != "nation":
        keys = ("forecast", "no_call", "expected", "actual", "total")
        headers = {"election": "election"} | {f"electors_{key}": key for key in keys}
        yield Part(
            f"Democratic {found.forecast.races.office.words.seats}", found.elections, headers
        )


def _joint(elections: Sequence[Fields]) -> Part:
    records = [
        {"score": key} | {str(row["election"]): _figure(key, row.get(key)) for row in elections}
        for key in elections[0]
        if key != "election" and any(_has(row.get(key)) for row in elections)
    ]
    return Part("From the draws", records)


def _rows(title: str, records: Sequence[Fields], several: bool, lines: Sequence[str]) -> Part:
    headers = {
        key: header
        for key, header in _TITLES.items()
        if any(_has(row.get(key)) for row in records) and (several or key != "election")
    }
    if headers.keys() & {"dem_share", "margin"}:
        # Beside figures of all votes, a bare "result" would be read as one of them.
        headers["actual"] = "two-party result"
        if "share" not in headers and "error" in headers:
            records = [row | _result_of_all_votes(row) for row in records]
            headers["own_actual"] = "actual margin" if "margin" in headers else "result of all"
            headers["error"] = headers.pop("error")
    return Part(title, records, headers, lines)


def _result_of_all_votes(row: Fields) -> Fields:
    """As a margin where the forecast is one."""
    return {"own_actual": 2 * row["own_actual"] - 100} if _has(row.get("margin")) else {}


def _list(title: str, records: Sequence[Fields], several: bool) -> str:
    names = [f"{row['unit']} {row['election']}" if several else row["unit"] for row in records]
    return f"{title}: {', '.join(names) or 'none'}"


def _is_shown(score: str, checks: Sequence[Fields]) -> bool:
    """Quantiles can make dozens of intervals, of which the text shows the usual ones."""
    level = score.rpartition("_")[2]
    return len(checks) <= 5 or not level[0].isdigit() or level in ("50", "80", "95")


def _figure(score: str, value: object) -> str:
    return cell(score, value).rjust(8)


def _has(value: object) -> bool:
    return not is_missing(value)
