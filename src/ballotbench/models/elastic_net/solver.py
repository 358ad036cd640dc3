"""Many small elastic nets solved at once, exactly, by an active-set method."""

import numpy as np

from ballotbench.core.arrays import Array

_TOLERANCE = 1e-11
_JITTER = 1e-9
"""A ridge too small to matter, which keeps duplicated columns solvable."""
_UNIQUE = 1e-4
"""From this ridge on, the answer does not depend on where the search starts."""
_ENTERING = 3


def solve_elastic_nets(
    gram: Array, moment: Array, l1: Array, l2: Array, positive: Array, start: Array | None = None
) -> Array:
    """Minimise b'Gb/2 - m'b + l1 |b| + l2 b^2/2 for each `gram` G and `moment` m.

    `l1`, `l2` and `positive` are by column. With G = X'X/n and m = X'y/n this is
    scikit-learn's objective. `start`, an answer to similar problems, only saves time.
    """
    count, width = moment.shape
    warm = start is not None and l2.max() >= _UNIQUE
    beta = start.copy() if warm and start is not None else np.zeros((count, width))
    free = (l1 == 0) & ~positive
    beta[(beta < 0) & positive] = 0
    signs = np.where(free, 1.0, np.sign(beta))
    ridge = l2 + _JITTER
    pending = np.arange(count)
    for _ in range(100 * width):
        now, sign = beta[pending], signs[pending]
        goal = _solve_active(gram, pending, moment[pending] - l1 * sign, ridge, sign != 0)

        # Move towards the goal, and stop where the first coefficient would change sign.
        crossing = (goal * sign < 0) & ~free
        reach = np.where(crossing, now / np.where(crossing, now - goal, 1), 1)
        step = reach.min(axis=1, keepdims=True)
        leaving = crossing & (reach <= step)
        now = np.where(leaving, 0, now + step * (goal - now))
        sign[leaving] = 0

        # Those that arrived take in the columns that would most improve the fit.
        arrived = ~crossing.any(axis=1)
        grams = gram if len(pending) == count else gram[pending]
        pull = moment[pending] - (grams @ now[..., None])[..., 0]
        gain = np.where(sign == 0, np.where(positive, pull, np.abs(pull)) - l1, 0)
        cutoff = np.sort(gain, axis=1)[:, [-min(_ENTERING, width)]]
        entering = (gain > _TOLERANCE) & (gain >= cutoff) & arrived[:, None]
        beta[pending], signs[pending] = now, np.where(entering, np.sign(pull), sign)

        pending = pending[~arrived | entering.any(axis=1)]
        if not len(pending):
            return beta
    raise ArithmeticError("The elastic net did not converge. Try a larger alpha.")


def _solve_active(
    gram: Array, problems: Array, target: Array, ridge: Array, active: Array
) -> Array:
    """Solve on the active columns alone, padding the smaller systems to one size."""
    size = max(int(active.sum(axis=1).max()), 1)
    columns = np.argsort(~active, axis=1, kind="stable")[:, :size]
    rows = np.arange(len(problems))[:, None]
    used = active[rows, columns]
    width = gram.shape[1]
    starts = (problems[:, None] * width + columns) * width
    system = gram.take(starts[:, :, None] + columns[:, None, :])
    system *= used[:, :, None] & used[:, None, :]
    system[:, np.arange(size), np.arange(size)] += np.where(used, ridge[columns], 1)
    solution = np.zeros(active.shape)
    values = (target[rows, columns] * used)[..., None]
    solution[rows, columns] = np.linalg.solve(system, values)[..., 0]
    return solution
