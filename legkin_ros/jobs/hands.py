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

    def put_back(self) -> None:
        """Nothing is held, and every object is where it started."""


class Hands:
    """It needs no word from whoever closed the jaws, which may have been another node.

    Call `update` often: an object is picked up, or put down, where the hand is at that call.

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
        self._holding: dict[Gripper, float] = {}  # where the jaws were when they met it

    def update(self, status: LoopStatus) -> dict[int, float]:
        """Note what has been gripped or let go, by the loop's `status`.

        Returns:
            Where the jaws that hold something really are, in rad or m, by their joints' indices.
        """
        jaws = {}
        for gripper in self._robot.grippers:
            j, q = self._robot.index(gripper.joint), status.position.copy()
            met = self._holding.get(gripper)
            if (position := self._held_at(gripper, status)) is not None:
                jaws[j] = q[j] = position
                # Slow jaws may still have been on their way at the last call.
                if met is None or abs(position - met) > least_gap(self._robot, gripper):
                    self._holding[gripper] = position
                    if self._scene:
                        self._scene.pick_up(gripper, q)
            elif met is not None:
                del self._holding[gripper]
                if self._scene:
                    self._scene.let_go(gripper, q)
        return jaws

    def put_back(self) -> None:
        """A simulator has been reset: nothing is held, and every object is where it started."""
        self._holding.clear()
        if self._scene:
            self._scene.put_back()

    def _held_at(self, gripper: Gripper, status: LoopStatus) -> float | None:
        j, met = self._robot.index(gripper.joint), self._holding.get(gripper)
        gripped = GoalKind.of(status.tags[j]) is GoalKind.GRIP and not status.running[j]
        if not gripped and met is None:
            return None
        if (reading := self._measured() if status.has_feedback else status.position) is None:
            return None
        position, command = float(reading[j]), float(status.position[j])
        if gripped and status.has_feedback:
            wider = (position - command) * (1 if gripper.open > gripper.closed else -1)
            return position if wider > least_gap(self._robot, gripper) else None
        # With no feedback, closed jaws are taken to have met what was there. After a stop or
        # another goal, jaws that have stayed where they were still have it between them.
        held_at = gripper.closed if gripped or met is None else met
        return position if abs(position - held_at) <= least_gap(self._robot, gripper) else None
