"""Which executables start, with which parameters: for the launch files and `legkin up` alike."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from pydantic import TypeAdapter, ValidationError
from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace

from legkin_ros.derive.load import load
from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.resources import bundled_robots
from legkin_ros.model.robot import Robot
from legkin_ros.model.urdf.write import to_urdf
from legkin_ros.nodes.bringup.rviz import write_rviz_config
from legkin_ros.sim.simulator import ENGINES

Parameters = Mapping[str, bool | int | float | str]

# Absolute by convention, and made relative so that a namespace takes them with it.
REMAPPINGS = tuple((f"/{name}", name) for name in ("clock", "tf", "tf_static", "clicked_point"))
_log = logging.getLogger(__name__)


def argument(default: Any, description: str) -> Any:
    """A field that is also a launch argument."""
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Process:
    """A node to start. It is named after its executable."""

    executable: str
    parameters: Parameters
    package: str = "legkin_ros"
    arguments: tuple[str, ...] = ()

    def locate(self) -> Path | None:
        """The program. RViz and robot_state_publisher may be missing, which gets a warning."""
        try:
            return Path(get_package_prefix(self.package), "lib", self.package, self.executable)
        except (PackageNotFoundError, OSError):
            if self.package == "legkin_ros":
                raise LegkinError("the nodes are not built; run `make setup` or colcon") from None
            _log.warning("%s is not installed; going on without it", self.package)
            return None


@dataclass(frozen=True)
class Options:
    """The arguments of both launch files."""

    robot: str = argument("pen_arm", "A bundled robot's name, or a profile, URDF or xacro file")
    base: str = argument("", "fixed hangs a quadruped in the air; empty for the robot's own")
    namespace: str = argument("", "Moves every node and topic, /clock and /tf included")
    engine: str = argument("mujoco", "mujoco or pybullet")
    viewer: bool = argument(False, "Open the engine's own window")
    rviz: bool = argument(False, "Start RViz")
    state_publisher: bool = argument(True, "Start robot_state_publisher")
    feed_forward: bool = argument(True, "Compensate servo lag and the limbs' inertia")
    check_collisions: bool = argument(True, "Refuse a move that brings links into collision")
    click_tip: str = argument("", "The tip that a click in RViz moves; empty for the first")
    enable_stamped_cmd_vel: bool = argument(False, "cmd_vel is a TwistStamped")

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> Self:
        """From arguments as they are typed."""
        names = [option.name for option in fields(cls)]
        for name in given:
            if name not in names:
                raise UnknownNameError("launch argument", name, "legkin_ros", names)
        try:
            return TypeAdapter(cls).validate_python(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise LegkinError(f"{first['loc'][0]}:={first['input']}: {first['msg']}") from None

    def load(self) -> Robot:
        """The robot, once the arguments have been checked: a mistake is said once, up front."""
        if self.engine not in ENGINES:
            raise UnknownNameError("engine", self.engine, "legkin_ros", ENGINES)
        try:
            validate_namespace(self.full_namespace)
        except InvalidNamespaceException:
            rule = "letters, digits and underscores, with no digit first"
            raise LegkinError(f"namespace {self.namespace!r} must be {rule}") from None
        robot = load(self.robot, base=self.base or None)
        if self.click_tip:
            robot.link(self.click_tip)
        return robot

    @property
    def full_namespace(self) -> str:
        return "/" + self.namespace.strip("/")

    def robot_parameters(self, *, sim_time: bool) -> Parameters:
        """What every node of ours gets."""
        bundled = self.robot in bundled_robots()
        robot = self.robot if bundled else str(Path(self.robot).expanduser().absolute())
        return {"robot": robot, "base": self.base, "use_sim_time": sim_time}


@dataclass(frozen=True)
class SimOptions(Options):
    real_time_factor: float = argument(1.0, "Simulated seconds in a real one")
    paused: bool = argument(False, "Start paused")


def sim_processes(options: SimOptions, folder: Path) -> list[Process]:
    """`folder` is for files that must last as long as the processes do."""
    robot = options.load()
    sim = {
        **options.robot_parameters(sim_time=True),
        "engine": options.engine,
        "viewer": options.viewer,
        "feed_forward": options.feed_forward,
        "real_time_factor": options.real_time_factor,
        "paused": options.paused,
        "publish_tf": not walks(robot),
    }
    return [Process("sim", sim), *companions(robot, options, folder, sim_time=True, clicks=True)]


def walks(robot: Robot) -> bool:
    """Whether the walk node is started, and with it takes over the odom transform."""
    return robot.floating and [len(leg.joints) for leg in robot.legs] == [3] * 4


def companions(
    robot: Robot, options: Options, folder: Path, *, sim_time: bool, clicks: bool
) -> list[Process]:
    """All that runs beside the sim node or the hardware node."""
    ours = options.robot_parameters(sim_time=sim_time)
    ik: Parameters = {"check_collisions": options.check_collisions, "click_tip": options.click_tip}
    processes = [Process("ik", {**ours, **ik, "clicks": clicks})]
    if robot.profile.paper:
        processes.append(Process("draw", ours))
    if walks(robot):
        stamped = {"enable_stamped_cmd_vel": options.enable_stamped_cmd_vel}
        processes.append(Process("walk", {**ours, **stamped}))
    theirs: Parameters = {"use_sim_time": sim_time}
    if options.state_publisher:
        # It throttles the transforms to 20 Hz unless told otherwise.
        description: Parameters = {"robot_description": to_urdf(robot), "publish_frequency": 100.0}
        name = "robot_state_publisher"
        processes.append(Process(name, {**theirs, **description}, package=name))
    if options.rviz:
        config = str(write_rviz_config(robot, folder))
        processes.append(Process("rviz2", theirs, package="rviz2", arguments=("-d", config)))
    return processes
