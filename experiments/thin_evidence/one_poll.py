"""Every office and every shipped model that reads polls, given one poll and no other.

Prints a Markdown table. Give a first and a last year, as in `1984 2012`, to study only those.
"""

import sys

import numpy as np
import pandas as pd

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.backtesting.model_parts import all_features
from ballotbench.features.panel import Panel
from ballotbench.features.polling import GENERIC_BALLOT, POLLS
from ballotbench.forecasts.seats import seats_won, simulate
from ballotbench.runs.configs.build import build_model
from ballotbench.runs.configs.composer import Composer

ELECTIONS = {
    "president": range(1972, 2025, 4),
    "senate": range(1998, 2025, 2),
    "governor": range(1998, 2025, 2),
}
ORDINARY_SAMPLE, TINY_SAMPLE = 600, 10
SAFE_STATE, TINY_POLL = "Safe state", "Tiny poll"
DRAWS = 4_000
COVERAGE_BOUNDS, LEAST_HELD = (0.72, 0.92), 0.70


def models_that_read_polls(data):
    """The shipped models by name. Where the generic ballot is the national poll, it counts."""
    polls = {POLLS, GENERIC_BALLOT} if data.races.office.uses_generic_ballot else {POLLS}
    models = {}
    for config in Composer().expand(["model=glob(*)"], sweep=True).configs:
        model = build_model(config.values["model"])
        if any(feature.needs in polls for feature in all_features(model, data)):
            models[config.model] = model
    return models


def polls_to_try(features, races):
    """Four synthetic polls of one election, each as its setting, unit, expected share and size."""
    polled = features[(features["polled"] == 1) & races.group("states")]
    safest = polled["lean"].idxmax(), polled["lean"].idxmin()
    closest = polled["lean"].abs().idxmin()
    return [
        *((SAFE_STATE, unit, polled.loc[unit, "poll"], ORDINARY_SAMPLE) for unit in safest),
        (TINY_POLL, "US", features.loc["US", "national_poll"], TINY_SAMPLE),
        (TINY_POLL, closest, polled.loc[closest, "poll"], TINY_SAMPLE),
    ]


def with_one_poll(data, year, day, unit, share, sample_size):
    """The data with this poll in place of all the election's polling, the generic ballot too."""
    names = ("poll_averages", "poll_pools", "generic_ballot")
    tables = {name: data[name][data[name]["election"] != year] for name in names}
    poll = {"election": year, "unit": unit, "date": day, "dem": share, "rep": 100 - share}
    return data.replace(**tables, polls=pd.DataFrame([poll | {"sample_size": sample_size}]))


def scores_of(forecast, year):
    """The races inside their 80% intervals, and whether the total of seats was inside its own."""
    rows = forecast.of_units("states" if forecast.joint else "nation").table
    scores = {"races": 0, "covered": 0, "held": np.nan}
    if "lo80" in rows:
        rows = rows.dropna(subset="actual")
        covered = rows["actual"].between(rows["lo80"], rows["hi80"])
        scores |= {"races": len(rows), "covered": covered.sum()}
    total = seats_won(forecast) if forecast.joint else np.nan
    if not np.isnan(total):
        low, high = simulate(forecast, year, draws=DRAWS).interval(80)
        scores["held"] = float(low <= total <= high)
    return scores


def trials(office, years, names=None):
    """A row for each poll tried and each model that can forecast from it."""
    data = bb.load_data(office=office)
    models, whole = models_that_read_polls(data), Panel(data)
    features = whole.frame(["poll", "polled", "lean", "national_poll"])
    rows = []
    for year in years:
        held = whole.voting[whole.years == year][0]
        of_year = features.loc[year].assign(polled=features.loc[year, "polled"].where(held, 0))
        random = np.random.default_rng(year)
        for setting, unit, expected, size in polls_to_try(of_year, data.races):
            # Each party keeps one respondent, since a poll with none is refused.
            share = 100 * np.clip(random.binomial(size, expected / 100), 1, size - 1) / size
            thinned = with_one_poll(data, year, whole.days[year], unit, share, size)
            backtester = Backtester(Panel(thinned), "forward", [year], live=True)
            for name in names or models:
                try:
                    forecast = backtester.run(models[name]).forecast
                except bb.UserError:
                    continue
                labels = {"office": office, "setting": setting, "model": name, "election": year}
                rows.append(labels | scores_of(forecast, year))
    return pd.DataFrame(rows)


def cell(rows):
    """Coverage, the fraction of totals held, and the trials. A figure out of bounds is bold."""
    coverage = held = "-"
    if rows["races"].sum():
        fraction = rows["covered"].sum() / rows["races"].sum()
        is_within = COVERAGE_BOUNDS[0] <= fraction <= COVERAGE_BOUNDS[1]
        coverage = f"{fraction:.2f}" if is_within else f"**{fraction:.2f}**"
    if rows["held"].notna().any():
        fraction = rows["held"].mean()
        held = f"{fraction:.2f}" if fraction >= LEAST_HELD else f"**{fraction:.2f}**"
    return f"{coverage} / {held} ({len(rows)})"


def print_table(rows):
    columns = [(office, setting) for office in ELECTIONS for setting in (SAFE_STATE, TINY_POLL)]
    headers = [f"{office.title()}: {setting.lower()}" for office, setting in columns]
    print(f"| Model | {' | '.join(headers)} |\n{'|---' * (len(columns) + 1)}|")
    for name, of_model in rows.groupby("model"):
        cells = {key: cell(group) for key, group in of_model.groupby(["office", "setting"])}
        print(f"| `{name}` | {' | '.join(cells.get(key, '') for key in columns)} |")


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:] or (0, 9999))
    by_office = [
        trials(office, [year for year in years if first <= year <= last])
        for office, years in ELECTIONS.items()
    ]
    print_table(pd.concat(by_office))
