"""The page of one forecast, and the report of many entries."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ballotbench.core.errors import UserError, check_choice
from ballotbench.core.forecast import Forecast
from ballotbench.core.text import counted
from ballotbench.leaderboard.board import SCHEMES
from ballotbench.leaderboard.entry import Entry, labels
from ballotbench.report.boards import COLUMNS, all_standings, days_out
from ballotbench.report.entry import Detail
from ballotbench.report.files import write_images, write_page
from ballotbench.report.overview import overview
from ballotbench.report.style import SERIES
from ballotbench.scoring.nation import own_units

DETAILED = 12
"""The page carries the states of so many backtests, and of as many published forecasts."""


def write_forecast_page(
    name: str,
    forecast: Forecast,
    path: str | Path,
    *,
    seed: int = 0,
    draws: int | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write the page of one forecast.

    Args:
        name: The title. The `notes` stand under it, as typed.
        forecast: With its electors and any results, as `score(...).forecast` has them.
        path: The HTML file.
        seed, draws: For the Electoral College: by default 20,000 with results, else 100,000.
    """
    scored = forecast.table["actual"].notna().any()
    lede = (
        "A national forecast." if own_units(forecast) == "nation" else "A forecast, state by state."
    )
    lede = "The forecast, and how it met the results." if scored else lede
    detail = Detail(name, forecast, seed=seed, draws=draws)
    contents = {"lede": lede, "notes": list(notes), "entries": [detail.to_json()]}
    write_page(name, contents, forecast.races, Path(path))


def _of_models(entries: Sequence[Entry], models: str) -> set[Entry]:
    known = dict.fromkeys(entry.model or entry.name for entry in entries)
    wanted = [models] if models in known else [name.strip() for name in models.split(",")]
    for name in wanted:
        check_choice("model", name, known)
    if len(set(wanted)) > len(SERIES):
        raise UserError(f"A chart has room for {len(SERIES)} lines. Name fewer models.")
    return {entry for entry in entries if (entry.model or entry.name) in wanted}


class Report:
    """Entries, ranked and charted.

    The report opens on `election` and on the first of `featured`, by default the leader's latest.
    The `featured` entries, which must be among `entries`, get their maps whatever their rank.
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
        self.picked = None if models is None else _of_models(self.entries, models)
        self.standings = all_standings(self.entries)
        listed = dict.fromkeys(row.entry for one in self.standings for row in one.board.rows)
        if self.picked:
            listed = dict.fromkeys(sorted(listed, key=lambda one: one not in (self.picked or ())))
        self.carried, self.problems = list(featured), []
        for kind in ("backtest", "published"):
            room = DETAILED
            for entry in (entry for entry in listed if entry.kind == kind and room):
                if reason := entry.problem():
                    self.problems.append(reason)
                else:
                    self.carried += [entry] * (entry not in featured)
                    room -= 1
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
        places = {entry: place for place, entry in enumerate(self.carried)}
        contents = {
            "lede": self._lede(),
            "columns": COLUMNS,
            "boards": [standings.to_json(places, self.picked) for standings in self.standings],
            "overview": overview(self.entries, self.picked).to_json(),
            "entries": [self._detail(entry).to_json() for entry in self.carried],
            "election": self.election,
        }
        if len(self.carried) < len(self.entries):
            contents["carried"] = (
                f"Maps are included for {len(self.carried)} of the {len(self.entries):,} entries: "
                "the underlined ones, from the top of the first boards. "
                "Add another with ballotbench report --entry NAME."
            )
        write_page("Which forecast is really better?", contents, self.entries[0].races, Path(path))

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
            for path in write_images(
                view,
                detail.forecast.races,
                f"{source} Chart: ballotbench",
                Path(folder),
                image_format,
            )
        ]

    def _lede(self) -> str:
        board = self.standings[0].board
        if not board.ranked:
            return f"{counted(len(self.entries), 'forecast')}, held against the results."
        leader, place = board.ranked[0], "the nation" if board.units == "nation" else "a state"
        score = (
            f"typically misses {place} by {leader.metrics['rmse']:.1f} points (RMSE)"
            if board.metric.name == "rmse"
            else f"has a Brier score of {leader.cells['brier']}"
        )
        return " ".join(
            [
                board.verdict,
                f"{'The leader' if board.verdict else leader.label} {score}, "
                f"{days_out(board.horizon)}.",
                f"It is the best of {leader.best_of:,} settings, chosen with hindsight."
                * (leader.best_of > 1),
            ]
        ).strip()

    def _detail(self, entry: Entry) -> Detail:
        made = (
            f"A backtest, validated {SCHEMES[entry.validation]}"
            if entry.validation
            else "A published forecast"
        )
        about = " ".join([f"{made}, {days_out(entry.horizon)}.", *entry.notes])
        seed = int(entry.params.get("seed", 0))
        return Detail(self.labels[entry], entry.forecast, about, entry.coefficients, seed)
