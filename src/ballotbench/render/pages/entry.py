"""The views of one entry: for each election, and across them all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.core.text import counted, listed, percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats, seats_won, simulate
from ballotbench.render.charts import races as charts
from ballotbench.render.pages import findings
from ballotbench.render.pages.odds import add_expected_calls, add_seats, is_joint
from ballotbench.render.pages.race_table import RaceTable
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Caption, Json, Pool, View, plain
from ballotbench.scoring.joint import COLLEGE_DRAWS
from ballotbench.scoring.metrics import score_rows, won
from ballotbench.scoring.nation import own_units
from ballotbench.scoring.postmortem import count_targets
from ballotbench.scoring.summary import by_election, reliability
from ballotbench.scoring.wording import basis_note, targets_in_words

MOST_TERMS, MOST_TIPPING = 15, 10


@dataclass(frozen=True, eq=False)
class Detail:
    """An entry whose forecasts the page carries, race by race."""

    name: str
    forecast: Forecast
    about: str = ""
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    seed: int = 0
    draws: int | None = None
    units: str | None = None
    """Those that are scored; by default the forecast's own."""
    ahead: Mapping[int, Seats | None] = field(default_factory=dict)
    """The elections that are shown as still to come, each with its simulation."""

    def pooled(self, pool: Pool) -> Json:
        years = self.forecast.elections
        return {
            "name": self.name,
            "about": self.about,
            "overall": self.overall().pooled(pool),
            "elections": {year: self.election(year).pooled(pool) for year in years},
        }

    def election(self, year: int) -> View:
        whole = self.forecast.of_elections(year)
        if self._units == "nation":
            return _national(RaceTable(whole.of_units("nation"), "nation"))
        rows = whole.of_units("all")
        table = RaceTable(rows.take(np.argsort(rows.units)), self._units)
        tiles = layout(whole.races, year, frozenset(table["unit"]))
        view, seats = View(), self._seats(whole, year)
        if year in self.ahead:
            table.add_closeness()
            _add_tipping(view, table, seats)
        view.tables |= {"units": table.carried(), **tiles.tables}
        view.columns, view.notes = table.columns(), list(filter(None, [basis_note(rows)]))
        findings.add_forecast(view, table, tiles)
        view.captions["intervals"] = findings.intervals(table)
        if table.counted.any():
            self._add_scores(view, table, year)
            findings.add_errors(view, table, tiles)
            findings.add_calls(view, table, tiles)
            findings.add_confidence(view, table)
            add_expected_calls(view, table.rows.take(table.counted))
        add_seats(view, whole.races, seats, seats_won(whole) if seats else np.nan)
        return view

    def overall(self) -> View:
        view, rows = View(), self.forecast.of_units(self._units)
        nation = RaceTable(self.forecast.of_units("nation"), "nation")
        if nation.levels and (self._units == "nation" or len(nation.rows) > 1):
            _add_nation(view, nation)
        if self._units != "nation" and not np.isnan(rows["actual"]).all():
            _add_reliability(view, reliability(rows["win_prob"], won(rows)))
        if not self.coefficients.empty:
            _add_coefficients(view, self.coefficients)
        return view

    @cached_property
    def _units(self) -> str:
        return self.units or own_units(self.forecast)

    @cached_property
    def _scores(self) -> dict[int, dict[str, float]]:
        yearly = by_election(score_rows(self.forecast.of_units(self._units)))
        return dict(yearly.to_dict("index"))

    def _seats(self, whole: Forecast, year: int) -> Seats | None:
        if year in self.ahead:
            return self.ahead[year]
        if not is_joint(whole, year):
            return None
        return simulate(whole, year, draws=self.draws or COLLEGE_DRAWS, seed=self.seed)

    def _add_scores(self, view: View, table: RaceTable, year: int) -> None:
        races, count = table.rows.races, int(table.counted.sum())
        targets = count_targets(table.rows.take(table.counted), self._units)
        view.notes.insert(0, f"Scored on {targets_in_words(races, self._units, count, targets)}.")
        if names := table["name"][table.unscored].tolist():
            view.notes.append(f"Not scored, for want of a two-party result: {listed(names)}.")
        if names := table["name"][table.overturned].tolist():
            view.notes.append(
                f"In {listed(names)}, the leader of the vote did not take the seat. "
                "Shares are judged on the vote, and calls on the seat."
            )
        view.figures += score_figures(self._scores[year], [table.level, table.outer])


