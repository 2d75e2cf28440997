"""Making a move on a controller in this process, and measuring it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import State
from legkin_ros.model.transforms import Array
from legkin_ros.motion.planner import Move

SETTLING = 0.5  # s after the move's end, at which its error is taken
_MOST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Recording:
    times: Array  # s from the start
    joints: Array  # (rows, all the robot's joints)
    poses: Array  # (rows, 4, 4), of the tip in the base frame

    @property
    def points(self) -> Array:
        return self.poses[:, :3, 3]


def run_move(
    controller: Controller,
    move: Move,
    locate: Callable[[State], Array],
    progress: Callable[[float], None] = lambda _: None,
) -> Recording:
    """Follow the move and let it settle. `locate` gives the tip's pose at a reading.

    Raises:
        JobError: if a fault stops the robot.
    """
    clock, total = controller.plant.clock, move.trajectory.duration + SETTLING
    start, rows = clock.now(), []
    gap, due = total / _MOST_ROWS, -math.inf

    def observe(state: State) -> None:
        nonlocal due
        if state.time >= due:
            due = state.time + gap
            rows.append((state.time - start, state.position.copy(), locate(state)))
            progress((state.time - start) / total)

    controller.submit(move.trajectory, "move")
    controller.run(total, observe)
    return Recording(*map(np.array, zip(*rows, strict=True)))
