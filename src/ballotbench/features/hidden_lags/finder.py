"""Which results a user's column is made from, whatever it is called and however it is scaled.

The test is one regression: for election t and unit u,

    column[t, u] = a + sum over k of w[k] * result[k races before t, u],

where k runs over earlier races, the race itself (0) and later races (below 0). If it fits
exactly, the column is made from the results that have weight. It is fitted to all elections
together, which needs few units, and to each election alone, which lets the weights differ
between elections, as those of an expanding mean do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.features.hidden_lags.findings import Design, Finding, best_fits, monotone_findings
from ballotbench.features.hidden_lags.histories import History, histories_of

_LAG_RANGES = ((0, 0), (0, 1), (-1, 2), (-2, 4), (0, np.inf), (-np.inf, np.inf))
"""The first and last lag of each regression. A short one suits few units or short histories."""
_MEAN_STARTS = 4
"""A shifted mean may start up to three elections before the column has its first value."""


class LagFinder:
    """Finds which results a column is made from. A column is a grid of `years` by main units."""

    def __init__(self, data: Dataset, years: Array) -> None:
        self.data = data
        self.years = years
        # Columns that have values in the same cells are fitted with the same designs.
        self._cached_designs = lru_cache(4)(self._designs)

    @cached_property
    def _all_histories(self) -> tuple[list[History], list[History]]:
        return histories_of(self.data, self.years)

    def _histories(self, national: bool) -> list[History]:
        """Return the line-ups of the nation's results if `national`, and else of the units'."""
        of_units, of_nation = self._all_histories
        return of_nation if national else of_units

    def results_in(self, column: Array) -> tuple[Array, bool]:
        """Find which election results a user's column was computed from, and whether it leaks.

        Users may build a column from past results without saying so, and a backtest must know, to
        drop the training rows that contain the result being forecast. `column` is elections by
        units. The first value returned is a mask: [i, u, j] is true if unit u's value in election i
        uses results of election j. The second is true if a value uses the result of its own
        election or of a later one.
        """
        column = np.where(np.isfinite(column), column, np.nan)
        findings = self._findings(column, national=False)
        highest = np.fmax.reduce(column, axis=1)
        lowest = np.fmin.reduce(column, axis=1)
        varies_between_units = (highest > lowest).any()
        if not varies_between_units:
            # A column with one value for each election may be made from the national vote.
            findings += self._findings(highest[:, None], national=True)

        reads = np.zeros((*column.shape, len(self.years)), bool)
        is_unexplained = _unexplained_elections(findings, ~np.isnan(column))
        for finding in findings:
            # A finding says that some cells were computed from results at certain lags. We assume
            # the same of the elections for which nothing was found, to be on the safe side.
            applies_to = finding.cells.any(axis=1) | is_unexplained
            # The user may or may not have skipped uncontested races, so both readings count.
            years_skipping_uncontested = np.where(
                np.isnan(column), np.nan, finding.years_read_past_gaps()
            )
            for years_read in (finding.years_read(), years_skipping_uncontested):
                reads[applies_to] |= self._as_reads(years_read, finding.cells, applies_to)
        return reads, any(self._is_leak(finding) for finding in findings)

    def _as_reads(self, years_read: Array, fitted_cells: Array, is_chosen: Array) -> Array:
        """Turn the years of the results that a column uses into a mask of elections.

        `years_read` is lags by elections by units, with NaN where no result is used. `is_chosen`
        picks some elections. In the mask that is returned, [i, u, j] is true if unit u's value in
        the i-th of those uses a result of election j.
        """
        # A regression showed the pattern only in the `fitted_cells`. Elsewhere it is assumed, and
        # an assumption must not accuse a column of holding its own or a later result.
        is_earlier = years_read < self.years[:, None]
        years_read = np.where(fitted_cells | is_earlier, years_read, np.nan)
        lag_is_used = ~np.isnan(years_read).all(axis=(1, 2))
        years_read = years_read[lag_is_used]
        return np.asarray((years_read[:, is_chosen, :, None] == self.years).any(axis=0))

    def _is_leak(self, finding: Finding) -> bool:
        """Return whether a user's column holds a result that was unknown on the forecast date.

        The `finding` says which results some of the column's cells were computed from. It is a leak
        if, in an election that is backtested, one of them is of that year or a later one.
        """
        not_yet_known = (finding.years_read() >= self.years[:, None]) & finding.cells
        if not finding.exact:
            # If a state has two races in a year, its "previous race" can be of that same year. An
            # approximate fit does not show that those few cells use it, so previous races are
            # cleared.
            not_yet_known[finding.history.lags > 0] = False
        # Elections before the backtests begin are only trained on, so it is enough that each
        # fold drops the training rows that contain the result being forecast.
        is_backtested = self.years >= self.data.races.backtested_from
        return bool(not_yet_known[:, is_backtested].any())

    def _findings(self, column: Array, *, national: bool) -> list[Finding]:
        """Return every way in which a user's column was found to be computed from results.

        The column (elections by units) is regressed on results in all elections together, then in
        each election that has no exact fit yet, and last it is tested for being a monotone function
        of one result. With `national`, the nation's results are used in place of the units'.
        """
        has_value = ~np.isnan(column)
        if len(np.unique(column[has_value])) < 2:
            return []
        # A design is a set of regressors to try. The mask goes as bytes, to be a cache's key.
        pooled_designs = self._cached_designs(has_value.tobytes(), national, pooled=True)
        pooled_findings = best_fits(pooled_designs, column)
        findings = [finding for finding in pooled_findings if finding.exact]
        is_unexplained = _unexplained_elections(findings, has_value)
        if is_unexplained.any() and not national:
            designs = self._cached_designs(has_value.tobytes(), national, pooled=False)
            findings += best_fits(designs, column, is_unexplained)

        # A loose fit to all elections speaks only for those that have no exact fit of their own.
        exact_findings = [finding for finding in findings if finding.exact]
        is_unexplained = _unexplained_elections(exact_findings, has_value)
        for finding in pooled_findings:
            cells = finding.cells & is_unexplained[:, None]
            if cells.any():
                findings.append(replace(finding, cells=cells))
        for history in self._histories(national):
            findings += monotone_findings(history, column)
        return [finding for finding in findings if finding.lags.any()]

    def _designs(self, known_bytes: bytes, national: bool, pooled: bool) -> list[Design]:
        """Return the regressions by which to test whether a user's column is made from results.

        There is one for each history (a way of lining results up by lag, such as by seat or by
        state) and each range of lags. `known_bytes` is the mask of the cells that have a value, as
        bytes so that it can be a cache key. `pooled` designs fit all elections together, and the
        others fit each alone.
        """
        has_value = np.frombuffer(known_bytes, bool).reshape(len(self.years), -1)
        designs = []
        for history in self._histories(national):
            # Each regressor here is the result at a single lag, which the identity matrix records.
            one_lag_each = np.eye(len(history.lags), dtype=bool)
            # A measure is a form of the result, such as share or margin. The last one is the lean:
            # the share less the nation's. Within one election that is the share less a constant,
            # which the intercept absorbs, so it is needed only when the elections are pooled.
            measures = history.contested if pooled else history.contested[:-1]
            for first_lag, last_lag in _LAG_RANGES:
                if pooled and np.isinf(first_lag):
                    continue  # Across all elections, no cell has a result at every lag.
                is_in_range = (history.lags >= first_lag) & (history.lags <= last_lag)
                if is_in_range.any():
                    terms = measures[:, is_in_range]
                    designs.append(
                        Design(history, terms, one_lag_each[is_in_range], has_value, pooled=pooled)
                    )
            if pooled:
                designs += self._designs_with_means(history, has_value)
        return designs

    def _designs_with_means(self, history: History, known: Array) -> Iterator[Design]:
        """Yield regressions that test whether a user's column is a mean of election results.

        An expanding mean gives each race a weight that depends on how many races the unit has had.
        No regression on single lags can fit that for all units, so the whole mean is offered as one
        regressor. `history` holds the results by lag, and `known` masks the cells with a value.
        """
        first_year_with_values = self.years[known.any(axis=1)][0]
        years_until_then = np.unique(history.years[history.years <= first_year_with_values])
        # The mean may start with the first result ever (a `since` of 0), or in one of the last few
        # elections up to the column's first value.
        for since in [0, *years_until_then[1:][-_MEAN_STARTS:]]:
            for means, weights in history.means(since):
                yield Design(history, means, weights > 0, known, pooled=True, since=since)


def _unexplained_elections(findings: Sequence[Finding], has_value: Array) -> Array:
    """Return a mask of the elections in which a column has values but no finding yet.

    A finding says that some cells were computed from election results. `has_value` marks, by
    election and unit, the cells in which the column has a value.
    """
    is_unexplained = has_value.any(axis=1)
    for finding in findings:
        is_unexplained &= ~finding.cells.any(axis=1)
    return np.asarray(is_unexplained)
