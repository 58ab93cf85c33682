"""Write a command's files all together, or not at all."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from logitbook.errors import LogitbookError
from logitbook.io.write import all_or_nothing, check_writable
from logitbook.progress import line


def tell(message: str) -> None:
    """Say what is going on, apart from the command's result."""
    line.wipe()
    print(message, file=sys.stderr, flush=True)


def conclude(message: str) -> None:
    """Give the command's result."""
    line.wipe()
    print(message, flush=True)


@contextmanager
def drafts(
    folder: Path, names: Sequence[Path], *, force: bool, inputs: Sequence[Path]
) -> Iterator[Path]:
    """Yield a scratch folder. If all goes well, its ``names`` move into ``folder``."""
    folder = folder.resolve()
    targets = [folder / name for name in names]
    _check(targets, force, inputs)
    with all_or_nothing(folder, names) as scratch:
        yield scratch
        _check(targets, force, inputs)  # the work may have taken minutes


def _check(targets: list[Path], force: bool, inputs: Sequence[Path]) -> None:
    check_writable(targets)
    for target in targets:
        if target.exists() and any(p.exists() and target.samefile(p) for p in inputs):
            raise LogitbookError(
                f"{target} is an input, and is never replaced. Write elsewhere."
            )
    taken = [target for target in targets if target.exists() or target.is_symlink()]
    if taken and not force:
        raise LogitbookError(
            f"{taken[0]} exists. Write elsewhere, or give --force to replace it."
        )
