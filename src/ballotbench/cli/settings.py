"""For the commands that take Hydra overrides but store no run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ballotbench.core.errors import UserError

if TYPE_CHECKING:
    from ballotbench.runs.sweep.jobs import Job

Command = TypeVar("Command", bound=Callable[..., Any])


def override_arguments(command: Command) -> Command:
    """Give a command its `key=value` overrides, and the `--config-dir` option."""
    folders = click.option(
        "--config-dir", "-cd", "config_dirs", multiple=True, help="A folder of your own configs."
    )
    return folders(click.argument("overrides", nargs=-1)(command))


def one_job(overrides: Sequence[str], config_dirs: Sequence[str], config_name: str) -> "Job":
    """Build the model, data and settings that a command's `key=value` arguments describe.

    It serves commands such as `forecast`, which take Hydra's overrides as `run` does, but cannot
    sweep over several values. `config_name` is the YAML file of defaults to start from.
    """
    from ballotbench.runs.configs.composer import Composer
    from ballotbench.runs.sweep.jobs import make_jobs

    configs = Composer(config_dirs, config_name).expand(overrides, sweep=True).configs
    if len(configs) != 1:
        raise UserError("This command takes one config. Give each key a single value.")
    return make_jobs(configs)[0]


def shared_keywords(job: "Job") -> dict[str, Any]:
    """Return the config's settings as the keywords that every forecasting function takes."""
    setting = job.setting
    return {
        "data": setting.data,
        "uncertainty": job.uncertainty,
        "polls": setting.averaging,
        "seed": setting.seed,
    }


def live_keywords(job: "Job") -> dict[str, Any]:
    """Return a config's settings as keywords for `forecast_election` or `follow_campaign`.

    These forecast one election as of a date. The keys that only a backtest uses are refused, since
    ignoring them would forecast something else than the user asked for.
    """
    if job.setting.horizon != 1 or job.setting.elections:
        raise UserError("horizon and elections belong to backtests. Use as_of= and election= here.")
    keys = ("election", "as_of", "validation", "vice_president", "draws")
    return shared_keywords(job) | {key: job.config.values[key] for key in keys}
