"""`ballotbench check-model`."""

import click

from ballotbench.cli.output import say
from ballotbench.cli.settings import one_job, override_arguments
from ballotbench.errors import UserError


@click.command(short_help="Check that a model repeats, covers every unit and does not leak.")
@override_arguments
def command(overrides: tuple[str, ...], config_dirs: tuple[str, ...]) -> None:
    """Check a model, by default 30 days out, so that there is later data to hide.

    \b
    ballotbench check-model model=mine --config-dir conf
    """
    from ballotbench.runs.jobs import explained
    from ballotbench.validation.checks import Checker

    job = one_job([f"horizon={Checker.horizon}", *overrides], config_dirs, "config")
    setting, failed = job.setting, 0
    checker = Checker(
        job.model, job.data, setting.horizon, job.uncertainty, setting.averaging, setting.seed
    )
    with explained(job.config.model):
        for check in checker.checks():
            say(f"ok    {check.name}" if check.passed else f"FAIL  {check.name}: {check.problem}")
            failed += not check.passed
    if failed:
        raise UserError(
            f"The model {job.config.model} failed {failed} check(s), as explained above."
        )
