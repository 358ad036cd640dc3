"""Write a command so that it can be pasted into bash, zsh or PowerShell."""

import re
import shlex
from collections.abc import Iterable

_PLAIN_WORD = re.compile(r"--?[a-z-]+|[A-Za-z0-9_./][A-Za-z0-9_./=-]*")
# PowerShell takes curly quotation marks for straight ones.
_ENDS_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('["$`\\\\!\u201c-\u201e]')


def command_line(arguments: Iterable[str]) -> str:
    """Join a command's arguments, with quotation marks round those that need them."""
    return " ".join(map(quoted, arguments))


def quoted(argument: str, *, always: bool = False) -> str:
    """Return one argument, with quotation marks round it if any shell needs them, or `always`."""
    if _PLAIN_WORD.fullmatch(argument) and not always:
        return argument
    if not _ENDS_SINGLE_QUOTES.search(argument):
        return f"'{argument}'"
    if not _SPECIAL_IN_DOUBLE_QUOTES.search(argument):
        return f'"{argument}"'
    # The shells share no way to write both an apostrophe and a $. This suits bash and zsh.
    return shlex.quote(argument)
