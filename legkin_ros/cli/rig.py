"""The robot that a command drives: simulated, or real servos."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from legkin_ros.connection.connect import connect
from legkin_ros.connection.connection import Connection
from legkin_ros.model.robot import Robot


@contextmanager
def ready_robot(
    robot: Robot, engine: str, ports: Sequence[str] | None, home: bool = True, **options: Any
) -> Iterator[Connection]:
    """`robot`, enabled: on `ports` if there are any, or else in `engine`.

    A simulator starts at home. Servos are taken there, unless `home` is false. `options` are those
    of `connect`.
    """
    with connect(robot, engine=engine, port=ports or None, **options) as connection:
        if ports and home:
            connection.home()
        yield connection
