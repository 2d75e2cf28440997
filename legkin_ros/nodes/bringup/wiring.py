"""Which executables start, with which parameters: for the launch files and `legkin up` alike."""

import logging
from dataclasses import dataclass
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import load_scene
from legkin_ros.model.urdf.write import to_urdf
from legkin_ros.motion.legs import can_walk
from legkin_ros.nodes.bringup.options import Options, Parameters, SimOptions
from legkin_ros.nodes.bringup.rviz import write_rviz_config
from legkin_ros.sim.simulator import ENGINES

# Absolute by convention, and made relative so that a namespace takes them with it.
REMAPPINGS = tuple((f"/{name}", name) for name in ("clock", "tf", "tf_static", "clicked_point"))
_log = logging.getLogger(__name__)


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


def checked_robot(options: Options) -> Robot:
    """The robot, once the `options` have been checked: a mistake is said once, up front."""
    if options.engine not in ENGINES:
        raise UnknownNameError("engine", options.engine, "legkin_ros", ENGINES)
    try:
        validate_namespace(options.full_namespace)
    except InvalidNamespaceException:
        rule = "letters, digits and underscores, with no digit first"
        raise LegkinError(f"namespace {options.namespace!r} must be {rule}") from None
    robot = options.load()
    load_scene(options.scene).with_robot(robot)
    if options.click_tip:
        robot.link(options.click_tip)
    return robot


def scene_parameters(options: Options) -> Parameters:
    """The scene of these `options`, by a name that holds in any working folder."""
    return {"scene": load_scene(options.scene).name if options.scene else ""}


def on_this_computer(processes: list[Process], options: Options) -> list[Process]:
    """Those of all the `processes` that the `options` choose with `nodes`."""
    names = set(options.named_nodes)
    if not names:
        return processes
    known = [process.executable for process in processes]
    for name in options.named_nodes:
        if name not in known:
            raise UnknownNameError("node", name, f"this launch of {options.robot}", known)
    if options.rviz or options.rviz_config:
        # The model that RViz is sent names its meshes by their paths, so it must come from here.
        names |= {"rviz2", "robot_state_publisher"}
    if names & {"hardware", "emulator"}:
        names |= {"hardware", "emulator"}  # they share pseudo-terminals
    return [process for process in processes if process.executable in names]


def sim_processes(options: SimOptions, folder: Path) -> list[Process]:
    """The nodes for these `options`. `folder` takes files that must last as long as they do."""
    robot = checked_robot(options)
    sim = {
        **options.robot_parameters(sim_time=True),
        **scene_parameters(options),
        "engine": options.engine,
        "viewer": options.viewer,
        "feed_forward": options.feed_forward,
        "real_time_factor": options.real_time_factor,
        "paused": options.paused,
        "publish_tf": options.publish_odom_tf and not walks(robot),
    }
    others = companions(robot, options, folder, sim_time=True, clicks=True)
    return on_this_computer([Process("sim", sim), *others], options)


def walks(robot: Robot) -> bool:
    """Whether the walk node is started, and with it takes over the odom transform."""
    return can_walk(robot)


def companions(
    robot: Robot, options: Options, folder: Path, *, sim_time: bool, clicks: bool
) -> list[Process]:
    """All that runs beside the sim node or the hardware node."""
    ours = options.robot_parameters(sim_time=sim_time)
    ik: Parameters = {"check_collisions": options.check_collisions, "click_tip": options.click_tip}
    processes = [Process("ik", {**ours, **ik, **scene_parameters(options), "clicks": clicks})]
    if robot.profile.paper:
        checks = {"check_collisions": options.check_collisions, **scene_parameters(options)}
        processes.append(Process("draw", {**ours, **checks}))
    if walks(robot):
        stamped = {"enable_stamped_cmd_vel": options.enable_stamped_cmd_vel}
        odometry = {"publish_odom_tf": options.publish_odom_tf}
        processes.append(Process("walk", {**ours, **stamped, **odometry}))
    theirs: Parameters = {"use_sim_time": sim_time}
    if options.state_publisher:
        # It throttles the transforms to 20 Hz unless told otherwise.
        description: Parameters = {"robot_description": to_urdf(robot), "publish_frequency": 100.0}
        # A paused simulator repeats its stamp.
        description = {**description, "ignore_timestamp": sim_time}
        name = "robot_state_publisher"
        processes.append(Process(name, {**theirs, **description}, package=name))
    if options.rviz or options.rviz_config:
        config = str(
            write_rviz_config(robot, folder, options.rviz_config, options.click_tip, options.scene)
        )
        processes.append(Process("rviz2", theirs, package="rviz2", arguments=("-d", config)))
    return processes
