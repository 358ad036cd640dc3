"""`ballotbench check-model`."""

import click

from ballotbench.cli.output import echo
from ballotbench.cli.settings import one_job, override_arguments, shared_keywords
from ballotbench.core.errors import UserError


@click.command(short_help="Check that a model repeats, covers every unit and does not leak.")
@override_arguments
def command(overrides: tuple[str, ...], config_dirs: tuple[str, ...]) -> None:
    """Check a model, by default 30 days out, so that there is later data to hide.

    \b
    ballotbench check-model model=mine --config-dir conf
    """
    from ballotbench.api.forecasting import check_model
    from ballotbench.checks.model_checker import HORIZON
    from ballotbench.runs.sweep.model_errors import explaining_model_errors

    job = one_job([f"horizon={HORIZON}", *overrides], config_dirs, "config")
    with explaining_model_errors(job.config.model):
        checks = check_model(job.model, horizon=job.setting.horizon, **shared_keywords(job))
    failed = sum(not check.passed for check in checks)
    echo(f"{job.config.model} passed {len(checks) - failed} of {len(checks)} checks.")
    for check in checks:
        echo(f"ok    {check.name}" if check.passed else f"FAIL  {check.name}: {check.problem}")
    if failed:
        raise UserError(
            f"The model {job.config.model} failed {failed} check(s), as explained above."
        )
