"""What the grippers hold, worked out from the jaws' readings, so that moves can allow for it."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from legkin_ros.control.goals import GoalKind
from legkin_ros.control.status import LoopStatus
from legkin_ros.jobs.grip import least_gap
from legkin_ros.model.parts import Gripper
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array


@runtime_checkable
class Carries(Protocol):
    """What `CollisionChecker` offers for loose objects. `q` holds all the robot's joints."""

    def pick_up(self, gripper: Gripper, q: Array) -> None:
        """The loose object between the jaws, if there is one, moves with the hand from now on."""

    def let_go(self, gripper: Gripper, q: Array) -> None:
        """Whatever the hand holds is put down."""


class Hands:
    """It needs no word from whoever closed the jaws, which may have been another node.

    Args:
        robot: whose grippers they are.
        collides: the planner's collision check. One that `Carries` is told what is held.
        measured: gives the latest reading of all the joints, or None if there is none.
    """

    def __init__(
        self, robot: Robot, collides: object, measured: Callable[[], Array | None]
    ) -> None:
        self._robot, self._measured = robot, measured
        self._scene = collides if isinstance(collides, Carries) else None
        self._holding: set[Gripper] = set()

    def update(self, status: LoopStatus) -> dict[int, float]:
        """Note what has been gripped or let go, by the loop's `status`.

        Returns:
            Where the jaws that hold something really are, in rad or m, by their joints' indices.
        """
        jaws = {}
        for gripper in self._robot.grippers:
            j, q = self._robot.index(gripper.joint), status.position.copy()
            if (position := self._held_at(gripper, status)) is not None:
                jaws[j] = q[j] = position
            if self._scene and (j in jaws) != (gripper in self._holding):
                self._holding ^= {gripper}
                (self._scene.pick_up if j in jaws else self._scene.let_go)(gripper, q)
        return jaws

    def _held_at(self, gripper: Gripper, status: LoopStatus) -> float | None:
        j, gap = self._robot.index(gripper.joint), least_gap(self._robot, gripper)
        if GoalKind.of(status.tags[j]) is not GoalKind.GRIP or status.running[j]:
            return None
        command = float(status.position[j])
        if not status.has_feedback:  # jaws that were closed are taken to have met what was there
            return command if abs(command - gripper.closed) <= gap else None
        if (reading := self._measured()) is None:
            return None
        wider = (reading[j] - command) * (1 if gripper.open > gripper.closed else -1)
        return float(reading[j]) if wider > gap else None
