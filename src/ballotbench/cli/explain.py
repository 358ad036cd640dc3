"""`ballotbench explain`."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ballotbench.cli.forecast import NATIONAL_FIGURES
from ballotbench.cli.output import (
    echo,
    format_option,
    is_verbose,
    note,
    paragraph,
    print_described,
    print_json,
    verbose_option,
)
from ballotbench.cli.settings import one_job, override_arguments, shared_keywords
from ballotbench.core.errors import UserError

if TYPE_CHECKING:
    from ballotbench.explaining.explanation import Explanation
    from ballotbench.runs.sweep.jobs import Job

_KEYS_OF_THE_MODEL = ("model", "without", "name", "experiment")
"""The second model shares the first one's settings, except for these."""
_OPTIONS = ("unit", "versus", "since")
_LONGEST_NAME = 30


@click.command(short_help="Say why a model forecast what it did, and why it missed.")
@override_arguments
@click.option("--unit", help="The race, such as PA. By default the nation, or the average race.")
@click.option(
    "--versus", metavar="MODEL", help="A second model, as in blend or 'elastic_net model.alpha=3'."
)
@click.option("--since", metavar="DATE", help="Say what has moved since this day, and why.")
@format_option
@verbose_option
def command(
    overrides: tuple[str, ...],
    config_dirs: tuple[str, ...],
    unit: str | None,
    versus: str | None,
    since: str | None,
    output_format: str,
) -> None:
    """Split one race's forecast into the parts that add up to it.

    For a past election it is the forecast that the leaderboard scores, at any horizon=. For a
    coming one, or with as_of=, it is that of `ballotbench forecast`.

    \b
    ballotbench explain model=state_space election=2020 --unit PA
    ballotbench explain model=blend election=2016 --unit WI --versus poll_average
    ballotbench explain election=2028 data.dir=mine --since 2028-10-01
    """
    from ballotbench.api.explaining import explain
    from ballotbench.runs.sweep.model_errors import explaining_model_errors

    _refuse_options_as_keys(overrides)
    job = one_job(overrides, config_dirs, "forecast")
    jobs = [job]
    if versus is not None:
        jobs.append(one_job(_overrides_of_other(overrides, versus), config_dirs, "forecast"))
    names = [_name_of(each) for each in jobs]
    with explaining_model_errors(" or ".join(dict.fromkeys(each.config.model for each in jobs))):
        explanation = explain(
            job.model,
            unit=unit,
            versus=jobs[1].model if versus else None,
            since=since,
            names=[name for name, _ in names],
            **_keywords(job, overrides),
        )
    explanations = filter(None, [explanation, explanation.versus])
    settings = [
        f"The settings of {each.name} are {left_out}."
        for each, (_, left_out) in zip(explanations, names, strict=True)
        if left_out
    ]
    _print(replace(explanation, qualifiers=[*explanation.qualifiers, *settings]), output_format)


def _refuse_options_as_keys(overrides: Sequence[str]) -> None:
    """Raise `UserError` for `unit=PA` or a bare `PA`, which are easily typed for `--unit PA`."""
    for override in overrides:
        key, equals, value = override.partition("=")
        if key in _OPTIONS:
            raise UserError(f"{key} is an option. Write --{key} {shlex.quote(value)}.")
        if not equals and not override.startswith("~"):
            raise UserError(
                f"Cannot read '{override}'. Name what each word is, as in "
                "model=blend election=2020 --unit PA."
            )


def _key_of(override: str) -> str:
    """Return the first word of an override's key, such as `model` for `+model.alpha=1`."""
    return override.lstrip("+~").partition("=")[0].partition(".")[0]


def _keywords(job: "Job", overrides: Sequence[str]) -> dict[str, Any]:
    """Return the config's settings as keywords for `explain`."""
    if job.setting.elections:
        raise UserError("explain takes one election. Write election=, and not elections=.")
    keys = ["election", "as_of", *NATIONAL_FIGURES]
    # The defaults of these two depend on whether the election is past, so `explain` chooses them.
    given = {_key_of(override) for override in overrides}
    for key, default in {"horizon": 1, "validation": "forward"}.items():
        if key in given or job.config.values[key] != default:
            keys.append(key)
    return shared_keywords(job) | {key: job.config.values[key] for key in keys}


def _overrides_of_other(overrides: Sequence[str], versus: str) -> list[str]:
    """Return the overrides of the model that `--versus` names, with the first one's setting."""
    try:
        words = shlex.split(versus)
    except ValueError:
        words = []
    if words and "=" not in words[0]:
        words[0] = f"model={words[0]}"
    is_model_named = any(word.startswith("model=") for word in words)
    if not is_model_named or any(_key_of(word) not in _KEYS_OF_THE_MODEL for word in words):
        raise UserError(
            f"--versus is '{versus}'. Give a model and any settings of its own, as in "
            "--versus 'elastic_net model.alpha=3'. The other settings apply to both."
        )
    return [*(each for each in overrides if _key_of(each) not in _KEYS_OF_THE_MODEL), *words]


def _name_of(job: "Job") -> tuple[str, str]:
    """Return a model's name, and those of its own settings that are too long to be part of it."""
    config = job.config
    if config.values["name"]:
        return str(config.values["name"]), ""
    settings = [
        override.lstrip("+").removeprefix("model.")
        for override in config.overrides
        if _key_of(override) in ("model", "without") and not override.startswith("model=")
    ]
    name = " ".join([config.model, *settings])
    return (name, "") if len(name) <= _LONGEST_NAME else (config.model, " ".join(settings))


def _print(explanation: "Explanation", output_format: str) -> None:
    from ballotbench.explaining import sentences
    from ballotbench.render.tables import explanations, terminal

    for remark in explanation.notes:
        note(remark)
    if output_format == "json":
        print_json(explanation.to_dict())
        return
    say = echo if output_format == "table" else note
    say(paragraph(sentences.title(explanation)))
    say(paragraph(sentences.setting(explanation)))
    for text in explanations.lead_sentences(explanation):
        say("")
        say(paragraph(text))
    say("")
    causes = explanations.causes_table(explanation)
    if causes and output_format == "table":
        terminal.draw(causes)
        if not (is_verbose() or explanation.versus):
            echo("\n--verbose adds the parts of both days' forecasts.")
            return
        echo()
    parts = explanations.parts_table(explanation, verbose=is_verbose())
    print_described(parts, output_format, explanation.table.reset_index().to_dict("records"))
    if is_verbose() and output_format == "table":
        echo()
        terminal.draw(explanations.inputs_table(explanation))
