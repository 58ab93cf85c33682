"""Run a function in a process, a folder and a virtual environment of its own.

The environment sees the marker's packages, and whatever is installed goes into it and
is thrown away. This contains a careless notebook. It is no defence against a hostile
one, which has the marker's permissions.
"""

import importlib
import os
import signal
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import pooch
from threadpoolctl import threadpool_limits

from teaching.processes import context, starting

MOST_MEMORY = 4 * 2**30  # bytes for one process, where the system can enforce a limit
TIDY_SECONDS = 2  # for a process that has finished to give back its locks
POLL_SECONDS = 0.1  # how soon a wait notices Ctrl-C
# These would send an installer to the marker's own folders.
UNSET = ("CONDA", "MAMBA", "XDG_", "JUPYTER", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")
UNSET_FOR_UV = ("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_PROJECT_ENVIRONMENT")
PIP_COMMANDS = ["pip", "pip3", f"pip3.{sys.version_info.minor}"]
CONDA_COMMANDS = ["conda", "mamba", "micromamba"]

Send = Callable[[Any], None]


class ProcessDied(Exception):
    """The process ended before its function returned."""


class OutOfTime(Exception):
    """The process was silent for too long."""


class Stopped(Exception):
    """The caller no longer wants the result."""


def run_apart(
    function: Callable[..., None], arguments: tuple, seconds: float, stop: Event
) -> Generator[Any, None, None]:
    """Call ``function(send, *arguments)`` in isolation, and yield whatever it sends.

    It may go ``seconds`` without sending. It is ended as soon as ``stop`` is set.
    """
    inbox, outbox = context().Pipe(duplex=False)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        process = context().Process(
            target=_main, args=(outbox, Path(scratch), function, arguments)
        )
        with starting():
            process.start()
        outbox.close()
        try:
            _receive(inbox, process, float("inf"), stop)  # starting is not timed
            while True:
                message = _receive(inbox, process, seconds, stop)
                if message is None:
                    process.join(TIDY_SECONDS)
                    return
                yield message
        finally:
            _kill(process)
            inbox.close()


def _receive(inbox: Any, process: Any, seconds: float, stop: Event) -> Any:
    deadline = time.monotonic() + seconds
    while not stop.is_set():
        # A child of the process may hold the pipe open after the process has died.
        was_alive = process.is_alive()
        try:
            if inbox.poll(POLL_SECONDS):
                return inbox.recv()
        except (EOFError, OSError):
            raise ProcessDied from None
        if not was_alive:
            raise ProcessDied
        if time.monotonic() > deadline:
            raise OutOfTime
    raise Stopped


def _kill(process: Any) -> None:
    """End a process, and any that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.join()


def _main(
    outbox: Any, scratch: Path, function: Callable[..., None], arguments: tuple
) -> None:
    """Be the new process. The first and last messages are None."""
    if sys.platform != "win32":
        os.setsid()  # a group of its own, which can be ended as one
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard_stream in range(3):
        os.dup2(nowhere, standard_stream)
    threadpool_limits(1)  # the other cores have other students
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"
    # Data that the marker has downloaded are still found, once the home has moved.
    os.environ.setdefault("LOGITBOOK_DATA", str(pooch.os_cache("logitbook")))
    _enter_environment(scratch / "environment")
    _enter_folders(scratch)
    outbox.send(None)
    function(outbox.send, *arguments)
    outbox.send(None)


def _enter_environment(root: Path) -> None:
    """Make a virtual environment, and have every ordinary route to pip lead there."""
    builder = venv.EnvBuilder(symlinks=os.name == "posix")
    builder.create(root)
    paths = builder.ensure_directories(root)
    places = {"base": str(root), "platbase": str(root)}
    packages = Path(sysconfig.get_path("purelib", "venv", places))
    # From here pip can import the marker's packages, but will not remove them.
    (packages / "marker.pth").write_text("\n".join(sys.path), "utf-8")
    for name in PIP_COMMANDS:
        _write_command(Path(paths.bin_path, name), f'"{paths.env_exe}" -m pip')
    for name in CONDA_COMMANDS:
        _write_command(Path(paths.bin_path, name), f"echo Marking leaves out: {name}")

    for name in list(os.environ):
        if name.startswith(UNSET + UNSET_FOR_UV):
            del os.environ[name]
    os.environ["PATH"] = paths.bin_path + os.pathsep + os.environ.get("PATH", "")
    os.environ["VIRTUAL_ENV"] = str(root)
    sys.executable = paths.env_exe
    sys.prefix = sys.exec_prefix = str(root)
    importlib.reload(sysconfig)  # for a pip that is called within this process
    sys.path.append(str(packages))  # last, so that an upgrade changes no answer


def _write_command(path: Path, command: str) -> None:
    if os.name == "posix":
        path.write_text(f'#!/bin/sh\n{command} "$@"\n', "utf-8")
        path.chmod(0o700)
    else:
        path.with_name(f"{path.name}.bat").write_text(f"@{command} %*\n", "utf-8")


def _enter_folders(scratch: Path) -> None:
    """Give the process its own home, temporary and working folders."""
    home = scratch / "home"
    working = home / "lab"  # so that even the folder above is its own
    working.mkdir(parents=True)
    for name in ["HOME", "USERPROFILE", "APPDATA", "PYTHONUSERBASE", "IPYTHONDIR"]:
        os.environ[name] = str(home)
    os.environ["TMPDIR"] = str(scratch)
    tempfile.tempdir = str(scratch)
    os.chdir(working)
    sys.path.append(str(working))
