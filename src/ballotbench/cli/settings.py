"""For the commands that take Hydra overrides but store no run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from ballotbench.live.forecaster import Forecaster
    from ballotbench.runs.sweep.jobs import Job

F = TypeVar("F", bound=Callable[..., Any])


def override_arguments(function: F) -> F:
    folders = click.option(
        "--config-dir", "-cd", "config_dirs", multiple=True, help="A folder of your own configs."
    )
    return folders(click.argument("overrides", nargs=-1)(function))


def one_job(overrides: Sequence[str], config_dirs: Sequence[str], config_name: str) -> "Job":
    from ballotbench.core.errors import UserError
    from ballotbench.runs.configs.composer import Composer
    from ballotbench.runs.sweep.jobs import make_jobs

    configs = Composer(config_dirs, config_name).expand(overrides, sweep=True).configs
    if len(configs) != 1:
        raise UserError("This command takes one config. Give each key a single value.")
    return make_jobs(configs)[0]


def forecaster_of(job: "Job") -> "Forecaster":
    from ballotbench.core.errors import UserError
    from ballotbench.live.forecaster import Forecaster

    setting = job.setting
    if setting.horizon != 1 or setting.elections:
        raise UserError("horizon and elections belong to backtests. Use as_of= and election= here.")
    keys = ("draws", "approval", "growth", "generic_ballot", "vice_president")
    return Forecaster(
        job.model, setting, job.uncertainty, *(job.config.values[key] for key in keys)
    )