def score_figures(scores: Mapping[str, float], levels: list[str]) -> list[tuple[str, str]]:
    """The headline scores that there are, each with its label."""
    figures = [
        ("rmse", ".2f", "RMSE, in points"),
        ("bias", "+z.2f", "bias; plus is too Democratic"),
        ("brier", ".4f", "Brier score"),
        ("accuracy", ".1%", "of calls right"),
        *((f"coverage_{n}", ".1%", f"inside the {n}% interval") for n in dict.fromkeys(levels)),
    ]
    return [
        (format(scores[key], form), label)
        for key, form, label in figures
        if not np.isnan(scores.get(key, np.nan))
    ]


def _add_tipping(view: View, table: RaceTable, seats: Seats | None) -> None:
    if seats is None or seats.tipping.empty:
        return
    chances = seats.tipping.reindex(table["unit"], fill_value=0.0).to_numpy()
    table.figures |= {"tipping": chances, "tipping_chance": np.array([*map(percent, chances)])}
    likeliest = np.argsort(-chances, kind="stable")[: min(MOST_TIPPING, len(seats.tipping))]
    names = {"unit": "unit", "name": "name", "tipping": "tipping", "chance": "tipping_chance"}
    view.tables["tipping"] = {name: table[key][likeliest] for name, key in names.items()}
    view.captions["tipping"] = Caption(
        f"{table['name'][likeliest[0]]} is the likeliest tipping point",
        "How often each race completes the winner's majority, counting from their safest.",
        charts.tipping(),
    )


def national_share(nation: RaceTable) -> tuple[str, str]:
    """As a headline figure, with any interval in its label."""
    ends = f"; {nation.level}%: {nation['low'][0]:.1f} to {nation['high'][0]:.1f}"
    label = f"forecast national {nation.basis.measure}{ends * nation.has('low')}"
    return f"{nation['own'][0]:.1f}", label


def _national(nation: RaceTable) -> View:
    view = View(
        {"share_map": Caption("These are figures of the nation alone, so there are no maps.")}
    )
    row = {key: column[0] for key, column in nation.figures.items() if len(column)}
    if row:
        measure = nation.basis.measure
        figures = [
            ("own", *national_share(nation)),
            ("chance", row["chance"], "Democrat wins the popular vote"),
            ("own_actual", f"{row['own_actual']:.1f}", f"actual {measure}"),
            ("error", f"{row['error']:+z.2f}", "error; plus is too Democratic"),
        ]
        view.figures = [(text, label) for key, text, label in figures if nation.has(key)]
        view.notes = list(filter(None, [basis_note(nation.rows)]))
    return view


def _add_nation(view: View, nation: RaceTable) -> None:
    """The chart of the intervals, with a row for each election."""
    years = nation.rows["election"].astype(str)
    nation.figures |= {"unit": years, "name": np.char.add("The nation in ", years)}
    view.tables["units"], view.columns = nation.carried(), nation.columns()
    caption = findings.intervals(nation, order="-datum.unit")
    title = f"In the national vote, {caption.title}" if nation.has("covered") else "The nation"
    view.captions["nation"] = Caption(title, caption.note, caption.chart)


def _add_reliability(view: View, bins: pd.DataFrame) -> None:
    view.tables["reliability"] = bins
    view.captions["reliability"] = (
        Caption(
            "Did the chances come true?",
            f"{counted(bins['n'].sum(), 'forecast')} in bins of ten points, sized by count. "
            "Honest chances lie near the dashed line, though one election's races miss together.",
            charts.reliability(),
        )
        if len(bins)
        else findings.NO_CHANCES
    )


def _add_coefficients(view: View, coefficients: pd.DataFrame) -> None:
    sizes = coefficients.abs().mean()
    used = sizes[sizes > 0].sort_values(ascending=False, kind="stable").index
    if used.empty:
        view.captions["coefficients"] = Caption("Every coefficient is 0 in every fold.")
        return
    shown = coefficients[used[:MOST_TERMS]]
    # A row for each term, with its folds as lists.
    view.tables["coefficients"] = {
        "term": shown.columns.astype(str),
        "label": [f"{term} ({median:z.3g})" for term, median in shown.median().items()],
        "largest": shown.abs().max(),
        "election": [plain(shown.index)] * shown.shape[1],
        "value": shown.T.astype(float),
    }
    flips = int(((coefficients.min() < 0) & (coefficients.max() > 0)).sum())
    view.captions["coefficients"] = Caption(
        f"{flips} of {counted(len(used), 'coefficient')} changed sign between folds"
        if flips
        else "No coefficient changed sign between folds",
        "A dot for each held-out election, with the median in brackets. "
        "A tight cluster is a stable term."
        + f" Shown: the {MOST_TERMS} largest, in their own units."
        * (len(used) > MOST_TERMS),
        charts.coefficients(),
    )
