"""Past campaigns with most of their polls taken away, one election at a time.

Prints a Markdown table.
"""

import numpy as np
import pandas as pd

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.core.calendar import election_day
from ballotbench.features.panel import Panel
from ballotbench.models import Blend, PollAverage, StateSpace

MODELS = {"state_space": StateSpace(), "blend": Blend(), "poll_average": PollAverage()}
YEARS = range(1984, 2025, 4)
SAMPLE = 600


def keeping(data, year, wanted):
    tables = {name: data[name] for name in ("poll_averages", "poll_pools")}
    return data.replace(**{k: t[(t["election"] != year) | wanted(t)] for k, t in tables.items()})


def without_polls(data, year):
    return keeping(data, year, lambda rows: False)


def one_national_poll(data, year):
    """A synthetic poll: the last national average, plus the sampling error of its size."""
    last = data["poll_averages"].query("election == @year and unit == 'US'").tail(1)
    dem = last["dem"] + np.random.default_rng(year).normal(0, 50 / np.sqrt(SAMPLE))
    poll = last.assign(dem=dem, rep=100 - dem, sample_size=SAMPLE)
    return without_polls(data, year).replace(polls=poll)


def six_months_old(data, year):
    cut = pd.Timestamp(election_day(year)) - pd.Timedelta(days=182)
    return keeping(data, year, lambda rows: rows["date"] <= cut)


def one_state(state):
    return lambda data, year: keeping(data, year, lambda rows: rows["unit"] == state)


SETTINGS = {
    "All polls": [lambda data, year: data],
    "One state's": [one_state(state) for state in ("PA", "CA", "TX")],
    "One national poll": [one_national_poll],
    "Six months old": [six_months_old],
    "None": [without_polls],
}


def study(setting):
    """For each model, the cases that it can forecast and its mean scores on them."""
    rows, data = [], bb.load_data()
    for thinned, year in ((thin(data, y), y) for thin in SETTINGS[setting] for y in YEARS):
        # As in a live forecast, since a backtest leaves out an election with no state poll.
        backtester = Backtester(Panel(thinned), "forward", [year], live=True)
        for name, model in MODELS.items():
            try:
                run = backtester.run(model)
            except bb.UserError:
                continue
            nation = run.metrics_of("nation")["coverage_80"]
            rows.append((name, run.metrics["coverage_80"], nation, run.metrics["crps"]))
    scores = pd.DataFrame(rows, columns=["model", "states", "nation", "crps"])
    return scores.groupby("model", sort=False).mean().assign(cases=scores["model"].value_counts())


if __name__ == "__main__":
    print(
        "| Polls kept | Model | Cases | 80% coverage: states | Nation | CRPS |\n" + "|---" * 6 + "|"
    )
    for setting in SETTINGS:
        for row in study(setting).itertuples():
            figures = f"{row.states:.2f} | {row.nation:.2f} | {row.crps:.2f}"
            print(f"| {setting} | `{row.Index}` | {row.cases} | {figures} |")
