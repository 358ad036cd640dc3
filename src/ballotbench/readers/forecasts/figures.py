"""A forecast's cells as numbers: points for shares and margins, fractions for probabilities."""

from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import (
    PARTY_NAMES,
    Nominees,
    Role,
    as_per_cent,
    nominees_of,
    party_of,
)
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.forecasts.options import Options

_LEADER = r"^\s*(?P<who>[^\d+]+?)\s*\+\s*(?P<by>\d.*)$"
_WORDS = {
    "share": "share",
    "margin": "margin",
    "prob": "win probability",
    "sd": "standard deviation",
    "df": "degrees of freedom",
    "lo": "lower end",
    "hi": "upper end",
}


@dataclass
class Context:
    """A file part-way through reading: its sheet, and each row's keys."""

    sheet: Sheet
    options: Options
    keys: pd.DataFrame
    """`forecaster`, `election`, `date` and, unless the states are columns, `unit`."""

    @property
    def elections(self) -> list[int]:
        return sorted(self.keys["election"].unique().tolist())

    @property
    def nominees(self) -> Nominees:
        return nominees_of(self.sheet.data, *self.elections)

    def nominated(self, names: pd.Series) -> pd.Series:
        """D or R for each name of a nominee in its row's Senate or governor race."""
        if self.sheet.data.races.national:
            return pd.Series(None, names.index, "str")
        return contests.nominated(self.sheet, self.keys.loc[names.index], names.astype("str"))

    def sides(self, sheet: Sheet, column: str) -> pd.Series:
        """D or R for each cell that names a party or a nominee."""
        anywhere = self.nominees if sheet.data.races.national else {}
        return self.nominated(sheet.cells[column]).fillna(keys.sides(sheet, column, anywhere))

    @property
    def scored(self) -> pd.Series:
        """Which rows are not of a race that is left unscored."""
        races = self.sheet.data.races
        cells = races.cycles(self.keys["election"]), races.positions(self.keys["unit"])
        return pd.Series(races.scored[cells] | races.national, self.keys.index)

    @property
    def party(self) -> str:
        """The side of a column that names none."""
        return "R" if self.options.party == "rep" else "D"


def settle_figure(context: Context, role: Role, roles: list[Role], usual: pd.Series) -> Role:
    """Tell whether a column such as `Biden` or `prediction` is a share or a probability.

    `usual` is each row's Democratic share in a real election, as a yardstick.
    """
    sheet, kinds = context.sheet, {other.kind for other in roles}
    if kinds & {"prob", "lo", "sd", "quantile"}:
        return replace(role, kind="share")
    trial = sheet.trial()
    figure = values.points(trial, role.column, tiny=True).dropna()
    pair = [other.column for other in roles if other.kind == "figure" and other.party]
    both = pd.DataFrame({at: values.points(trial, at, tiny=True) for at in pair})
    # Two nominees' chances leave nothing over, where their shares leave some for others.
    if len(pair) == 2 and 70 < both.sum(axis="columns").median() < 98:
        return replace(role, kind="share")
    lopsided = (figure - 50).abs()
    if (lopsided > 40).mean() > 0.1 and (lopsided > 48).any():
        if role.party:
            return replace(role, kind="prob")
    elif not role.party or (((usual - 50).abs() > 8).any() and (lopsided > 40).mean() < 0.1):
        return replace(role, kind="share")
    name = sheet.typed(role.column)
    raise sheet.error(
        f"{name} could be a share of the vote or a chance of winning. Say which with "
        f"--share {name!r} or --win-prob {name!r}."
    )


def with_parties(context: Context, roles: list[Role]) -> list[Role]:
    """Give every role a side: its header's, or else `--party`, or else that of the share."""
    sides = {role.party for role in roles}
    if context.options.party and len(sides) == 1:
        return [replace(role, party=context.party) for role in roles]
    centres = {role.party for role in roles if role.kind in ("share", "margin")}
    side = "R" if centres == {"R"} and not context.options.party else context.party
    return [replace(role, party=role.party or side) for role in roles]


def with_levels(context: Context, roles: list[Role]) -> list[Role]:
    """Give every end of an interval its level, from its header or from `--level`."""
    sheet, level = context.sheet, context.options.level
    ends = [role for role in roles if role.kind in ("lo", "hi")]
    settled = {}
    for role in ends:
        others = [end.number for end in ends if end.kind != role.kind and end.party == role.party]
        number = role.number
        if number not in others:
            # lower_2.5 and upper_97.5 are named for their percentiles.
            if number is None or round(100 - number, 6) not in others:
                name = sheet.typed(role.column)
                raise sheet.error(
                    f"{name} is one end of an interval, and no column is the other. "
                    "Name both with --lower and --upper."
                )
            number = round(abs(100 - 2 * number), 6)
        if number is None and level is None:
            raise sheet.error(
                f"nothing says at what level {sheet.typed(role.column)} is. Give it, as in "
                "--level 80, or head the columns lo80 and hi80."
            )
        settled[role] = replace(role, number=number or as_per_cent(level or 0))
    return [settled.get(role, role) for role in roles]


