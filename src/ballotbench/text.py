"""Users' text, made safe for a terminal or a spreadsheet."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """With control characters spelled out, so that none reaches a terminal."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)
