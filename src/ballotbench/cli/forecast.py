"""`ballotbench forecast`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.output import (
    echo,
    format_option,
    is_verbose,
    note,
    paragraph,
    print_json,
    print_records,
    print_table,
    verbose_option,
)
from ballotbench.cli.settings import live_keywords, one_job, override_arguments
from ballotbench.core.errors import UserError
from ballotbench.core.files import write_files
from ballotbench.core.text import counted, odds
from ballotbench.offices.office import Control, Office

if TYPE_CHECKING:
    import pandas as pd

    from ballotbench.forecasts.seats import Seats
    from ballotbench.live.live_forecast import LiveForecast

NATIONAL_FIGURES = ("approval", "growth", "generic_ballot")
_COLUMNS = ("election", "unit", "share", "lo80", "hi80", "lo95", "hi95", "win_prob", "sd", "df")
_MODELS_OWN_COLUMNS = r"^(call|(q|lo|hi)[\d.]+)$"
"""Such as `call`, `q10` and `lo50`."""
_TIPPING_POINTS_SHOWN = 5
_CLOSEST_RACES_SHOWN = 10
_CLOSEST_RACES_BESIDE_VOTES = 6
"""Fewer, so that the seats by national vote still fit on the screen."""
_MOST_VOTES_SHOWN = 10
_LEAST_CHANCE_OF_A_VOTE = 0.004
_MOST_CALLS_LISTED = 60
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(short_help="Forecast an election that has no results yet.")
@override_arguments
@format_option
@click.option("--page", type=_FILE, help="Write an HTML page.")
@click.option(
    "--given", multiple=True, metavar="UNIT=PARTY", help="Suppose a winner, as in PA=dem."
)
@click.option("--shift", default=0.0, metavar="POINTS", help="Add this to every Democratic share.")
@click.option("--draws-out", type=_FILE, help="Write the simulations as CSV, for `score`.")
@verbose_option
def command(
    overrides: tuple[str, ...],
    config_dirs: tuple[str, ...],
    output_format: str,
    page: Path | None,
    given: tuple[str, ...],
    shift: float,
    draws_out: Path | None,
) -> None:
    """Forecast one election from the earlier ones and whatever is known of it so far.

    \b
    ballotbench forecast election=2028 data.dir=mine as_of=2028-10-15
    ballotbench forecast approval=-10 growth=2 --given PA=dem --shift -1
    """
    from ballotbench.api.forecasting import forecast_election
    from ballotbench.runs.sweep.model_errors import explaining_model_errors

    winners = _winners(given)
    job = one_job(overrides, config_dirs, "forecast")
    figures = {name: job.config.values[name] for name in NATIONAL_FIGURES}
    with explaining_model_errors(job.config.model):
        live = forecast_election(
            job.model,
            given=winners,
            shift=shift,
            explained=page is not None,
            **figures,
            **live_keywords(job),
        )
    for remark in live.remarks:
        note(remark)
    if draws_out:
        draws = live.simulations().round(3).to_csv(index=False)
        write_files(draws_out.parent, {draws_out.name: draws.encode()})
        note(f"Wrote {draws_out}.")
    _print(job.config.model, live, output_format)
    if page:
        from ballotbench.render.pages.about import about_model
        from ballotbench.render.pages.forecast_page import usual_title, write_forecast_page

        model, name = job.config.model, job.config.values["name"]
        title = str(name or usual_title(live))
        about = about_model(model, job.model)
        write_forecast_page(str(name or model), live, page, title=title, about=about)
        note(f"Wrote {page}.")


def records_of(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """Return a table's rows for printing, with any calls in words."""
    from ballotbench.backtesting.result import with_calls_in_words

    return list(with_calls_in_words(table).to_dict("records"))


def _winners(pairs: tuple[str, ...]) -> dict[str, str]:
    """Turn the winners that `--given` supposes, such as `PA=dem`, into a dict by unit."""
    winners = {}
    for pair in dict.fromkeys(pairs):
        unit, _, party = pair.rpartition("=")
        if not unit or unit in winners:
            raise UserError("--given takes each unit once, with its party, as in --given PA=dem.")
        winners[unit] = party
    return winners


