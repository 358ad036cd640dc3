"""The report of many entries."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path

from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.threads import one_blas_thread
from ballotbench.leaderboard.entry import Entry, labels, of_models
from ballotbench.offices.races import Races
from ballotbench.render.charts.maps import gap_map
from ballotbench.render.charts.style import SERIES
from ballotbench.render.pages.about import about_entry
from ballotbench.render.pages.boards import all_standings
from ballotbench.render.pages.entry_views import EntryViews
from ballotbench.render.pages.files import IMAGE_FORMATS, office_label, write_images, write_page
from ballotbench.render.pages.overview import overview
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Pool


class Report:
    """Entries, ranked and charted.

    The report opens on `election` and on the first of `featured`, by default the leader's latest.
    The `featured` entries, which must be among `entries`, get their maps even in a folded sweep.
    One with a `problem` keeps its place on the boards, and has no maps.
    `models`, such as `"a,b"`, picks the lines of the charts. The boards keep every entry.
    """

    def __init__(
        self,
        entries: Iterable[Entry],
        *,
        featured: Sequence[Entry] = (),
        models: str | None = None,
        election: int | None = None,
    ) -> None:
        self.entries = list(entries)
        if not self.entries:
            raise UserError("There is nothing to report. Give at least one entry.")
        self.labels = labels(self.entries)
        self.picked = None if models is None else _entries_to_chart(self.entries, models)
        self.standings = all_standings(self.entries)
        self.carried = list(featured)
        """The entries whose maps the page holds. It opens on the first."""
        self.problems: list[str] = []
        """Why each of the other entries on the boards could not be read."""
        for entry in self._entries_on_boards():
            if entry in featured:
                continue
            if problem := entry.problem():
                self.problems.append(problem)
            else:
                self.carried.append(entry)
        if not self.carried:
            raise UserError(self.problems[0])
        self.election = _opening_election(self.carried[0], election)

    def write(self, path: str | Path) -> None:
        """Write the report as one HTML file that needs no network."""
        pool = Pool()
        with one_blas_thread():
            entry_views = [self._views_of(entry).pooled(pool) for entry in self.carried]
        positions = {entry: position for position, entry in enumerate(self.carried)}
        races = self.carried[0].races
        years = {year for entry in self.carried for year in entry.forecast.elections}
        contents = {
            "boards": [board.pooled(pool, positions, self.picked) for board in self.standings],
            "overview": overview(self.entries, self.picked).pooled(pool),
            "entries": entry_views,
            "election": self.election,
            "gapMaps": {
                year: _gap_maps(races, year, self._units_forecast(year), pool)
                for year in sorted(years)
            },
        }
        write_page("Which forecast is really better?", contents, pool, races, Path(path))

    def save_charts(self, folder: str | Path, image_format: str = "png") -> list[Path]:
        """Save the charts that the page opens with, each as a `png` or an `svg`."""
        check_choice("chart format", image_format, IMAGE_FORMATS)
        board = self.standings[0]
        entry = self._views_of(self.carried[0])
        views_and_sources = [
            (board.view(self.picked), f"{board.title}."),
            (overview(self.entries, self.picked), ""),
            (entry.election(self.election), f"{entry.name} in {self.election}. {entry.about}"),
            (entry.overall(), f"{entry.name}. {entry.about}"),
        ]
        office = f"{office_label(self.carried[0].races)}."
        paths = []
        for view, source in views_and_sources:
            paths += write_images(view, f"{office} {source}".strip(), Path(folder), image_format)
        return paths

    def _entries_on_boards(self) -> list[Entry]:
        """Return each entry that has a row on a board, in the boards' order but picked first."""
        rows = [row for standings in self.standings for row in standings.board.rows]
        entries = dict.fromkeys(row.entry for row in rows)
        picked = self.picked or set()
        return sorted(entries, key=lambda entry: entry not in picked)

    def _views_of(self, entry: Entry) -> EntryViews:
        """Return what draws the report's maps, charts and tables for one row of the leaderboard."""
        # The page simulates the Electoral College or the seats again. With the stored run's seed,
        # its chances of winning equal those that the run reported.
        seed = int(entry.params.get("seed", 0))
        return EntryViews(
            self.labels[entry],
            entry.forecast,
            about_entry(entry),
            entry.coefficients,
            seed,
            dates=_forecast_dates(entry),
        )

    def _units_forecast(self, election: int) -> frozenset[str]:
        """Return the races of one election that any of the entries with maps has forecast."""
        forecasts = (entry.forecast.of_units("all") for entry in self.carried)
        return frozenset(
            unit
            for forecast in forecasts
            for unit in forecast["unit"][forecast["election"] == election]
        )


def _forecast_dates(entry: Entry) -> dict[int, str]:
    """Return the day of each election's forecast, which the entry's horizon gives.

    Anyone's final forecast is ranked at a horizon of 1 whenever it was made, so it gets no date.
    """
    if not entry.validation and entry.horizon <= 1:
        return {}
    before = timedelta(days=entry.horizon)
    return {year: (election_day(year) - before).isoformat() for year in entry.forecast.elections}


def _entries_to_chart(entries: Sequence[Entry], models: str) -> set[Entry]:
    """Return the entries of the named models, refusing more models than a chart has colours."""
    picked = of_models(entries, models)
    if len({entry.model or entry.name for entry in picked}) > len(SERIES):
        raise UserError(f"A chart has room for {len(SERIES)} lines. Name fewer models.")
    return set(picked)


def _opening_election(entry: Entry, election: int | None) -> int:
    """Return the election to open on: the one asked for, which the entry must have, or its last."""
    years = entry.forecast.elections
    if election is None:
        return years[-1]
    if election not in years:
        raise UserError(
            f"{entry.name} has no forecast of {election}. Choose another entry, or one of "
            f"its elections: {', '.join(map(str, years))}."
        )
    return election


def _gap_maps(races: Races, election: int, units: frozenset[str], pool: Pool) -> dict[str, int]:
    """Store the two empty maps on which the page shows one entry's forecast minus another's.

    One is for vote shares and one for win probabilities. The page works out the differences itself,
    for whichever pair the reader chooses. Return the maps' positions in the `pool`, the page's
    store of shared values.
    """
    shape = layout(races, election, units).shape
    return {
        "share": pool.add_json(gap_map(shape, step=1)),
        "win_prob": pool.add_json(gap_map(shape, step=5)),
    }
