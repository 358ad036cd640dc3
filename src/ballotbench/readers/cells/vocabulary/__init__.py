"""The words that the readers understand, which are the same for every kind of file."""

from ballotbench.core.parties import PARTY_WORDS
from ballotbench.readers.cells.vocabulary.headers import HEADERS, normalise, year_in
from ballotbench.readers.cells.vocabulary.parties import (
    PARTY_NAMES,
    Nominees,
    election_of_names,
    nominees_of,
    party_of,
    rating_of,
    surname,
    words,
)
from ballotbench.readers.cells.vocabulary.roles import Kind, Role, as_per_cent, role_of

__all__ = [
    "HEADERS",
    "PARTY_NAMES",
    "PARTY_WORDS",
    "Kind",
    "Nominees",
    "Role",
    "as_per_cent",
    "election_of_names",
    "nominees_of",
    "normalise",
    "party_of",
    "rating_of",
    "role_of",
    "surname",
    "words",
    "year_in",
]
