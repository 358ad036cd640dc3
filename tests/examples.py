"""What each command in the manual must print and write.

A figure is worked out here from the certified votes where it can be, and else comes from Python.
"""

import json
import re
import runpy
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from pages import page_data
from support import backtest, model_of

import ballotbench as bb
from ballotbench.data.bundle import DATA_DIR
from ballotbench.models import Blend, Fundamentals, PollAverage, StateSpace
from ballotbench.runs.store.store import Store

VOTES = pd.read_csv(DATA_DIR / "results.csv", index_col=["election", "unit"])
ACTUAL = (100 * VOTES["dem"] / (VOTES["dem"] + VOTES["rep"])).unstack().filter(regex="^..$")
ACTUAL = ACTUAL.drop(columns="US", errors="ignore")
FINAL = pd.Series({"PA": 50.2, "GA": 49.3, "VA": 53.9})
DISTRICTS = pd.Series({"TX-7": 60, "PA-7": 50.5, "OH-9": 52})


def size(errors):
    return np.sqrt(np.nanmean(np.square(errors)))


def miss(shares):
    return size(shares - ACTUAL.loc[2024, shares.index])


def rmse(*config, year=None, **setting):
    result = backtest(*config, **setting)
    return f"{result.by_election.loc[year, 'rmse'] if year else result.metrics['rmse']:.2f}"


def poll_errors(office="president"):
    """Return the poll average's forecasts of the scored races, with their errors."""
    result = bb.backtest(PollAverage(), office=office)
    rows = result.forecasts[result.forecasts["unit"].isin(result.scores["unit"])]
    return rows.assign(error=rows["share"] - rows["actual"]).dropna(subset="error")


def rmse_where(condition):
    return f"{size(poll_errors().query(condition)['error']):.2f}"


def rmse_of_offices(*offices):
    return f"{size(pd.concat(map(poll_errors, offices))['error']):.2f}"


def senate(model):
    return f"{bb.backtest(model, office='senate').metrics['rmse']:.2f}"


def house_shares():
    votes = pd.read_csv(DATA_DIR / "house/results.csv", index_col=["election", "unit"])
    return 100 * votes["dem"] / (votes["dem"] + votes["rep"])


def house_total(done):
    """The printed RMSE, from the file that the run wrote and the votes of the scored races."""
    races = pd.read_csv(DATA_DIR / "house/races.csv", index_col=["election", "unit"])
    shares = forecasts_written(done).set_index(["election", "unit"])["share"]
    errors = (shares - house_shares()[races["scored"]]).dropna()
    assert len(errors) == 1189 and size(errors) <= 3.03  # FiveThirtyEight's, on the same races
    return f"all {size(errors):.2f}"


def sklearn_without(name):
    return f"{bb.backtest(model_of('sklearn'), without=[name]).metrics['rmse']:.2f}"


def last_election():
    return f"{size(ACTUAL.diff().loc[1972:]):.2f}"


def national(name):
    rows = backtest(name).forecasts.query("unit == 'US'")
    return f"{size(rows['share'] - rows['actual']):.2f}"


def forecasts_written(done):
    return pd.read_csv(
        Path(re.search(r"forecasts.csv is in (.+)\.", done.stderr)[1], "forecasts.csv")
    )


def total_of_the_file(done, targets):
    """The printed total, from the file that the run wrote and the certified votes."""
    shares = forecasts_written(done).pivot(index="election", columns="unit", values="share")
    errors = (shares - ACTUAL)[ACTUAL.columns]
    assert errors.count().sum() == targets
    return f"all {size(errors):.2f}"


def page_holds(path, *names):
    page = page_data(path)
    assert set(names) <= {entry["name"] for entry in page["entries"]}
    return f"Wrote {path}"


def exported(done):
    assert bb.load_data("tables", bundled=False).fingerprint == bb.load_data().fingerprint
    return [f"Wrote {len(list(Path('tables').rglob('*.*')))} files"]


