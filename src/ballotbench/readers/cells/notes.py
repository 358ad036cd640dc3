"""Lines on how a file was read, of which only some are shown by default."""


class Routine(str):
    """A line that reports nothing guessed and nothing left out, such as "State: unit".

    The terminal shows it only with `--verbose`. Python, JSON and pages have it like any other.
    """

    __slots__ = ()


def prefixed(prefix: str, line: str) -> str:
    """Return a line with something in front of it. A routine line stays routine."""
    return Routine(prefix + line) if isinstance(line, Routine) else prefix + line
