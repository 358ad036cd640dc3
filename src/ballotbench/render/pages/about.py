"""What an entry is, and what a board's leader achieved, in words."""

from ballotbench.core.text import counted
from ballotbench.data.bundle import CONF_DIR
from ballotbench.leaderboard.board import SCHEMES, Board
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.trust import why_excluded
from ballotbench.offices.races import Races
from ballotbench.scoring.wording import race_word


def days_out(horizon: int) -> str:
    return f"{counted(horizon, 'day')} out"


def run_command(races: Races, settings: str) -> str:
    """What to type for the runs that a chart lacks."""
    return f"ballotbench run {settings} office={races.office.name}".removesuffix(
        " office=president"
    )


def about(entry: Entry) -> str:
    sentences = [_description(entry), _how_made(entry), why_excluded(entry, "It"), *entry.notes]
    return " ".join(filter(None, sentences))


def lede(board: Board) -> str:
    if not board.ranked:
        return f"{counted(len(board.rows), 'forecast')}, held against the results."
    leader = board.ranked[0]
    place = "the nation" if board.units == "nation" else f"a {race_word(board.races)}"
    score = (
        f"typically misses {place} by {leader.metrics['rmse']:.1f} points (RMSE)"
        if board.metric.name == "rmse"
        else f"has a Brier score of {leader.cells['brier']}"
    )
    who = f"The leader, {leader.label}," if len(board.ranked) > 1 else leader.label
    hindsight = f" It is the best of {leader.best_of:,} settings, chosen with hindsight."
    when = f"{days_out(board.horizon)} in {board.races.span(board.elections)}"
    return f"{who} {score}, {when}.{hindsight * (leader.best_of > 1)}"


def about_leader(board: Board) -> str:
    for row in board.ranked[:1]:
        return f"About {row.label}: {_description(row.entry) or _how_made(row.entry)}"
    return ""


def _how_made(entry: Entry) -> str:
    made = "A published forecast" if entry.verified else "An unverified forecast"
    if entry.validation:
        made = f"A backtest, validated {SCHEMES[entry.validation]}"
    return f"{made}, {days_out(entry.horizon)}."


def _description(entry: Entry) -> str:
    """What a model is: for a shipped one, the first line of its config."""
    target, config = entry.params.get("model._target_"), CONF_DIR / "model" / f"{entry.model}.yaml"
    if target and target.startswith("ballotbench.") and config.is_file():
        return config.read_text(encoding="utf-8").partition("\n")[0].partition("# ")[2]
    return f"A model made with {target}." if target else ""