def shrunk(done):
    model = runpy.run_path("my_models.py")["Shrunk"](trust=0.6)
    return [f"shrunk trust=0.6 {bb.backtest(model).metrics['rmse']:.2f}", "best of 3 shrunk"]


def own_polls(done):
    shares = forecasts_written(done).set_index("unit")["share"]
    # Between the state's two polls.
    assert 100 * 47 / 96 < shares["PA"] < 50
    return [total_of_the_file(done, 51), "Your polls: 3 rows, for 2024"]


def next_election(done):
    outlook = bb.forecast_election(bb.models.StateSpace(), "mine")
    return ["as of 2028-10-09", f"Democrats win {outlook.college.win:.1%}", "3 polls of 2,500"]


def supposed(day, **settings):
    outlook = bb.forecast_election(bb.models.StateSpace(), as_of=day, **settings)
    return f"Democrats win {outlook.college.win:.1%}"


def big_miss(done):
    table = Store().find("shrunk trust=1").load()[0].forecast.of_units("states").table
    return ["Ranked by big_miss", f"{((table['share'] - table['actual']).abs() // 5).mean():.2f}"]


def as_of(done):
    # Georgia's poll comes after the date.
    assert len(done.stdout.splitlines()) == 1 + 57
    return ["2028,PA,", ",2028-10-06", "50 states not polled"]


def campaign(done):
    polls = pd.read_csv(DATA_DIR / "poll_averages.csv").query("election == 2020 and unit == 'PA'")
    dem, rep = polls[polls["date"] <= "2020-04-01"].sort_values("date").iloc[-1][["dem", "rep"]]
    last_week = next(line for line in done.stdout.splitlines() if line.startswith("2020-04-01"))
    assert last_week.split()[-6] == f"{100 * dem / (dem + rep):.2f}"
    return ["2020-03-03 245", "2020-04-01 216"]


def common_board(done):
    rows = [line.split(",")[:2] for line in done.stdout.splitlines()[1:]]
    briers = [backtest(name).by_election.loc[2008:, "brier"].mean() for _, name in rows]
    assert [rank for rank, _ in rows] == list("1234") and briers == sorted(briers)
    return ["Ranked by Brier score on 255 races"]


def example(done):
    *_, chance, score = map(str.strip, done.stdout.splitlines())
    assert float(chance) == bb.simulate(bb.backtest(PollAverage()), 2016).win
    assert np.isclose(float(score), miss(FINAL[:2]))
    return ["net is ahead of polls on rmse, but over 14 elections that may be luck"]


def charts(done):
    words = set(ElementTree.parse("charts/share_map.svg").getroot().itertext())
    shares = backtest("polls_ols").forecast.of_elections(2020).of_units("states")["share"]
    assert {f"{share:.1f}" for share in shares} <= words
    return [f"Wrote {path}" for path in Path("charts").iterdir()]


def recorded(done):
    assert np.isclose(Store().find("My forecast").metrics["rmse"], miss(FINAL))
    return ["Recorded as My forecast"]


def a_month_before(done):
    scores = json.loads(done.stdout)
    assert np.allclose([scores["bias"], scores["brier"]], [51 - ACTUAL.loc[2024, "PA"], 0.62**2])
    return ['"n": 1']


@cache
def blend_change(name):
    """How much the blend's RMSE at 60 days rises without this feature."""
    without = bb.backtest(Blend(), without=[name], horizon=60)
    return without.metrics["rmse"] - backtest("blend", horizon=60).metrics["rmse"]


def ablated_as_a_group(_):
    result = bb.backtest(model_of("sklearn"), without=["uniform_swing", "home_change"])
    return [r"\begin{table}", "past &", f"{result.metrics['brier']:.4f}"]


