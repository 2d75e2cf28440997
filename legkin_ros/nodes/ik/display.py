"""What the ik node draws in RViz: targets, the trails of the tips, and a surface to click on."""

from collections.abc import Sequence

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array, transform
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Target
from legkin_ros.nodes import markers
from legkin_ros.nodes.direct import Mailbox
from legkin_ros.nodes.runtime import steady_timer

TRAIL_LENGTH = 300  # points
_PERIOD = 0.05  # s
_REPEAT = 20  # periods after which everything is sent again, for an RViz that came late
_UNDER = 0.002  # m; a planar arm's surface lies under its paper


class Display:
    """A tip leaves a trail, of where `joint_states` puts it, from its first target on."""

    def __init__(self, node: Node, solver: Solver, surface: ClickSurface | None) -> None:
        self._solver, self._frame = solver, solver.robot.root
        self._out = markers.MarkerPublisher(node)
        self._surface = [self._plate(surface)] if surface else []
        self._targets: dict[str, tuple[Array, bool]] = {}
        self._trails: dict[str, markers.Trail] = {}
        self._changed: set[str] = set()
        self._q = solver.robot.home_q
        self._ticks = 0
        latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._readings = Mailbox(node, JointState, "joint_states", latest)
        steady_timer(node, _PERIOD, self._draw)

    def show_targets(self, targets: Sequence[Target], *, taken: bool) -> None:
        for target in targets:
            chain = self._solver.chain(target.tip)
            self._targets[chain.tip] = target.position, taken
            self._changed.add(chain.tip)
            if chain.tip not in self._trails:
                self._trails[chain.tip] = markers.Trail(TRAIL_LENGTH, chain.size / 250)

    def _draw(self) -> None:
        if not self._out.watched:
            self._ticks = 0
            return
        everything = self._ticks % _REPEAT == 0
        self._ticks += 1
        self._extend_trails()
        shown = self._surface * everything
        for number, (tip, (position, taken)) in enumerate(self._targets.items()):
            if everything or tip in self._changed:
                size, colour = self._solver.chain(tip).size, markers.GREEN if taken else markers.RED
                shown += [
                    markers.spheres("target", self._frame, position, size / 25, colour, number),
                    self._trails[tip].marker(
                        "trail", self._frame, size / 200, markers.BLUE, number
                    ),
                ]
        self._changed.clear()
        if shown:
            self._out.publish(*shown)

    def _extend_trails(self) -> None:
        reading = next(self._readings.newest_first(), None) if self._trails else None
        if reading is None:
            return
        try:
            self._q = self._solver.with_joints(self._q, reading.name, reading.position)
        except LegkinError:  # another publisher's joints
            return
        poses = self._solver.poses(list(self._trails), self._q)
        for (tip, trail), pose in zip(self._trails.items(), poses, strict=True):
            if trail.add(pose[:3, 3]):
                self._changed.add(tip)

    def _plate(self, surface: ClickSurface) -> Marker:
        pose = surface.pose @ transform((0, 0, -_UNDER * surface.planar))
        return markers.plate("click_surface", self._frame, pose, (surface.side,) * 2, markers.GLASS)
