"""From a name or a file to a complete Robot."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from legkin_ros.derive.defaults import over_defaults
from legkin_ros.derive.grippers import with_grippers
from legkin_ros.derive.inertias import with_inertias
from legkin_ros.derive.limbs import with_tips
from legkin_ros.derive.limits import with_limits
from legkin_ros.derive.rest_pose import rest_pose
from legkin_ros.derive.servo_range import within_servo_range
from legkin_ros.derive.servos import with_servos
from legkin_ros.derive.stance import with_stance
from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.dh import dh_robot
from legkin_ros.model.files import read_yaml, root_tag
from legkin_ros.model.parts import Joint
from legkin_ros.model.problems import FileError, Problem
from legkin_ros.model.profile.calibration import calibrated, locate_calibration, read_calibration
from legkin_ros.model.profile.profile import Profile
from legkin_ros.model.resources import bundled_robots, is_profile
from legkin_ros.model.robot import Robot
from legkin_ros.model.tree import without_root
from legkin_ros.model.urdf.packages import find_file
from legkin_ros.model.urdf.read import read_urdf
from legkin_ros.model.yaml_sections import describe

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inspection:
    """With a fatal problem, `robot` is only as much as could be read, for further checks."""

    robot: Robot | None
    problems: tuple[Problem, ...]


def load(
    robot: str | os.PathLike[str],
    *,
    base: str | None = None,
    xacro_args: Mapping[str, object] | None = None,
) -> Robot:
    """Load a bundled robot by name, or a profile, URDF, xacro or MJCF file.

    Whatever the files leave out is worked out from the geometry: tips, legs, base type, home pose
    and servo gains. `base` is "fixed" or "floating", and overrides the files. `xacro_args` are for
    a bare xacro file; a profile has its own.
    """
    return _accept(inspect(robot, base, xacro_args), os.fspath(robot))


def from_dh(
    rows: Iterable[Mapping[str, Any]], convention: str = "standard", *, degrees: bool = False
) -> Robot:
    """An arm from Denavit-Hartenberg rows, with the keys a, alpha, d, theta, type, lower, upper.

    `convention` is "standard" or "modified".
    """
    table = {"rows": rows, "convention": convention, "degrees": degrees}
    profile = _profile_of(dh=table)
    assert profile.dh
    problems: list[Problem] = []
    robot = _complete(replace(dh_robot(profile.dh), profile=profile), None, problems)
    return _accept(Inspection(robot, tuple(problems)), "DH table")


def inspect(
    robot: str | os.PathLike[str],
    base: str | None = None,
    xacro_args: Mapping[str, object] | None = None,
) -> Inspection:
    """Like `load`, but collects every problem instead of raising at the first."""
    if base not in (None, "fixed", "floating"):
        raise LegkinError(f"base must be 'fixed' or 'floating', not {base!r}")
    source = _locate(os.fspath(robot))
    if xacro_args and is_profile(source):
        raise LegkinError(f"{robot} is a profile: put the arguments in its xacro_args")
    problems: list[Problem] = []
    try:
        if is_profile(source):
            profile = read_yaml(source, Profile, problems)
        else:
            profile = _profile_of(xacro_args=xacro_args)
        bare = _read(source, profile, problems)
    except FileError as error:
        return Inspection(None, (*problems, *error.problems_seen_from(source)))
    return Inspection(bare and _complete(bare, base, problems), tuple(problems))


def modelled_joints(robot: Robot) -> Mapping[str, Joint]:
    """The joints of `robot` as its model's file has them, before any limits or calibration."""
    bare = _read(robot.source, robot.profile, []) if robot.source else None
    return (bare or robot).joints


def _profile_of(**values: object) -> Profile:
    try:
        return Profile.model_validate({"version": 1, **values})
    except ValidationError as error:
        raise LegkinError(describe(error, Profile)) from None


def _accept(inspection: Inspection, name: str) -> Robot:
    if fatal := [problem for problem in inspection.problems if problem.fatal]:
        raise FileError(name, *fatal)
    by_code = defaultdict(list)
    for problem in inspection.problems:
        by_code[problem.code].append(problem)
    for first, *others in by_code.values():
        more = f" (and {len(others)} more: see `legkin check`)" if others else ""
        _log.warning("%s: %s%s", name, first, more)
    assert inspection.robot
    return inspection.robot


def _locate(name: str) -> Path:
    bundled = bundled_robots()
    if name in bundled:
        return bundled[name]
    path = Path(os.path.expanduser(name)).absolute()
    if os.path.isfile(path):
        return path.parent.resolve() / path.name
    if "://" in name and (found := find_file(name, Path.cwd())):
        return found
    if os.path.isdir(path) and name:
        raise LegkinError(f"{name} is a folder; name a profile, URDF, xacro or MJCF file")
    if path.suffix or os.sep in name:
        raise LegkinError(f"{name}: no such file")
    raise UnknownNameError("file or robot", name, "this folder or the package", bundled)


