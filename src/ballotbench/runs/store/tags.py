"""Keeping long values in MLflow's tags, which hold 8,000 characters each."""

from collections.abc import Mapping

_LONGEST_TAG = 8_000


def split_long_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """Return the tags with each long value cut into pieces, under `key`, `key/1`, `key/2`..."""
    pieces = {}
    for key, value in tags.items():
        pieces[key] = value[:_LONGEST_TAG]
        later_starts = range(_LONGEST_TAG, len(value), _LONGEST_TAG)
        for number, start in enumerate(later_starts, start=1):
            pieces[f"{key}/{number}"] = value[start : start + _LONGEST_TAG]
    return pieces


def join_long_tags(pieces: Mapping[str, str]) -> dict[str, str]:
    """Return the tags with the pieces `key/1`, `key/2`... appended to the value of `key` again."""
    tags = dict(pieces)
    for key in pieces:
        number = 1
        while f"{key}/{number}" in tags:
            tags[key] += tags.pop(f"{key}/{number}")
            number += 1
    return tags
