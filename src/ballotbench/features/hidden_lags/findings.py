"""The tests of a column against one line-up of results, and what a test that fits shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ballotbench.core.arrays import Array
from ballotbench.features.hidden_lags.exact_fit import (
    Regressions,
    least_squares,
    needed_terms,
    rounding_error,
)
from ballotbench.features.hidden_lags.histories import History

_LEAST_PART = 0.01
"""A smaller part of a column's spread may only make up for terms that are not quite right."""
_MANY_CELLS = 40
"""With this many more cells than terms, a fit to within rounding is no accident."""
_MOSTLY_EXPLAINED = 0.1
_PARTLY_EXPLAINED = 0.85
"""These two are ratios of the residuals' standard deviation with some terms to that without."""
_LUCKY_POLLS = 1e-3
"""How seldom the polls of a few races may pass for results."""
_FEWEST_IN_ORDER = 30
"""So many steps must all go one way before a column counts as a monotone function of a result."""
_FEWEST_OWN_WINNERS = 150
"""A real forecast may name every state's winner in one election, but hardly in three."""
_FEWEST_EARLIER_WINNERS = 40


@dataclass(frozen=True, eq=False)
class Finding:
    """A finding that some of a column's cells are made from results.

    Attributes:
        history: The line-up of results that fits.
        lags: A mask of the history's lags that the cells read.
        cells: A mask of the cells, by election and unit.
        since: The year of the earliest result that they can read.
        exact: Whether rounding explains all that the fit leaves.
    """

    history: History
    lags: Array
    cells: Array
    since: float = 0
    exact: bool = False

    def years_read(self) -> Array:
        """Return, by lag, election and unit, the year of the result that is read, or else NaN."""
        years = self.history.years
        return np.where(self.lags[:, None, None] & (years >= self.since), years, np.nan)

    def years_read_past_gaps(self) -> Array:
        """Return the years of the earlier results that are read if lags skip uncontested races.

        A user who drops those races before shifting reaches further back than `years_read` says.
        The array runs over lags, elections and units, and is NaN where nothing is read.
        """
        history = self.history
        is_earlier_contest = ~np.isnan(history.contested[0]) & (history.lags > 0)[:, None, None]
        # Number each unit's earlier contested races 1, 2, 3, ..., and keep those whose number is
        # one of the lags that were found.
        contests_ago = is_earlier_contest.cumsum(axis=0)
        is_read = is_earlier_contest & np.isin(contests_ago, history.lags[self.lags])
        return np.where(is_read & (history.years >= self.since), history.years, np.nan)


class Design:
    """Regressions of a column on terms that are made from one history of results.

    There is a regression for each measure of the results and each group of cells.

    Args:
        history: The line-up of results.
        terms: The regressors, by measure, term, election and unit.
        lags_read: A mask of terms by lags, for the lags that each term is made from.
        known: A mask of the cells, by election and unit, in which the column has a value.
        pooled: Whether all cells form one group. If not, each election is a group.
        since: The year of the earliest result in the terms.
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
        self.history = history
        self.lags_read = lags_read
        self.since = since
        # To keep the arrays small, each group's cells with a value are moved to the front, and all
        # groups are cut to the length of the fullest.
        known_by_group = known.reshape(1, -1) if pooled else known
        groups, group_size = known_by_group.shape
        most_known = known_by_group.sum(axis=1).max()
        known_first = np.argsort(~known_by_group, axis=1, kind="stable")[:, :most_known]
        self.positions = known_first + group_size * np.arange(groups)[:, None]
        """Each group's cells, as positions in the flattened grid, with the known ones first."""
        flat_terms = terms.reshape(*terms.shape[:2], -1)
        # Shape: measures by groups by terms by cells.
        grouped_terms = flat_terms.take(self.positions, axis=2).swapaxes(1, 2)
        self.regressions = Regressions(grouped_terms, known.take(self.positions))

    def finding(self, column: Array, measure: int, group: int) -> Finding:
        """Work out which results a user's column was computed from, once a regression fits it.

        `measure` picks the form of the results that fits, such as share or margin, and `group`
        picks the cells: one election, or all together. Backward elimination keeps the lags that are
        needed. The race's own result and later ones are kept only on strong evidence, since they
        get the column refused as a leak.
        """
        lags = self.history.lags
        is_fitted_cell = self.regressions.cells[measure, group]
        is_used_term = self.regressions.used[measure, group]
        positions = self.positions[group, is_fitted_cell]
        terms = self.regressions.terms[measure, group][is_used_term][:, is_fitted_cell]
        values = column.take(positions)
        lags_read = self.lags_read[is_used_term]

        # Lag 0 is the race itself and negative lags are later races, so this marks the terms that
        # are made from earlier results alone.
        is_earlier = ~lags_read[:, lags <= 0].any(axis=1)
        needed_positions = needed_terms(terms, values)
        is_own_result = lags[lags_read[needed_positions].any(axis=0)].tolist() == [0]
        needs_later_terms = not is_earlier[needed_positions].all() and not is_own_result
        if needs_later_terms and not _later_terms_are_real(terms, is_earlier, values):
            # The evidence of a leak is too weak, so the elimination is redone on earlier results.
            needed_positions = np.flatnonzero(is_earlier)[needed_terms(terms[is_earlier], values)]
        weights, residual_sd = least_squares(terms[needed_positions], values)

        is_read = lags_read[needed_positions].any(axis=0)
        if _fades_out(terms[needed_positions], weights, values, residual_sd):
            # Older lags may have weights too small to detect, so all of them count as used.
            is_read |= lags > lags[is_read].min()
        cells = np.zeros(column.shape, bool)
        cells.put(positions, True)
        is_exact = residual_sd < rounding_error(values)
        return Finding(self.history, is_read, cells, self.since, is_exact)


