"""National figures that the user supposes for the forecast date, in place of the data's."""

from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError, check_number
from ballotbench.core.states import NATION
from ballotbench.core.text import listed
from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, party_of

FAR_APART = {"approval": (-60, 60), "growth": (-10, 10), "generic_ballot": (-20, 20)}
"""For each figure, two values that any feature which reads it will tell apart."""
_GROWTH_SERIES = ["gdp", "quarter_gdp"]


@dataclass(frozen=True)
class Suppositions:
    approval: float | None = None
    """The president's net approval."""
    growth: float | None = None
    """That of real GDP, in per cent a year."""
    generic_ballot: float | None = None
    """The Democrats' lead in it, in points."""
    vice_president: str | None = None
    """The party that breaks a tie in the Senate."""

    @property
    def figures(self) -> list[str]:
        """The names of the national figures that are supposed."""
        return [name for name in FAR_APART if getattr(self, name) is not None]

    @property
    def figure_notes(self) -> list[str]:
        """A sentence that states the supposed figures, if there are any."""
        phrases = {
            "approval": "a net approval of {:+g}",
            "growth": "growth of {:g}%",
            "generic_ballot": "a Democratic lead of {:+g} in the generic ballot",
        }
        supposed = [phrases[name].format(getattr(self, name)) for name in self.figures]
        return [f"It supposes {listed(supposed)}."] if supposed else []

    @property
    def tie_notes(self) -> list[str]:
        """A sentence that states the supposed vice president, if there is one."""
        if self.vice_president is None:
            return []
        party = PARTY_NAMES[str(party_of(self.vice_president, {}))]
        return [f"It supposes that a {party} vice president breaks a tie."]

    def without(self, *figures: str) -> "Suppositions":
        """Return the same suppositions, less these national figures."""
        unset: dict[str, Any] = dict.fromkeys(figures)
        return replace(self, **unset)

    def applied_to(self, data: Dataset, election: int, day: date) -> Dataset:
        """Return the data with the user's what-if figures in place of the election's own.

        Each is dated `day`, the forecast date, so that a model reads it as the latest figure.
        """
        if self.approval is not None:
            data = _with_approval(data, election, day, self.approval)
        if self.growth is not None:
            data = _with_growth(data, election, day, self.growth)
        if self.generic_ballot is not None:
            data = _with_generic_ballot(data, election, day, self.generic_ballot)
        if self.vice_president is not None:
            data = _with_vice_president(data, election, self.vice_president)
        return data


def _with_approval(data: Dataset, election: int, day: date, net: float) -> Dataset:
    check_number("approval", net, -100, 100)
    supposed = _dated_rows(election, day, approve=[50 + net / 2], disapprove=[50 - net / 2])
    old = data["approval"]
    return data.replace(approval=pd.concat([old[old["election"] != election], supposed]))


def _with_growth(data: Dataset, election: int, day: date, growth: float) -> Dataset:
    check_number("growth", growth, -50, 50)
    supposed = _dated_rows(election, day, series=_GROWTH_SERIES, value=growth)
    old = data["economy"]
    replaced = (old["election"] == election) & old["series"].isin(_GROWTH_SERIES)
    return data.replace(economy=pd.concat([old[~replaced], supposed]))


def _with_generic_ballot(data: Dataset, election: int, day: date, lead: float) -> Dataset:
    """Return the data with one supposed Democratic `lead` as the election's generic ballot."""
    check_number("generic_ballot", lead, -40, 40)
    supposed = _dated_rows(election, day, dem=[50 + lead / 2], rep=[50 - lead / 2])
    old, polls = data["generic_ballot"], data["polls"]
    if data.races.office.uses_generic_ballot:
        # The user's national polls are of the generic ballot too, and would overrule this figure.
        polls = polls[~((polls["unit"] == NATION) & (polls["election"] == election))]
    generic_ballot = pd.concat([old[old["election"] != election], supposed])
    return data.replace(generic_ballot=generic_ballot, polls=polls)


@lru_cache(2)  # A weekly track asks for the same dataset in every week.
def _with_vice_president(data: Dataset, election: int, party_name: str) -> Dataset:
    party = party_of(party_name, {})
    if not data.races.office.vice_president_breaks_ties or not party:
        raise UserError("vice_president is for office=senate. Give it as dem or rep.")
    elections = data["elections"].set_index("election")
    elections.loc[election, "vice_president"] = party
    return data.replace(elections=elections.reset_index())


def _dated_rows(election: int, day: date, **columns: object) -> pd.DataFrame:
    return pd.DataFrame(columns).assign(election=election, date=pd.Timestamp(day))
