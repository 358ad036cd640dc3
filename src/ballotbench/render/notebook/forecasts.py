"""The displays of one model's forecasts: a backtest, a post-mortem and a live forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.backtesting.result import Backtest, with_calls_in_words
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import check_choice
from ballotbench.core.states import NATION
from ballotbench.core.text import counted, is_missing, percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.board import describe_setting
from ballotbench.live.live_forecast import LiveForecast
from ballotbench.render.notebook.display import (
    ResultDisplay,
    Section,
    Summary,
    election_title,
    sentences,
)
from ballotbench.render.notebook.score_charts import scores_by_election
from ballotbench.render.pages.entry_views import EntryViews
from ballotbench.render.pages.upcoming import outlook_in_words
from ballotbench.render.pages.view import View
from ballotbench.render.tables.backtests import scores_table
from ballotbench.render.tables.postmortems import part_table
from ballotbench.render.tables.table import Column, Table, TableRow
from ballotbench.scoring.account import scores_part
from ballotbench.scoring.postmortem import Postmortem
from ballotbench.scoring.summary import main_metric

_MOST_RACES_SHOWN = 10
_LONGEST_LABEL = 30
_UNNAMED = "An unnamed model"


@dataclass(frozen=True)
class BacktestDisplay(ResultDisplay):
    """A backtest's scores in each election, and the report's charts of one entry."""

    backtest: Backtest
    usual_charts = ("by_election", "error_map", "calls_map")

    def summary(self) -> Summary:
        backtest = self.backtest
        races = backtest.forecast.races
        table = scores_table(backtest.model or _UNNAMED, backtest)
        years = len(backtest.by_election)
        left_out = [f"Left out {year}: {why}." for year, why in backtest.left_out.items()]
        return Summary(
            f"Backtest: {election_title(races.office, races.span(backtest.forecast.elections))}",
            tables=[replace(table, rules=[years], notes=backtest.notes)],
            details=left_out,
        )

    def sections(self, election: int | None = None, model: str | None = None) -> list[Section]:
        backtest = self.backtest
        name = model or backtest.model or _UNNAMED
        forecast = _of_election(backtest.forecast, election)
        year = forecast.elections[-1]
        coefficients = backtest.coefficients if election is None else pd.DataFrame()
        views = EntryViews(name, forecast, coefficients=coefficients, seed=backtest.seed)

        setting = describe_setting(backtest.validation, backtest.horizon)
        made = sentences(f"A backtest: {setting}", *backtest.notes)
        day = election_day(year) - timedelta(days=backtest.horizon)
        of_year = sentences(election_title(forecast.races.office, year), name, f"As of {day}", made)
        of_all = sentences(_title_of(forecast), name, made)
        sections = [Section(_of_year(views, year), of_year), Section(views.overall(), of_all)]
        if len(forecast.elections) > 1:
            sections.append(Section(self._by_election(name, forecast.elections), of_all))
        return sections

    def _by_election(self, name: str, years: Sequence[int]) -> View:
        """Return the line of its scores, and the poll average's where that has the same races."""
        backtest, baseline = self.backtest, self.backtest.baseline
        metric = main_metric(backtest.metrics).name
        ours = backtest.by_election.filter(years, axis="index")
        # The line under the headline names the model in full, and a legend has little room.
        label = name if len(name) <= _LONGEST_LABEL else "this model"
        scores = pd.DataFrame({label: ours[metric]})
        if baseline and baseline.units == backtest.units:
            theirs = baseline.by_election.reindex(ours.index)
            scores["the poll average"] = theirs[metric].where(theirs["n"] == ours["n"])
        return scores_by_election(scores, metric)


@dataclass(frozen=True)
class PostmortemDisplay(ResultDisplay):
    """A scored forecast's main scores and misses, and the charts of its page."""

    postmortem: Postmortem
    usual_charts = ("error_map", "calls_map")

    def summary(self) -> Summary:
        postmortem = self.postmortem
        records = list(postmortem.elections)
        if len(records) > 1:
            records.append({"election": "all", **postmortem.scores})
        scores = part_table(scores_part("", records, "election"))
        office = postmortem.forecast.races.office
        return Summary(
            f"Post-mortem: {election_title(office, postmortem.scope)}",
            [postmortem.made_by, *postmortem.notes],
            [replace(scores, rules=[len(postmortem.elections)], notes=self._misses())],
            details=postmortem.reading,
        )

    def sections(self, election: int | None = None, model: str | None = None) -> list[Section]:
        postmortem = self.postmortem
        dates = {record["election"]: record.get("date") for record in postmortem.elections}
        forecast = _of_election(postmortem.forecast.of_elections(*dates), election)
        year = forecast.elections[-1]
        views = EntryViews("", forecast, units=postmortem.units)

        view = _of_year(views, year)
        qualifiers = [note for note in postmortem.notes if note not in view.notes]
        made = sentences(model or "", postmortem.made_by)
        as_of = "" if is_missing(dates[year]) else f"As of {dates[year]}"
        of_year = sentences(election_title(forecast.races.office, year), made, as_of, *qualifiers)
        of_all = sentences(_title_of(forecast), made, *postmortem.notes)
        return [Section(view, of_year), Section(views.overall(), of_all)]

    def _misses(self) -> list[str]:
        """Name the largest errors, and count the missed calls and the races that had no score."""
        postmortem = self.postmortem
        lines = []
        if postmortem.largest_errors:
            errors = [
                f"{race['unit']} {race['election']} ({race['error']:+.1f})"
                for race in postmortem.largest_errors
            ]
            lines.append(f"Largest errors, where plus is too Democratic: {', '.join(errors)}.")
        if not is_missing(postmortem.scores["accuracy"]):
            lines.append(f"It missed {counted(len(postmortem.missed), 'call')}: see .missed.")
        if postmortem.unscored:
            lines.append(f"Not scored: {counted(len(postmortem.unscored), 'race')}, in .unscored.")
        return lines


