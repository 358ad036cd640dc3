"""Rank the entries that were scored on the same targets, and say why the others have no rank."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.leaderboard import fairness
from ballotbench.leaderboard.advice import board_flags
from ballotbench.leaderboard.board import Board, PatternStanding, Row
from ballotbench.leaderboard.entry import Entry, Target, check_units, labels
from ballotbench.leaderboard.ordering import order_and_test, order_unranked
from ballotbench.leaderboard.reasons import Cause, Reason
from ballotbench.leaderboard.selection import Selection, select_targets
from ballotbench.leaderboard.skill import Skill, choose_reference, measure_skills
from ballotbench.leaderboard.tally import count_targets
from ballotbench.leaderboard.targets import shortfall
from ballotbench.leaderboard.ties import idle_setting_notes
from ballotbench.leaderboard.versus import ranked_beside_leader, unranked_beside_leader
from ballotbench.leaderboard.wording import words_for
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR
from ballotbench.offices.races import Races
from ballotbench.scoring.metrics import PATTERN, Metric, MetricLike, find_metric


def rank(
    entries: Iterable[Entry],
    metric: MetricLike = "rmse",
    *,
    validation: str = "loeo",
    horizon: int = 1,
    elections: Any = None,
    targets: Collection[Target] | None = None,
    units: str = "states",
    common: bool = False,
    fold: bool = True,
    fill: Entry | None = None,
) -> Board:
    """Make the leaderboard of one validation scheme and horizon.

    A target is one race: an (election, state) pair. The board is ranked on the largest set of them
    that any entry forecast. An entry gets a rank only if it has exactly those, and the others
    follow with the reason, each beside the leader on the races that they share.

    Args:
        entries: The backtests and published forecasts, of any scheme and horizon.
        metric: What to rank by.
        validation, horizon: Which entries belong on this board.
        elections: Only these elections. An incomplete election counts only if it is named here.
        targets: Only these targets, such as those of `swing_states`.
        units: `states`, or `nation` to rank the national forecasts.
        common: Only the targets that every entry covers.
        fold: Whether a large sweep is shown as its best row alone.
        fill: An entry that lends its forecasts to those that lack some of the targets.
    """
    metric = find_metric(metric)
    check_units(units, targets, metric)
    entries, elsewhere = _split_by_setting(entries, validation, horizon)
    races = _races_of(entries, units)
    elections = races.parse_elections(elections)

    # Choose the races.
    selection = select_targets(
        entries,
        races,
        metric,
        elections=elections,
        targets=targets,
        units=units,
        common=common,
        fill=fill,
    )
    scored_races = selection.board_races

    # Score every entry. Skill is the gain over one poll average, that of the `reference` entry.
    reference = choose_reference(selection.tallies_to_rank, metric, scored_races)
    nation_flags = board_flags(validation, horizon, "nation")
    reasons = {
        entry: _why_unranked(entry, selection, races, metric, units, nation_flags)
        for entry in entries
    }
    rows = _scored_rows(selection, metric, reference, reasons)
    rows_to_rank = [row for row in rows if not row.why_unranked]
    other_rows = [row for row in rows if row.why_unranked]

    # Order the rows, and test each against the leader.
    ranked = order_and_test(rows_to_rank, selection.tallies, metric, scored_races, fold)
    ranked = ranked_beside_leader(ranked, metric)
    other_rows = unranked_beside_leader(other_rows, ranked, selection, metric)
    unranked = order_unranked(other_rows, metric, fold)
    # A ranking by RMSE also says who leads once each election's national miss is taken out.
    pattern = None
    if metric.name == "rmse" and units == "states" and len(scored_races) > 1 and len(ranked) > 1:
        pattern = _pattern_standing(rows_to_rank, selection, fold)

    labels_of_eligible = {row.entry: row.label for row in ranked + unranked if not row.is_excluded}
    notes = fairness.left_out_notes(labels_of_eligible, elections)
    notes += fairness.uneven_board_notes({row.entry: row.label for row in ranked}, reference)
    return Board(
        metric=metric,
        races=races,
        validation=validation,
        horizon=horizon,
        elections=list(scored_races),
        n=count_targets(scored_races),
        rows=ranked + unranked,
        elsewhere=elsewhere,
        incomplete=selection.incomplete_elections,
        units=units,
        pattern=pattern,
        scored_races=scored_races,
        race_counts={year: len(scored.units) for year, scored in scored_races.items()},
        ties=_tie_notes(rows, metric),
        notes=notes,
        fill=fill.name if fill else None,
    )


def rank_each_election(
    entries: Sequence[Entry], metric: MetricLike = "rmse", **options: Any
) -> list[Board]:
    """Make a board for each election that has a published forecast, or for each of `elections`.

    With neither, every election gets one. An entry with no forecast for an election is left off
    that election's board. The options are as in `rank`.
    """
    targets = options.get("targets")
    horizon = options.get("horizon", 1)
    units = options.get("units", "states")
    check_units(units, targets, find_metric(metric))
    on_board, _ = _split_by_setting(entries, options.get("validation", "loeo"), horizon)
    years = set(_races_of(on_board, units).parse_elections(options.get("elections")) or ())
    if not years:
        published = [entry for entry in on_board if entry.kind == "published"]
        for entry in published or on_board:
            years.update(entry.within(targets, units=units).tally.elections)

    boards = []
    for year in sorted(years):
        options["elections"] = [year]
        board = rank(entries, metric, **options)
        rows = []
        for row in board.rows:
            # A model of the national vote has no scores on a board of states. It keeps its row,
            # which tells the user on which board to find it.
            if row.elections or (row.entry.national and units == "states"):
                rows.append(row)
        boards.append(replace(board, rows=rows, election=year))
    return boards


def _split_by_setting(
    entries: Iterable[Entry], validation: str, horizon: int
) -> tuple[list[Entry], list[Entry]]:
    """Return the entries of this validation scheme and horizon, and then all the others.

    A published forecast has no scheme, and belongs with either.
    """
    on_board, elsewhere = [], []
    for entry in entries:
        if entry.validation in (None, validation) and entry.horizon == horizon:
            on_board.append(entry)
        else:
            elsewhere.append(entry)
    return on_board, elsewhere


def _races_of(entries: Sequence[Entry], units: str) -> Races:
    """Return the calendar of races that the entries share, or the presidential one by default.

    A UserError is raised if they mix offices, whose scores do not compare, or if the nation is to
    be ranked for an office that has no national vote.
    """
    races = entries[0].races if entries else PRESIDENTIAL_CALENDAR
    of_other_office = [entry for entry in entries if entry.races.office.name != races.office.name]
    if of_other_office:
        raise UserError(
            f"{of_other_office[0].name} is for another office than {entries[0].name}. "
            "Rank it apart."
        )
    if units == "nation" and not races.office.has_national_vote:
        raise UserError(f"The races for {races.office} add up to no national vote. Drop --units.")
    return races


def _why_unranked(
    entry: Entry, selection: Selection, races: Races, metric: Metric, units: str, nation_flags: str
) -> Reason | None:
    """Return the first reason why the entry gets no rank on this board, or None if it gets one.

    The reason is shown beside its row, so the most basic ones are tried first: the entry itself is
    excluded, it forecasts the nation on a board of states or the reverse (`units` says which the
    board is), it lacks the metric, or it has other races than the board. `nation_flags` are the
    flags to type for the board that ranks national forecasts.
    """
    tally = selection.tallies[entry]
    scored_races = selection.races_by_entry[entry]
    if entry in selection.exclusions:
        return Reason(selection.exclusions[entry])
    if units == "states" and entry.national:
        return Reason(Cause.NATION_ONLY, flags=nation_flags)
    if units == "nation" and not tally.races_with_any_score():
        return Reason(Cause.NO_NATIONAL_FORECAST)
    if not scored_races:
        # Either it forecast these elections in a way that the metric cannot judge, or not at all.
        has_other_scores = bool(tally.races_with_any_score(selection.elections))
        if has_other_scores or not selection.board_races:
            return Reason(Cause.LACKS_METRIC, metric=metric.name)
    return shortfall(races, scored_races, selection.board_races)


def _scored_rows(
    selection: Selection,
    metric: Metric,
    reference: Entry | None,
    reasons: dict[Entry, Reason | None],
) -> list[Row]:
    """Return a leaderboard row for each entry, with its scores and its skill but as yet no rank.

    Skill is the gain over the poll average that the `reference` entry carries. `reasons` says why
    an entry will get no rank, and is None for one that will.
    """
    # Skill is a test against the baseline, and an outdated or suspect entry is never tested.
    races_of_testable = {
        entry: scored_races
        for entry, scored_races in selection.races_by_entry.items()
        if not entry.exclusion
    }
    skills = measure_skills(selection.tallies, races_of_testable, metric, reference)
    rows = []
    for entry, label in labels(list(selection.tallies)).items():
        tally = selection.tallies[entry]
        # An entry that lacks the board's metric still shows the scores that it has.
        scored_races = selection.races_by_entry[entry]
        if not scored_races:
            scored_races = tally.races_with_any_score(selection.elections)
        skill = skills.get(entry, Skill())
        row = Row(
            entry,
            label,
            elections=list(scored_races),
            metrics=tally.pooled_metrics(scored_races),
            skill=skill.value,
            skill_low=skill.low,
            skill_high=skill.high,
            why_unranked=reasons[entry],
            filled=len(selection.borrowed.get(entry, ())),
            has_board_races=scored_races == selection.board_races,
        )
        rows.append(row)
    return rows


def _tie_notes(rows: Sequence[Row], metric: Metric) -> list[str]:
    """Say which swept settings make no difference, among the backtests with the same elections."""
    scores_by_elections: dict[tuple[int, ...], dict[str, float]] = defaultdict(dict)
    for row in rows:
        if row.entry.validation and row.cause in (None, Cause.OTHER_TARGETS):
            scores_by_elections[tuple(row.elections)][row.entry.name] = row.metrics[metric.name]
    notes = []
    for scores in scores_by_elections.values():
        notes += idle_setting_notes(scores, words_for(metric.name).name)
    return list(dict.fromkeys(notes))


def _pattern_standing(rows: Sequence[Row], selection: Selection, fold: bool) -> PatternStanding:
    """Rank the rows again by their errors apart from the national miss, for a note.

    The miss that all states share is one draw per election and can hide real differences, so the
    board also says who leads without it, and how many are significantly worse.
    """
    ranked = order_and_test(rows, selection.tallies, PATTERN, selection.board_races, fold)
    below_line = [row for row in ranked if not row.tied_with_leader]
    return PatternStanding(leader=ranked[0].label, below_line=len(below_line))
