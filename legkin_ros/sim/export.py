"""A robot as one MJCF file that needs nothing beside it, and saving an export safely."""

import json
import math
from pathlib import Path
from typing import Literal

import mujoco
import numpy as np

from legkin_ros.derive.shapes import outline
from legkin_ros.derive.stance import leg_length
from legkin_ros.errors import LegkinError
from legkin_ros.model.files import write_atomically
from legkin_ros.model.mjcf.read import PROFILE_TEXT
from legkin_ros.model.parts import Joint
from legkin_ros.model.profile.profile import ServoSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.urdf.packages import find_file
from legkin_ros.sim.meshes import stl_faces
from legkin_ros.sim.mujoco_model import build_spec, compile_spec
from legkin_ros.sim.mujoco_scene import quaternion

Actuators = Literal["position", "torque"]

_MARK = "<!-- Written by legkin export, which will replace it if run again. -->\n"
_SHORT_LEG = 0.2  # m


def save_export(robot: Robot, text: str, path: Path, *, force: bool = False) -> None:
    """Write an export over an earlier one; over anything else only by force.

    Raises:
        LegkinError: always, for a file that the robot was loaded from.
    """
    if path.is_file():
        if any(path.samefile(source) for source in _sources(robot)):
            raise LegkinError(f"{path} is the robot's own source; export to another file")
        # Includes and meshes are sources too, and nothing lists them.
        if not force and path.stat().st_size and not path.read_bytes().endswith(_MARK.encode()):
            raise LegkinError(f"{path} exists and is no export; choose another name or use --force")
    write_atomically(path, text + _MARK)


def _sources(robot: Robot) -> list[Path]:
    if robot.source is None:
        return []
    urdf = robot.profile.urdf and find_file(robot.profile.urdf, robot.source.parent)
    return [robot.source, urdf] if urdf else [robot.source]


def to_mjcf(robot: Robot, actuators: Actuators = "position") -> str:
    """The text of `equipped_spec` for `robot` and these `actuators`, with its meshes in it."""
    spec = equipped_spec(robot, actuators, visuals=True)
    _inline_meshes(spec)
    spec.add_text(name=PROFILE_TEXT, data=_beyond_mjcf(robot, actuators))
    compile_spec(spec, robot)
    return spec.to_xml()


def equipped_spec(
    robot: Robot, actuators: Actuators = "position", *, visuals: bool = False
) -> mujoco.MjSpec:
    """The simulator's model with an actuator and a sensor on each joint, and the keyframe "home".

    Actuators and joint sensors follow `robot.joint_names`.
    """
    spec = build_spec(robot, visuals=visuals)
    if robot.floating and any(leg_length(robot, leg) < _SHORT_LEG for leg in robot.legs):
        # As in the simulator, or it shakes. Larger robots keep what every MuJoCo can read.
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.worldbody.add_light(pos=(0, 0, 3), type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
    for body in spec.bodies:
        _sort_geoms(body)
    if robot.floating or robot.legs:
        spec.body(robot.root).add_site(name="imu")
        site = {"objtype": mujoco.mjtObj.mjOBJ_SITE, "objname": "imu"}
        spec.add_sensor(name="gyro", type=mujoco.mjtSensor.mjSENS_GYRO, **site)
        spec.add_sensor(name="accelerometer", type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, **site)
    for joint in robot.actuated:
        _add_actuator(spec, robot, joint, actuators)
        spec.add_sensor(
            name=f"{joint.name}_position",
            type=mujoco.mjtSensor.mjSENS_JOINTPOS,
            objtype=mujoco.mjtObj.mjOBJ_JOINT,
            objname=joint.name,
        )
    home = robot.positions(robot.home_q)
    model = compile_spec(spec, robot)
    qpos = [home[model.joint(i).name] for i in range(robot.floating, model.njnt)]
    if robot.floating:
        qpos = [*robot.base_pose[:3, 3], *quaternion(robot.base_pose), *qpos]
        spec.body(robot.root).pos[2] = max(robot.base_pose[2, 3], _clear_height(robot))
    ctrl = robot.home_q if actuators == "position" else np.zeros(len(robot.actuated))
    spec.add_key(name="home", qpos=qpos, ctrl=ctrl)
    return spec


def _beyond_mjcf(robot: Robot, actuators: Actuators) -> str:
    """As a profile, what MJCF has no words for, so that the file reads back as the same robot."""
    profile = robot.profile.model_dump(
        mode="json", include={"version", "gripper", "paper", "gait"}, exclude_unset=True
    )
    if robot.floating:  # a fixed base is exported upright
        profile |= robot.profile.model_dump(include={"up", "forward"}, exclude_none=True)
    profile["tips"] = [{"link": tip, "axis": robot.tip_axes.get(tip)} for tip in robot.tips]
    # Gains that the actuators carry are theirs alone, so that editing them there has effect.
    keys = ServoSettings.model_fields.keys() - {"model"}
    keys -= {"kp", "kd"} if actuators == "position" else set()
    limits, servos = {}, {}
    for joint in robot.actuated:
        speeds = {"velocity": joint.velocity, "acceleration": joint.acceleration}
        limits[joint.name] = {key: value for key, value in speeds.items() if math.isfinite(value)}
        figures = {key: getattr(robot.servos[joint.name], key) for key in sorted(keys)}
        servos[joint.name] = {k: v for k, v in figures.items() if v not in (0, math.inf)}
    profile |= {"limits": {"joints": limits}, "servos": {"joints": servos}}
    return json.dumps(profile, ensure_ascii=False)


def _sort_geoms(body: mujoco.MjsBody) -> None:
    """As in the simulator, links touch the floor but not each other."""
    drawn = any(not geom.contype for geom in body.geoms)
    for geom in body.geoms:
        if geom.contype and geom.name != "floor":
            geom.conaffinity = 0
            if drawn:
                geom.group = 3  # the viewer hides it


def _add_actuator(spec: mujoco.MjSpec, robot: Robot, joint: Joint, kind: Actuators) -> None:
    actuator = spec.add_actuator(
        name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT
    )
    efforts = (-joint.effort, joint.effort) if math.isfinite(joint.effort) else (0, 0)
    if kind == "torque":
        actuator.set_to_motor()
        actuator.ctrlrange = efforts
        return
    servo = robot.servos[joint.name]
    actuator.set_to_position(kp=servo.kp, kv=servo.kd)
    actuator.forcerange = efforts
    if math.isfinite(joint.upper - joint.lower):
        actuator.ctrlrange = joint.lower, joint.upper


def _clear_height(robot: Robot) -> float:
    """MuJoCo starts with the joints at zero, where straight legs must not be under the floor."""
    poses = robot.link_poses(np.zeros(len(robot.actuated)))
    centers, radii = outline(
        (shape, robot.base_pose @ poses[name])
        for name, link in robot.links.items()
        for shape in link.collisions
    )
    return robot.base_pose[2, 3] + np.max(radii - centers[:, 2], initial=0.0)


def _inline_meshes(spec: mujoco.MjSpec) -> None:
    for mesh in spec.meshes:
        corners = stl_faces(spec.assets[mesh.file]).reshape(-1, 3)
        vertices, faces = np.unique(corners, axis=0, return_inverse=True)
        mesh.file = ""
        mesh.uservert, mesh.userface = vertices.ravel(), faces.ravel()
    spec.assets = {}
