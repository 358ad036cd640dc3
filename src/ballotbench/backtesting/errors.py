"""Why a model cannot be backtested on some elections, or for an office."""

from ballotbench.core.errors import UserError


class CannotForecast(UserError):
    """A model lacks the inputs or the training for an election that it was asked for."""

    def __init__(self, election: int, reason: str, fix: str) -> None:
        # All three go to the base class, so that the error can be sent between processes.
        super().__init__(election, reason, fix)
        self.reason = reason

    def __str__(self) -> str:
        election, reason, fix = self.args
        return f"This model cannot forecast {election}: {reason}. {fix}, or change the settings."


class NeedsNation(UserError):
    """A model of the national vote was given races that add up to no national vote."""