def _read(source: Path, profile: Profile, problems: list[Problem]) -> Robot | None:
    """The tree and its profile, with nothing worked out yet."""
    robot: Robot | None
    if profile.dh:
        robot = replace(dh_robot(profile.dh), name=source.stem)
    elif not is_profile(source):
        robot = _read_model(source, profile, problems)
    elif not profile.urdf:
        if problems:  # it is there, but faulty
            return None
        raise FileError(source, Problem("profile", "urdf", "is missing", "give urdf, mjcf or dh"))
    elif path := (
        find_file(profile.urdf, source.parent) or find_file(profile.urdf, source.resolve().parent)
    ):
        found: list[Problem] = []
        robot = _read_model(path, profile, found)
        problems += [problem.within(path) for problem in found]
    else:
        mend = "give a path from the profile's folder, or a package:// address"
        raise FileError(source, Problem("profile", "urdf", f"no file {profile.urdf!r}", mend))
    if robot is None:
        return None
    name = profile.name or robot.name
    return replace(robot, name=name, source=source, profile=over_defaults(profile, robot))


def _read_model(path: Path, profile: Profile, problems: list[Problem]) -> Robot | None:
    if root_tag(path) != "mujoco":
        return read_urdf(path, profile.xacro_args, problems)
    if profile.xacro_args:
        raise FileError(path, Problem("profile", "xacro_args", "are not for MJCF", "remove them"))
    from legkin_ros.model.mjcf.read import read_mjcf  # MuJoCo is slow to import

    return read_mjcf(path, problems)


def _complete(robot: Robot, base: str | None, problems: list[Problem]) -> Robot:
    base = base or robot.profile.base
    anchored = robot.root == "world"
    if anchored and base == "floating":
        robot = _set_free(robot, problems)
    robot = with_inertias(with_limits(robot, problems))
    robot = _calibrate(with_tips(robot, problems), problems)
    robot = with_grippers(within_servo_range(robot, problems), problems)
    problems += _profile_problems(robot)
    floating = base == "floating" if base else robot.floating or (bool(robot.legs) and not anchored)
    robot = with_stance(replace(robot, floating=floating, home=rest_pose(robot)), problems)
    return with_servos(robot, problems)


def _set_free(robot: Robot, problems: list[Problem]) -> Robot:
    mounts = [joint for joint in robot.joints.values() if joint.parent == robot.root]
    if len(mounts) == 1 and not mounts[0].moves:
        return without_root(robot)
    mend = "join the base to it by one fixed joint, or keep the base fixed"
    problems.append(Problem("profile", "base", "the link 'world' cannot float", mend))
    return robot


def _calibrate(robot: Robot, problems: list[Problem]) -> Robot:
    path = locate_calibration(robot)
    if path is None:
        return robot
    if robot.profile.calibration and not path.exists():
        message = f"no file {robot.profile.calibration!r} yet, so the robot is uncalibrated"
        mend = "run `legkin calibrate`, or mend the path"
        problems.append(Problem("calibration", "calibration", message, mend, fatal=False))
    try:
        calibration = read_calibration(path)
    except FileError as error:
        problems += error.problems_seen_from(robot.source)
        return robot
    problems += _unknown(robot, path.name, calibration.joints, robot.joints)
    return calibrated(robot, calibration)


def _unknown(robot: Robot, where: str, names: Iterable[str], valid: Iterable[str]) -> list[Problem]:
    return [
        Problem.unknown(where, UnknownNameError("joint", name, robot.name, valid))
        for name in names
        if name not in valid
    ]


def _profile_problems(robot: Robot) -> list[Problem]:
    """Where the profile does not fit the model."""
    profile = robot.profile
    problems = _unknown(robot, "home", profile.home, robot.joint_names)
    problems += _unknown(robot, "servos.joints", profile.servos.joints, robot.joint_names)
    problems += _unknown(robot, "limits.joints", profile.limits.joints, robot.joint_names)
    for joint in robot.actuated:
        value = profile.home.get(joint.name)
        if value is not None and not joint.lower - 1e-6 <= value <= joint.upper + 1e-6:
            unit = "m" if joint.type == "prismatic" else "rad"
            mend = f"its limits are {joint.lower:g} to {joint.upper:g} {unit}"
            problems.append(Problem("bad-home", f"home.{joint.name}", f"is {value:g}", mend))
    for key in ("standing_height", "stance"):
        if getattr(profile, key) is None:
            continue
        if not robot.legs:
            mend = "remove it and give a home pose"
            problems.append(Problem("bad-home", key, "needs four legs or more; none found", mend))
        elif any(name in profile.home for leg in robot.legs for name in leg.joints):
            message = "sets the legs' joints, and so does home"
            problems.append(Problem("bad-home", key, message, "remove one of the two"))
    return problems
