"""A Robot as a MuJoCo model, through MuJoCo's own URDF importer."""

import logging
from functools import partial
from pathlib import Path

import mujoco

from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import GRAVITY
from legkin_ros.sim.engine import TIMESTEP
from legkin_ros.sim.engine_urdf import engine_urdf
from legkin_ros.sim.mujoco_scene import STIFF, add_floor, add_object, quaternion

if mujoco.get_mju_user_warning() is None:
    # Left to itself it prints on standard output, and leaves a file in the working folder.
    mujoco.set_mju_user_warning(partial(logging.getLogger(__name__).warning, "MuJoCo: %s"))


def build_spec(robot: Robot, *, visuals: bool = False, scene: Scene | None = None) -> mujoco.MjSpec:
    """Every link as a body of its name, at `robot.base_pose`, with no actuators.

    A floating robot gets a free joint, and a floor even if `scene` has none. With `visuals` the
    links' visual shapes are kept.
    """
    with engine_urdf(robot, visuals=visuals) as path:
        # The importer reads these while it parses, so setting them on the spec is too late.
        options = (
            '<mujoco><compiler fusestatic="false" strippath="false" balanceinertia="false" '
            f'discardvisual="{str(not visuals).lower()}"/></mujoco></robot>'
        )
        head, _, _ = path.read_text(encoding="utf-8").rpartition("</robot>")
        spec = mujoco.MjSpec.from_string(head + options)
        assets = {}
        for mesh in spec.meshes:
            file = path.parent / mesh.file
            mesh.file = Path(mesh.file).name
            assets[mesh.file] = file.read_bytes()
        spec.assets = assets
    spec.option.timestep = TIMESTEP
    spec.option.gravity = (0, 0, -GRAVITY)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for joint in spec.joints:
        joint.solref_limit = STIFF
    for follower in robot.joints.values():
        if follower.mimic:
            equality = spec.add_equality(
                type=mujoco.mjtEq.mjEQ_JOINT, name1=follower.name, name2=follower.mimic.joint
            )
            equality.data[:5] = follower.mimic.offset, follower.mimic.multiplier, 0, 0, 0
            equality.solref = STIFF
    root = spec.body(robot.root)
    if robot.root != spec.worldbody.name:
        root.pos, root.quat = robot.base_pose[:3, 3], quaternion(robot.base_pose)
    if robot.floating:
        root.add_freejoint()
    scene = scene or Scene()
    if floor := scene.floor_under(robot):
        add_floor(spec, floor)
    for item in scene.objects:
        add_object(spec, item)
    return spec


def compile_spec(spec: mujoco.MjSpec, robot: Robot) -> mujoco.MjModel:
    """The model of `spec`. An error of MuJoCo's becomes a `LegkinError` that names `robot`."""
    try:
        return spec.compile()
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise LegkinError(f"MuJoCo cannot simulate {robot.name}: {reason}") from None