@dataclass(frozen=True)
class LiveDisplay(ResultDisplay):
    """Who is favoured in one election, its closest races, and the charts of its page."""

    live: LiveForecast
    usual_charts = ("chance_map", "share_map", "favourite_map")

    def summary(self) -> Summary:
        live = self.live
        outcome = live.result.sentence if live.result else ""
        who_is_favoured, *figures = outlook_in_words(live.forecast, live.college)
        return Summary(
            f"Forecast: {_title_of(live.forecast)}",
            [
                who_is_favoured,
                *live.supposed,
                *(f"• {figure}" for figure in figures),
                outcome,
                sentences(live.model, *self._how_made()),
            ],
            [self._closest_races()],
            details=live.remarks,
        )

    def sections(self, election: int | None = None, model: str | None = None) -> list[Section]:
        live = self.live
        forecast = _of_election(live.forecast, election)
        name = model or live.model or _UNNAMED
        views = EntryViews(name, forecast, upcoming={live.election: live.college})
        source = sentences(_title_of(forecast), name, *live.supposed, *self._how_made())
        return [Section(_of_year(views, live.election), source), Section(views.overall(), source)]

    def _how_made(self) -> list[str]:
        """Say when it was made and from what, so that no replay is taken for a live forecast."""
        live = self.live
        dated = f"As of {live.as_of}, {counted(live.horizon, 'day')} before the election"
        return [dated, live.hindsight, live.evidence]

    def _closest_races(self) -> Table:
        """Describe the races that are nearest to even, or the nation if there are no others."""
        races = self.live.table
        if len(races) > 1:
            races = races.drop(NATION, errors="ignore")
        caption = "The Democrat's figures"
        if len(races) > _MOST_RACES_SHOWN:
            which = "closest" if "win_prob" in races or "share" in races else "first"
            caption += f" in the {which} {_MOST_RACES_SHOWN} of {len(races)} races; .table has all"
        if "win_prob" in races:
            races = races.iloc[np.argsort((races["win_prob"] - 0.5).abs().to_numpy())]
        elif "share" in races:
            races = races.iloc[np.argsort((races["share"] - 50).abs().to_numpy())]
        shown = with_calls_in_words(races.head(_MOST_RACES_SHOWN)).reset_index()
        one_decimal = "{:.1f}".format
        columns = [
            Column("unit", "race", left_aligned=True),
            Column("share", "two-party share", one_decimal),
            Column("lo80", "80% from", one_decimal),
            Column("hi80", "to", one_decimal),
            Column("win_prob", "chance", percent),
            Column("call", "call", left_aligned=True),
            Column("tipping", "tipping point", percent),
            Column("actual", "result", one_decimal),
        ]
        with_values = shown.dropna(axis="columns", how="all").columns
        records: list[Any] = shown.to_dict("records")
        return Table(
            [column for column in columns if column.key in with_values],
            [TableRow(record) for record in records],
            caption=[f"{caption}."],
        )


def _of_year(views: EntryViews, year: int) -> View:
    """Return one election's charts. The report's `electors` is `seats` where there are none."""
    view = views.election(year)
    if views.forecast.races.office.words.seats == "electors":
        return view
    captions = {
        "seats" if name == "electors" else name: caption for name, caption in view.captions.items()
    }
    return replace(view, captions=captions)


def _of_election(forecast: Forecast, election: int | None) -> Forecast:
    """Return the forecast of one election, which it must cover; for None, all of it."""
    if election is None:
        return forecast
    years = forecast.races.parse_elections(election) or [election]
    for year in years:
        check_choice("election", year, forecast.elections)
    return forecast.of_elections(*years)


def _title_of(forecast: Forecast) -> str:
    return election_title(forecast.races.office, forecast.races.span(forecast.elections))
