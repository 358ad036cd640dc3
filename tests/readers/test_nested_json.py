"""No record of a nested JSON file is lost. The files are synthetic."""

from ballotbench.readers.formats.json_tables import json_table


def test_a_day_whose_list_names_few_states_is_kept():
    document = [
        {"date": "2024-11-01", "races": [{"name": "Ohio", "p": 1}, {"name": "Utah", "p": 2}]},
        {"date": "2024-11-02", "races": [{"name": "Ohio", "p": 3}, {"name": "Utha", "p": 4}]},
    ]
    assert json_table(document, "days.json")["p"].tolist() == [1, 2, 3, 4]


def test_a_feed_of_mostly_national_polls_keeps_a_row_for_each_poll():
    """The answers are not the records, although "Ind" could be Indiana and "Del" Delaware."""
    national = {"pollster": "A", "answers": [{"choice": "Approve", "pct": 40}]}
    answers = [{"choice": "Del", "pct": 45}, {"choice": "Red", "party": "Ind", "pct": 44}]
    feed = [national] * 3 + [{"pollster": "B", "state": "Ohio", "answers": answers}]
    assert json_table(feed, "polls.json")["pollster"].tolist() == ["A", "A", "A", "B"]
