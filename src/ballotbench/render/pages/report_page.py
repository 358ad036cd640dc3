"""The report of many entries."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.threads import one_blas_thread
from ballotbench.leaderboard.entry import Entry, labels, of_models
from ballotbench.offices.races import Races
from ballotbench.render.charts.maps import gap_map
from ballotbench.render.charts.style import SERIES
from ballotbench.render.pages.about import about
from ballotbench.render.pages.boards import all_standings
from ballotbench.render.pages.entry import Detail
from ballotbench.render.pages.files import write_images, write_page
from ballotbench.render.pages.overview import overview
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Pool


def _lines(entries: Sequence[Entry], models: str) -> set[Entry]:
    picked = of_models(entries, models)
    if len({entry.model or entry.name for entry in picked}) > len(SERIES):
        raise UserError(f"A chart has room for {len(SERIES)} lines. Name fewer models.")
    return set(picked)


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
        self.picked = None if models is None else _lines(self.entries, models)
        self.standings = all_standings(self.entries)
        listed = dict.fromkeys(row.entry for one in self.standings for row in one.board.rows)
        if self.picked:
            listed = dict.fromkeys(sorted(listed, key=lambda one: one not in (self.picked or ())))
        self.carried, self.problems = list(featured), []
        for entry in (entry for entry in listed if entry not in featured):
            if reason := entry.problem():
                self.problems.append(reason)
            else:
                self.carried.append(entry)
        if not self.carried:
            raise UserError(self.problems[0])
        opening = self.carried[0]
        self.election = opening.forecast.elections[-1] if election is None else election
        if self.election not in opening.forecast.elections:
            raise UserError(
                f"{opening.name} has no forecast of {election}. Choose another entry, or one of "
                f"its elections: {', '.join(map(str, opening.forecast.elections))}."
            )

    def write(self, path: str | Path) -> None:
        pool, places = Pool(), {entry: place for place, entry in enumerate(self.carried)}
        with one_blas_thread():
            details = [self._detail(entry).pooled(pool) for entry in self.carried]
        races = self.carried[0].races
        years = {year for entry in self.carried for year in entry.forecast.elections}
        contents = {
            "boards": [one.pooled(pool, places, self.picked) for one in self.standings],
            "overview": overview(self.entries, self.picked).pooled(pool),
            "entries": details,
            "election": self.election,
            "gapMaps": {year: _gap_maps(races, year, pool) for year in sorted(years)},
        }
        write_page("Which forecast is really better?", contents, pool, races, Path(path))

    def save_charts(self, folder: str | Path, image_format: str = "png") -> list[Path]:
        """Save the charts that the page opens with, each as a `png` or an `svg`."""
        check_choice("chart format", image_format, ("png", "svg"))
        detail = self._detail(self.carried[0])
        views = [
            (self.standings[0].view(self.picked), f"{self.standings[0].title}."),
            (overview(self.entries, self.picked), ""),
            (detail.election(self.election), f"{detail.name} in {self.election}. {detail.about}"),
            (detail.overall(), f"{detail.name}. {detail.about}"),
        ]
        return [
            path
            for view, source in views
            for path in write_images(view, source, Path(folder), image_format)
        ]

    def _detail(self, entry: Entry) -> Detail:
        seed = int(entry.params.get("seed", 0))
        return Detail(self.labels[entry], entry.forecast, about(entry), entry.coefficients, seed)


def _gap_maps(races: Races, election: int, pool: Pool) -> dict[str, int]:
    """The maps of two entries' differences, which the page works out, in shares or in chances."""
    rows = layout(races, election, frozenset()).rows
    steps = {"share": 1, "win_prob": 5}
    return {name: pool.add_json(gap_map(rows, step)) for name, step in steps.items()}
