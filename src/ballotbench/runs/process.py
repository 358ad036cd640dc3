"""Settings for the processes that the commands run in."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any


def collect_garbage_rarely(objects: int = 50_000) -> None:
    """Scanning the libraries' many lasting objects slows the start and the exit."""
    gc.set_threshold(objects)
    atexit.register(gc.freeze)


@contextmanager
def ignoring_ctrl_c() -> Iterator[None]:
    """Processes started inside inherit this, and leave Ctrl-C to the command that started them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def meanwhile(function: str, *arguments: object) -> Callable[[], Any]:
    """Start `module:function` in a second process. The returned function waits for its value.

    If that process fails, or there is one core, the call is made here, with its own errors.
    """
    if os.cpu_count() == 1:
        return lambda: resolve_name(function)(*arguments)
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with sender, ignoring_ctrl_c():
        context.Process(target=_send, args=(sender, function, arguments), daemon=True).start()

    def value() -> Any:
        with receiver, suppress(EOFError, OSError):
            return receiver.recv()
        return resolve_name(function)(*arguments)

    return value


def _send(sender: Any, function: str, arguments: tuple[object, ...]) -> None:
    gc.disable()
    with sender, suppress(Exception):
        sender.send(resolve_name(function)(*arguments))


def end_with_parent(last_act: Callable[[], object] = lambda: None) -> None:
    """Have this process end when its parent does, even if that is killed."""
    parent, parent_id = multiprocessing.parent_process(), os.getppid()

    def watch() -> None:
        if parent and parent.sentinel is not None:
            parent.join()
        else:
            while os.getppid() == parent_id:
                time.sleep(0.2)
        last_act()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