def _print(model: str, live: "LiveForecast", output_format: str) -> None:
    """Print the forecast of one election in the chosen format.

    Two things qualify it: the evidence that it rests on, and any what-if that the user supposed.
    They are printed in every format, so that a what-if is never taken for the plain forecast.
    """
    qualifiers = [*filter(None, [live.evidence]), *live.supposed]
    if output_format == "table":
        _print_heading(model, live)
        _print_totals(live)
        for qualifier in qualifiers:
            echo(paragraph(qualifier, "  "))
        _print_races(live)
    elif output_format == "json":
        details = {
            "electors_chances": live.college.chances if live.college else None,
            **_vote_details(live.college),
            "evidence": live.evidence,
            "condition_chance": live.condition_chance,
            "supposed": live.supposed,
            "effects": live.effects,
            "took_control": live.result.party if live.result else None,
            "notes": live.notes,
            "units": _unit_records(live),
        }
        print_json(live.summary | details)
    else:
        for qualifier in qualifiers:
            note(qualifier)
        print_records(_unit_records(live), output_format)


def _vote_details(seats: "Seats | None") -> dict[str, Any]:
    """Return how the seats vary with the national vote, for JSON, if the office has that."""
    if seats is None or seats.by_vote.empty:
        return {}
    by_vote = seats.by_vote.reset_index().to_dict("records")
    return {"seats_by_vote": by_vote, "break_even_vote": seats.break_even}


def _unit_records(live: "LiveForecast") -> list[dict[str, Any]]:
    """Return the forecast of each state or district as a record for JSON, CSV or Markdown.

    The usual columns are always there, empty if the model does not give them, so that a user's
    script works for any model. The model's own calls, quantiles and intervals are added.
    """
    table = live.table.reset_index().assign(date=live.as_of.isoformat())
    extra_columns = table.filter(regex=_MODELS_OWN_COLUMNS).columns
    columns = dict.fromkeys([*_COLUMNS, *extra_columns, "electors", "tipping", "date"])
    return records_of(table.reindex(columns=list(columns)))


def _main_column(live: "LiveForecast") -> str:
    """Return the most telling figure that the model gives: a share, a probability or a call."""
    return next(name for name in ("share", "win_prob", "call") if name in live.table)


def _print_heading(model: str, live: "LiveForecast") -> None:
    office = live.forecast.races.office
    subjects = {"share": "two-party share", "win_prob": "chances", "call": "wins"}
    where = str(live.election)
    if office.nominees_by_race:
        where = f"{office.words.all_races} of {live.election}"
    subject = subjects[_main_column(live)]
    echo(paragraph(f"{model}: the Democratic {subject} in {where}, as of {live.as_of}", "  "))
    echo()


def _print_races(live: "LiveForecast") -> None:
    """Print a row for each of the closest races, or with `--verbose` for every race.

    The most Republican comes first. Bare calls do not say which races are close, so they are listed
    by party.
    """
    # The row of the nation has no electors, and is printed with the totals.
    table = live.table.dropna(subset="electors").astype({"electors": int}).reset_index()
    if table.empty:
        return
    echo()
    main_column = _main_column(live)
    if len(table) > _CLOSEST_RACES_SHOWN and not is_verbose():
        if main_column == "call":
            _print_calls(table)
            return
        has_votes = live.college is not None and not live.college.by_vote.empty
        shown = _CLOSEST_RACES_BESIDE_VOTES if has_votes else _CLOSEST_RACES_SHOWN
        echo(f"The {shown} closest of {len(table)} races. --verbose lists them all.")
        even = 50 if main_column == "share" else 0.5
        distance = (table[main_column] - even).abs()
        table = table.loc[distance.nsmallest(shown).index]
    level = "80" if "lo80" in table else next(iter(live.forecast.levels), "")
    columns = ["unit", "share", f"lo{level}", f"hi{level}", "win_prob", "call", "tipping_chance"]
    if (table["electors"] > 1).any():
        columns.insert(1, "electors")
    table = table.sort_values(main_column).rename(columns={"tipping": "tipping_chance"})
    table = table.dropna(axis="columns", how="all")
    print_table(records_of(table), {name: name for name in columns if name in table})


def _print_calls(table: "pd.DataFrame") -> None:
    """Print a line for each party, and for the toss-ups, with the races that are called so."""
    from ballotbench.backtesting.result import with_calls_in_words

    for call, units in with_calls_in_words(table).groupby("call", dropna=False)["unit"]:
        label = call if isinstance(call, str) else "No call"
        if len(units) > _MOST_CALLS_LISTED:
            echo(f"{label}: {counted(len(units), 'race')}. --verbose lists them.")
        else:
            echo(paragraph(f"{label}: {', '.join(units)}", "  "))


