"""A robot as a pen arm: its pen on the paper, on one elbow branch."""

import math
from dataclasses import replace

import numpy as np

from legkin_ros.errors import JobError, LegkinError, UnknownNameError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.result import Status
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen

ELBOWS = ("positive", "negative")


class OutOfReachError(JobError):
    """A point of the drawing that the pen cannot get to."""

    def __init__(self, point: Array, status: Status, why: str) -> None:
        self.point, self.status = point, status
        super().__init__(
            f"the point ({point[0]:.4f}, {point[1]:.4f}) is out of reach: {why}; nothing was drawn"
        )


class PenArm:
    """`chain` is the arm with its lift fixed down, which leaves it a closed-form solver."""

    def __init__(self, robot: Robot, elbow: str | None = None) -> None:
        if robot.profile.paper is None:
            raise LegkinError(
                f"{robot.name} has no paper to draw on; its profile needs a line such as "
                "`paper: {center: [0.3, 0.1], size: [0.2, 0.2]}`"
            )
        self.robot, self.paper, self.lift = robot, robot.profile.paper, robot.profile.paper.lift
        if self.paper.pen is None and len(robot.tips) != 1:
            raise LegkinError(f"{robot.name} has {len(robot.tips)} tips; name one as paper.pen")
        self.pen = self.paper.pen or robot.tips[0]
        self.lowered = self._with_pen_down()
        self.chain = Chain(self.lowered, self.pen)
        self.joint_names = (*self.chain.joint_names, *([self.lift.joint] if self.lift else []))
        self.indices = [robot.index(name) for name in self.joint_names]
        self.home = robot.home_q[self.indices[: len(self.chain.joint_names)]]
        given = self.paper.height
        self.height = float(self.chain.fk(self.home)[2, 3]) if given is None else given
        self.elbow: str | None = None  # stays so for an arm that has none, such as a gantry
        self._branch = self._on_branch(elbow)
        self._whole = Chain(robot, self.pen)

    def _with_pen_down(self) -> Robot:
        if self.lift is None:
            return self.robot
        joint = self.robot.actuated[self.robot.index(self.lift.joint)]
        if not all(joint.lower <= end <= joint.upper for end in (self.lift.up, self.lift.down)):
            raise LegkinError(
                f"{self.robot.name}: paper.lift's up and down must be within the limits of "
                f"{joint.name}, {joint.lower:g} to {joint.upper:g}"
            )
        fixed = replace(joint, type="fixed", origin=frozen(joint.pose(self.lift.down)))
        return _with_joint(self.robot, fixed)

    def _bend(self) -> float | None:
        """The angle from upper arm to forearm at home, if the last two joints are such hinges."""
        jacobian = self.chain.jacobian(self.home)
        if jacobian.shape[1] < 2:
            return None
        (v1, v2), (w1, w2) = jacobian[:3, -2:].T, jacobian[3:, -2:].T
        if abs(w1 @ w2) < 0.999:
            return None
        forearm = np.cross(v2, w2)
        upper = np.cross(v1, w1) - forearm
        return math.atan2(w2 @ np.cross(upper, forearm), upper @ forearm)

    def _on_branch(self, elbow: str | None) -> Chain:
        """The chain with the elbow's limits narrowed to one side of straight."""
        if elbow not in (None, *ELBOWS):
            raise UnknownNameError("elbow", str(elbow), self.robot.name, ELBOWS)
        bend = self._bend()
        if bend is None:
            if elbow:
                raise LegkinError(f"{self.robot.name} has no elbow whose side could be chosen")
            return self.chain
        self.elbow = elbow or ("positive" if bend > -1e-9 else "negative")
        joint = self.lowered.joints[self.chain.joint_names[-1]]
        first = self.home[-1] - bend - (0 if self.elbow == "positive" else math.pi)
        spans = [
            (max(low, joint.lower), min(low + math.pi, joint.upper))
            for low in (first, first - math.tau, first + math.tau)
        ]
        lower, upper = max(spans, key=lambda span: round(span[1] - span[0], 9))
        if upper <= lower:
            raise JobError(f"the limits of {joint.name} do not let it bend {self.elbow}")
        narrowed = replace(joint, type="revolute", lower=lower, upper=upper)
        return Chain(_with_joint(self.lowered, narrowed), self.pen)

    def solve(self, points: Array, seed: Array) -> Array:
        """The chain's joints for each (x, y) on the paper, each nearest to the one before.

        Raises:
            OutOfReachError: for the first point that has none.
        """
        targets = np.column_stack([points, np.full(len(points), self.height)])
        path = self._branch.ik_path(targets, seed)
        if not path.ok[-1]:
            target, status = targets[len(path.q) - 1], Status(path.status[-1])
            raise OutOfReachError(target, status, self._why(target, status))
        return path.q

    def _why(self, target: Array, status: Status) -> str:
        free = self.chain.ik(target)
        if free.ok and self.elbow:
            return f"a joint limit is in the way with the elbow {self.elbow}; try the other elbow"
        if status == Status.JOINT_LIMIT:
            return "a joint limit is in the way"
        return f"the pen stays {free.error * 1e3:.1f} mm from it"

    def pen_positions(self, q: Array) -> Array:
        """Where the pen is, lifted or not, for each row over `joint_names`."""
        columns = [self.joint_names.index(name) for name in self._whole.joint_names]
        return self._whole.fk(q[:, columns])[:, :3, 3].copy()


def _with_joint(robot: Robot, joint: Joint) -> Robot:
    return replace(robot, joints={**robot.joints, joint.name: joint})
