"""What a column of a forecast holds, by its header."""

from dataclasses import replace

from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import Nominees, Role, party_of, words
from ballotbench.readers.forecasts.options import Options

_FLAGS = {"win_prob": "prob", "rep_share": "share", "lower": "lo", "upper": "hi"}
_RIVALS = dict.fromkeys(("share", "margin", "figure"), ("share", "margin"))
_FLAG_OF = {kind: flag.replace("_", "-") for flag, kind in _FLAGS.items() if kind != "share"}


def find_roles(
    sheet: Sheet, said: dict[str, Role | None], nominees: Nominees, options: Options
) -> list[Role]:
    """The roles of the columns that flags name, and of any others that fill a gap."""
    said = {
        at: role for at, role in said.items() if not role or role.kind not in ("votes", "electors")
    }
    named = []
    for flag, name in options.figure_columns.items():
        column = sheet.named(name)
        kind = _FLAGS.get(flag, flag)
        side = party_of(sheet.typed(column), nominees, anywhere=True)
        role = said.get(column) or Role(column, kind, side)
        party = "R" if flag == "rep_share" else role.party
        named.append(replace(role, kind=kind, party=party, of_margin=kind == "margin"))
        # The other nominee's column may be headed alike, in words that we do not know.
        for other in (at for at in said if not said[at] and party):
            one, two = (set(words(sheet.typed(at), nominees)) for at in (other, column))
            if sorted(str(party_of(word, nominees)) for word in one ^ two) == ["D", "R"]:
                said[other] = Role(other, kind, "R" if party == "D" else "D")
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
