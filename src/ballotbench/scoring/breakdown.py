"""The figures of a post-mortem: pooled, by election, by call, and for the units scored apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring.joint import joint_scores, map_scores
from ballotbench.scoring.metrics import Metric, Scores, score_columns
from ballotbench.scoring.per_race import (
    democrat_won,
    democratic_edge,
    pattern_error,
    published_error,
    published_share,
)
from ballotbench.scoring.records import Fields, to_records
from ballotbench.scoring.summary import HEADLINE, means_by, summarise

_ROUNDING = 1e-9


def pooled_scores(scored: Forecast, scores: Scores, metrics: Sequence[Metric]) -> dict[str, float]:
    """Return every score over all the rows, with the headline ones first.

    `scores` holds the score of each row, and `metrics` are the user's own. The mean squared
    error is also split into the national miss and the pattern across the races.
    """
    summary = summarise(scores)
    for metric in metrics:
        summary[metric.name] = float(metric.value(summary[metric.column]))
    errors = _without_nan(scores["bias"])
    pattern_errors = _without_nan(pattern_error(scored))
    brier = scores["brier"]
    electors = np.where(np.isnan(brier), 0, scored["electors"])
    summary |= {
        "national_mse": _mean(np.square(errors - pattern_errors)),
        "pattern_mse": _mean(np.square(pattern_errors)),
        "within_1_rmse": _mean(np.abs(errors) <= summary["rmse"] + _ROUNDING),
        "within_2_rmse": _mean(np.abs(errors) <= 2 * summary["rmse"] + _ROUNDING),
        "brier_electors": float(np.nansum(electors * brier) / (electors.sum() or np.nan)),
        "call_brier": float(1 - summary["accuracy"]),
        "n_share": len(errors),
        "n_win_prob": len(_without_nan(brier)),
    }
    return {name: summary[name] for name in HEADLINE} | summary


def election_records(
    whole: Forecast, scored: Forecast, scores: Scores, results: Array
) -> list[Fields]:
    """Return a row for each election: its main scores, the forecast's dates and its electors.

    `scored` are the rows of the `whole` forecast that have the `scores`. Electors are counted from
    the whole, since districts award some without being scored. `results` is the grid of two-party
    results, shaped (elections, units).
    """
    years, means = means_by(scores, scores["election"])
    records = to_records({"election": years} | {name: means[name] for name in HEADLINE})
    for record in records:
        record.update(_date_range(scored, record["election"]))
        record.update(_democratic_electors(whole.of_elections(record["election"]), results))
    return records


def _date_range(scored: Forecast, election: int) -> Fields:
    """Return the latest and the oldest date of an election's rows, if the forecast has dates.

    A post-mortem warns if the forecast was made early, or if its races are of different days.
    """
    if "date" not in scored:
        return {}
    days = pd.DatetimeIndex(scored["date"][scored["election"] == election])
    if days.isna().all():
        return {"date": np.nan, "oldest_date": np.nan}
    return {"date": f"{days.max():%Y-%m-%d}", "oldest_date": f"{days.min():%Y-%m-%d}"}


def _democratic_electors(forecast: Forecast, results: Array) -> Fields:
    """Count the Democrats' called, expected and actual electors (or seats) in one election.

    Only races with both a call and a result count. A district without figures of its own
    follows its state. `results` is the grid of two-party results, shaped (elections, units).
    """
    races, cycle = forecast.races, forecast.cycles[0]
    # The edge is positive where the Democrat is favoured, and 0 for a toss-up.
    edge = races.inherited(forecast.by_unit(democratic_edge(forecast)))
    win_prob = races.inherited(forecast.by_unit(forecast["win_prob"]))
    actual = races.inherited(results[cycle])
    electors = np.where(np.isnan(edge) | np.isnan(actual), 0, races.seats[cycle])
    # A race with a row of its own has a known winner. Any other goes to the leader of the vote.
    won = filled(forecast.by_unit(democrat_won(forecast)), (actual > 50).astype(float))
    expected = (electors * win_prob)[electors > 0].sum() if electors.any() else np.nan
    return {
        "electors_forecast": int(electors[edge > 0].sum()),
        "electors_no_call": int(electors[edge == 0].sum()),
        "electors_expected": float(expected),
        "electors_actual": int(electors[won == 1].sum()),
        "electors_total": int(electors.sum()),
    }


def scores_as_published(scored: Forecast) -> Fields:
    """Return the RMSE, MAE and bias on all votes, for a forecast that was published that way.

    The main scores convert it to the two-party vote where they can. These judge the figures as the
    publisher gave them.
    """
    errors = pd.Series(published_error(scored))
    return {
        "rmse": float(np.sqrt(np.square(errors).mean())),
        "mae": float(errors.abs().mean()),
        "bias": float(errors.mean()),
    }


def confusion_counts(scored: Forecast) -> dict[str, int]:
    """Count the races by the party that was called and the party that won."""
    # The edge is positive where the Democrat is favoured. A toss-up is 0, and is not counted.
    edge, won = democratic_edge(scored), democrat_won(scored)
    return {
        "called_dem_won_dem": int(((edge > 0) & (won == 1)).sum()),
        "called_dem_won_rep": int(((edge > 0) & (won == 0)).sum()),
        "called_rep_won_dem": int(((edge < 0) & (won == 1)).sum()),
        "called_rep_won_rep": int(((edge < 0) & (won == 0)).sum()),
    }


def pit_histogram(scores: Scores) -> list[int]:
    """Count the results in each tenth of their forecast distribution; empty without one."""
    percentiles = _without_nan(scores["pit"])
    if len(percentiles) == 0:
        return []
    counts, _ = np.histogram(percentiles, bins=10, range=(0, 1))
    return list(counts.tolist())


def joint_record(forecast: Forecast) -> Fields:
    """Return the scores of one election's simulated maps, which judge how races move together.

    The count of electors is scored too, but only if every elector's race has both draws and a
    result, since a partial count cannot be held against the real one.
    """
    (election,) = forecast.elections
    is_drawn = np.isin(forecast["unit"], forecast.joint[election].units)
    electors_covered = forecast["electors"][is_drawn & ~np.isnan(forecast["actual"])].sum()
    all_electors = forecast.races.seats[forecast.cycles[0]].sum()
    if all_electors > 0 and electors_covered == all_electors:
        return to_records(joint_scores(forecast).reset_index())[0]
    return {"election": election, **map_scores(forecast, election)}


def scores_of_other_units(whole: Forecast, units: str) -> dict[str, Fields]:
    """Return the headline scores of the districts and of the nation, where `units` omits them.

    They are made of the same votes as the states, so they are reported apart and not pooled with
    those. A group that has no forecast with a result is left out.
    """
    in_main_scores = whole.races.group(units)
    scores_by_group = {}
    for group in ("districts", "nation"):
        rows = whole.of_units(group)
        is_forecast = ~np.isnan(filled(democratic_edge(rows), published_share(rows)))
        can_be_scored = is_forecast & ~np.isnan(rows["actual"])
        if can_be_scored.any() and not in_main_scores[rows.units].any():
            summary = summarise(score_columns(rows))
            scores_by_group[group] = {name: summary[name] for name in HEADLINE}
    return scores_by_group


def _without_nan(values: Array) -> Array:
    return np.asarray(values[~np.isnan(values)])


def _mean(values: Array) -> float:
    """Return the mean, or NaN without NumPy's warning if there are no values."""
    return float(values.mean()) if len(values) else np.nan
