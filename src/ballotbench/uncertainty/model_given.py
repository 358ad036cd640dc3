"""One election's forecast from a model's own uncertainty, and the pool of several such."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from ballotbench.core.arrays import Array
from ballotbench.core.states import NATION
from ballotbench.forecasts.forecast import Forecast, central_intervals
from ballotbench.forecasts.joint import (
    Correlated,
    Draws,
    Joint,
    marginals,
    scale_of,
    summary_of,
    uncertain,
)
from ballotbench.models.prediction import CheckedPrediction
from ballotbench.offices.races import Races

TIED = (
    "The model gives no joint forecast. For the totals, half of each "
    "state's variance is taken as national, and a quarter as shared with similar states."
)
_DRAWS = 4_000


@dataclass(frozen=True)
class Election:
    """The units that are forecast, as positions among the races', and what ties them."""

    races: Races
    units: Array
    alike: Array
    voters: Array
    """Each state's part of the nation."""

    @property
    def correlation(self) -> Array:
        """1/2 + similarity/4 between states. A district shares 3/4 of its variance with its own."""
        heads = self.races.head[self.units]
        states = (0.5 + self.alike / 4 + self.races.same_state / 4)[np.ix_(heads, heads)]
        shared = np.where(heads == self.units, 1, np.sqrt(0.75))
        return np.asarray(shared[:, None] * states * shared + np.diag(1 - shared**2))


def completed(election: Election, own: CheckedPrediction) -> tuple[dict[str, Array], Joint | None]:
    """The columns for the units and then the nation, and the joint forecast."""
    columns = _with_intervals(own.columns)
    if election.races.nation in election.units or columns.keys() == {"call"}:
        return columns, None
    joint = _joint(election, own, columns)
    if not election.races.national:
        return columns, joint
    weights = np.append(election.voters, np.zeros(len(election.races.units)))[election.units]
    nation = {"share": columns["share"][None] @ weights} if "share" in columns else {}
    if isinstance(joint, Correlated) and "sd" in columns:
        sd = np.linalg.norm(weights[None] @ joint.factor, axis=1)
        nation = _with_intervals(nation | {"sd": sd, "df": columns["df"][:1]})
    elif not joint.winners_only:
        draws = np.concatenate([*joint.chunks(_DRAWS, 0)]) @ weights[:, None]
        if own.draws is None and "win_prob" in columns:
            draws += nation["share"] - np.median(draws)  # They were moved to suit the chances.
        levels = {name: np.percentile(draws, n, axis=0) for name, n in _levels(columns).items()}
        nation = summary_of(draws) | levels | nation
        if own.draws is not None:
            joint = Draws((*joint.units, NATION), np.hstack([own.draws, draws]))
    return {name: np.append(v, nation.get(name, np.nan)) for name, v in columns.items()}, joint


def _with_intervals(columns: dict[str, Array]) -> dict[str, Array]:
    """What follows from an sd or from quantiles, where the model has not said otherwise."""
    implied = {}
    if "sd" in columns:
        df = columns.get("df", np.full(len(columns["sd"]), np.inf))
        implied = marginals(columns["share"], columns["sd"], df[0]) | {"df": df}
    implied |= {end: columns[quantile] for end, quantile in central_intervals(columns).items()}
    return columns | implied | columns


def _levels(columns: dict[str, Array]) -> dict[str, float]:
    """The level of each quantile and of each end of an interval, in per cent."""
    found = filter(None, (re.fullmatch(r"(q|lo|hi)([\d.]+)", name) for name in columns))
    sides = {"q": (0, 1), "lo": (50, -0.5), "hi": (50, 0.5)}
    return {m[0]: sides[m[1]][0] + sides[m[1]][1] * float(m[2]) for m in found}


def _joint(election: Election, own: CheckedPrediction, columns: dict[str, Array]) -> Joint:
    units = tuple(election.races.units[election.units])
    if own.draws is not None:
        return Draws(units, own.draws)
    stated = own.columns.get("win_prob")
    chance = None if stated is None else uncertain(stated)
    if "sd" in columns:
        centre, sd, df = columns["share"], columns["sd"], float(columns["df"][0])
        if chance is not None:
            # Each unit is won as often as the model says, even if its share implies otherwise.
            centre = 50 + scale_of(sd, df) * stdtrit(df, chance)
        tied = sd[:, None] * election.correlation * sd
        return Correlated(
            units, centre, _root(tied if own.covariance is None else own.covariance), df
        )
    factor = _root(election.correlation)
    named = {50.0: "share"} | {level: name for name, level in _levels(columns).items()}
    if len(named) == 1:
        return Correlated(
            units,
            50 + ndtri(uncertain(columns["win_prob"])),
            factor,
            winners_only=True,
        )
    knots = ndtri(np.array(sorted(named)) / 100)
    shares = np.sort([columns[name] for name in named.values()], axis=0).T
    # Beyond the outer quantiles, the line through them goes on as a normal's would.
    slope = (shares[:, -1:] - shares[:, :1]) / np.ptp(knots) + 1e-12
    shares = np.hstack([shares[:, :1] - 100 * slope, shares, shares[:, -1:] + 100 * slope])
    knots = np.concatenate([knots[:1] - 100, knots, knots[-1:] + 100])
    centre = np.zeros(len(units))
    if chance is not None:
        centre = ndtri(chance) + [np.interp(50, row, knots) for row in shares]
    return Correlated(units, centre, factor, knots=knots, quantiles=shares)


def _root(covariance: Array) -> Array:
    """The symmetric L with L L' = covariance, which is unique even where that is singular."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors * np.sqrt(values.clip(0)) @ vectors.T)


def pooled(members: Sequence[Forecast], weights: Array) -> CheckedPrediction:
    """The mixture of some forecasts of one election: its probabilities, mean and covariance.

    With weights w, mean = sum w m and covariance = sum w (C + (m - mean)(m - mean)').
    Each figure is pooled over the members that have it.
    """

    def mean(values: Sequence[Array | None]) -> Array | None:
        known = [at for at, one in enumerate(values) if one is not None and weights[at] > 0]
        stacked = np.array([values[at] for at in known])
        return np.average(stacked, 0, weights[known]) if known else None

    def column(name: str) -> Array | None:
        return mean([None if np.isnan(m[name]).all() else m[name] for m in members])

    share, chance = column("share"), column("win_prob")
    moments = [_covariance(member) for member in members]
    if share is not None:
        gaps = [member["share"] - share for member in members]
        moments = [
            c if c is None else c + np.outer(g, g) for c, g in zip(moments, gaps, strict=True)
        ]
    columns = {"share": share, "win_prob": chance}
    if (covariance := mean(moments)) is not None:
        tails = np.fmin.reduce([member["df"][0] for member in members], initial=np.inf)
        columns |= {"sd": np.sqrt(np.diag(covariance)), "df": np.full(len(covariance), tails)}
    found = {name: values for name, values in columns.items() if values is not None}
    return CheckedPrediction(
        found or {"call": np.sign(weights @ [m["call"] for m in members])}, covariance
    )


def _covariance(member: Forecast) -> Array | None:
    if not member.joint:
        return np.diag(member["sd"] ** 2) if "sd" in member else None
    (joint,) = member.joint.values()
    if joint.winners_only:
        return None
    drawn = np.cov(np.concatenate([*joint.chunks(_DRAWS, 0)])[:, : len(member)], rowvar=False)
    # The draws give the correlations, and the member its exact sd if it has one.
    stretch = np.nan_to_num(member["sd"] / np.sqrt(np.diag(drawn)), nan=1)
    return np.asarray(stretch[:, None] * drawn * stretch)
