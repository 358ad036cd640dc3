"""The figures behind one entry's charts: for each election, and across them all."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ballotbench.core.forecast import Forecast
from ballotbench.core.text import counted, listed
from ballotbench.report.odds import NO_CHANCES, add_electors, add_expected_calls
from ballotbench.report.view import Caption, Json, View, absent, percent
from ballotbench.scoring.metrics import lean, own_actual, own_share, score_rows, won
from ballotbench.scoring.nation import own_units
from ballotbench.scoring.summary import reliability, summarise

MOST_TERMS = 15
_NO_SHARES = absent("This forecast gives no vote shares for the states.")
_BANDS = {"50-60%": 0.6, "60-70%": 0.7, "70-80%": 0.8, "80-90%": 0.9, "90-99%": 0.99, "99%+": 2}


@dataclass(frozen=True, eq=False)
class Detail:
    """An entry whose forecasts the page carries, state by state."""

    name: str
    forecast: Forecast
    about: str = ""
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    seed: int = 0
    draws: int | None = None

    # On arrays this small, the threads of linear algebra only wait for each other.
    @threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
    def to_json(self) -> Json:
        return {
            "name": self.name,
            "about": self.about,
            "overall": self.overall().to_json(),
            "elections": {year: self.election(year).to_json() for year in self.forecast.elections},
        }

    def election(self, year: int) -> View:
        if own_units(self.forecast) == "nation":
            return _national_figures(self.forecast.of_elections(year))
        forecast = self.forecast.of_elections(year).of_units("all")
        level, levels = _levels(forecast)
        units = _units(forecast, level, levels)
        view = View(tables={"units": units.drop(columns="whole")})
        _add_forecast(view, units)
        _add_intervals(view, units, level, levels, forecast)
        if units["actual"].notna().any():
            _add_scores(view, forecast.of_units("states"), level)
            _add_errors(view, units)
            _add_calls(view, units)
            add_expected_calls(view, forecast.of_units("states"))
        add_electors(view, self.forecast.of_elections(year), year, self.seed, self.draws)
        return view

    def overall(self) -> View:
        view, rows = View(), self.forecast.of_units("states")
        if own_units(self.forecast) == "nation":
            _add_nation(view, self.forecast)
        elif not np.isnan(rows["actual"]).all():
            _add_reliability(view, reliability(rows["win_prob"], won(rows)))
        if not self.coefficients.empty:
            _add_coefficients(view, self.coefficients)
        return view


def _levels(forecast: Forecast) -> tuple[str, list[str]]:
    """The level of the intervals to judge, and every level that is given."""
    levels = [level for level in forecast.levels if not np.isnan(forecast[f"lo{level}"]).all()]
    return "80" if "80" in levels else next(iter(levels), "80"), levels


def _national_figures(nation: Forecast) -> View:
    level, levels = _levels(nation)
    row = _units(nation, level, levels).iloc[0]
    figures = [
        ("share", f"{row['share']:.1f}", "forecast national share"),
        ("low", f"{row['low']:.1f}-{row['high']:.1f}", f"{level}% interval"),
        ("chance", row["chance"], "Democrat wins the popular vote"),
        ("result", f"{row['result']:.1f}", "result"),
        ("error", f"{row['error']:+.1f}", "error; plus is too Democratic"),
    ]
    return View(
        {"share_map": absent("This is a forecast of the nation alone, so it has no maps.")},
        figures=[(text, label) for key, text, label in figures if pd.notna(row[key])],
    )


def _add_nation(view: View, rows: Forecast) -> None:
    """The chart of the intervals, with a row for each election."""
    level, levels = _levels(rows)
    if levels:
        years = pd.Series(rows["election"]).astype(str)
        units = _units(rows, level, levels).assign(unit=years, name=years, whole=True)
        view.tables["units"] = units.sort_values("unit").drop(columns=["whole", "electors"])
        _add_intervals(view, units, level, levels, rows)
        view.captions["nation"] = view.captions.pop("intervals")


def _units(rows: Forecast, level: str, levels: list[str]) -> pd.DataFrame:
    """A row for each state and district, from the most Democratic forecast to the least."""
    scores, centre, outer = score_rows(rows), own_share(rows), [level, *levels][-1]
    share = np.where(np.isnan(rows["share"]), centre, rows["share"])
    no_call = (lean(rows) == 0) & ~np.isnan(rows["actual"])
    units = pd.DataFrame(
        {
            "unit": scores["unit"],
            "name": scores["unit"].map(rows.races.name),
            "whole": rows.races.group("states")[rows.units],
            "electors": rows["electors"],
            "share": share,
            # A share of all votes alone does not say who leads.
            "lean": np.where(np.isnan(rows["share"]), 50 + rows["margin"] / 2, share),
            "win_prob": rows["win_prob"],
            "chance": pd.Series(rows["win_prob"]).map(percent, na_action="ignore"),
            "actual": rows["actual"],
            "result": np.where(np.isnan(share), rows["actual"], share - scores["bias"]),
            "error": scores["bias"],
            "worst": scores["bias"].abs() == scores["bias"].abs().max(),
            "winner": pd.Series(won(rows)).map({1: "Democrat won", 0: "Republican won"}),
            "call": scores["accuracy"].map({1: "Right", 0: "Missed"}).mask(no_call, "No call"),
            "centre": centre,
            "own_actual": own_actual(rows),
            "low": rows[f"lo{level}"],
            "high": rows[f"hi{level}"],
            "outer_low": rows[f"lo{outer}"],
            "outer_high": rows[f"hi{outer}"],
            "covered": scores[f"coverage_{level}"].map({1: "Result inside", 0: "Result outside"}),
        }
    )
    return units.sort_values(["centre", "low"], ascending=False)


def _states(units: pd.DataFrame) -> pd.DataFrame:
    return units[units["whole"]]


def _add_forecast(view: View, units: pd.DataFrame) -> None:
    view.captions |= {"share_map": _NO_SHARES, "chance_map": NO_CHANCES}
    if units["lean"].notna().any():
        closest = units.loc[(units["lean"] - 50).abs().idxmin(), "name"]
        view.captions["share_map"] = Caption(
            f"{closest} is the closest race in the forecast",
            "The Democrat's forecast share of the two-party vote. "
            "Districts, and a state's second race, are at the bottom.",
        )
    elif units["share"].notna().any():
        view.captions["share_map"] = absent("A share of all votes alone does not say who leads.")
    if units["win_prob"].notna().any():
        open_races = units.loc[units["win_prob"].between(0.25, 0.75), "unit"].tolist()
        view.captions["chance_map"] = Caption(
            f"The forecast leaves {counted(len(open_races), 'race')} in real doubt",
            "The Democrat's chance of winning. In doubt means from 25% to 75%"
            + (f": {listed(open_races, 12)}." if open_races else "."),
        )


def _add_intervals(
    view: View, units: pd.DataFrame, level: str, levels: list[str], rows: Forecast
) -> None:
    if not levels:
        view.captions["intervals"] = absent("This forecast gives no intervals for the states.")
        return
    all_votes = not np.isnan(rows["dem_share"]).all()
    view.tables["even"] = pd.DataFrame({"share": [] if all_votes else [50]})
    covered = _states(units)["covered"].dropna()
    inside = (covered == "Result inside").sum()
    view.captions["intervals"] = Caption(
        f"{inside} of {len(covered)} results fell inside the {level}% interval"
        if len(covered)
        else "The range of each race",
        f"Bars are the {level}% intervals"
        + f", and their pale ends the {levels[-1]}%" * (levels[-1] != level)
        + "."
        + " Shares are of all votes, as published." * all_votes
        + " Dots are results, orange if outside." * bool(len(covered))
        + " Districts are not counted." * bool(len(covered) and own_units(rows) == "states"),
    )


def _add_scores(view: View, states: Forecast, level: str) -> None:
    if not len(states):
        return
    scores = summarise(score_rows(states))
    figures = [
        (scores["rmse"], ".2f", "RMSE, in points"),
        (scores["bias"], "+.2f", "bias; plus is too Democratic"),
        (scores["brier"], ".4f", "Brier score"),
        (scores["accuracy"], ".0%", "of calls right"),
        (scores[f"coverage_{level}"], ".0%", f"inside the {level}% interval"),
    ]
    view.figures += [(format(value, how), label) for value, how, label in figures if value == value]


def _add_errors(view: View, units: pd.DataFrame) -> None:
    known = units.dropna(subset="error")
    if known.empty:
        view.captions |= dict.fromkeys(["error_map", "scatter"], _NO_SHARES)
        return
    errors = _states(known)["error"]
    side, count = max(
        ("Democratic", (errors > 0).sum()), ("Republican", (errors < 0).sum()), key=lambda x: x[1]
    )
    view.captions["error_map"] = Caption(
        f"Too {side} in {count} of {counted(len(errors), 'state')}" if count else "The errors",
        "Forecast minus result, in points of the Democrat's share. DC counts as a state.",
    )
    worst = known.loc[known["error"].abs().idxmax()]
    view.captions["scatter"] = Caption(
        f"The largest miss was {worst['name']}, by {abs(worst['error']):.1f} points",
        "Circles are sized by electors. Below the dashed line, the forecast was too Democratic.",
    )
    shares = known[["share", "result"]].to_numpy()
    ends = [shares.min() - 3, shares.max() + 3]
    view.tables["diagonal"] = pd.DataFrame({"share": ends, "result": ends})


def _add_calls(view: View, units: pd.DataFrame) -> None:
    view.captions |= {
        "calls_map": absent("This forecast calls no winners."),
        "confidence": NO_CHANCES,
    }
    missed = units[units["call"] == "Missed"].sort_values("electors", ascending=False)
    if units["call"].notna().any():
        view.captions["calls_map"] = Caption(
            f"It missed {listed(missed['name'].tolist(), 3)}"
            if len(missed)
            else "It missed no call",
            (
                f"Wrong in {counted(len(missed), 'race')}, with the districts, worth "
                f"{counted(int(missed['electors'].sum()), 'elector')}. "
            )
            * bool(len(missed))
            + "An exact toss-up is no call.",
        )
    called = _states(units).dropna(subset="win_prob")
    called = called[called["call"].isin(["Right", "Missed"])]
    if called.empty:
        return
    sure = np.maximum(called["win_prob"], 1 - called["win_prob"]).round(9)
    band = pd.cut(sure, [0, *_BANDS.values()], right=False, labels=list(_BANDS)).rename("band")
    call = called["call"].astype(pd.CategoricalDtype(["Right", "Missed"]))
    groups = called["unit"].groupby([band, call], observed=False)
    table = groups.agg(calls="size", units=" ".join).reset_index()
    table["end"] = table.groupby("band")["calls"].cumsum()
    view.tables["confidence"] = table.assign(
        start=table["end"] - table["calls"], units=table["units"].fillna("")
    )
    wrong = sure[call == "Missed"]
    view.captions["confidence"] = Caption(
        f"Among the states, its boldest miss was {called.loc[wrong.idxmax(), 'name']}, "
        f"at {percent(wrong.max())}"
        if len(wrong)
        else "Every favourite won its state",
        "The states and DC, by how sure the call was. Misses belong near the top.",
    )


def _add_reliability(view: View, bins: pd.DataFrame) -> None:
    view.tables["reliability"] = bins
    view.captions["reliability"] = (
        Caption(
            "Did the chances come true?",
            f"{counted(bins['n'].sum(), 'state forecast')} in bins of ten points, sized by count. "
            "Honest chances lie near the dashed line, though one election's states miss together.",
        )
        if len(bins)
        else NO_CHANCES
    )


def _add_coefficients(view: View, coefficients: pd.DataFrame) -> None:
    sizes = coefficients.abs().mean()
    used = sizes[sizes > 0].sort_values(ascending=False, kind="stable").index
    if used.empty:
        view.captions["coefficients"] = absent("Every coefficient is 0 in every fold.")
        return
    shown = coefficients[used[:MOST_TERMS]].rename_axis(index="election", columns=None)
    table = shown.melt(var_name="term", ignore_index=False).dropna().reset_index()
    view.tables["coefficients"] = table.assign(
        relative=table["value"] / table["term"].map(shown.abs().max()),
        label=table["term"].map(lambda term: f"{term} ({shown[term].median():.3g})"),
    )
    flips = int(((coefficients.min() < 0) & (coefficients.max() > 0)).sum())
    view.captions["coefficients"] = Caption(
        f"{flips} of {counted(len(used), 'coefficient')} changed sign between folds"
        if flips
        else "No coefficient changed sign between folds",
        "A dot for each held-out election, with the median in brackets. "
        "A tight cluster is a stable term."
        + f" Shown: the {MOST_TERMS} largest, in their own units."
        * (len(used) > MOST_TERMS),
    )