class Ridge(bb.Model):
    """The regression of ridge.R, written again in Python."""

    features = ("poll", "lean")

    def __init__(self, penalty=0):
        self.penalty = penalty

    def fit(self, X, y, sample_weight=None):
        self.slope_ = X["lean"] @ (y - X["poll"]) / (X["lean"] @ X["lean"] + self.penalty)
        return self

    def predict(self, X):
        return pd.DataFrame({"share": (X["poll"] + self.slope_ * X["lean"]).clip(0, 100), "sd": 3})


def states_of(forecasts):
    return forecasts.set_index("unit")["share"][ACTUAL.columns]


def shares_in(year, model):
    return states_of(bb.backtest(model, validation="forward", elections=[year]).forecasts)


def wrote(done, year, shares):
    """The run's forecasts are these shares, and it prints their RMSE."""
    written = states_of(forecasts_written(done))
    assert np.allclose(written, shares, atol=1e-3)
    return [f"{year} {size(written - ACTUAL.loc[year]):.2f}"]


def ridge_with_the_polls(done):
    mean = (shares_in(1980, Ridge(50_000)) + shares_in(1980, PollAverage())) / 2
    return wrote(done, 1980, mean)


def published_rmse():
    rows = bb.published()["FiveThirtyEight"].of_units("states").of_elections(2020)
    return f"{size(rows['share'] - rows['actual']):.2f}"


def auditor(_):
    shares = pd.read_csv("auditor/results.csv").pivot(index="election", columns="unit")["dem"]
    return [f"all {size(shares.diff()):.2f}"]


COUNT = 100 * np.array([49 / 99, 48 / 99, 52 / 98])
ALPHA_1 = "elastic_net", "model.alpha=1"


# By the start of the command, after its page. Each gives texts that the output must hold.
def share_of(name, year, unit, **setting):
    rows = backtest(name, **setting).forecasts.set_index(["election", "unit"])
    return rows.loc[(year, unit), "share"]


def explained_miss(_):
    share = share_of("state_space", 2020, "PA")
    bias = backtest("state_space").by_election.loc[2020, "bias"]
    return [
        f"The forecast was {share - ACTUAL.loc[2020, 'PA']:.1f} points too Democratic",
        f"the average state's, was {bias:.1f} too Democratic",
        f"Forecast {share:.2f}",
    ]


