"""What the ik node draws in RViz: targets, trails, status, the scene, a surface to click on."""

from collections.abc import Sequence

from rclpy.node import Node
from std_msgs.msg import Empty
from visualization_msgs.msg import Marker

from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.drags import ball_diameter
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Target
from legkin_ros.nodes import markers
from legkin_ros.nodes.ik.status import StatusText
from legkin_ros.nodes.ik.surface import SurfaceDisplay
from legkin_ros.nodes.ik.watch import RobotWatch, commanded, occupied
from legkin_ros.nodes.runtime import steady_timer
from legkin_ros.nodes.scene_display import fixed_objects

TRAIL_LENGTH = 300  # points
_PERIOD = 0.05  # s


class Display:
    """A tip leaves a trail, of where `joint_states` puts it, from its first target on.

    A drawing, a walk or a reset of the simulator wipes the targets and the trails. `surface` is
    None if clicks are off.
    """

    def __init__(self, node: Node, solver: Solver, surface: ClickSurface | None) -> None:
        self.watch = RobotWatch(node, solver)
        self._solver, self._frame = solver, solver.robot.root
        self._out = markers.MarkerPublisher(node)
        self._status = StatusText(node, solver.robot)
        self._surface = SurfaceDisplay(solver, surface) if surface else None
        self._targets: dict[str, tuple[Array, bool]] = {}
        self._trails: dict[str, markers.Trail] = {}
        self._changed: set[str] = set()
        node.create_subscription(Empty, "resets", self._reset, 1)
        steady_timer(node, _PERIOD, self._draw)

    def show_scene(self, scene: Scene) -> None:
        """Show the fixed objects of `scene` from now on."""
        self._out.publish(*fixed_objects(self._solver.robot, scene))

    def show_targets(self, targets: Sequence[Target], *, taken: bool) -> None:
        """Show `targets`, which are in the base frame: green if `taken`, and otherwise red."""
        if taken:
            self._start_afresh()
        for target in targets:
            chain = self._solver.chain(target.tip)
            self._targets[chain.tip] = target.position, taken
            self._changed.add(chain.tip)
            if chain.tip not in self._trails:
                self._trails[chain.tip] = markers.Trail(TRAIL_LENGTH, chain.size / 250)

    def _draw(self) -> None:
        if not self._out.watched:
            self._status.forget_warnings()
            return
        state = self.watch.state()
        shown = self._status.changes(state)
        if state and occupied(state, state.joint_names):
            self._wipe()
            shown += self._surface.hide() if self._surface else []
        if state and self._surface and not any(state.running):
            shown += self._surface.changes(commanded(state))
        self._out.publish(*shown, *self._tip_changes())

    def _tip_changes(self) -> list[Marker]:
        if not self._trails:
            return []
        poses = self._solver.poses(list(self._trails), self.watch.measured())
        shown = []
        for number, ((tip, trail), pose) in enumerate(
            zip(self._trails.items(), poses, strict=True)
        ):
            if trail.add(pose[:3, 3]) or tip in self._changed:
                chain, (position, taken) = self._solver.chain(tip), self._targets[tip]
                # Around the foot, but inside the handle, which could not be grabbed through it.
                diameter = 0.85 * ball_diameter(chain)
                colour = markers.GREEN if taken else markers.RED
                shown += [
                    markers.spheres("target", self._frame, position, diameter, colour, number),
                    trail.marker("trail", self._frame, chain.size / 200, markers.BLUE, number),
                ]
        self._changed.clear()
        return shown

    def _reset(self, _: Empty) -> None:
        self._wipe()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._status.forget_warnings()
        if self._surface:
            self._surface.show()

    def _wipe(self) -> None:
        self._targets, self._trails = {}, {}
        self._out.remove("target", "trail")
