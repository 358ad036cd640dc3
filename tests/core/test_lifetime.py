import multiprocessing
import signal
import time

import pytest

from ballotbench.core.lifetime import keeping_ctrl_c_from_new_processes


@pytest.fixture(autouse=True)
def ctrl_c_as_in_a_terminal():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_a_ctrl_c_while_workers_start_is_not_lost():
    with pytest.raises(KeyboardInterrupt):
        with keeping_ctrl_c_from_new_processes():
            signal.raise_signal(signal.SIGINT)
        time.sleep(1)


def test_a_new_process_does_not_see_ctrl_c():
    context = multiprocessing.get_context("spawn")
    worker = context.Process(target=signal.raise_signal, args=(signal.SIGINT,))
    with keeping_ctrl_c_from_new_processes():
        worker.start()
    worker.join()
    assert worker.exitcode == 0
