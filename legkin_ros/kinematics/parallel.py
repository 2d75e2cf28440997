"""Spreads a batch over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_slices(job: Callable[[slice], T], count: int, grain: int) -> list[T]:
    """Runs `job` on slices of range(count), `grain` or more long, on threads if there are several.

    The threads last only for the call. Numba's own pool would abort a program that forks, or
    that calls from two threads, depending on which threading library it finds.
    """
    if count < 2 * grain:
        return [job(slice(0, count))]
    # Several slices a core even out their costs; a cap on their length keeps Ctrl-C quick.
    length = min(max(grain, count // (4 * cores()) + 1), 32 * grain)
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(job, [slice(i, i + length) for i in range(0, count, length)]))