def _later_terms_are_real(terms: Array, is_earlier: Array, values: Array) -> bool:
    """Return whether a user's column really holds its own race's result, or a later one.

    Polls foretell the result, so a legitimate blend of polls and earlier results has weight on it
    too. But the result then explains only some of what the earlier results leave. In a leak it
    explains nearly all of that, or all but the rounding.

    `values` is the column, and `terms` the results that it is regressed on, as regressors by races.
    `is_earlier` marks the regressors that are results of earlier races.
    """
    _, sd_with_later = least_squares(terms, values)
    _, sd_earlier_only = least_squares(terms[is_earlier], values)
    variance_explained_by_later = sd_earlier_only**2 - sd_with_later**2
    if variance_explained_by_later < (_LEAST_PART * values.std()) ** 2:
        return False
    spare_cells = len(values) - len(terms)
    if sd_with_later < rounding_error(values) and spare_cells >= _MANY_CELLS:
        return sd_with_later < _PARTLY_EXPLAINED * sd_earlier_only
    # With d degrees of freedom, luck shrinks the residuals by a factor f with a chance of about
    # f^d. We demand a fit that is closer by the factor whose chance is `_LUCKY_POLLS`.
    shrinkage_by_luck = _LUCKY_POLLS ** (1 / (spare_cells - 1))
    return bool(sd_with_later < _MOSTLY_EXPLAINED * shrinkage_by_luck * sd_earlier_only)


def _fades_out(terms: Array, weights: Array, values: Array, residual_sd: float) -> bool:
    """Return whether the lags' weights shrink into the noise, as an exponential mean's do.

    `values` is a user's column and `terms` are the past results that it was regressed on, newest
    first. If the weights fade, the column uses still older results too, with weights too small to
    detect. The signs are that the oldest term's weight is at most half the largest, and that
    dropping it less than triples the residuals' standard deviation.
    """
    if len(weights) < 3 or abs(weights[-1]) > abs(weights).max() / 2:
        return False
    _, sd_without_oldest = least_squares(terms[:-1], values)
    return sd_without_oldest < 3 * residual_sd


def best_fits(
    designs: Sequence[Design], column: Array, groups_to_search: Array | None = None
) -> list[Finding]:
    """Regress a user's column on election results in many ways, and report the best fits.

    Each of the `designs` is one guess at how the column was computed. They all split the cells into
    the same groups: one for each election, or one in all. A group that some design fits almost
    exactly gets a `Finding`, which names the results used. `groups_to_search` is a mask that limits
    the search.
    """
    if not designs:
        return []
    values = column.take(designs[0].positions)
    rounding = rounding_error(column[~np.isnan(column)])
    # For each design, an array of measures by groups, which is infinite where there is no fit.
    misfits = [design.regressions.misfits(values, rounding) for design in designs]
    least_by_design = np.array([misfit.min(axis=0) for misfit in misfits])
    has_fit = np.isfinite(least_by_design).any(axis=0)
    if groups_to_search is not None:
        has_fit = has_fit & groups_to_search
    findings = []
    for group in np.flatnonzero(has_fit).tolist():
        best_design = int(least_by_design[:, group].argmin())
        best_measure = int(misfits[best_design][:, group].argmin())
        findings.append(designs[best_design].finding(column, best_measure, group))
    return findings


def monotone_findings(history: History, column: Array) -> Iterator[Finding]:
    """Yield a finding for each result that a user's column follows in order, if not linearly.

    This catches columns made from results that a regression misses, such as a result's logit, its
    rank, or who won. `history` holds the results by lag, and those that are tried run from the next
    race (lag -1) to the fourth race before.
    """
    is_binary = len(np.unique(column[~np.isnan(column)])) == 2
    for position in np.flatnonzero((history.lags >= -1) & (history.lags <= 4)):
        lag = history.lags[position]
        # The first measure is the Democratic two-party share, here as elections by units.
        shares = history.contested[0, position]
        cells = ~np.isnan(column) & ~np.isnan(shares)
        if is_binary:
            # A column with two values is made from results if it names every race's winner.
            min_races = _FEWEST_EARLIER_WINNERS if lag > 0 else _FEWEST_OWN_WINNERS
            has_higher_value = column[cells] == np.nanmax(column)
            democrat_won = shares[cells] > 50
            # The higher value may stand for either party, so always disagreeing counts too.
            agrees = has_higher_value == democrat_won
            names_every_winner = agrees.all() or not agrees.any()
            if cells.sum() < min_races or not names_every_winner:
                continue
        elif not _same_order(column.reshape(1, -1), shares.reshape(1, -1))[0]:
            # It is not monotone across all elections, but a rank still is within each of them.
            cells &= _same_order(column, shares)[:, None]
        if cells.any():
            yield Finding(history, history.lags == lag, cells)


def _same_order(values: Array, shares: Array) -> Array:
    """Return, for each row, whether the values only rise, or only fall, as the shares rise.

    No real predictor puts many races in exactly the order of their results, so such values were
    computed from them. A row with too few changes of value to rule out chance gives false.
    """
    is_missing = np.isnan(values) | np.isnan(shares)
    # Sort each row by share, with the missing last, and take the steps between adjacent values.
    order = np.argsort(np.where(is_missing, np.inf, shares))
    steps = np.diff(np.take_along_axis(np.where(is_missing, np.nan, values), order, axis=1))
    rises = (steps > 0).sum(axis=1)
    falls = (steps < 0).sum(axis=1)
    return np.asarray((np.minimum(rises, falls) == 0) & (rises + falls >= _FEWEST_IN_ORDER))
