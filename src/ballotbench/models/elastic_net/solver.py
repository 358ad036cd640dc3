"""Many small elastic nets solved at once, exactly, by an active-set method.

A column is active while its coefficient may differ from 0. Once the active columns and their
signs are known, the elastic net is a system of linear equations. So the search solves that
system, drops a column whose coefficient would change sign, and adds the columns that would improve
the fit, until there is none to drop or to add.
"""

import numpy as np

from ballotbench.core.arrays import Array

_TOLERANCE = 1e-11
"""A column enters only if its gradient exceeds its lasso penalty by more than this."""
_JITTER = 1e-9
"""A ridge too small to matter, which keeps duplicated columns solvable."""
_RIDGE_FOR_WARM_START = 1e-4
"""From this ridge on, the answer does not depend on where the search starts."""
_ENTERING_PER_STEP = 3
_STEPS_PER_COLUMN = 100
"""The search gives up after this many steps for each column, far more than it ever needs."""


def solve_elastic_nets(
    xx: Array, xy: Array, l1: Array, l2: Array, positive: Array, start: Array | None = None
) -> Array:
    """For each of many problems, find the b that minimises b'(xx)b/2 - (xy)'b + l1|b| + l2 b^2/2.

    With xx = X'X/n and xy = X'y/n, this is the objective of scikit-learn's `ElasticNet`.

    Args:
        xx: Problems x columns x columns.
        xy: Problems x columns, as is the result.
        l1: Each column's lasso penalty.
        l2: Each column's ridge penalty.
        positive: For each column, whether its coefficient may not be negative.
        start: The solutions of similar problems, which only save time.
    """
    problem_count, column_count = xy.shape
    if start is not None and l2.max() >= _RIDGE_FOR_WARM_START:
        coefs = np.where(positive & (start < 0), 0, start)
    else:
        coefs = np.zeros(xy.shape)
    # A sign of 0 marks an inactive column. One with no lasso and no constraint is always active.
    always_active = (l1 == 0) & ~positive
    signs = np.where(always_active, 1.0, np.sign(coefs))
    ridge = l2 + _JITTER

    unsolved = np.arange(problem_count)
    for _ in range(_STEPS_PER_COLUMN * column_count):
        # Step 1. With the signs s held fixed, |b| = s b, so the optimum solves the linear system
        # (xx + ridge) b = xy - l1 s. Move towards it, and deactivate any coefficient that hits 0.
        current_signs = signs[unsolved]
        rhs = xy[unsolved] - l1 * current_signs
        optimum = _solve_active(xx, unsolved, rhs, ridge, active=current_signs != 0)
        changes_sign = (optimum * current_signs < 0) & ~always_active
        moved, is_leaving = _move_towards(coefs[unsolved], optimum, changes_sign)
        current_signs[is_leaving] = 0

        # Step 2. Where the optimum was reached, activate the columns that would improve the fit.
        # (Indexing copies the matrices, which is slow, so it is skipped while all are unsolved.)
        unsolved_xx = xx if len(unsolved) == problem_count else xx[unsolved]
        # xy - xx b is minus the gradient of the squared error.
        descent = xy[unsolved] - (unsolved_xx @ moved[:, :, None])[:, :, 0]
        reached_optimum = ~changes_sign.any(axis=1)
        would_help = _best_to_enter(descent, l1, positive, inactive=current_signs == 0)
        is_entering = would_help & reached_optimum[:, None]

        # Step 3. A problem is solved once no column has left or entered.
        coefs[unsolved] = moved
        signs[unsolved] = np.where(is_entering, np.sign(descent), current_signs)
        unsolved = unsolved[~reached_optimum | is_entering.any(axis=1)]
        if not len(unsolved):
            return coefs
    raise ArithmeticError("The elastic net did not converge. Try a larger alpha.")


def _move_towards(coefs: Array, optimum: Array, changes_sign: Array) -> tuple[Array, Array]:
    """Move each row of `coefs` towards its `optimum`, until a coefficient would change sign.

    The `optimum` solves the elastic net only while every coefficient keeps its sign, since the
    lasso penalty has a kink at 0. So a step of the solver may go no further than that.

    Return the new coefficients, and a mask of those that stopped the move and are now exactly 0.
    All arrays are problems x columns.
    """
    # On the line b + t (optimum - b), a coefficient is 0 at t = b / (b - optimum). The move ends at
    # the least such t, or at t = 1 if no sign changes.
    distance = np.where(changes_sign, coefs - optimum, 1)
    fraction_to_zero = np.where(changes_sign, coefs / distance, 1)
    fraction_moved = fraction_to_zero.min(axis=1, keepdims=True)
    at_zero = changes_sign & (fraction_to_zero <= fraction_moved)
    return np.where(at_zero, 0, coefs + fraction_moved * (optimum - coefs)), at_zero


def _best_to_enter(descent: Array, l1: Array, positive: Array, inactive: Array) -> Array:
    """Return a mask of the few coefficients, now held at 0, that the solver should free next.

    They are the `inactive` columns that would most improve each elastic net's fit.

    `descent` (problems x columns) is how fast the squared error falls as a coefficient rises. A
    column helps only if that outweighs its lasso penalty, in a direction that it may move in.
    """
    benefit = np.where(positive, descent, np.abs(descent))
    gain = np.where(inactive, benefit - l1, 0)
    count = min(_ENTERING_PER_STEP, gain.shape[1])
    # The cutoff is each problem's `count`-th largest gain.
    cutoff = np.sort(gain, axis=1)[:, [-count]]
    return np.asarray((gain > _TOLERANCE) & (gain >= cutoff))


def _solve_active(xx: Array, problems: Array, rhs: Array, ridge: Array, active: Array) -> Array:
    """Solve (xx + diag(ridge)) b = rhs on each problem's active columns. The rest get 0.

    The active columns are those whose coefficients the elastic net's solver now lets differ from 0.
    With their signs fixed, the best coefficients solve this linear system.

    `problems` says which matrices of `xx` to use. `rhs`, `active` and the result have a row for
    each of those. To solve all in one call, the smaller systems are padded with equations b = 0.
    """
    size = max(int(active.sum(axis=1).max()), 1)
    # Each problem's active columns, followed by as many inactive ones as pad it to `size`.
    columns = np.argsort(~active, axis=1, kind="stable")[:, :size]
    rows = np.arange(len(problems))[:, None]
    is_active = active[rows, columns]

    # systems[p, i, j] = xx[problems[p], columns[p, i], columns[p, j]]. Flat positions are faster.
    column_count = xx.shape[1]
    row_starts = (problems[:, None] * column_count + columns) * column_count
    systems = xx.take(row_starts[:, :, None] + columns[:, None, :])
    systems *= is_active[:, :, None] & is_active[:, None, :]  # This zeroes the padding.
    diagonal = np.arange(size)
    systems[:, diagonal, diagonal] += np.where(is_active, ridge[columns], 1)

    right_sides = np.where(is_active, rhs[rows, columns], 0)
    solution = np.zeros(active.shape)
    solution[rows, columns] = np.linalg.solve(systems, right_sides[:, :, None])[:, :, 0]
    return solution
