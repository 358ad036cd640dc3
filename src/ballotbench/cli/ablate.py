"""`ballotbench ablate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from ballotbench.cli.output import paper_format_option, print_described
from ballotbench.cli.settings import override_arguments, shared_keywords
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed

if TYPE_CHECKING:
    from ballotbench.runs.configs.composer import Config

_KEYS_WITH_SEVERAL_VALUES = ("without", "horizon", "office")


@click.command(short_help="Say which of a model's features matter, with a test of each.")
@override_arguments
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="NAME=A,B",
    help="A row that goes without several features at once. It may be repeated.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="As on a board. By default rmse, or brier for a model that gives no shares.",
)
@paper_format_option
@click.option("--verbose", is_flag=True, help="Also say exactly what each row holds constant.")
def command(
    overrides: tuple[str, ...],
    config_dirs: tuple[str, ...],
    groups: tuple[str, ...],
    metric: str | None,
    output_format: str,
    verbose: bool,
) -> None:
    """Backtest a model without each of its features, or without each one that you name.

    The built-in groups are economy, fundamentals, polls, markets and past_results. Nothing is
    stored.

    \b
    ballotbench ablate model=sklearn
    ballotbench ablate model=blend without=economy,approval horizon=1,60 office=president,senate
    ballotbench ablate model=elastic_net --group labour=jobs,unemployment
    """
    from ballotbench.api.ablation import ablate
    from ballotbench.render.tables.ablations import ablation_table
    from ballotbench.runs.configs.composer import Composer
    from ballotbench.runs.sweep.jobs import make_jobs
    from ballotbench.runs.sweep.model_errors import explaining_model_errors

    configs = Composer(config_dirs, "config").expand(overrides, sweep=True).configs
    _check_one_model(configs)
    rows = _rows_named_by(configs) | dict(map(_parse_group, groups))
    jobs = make_jobs([replace(each, values=each.values | {"without": []}) for each in configs])
    job = jobs[0]
    keywords = shared_keywords(job)
    keywords |= {key: job.config.values[key] for key in ("jobs", "cluster", "resume")}
    keywords["data"] = [each.setting.data for each in jobs]
    with explaining_model_errors(job.config.model):
        ablation = ablate(
            job.model,
            groups=rows,
            metric=metric,
            validation=job.setting.validation,
            horizon=[each.setting.horizon for each in jobs],
            elections=job.config.values["elections"],
            **keywords,
        )
    table = ablation_table(ablation, _name_of(job.config), verbose=verbose)
    print_described(table, output_format, ablation.to_dict("records"))
    failed = ablation.dropna(subset="problem")["without"].unique().tolist()
    if failed:
        raise UserError(f"The model cannot run with a constant for {listed(failed)}: see above.")


def _check_one_model(configs: Sequence[Config]) -> None:
    """Refuse a sweep over anything but the rows, the horizons and the offices."""

    def other_settings(config: Config) -> dict[str, object]:
        values = config.values.items()
        return {key: value for key, value in values if key not in _KEYS_WITH_SEVERAL_VALUES}

    if not configs or any(other_settings(each) != other_settings(configs[0]) for each in configs):
        raise UserError(
            "ablate takes one model. Only without, horizon and office may have several values."
        )


def _rows_named_by(configs: Sequence[Config]) -> dict[str, list[str]]:
    """Return a row for each value of `without`. A list, such as [gdp,jobs], is one row."""
    from ballotbench.backtesting.without import as_names

    values = [as_names(config.values["without"]) for config in configs]
    return {"+".join(names): names for names in values if names}


def _parse_group(text: str) -> tuple[str, list[str]]:
    """Read `labour=jobs,unemployment` as a group's name and its features."""
    name, _, members = text.partition("=")
    features = [member.strip() for member in members.strip("[]").split(",") if member.strip()]
    if not name.strip() or not features:
        raise UserError(f"--group is '{text}'. Write it as --group labour=jobs,unemployment.")
    return name.strip(), features


def _name_of(config: Config) -> str:
    """Return the config's name without the settings that the table shows in another way."""
    shown = tuple(f"{key}=" for key in (*_KEYS_WITH_SEVERAL_VALUES, "validation", "elections"))
    return " ".join(word for word in config.name.split(" ") if not word.startswith(shown))
