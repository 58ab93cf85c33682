"""One line that shows a long call at work, and is wiped when the call ends.

A thread draws it, so it appears even in the middle of one long step. It has a bar for
the outermost loop that is being counted, and otherwise only the time so far.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any, ParamSpec, TypeVar

from tqdm import tqdm

PATIENCE = 1.5  # seconds before the line appears
REDRAW = 0.25  # seconds

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(eq=False)
class Task:
    """A call, or a loop of ``total`` steps."""

    name: str
    total: int | None
    done: int = 0
    started: float = field(default_factory=monotonic)

    def update(self, steps: int = 1) -> None:
        self.done += steps

    def describe(self, width: int | None) -> str:
        layout = "{desc}: working for {elapsed}"
        if self.total:
            layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
        seconds = monotonic() - self.started
        return tqdm.format_meter(
            self.done, self.total, seconds, width, self.name, bar_format=layout
        )


class Line:
    """The tasks that are open, outermost first, and what is drawn of them."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.drawn: Any = None
        self.lock = Lock()

    def draw(self) -> None:
        """Show the line now, without waiting for the thread."""
        with self.lock:
            tasks = [task for task in self.tasks if task.total] or self.tasks[:1]
            if not tasks or not _watched():
                return
            if self.drawn is None:
                self.drawn = tqdm(bar_format="{desc}", leave=False)
            width = getattr(self.drawn, "ncols", None)  # none under TQDM_DISABLE
            self.drawn.set_description_str(tasks[0].describe(width))

    def wipe(self) -> None:
        """Make room for a message, or leave no trace."""
        with self.lock:
            if self.drawn is not None:
                self.drawn.close()
            self.drawn = None

    def draw_until(self, ended: Event) -> None:
        ended.wait(PATIENCE)
        while not ended.is_set():
            self.draw()
            ended.wait(REDRAW)


line = Line()


def _watched() -> bool:
    """Tell a notebook or a terminal from a log file."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def progress(total: int | None, name: str) -> Iterator[Task]:
    """Open a task. The outermost one keeps the line drawn until it ends."""
    task = Task(name, total)
    ended = Event()
    drawer = None
    if not line.tasks and _watched():
        drawer = Thread(target=line.draw_until, args=[ended], daemon=True)
        drawer.start()
    line.tasks.append(task)
    try:
        yield task
    finally:
        line.tasks.remove(task)
        ended.set()
        if drawer:
            drawer.join()
        if not line.tasks:
            line.wipe()


def shows_progress(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a task of each call, for work that grows with the rows."""

    @wraps(call)
    def as_task(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with progress(None, call.__name__):
            return call(*args, **kwargs)

    return as_task
