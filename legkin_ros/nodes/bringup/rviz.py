"""The RViz configuration: fitted to a robot, or the user's own."""

import logging
from pathlib import Path

import numpy as np
import yaml

from legkin_ros.drawing.sheet import paper_of
from legkin_ros.errors import LegkinError
from legkin_ros.model.resources import SHARE
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Floor, load_scene
from legkin_ros.nodes.conversions import ODOM
from legkin_ros.nodes.view import first_view, paper_pose

_CELLS = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0)  # m
_WALKING_CELLS = 400  # along a side of the grid
_UNDER = 0.01  # m from the lowest link down to the grid
_UNDER_FLOOR = 0.002  # m; paper may lie on it
_log = logging.getLogger(__name__)


def write_rviz_config(
    robot: Robot, folder: Path, own: str = "", click_tip: str = "", scene: str = ""
) -> Path:
    """The file for RViz to open: a new one in `folder`, or else the user's `own`.

    If `own` does not exist yet it is written, so that RViz's Save keeps a view for the next start.
    The camera is on the side of `click_tip`, which is empty for the first tip. The grid is at the
    floor of `scene`, which is a file or a ready one's name.
    """
    path = Path(own).expanduser().absolute() if own else folder / "legkin.rviz"
    if own and path.is_file():
        return path
    config = _fitted(robot, click_tip, load_scene(scene).floor)
    try:
        path.write_text(config, encoding="utf-8")
    except OSError as error:
        raise LegkinError(f"rviz_config {path} cannot be written: {error.strerror}") from None
    if own:
        _log.warning("%s did not exist; it now holds the default view", path)
    return path


def _fitted(robot: Robot, click_tip: str, floor: Floor | None) -> str:
    config = yaml.safe_load((SHARE / "config" / "legkin.rviz").read_bytes())
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = ODOM if robot.floating else robot.root

    view = first_view(robot, click_tip)
    manager["Views"]["Current"] |= {
        "Target Frame": robot.root,  # the camera follows its position, and does not turn with it
        "Distance": round(view.distance, 3),
        "Focal Point": dict(zip("XYZ", view.focus.round(3).tolist(), strict=True)),
        "Yaw": round(view.yaw, 3),
        "Pitch": round(view.pitch, 3),
    }

    displays = {display["Name"]: display for display in manager["Displays"]}
    displays["Frames"]["Marker Scale"] = round(view.distance / 6, 3)
    displays["Grid"]["Cell Size"] = min(_CELLS, key=lambda cell: abs(cell - view.distance / 8))
    if robot.floating:
        displays["Grid"]["Plane Cell Count"] = _WALKING_CELLS
    displays["Grid"]["Offset"]["Z"] = round(_grid_height(robot, floor), 4)
    if view.from_above:
        displays["Robot"]["Alpha"] = 0.4
    if not any(link.visuals for link in robot.links.values()):
        displays["Robot"]["Collision Enabled"] = True
    return yaml.safe_dump(config, sort_keys=False)


def _grid_height(robot: Robot, floor: Floor | None) -> float:
    """A height at which the grid neither cuts the robot or its paper, nor takes clicks."""
    if floor or robot.floating:
        return (floor or Floor()).height - _UNDER_FLOOR
    heights = [float(pose[2, 3]) for pose in robot.link_poses(robot.home_q).values()]
    if robot.profile.paper:
        pose = paper_pose(robot)
        heights.append(float(pose[2, 3] - np.abs(pose[2, :2]) @ paper_of(robot).size / 2))
    # Legs that hang in the air can stretch further than they do at home.
    return 1.5 * min(heights) - _UNDER
