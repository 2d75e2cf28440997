"""A Draw goal planned in a thread, so that the node goes on answering meanwhile."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from logging.handlers import BufferingHandler
from threading import Thread

from legkin_ros.action import Draw
from legkin_ros.drawing.plan import Plan
from legkin_ros.drawing.request import Request
from legkin_ros.drawing.sketch import plan_segments
from legkin_ros.model.transforms import Array

Planned = tuple[Plan, Array, list[str]]  # the plan, its segments to show, and any warnings


def request_from(goal: Draw.Goal) -> Request:
    """An empty field of `goal` is one that was not given."""
    given = {name: getattr(goal, name) for name in goal.get_fields_and_field_types()}
    return Request(**{k: value for k, value in given.items() if value or k == "hatch_angle"})


def start_planning(make: Callable[[], Plan]) -> "Future[Planned]":
    """Call `make` in a thread. Run one at a time, or their warnings mix."""
    future: Future[Planned] = Future()

    def work() -> None:
        logger, heard = logging.getLogger("legkin_ros.drawing"), BufferingHandler(1000)
        logger.addHandler(heard)
        try:
            try:
                plan = make()
            finally:
                logger.removeHandler(heard)
            warnings = [record.getMessage() for record in heard.buffer]
            future.set_result((plan, plan_segments(plan), warnings))
        except Exception as error:
            future.set_exception(error)

    # Not a thread pool, which would keep the process from ending until the plan is done.
    Thread(target=work, daemon=True).start()
    return future
