"""Finding, applying and saving a robot's calibration file."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import ValidationError

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.files import MAX_YAML_BYTES, read_bytes, read_yaml, write_atomically
from legkin_ros.model.parts import Joint
from legkin_ros.model.profile.calibration_file import Calibration, JointCalibration
from legkin_ros.model.profile.paper import PaperCalibration
from legkin_ros.model.resources import bundled_robots, is_profile, local_path
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import frozen
from legkin_ros.model.yaml_sections import describe

_log = logging.getLogger(__name__)

_MOVES_THE_PEN = {"sign", "zero", "curve", "origin", "angle_offset"}
_HEADER = "# Measured on one machine by `legkin calibrate`. Metres, radians and seconds.\n"


def locate_calibration(robot: Robot) -> Path | None:
    """Where the file is or would be; None unless the robot has a profile of the user's own."""
    source = robot.source
    if source is None or not is_profile(source):
        return None
    if source.resolve() in [path.resolve() for path in bundled_robots().values()]:
        return None
    # A symbolic link shares its target's calibration, unless it has one of its own beside it.
    own, shared = (
        local_path(robot.profile.calibration or f"{path.stem}.calibration.yaml", path.parent)
        for path in (source, source.resolve())
    )
    return own if own.exists() else shared


def read_calibration(path: Path | None) -> Calibration:
    """The file at `path`, or an empty calibration if there is none."""
    return read_yaml(path, Calibration) if path and path.exists() else Calibration(version=1)


def calibrated(robot: Robot, calibration: Calibration) -> Robot:
    """The robot with the measured geometry in its joints' origins."""
    joints = {
        name: _moved(joint, calibration.joints[name]) if name in calibration.joints else joint
        for name, joint in robot.joints.items()
    }
    return replace(robot, joints=joints, calibration=calibration)


def _moved(joint: Joint, measured: JointCalibration) -> Joint:
    origin = joint.origin.copy()
    if measured.origin is not None:
        origin[:3, 3] = measured.origin
    # A fixed joint turns about its axis like any other, if the file gives it one.
    free = replace(joint, origin=origin, type=joint.type if joint.moves else "revolute")
    return replace(joint, origin=frozen(free.pose(measured.angle_offset or 0.0)))


def calibration_path(robot: Robot) -> Path:
    """Where a calibration would be saved. Ask before measuring: it raises if saving would fail."""
    path = locate_calibration(robot)
    if path is None:
        raise LegkinError(
            f"{robot.name}: a calibration is saved beside a profile of your own; "
            "make one with `legkin init ROBOT my_robot.yaml`, and calibrate that"
        )
    folder = next(parent for parent in path.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise LegkinError(
            f"{path}: its folder cannot be written; name another place as `calibration:` "
            "in the profile"
        )
    return path


def update_calibration(
    robot: Robot, changes: Mapping[str, Mapping[str, Any]], paper: PaperCalibration | None = None
) -> Path:
    """Merge measurements into the robot's file, keep the old one as NAME.bak, and return its path.

    Args:
        robot: loaded from a profile of the user's own.
        changes: {joint: {key: value}}, with the keys and units of `JointCalibration`.
        paper: where the paper was found, if that was measured.

    Raises:
        LegkinError: if they cannot be saved. Its message then holds them, so they are not lost.
    """
    measured = {
        name: {key: np.asarray(value).tolist() for key, value in fields.items()}
        for name, fields in changes.items()
    }
    for name in measured:
        if name not in robot.joints:
            raise UnknownNameError("joint", name, robot.name, robot.joints)
    try:
        return _save(calibration_path(robot), measured, paper)
    except LegkinError as error:
        found = {"paper": paper.model_dump(mode="json", exclude_none=True)} if paper else {}
        text = _as_yaml({"version": 1, "joints": measured, **found}).rstrip()
        raise LegkinError(f"{error}\nThis was measured; copy it to keep it:\n{text}") from None


def _save(path: Path, measured: dict[str, dict[str, Any]], paper: PaperCalibration | None) -> Path:
    old = read_calibration(path)
    joints = old.model_dump()["joints"]
    for name, fields in measured.items():
        joints[name] = _still_valid(name, joints.get(name, {}), fields) | fields
    if old.paper and not paper and any(_MOVES_THE_PEN & new.keys() for new in measured.values()):
        _log.warning("the paper was found before this; run `legkin calibrate paper` again")
    try:
        merged = Calibration(version=1, joints=joints, paper=paper or old.paper)
    except ValidationError as error:
        raise LegkinError(f"{path}: not saved: {describe(error, Calibration)}") from None
    if path.exists():
        write_atomically(path.with_name(f"{path.name}.bak"), read_bytes(path, MAX_YAML_BYTES))
    write_atomically(path, _HEADER + _as_yaml(merged.model_dump(mode="json", exclude_none=True)))
    return path


def _still_valid(joint: str, known: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What is `known`, without what was measured from a zero that is now replaced."""
    stale = {"curve": "curve"} if "zero" in new or "sign" in new else {}
    if "zero" in new or "curve" in new:
        stale["angle_offset"] = "geometry"
    for key, command in stale.items():
        if known.get(key) and key not in new:
            _log.warning("%s has a new zero; run `legkin calibrate %s` again", joint, command)
    return {key: value for key, value in known.items() if key not in stale}


def _as_yaml(values: dict[str, Any]) -> str:
    return yaml.safe_dump(values, sort_keys=False, default_flow_style=None, allow_unicode=True)
