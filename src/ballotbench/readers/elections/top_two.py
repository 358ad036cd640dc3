"""From the candidates of a race to the votes of its two sides, and the side that won.

A race is scored only if the top two in November's first round are a Democrat and a Republican.
The seat may still go to the runner-up, after a run-off or a ranked-choice count.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.names import alike
from ballotbench.data.dataset import Dataset
from ballotbench.offices.office import Control
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import party_of
from ballotbench.readers.elections import contests
from ballotbench.readers.elections.contests import RACE
from ballotbench.readers.elections.rounds import FIRST_ROUND
from ballotbench.readers.elections.vote_rows import INDEPENDENT, OTHERS, TOTAL

_WORDS_FOR_WON = (*values.TRUE_WORDS, "x", "w", "won", "winner", "elected", "\u2713", "\u2714", "*")
_WORDS_FOR_LOST = ("", "false", "f", "no", "n", "0", "0.0", "l", "lost")


class CandidateVotes(NamedTuple):
    """The votes of one recipient in one round: a candidate, all `OTHERS`, or the `TOTAL`."""

    recipient: str
    round: float
    votes: float
    party: str | float
    """D or R, and NaN for any other party."""
    stands_for: str | float
    """The side that the candidate is the nominee of, even as an independent; else the party."""
    marked_as_winner: bool
    stated_winner: str | float
    """The side that the winner column names in the candidate's rows, or NaN."""


@dataclass(frozen=True)
class RaceCount:
    """The count of one race, from which its result and its winner are worked out.

    Args:
        tallies: Each candidate's votes in each round, sorted with the most votes first.
        are_counts: Whether the figures are numbers of votes. If not, they are shares in points.
        lists_everyone: Whether the file has the minor candidates too.
        already_judged: Whether the dataset already says if this race is scored.
        only_side: The side that alone can win, if the race is known to be uncontested.
    """

    tallies: list[CandidateVotes]
    are_counts: bool
    lists_everyone: bool
    already_judged: bool
    only_side: str | None = None

    @property
    def first_round(self) -> list[CandidateVotes]:
        """The tallies of November's first round, without any total."""
        in_round = [tally for tally in self.tallies if tally.round == FIRST_ROUND]
        return [tally for tally in in_round if tally.recipient != TOTAL]

    @property
    def candidates(self) -> list[CandidateVotes]:
        """The individual candidates who have votes in the first round, with the most first."""
        return [t for t in self.first_round if t.recipient != OTHERS and t.votes > 0]

    def total_votes(self) -> float:
        """Return the first round's total: as stated, or else a complete list's sum, or else NaN."""
        for tally in self.tallies:
            if tally.round == FIRST_ROUND and tally.recipient == TOTAL and tally.votes > 0:
                return tally.votes
        if self.lists_everyone:
            return sum(tally.votes for tally in self.first_round)
        return np.nan

    def unassigned_votes(self) -> float:
        """Return the first round's votes that no listed candidate has, or NaN if not known."""
        all_votes = self.total_votes() if self.are_counts else 100
        return all_votes - sum(candidate.votes for candidate in self.candidates)

    def votes_of(self, side: str) -> float:
        """Return the first-round votes of side D or R, or 0 if it has nobody in the top two.

        A 0 leaves the race unscored, as it was no contest of a Democrat and a Republican. If the
        dataset has already decided whether the race is scored, that decision stands, and the side's
        strongest candidate counts in any place, even as an independent.
        """
        if self.already_judged:
            on_side = [tally for tally in self.candidates if tally.stands_for == side]
        else:
            on_side = [tally for tally in self.candidates[:2] if tally.party == side]
        return on_side[0].votes if on_side else 0

    def winning_side(self) -> str | None:
        """Return the side that took the seat, D or R, or None if the file does not show it.

        November's leader can still lose a run-off or a ranked-choice count. So a later round is the
        best evidence, then the file's winner column, and only then the first round. That column may
        name the winning side (`stated_winner`), or tick the winner's row (`marked_as_winner`).
        """
        final_leader = self._leader_of_later_round()
        if final_leader and isinstance(final_leader.stands_for, str):
            return final_leader.stands_for
        for tally in self.tallies:
            if isinstance(tally.stated_winner, str):
                return tally.stated_winner
        marked = next((tally for tally in self.first_round if tally.marked_as_winner), None)
        winner = final_leader or marked or self._certain_leader()
        if winner and isinstance(winner.stands_for, str):
            return winner.stands_for
        return self.only_side

    def _leader_of_later_round(self) -> CandidateVotes | None:
        """Return the candidate who led the last round, if there was a round after the first."""
        last_round = max(tally.round for tally in self.tallies)
        if last_round == FIRST_ROUND:
            return None
        # The list is sorted by votes, so the first match is the leader.
        for tally in self.tallies:
            if tally.round == last_round and tally.recipient not in (TOTAL, OTHERS):
                return tally
        return None

    def _certain_leader(self) -> CandidateVotes | None:
        """Return the candidate who certainly led the first round, or None if that is in doubt.

        It is in doubt after a tie, or if the votes that the file gives to no named candidate are
        enough for somebody else to have led.
        """
        if not self.candidates:
            return None
        leader, *rivals = self.candidates
        if rivals and rivals[0].votes == leader.votes:
            return None
        unassigned = self.unassigned_votes()
        if np.isnan(unassigned):
            # Without a total, one candidate's votes do not show that nobody had more.
            return leader if rivals else None
        return leader if leader.votes > unassigned else None

    def fault(self) -> str | None:
        """Return why this count gives no result, with the fix, or None if it is sound."""
        if not self.first_round:
            return "there is only a later round. Add November's first, which is what is scored."
        if not self.candidates and not self.winning_side():
            return (
                "nobody has a vote. Remove the row until they do, or, if the race was unopposed, "
                "give D or R in a column named winner."
            )
        runner_up_votes = min(self.votes_of("D"), self.votes_of("R"))
        if not self.already_judged and 0 < runner_up_votes < self.unassigned_votes():
            return (
                "the others have more votes than a nominee, so the top two are not known. Give a "
                "row for each candidate, or the strongest other's votes in a column headed ind."
            )
        return None


