"""The error that the guards raise."""

from ballotbench.core.errors import UserError


class Leak(UserError):
    """A model or a feature knows what its fold must not."""
