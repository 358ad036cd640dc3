"""The display of a comparison of two entries."""

from dataclasses import dataclass

import pandas as pd

from ballotbench.core.errors import check_choice
from ballotbench.leaderboard.comparison import Comparison
from ballotbench.leaderboard.grouped_comparison import GroupedComparison
from ballotbench.render.charts.maps import gap_map
from ballotbench.render.notebook.display import (
    ResultDisplay,
    Section,
    Summary,
    election_title,
    sentences,
)
from ballotbench.render.notebook.score_charts import scores_by_election, scores_by_group
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import Caption, View
from ballotbench.render.tables.comparisons import comparison_table, groups_table

_GAP_MEASURES = {"share": ("two-party share", 1, 1), "win_prob": ("chance", 100, 5)}
"""For each figure on the map: its name, what turns it into points, and the colours' step."""


@dataclass(frozen=True)
class ComparisonDisplay(ResultDisplay):
    """The verdict on a pair, their scores in each election, and a map of where they differ."""

    comparison: Comparison
    usual_charts = ("by_election",)

    def summary(self) -> Summary:
        table = comparison_table(self.comparison)
        return Summary(
            f"Comparison: {_title_of(self.comparison)}", [self.comparison.verdict], [table]
        )

    def sections(self, election: int | None = None) -> list[Section]:
        comparison = self.comparison
        scores = comparison.by_election[["a", "b"]].set_axis([comparison.a, comparison.b], axis=1)
        if election is not None:
            check_choice("election", election, scores.index)
            scores = scores.loc[[election]]
        year = int(scores.index[-1])
        office = comparison.forecasts[0].races.office
        # The lines are labelled by name, so only the map needs the letters A and B.
        described = [line.removeprefix("A: ").removeprefix("B: ") for line in comparison.caption]
        of_all = sentences(_title_of(comparison), *described, *comparison.notes)
        # The caption's last line is of the scored races, and the map shows every race.
        of_year = sentences(election_title(office, year), *comparison.caption[:-1])
        return [
            Section(scores_by_election(scores, comparison.metric, comparison.verdict), of_all),
            Section(self._gaps(year), of_year),
        ]

    def _gaps(self, year: int) -> View:
        """Return the map of A's shares less B's, or of their chances if one has no shares."""
        a, b = (
            forecast.of_elections(year).of_units("all").table.set_index("unit")
            for forecast in self.comparison.forecasts
        )
        for figure, (noun, to_points, step) in _GAP_MEASURES.items():
            if figure not in a or figure not in b:
                continue
            gaps = (to_points * (a[figure] - b[figure])).dropna()
            if gaps.empty:
                continue
            races = self.comparison.forecasts[0].races
            tiles = layout(races, year, frozenset(gaps.index))
            widest = gaps.abs().idxmax()
            title = f"They differ most in {races.name(widest)}, by {abs(gaps[widest]):.1f} points"
            note = f"A's Democratic {noun} less B's, in points. {tiles.note}"
            units = pd.DataFrame({"unit": gaps.index, "gap": gaps.to_numpy()})
            caption = Caption(title, note, gap_map(tiles.shape, step))
            return View({"gap_map": caption}, {"units": units, **tiles.tables})
        return View({"gap_map": Caption("They have no share or chance of a race in common.")})


@dataclass(frozen=True)
class GroupedComparisonDisplay(ResultDisplay):
    """The verdict on a pair in each group of their races."""

    grouped: GroupedComparison

    def summary(self) -> Summary:
        grouped = self.grouped
        title = f"Comparison by {grouped.grouping.name}: {_title_of(grouped.whole)}"
        return Summary(title, [grouped.verdict], [groups_table(grouped)])

    def sections(self) -> list[Section]:
        grouped, whole = self.grouped, self.grouped.whole
        scores = grouped.table[["a_score", "b_score"]].set_axis([whole.a, whole.b], axis=1)
        view = scores_by_group(scores, whole.metric, grouped.grouping.name, grouped.verdict)
        caption = groups_table(grouped).caption
        return [Section(view, sentences(_title_of(whole), *caption, *whole.notes))]


def _title_of(comparison: Comparison) -> str:
    races = comparison.forecasts[0].races
    return election_title(races.office, races.span(comparison.by_election.index))
