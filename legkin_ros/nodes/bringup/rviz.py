"""The RViz configuration, fitted to a robot."""

from pathlib import Path

import numpy as np
import yaml

from legkin_ros.model.resources import SHARE
from legkin_ros.model.robot import Robot
from legkin_ros.nodes.conversions import ODOM


def write_rviz_config(robot: Robot, folder: Path) -> Path:
    config = yaml.safe_load((SHARE / "config" / "legkin.rviz").read_bytes())
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = ODOM if robot.floating else robot.root

    origins = np.array([pose[:3, 3] for pose in robot.link_poses(robot.home_q).values()])
    size = max(float(np.linalg.norm(np.ptp(origins, axis=0))), 0.1)
    middle = (origins.min(axis=0) + origins.max(axis=0)) / 2
    if robot.floating:
        middle = robot.base_pose[:3, :3] @ middle
    view = manager["Views"]["Current"]
    view["Target Frame"] = robot.root  # the camera follows its position, and does not turn with it
    view["Distance"] = round(3 * size, 3)
    view["Focal Point"] = dict(zip("XYZ", middle.round(3).tolist(), strict=True))

    displays = {display["Name"]: display for display in manager["Displays"]}
    displays["Frames"]["Marker Scale"] = round(0.4 * size, 3)
    if not any(link.visuals for link in robot.links.values()):
        displays["Robot"]["Collision Enabled"] = True

    path = folder / "legkin.rviz"
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return path