def decide_races(sheet: Sheet, rows: pd.DataFrame, are_counts: bool) -> pd.DataFrame:
    """Return each race's `dem`, `rep`, `total` and `winner`, indexed by its first row in the file.

    `rows` are laid out as in `vote_rows`. A side with nobody in the top two gets no votes, which
    leaves the race unscored.
    """
    tallies = _add_up_tallies(_with_winner_column(sheet, rows))
    judged = _races_already_judged(sheet.data)
    # A file that lists minor candidates in any race is taken to list them in every race.
    is_minor = tallies["party"].isna() & ~tallies["recipient"].isin([TOTAL, INDEPENDENT])
    lists_everyone = bool(is_minor.any())

    results = {}
    unscored = []
    faults = {}
    fields = tallies[list(CandidateVotes._fields)].to_numpy()
    file_rows = tallies["row"].to_numpy()
    uncontested = cache(sheet.data.races.uncontested)
    for (year, unit), positions in sorted(tallies.groupby(RACE).indices.items()):
        count = RaceCount(
            [CandidateVotes(*tally) for tally in fields[positions]],
            are_counts,
            lists_everyone,
            already_judged=(year, unit) in judged,
            only_side=uncontested(year).get(unit),
        )
        first_row = file_rows[positions].min()
        if fault := count.fault():
            faults[year, unit] = f"in {unit}, {fault}"
        dem, rep = count.votes_of("D"), count.votes_of("R")
        if not count.already_judged and (dem == 0 or rep == 0):
            unscored.append(f"{unit} {year}")
        results[first_row] = {
            "election": year,
            "unit": unit,
            "dem": dem,
            "rep": rep,
            "total": count.total_votes(),
            "winner": count.winning_side(),
        }
    contests.record_race_faults(sheet, rows.set_index("row"), faults)
    if unscored:
        sheet.notes.append(
            f"Not scored, as not one Democrat against one Republican: {', '.join(unscored)}."
        )
    return pd.DataFrame.from_dict(results, orient="index")


def _add_up_tallies(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each candidate in each round of each race, with the most votes first.

    Votes are summed over counties, and over party lines, since in New York several parties can list
    one candidate. `RaceCount` relies on the order to find the top two.
    """
    tallies = rows.groupby([*RACE, "round", "recipient"], as_index=False).agg(
        {
            "votes": "sum",
            "row": "min",
            "party": "first",
            "stands_for": "first",
            "marked_as_winner": "any",
            "stated_winner": "first",
        }
    )
    tallies["stands_for"] = tallies["stands_for"].fillna(tallies["party"])
    return tallies.sort_values("votes", ascending=False, kind="stable")


def _races_already_judged(data: Dataset) -> set[tuple[int, str]]:
    """Return the year and unit of each race that has a result, or is listed as not scored."""
    unscored = data["races"].query("not scored").set_index(RACE).index
    return {*data.outcomes.index, *unscored}


def _with_winner_column(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with what the file's winner column says, in two new columns.

    `stated_winner` is the side of a party or a nominee that the cell names. `marked_as_winner` is
    true if the cell holds a word such as "yes", or the name of the row's own candidate.
    """
    cells = sheet.text("winner")[rows["row"]].set_axis(rows.index)
    says_won = cells.str.lower().isin(_WORDS_FOR_WON)
    says_lost = cells.str.lower().isin(_WORDS_FOR_LOST)

    names = cells.mask(says_won | says_lost)
    stated_party = values.each_distinct(names, lambda name: party_of(name, {})).astype("str")
    stated_winner = stated_party.fillna(contests.nominated(sheet, rows, names))

    names_candidate = pd.Series(map(alike, cells, rows["name"]), rows.index)
    has_candidate = (rows["name"] != "") | (rows["party_line"] != "")
    marked = (says_won | names_candidate) & has_candidate

    # Control of a chamber cannot be counted without the side of every winner.
    column = sheet.column("winner")
    if column and sheet.data.races.office.control is Control.CHAMBER:
        understood = marked | stated_winner.notna()
        race_has_winner = understood.groupby([rows["election"], rows["unit"]]).transform("any")
        unclear = (~race_has_winner & ~says_lost).set_axis(rows["row"])
        sheet.complain(unclear, column, "is no party or nominee. Give the winner's side, D or R.")
    return rows.assign(stated_winner=stated_winner, marked_as_winner=marked)
