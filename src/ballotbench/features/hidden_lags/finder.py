"""Which results a user's column is made from, whatever it is called and however it is scaled.

The test is one regression: for election t and unit u,

    column[t, u] = a + sum over k of w[k] * result[k races before t, u],

where k runs over earlier races, the race itself (0) and later races (below 0). If it fits
exactly, the column is made from the results that have weight. It is fitted to all elections
together, which needs few units, and to each election alone, which lets the weights differ
between elections, as those of an expanding mean do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.data.dataset import Dataset
from ballotbench.features.hidden_lags.exact_fit import (
    Regressions,
    least_squares,
    needed_terms,
    rounding_error,
)
from ballotbench.features.hidden_lags.histories import History, histories_of

_WINDOWS = ((0, 0), (0, 1), (-1, 2), (-2, 4), (0, np.inf), (-np.inf, np.inf))
"""The first and last lag of each regression. A short one suits few units or short histories."""
_MEAN_STARTS = 4
"""A shifted mean may start up to three elections before the column has its first value."""
_LEAST_PART = 0.01
"""A smaller part of a column's spread may only make up for terms that are not quite right."""
_MANY_CELLS = 40
_MOSTLY_EXPLAINED = 0.1
_LUCKY_POLLS = 1e-3
"""How seldom the polls of a few races may pass for results."""
_PARTLY_EXPLAINED = 0.85
_FEWEST_IN_ORDER = 30
_FEWEST_OWN_WINNERS = 150
"""To call one election's states all right is honest. To call three elections' is not."""
_FEWEST_EARLIER_WINNERS = 40


@dataclass(frozen=True, eq=False)
class _Finding:
    """The `cells` (elections by units) are made from a history's `lags` (a mask) `since` a year."""

    history: History
    lags: Array
    cells: Array
    since: float = 0
    exact: bool = False
    """Whether rounding explains all that the fit leaves."""

    def years_read(self) -> Array:
        """By lag, election and unit, the years of the results that are read; else missing."""
        years = self.history.years
        return np.where(self.lags[:, None, None] & (years >= self.since), years, np.nan)

    def years_read_past_gaps(self) -> Array:
        """The same for a user who dropped the uncontested races, and so reaches further back."""
        history = self.history
        earlier = ~np.isnan(history.contested[0]) & (history.lags > 0)[:, None, None]
        read = earlier & np.isin(earlier.cumsum(axis=0), history.lags[self.lags])
        return np.where(read & (history.years >= self.since), history.years, np.nan)


class _Design:
    """Terms made from one history, to be fitted to all elections together or to each alone.

    `terms` runs over measures, terms, elections and units, and `lags_read` over terms and lags.
    """

    def __init__(
        self,
        history: History,
        terms: Array,
        lags_read: Array,
        known: Array,
        *,
        pooled: bool,
        since: float = 0,
    ) -> None:
        self.history, self.lags_read, self.pooled, self.since = history, lags_read, pooled, since
        # Each group's cells, as positions in the flattened grid, with the known ones first.
        groups = known.reshape(1, -1) if pooled else known
        order = np.argsort(~groups, axis=1, kind="stable")[:, : groups.sum(axis=1).max()]
        self.places = order + groups.shape[1] * np.arange(len(groups))[:, None]
        terms = terms.reshape(*terms.shape[:2], -1).take(self.places, axis=2).swapaxes(1, 2)
        self.regressions = Regressions(terms, known.take(self.places))

    def finding(self, column: Array, measure: int, group: int) -> _Finding:
        """What a regression that fits says about the column."""
        regressions, lags = self.regressions, self.history.lags
        fitted, used = regressions.cells[measure, group], regressions.used[measure, group]
        places = self.places[group, fitted]
        terms, y = regressions.terms[measure, group][used][:, fitted], column.take(places)
        lags_read = self.lags_read[used]
        earlier = ~lags_read[:, lags <= 0].any(axis=1)
        needed = needed_terms(terms, y)
        is_own_result = lags[lags_read[needed].any(axis=0)].tolist() == [0]
        if not (earlier[needed].all() or is_own_result or _foresees(terms, earlier, y)):
            needed = np.flatnonzero(earlier)[needed_terms(terms[earlier], y)]
        terms, lags_read = terms[needed], lags_read[needed]
        weights, spread = least_squares(terms, y)
        exact = spread < rounding_error(y)

        read = lags_read.any(axis=0)
        if _fades_out(terms, weights, y, spread):
            read |= lags > lags[read].min()
        cells = np.zeros(column.shape, bool)
        cells.put(places, True)
        return _Finding(self.history, read, cells, self.since, exact)


