"""One fitted model's parts: its exact ones if it has any, and otherwise Shapley values."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.errors import UserError
from ballotbench.explaining import shapley
from ballotbench.explaining.members import Member
from ballotbench.explaining.wording import BOUNDS
from ballotbench.models.base.parts import START, Part, Parts, add_points, training_means

_CALLS = 256
_CALLS_OF_SLOW_MODEL = 32
"""How often `predict` may be called. These give exact values for 8 features, and for 5."""
_SLOW_SECONDS = 0.25
_ROUNDING = 1e-7


class CannotExplain(UserError):
    """The model forecasts the real inputs, but fails on those that an explanation needs."""


class MemberParts(NamedTuple):
    parts: Parts
    method: str
    """`exact`, `shapley` or `sampled shapley`."""
    notes: Sequence[str] = ()


def exact_parts(member: Member) -> MemberParts | None:
    """Return the parts that the model states, if they do add up to its forecast.

    They may not in a user's subclass that changes `predict`, or in a regression with a link.
    """
    stated = member.fitted.exact_parts(member.X.copy()) if member.measure == "share" else None
    if stated is None:
        return None
    total = np.zeros(len(member.X)) + sum(part.points for part in stated.values())
    if not np.allclose(total.clip(0, 100), member.forecast.clip(0, 100), rtol=0, atol=_ROUNDING):
        return None

    group_of = {column: name for name, columns in _groups(member).items() for column in columns}
    parts: Parts = {}
    for name, part in stated.items():
        if group_of.get(name, name) == name:
            parts[name] = part
        else:
            add_points(parts, group_of[name], part.points)
    is_outside = (total < 0) | (total > 100)
    if is_outside.any():
        parts[BOUNDS] = Part(np.where(is_outside, member.forecast - total, 0))
    return MemberParts(parts, "exact")


def shapley_parts(member: Member) -> MemberParts:
    """Return each feature's Shapley value against the training means, for all races at once.

    A model may fail on a mean, such as that of a flag which it looks up in a table. It then gets
    the training medians, which are values that it has met. One that rescales a feature within
    the election fails on both, so it gets each race's own medians, which differ between the rows.
    """
    references = {
        "": training_means(member.training, member.training_weights),
        "the training medians": _medians(member.training),
        "each race's own training medians": _medians_by_race(member),
    }
    for name, reference in references.items():
        try:
            found = _shapley_parts(member, reference)
        except Exception as error:
            failure = error
            continue
        if not name:
            return found
        note = f"This model fails on the training means, so {name} take their place."
        return found._replace(notes=[*found.notes, note])
    reason = str(failure).partition("\n")[0].rstrip(".")
    raise CannotExplain(
        f"{type(member.fitted).__name__} cannot be explained, since it fails when some "
        f"features are at their training means, or medians ({type(failure).__name__}: {reason}). "
        "Let predict accept any mix of real and usual values."
    ) from failure


def _medians(rows: pd.DataFrame) -> pd.Series:
    return rows.quantile(0.5, interpolation="lower")


def _medians_by_race(member: Member) -> pd.DataFrame:
    """Return a table like `member.X`. A race that is new gets the medians of all races."""
    by_unit = member.training.groupby(level="unit").quantile(0.5, interpolation="lower")
    return by_unit.reindex(member.X.index.get_level_values("unit")).fillna(
        _medians(member.training)
    )


def _shapley_parts(member: Member, reference: pd.Series | pd.DataFrame) -> MemberParts:
    """Return the Shapley values of the model's features against their `reference` values."""
    real, usual = member.X.to_numpy(float), reference[member.X.columns].to_numpy(float)
    differs = ((real != usual) & ~(np.isnan(real) & np.isnan(usual))).any(axis=0)
    groups = _groups(member)
    masks = {name: member.X.columns.isin(columns) for name, columns in groups.items()}
    # A feature that is at its reference everywhere adds nothing, and needs no calls.
    varying = [name for name in groups if differs[masks[name]].any()]
    known: dict[shapley.Coalition, Array] = {frozenset(range(len(varying))): member.forecast}

    def table_of(coalition: shapley.Coalition) -> Array:
        is_real = np.zeros(real.shape[1], bool)
        for feature in coalition:
            is_real |= masks[varying[feature]]
        table: Array = np.where(is_real, real, usual)
        return table

    def forecasts(coalitions: Sequence[shapley.Coalition]) -> Array:
        new = [coalition for coalition in dict.fromkeys(coalitions) if coalition not in known]
        if new:
            if is_slow(member):
                logging.getLogger("ballotbench").warning(
                    f"To explain it, the model is run {len(new)} more times, at about "
                    f"{member.seconds:.1f} s each."
                )
            predicted = member.predict_each([table_of(coalition) for coalition in new])
            known.update(zip(new, predicted, strict=True))
        return np.array([known[coalition] for coalition in coalitions])

    found = _within_budget(forecasts, len(varying), member)
    parts = {START: Part(found.start)} | dict.fromkeys(groups, Part(0.0))
    parts |= {name: Part(points) for name, points in zip(varying, found.values, strict=True)}
    if found.orders is None:
        return MemberParts(parts, "shapley")
    note = f"The Shapley values are estimated from {found.orders} orders of the features."
    return MemberParts(parts, "sampled shapley", [note])


def _within_budget(
    forecasts: shapley.Forecasts, count: int, member: Member
) -> shapley.ShapleyValues:
    """Return exact Shapley values if the model can be called often enough, and else estimates."""
    calls = _CALLS
    if is_slow(member):
        calls = _CALLS_OF_SLOW_MODEL
        additive = shapley.additive_values(forecasts, count)
        if additive is not None:
            return additive
    if 2**count <= calls:
        return shapley.exact_values(forecasts, count)
    return shapley.sampled_values(forecasts, count, max(1, calls // (2 * count)), member.seed)


def is_slow(member: Member) -> bool:
    """Return whether each prediction is a whole fit, or takes a noticeable time."""
    return member.fitted.fits_in_predict or member.seconds > _SLOW_SECONDS


def _groups(member: Member) -> dict[str, list[str]]:
    """Return the columns that make up each part.

    A user's column has a part to itself. The columns of a built-in feature, such as the weeks of
    approval, mean something only together.
    """
    groups: dict[str, list[str]] = {}
    for block in member.inputs.blocks:
        if block.is_users or len(block.columns) == 1:
            groups |= {column: [column] for column in block.columns}
        else:
            groups[block.name] = block.columns
    return groups
