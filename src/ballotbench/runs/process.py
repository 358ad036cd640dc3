"""Settings for the processes that the commands run in."""

import atexit
import gc
import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from ballotbench.core.lifetime import keeping_ctrl_c_from_new_processes


def collect_garbage_rarely(objects: int = 50_000) -> None:
    """Have Python look for garbage only after this many new objects, and not at all as it exits.

    Importing MLflow, pandas and scikit-learn makes very many lasting objects. By default Python
    scans them again and again, which adds over a second to every command.
    """
    gc.set_threshold(objects)
    atexit.register(gc.freeze)


def meanwhile(function: str, *arguments: object) -> Callable[[], Any]:
    """Start a call in a second process, and return a function that waits for the call's value.

    The `function` is named as `module:function`, so that this process need not import it. If there
    is only one core, or the second process fails, the call is made here when its value is asked
    for. Any error is thus raised here, in the usual way.
    """

    def call_here() -> Any:
        return resolve_name(function)(*arguments)

    if os.cpu_count() == 1:
        return call_here

    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_call_and_send, args=(sender, function, arguments))
    process.daemon = True
    with sender, keeping_ctrl_c_from_new_processes():
        process.start()

    def wait_for_value() -> Any:
        try:
            with receiver:
                return receiver.recv()
        except (EOFError, OSError):
            pass  # The second process ended without sending a value.
        return call_here()

    return wait_for_value


def _call_and_send(sender: Any, function: str, arguments: tuple[object, ...]) -> None:
    """Call `module:function` in this short-lived process, and send its value down a pipe.

    On an error nothing is sent or printed, since the parent then repeats the call itself.
    """
    gc.disable()
    with sender, suppress(Exception):
        sender.send(resolve_name(function)(*arguments))