def _foresees(terms: Array, earlier: Array, y: Array) -> bool:
    """Whether the terms that are not `earlier` are really part of the values.

    Polls foretell the result, so an honest blend of polls and earlier results has weight on it
    too. But the result then explains only some of what the earlier results leave. In a slip it
    explains nearly all of that, or all but the rounding.
    """
    with_them, without = least_squares(terms, y)[1], least_squares(terms[earlier], y)[1]
    if without**2 - with_them**2 < (_LEAST_PART * y.std()) ** 2:
        return False
    only_rounding = with_them < rounding_error(y) and len(y) - len(terms) >= _MANY_CELLS
    if only_rounding:
        return with_them < _PARTLY_EXPLAINED * without
    luck = _LUCKY_POLLS ** (1 / (len(y) - 1 - len(terms)))
    return bool(with_them < _MOSTLY_EXPLAINED * luck * without)


def _fades_out(terms: Array, weights: Array, y: Array, spread: float) -> bool:
    """Whether the weights shrink into the noise, so that older results count too, unseen."""
    if len(weights) < 3 or abs(weights[-1]) > abs(weights).max() / 2:
        return False
    return least_squares(terms[:-1], y)[1] < 3 * spread


class LagFinder:
    """Finds the results in columns, which are grids of the `years` by the main units."""

    def __init__(self, data: Dataset, years: Array) -> None:
        self.data, self.years = data, years
        # Columns with the same gaps meet the same regressions.
        self._designs = lru_cache(4)(self._designs_for)

    @cached_property
    def _histories(self) -> tuple[list[History], list[History]]:
        return histories_of(self.data, self.years)

    def results_in(self, column: Array) -> tuple[Array, bool]:
        """The results that a column reads, and whether any is of its own election or a later one.

        The first is a mask of elections by units by the elections that are read.
        """
        column = np.where(np.isfinite(column), column, np.nan)
        findings = self._findings(column, national=False)
        highest, lowest = np.fmax.reduce(column, axis=1), np.fmin.reduce(column, axis=1)
        if not (highest > lowest).any():
            findings += self._findings(highest[:, None], national=True)

        reads, foresees = np.zeros((*column.shape, len(self.years)), bool), False
        unexplained = _unexplained(findings, ~np.isnan(column))
        for finding in findings:
            years = finding.years_read()
            not_yet_known = (years >= self.years[:, None]) & finding.cells
            if not finding.exact:
                # By state, the race before may be of the same year. A loose fit does not show that
                # those few cells read it.
                not_yet_known[finding.history.lags > 0] = False
            # Elections before the backtests begin are only trained on, so purging is enough.
            foresees |= bool(not_yet_known[:, self.years >= self.data.races.backtested_from].any())
            # An election in which nothing was found is taken to be made as the others are.
            elections = finding.cells.any(axis=1) | unexplained
            past_gaps = np.where(np.isnan(column), np.nan, finding.years_read_past_gaps())
            for source in (years, past_gaps):
                source = np.where(finding.cells | (source < self.years[:, None]), source, np.nan)
                source = source[~np.isnan(source).all(axis=(1, 2))]
                reads[elections] |= (source[:, elections, :, None] == self.years).any(axis=0)
        return reads, foresees

    def _findings(self, column: Array, *, national: bool) -> list[_Finding]:
        known = ~np.isnan(column)
        if len(np.unique(column[known])) < 2:
            return []
        together = _best_fits(self._designs(known.tobytes(), national, True), column)
        findings = [one for one in together if one.exact]
        if (remaining := _unexplained(findings, known)).any() and not national:
            designs = self._designs(known.tobytes(), national, False)
            findings += _best_fits(designs, column, remaining)
        # A loose fit to all elections speaks only for those that have no exact fit of their own.
        remaining = _unexplained([one for one in findings if one.exact], known)
        for finding in together:
            if (cells := finding.cells & remaining[:, None]).any():
                findings.append(replace(finding, cells=cells))
        for history in self._histories[national]:
            findings += _monotone_findings(history, column)
        return [one for one in findings if one.lags.any()]

    def _designs_for(self, known_bytes: bytes, national: bool, pooled: bool) -> list[_Design]:
        known = np.frombuffer(known_bytes, bool).reshape(len(self.years), -1)
        designs = []
        for history in self._histories[national]:
            lags, each_lag = history.lags, np.eye(len(history.lags), dtype=bool)
            for first, last in _WINDOWS:
                window = (lags >= first) & (lags <= last)
                # Pooled, no cell has every lag. Alone, the intercept turns a share into a lean.
                if window.any() and not (pooled and np.isinf(first)):
                    terms = history.contested[: None if pooled else -1, window]
                    designs.append(_Design(history, terms, each_lag[window], known, pooled=pooled))
            if pooled:
                designs += self._designs_with_means(history, known)
        return designs

    def _designs_with_means(self, history: History, known: Array) -> Iterator[_Design]:
        """Where histories differ in length, so do the weights of a mean, which is then one term."""
        held = np.unique(history.years[history.years <= self.years[known.any(axis=1)][0]])
        for since in [0, *held[1:][-_MEAN_STARTS:]]:
            for means, weights in history.means(since):
                yield _Design(history, means, weights > 0, known, pooled=True, since=since)


