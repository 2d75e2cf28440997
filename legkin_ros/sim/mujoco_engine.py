"""The MuJoCo engine."""

import threading
from typing import NamedTuple

import mujoco
import numpy as np

from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import TIMESTEP, BodyState, Contact
from legkin_ros.sim.mujoco_model import build_spec, compile_spec
from legkin_ros.sim.mujoco_scene import PREFIX, in_scene, quaternion

_BAD_VALUES = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL))


class _Limits(NamedTuple):
    least: Array
    most: Array
    values: set[float]  # of both


class MujocoEngine:
    """An `Engine` for `robot` in `scene`, with a window if `viewer` is true.

    Attributes:
        model: MuJoCo's own model, with one actuator for each actuated joint.
        data: its state.
    """

    def __init__(self, robot: Robot, viewer: bool, scene: Scene | None = None) -> None:
        self._robot, self._scene = robot, scene or Scene()
        spec = build_spec(robot, visuals=viewer, scene=scene)
        if robot.floating:
            # With implicitfast the contact solver does not see the servos' damping, and a light
            # robot shakes itself across the floor.
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
        for geom in spec.geoms:
            if not in_scene(geom.name):
                geom.conaffinity = 0  # links touch the scene but not each other, as in PyBullet
        for joint in robot.actuated:
            _add_gears(spec.joint(joint.name), robot.servos[joint.name])
            # The gains go into the bias, where the integrator treats the damping implicitly.
            spec.add_actuator(
                target=joint.name,
                trntype=mujoco.mjtTrn.mjTRN_JOINT,
                biastype=mujoco.mjtBias.mjBIAS_AFFINE,
                forcelimited=True,
                forcerange=(-np.inf, np.inf),
            )
        self.model = model = compile_spec(spec, robot)
        self.data = data = mujoco.MjData(model)
        self._qpos, self._qvel, self._ctrl = data.qpos, data.qvel, data.ctrl
        self._force = data.actuator_force
        self._blow_ups = data.warning.number[_BAD_VALUES]
        self._q = np.array([model.joint(name).qposadr[0] for name in robot.joint_names], dtype=int)
        self._v = np.array([model.joint(name).dofadr[0] for name in robot.joint_names], dtype=int)
        self.set_gains(*np.zeros((2, len(self._v))))
        self.limit_efforts(-robot.max_effort, robot.max_effort)
        self._viewer = self._open_viewer() if viewer else None

    @property
    def mass(self) -> float:
        return float(self.model.body_mass.sum() - sum(item.mass for item in self._scene.objects))

    @property
    def diverged(self) -> bool:
        # MuJoCo only counts it, and carries on from the zero pose.
        return any(self._blow_ups.tolist())

    def place(self, q: Array, base_pose: Array) -> None:
        mujoco.mj_resetData(self.model, self.data)
        for name, position in self._robot.positions(q).items():
            self.data.joint(name).qpos = position
        if self._robot.floating:
            self._qpos[:3], self._qpos[3:7] = base_pose[:3, 3], quaternion(base_pose)
        self._last_step = (np.zeros(len(q)), np.zeros(len(q))), self._limits

    def set_gains(self, kp: Array, kd: Array) -> None:
        self.model.actuator_biasprm[:, 1] = -kp
        self.model.actuator_biasprm[:, 2] = -kd
        # Only the discrete integrator takes the spring at the step's end too, not just the damper.
        self._implicit = kp, kd if self._robot.floating else kd - kp * TIMESTEP

    def limit_efforts(self, least: Array, most: Array) -> None:
        self._limits = _Limits(least, most, {*least.tolist(), *most.tolist()})
        self.model.actuator_forcerange[:, 0] = least
        self.model.actuator_forcerange[:, 1] = most

    def step(self, drive: Array) -> None:
        self._ctrl[:] = drive
        self._last_step = self._implicit, self._limits
        mujoco.mj_step(self.model, self.data)

    def motion(self) -> tuple[Array, Array]:
        return self._qpos[self._q], self._qvel[self._v]

    def joints(self) -> tuple[Array, Array, Array]:
        # MuJoCo's actuator force is from the start of the step. What it applies is the same law at
        # the step's end, unless that force was at its limit.
        (kp, kd), limits = self._last_step
        position, velocity = self._qpos[self._q], self._qvel[self._v]
        effort = self._ctrl - kp * position - kd * velocity
        if not limits.values.isdisjoint(self._force.tolist()):  # seldom, and NumPy's test is slower
            force = self._force
            effort = np.where((limits.least < force) & (force < limits.most), effort, force)
        return position, velocity, effort

    def body(self) -> BodyState:
        if not self._robot.floating:
            return BodyState(self.link_pose(self._robot.root), np.zeros(3), np.zeros(3))
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, self._qpos[3:7])
        pose = _pose(rotation, self._qpos[:3])
        # A free joint's linear velocity is along the world's axes, its angular along the body's.
        return BodyState(pose, self._qvel[:3].copy(), pose[:3, :3] @ self._qvel[3:6])

    def link_pose(self, link: str) -> Array:
        mujoco.mj_kinematics(self.model, self.data)  # a step leaves the frames one step old
        body = self.data.body(link)
        return _pose(body.xmat, body.xpos)

    def object_pose(self, name: str) -> Array:
        item = self._scene.find(name)
        return self.link_pose(PREFIX + name) if item.loose else item.pose.copy()

    def contacts(self) -> list[Contact]:
        contacts, wrench = [], np.empty(6)
        for index, contact in enumerate(self.data.contact):
            mujoco.mj_contactForce(self.model, self.data, index, wrench)
            own = [geom for geom in contact.geom if not in_scene(self.model.geom(geom).name)]
            if wrench[0] > 0 and own:
                link = self.model.body(self.model.geom_bodyid[own[0]]).name
                contacts.append(Contact(link, contact.pos.copy(), float(wrench[0])))
        return contacts

    def shove(self, velocity: Array) -> None:
        self._qvel[:3] += velocity

    def show(self) -> None:
        if self._viewer and self._viewer.is_running():
            self._viewer.sync(state_only=True)

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
            self._viewer = None
            # Python must not exit while the window is still being torn down.
            for thread in self._viewer_threads:
                thread.join(timeout=5)

    def _open_viewer(self) -> "mujoco.viewer.Handle":
        import mujoco.viewer  # needs OpenGL

        others = set(threading.enumerate())
        viewer = mujoco.viewer.launch_passive(
            self.model, self.data, show_left_ui=False, show_right_ui=False
        )
        self._viewer_threads = set(threading.enumerate()) - others
        viewer.cam.type = mujoco.mjtCamera.mjCAMERA_TRACKING
        viewer.cam.trackbodyid = self.model.body(self._robot.root).id
        return viewer


def _add_gears(joint: mujoco.MjsJoint, servo: Servo) -> None:
    joint.armature += servo.armature
    if servo.friction:
        joint.frictionloss += servo.friction
        # MuJoCo's friction is soft, and would let a joint creep through its play under any load.
        joint.solref_friction = 2 * TIMESTEP, 1.0
        joint.solimp_friction[:2] = 0.999


def _pose(rotation: Array, position: Array) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation.reshape(3, 3), position
    return pose
