"""Time a helper against its peers, against another call, or against the clock."""

import os
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from inputs import SCALE
from peers import R
from threadpoolctl import threadpool_limits

Call = Callable[[], Any]
MET, MISSED, DIFFERENT = "met", "**missed**", "**answers differ**"
LINEAR = 12.5  # times as long, at most, for ten times the work


class Row(NamedTuple):
    """A line of the table."""

    work: str
    input: str
    ours: str
    beside: str
    target: str
    verdict: str


def clock(call: Call | R) -> tuple[float, Any]:
    """Return the best time and the answer. Taking the best leaves out the warm-up."""
    if isinstance(call, R):
        return call.run()
    times: list[float] = []
    while sum(times) < SCALE * (5 if len(times) < 2 else 2 if len(times) < 5 else 0.3):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def spell(seconds: float) -> str:
    """Write a time to three figures."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def verdict(met: bool) -> str:
    return MET if met else MISSED


def race(
    work: str,
    label: str,
    ours: Call,
    peers: dict[str, Call | R],
    target: float,
    *,
    tolerance: float = 1e-6,
    read: Callable[[Any], Any] = lambda answer: answer,
) -> Row:
    """Be ``target`` times as fast as the fastest peer, with the same answer.

    ``read`` turns each side's answer into numbers, untimed.
    """
    seconds, answer = clock(ours)
    times, agreed, answer = {}, True, np.ravel(read(answer))
    for name, peer in peers.items():
        times[name], theirs = clock(peer)
        if not isinstance(peer, R):  # a second thread slows some peers down
            with threadpool_limits(1):
                times[name] = min(times[name], clock(peer)[0])
        theirs = np.ravel(read(theirs))
        if answer.shape != theirs.shape or not np.allclose(
            answer, theirs, tolerance, tolerance
        ):
            print(f"{work} disagrees with {name}:\n{answer}\n{theirs}")
            agreed = False
    ratio = min(times.values()) / seconds
    listed = "; ".join(f"{n} {spell(times[n])}" for n in sorted(times, key=times.get))
    return Row(
        work,
        label,
        spell(seconds),
        f"{ratio:.3g}× as fast: {listed}",
        f"{target:g}× as fast",
        verdict(ratio >= target) if agreed else DIFFERENT,
    )


def beside(
    work: str, label: str, ours: Call, name: str, other: Call, most: float
) -> Row:
    """Take at most so many times as long as another call of our own."""
    seconds, base = clock(ours)[0], clock(other)[0]
    found = f"{seconds / base:.1f}× {name}, {spell(base)}"
    target = f"At most {most:g}×"
    return Row(
        work, label, spell(seconds), found, target, verdict(seconds <= most * base)
    )


def peak_memory(call: Call) -> float:
    """Return the most memory that a call allocates, in MB."""
    tracemalloc.start()
    call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


def within(work: str, label: str, ours: Call, most: float) -> Row:
    """Take at most so many seconds."""
    seconds = clock(ours)[0]
    target = f"At most {most:g} s"
    return Row(work, label, spell(seconds), "", target, verdict(seconds <= most))


def within_cpu(work: str, label: str, command: Call, most: float) -> Row:
    """Use at most so many seconds of CPU, over all of a command's threads."""
    before = os.times()
    command()
    after = os.times()
    user = after.children_user - before.children_user
    system = after.children_system - before.children_system
    seconds = user + system
    used = f"{spell(seconds)} of CPU"
    return Row(work, label, used, "", f"At most {most:g} s", verdict(seconds <= most))
