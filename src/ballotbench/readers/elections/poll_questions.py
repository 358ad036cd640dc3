"""Telling a poll's questions apart, in a list with a row for each candidate and no question id."""

from itertools import chain

import pandas as pd

from ballotbench.core.text import counted
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.elections import row_parties

_POLL_DETAILS = ("pollster", "sample_size", "population", "poll_id")


def questions_by_order(sheet: Sheet, polls: pd.DataFrame) -> pd.Series:
    """Return a label for each row's question, which is "" if its poll is not split into several.

    A poll often asks twice, with and without minor candidates, and in a list without pollsters
    several polls of one day look like one. A question's rows follow one another, and a new one
    begins where a name or a major party recurs, or after another poll's rows. Questions whose rows
    are the same in every cell get the same label, so that a copy still counts once.
    """
    labels = pd.Series("", sheet.cells.index, "str")
    names = sheet.text("candidate") if sheet.column("candidate") else sheet.text("party")
    details = [sheet.cells[name] for name in map(sheet.column, _POLL_DETAILS) if name]
    poll = first_rows(pd.concat([polls, *details], axis=1, ignore_index=True))
    run = poll.ne(poll.shift()).cumsum()  # Neighbouring rows of one poll share a number.
    has_repeats = pd.concat([poll, names], axis=1).duplicated().groupby(poll).transform("any")
    contents = first_rows(sheet.cells.astype("str")).astype("str")
    if party_column := sheet.column("party"):
        names = row_parties.sides(sheet, party_column, {}).fillna(names)
    polls_split = 0
    unpaired_rows = []
    for _, poll_names in names[has_repeats].groupby(poll):
        runs = [_split_where_a_name_recurs(part) for _, part in poll_names.groupby(run)]
        whole_runs = list(filter(_are_whole, runs))
        if len(whole_runs) < len(runs):
            # In a list sorted by candidate, a lone pair may be where two candidates' rows meet.
            whole_runs = [questions for questions in whole_runs if len(questions) > 1]
        for question in chain.from_iterable(whole_runs):
            labels[question.index] = " ".join(contents[question.index])
        if len(whole_runs) == len(runs):
            polls_split += 1
        elif not contents[poll_names.index].duplicated().any():
            unpaired_rows.append(poll_names.index[0])
    if polls_split:
        sheet.notes.append(
            f"The questions of {counted(polls_split, 'poll')} are told apart by the rows' order."
        )
    if unpaired_rows:
        sheet.notes.append(
            f"In {counted(len(unpaired_rows), 'poll')}, from row {unpaired_rows[0]:.0f}, a name "
            "recurs and the rows' order does not show which answers go together. A column headed "
            "question_id would."
        )
    return labels


def _split_where_a_name_recurs(names: pd.Series) -> list[pd.Series]:
    """Split a poll's candidates, in the order of the rows, into lists that name nobody twice."""
    questions = []
    start = 0
    for position, name in enumerate(names):
        if name in names.iloc[start:position].tolist():
            questions.append(names.iloc[start:position])
            start = position
    return [*questions, names.iloc[start:]]


def _are_whole(questions: list[pd.Series]) -> bool:
    """Return whether a run of rows was split into whole questions.

    Any other pattern, such as rows sorted by candidate, could pair the wrong answers.
    """
    are_pairs = all(len(question) == 2 for question in questions)
    have_both_sides = all({"D", "R"} <= set(question) for question in questions)
    openings = {frozenset(question.iloc[:2]) for question in questions}
    return have_both_sides or are_pairs or (len(openings) == 1 and len(questions[0]) > 1)
