"""Everything that can be said of one forecast once the results are in."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.core.display import Displayable
from ballotbench.core.text import is_missing
from ballotbench.forecasts.forecast import Forecast
from ballotbench.scoring import breakdown
from ballotbench.scoring.luck import luck_checks
from ballotbench.scoring.metrics import Metric, score_columns
from ballotbench.scoring.per_race import democrat_won, democratic_edge, published_error
from ballotbench.scoring.records import Fields, to_records
from ballotbench.scoring.summary import in_brief, reliability
from ballotbench.scoring.targets import count_targets, select_targets
from ballotbench.scoring.wording import CERTIFIED, basis_note, targets_in_words

_LARGEST_ERRORS_LISTED = 5
_RACE_KEYS = ("election", "unit")
_RACE_FIGURES = ("share", "dem_share", "margin", "win_prob", "actual", "own_actual", "electors")


@dataclass(frozen=True, repr=False)
class Postmortem(Displayable):
    """A forecast's scores and their story, in plain values. NaN is a score it cannot support.

    Attributes:
        scores: Each metric by name, over `n` of the `targets` that a full forecast has.
        units: Which units were scored. `others` has the scores of the districts and the nation.
        elections: Each election's headline scores and electors.
        missed, no_call, largest_errors, unscored: Rows of the forecast. The last lack a result.
        beat_forecast: Where the Democrat did better than forecast, on the basis of publication.
        as_published: RMSE, MAE and bias on the basis of all votes, for a forecast of that.
        confusion, luck, reliability, joint: The calls, the checks for luck, and whole maps.
        pit: How many results fell in each tenth of the forecast distribution.
        reading: How the files were read.
        results: Whose results it was scored against: `certified`, or the name of your count.
        notes: Whatever else qualifies the scores, in sentences. `scope` says what they cover.
        forecast: The `Forecast`, with its results.
        made_by: Whose forecast it is and how it was made, for the summary and the charts.
        forecaster: The name of whoever made a file's forecast.
    """

    scores: dict[str, float]
    units: str
    targets: int
    elections: list[Fields]
    missed: list[Fields]
    no_call: list[Fields]
    largest_errors: list[Fields]
    beat_forecast: list[Fields]
    as_published: Fields | None
    confusion: dict[str, int]
    luck: list[Fields]
    reliability: list[Fields]
    pit: list[int]
    joint: list[Fields]
    others: dict[str, Fields]
    unscored: list[Fields]
    reading: Sequence[str]
    results: str
    notes: Sequence[str]
    forecast: Forecast
    made_by: str = ""
    forecaster: str = ""

    def __repr__(self) -> str:
        scores = in_brief(self.scores, ("rmse", "brier", "accuracy"))
        return f"<Postmortem of {self.scores['n']} of {self.targets} targets: {scores}>"

    @property
    def partial(self) -> bool:
        """Whether fewer races were scored than a complete forecast has."""
        return self.scores["n"] < self.targets

    @property
    def span(self) -> str:
        """The elections that were scored, such as "2016-2024"."""
        return self.forecast.races.span(record["election"] for record in self.elections)

    @property
    def scope(self) -> str:
        """What the scores cover, such as "2024, as of 2024-11-04, 51 of 51 states"."""
        if len(self.elections) > 1:
            when = f"{len(self.elections)} elections ({self.span})"
        elif _has_date(self.elections[0]):
            when = f"{self.span}, as of {self.elections[0]['date']}"
        else:
            when = self.span
        scored = int(self.scores["n"])
        return f"{when}, {targets_in_words(self.forecast.races, self.units, scored, self.targets)}"

    def to_dict(self) -> Fields:
        """Return one flat dictionary: each score by its name, then all but the `forecast`."""
        details = dict(vars(self))
        del details["scores"], details["forecast"], details["made_by"], details["forecaster"]
        return {**self.scores, "partial": self.partial, "scope": self.scope, **details}


def postmortem(
    forecast: Forecast,
    outcomes: pd.DataFrame,
    units: str | None = None,
    metrics: Sequence[Metric] = (),
    reading: Sequence[str] = (),
) -> Postmortem:
    """Score a forecast against results that are laid out as `Dataset.outcomes`.

    If the results are not the certified ones, their `attrs["source"]` says whose they are.
    `metrics` are scored beside the built-in ones, and `reading` says how the files were read.
    """
    selection = select_targets(forecast, outcomes, units)
    whole = selection.forecast.with_results(outcomes)
    has_result = ~np.isnan(selection.targets["actual"])
    scored = selection.targets.take(has_result)
    results = whole.races.grid(outcomes["actual"])
    source = outcomes.attrs.get("source", CERTIFIED)

    scores = score_columns(scored, metrics)
    summary = breakdown.pooled_scores(scored, scores, metrics)
    elections = breakdown.election_records(whole, scored, scores, results)
    joint_years = [year for year in scored.elections if year in whole.joint]

    errors = scores["bias"]
    by_race = {name: scored[name] for name in (*_RACE_KEYS, *_RACE_FIGURES) if name in scored}
    by_race["error"] = errors
    # Only a forecast of all votes has the column `own_actual`, the result on that basis.
    of_all_votes = not np.isnan(scored["own_actual"]).any()
    errors_as_published = published_error(scored) if of_all_votes else errors
    return Postmortem(
        scores=summary,
        units=selection.units,
        targets=count_targets(scored, selection.units, results),
        elections=elections,
        missed=to_records(by_race, scores["accuracy"] == 0),
        no_call=to_records(by_race, democratic_edge(scored) == 0),
        largest_errors=to_records(by_race, _positions_of_largest(errors)),
        beat_forecast=to_records(by_race, errors_as_published < 0),
        as_published=breakdown.scores_as_published(scored) if of_all_votes else None,
        confusion=breakdown.confusion_counts(scored),
        luck=luck_checks(scored),
        reliability=to_records(reliability(scored["win_prob"], democrat_won(scored))),
        pit=breakdown.pit_histogram(scores),
        joint=[breakdown.joint_record(whole.of_elections(year)) for year in joint_years],
        others=breakdown.scores_of_other_units(whole, selection.units),
        unscored=to_records({key: selection.targets[key] for key in _RACE_KEYS}, ~has_result),
        reading=[*reading, *selection.reading],
        results=source,
        notes=_date_notes(elections) + _score_notes(scored, summary, source),
        forecast=whole,
    )


def _positions_of_largest(errors: Array) -> Array:
    """Return the positions of the few errors that are largest in size, leaving out any NaN."""
    largest = np.argsort(-np.abs(errors), kind="stable")[:_LARGEST_ERRORS_LISTED]
    return np.asarray(largest[~np.isnan(errors[largest])])


def _date_notes(elections: Sequence[Fields]) -> list[str]:
    """Warn of each forecast that is older than the eve of its election, or that mixes dates."""
    notes = []
    for record in filter(_has_date, elections):
        latest, oldest = record["date"], record["oldest_date"]
        days = (election_day(record["election"]) - date.fromisoformat(latest)).days
        if days > 1:
            notes.append(f"This is the forecast of {latest}, {days} days before the election.")
        if oldest != latest:
            notes.append(f"Each unit's latest figures are used: the oldest are from {oldest}.")
    return notes


def _score_notes(scored: Forecast, summary: Fields, source: str) -> list[str]:
    """Return the warnings that a reader needs before comparing these scores with others.

    They say if the results (`source`) are not the certified ones, if only some races have a share
    or a probability, and if the forecast is of all votes and not of the two-party vote.
    """
    notes = []
    if source != CERTIFIED:
        notes.append(f"It is scored against {source}, not the certified results.")
    counts = {"A share": summary["n_share"], "A probability": summary["n_win_prob"]}
    for figure, count in counts.items():
        if 0 < count < summary["n"]:
            notes.append(f"{figure} is scored for only {count} of the {summary['n']} targets.")
    if basis := basis_note(scored):
        notes.append(basis)
    return notes


def _has_date(election_record: Fields) -> bool:
    return not is_missing(election_record.get("date"))
