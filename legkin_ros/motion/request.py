"""One request for a move, as Python, the command line and the ik node all make it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from legkin_ros.errors import LegkinError
from legkin_ros.motion.detours import TIMEOUT
from legkin_ros.motion.pace import Pace
from legkin_ros.motion.planner import BLEND, JointGoal, Move, Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import Target

PathKind = Literal["line", "any", "through"]


@dataclass(frozen=True, eq=False)
class MoveRequest:
    """Where to go, by what kind of path and how fast. It has `targets` or `joints`, never both.

    Attributes:
        targets: in the base frame; one for each tip or, on a path "through", one tip's waypoints.
        joints: all the robot's positions in rad or m, or a mapping of some joints' names to theirs.
        path: "line" is straight for each tip, or in joint space for `joints`. "any" is whatever
            way is free of collisions. "through" is a line to each waypoint in turn.
        duration: s, if the joints' limits allow; zero for an easy pace.
        pace: "smooth" for minimum jerk, or "fastest" to ride on the limits.
        blend: m from a waypoint, within which its corner is rounded.
        timeout: s for which any way is searched for.
        seed: of that search. The same seed finds the same way.
    """

    targets: Sequence[Target] = ()
    joints: JointGoal | None = None
    path: PathKind = "line"
    duration: float = 0.0
    pace: Pace = "smooth"
    blend: float = BLEND
    timeout: float = TIMEOUT
    seed: int = 0

    def __post_init__(self) -> None:
        if self.path not in get_args(PathKind):
            raise LegkinError(f"a path is 'line', 'any' or 'through', not {self.path!r}")
        if self.joints is not None and self.targets:
            raise LegkinError("give either targets or joints, not both")
        if self.joints is not None and self.path == "through":
            raise LegkinError("waypoints are targets of a tip, not joints")

    def moved_joints(self, planner: Planner) -> list[int]:
        """The indices of the joints that it takes, among those of the `planner`'s robot."""
        if self.joints is None:
            tips = [target.tip for target in self.targets]
            return planner.joints_of(tips[:1] if self.path == "through" else tips)
        names = self.joints if isinstance(self.joints, Mapping) else planner.robot.joint_names
        return [planner.robot.index(name) for name in names]

    def plan(self, planner: Planner, present: Present) -> Move:
        """The move that `planner` makes of it from the `present` command, or raises."""
        timing = self.duration, self.pace
        if self.path == "any":
            goal = self.targets if self.joints is None else self.joints
            return planner.move_to(present, goal, *timing, timeout=self.timeout, seed=self.seed)
        if self.joints is not None:
            return planner.move_joints(present, self.joints, *timing)
        if self.path == "through":
            return planner.move_through(present, self.targets, *timing, blend=self.blend)
        return planner.move(present, self.targets, *timing)
