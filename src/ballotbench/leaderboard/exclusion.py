"""Why an entry is shown but neither ranked nor tested, whatever its scores."""

from enum import Enum


class Exclusion(Enum):
    """Each value is the reason in words."""

    SUPERSEDED = "superseded by a newer run of this name"
    OUTDATED = "outdated, since its model has changed"
    TOO_GOOD = "too good to be true"
