"""Python programs as real processes, without the two seconds that their libraries take to import.

A server, which is this file run as a script, imports the libraries once and forks for each program.
The fork has its own folder, environment, pipes and signals, imports ballotbench for itself, and
exits as any Python does. A test of what happens during the imports needs `start_afresh`.
"""

import atexit
import gc
import json
import os
import resource
import runpy
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path

_LIBRARIES = (
    "ballotbench.runs.store",  # It comes first, since it makes settings that MLflow reads.
    "alembic.script",
    "hydra.core.override_parser.overrides_parser",
    "mlflow.store.tracking.sqlalchemy_store",
    "pandas",
    "properscoring",
    "rich.progress",
    "scoringrules",
    "sklearn.linear_model",
    "sklearn.model_selection",
)
_LONGEST_REQUEST = 200_000
_ENVIRONMENT = dict(os.environ)  # As it is before any test has changed it.


class Forked:
    """`python *arguments`, with as much of the interface of `subprocess.Popen` as the tests use.

    Args:
        arguments: `-m` and a module, or a script, and then its arguments.
        cwd: Its folder. By default it has the current one.
        env: Its environment. By default it has the current one.
        own_group: Whether it leads a process group, as a command in a terminal does.
        largest_file: The size in bytes beyond which it cannot write a file.
    """

    def __init__(self, *arguments, cwd=".", env=None, own_group=False, largest_file=None):
        self.args = list(map(str, arguments))
        self.returncode = None
        request = {
            "arguments": self.args,
            "cwd": str(Path(cwd).resolve()),
            "env": dict(os.environ if env is None else env),
            "own_group": own_group,
            "largest_file": largest_file,
        }
        readers, writers = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
        socket.send_fds(_server(), [json.dumps(request).encode()], writers)
        for writer in writers:
            os.close(writer)
        out, err, status = map(os.fdopen, readers)
        self.pid = int(status.readline())
        threads = ThreadPoolExecutor(3)
        self._out, self._err, self._status = (
            threads.submit(_read_all, pipe) for pipe in (out, err, status)
        )
        threads.shutdown(wait=False)

    def poll(self):
        return self.wait() if self._status.done() else None

    def wait(self, timeout=None):
        self.returncode = int(self._status.result(timeout))
        return self.returncode

    def communicate(self, timeout=None):
        """Wait until it has ended, and so have any children that hold its output open."""
        self.wait(timeout)
        return self._out.result(timeout), self._err.result(timeout)

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def start_afresh(*arguments, own_group=False, largest_file=None, **options):
    """Return the same as `Forked`, but in a new interpreter, which imports everything itself."""
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=partial(_set_up_process, own_group, largest_file),
        **options,
    )


# Elsewhere, the system's own libraries are not safe to use after a fork.
start_python = Forked if sys.platform == "linux" else start_afresh


def _set_up_process(own_group, largest_file):
    if own_group:
        os.setsid()
    # The tests may have been started in the background, where Ctrl-C is ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))


def _read_all(pipe):
    with pipe:
        return pipe.read()


@cache
def _server():
    """Start the server, and return the socket to it. The server ends when that is closed."""
    ours, its = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with its:
        # Python buffers its output by what that is at the start, so it must be a pipe already.
        command = [sys.executable, __file__]
        process = subprocess.Popen(command, stdin=its, stdout=subprocess.PIPE, env=_ENVIRONMENT)
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _import_libraries():
    gc.disable()
    for name in _LIBRARIES:
        import_module(name)
    import_module("sqlalchemy.orm").configure_mappers()
    for name in [name for name in sys.modules if name.partition(".")[0] == "ballotbench"]:
        del sys.modules[name]
    # Otherwise each fork would copy every object, merely by looking for garbage.
    gc.freeze()
    gc.enable()


def _serve():
    """Fork for each request. This returns only in such a fork, with the request and its pipes."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=sys.stdin.fileno())
    while True:
        message, pipes, _, _ = socket.recv_fds(requests, _LONGEST_REQUEST, 3)
        if not message:
            os._exit(0)
        if os.fork() == 0:
            requests.detach()
            os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
            _fork_under_a_watcher(*pipes)
            return json.loads(message), pipes
        for pipe in pipes:
            os.close(pipe)


def _fork_under_a_watcher(out, err, status):
    """Go on in a new fork. Its parent stays behind, to write its exit code to `status`."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if program := os.fork():
        os.close(out)
        os.close(err)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
        with suppress(BrokenPipeError):
            os.write(status, str(exit_code).encode())
        os._exit(0)


def _become_program(request, out, err, status):
    _set_up_process(request["own_group"], request["largest_file"])
    os.write(status, f"{os.getpid()}\n".encode())
    os.dup2(out, sys.stdout.fileno())
    os.dup2(err, sys.stderr.fileno())
    for pipe in (out, err, status):
        os.close(pipe)
    if request["largest_file"]:
        sys.dont_write_bytecode = True  # Python would leave a module's cached bytecode cut short.
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])

    sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    arguments = request["arguments"]
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        sys.path.insert(0, request["cwd"])
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        script = Path(sys.argv[0]).resolve()
        sys.path.insert(0, str(script.parent))
        runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    del sys.path[0]  # The programs must not find the tests' own modules.
    _import_libraries()
    request, pipes = _serve()
    _become_program(request, *pipes)