def read_figures(context: Context, sheet: Sheet, roles: list[Role]) -> pd.DataFrame:
    """The figures of some rows, in columns such as `D share`, `R prob` and `D lo80`."""
    margins = any(role.kind == "margin" for role in roles)
    centres = [role.column for role in roles if role.kind in ("share", "margin")]
    if not margins and any(role.of_margin for role in roles):
        raise sheet.error("a margin's interval needs the margin itself. Name it with --margin.")
    figures = {}
    for role in roles:
        column, level = role.column, "" if role.number is None else f"{role.number:g}"
        name = f"{role.party} {'q' if role.kind == 'quantile' else role.kind}{level}"
        if role.kind == "prob":
            figures[name] = values.probabilities(sheet, column)
        elif role.kind == "df":
            figures[name] = _degrees_of_freedom(sheet, column)
        elif role.kind == "sd":
            figures[name] = _deviations(sheet, column, centres) / (2 if margins else 1)
        elif margins:
            figures[name] = _margins(context, sheet, column, role.party, centres[0])
        else:
            figures[name] = values.points(sheet, column, tiny=role.kind != "share")
    frame = pd.DataFrame(figures)
    _check_intervals(sheet, frame)
    return frame


def describe_roles(context: Context, roles: list[Role]) -> None:
    for role in roles:
        side = PARTY_NAMES.get(role.party or "", "each row's")
        meaning = _WORDS.get(role.kind, "quantile")
        if role.number is not None:
            meaning += f", {role.number:g}%"
        context.sheet.used[role.column] = meaning if role.kind == "df" else f"{side} {meaning}"


def read_centres(context: Context, sheet: Sheet, role: Role) -> pd.Series:
    """A column of draws or quantiles, on the scale of shares."""
    if role.kind == "margin":
        return _margins(context, sheet, role.column, role.party, role.column)
    return values.points(sheet, role.column, tiny=True)


def _margins(
    context: Context, sheet: Sheet, column: str, party: str | None, centre: str
) -> pd.Series:
    """Margins as 50 plus half the lead, which puts them on the scale of shares."""
    cells = sheet.cells[column]
    if cells.dtype.kind not in "iuf":
        cells = cells.str.replace(r"(?i)^(even|tied?)$", "0 pts", regex=True)
        if cells.str.contains(r"\w\s*\+").any():
            parts = cells.str.extract(_LEADER)
            leader = values.each_distinct(
                parts["who"], partial(party_of, nominees=context.nominees)
            )
            leader = context.nominated(parts["who"]).fillna(leader)
            by = parts["by"].str.removesuffix("%") + " pts"
            cells = cells.mask(leader.notna(), by.where(leader == party, "-" + by))
        sheet = replace(sheet, cells=sheet.cells.assign(**{column: cells}))
    lead, bare = values.bare_numbers(sheet, column)
    fractions = values.in_fractions(bare, signed=True)
    if column != centre:
        fractions = fractions and _in_fractions(sheet, centre)
    elif fractions and context.keys["unit"].nunique() < 10 and bare.abs().max() > 0:
        raise sheet.error(
            f"{sheet.typed(column)} could be in points or in fractions. Write each with its unit, "
            "as in 0.5% or D+0.5."
        )
    lead = values.per_cents(lead, bare, fractions)
    sheet.complain(lead.abs() > 100, column, "is out of range. Give -100 to 100, or -1 to 1.")
    return 50 + lead / 2


def _in_fractions(sheet: Sheet, column: str) -> bool:
    return values.in_fractions(values.bare_numbers(sheet.trial(), column)[1], signed=True)


def _deviations(sheet: Sheet, column: str, centres: list[str]) -> pd.Series:
    if not centres:
        raise sheet.error(f"{sheet.typed(column)} has no share to go with. Name one with --share.")
    sd, bare = values.bare_numbers(sheet, column)
    largest = bare.max()
    if _in_fractions(sheet, centres[0]) and largest <= 0.5:
        sd = values.per_cents(sd, bare, True)
    elif 0 < largest < 0.15:
        fault = "looks like a fraction, but the share is in points. Use one scale, or add %."
        sheet.complain(sd == largest, column, fault)
    sheet.complain((sd < 0) | (sd > 100), column, "is out of range. Give 0 to 100 points.")
    return sd


def _degrees_of_freedom(sheet: Sheet, column: str) -> pd.Series:
    """Blank or infinite for a normal."""
    finite = sheet.part(~sheet.cells[column].astype("str").str.lower().str.startswith("inf"))
    df = values.numbers(finite, column, "small")
    finite.complain(df <= 2, column, "leaves no standard deviation. Give more than 2.")
    return df


def _check_intervals(sheet: Sheet, figures: pd.DataFrame) -> None:
    if sheet.problems:
        return
    for name in figures.filter(regex=" lo"):
        low, high = figures[name], figures[name.replace(" lo", " hi")]
        blank = pd.Series(float("nan"), figures.index)
        centre = figures.get(f"{name[0]} share", figures.get(f"{name[0]} margin", blank))
        faults = {
            "is reversed: its lower end is above its upper end. Swap them.": low > high,
            "has only one end. Give both, or neither.": low.isna() != high.isna(),
            # A mean can lie just outside a narrow interval of a skewed forecast.
            "lies far from the forecast itself. Check that both are for one party and scale.": (
                (low <= high) & ((centre < low - 2) | (centre > high + 2))
            ),
        }
        for fault, rows in faults.items():
            sheet.problems += sheet.by_row(rows, f"the {name[4:]}% interval {fault}")
