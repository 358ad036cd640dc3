"""Telling a poll's questions apart, in a list with a row for each candidate and no question id."""

import pandas as pd

from ballotbench.core.text import counted
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.elections import keys

_POLL_DETAILS = ("pollster", "sample_size", "population", "poll_id")


def questions_by_order(sheet: Sheet, polls: pd.DataFrame) -> pd.Series:
    """Return a label for each row's question, which is "" if its poll is not split into several.

    A poll often asks twice, with and without minor candidates. Its rows follow one another, and a
    new question begins where a name or a major party recurs. Questions with the same answers get
    the same label, so that a copy still counts once.
    """
    labels = pd.Series("", sheet.cells.index, "str")
    names = sheet.text("candidate") if sheet.column("candidate") else sheet.text("party")
    details = [sheet.cells[name] for name in map(sheet.column, _POLL_DETAILS) if name]
    poll = first_rows(pd.concat([polls, *details], axis=1, ignore_index=True))
    run = poll.ne(poll.shift()).cumsum()
    has_repeats = pd.concat([run, names], axis=1).duplicated().groupby(run).transform("any")
    answers = names + " " + sheet.text("pct")
    if party_column := sheet.column("party"):
        names = keys.sides(sheet, party_column, {}).fillna(names)
    polls_split = 0
    for _, poll_names in names[has_repeats].groupby(run):
        questions = _split_where_a_name_recurs(poll_names)
        # Any other pattern, such as rows sorted by candidate, could pair the wrong answers.
        are_pairs = all(len(question) == 2 for question in questions)
        openings = {frozenset(question.iloc[:2]) for question in questions}
        have_both_sides = all({"D", "R"} <= set(question) for question in questions)
        if have_both_sides or are_pairs or (len(openings) == 1 and len(questions[0]) > 1):
            polls_split += 1
            for question in questions:
                labels[question.index] = "; ".join(answers[question.index])
    if polls_split:
        sheet.notes.append(
            f"The questions of {counted(polls_split, 'poll')} are told apart by the rows' order."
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