EXPECTED = {
    "explaining: explain model=state_space election=2020": explained_miss,
    "explaining: explain model=blend": lambda _: [
        f"Forecast {share_of('blend', 2016, 'WI'):.2f} {share_of('poll_average', 2016, 'WI'):.2f}"
    ],
    "explaining: explain model=state_space election=2024": lambda _: [
        f"to {share_of('state_space', 2024, 'PA'):.1f}%",
        "The race's own polls (11 new weekly pools)",
    ],
    "explaining: why.py": lambda _: [f"{share_of('state_space', 2020, 'PA'):.2f}", "stand_ins"],
    "data: data export": exported,
    "ablation: ablate model=sklearn": lambda _: [
        f"(whole model) {rmse('sklearn')} poll {sklearn_without('poll')}",
        "Shown to help in the typical election: poll.",
    ],
    "ablation: ablate model=sklearn --group": ablated_as_a_group,
    "ablation: ablate model=blend": lambda _: [
        f"(whole model) {rmse('blend')} {rmse('blend', horizon=60)}",
        f"{blend_change('economy'):+.2f}",
    ],
    "ablation: python block": lambda _: [f"economy 60 {blend_change('economy'):.3f}"],
    "ablation: run model=sklearn": lambda _: [f"all {sklearn_without('lean')}", "Held constant"],
    "extending: run -m model=shrunk": shrunk,
    "extending: check-model": lambda _: ["ok ignores scrambled hidden data (validation=loeo) ok"],
    "extending: run model=neighbours": lambda done: [total_of_the_file(done, 51)],
    "extending: data check": lambda _: [
        "features 6 2016-2024 2",
        "Features: ad_lead",
        "No problems",
    ],
    "extending: run model=sklearn": lambda done: [total_of_the_file(done, 3 * 51)],
    "files: data check": lambda _: [
        "features 2 2024 2 2024-10-15",
        "Features: ad_spend",
        "No problems",
    ],
    "files: score": lambda _: ["3 of 51 states", "Read 'Nevda' as 'NV'"],
    "files: data check midterm": lambda _: ["nominees 2 2026 1", "polls 1 2026 1", "No problems"],
    "files: data check wisconsin": lambda _: ["polls 1 2024 1 2024-11-01", "No problems"],
    "extending: leaderboard": big_miss,
    "forecasting: forecast approval": lambda _: [
        "Evidence: no polls.",
        supposed("2027-01-15", approval=-10, growth=2),
    ],
    "forecasting: forecast data.dir": lambda _: [
        "Given that PA goes Democratic",
        supposed(None, data="mine", given={"PA": "dem"}, shift=-2),
    ],
    "forecasting: forecast election": next_election,
    "forecasting: forecast model": as_of,
    "forecasting: campaign": campaign,
    "leaderboard: run": lambda _: [f"last_election {last_election()}", "255 races"],
    "leaderboard: leaderboard": lambda _: [
        f"1 poll_average polls {rmse('poll_average')}",
        f"3 last_election past results {last_election()}",
        f"polls_markets polls, markets {rmse('polls_markets')}",
        "Fewer races: polls_markets 2008-2024",
    ],
    "leaderboard: leaderboard --common": common_board,
    "leaderboard: leaderboard --metric pattern": lambda _: [
        f"past results {ACTUAL.diff().loc[1972:].var(axis=1, ddof=0).mean() ** 0.5:.2f}"
    ],
    "leaderboard: run model=polls_ols": lambda _: ["since_2008: leave-one-election-out"],
    "leaderboard: compare polls_markets since": lambda _: ["polls_markets is ahead of since_2008"],
    "leaderboard: rerun": lambda _: ["Every run is up to date."],
    "leaderboard: run model=national_polls": lambda _: [f"all {national('national_polls')}"],
    "leaderboard: leaderboard --units": lambda _: [
        f"{name} polls {national(name)}" for name in ("national_polls", "poll_average")
    ],
    "leaderboard: compare polls_markets": lambda _: [
        f"2012 {rmse('polls_markets', year=2012)} {rmse('poll_average', year=2012)}",
        "over 5 elections that may be luck",
    ],
    "leaderboard: leaderboard --published": lambda _: ["FiveThirtyEight", "The Economist"],
    "leaderboard: compare polls_markets Five": lambda _: [
        f"2020 {rmse('polls_markets', year=2020)} {published_rmse()}"
    ],
    "other-languages: run model=command": lambda done: wrote(done, 2024, shares_in(2024, Ridge())),
    "other-languages: run -m": lambda _: [
        f"PENALTY={penalty} elections=2024 {miss(shares_in(2024, Ridge(penalty))):.2f}"
        for penalty in (0, 50_000)
    ],
    "other-languages: run model=ensemble": ridge_with_the_polls,
    "house: run": lambda done: [house_total(done), "of the 1,189 had a poll"],
    "house: leaderboard": lambda _: ["1,189 races", "state_space"],
    "house: forecast office=house election=2022": lambda _: [
        "Not contested: 12 Democratic and 23 Republican",
        "Given that CO-8 goes Republican, PA-7 goes Democratic",
        "The Republicans took control, 222-213",
    ],
    "house: score": lambda _: [
        f"rmse {size(DISTRICTS - house_shares()[2024][DISTRICTS.index]):.2f}",
        "Wrong calls: PA-7",
    ],
    "house: forecast office=house election=2026": lambda _: [
        "the lines of 2024 still hold in 2026 for 425 districts",
        "The lines are new in 2 races (UT-3 and UT-4)",
        "2 polls of 1,100 people",
    ],
    "offices: run": lambda _: ["445 senate races", f"fundamentals {senate(Fundamentals())}"],
    "offices: leaderboard": lambda _: [
        f"1 state_space polls, fundamentals {senate(StateSpace())}",
        "Senate races",
    ],
    "offices: forecast office=senate election=2020": lambda _: [
        "Not contested: 35 Democratic and 31 Republican",
        "Given that GA goes Democratic",
    ],
    "offices: forecast office=senate election=2026": lambda _: [
        "Not contested: 34 Democratic and 31 Republican",
        "2 polls of 1,400 people",
        "last winner's party (nominees.csv) in 32 races",
        "Taken as open in 1 race (FL)",
    ],
    "polls: run": own_polls,
    "python: example.py": example,
    "report: run": lambda _: [f"polls_ols {rmse('polls_ols')}"],
    "report: report": lambda _: [page_holds("report.html", "poll_average", "polls_ols")],
    "report: report --entry": charts,
    "report: score": lambda _: [page_holds("mine.html", "mine"), f"rmse {miss(FINAL[:2]):.2f}"],
    "report: forecast": lambda _: [page_holds("2028.html"), f"PA 19 {ACTUAL.loc[2024, 'PA']:.2f}"],
    "scoring: score forecast.csv": lambda _: [f"rmse {miss(FINAL):.2f}", "Calls: 2 of 3"],
    "scoring: score forecast.csv --verbose": lambda _: ["calls 2 of 3", "Reliability"],
    "scoring: score forecast.csv --horizon": a_month_before,
    "scoring: score forecast.csv --series": lambda _: [
        f"2024-10-06 {51 - ACTUAL.loc[2024, 'PA']:.2f}",
        f"2024-11-04 {miss(FINAL):.2f}",
    ],
    "scoring: score forecast.csv --results": lambda _: [f"rmse {size(FINAL - COUNT):.2f}"],
    "scoring: score forecast.csv --name": recorded,
    "sweeps: run -m model=elastic_net": lambda _: [
        f"alpha=1 decay=0.01 {rmse(*ALPHA_1, 'model.decay=0.01')}",
        "best of 6 elastic_net",
    ],
    'sweeps: run -m "model=glob': lambda _: [
        f"polls_ols validation=forward {rmse('polls_ols', validation='forward')}",
        f"polls_markets {rmse('polls_markets')}",
    ],
    "sweeps: rerun": lambda _: ["Every run is up to date."],
    "sweeps: rerun polls_ols": lambda _: [
        f"polls_ols {rmse('polls_ols')}",
        "1 of 1 configs are already stored",
    ],
    "sweeps: with_auditor.py": auditor,
    "groups: python block": lambda _: [
        f"polls {size(poll_errors().query('47 <= poll <= 53')['error']):.6f}",
        f"polls {size(pd.concat(map(poll_errors, ['president', 'senate']))['error']):.6f}",
    ],
    "groups: run": lambda _: [f"poll_average {rmse_of_offices('senate')}"],
    "groups: leaderboard --by": lambda _: [f"poll_average {rmse_where('47 <= poll <= 53')}"],
    "groups: compare": lambda _: ["West 182 14 " + rmse_where("region == 'West'")],
    "groups: leaderboard --office": lambda _: [
        f"poll_average {rmse_of_offices('president', 'senate')}"
    ],
    "sweeps: run model=polls_ols": lambda done: [total_of_the_file(done, 714)],
}


def check_example(page, line, done):
    check_output(f"{page.stem}: {line.split(maxsplit=2)[2]}", done)


def check_output(example, done):
    starts = [start for start in EXPECTED if example.startswith(start)]
    assert starts, f"Say in tests/examples.py what '{example}' must print."
    output = " ".join(f"{done.stdout} {done.stderr}".split())
    texts = EXPECTED[max(starts, key=len)](done)
    assert texts and all(text in output for text in texts), f"{example}\n{texts}\n{output}"
