"""Describe a comparison of two entries, which its tables call A and B."""

from dataclasses import replace
from math import isnan

from ballotbench.core.states import NATION
from ballotbench.core.text import cell
from ballotbench.leaderboard.board import describe_setting, describe_targets
from ballotbench.leaderboard.comparison import Comparison
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.grouped_comparison import GroupedComparison, figures_of
from ballotbench.render.tables.board_columns import p_value_text
from ballotbench.render.tables.table import Column, Record, Table, TableRow

_STATES_SHOWN = 10
_PAIR_ALONE = "This tests one pair. A leaderboard tests many at once, so it is stricter."
_GROUP_ALONE = "A p-value is of one group alone. The verdict allows for the number of groups."


def election_records(comparison: Comparison) -> list[Record]:
    """Return the scores in each election, and then in `all`, with the interval of the difference.

    A figure's key starts with the metric, as in `rmse_a`, which also decides its printed digits.
    """
    overall = {
        "a": comparison.a_score,
        "b": comparison.b_score,
        "difference": comparison.difference,
        "low": comparison.low,
        "high": comparison.high,
        "n": comparison.n,
    }
    records: list[Record] = []
    for election, scores in [*comparison.by_election.to_dict("index").items(), ("all", overall)]:
        figures = {f"{comparison.metric}_{key}": scores[key] for key in scores if key != "n"}
        records.append({"election": str(election), **figures, "n": scores["n"]})
    return records


def comparison_table(comparison: Comparison) -> Table:
    """Describe the two entries' scores by election. The notes leave the verdict to the caller."""
    columns = [
        Column("election", "election", left_aligned=True),
        *_score_columns(comparison.metric),
        Column(f"{comparison.metric}_difference", "A worse by"),
        Column("n", "n"),
    ]
    *yearly_rows, overall_row = map(TableRow, election_records(comparison))
    notes = list(comparison.notes)
    if interval := _interval_sentence(comparison):
        notes = [interval, _PAIR_ALONE, *notes]
        overall_row = replace(overall_row, remarks=[interval])
    # With one election, the row for all of them would only repeat it.
    rows = [*yearly_rows, overall_row] if len(yearly_rows) > 1 else yearly_rows
    return Table(columns, rows, caption=comparison.caption, rules=[len(yearly_rows)], notes=notes)


def group_records(grouped: GroupedComparison) -> list[Record]:
    """Return the scores and the test in each group, and then in `all`.

    A figure's key starts with the metric, as in `election_records`.
    """
    whole = grouped.whole
    overall = {"group": "all", **figures_of(whole), "winner": whole.winner}
    keys = {
        "a_score": "a",
        "b_score": "b",
        "difference": "difference",
        "low": "low",
        "high": "high",
    }
    return [
        {f"{whole.metric}_{keys[key]}" if key in keys else key: record[key] for key in record}
        for record in [*grouped.records(), overall]
    ]


def groups_table(grouped: GroupedComparison) -> Table:
    """Describe the two entries' scores and their test by group. The verdict is the caller's."""
    whole = grouped.whole
    metric = whole.metric
    columns = [
        Column("group", grouped.grouping.name, left_aligned=True),
        Column("n", "n"),
        Column("elections", "years"),
        *_score_columns(metric),
        Column(f"{metric}_difference", "A worse\nby"),
        Column("interval", "95% interval"),
        Column("p_value", "p-value", p_value_text),
    ]
    rows = []
    for record in group_records(grouped):
        low, high = (cell(metric, record[f"{metric}_{end}"]) for end in ("low", "high"))
        rows.append(TableRow({**record, "interval": f"{low} to {high}" if low else ""}))
    caption = list(whole.caption)
    caption[-1] = f"{caption[-1]} {grouped.grouping.meaning}".rstrip()
    notes = list(whole.notes) if isnan(whole.p_value) else [_GROUP_ALONE, *whole.notes]
    return Table(columns, rows, caption=caption, rules=[len(grouped.groups)], notes=notes)


def states_table(comparison: Comparison) -> Table | None:
    """Describe the states that contribute most to the difference, from A's best to B's best.

    There is no such table for a pair that is level, untested or compared on the nation.
    """
    states = comparison.by_unit[comparison.by_unit["contribution"].abs() > 0]
    if states.empty or NATION in states.index or comparison.untested:
        return None
    largest = states.iloc[states["contribution"].abs().argsort()[-_STATES_SHOWN:]]
    metric = comparison.metric
    rows = []
    for state, scores in largest.sort_values("contribution").iterrows():
        values = {
            "state": state,
            f"{metric}_a": scores["a"],
            f"{metric}_b": scores["b"],
            "better": "A" if scores["contribution"] < 0 else "B",
            "contribution": scores["contribution"],
        }
        rows.append(TableRow(values))
    has_districts = any(forecast.races.office.has_districts for forecast in comparison.forecasts)
    place = "district" if has_districts else "state"
    columns = [
        Column("state", place, left_aligned=True),
        *_score_columns(metric),
        Column("better", "better", left_aligned=True),
        Column("contribution", "adds to the gap", "{:+.4f}".format),
    ]
    return Table(columns, rows, caption=[f"The {place}s that move the difference most"])


def describe_pair(comparison: Comparison, a: Entry, b: Entry, units: str, swing: bool) -> list[str]:
    """Return the lines that say which entries A and B are, and on which races they are scored."""
    elections = list(comparison.by_election.index)
    return [
        f"A: {comparison.a} ({_describe_entry(a)})",
        f"B: {comparison.b} ({_describe_entry(b)})",
        f"On {describe_targets(comparison.n, a.races, elections, units, swing=swing)}.",
    ]


def _score_columns(metric: str) -> list[Column]:
    """Return the columns that hold A's and B's values of this metric."""
    return [Column(f"{metric}_a", f"A {metric}"), Column(f"{metric}_b", f"B {metric}")]


def _describe_entry(entry: Entry) -> str:
    """Say how an entry was made, as in "forward, 1 day before the election, run 3fa85f64"."""
    source = "published" if entry.verified else "unverified"
    phrases = [describe_setting(entry.validation, entry.horizon, source=source)]
    if entry.id:
        phrases.append(f"run {entry.short_id}")
    if entry.outdated:
        phrases.append("outdated")
    return ", ".join(phrases)


def _interval_sentence(comparison: Comparison) -> str:
    """State the interval and the p-value of the difference; empty if there was no test."""
    if isnan(comparison.low):
        return ""
    low = cell(comparison.metric, comparison.low)
    high = cell(comparison.metric, comparison.high)
    p_value = f"= {comparison.p_value:.3f}" if comparison.p_value >= 0.001 else "< 0.001"
    return f"The 95% interval of the difference is {low} to {high} (p {p_value})."
