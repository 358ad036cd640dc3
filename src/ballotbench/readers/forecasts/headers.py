"""What a column of a forecast holds, by its header."""

import re
from dataclasses import dataclass, replace

from ballotbench.core.errors import unknown
from ballotbench.readers.forecasts.options import Options
from ballotbench.readers.parties import PARTY_WORDS, words
from ballotbench.readers.sheet import Sheet, normalise
from ballotbench.readers.values import as_per_cent

_VOCABULARY = {
    "prob": "prob probs probability chance chances odds win wins winning winprob probwin pwin",
    "margin": "margin lead diff",
    "share": "share voteshare pv",
    "lo": "lo low lower lwr lb",
    "hi": "hi high upper upr ub",
    "sd": "sd std stdev stddev sigma se deviation",
    "df": "df",
    "quantile": "q p quantile percentile",
    "mean": "mean",
    "median": "median",
    "figure": "forecast prediction predicted pred projected projection estimate est fit value",
    "vote": "vote pct percent percentage",
    "two-party": "twoparty",
    "all-vote": "allvote",
    "filler": "of to the in ci pi conf interval bound standard dev pts points point party final th",
}
_MEANING = {word: meaning for meaning, text in _VOCABULARY.items() for word in text.split()}
_TWO_PARTY = re.compile(r"(two|2)_?party|(?<![\d.])2pv?(?![a-z])|(?<![a-z])tpp")
_FLAGS = {"win_prob": "prob", "rep_share": "share", "lower": "lo", "upper": "hi"}
_RIVALS = dict.fromkeys(("share", "margin", "figure"), ("share", "margin"))
_FLAG_OF = {kind: flag.replace("_", "-") for flag, kind in _FLAGS.items() if kind != "share"}


@dataclass(frozen=True)
class Role:
    """A column's meaning. A `figure` is a share or a probability: the header does not say."""

    column: str
    kind: str
    party: str | None = None
    number: float | None = None
    """An interval's level or a quantile's, in per cent."""
    basis: str | None = None
    of_margin: bool = False
    median: bool = False


def role_of(column: str, header: str, nominees: dict[str, str]) -> Role | None:
    """The role that a header describes; None unless every word of it is understood."""
    text = _TWO_PARTY.sub("_twoparty_", "_".join(words(header)))
    text = re.sub(r"all_votes?", "allvote", text)
    parts = re.findall(r"[^\W\d_]+|\d+(?:\.\d+)?", text)
    parties = {party for part in parts if (party := nominees.get(part) or PARTY_WORDS.get(part))}
    figures = [part for part in parts if part[0].isdigit()]
    rest = [part for part in parts if part not in (*nominees, *PARTY_WORDS, *figures)]
    said = {_MEANING.get(part) for part in rest}
    if None in said or len(figures) > 1 or len(parties) > 1:
        return None
    number = _per_cent(figures[0]) if figures else None
    kinds: list[str] = [kind for kind in ("lo", "hi", "sd", "df", "prob") if kind in said]
    if len(kinds) > 1 or (number is not None and not 0 < number < 100):
        return None
    if kinds:
        kind = kinds[0]
    elif "quantile" in said:
        kind = "prob" if number is None else "quantile"
    elif number is not None and (header.strip().endswith("%") or re.match(r"0\.\d+$", text)):
        kind = "quantile"
    elif "margin" in said:
        kind = "margin"
    elif said & {"share", "two-party", "all-vote", "mean", "median"} or "vote" in rest:
        kind = "share"
    else:
        kind = "figure"
    if (kind == "figure" and not parties and "figure" not in said) or (
        number is not None and kind not in ("lo", "hi", "quantile")
    ):
        return None
    party = parties.pop() if parties else None
    basis = next((basis for basis in ("two-party", "all-vote") if basis in said), None)
    return Role(column, kind, party, number, basis, "margin" in said, "median" in said)


def named_column(sheet: Sheet, name: str) -> str:
    """The column that a flag names."""
    found = sheet.find([normalise(name)])
    if not found:
        raise sheet.error(str(unknown("column", name, map(sheet.typed, sheet.cells))))
    return found[0]


def find_roles(
    sheet: Sheet, columns: list[str], nominees: dict[str, str], options: Options
) -> list[Role]:
    """The roles of the columns that flags name, and of any others that fill a gap."""
    said = {column: role_of(column, _header(sheet, column), nominees) for column in columns}
    named = []
    for flag, name in options.figure_columns.items():
        column = named_column(sheet, name)
        kind = _FLAGS.get(flag, flag)
        role = said.get(column) or Role(column, kind, _party_named(sheet.typed(column), nominees))
        party = "R" if flag == "rep_share" else role.party
        named.append(replace(role, kind=kind, party=party, of_margin=kind == "margin"))
    roles = list(named)
    for role in filter(None, said.values()):
        if role.column in {one.column for one in named}:
            continue
        rivals = [one for one in named if one.kind in _RIVALS.get(role.kind, (role.kind,))]
        if not role.party and options.rep_share and not options.share:
            rivals = [one for one in rivals if one.party != "R"]
        # The other nominee's column completes a named one; any other column gives way to it.
        pairs = [one for one in rivals if {one.party, role.party} == {"D", "R"}]
        if len(pairs) == len(rivals) == 1 and role.kind in (pairs[0].kind, "figure"):
            roles.append(replace(role, kind=pairs[0].kind))
        elif not rivals:
            roles.append(role)
    return [role for role in roles if role in named or sheet.cells[role.column].count()]


def one_of_each(sheet: Sheet, roles: list[Role]) -> list[Role]:
    """Where columns say the same thing, keep the one in our terms, or else ask."""
    if any(role.kind == "share" for role in roles):
        roles = [role for role in roles if not role.of_margin]
    if any(role.kind == "share" and role.basis == "two-party" for role in roles):
        roles = [role for role in roles if role.kind != "share" or role.basis == "two-party"]
    if any(role.kind in ("share", "margin") and not role.median for role in roles):
        roles = [role for role in roles if not role.median]
    seen: dict[object, Role] = {}
    for role in roles:
        other = seen.setdefault((role.kind, role.party, role.number), role)
        if other is not role:
            flag = _FLAG_OF.get(role.kind, role.kind).replace("figure", "share")
            fix = f"Name the right one with --{flag}, and its side with --party"
            raise sheet.error(
                f"{sheet.typed(other.column)} and {sheet.typed(role.column)} could each be the "
                f"forecast. {'Remove one' if flag in ('quantile', 'df') else fix}."
            )
    return roles


def _header(sheet: Sheet, column: str) -> str:
    """The header as typed, unless a publisher's layout has renamed the column."""
    typed = sheet.typed(column)
    return typed if normalise(typed) == column else column


def _party_named(header: str, nominees: dict[str, str]) -> str | None:
    parties = {nominees.get(word) or PARTY_WORDS.get(word) for word in words(header)} - {None}
    return parties.pop() if len(parties) == 1 else None


def _per_cent(digits: str) -> float:
    """10, 0.1, 025 and 975 as 10, 10, 2.5 and 97.5."""
    number = float(digits)
    if len(digits) == 3 and digits.isdecimal() and digits != "100":
        return number / 10
    return as_per_cent(number)
