"""The views of one entry: for each election, and across them all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ballotbench.core.text import listed
from ballotbench.data.control import chamber_result
from ballotbench.explaining.breakdown import Breakdown
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats import Seats, seats_won, simulate
from ballotbench.render.pages import findings, track_record
from ballotbench.render.pages.chamber import add_chamber
from ballotbench.render.pages.distributions import (
    add_expected_calls,
    add_seats,
    add_seats_by_vote,
    can_simulate_seats,
)
from ballotbench.render.pages.headline_figures import national_figures, score_figures
from ballotbench.render.pages.race_parts import add_parts, add_shared_miss
from ballotbench.render.pages.race_table import RaceTable
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Caption, Json, Pool, View
from ballotbench.scoring.joint import SEAT_DRAWS
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.nation import default_units
from ballotbench.scoring.summary import by_election
from ballotbench.scoring.targets import count_targets
from ballotbench.scoring.wording import basis_note, cannot_be_scored, targets_in_words

_MOST_UNSCORED_NAMED = 10
"""The table of races has them all, without a result."""


@dataclass(frozen=True, eq=False)
class EntryViews:
    """Builds the maps, charts and tables that a page shows for one entry's forecasts."""

    name: str
    forecast: Forecast
    about: str = ""
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    seed: int = 0
    draws: int | None = None
    units: str | None = None
    """The units that are scored. By default they are the states, if it forecasts any."""
    upcoming: Mapping[int, Seats | None] = field(default_factory=dict)
    """The elections that are shown as still to come, each with its simulation."""
    breakdowns: Mapping[int, Breakdown | None] = field(default_factory=dict)
    """The parts of the races' forecasts, for the elections that have them."""
    dates: Mapping[int, str] = field(default_factory=dict)
    """The day on which each election was forecast, where that is known."""

    def pooled(self, pool: Pool) -> Json:
        """Return the entry's sections of the page as JSON: one overall, and one for each
        election.

        Their contents go in the `pool`, the page's store of values that are written only once.
        """
        years = self.forecast.elections
        return {
            "name": self.name,
            "about": self.about,
            "dates": dict(self.dates),
            "overall": self.overall().pooled(pool),
            "elections": {year: self.election(year).pooled(pool) for year in years},
        }

    def election(self, year: int) -> View:
        """Return the page's section on one election: its maps, charts and table of races.

        The forecast is always shown. Scores, errors and missed calls are added if there are
        results, and the closest races and tipping points if the election is still to come.
        """
        forecast = self.forecast.of_elections(year)
        if self._scored_units == "nation":
            return _national_view(forecast.of_units("nation"))
        local = forecast.of_units("all")
        table = RaceTable(local.take(np.argsort(local.units)), self._scored_units)
        tiles = layout(forecast.races, year, frozenset(table["unit"]))
        seats = self._simulated_seats(forecast, year)

        view = View(notes=_basis_notes(local))
        if year in self.upcoming:
            table.add_closeness()
            findings.add_tipping_points(view, table, seats)
        view.tables |= {"units": table.rounded(), **tiles.tables}
        view.columns = table.columns()
        add_chamber(view, table)
        findings.add_forecast_maps(view, table, tiles)
        view.captions["intervals"] = findings.intervals_caption(table)
        if breakdown := self.breakdowns.get(year):
            add_parts(view, breakdown, forecast.races)
        if table.is_scored.any():
            add_shared_miss(view, forecast)
            self._add_scores(view, table, year)
            findings.add_errors(view, table, tiles)
            view.captions["calls_map"] = findings.calls_caption(table, tiles)
            findings.add_confidence(view, table)
            add_expected_calls(view, table.forecast.take(table.is_scored))
        actual_seats = np.nan if seats is None else seats_won(forecast)
        result = None if seats is None else chamber_result(forecast)
        outcome = result.sentence if result else ""
        add_seats(view, forecast.races.office, seats, actual_seats, outcome)
        add_seats_by_vote(view, forecast.races.office.words, seats)
        return view

    def overall(self) -> View:
        """Return the page's section on the entry's whole record, over all its elections.

        It has the national intervals, the calibration of the win probabilities and the
        coefficients, each only if the entry has what that chart needs.
        """
        view = View()
        only_national = self._scored_units == "nation"
        nation = RaceTable(self.forecast.of_units("nation"), "nation")
        if nation.levels and (only_national or len(nation.forecast) > 1):
            track_record.add_national_intervals(view, nation)
        targets = self.forecast.of_units(self._scored_units)
        if not only_national and not np.isnan(targets["actual"]).all():
            track_record.add_reliability(view, targets)
        if not self.coefficients.empty:
            track_record.add_coefficients(view, self.coefficients)
        return view

    @cached_property
    def _scored_units(self) -> str:
        return self.units or default_units(self.forecast)

    @cached_property
    def _scores_by_election(self) -> dict[int, dict[str, float]]:
        scores = score_rows(self.forecast.of_units(self._scored_units))
        return dict(by_election(scores).to_dict("index"))

    def _simulated_seats(self, forecast: Forecast, year: int) -> Seats | None:
        """Return the election's distribution of seats, or None if the forecast implies none."""
        if year in self.upcoming:
            return self.upcoming[year]
        if not can_simulate_seats(forecast, year):
            return None
        return simulate(forecast, year, draws=self.draws or SEAT_DRAWS, seed=self.seed)

    def _add_scores(self, view: View, table: RaceTable, year: int) -> None:
        """Put one election's main scores at the top of its section, with notes that qualify
        them.

        The notes say how many races were scored, which had no two-party result, and where the
        leader of the vote did not take the seat.
        """
        scored = table.forecast.take(table.is_scored)
        targets = count_targets(scored, self._scored_units)
        covered = targets_in_words(scored.races, self._scored_units, len(scored), targets)
        view.notes.insert(0, f"Scored on {covered}.")
        if unscored := table["name"][table.has_winner_only].tolist():
            view.notes.append(cannot_be_scored(unscored, _MOST_UNSCORED_NAMED))
        if overturned := table["name"][table.overturned].tolist():
            view.notes.append(
                f"In {listed(overturned)}, the leader of the vote did not take the seat. "
                "Shares are judged on the vote, and calls on the seat."
            )
        levels = [table.inner_level, table.outer_level]
        view.figures += score_figures(self._scores_by_election[year], levels)


def _national_view(nation: Forecast) -> View:
    """Return the view of one election's national vote, which has figures but no maps."""
    no_maps = Caption("These are figures of the nation alone, so there are no maps.")
    figures = national_figures(RaceTable(nation, "nation"))
    return View({"share_map": no_maps}, figures=figures, notes=_basis_notes(nation))


def _basis_notes(forecast: Forecast) -> list[str]:
    """Return the note on how a forecast of all votes is scored; none for a two-party forecast."""
    note = basis_note(forecast)
    return [note] if note else []
