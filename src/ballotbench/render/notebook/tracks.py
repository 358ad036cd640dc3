"""The display of a forecast that was followed through its campaign."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.core.text import odds, percent
from ballotbench.live.weekly import WeeklyForecasts
from ballotbench.readers.cells.units import parse_unit
from ballotbench.render.notebook.display import (
    ResultDisplay,
    Section,
    Summary,
    election_title,
    sentences,
)
from ballotbench.render.pages.tracker_page import first_race, notices
from ballotbench.render.pages.tracker_views import overall_view, race_views
from ballotbench.render.pages.upcoming import outlook_in_words
from ballotbench.render.tables.table import Column, Table, TableRow

_MOST_WEEKS_SHOWN = 8


@dataclass(frozen=True)
class TrackDisplay(ResultDisplay):
    """The latest forecast, what moved it, the last few weeks, and the charts of the page."""

    track: WeeklyForecasts
    what_moved: Sequence[str]

    def summary(self) -> Summary:
        track, latest = self.track, self.track.latest
        who_is_favoured, *_ = outlook_in_words(latest.forecast, latest.college)
        return Summary(
            f"Week by week: {self._title()}",
            [
                who_is_favoured,
                " ".join(self.what_moved),
                sentences(latest.model, f"As of {latest.as_of}", latest.evidence),
                *notices(track),
            ],
            [self._latest_weeks()],
            details=latest.remarks,
        )

    def sections(self, unit: str | None = None, model: str | None = None) -> list[Section]:
        """Return the overall charts and one race's: by default the followed or the closest one.

        With a `unit` they are that race's alone, so that the default chart is of it too.
        """
        track, latest = self.track, self.track.latest
        source = sentences(
            self._title(),
            model or latest.model,
            f"As of {latest.as_of}",
            latest.evidence,
            *notices(track),
        )
        if unit is None:
            race = first_race(track, [*track.races["unit"]])
            views = [overall_view(track), *race_views(track, only=race).values()]
        else:
            race = parse_unit(unit, track.data.races)
            views = [*race_views(track, only=race).values()]
            if not views:
                raise UserError(
                    f"There is no forecast of {race} in {track.election}. "
                    "Give a unit that is in .races."
                )
        return [Section(view, source) for view in views]

    def _title(self) -> str:
        return election_title(self.track.data.races.office, self.track.election)

    def _latest_weeks(self) -> Table:
        """Describe the last weeks that have a forecast, in the columns that the model gives."""
        track = self.track
        weeks = track.weeks[track.weeks["as_of"].isin(track.races["as_of"])]
        one_decimal = "{:.1f}".format
        columns = [
            Column("as_of", "date", left_aligned=True),
            Column("win_chance", "chance to win", odds),
            Column("tie_chance", "tie", odds),
            Column("electors", track.data.races.office.words.seats, one_decimal),
            Column("share", f"{track.unit} share", one_decimal),
            Column("lo80", "80% from", one_decimal),
            Column("hi80", "to", one_decimal),
            Column("win_prob", f"{track.unit} chance", percent),
        ]
        with_values = weeks.dropna(axis="columns", how="all").columns
        if not (weeks["tie_chance"] > 0).any():
            with_values = with_values.drop("tie_chance", errors="ignore")
        records: list[Any] = weeks.tail(_MOST_WEEKS_SHOWN).to_dict("records")
        caption = "The Democrats' figures"
        if len(records) < len(weeks):
            caption += f" in the last {len(records)} of {len(weeks)} weeks; .weeks has all"
        return Table(
            [column for column in columns if column.key in with_values],
            [TableRow(record) for record in records],
            caption=[f"{caption}."],
            notes=track.gaps,
        )
