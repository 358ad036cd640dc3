"""A call that is made in a second process while a command goes on."""

import os

import pytest

from ballotbench.runs.process import meanwhile


@pytest.mark.parametrize("cores", [1, 2])
def test_the_call_is_made_elsewhere_if_there_is_a_second_core(monkeypatch, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    assert (meanwhile("os:getpid")() == os.getpid()) == (cores == 1)


def test_its_error_is_raised_here_and_printed_nowhere(monkeypatch, capfd):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with pytest.raises(ValueError, match="many"):
        meanwhile("builtins:int", "many")()
    assert capfd.readouterr().err == ""
