"""Every public name explains itself, and every result prints briefly."""

import inspect
import re

import pytest

import ballotbench as bb
from ballotbench import models

PUBLIC = {name: getattr(home, name) for home in (bb, models) for name in home.__all__}


def own_docstring(thing):
    """Neither an inherited one nor the signature that a dataclass makes up."""
    text = thing.__doc__ or ""
    return "" if text.startswith(f"{thing.__name__}(") else inspect.cleandoc(text)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_names_each_parameter_and_what_is_returned(name):
    thing = PUBLIC[name]
    text = own_docstring(thing)
    assert text
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return
    # As an entry of a section or in backticks, since prose can hold any word by chance.
    entries = re.findall(r"^ {4}([\w, ]+):", text, re.M) + re.findall(r"`(\w+)`", text)
    named = {word for entry in entries for word in entry.split(", ")}
    signature = inspect.signature(thing)
    assert [parameter for parameter in signature.parameters if parameter not in named] == []
    if inspect.isfunction(thing) and signature.return_annotation not in (None, "None"):
        assert re.search(r"^Returns:\n +\S", text, re.M)


def test_every_result_prints_in_under_300_characters(data):
    polls, last = bb.backtest(models.PollAverage()), bb.backtest(models.LastElection())
    results = [
        polls,
        polls.forecast,
        polls.forecast.joint[2024],
        data,
        data.races,
        bb.score(polls, elections=2024),
        bb.simulate(polls, 2024, draws=10),
        bb.compare({"polls": polls, "last": last}),
        bb.compare({"polls": polls, "last": last}, elections=[2024]),
        bb.forecast_election(models.PollAverage(), election=2024),
        *bb.check_model(models.PollAverage()),
    ]
    assert {type(one).__name__: len(repr(one)) for one in results if len(repr(one)) >= 300} == {}
