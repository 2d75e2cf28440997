"""The arguments of the launch files and of `legkin up`.

Each field is one launch argument. `ros2 launch` asks for their list before anything starts, so this
module imports nothing heavy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.resources import bundled_robots

if TYPE_CHECKING:
    from legkin_ros.model.robot import Robot

Parameters = Mapping[str, bool | int | float | str]


def argument(default: Any, description: str) -> Any:
    """A field that is also a launch argument, with its `default` and its `description` for help."""
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Options:
    """The arguments of both launch files."""

    robot: str = argument("pen_arm", "A bundled robot's name, or a profile, URDF or xacro file")
    base: str = argument("", "fixed hangs a quadruped in the air; empty for the robot's own")
    scene: str = argument("", "A scene file, or a ready one such as floor or slope:20")
    namespace: str = argument("", "Moves every node and topic, /clock and /tf included")
    nodes: str = argument("", "Start only these nodes on this computer, with commas between")
    engine: str = argument("mujoco", "mujoco or pybullet")
    viewer: bool = argument(False, "Open the engine's own window")
    rviz: bool = argument(False, "Start RViz")
    state_publisher: bool = argument(True, "Start robot_state_publisher")
    feed_forward: bool = argument(True, "Compensate servo lag and the limbs' inertia")
    check_collisions: bool = argument(
        True, "Refuse a move that makes a link hit another, or the scene"
    )
    click_tip: str = argument("", "The tip that a click in RViz moves; empty for the first")
    enable_stamped_cmd_vel: bool = argument(False, "cmd_vel is a TwistStamped")
    rviz_config: str = argument("", "Start RViz with this file, which is written if it is missing")
    publish_odom_tf: bool = argument(True, "false leaves the transform from odom to a filter")

    @classmethod
    def declared(cls) -> list[dict[str, str]]:
        """Each argument's name, its default as it would be typed, and its description."""
        return [
            {
                "name": option.name,
                "default": str(option.default)
                if option.type is str
                else f"{option.default}".lower(),
                "description": option.metadata["description"],
            }
            for option in fields(cls)
        ]

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> Self:
        """The options for the arguments `given`, as they are typed, by name."""
        from pydantic import TypeAdapter, ValidationError

        names = [option.name for option in fields(cls)]
        for name in given:
            if name not in names:
                raise UnknownNameError("launch argument", name, "legkin_ros", names)
        try:
            return TypeAdapter(cls).validate_python(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise LegkinError(f"{first['loc'][0]}:={first['input']}: {first['msg']}") from None

    def load(self) -> "Robot":
        """The robot that `robot` and `base` name."""
        from legkin_ros.derive.load import load

        return load(self.robot, base=self.base or None)

    @property
    def full_namespace(self) -> str:
        """The namespace as an absolute name."""
        return "/" + self.namespace.strip("/")

    @property
    def named_nodes(self) -> list[str]:
        """The names in `nodes`. An empty list means all."""
        return self.nodes.replace(",", " ").split()

    def robot_parameters(self, *, sim_time: bool) -> Parameters:
        """What every node of ours gets. `sim_time` is true if a simulator supplies the clock."""
        bundled = self.robot in bundled_robots()
        robot = self.robot if bundled else str(Path(self.robot).expanduser().absolute())
        return {"robot": robot, "base": self.base, "use_sim_time": sim_time}


@dataclass(frozen=True)
class SimOptions(Options):
    """The arguments of sim.launch.py."""

    real_time_factor: float = argument(1.0, "Simulated seconds in a real one")
    paused: bool = argument(False, "Start paused")


@dataclass(frozen=True)
class HardwareOptions(Options):
    """The arguments of hardware.launch.py."""

    enable: bool = argument(False, "Try once to enable, when every servo first answers")
    emulate: bool = argument(False, "Drive emulated servos, and open none of the profile's ports")
    ports: str = argument("", "In place of the profile's: one for each bus, with commas between")
    protocol: str = argument("", "With emulate or ports: servos of this kind, numbered from 1")
    clicks: bool = argument(False, "Let clicks and drags in RViz move the robot")
