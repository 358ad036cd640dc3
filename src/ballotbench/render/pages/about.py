"""What an entry is, and what a board's leader achieved, in words."""

from ballotbench.core.text import counted
from ballotbench.data.bundle import CONF_DIR
from ballotbench.leaderboard.board import SCHEMES, Board
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.trust import why_excluded
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.offices.races import Races


def days_out(horizon: int) -> str:
    """Return a horizon in words, such as "30 days out"."""
    return f"{counted(horizon, 'day')} out"


def run_command(races: Races, settings: str) -> str:
    """Return the command that runs these settings for the races' office, for a reader to type."""
    if races.office.name == DEFAULT_OFFICE:
        return f"ballotbench run {settings}"
    return f"ballotbench run {settings} office={races.office}"


def about_entry(entry: Entry) -> str:
    """Say what an entry's model is, how its forecast was made, and why it has no rank, if so."""
    sentences = [_model_description(entry), _how_made(entry), why_excluded(entry, "It")]
    return " ".join(filter(None, [*sentences, *entry.notes]))


def lede(board: Board) -> str:
    """Return the page's opening sentence, which says who leads the board and with what score."""
    if not board.ranked:
        return f"{counted(len(board.rows), 'forecast')}, held against the results."
    leader = board.ranked[0]
    if board.metric.name == "rmse":
        target = "the nation" if board.units == "nation" else f"a {board.races.office.words.race}"
        score = f"typically misses {target} by {leader.metrics['rmse']:.1f} points (RMSE)"
    else:
        score = f"has a Brier score of {leader.cells['brier']}"
    who = f"The leader, {leader.label}," if len(board.ranked) > 1 else leader.label
    text = f"{who} {score}, {days_out(board.horizon)} in {board.races.span(board.elections)}."
    if leader.best_of > 1:
        text += f" It is the best of {leader.best_of:,} settings, chosen with hindsight."
    return text


def about_leader(board: Board) -> str:
    """Return a sentence on what the board's leader is, or "" if nothing is ranked."""
    if not board.ranked:
        return ""
    leader = board.ranked[0]
    return f"About {leader.label}: {_model_description(leader.entry) or _how_made(leader.entry)}"


def _how_made(entry: Entry) -> str:
    """Say whether an entry is a backtest or someone's forecast, and at what horizon."""
    if entry.validation:
        kind = f"A backtest, validated {SCHEMES[entry.validation]}"
    elif entry.verified:
        kind = "A published forecast"
    else:
        kind = "An unverified forecast"
    return f"{kind}, {days_out(entry.horizon)}."


def _model_description(entry: Entry) -> str:
    """Say what an entry's model is, or return "" for a forecast that no model here made."""
    target = entry.params.get("model._target_")
    if not target:
        return ""
    return _shipped_description(entry.model or "", target) or f"A model made with {target}."


def about_model(name: str, model: object) -> str:
    """Say which model made a live forecast, and what that model is if it is a shipped one."""
    description = _shipped_description(name, type(model).__module__)
    return f"The forecast is that of the model {name}. {description}".strip()


def _shipped_description(name: str, import_path: str) -> str:
    """Return the comment on the first line of a shipped model's config, or "" for any other."""
    config = CONF_DIR / "model" / f"{name}.yaml"
    if not import_path.startswith("ballotbench.") or not config.is_file():
        return ""
    first_line = config.read_text(encoding="utf-8").partition("\n")[0]
    return first_line.partition("# ")[2]
