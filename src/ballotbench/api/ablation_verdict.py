"""The tests of an ablation, and what they show in words.

The one claim that is tested is that a feature helps. A model pays a little for estimating the
slope of pure noise, and pays it in nearly every election, so a test in both directions would call
noise significant far too often.
"""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.api.entries import entries_from_python
from ballotbench.backtesting.result import Backtest
from ballotbench.core.arrays import Array
from ballotbench.core.text import counted, listed
from ballotbench.leaderboard.comparison import compare
from ballotbench.leaderboard.paired import ALPHA
from ballotbench.scoring.metrics import Metric

_MOST_LISTED = 10


def paired_figures(reduced: Backtest, whole: Backtest, metric: Metric) -> dict[str, Any]:
    """Compare the model without a feature with the whole model, by the paired test over elections.

    The p-value is that of `compare` where the score got worse, and 1 where it did not.
    """
    entries, _ = entries_from_python([("The model", reduced), ("the whole model", whole)])
    comparison = compare(entries[0], entries[1], metric, units=whole.units)
    p_value = comparison.p_value
    if comparison.difference <= 0 and not np.isnan(p_value):
        p_value = 1.0
    return {
        "metric": metric.name,
        "whole_score": comparison.b_score,
        "score": comparison.a_score,
        "change": comparison.difference,
        "low": comparison.low,
        "high": comparison.high,
        "p_value": p_value,
        "elections": len(comparison.by_election),
        "n": comparison.n,
    }


def holm(p_values: Array) -> Array:
    """Adjust p-values so that the chance of any false claim among them is at most the level.

    Holm's method multiplies the smallest of m by m, the next by m - 1, and so on, and lets none
    fall below the one before. It holds however the tests depend on each other.
    """
    order = np.argsort(p_values)
    multiplied = p_values[order] * np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return adjusted


def with_adjusted_p(table: pd.DataFrame) -> pd.DataFrame:
    """Add `p_adjusted`, which allows for all the table's tests, and `significant`."""
    is_test = _is_test(table)
    adjusted = table["p_value"].copy()
    adjusted[is_test] = holm(table.loc[is_test, "p_value"].to_numpy())
    return table.assign(p_adjusted=adjusted, significant=adjusted < ALPHA)


def has_no_effect(table: pd.DataFrame) -> pd.Series:
    """Return a mask of the rows whose score is the whole model's in every election."""
    return (table["change"] == 0) & (table["low"] == 0) & (table["high"] == 0)


def _is_test(table: pd.DataFrame) -> pd.Series:
    """A feature with no effect could never be significant, so it costs the others nothing."""
    return table["p_value"].notna() & ~has_no_effect(table)


def verdict_of(table: pd.DataFrame) -> str:
    """Say which features are shown to help, and which only seem to when taken alone."""
    if table["p_value"].isna().all():
        return "Nothing is tested: a test needs the scores of two elections or more."
    helping = _rows_in_words(table, table["significant"])
    sentences = ["None is shown to help."]
    if helping:
        sentences = [f"Shown to help in the typical election: {helping}."]
    if alone := _rows_in_words(table, (table["p_value"] < ALPHA) & ~table["significant"]):
        tests = counted(int(_is_test(table).sum()), "test")
        sentences.append(f"Significant alone, but not among {tests}: {alone}.")
    return " ".join(sentences)


def _rows_in_words(table: pd.DataFrame, chosen: pd.Series) -> str:
    """Name some rows, as in "poll and economy (senate at 60 and 120 days)"."""
    phrases = []
    for name, rows in table[chosen].groupby("without", sort=False):
        if len(rows) == (table["without"] == name).sum():
            phrases.append(str(name))
            continue
        places = []
        for office, horizons in rows.groupby("office", sort=False)["horizon"]:
            words = [str(office)] if table["office"].nunique() > 1 else []
            if table["horizon"].nunique() > 1:
                unit = "day" if horizons.tolist() == [1] else "days"
                words.append(f"at {listed(horizons.astype(str).tolist(), _MOST_LISTED)} {unit}")
            places.append(" ".join(words))
        phrases.append(f"{name} ({'; '.join(places)})")
    return listed(phrases, _MOST_LISTED)


def caveats_of(table: pd.DataFrame) -> list[str]:
    """Say what could not be run, what the model ignores, and what was not wholly taken away."""
    failed = table.dropna(subset="problem").drop_duplicates(["without", "problem"])
    caveats = [
        f"The model fails without {name}. {problem}"
        for name, problem in zip(failed["without"], failed["problem"], strict=True)
    ]
    if ignored := _rows_in_words(table, has_no_effect(table)):
        caveats.append(f"No effect on the score in any election: {ignored}.")
    if partly := table.loc[table["still_through"] != "", "without"].unique().tolist():
        caveats.append(
            f"Other features still carry some of {listed(partly)}, "
            "so such a row shows only what it adds to those."
        )
    functions = [name for names in table["own_functions"] for name in names.split(", ") if name]
    if functions:
        names = listed(list(dict.fromkeys(functions)))
        caveats.append(
            f"Your own {names} is not recomputed when another feature is left out, "
            "so it keeps whatever it took from that feature's data."
        )
    return caveats
