"""Score the published forecasts, and reproduce four published post-mortems.

Needs the source files (`ballotbench data fetch`). Run: python experiments/published/run.py
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

import ballotbench as bb
from ballotbench.cli.output import echo, print_table
from ballotbench.core.states import STATES
from ballotbench.readers.cells.units import parse_unit
from ballotbench.sources.catalog import source


def file(name):
    return source(f"forecasts/{name}")


def units(records):
    return " ".join(row["unit"] for row in records)


def covered(found):
    checks = [row for row in found.luck if row["check"] in ("coverage_80", "coverage_95")]
    return "".join(f"{row['hits']} at {row['check'][-2:]}%" for row in checks)


def professionals(horizon):
    """A row for each publisher and election."""
    rows = []
    for publisher, forecast in bb.published(horizon).items():
        for year in forecast.elections:
            found = bb.score(forecast, elections=year)
            scores = {name: found.scores[name] for name in ("rmse", "bias", "brier")}
            rows.append({"year": year, "forecast": publisher, **scores, "covered": covered(found)})
    return sorted(rows, key=lambda row: (row["year"], row["brier"]))


def count_of_8_november():
    """Each state's count at noon UTC on 8 November 2020, in per cent to one decimal."""
    log = pd.read_csv(source("forecasts/nyt_2020_count_snapshots.csv"))
    log = log[log["timestamp"] <= "2020-11-08 12:00"].sort_values("timestamp")
    last = log.groupby(log["state"].str.replace(r" \(.*", "", regex=True)).last()
    ahead = last["leading_candidate_name"] == "Biden"
    first, second = last["leading_candidate_votes"], last["trailing_candidate_votes"]
    votes = pd.DataFrame({"dem": first.where(ahead, second), "rep": second.where(ahead, first)})
    return (100 * votes.div(last["total_votes_count"], axis=0)).round(1)


def fivethirtyeight_2020():
    toplines, figures = file("fte_2020_state_toplines.csv"), {}
    for results, outcomes in (("early count", count_of_8_november()), ("certified", None)):
        final = bb.score(toplines, results=outcomes)
        month = bb.score(toplines, results=outcomes, date="2020-10-04")
        low, high = final.luck[1]["rate_interval"]
        figures |= {
            f"{results}: covered": covered(final),
            f"{results}: interval for the coverage": f"{low:.1%} to {high:.1%}",
            f"{results}: covered on 4 October": covered(month),
            f"{results}: MAE on all votes": f"{final.as_published['mae']:.3f}",
            f"{results}: missed": units(final.missed),
            f"{results}: Biden beat the forecast in": units(final.beat_forecast),
        }
    return figures


def polls_only_2020():
    options = {"share": "prediction", "party": "rep"}
    forecast = file("blog_2020_polls_prediction.csv")
    # The post-mortem was written before the count was over.
    early_count = file("blog_2020_polls_results_used.csv")
    found = bb.score(forecast, results=early_count, results_keep_incomplete=True, **options)
    scores = found.scores
    return {
        "Biden's electors": str(found.elections[0]["electors_forecast"]),
        "missed": units(found.missed),
        "0/1 Brier": f"{scores['call_brier']:.4f}",
        "root sum of squares": f"{np.sqrt(scores['mse'] * scores['n']):.1f}",
        "RMSE": f"{scores['rmse']:.2f}",
        "RMSE, certified": f"{bb.score(forecast, **options).scores['rmse']:.2f}",
    } | polls_only_fit()


def polls_only_fit():
    """That model's line, on its own inputs: the last polled month, with November in October."""
    polls = pd.read_csv(source("polls/avg_state_1972_2016.csv"), parse_dates=["poll_date"])
    polls["month"] = polls["poll_date"].dt.month.clip(upper=10)
    polls = polls[polls["poll_date"].dt.year == polls["year"]]
    polls = polls[polls["month"] == polls.groupby(["year", "state"])["month"].transform("max")]
    means = polls.pivot_table("avg_poll", ["year", "state"], "party")
    poll = (100 * means["republican"] / means.sum(axis=1, skipna=False)).rename("poll").dropna()
    rows = pd.read_csv(source("forecasts/blog_2020_polls_train_results.csv"))
    rows = rows.join(poll, on=["year", "state"], how="inner")
    rows = rows[(rows["year"] >= 1976) & rows["state"].map(parse_unit).isin(STATES)]
    x, y = rows[["poll"]], rows["R_pv2p"]
    line = LinearRegression().fit(x, y)
    figures = {
        "fit": f"R = {line.intercept_:.3f} + {line.coef_[0]:.3f} x poll",
        "state-years": str(len(rows)),
    }
    keys = rows[["year", "state"]]
    outcomes = keys.assign(actual=100 - y)
    schemes = {"row": (LeaveOneOut(), None), "election": (LeaveOneGroupOut(), rows["year"])}
    for name, (folds, groups) in schemes.items():
        held_out = cross_val_predict(line, x, y, cv=folds, groups=groups)
        found = bb.score(keys.assign(rep_share=held_out), results=outcomes)
        figures[f"RMSE, one {name} left out"] = f"{found.scores['rmse']:.3f}"
    return figures


def elastic_net_2024():
    forecast = file("blog_2024_enet_prediction.csv")
    outcomes = file("blog_2024_enet_results_used.csv")
    found, misread = (
        bb.score(
            forecast,
            results=outcomes,
            results_keep_incomplete=True,
            units="all",
            election=2024,
            **options,
        )
        for options in ({}, {"win_prob": "d_pv", "ignore": ["d_2pv_final", "r_pv"]})
    )
    return {
        "units": str(found.scores["n"]),
        **{name: f"{found.scores[name.lower()]:.3f}" for name in ("bias", "MAE", "MSE")},
        "accuracy": f"{found.scores['accuracy']:.2%}",
        "missed": units(found.missed),
        "Brier, with the share misread as a probability": f"{misread.scores['brier']:.3f}",
    }


def polls_and_markets_2020():
    found = bb.score(file("blog_2020_markets_prediction.csv"), election=2020)
    return {
        "Biden's electors": str(found.elections[0]["electors_forecast"]),
        "RMSE, certified": f"{found.scores['rmse']:.2f}",
    }


POSTMORTEMS = {
    "FiveThirtyEight, 2020": fivethirtyeight_2020,
    "A polls-only OLS, 2020": polls_only_2020,
    "An elastic net, 2024": elastic_net_2024,
    "Polls plus markets, 2020": polls_and_markets_2020,
}

if __name__ == "__main__":
    for title, horizon in (("Final forecasts", 1), ("30 days before", 30)):
        echo(f"\n{title}")
        print_table(professionals(horizon))
    for title, reproduce in POSTMORTEMS.items():
        echo(f"\n{title}")
        print_table([{"figure": name, "value": value} for name, value in reproduce().items()])