def _print_totals(live: "LiveForecast") -> None:
    """Print the overall outcome of a forecast: who wins, the seats and the national share.

    The tipping points follow: the races most likely to supply the deciding elector or seat. Where
    the model cannot give these figures, a sentence says why.
    """
    seats, office = live.college, live.forecast.races.office
    seat_word = office.words.seats
    if seats:
        _print_seats(seats, office)
    if live.result:
        echo(live.result.sentence)
    share, low, high = (live.summary[f"national_{name}"] for name in ("share", "lo80", "hi80"))
    if not math.isnan(share):
        interval = "" if math.isnan(low) else f" (80%: {low:.1f}-{high:.1f})"
        echo(f"National share: {share:.1f}{interval}")
    if live.table["electors"].isna().all():
        for chance in live.table.get("win_prob", ()):
            echo(f"Democrats win the popular vote: {chance:.1%}")
        echo(f"This model forecasts the nation alone, so it says nothing of the {seat_word}.")
    elif not seats:
        echo(f"This model gives no odds, so the {seat_word} cannot be simulated.")
    elif len(seats.tipping):
        if not math.isnan(seats.split):
            echo(f"The loser of the popular vote wins: {seats.split:.1%}")
        likeliest = seats.tipping.head(_TIPPING_POINTS_SHOWN).items()
        points = [f"{unit} {chance:.{seats.tipping_digits}%}" for unit, chance in likeliest]
        echo(f"Tipping point: {', '.join(points)}")
    if seats and not seats.by_vote.empty:
        _print_seats_by_vote(seats)


def _print_seats_by_vote(seats: "Seats") -> None:
    """Print the seats and the chance of control at some likely values of the national vote."""
    from ballotbench.forecasts.seats_by_vote import VOTE_IN_WORDS

    by_vote = seats.by_vote
    is_likely = by_vote["chance"] >= _LEAST_CHANCE_OF_A_VOTE
    by_vote = by_vote[is_likely & (by_vote.index % 1 == 0)]
    if by_vote.empty:
        return
    by_vote = by_vote.iloc[:: math.ceil(len(by_vote) / _MOST_VOTES_SHOWN)]
    lines = {
        "Vote": [f"{vote:.0f}" for vote in by_vote.index],
        "Seats": [f"{count:.0f}" for count in by_vote["seats"]],
    }
    if seats.needed:
        lines["Control"] = [odds(chance, 0) for chance in by_vote["win_chance"]]
    echo(f"By the national vote ({VOTE_IN_WORDS}):")
    for label, cells in lines.items():
        line = f"  {label:<8}" + "".join(f"{cell:>5}" for cell in cells)
        if label == "Control" and not math.isnan(seats.break_even):
            line += f"  (even at {seats.break_even:.1f})"
        echo(line)


def _print_seats(seats: "Seats", office: Office) -> None:
    """Print each party's chance of a majority, and the Democrats' expected electors or seats.

    `seats` sums up the simulated elections. An office with no majority to win, such as the
    governors, gets only the count. A chamber also shows the seats that are not contested.
    """
    low, high = seats.interval(80)
    count = f"Democratic {office.words.seats}: {seats.mean:.0f} (80%: {low}-{high})"
    if not seats.needed:
        echo(f"{count} of the {seats.total} contested")
        return
    is_chamber = office.control is Control.CHAMBER
    outcome = "in control" if is_chamber else "win"
    echo(f"Democrats {outcome}    {odds(seats.win):>6}")
    echo(f"Republicans {outcome}  {odds(seats.loss):>6}")
    half = seats.total // 2
    if not is_chamber:
        echo(f"Tie              {seats.tie:6.1%}")
    elif seats.can_tie:
        tie = f"Tie, {half}-{half}"
        echo(f"{tie:<24}{odds(seats.tie):>6}")
    echo(f"{count}, with {seats.majority} to win")
    if is_chamber and any(seats.fixed):
        echo("Not contested: {} Democratic and {} Republican".format(*seats.fixed))
    if office.vice_president_breaks_ties and seats.can_tie:
        echo("The vice president elected that day breaks a tie. Suppose: vice_president=dem")
    elif office.vice_president_breaks_ties:
        dem_needs, rep_needs = seats.needed
        # The party that needs fewer seats is the one whose vice president breaks the tie.
        party = "Democratic" if dem_needs < rep_needs else "Republican"
        echo(f"{half}-{half}, which a {party} vice president decides: {seats.chances[half]:.1%}")