def _unexplained(findings: Sequence[_Finding], known: Array) -> Array:
    """The elections that have `known` cells, and no finding."""
    elections = known.any(axis=1)
    for finding in findings:
        elections &= ~finding.cells.any(axis=1)
    return np.asarray(elections)


def _best_fits(
    designs: Sequence[_Design], column: Array, wanted: Array | None = None
) -> list[_Finding]:
    """For each `wanted` group of the designs, what its best regression says, if any fits."""
    if not designs:
        return []
    values = column.take(designs[0].places)
    rounding = rounding_error(column[~np.isnan(column)])
    misfits = [design.regressions.misfits(values, rounding) for design in designs]
    least = np.array([misfit.min(axis=0) for misfit in misfits])
    fitting = np.isfinite(least).any(axis=0)
    findings = []
    for group in np.flatnonzero(fitting if wanted is None else fitting & wanted).tolist():
        best = int(least[:, group].argmin())
        findings.append(designs[best].finding(column, int(misfits[best][:, group].argmin()), group))
    return findings


def _monotone_findings(history: History, column: Array) -> Iterator[_Finding]:
    """Functions of one result that are not linear: its logit, its rank, or who won."""
    two_valued = len(np.unique(column[~np.isnan(column)])) == 2
    for position in np.flatnonzero((history.lags >= -1) & (history.lags <= 4)):
        lag, shares = history.lags[position], history.contested[0, position]
        cells = ~np.isnan(column + shares)
        if two_valued:
            fewest = _FEWEST_EARLIER_WINNERS if lag > 0 else _FEWEST_OWN_WINNERS
            agrees = (column[cells] == np.nanmax(column)) == (shares[cells] > 50)
            cells &= cells.sum() >= fewest and (agrees.all() or not agrees.any())
        elif not _same_order(column.reshape(1, -1), shares.reshape(1, -1))[0]:
            cells &= _same_order(column, shares)[:, None]
        if cells.any():
            yield _Finding(history, history.lags == lag, cells)


def _same_order(values: Array, shares: Array) -> Array:
    """For each row, whether the values only rise, or only fall, with the shares."""
    missing = np.isnan(values + shares)
    order = np.argsort(np.where(missing, np.inf, shares))
    steps = np.diff(np.take_along_axis(np.where(missing, np.nan, values), order, axis=1))
    rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    return np.asarray((np.minimum(rises, falls) == 0) & (rises + falls >= _FEWEST_IN_ORDER))
