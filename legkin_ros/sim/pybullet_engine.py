"""The PyBullet engine."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import GRAVITY, Array, inverse
from legkin_ros.sim.engine import TIMESTEP, BodyState, Contact, mimic_map
from legkin_ros.sim.engine_urdf import engine_urdf
from legkin_ros.sim.pybullet_rotors import UNLIMITED, PybulletRotors
from legkin_ros.sim.pybullet_scene import PybulletScene
from legkin_ros.sim.quiet import silenced

with silenced():
    import pybullet as pb

_MAX_SUBSTEPS = 200
_MAX_JOINT_SPEED = 100.0
_LINKS_SHARE = 0.05  # of an armature


class PybulletEngine:
    """PyBullet takes the servo law as plain torques, so a step is cut into as many substeps as
    keep that stable for these gains and inertias."""

    def __init__(self, robot: Robot, viewer: bool, scene: Scene | None = None) -> None:
        self._robot = robot
        self.limit_efforts(-robot.max_effort, robot.max_effort)
        with engine_urdf(robot, visuals=viewer) as path, silenced():
            self.client = client = pb.connect(pb.GUI if viewer else pb.DIRECT)
            for feature in (pb.COV_ENABLE_GUI, pb.COV_ENABLE_RENDERING):
                # Each call to a window waits for a frame, unless it is not drawing.
                pb.configureDebugVisualizer(feature, 0, physicsClientId=client)
            try:
                self.body_id = pb.loadURDF(
                    str(path),
                    robot.base_pose[:3, 3],
                    _quaternion(robot.base_pose),
                    useFixedBase=not robot.floating,
                    flags=pb.URDF_USE_INERTIA_FROM_FILE | pb.URDF_USE_IMPLICIT_CYLINDER,
                    physicsClientId=client,
                )
            except pb.error as error:
                pb.disconnect(client)
                raise LegkinError(f"PyBullet cannot simulate {robot.name}: {error}") from None
        body = self.body_id
        pb.setGravity(0, 0, -GRAVITY, client)
        pb.setPhysicsEngineParameter(deterministicOverlappingPairs=1, physicsClientId=client)
        infos = [pb.getJointInfo(body, i, client) for i in range(pb.getNumJoints(body, client))]
        self._joints = {info[1].decode(): info[0] for info in infos}
        self._links = {robot.root: -1} | {info[12].decode(): info[0] for info in infos}
        self.actuated = [self._joints[name] for name in robot.joint_names]
        # PyBullet's base is the root link's inertial frame.
        self._inertial = _pose(*pb.getDynamicsInfo(body, -1, client)[3:5])
        self._from_inertial = inverse(self._inertial)
        self._remove_defaults()
        self._couple_mimics()
        scene = scene or Scene()
        self._scene = PybulletScene(client, scene.floor_under(robot), scene.objects)
        flywheels = self._share_armatures()
        geared = zip(self.actuated, flywheels.tolist(), strict=True)
        self._rotors = PybulletRotors(
            client, body, {j: inertia for j, inertia in geared if inertia}
        )
        with silenced():
            self._mobility = self._worst_mobility(flywheels)
        self._damping = np.array([joint.damping for joint in robot.actuated])
        self._kp = self._kd = self._effort = np.zeros(len(self.actuated))
        self.substeps, self._too_stiff = 0, False
        pb.configureDebugVisualizer(pb.COV_ENABLE_RENDERING, 1, physicsClientId=client)

    @property
    def mass(self) -> float:
        links = [i for i in self._links.values() if i >= 0 or self._robot.floating]
        moving = sum(pb.getDynamicsInfo(self.body_id, i, self.client)[0] for i in links)
        root = self._robot.links[self._robot.root].inertial  # PyBullet forgets a fixed base's
        return float(moving + (root.mass if root and not self._robot.floating else 0.0))

    @property
    def diverged(self) -> bool:
        # PyBullet hides it by clamping the speeds.
        return self._too_stiff and bool(np.abs(self._v).max() >= _MAX_JOINT_SPEED)

    def place(self, q: Array, base_pose: Array) -> None:
        self._scene.reset()
        for name, position in self._robot.positions(q).items():
            pb.resetJointState(self.body_id, self._joints[name], position, 0.0, self.client)
        if self._robot.floating:
            pose = base_pose @ self._inertial
            pb.resetBasePositionAndOrientation(
                self.body_id, pose[:3, 3], _quaternion(pose), self.client
            )
        self._rotors.rest()
        self._effort = np.zeros(len(q))
        self._read()

    def set_gains(self, kp: Array, kd: Array) -> None:
        if self.substeps and np.array_equal(kp, self._kp) and np.array_equal(kd, self._kd):
            return
        self._kp, self._kd = kp.copy(), kd.copy()
        # An explicit step h is stable while h·d + h²·k/2 < 2, for the greatest damping d and
        # stiffness k per unit inertia. Asking for under 1 also keeps it from ringing.
        d, k = (
            np.linalg.eigvals(self._mobility * gain).real.max(initial=0.0)
            for gain in (kd + self._damping, kp)
        )
        rate = (d + math.sqrt(d * d + 2 * k)) / 2
        self.substeps = min(max(math.ceil(rate * TIMESTEP), 2), _MAX_SUBSTEPS)
        self._too_stiff = rate * TIMESTEP > _MAX_SUBSTEPS
        pb.setTimeStep(TIMESTEP / self.substeps, self.client)
        self._set_friction()

    def limit_efforts(self, least: Array, most: Array) -> None:
        self._least, self._most = least, most

    def step(self, drive: Array) -> None:
        for _ in range(self.substeps):
            effort = drive - self._kp * self._q - self._kd * self._v
            effort = np.minimum(np.maximum(effort, self._least), self._most)
            pb.setJointMotorControlArray(
                self.body_id,
                self.actuated,
                pb.TORQUE_CONTROL,
                forces=effort.tolist(),
                physicsClientId=self.client,
            )
            pb.stepSimulation(self.client)
            self._read()
        self._effort = effort

    def motion(self) -> tuple[Array, Array]:
        return self._q.copy(), self._v.copy()

    def joints(self) -> tuple[Array, Array, Array]:
        return self._q.copy(), self._v.copy(), self._effort.copy()

    def body(self) -> BodyState:
        inertial = _pose(*pb.getBasePositionAndOrientation(self.body_id, self.client))
        pose = inertial @ self._from_inertial
        linear, angular = map(np.array, pb.getBaseVelocity(self.body_id, self.client))
        return BodyState(pose, linear + np.cross(angular, pose[:3, 3] - inertial[:3, 3]), angular)

    def link_pose(self, link: str) -> Array:
        index = self._links[link]
        if index < 0:
            return self.body().pose
        # Items 0 and 1 are the inertial frame, in double precision; the link's frame, 4 and 5, is
        # worked out in single.
        state = pb.getLinkState(
            self.body_id, index, computeForwardKinematics=True, physicsClientId=self.client
        )
        return _pose(*state[:2]) @ inverse(_pose(*state[2:4]))

    def object_pose(self, name: str) -> Array:
        return self._scene.pose(name)

    def contacts(self) -> list[Contact]:
        names = {index: name for name, index in self._links.items()}
        points = pb.getContactPoints(self.body_id, physicsClientId=self.client)
        return [Contact(names[p[3]], np.array(p[5]), p[9]) for p in points if p[9] > 0]

    def shove(self, velocity: Array) -> None:
        linear, angular = pb.getBaseVelocity(self.body_id, self.client)
        pb.resetBaseVelocity(self.body_id, velocity + linear, angular, self.client)

    def show(self) -> None:
        yaw, pitch, distance = pb.getDebugVisualizerCamera(self.client)[8:11]
        target = self.body().pose[:3, 3]
        pb.resetDebugVisualizerCamera(min(distance, 2.0), yaw, pitch, target, self.client)

    def close(self) -> None:
        if self.client >= 0 and pb.isConnected(self.client):
            with silenced():
                pb.disconnect(self.client)
        self.client = -1  # PyBullet hands the number to the next client

    def _read(self) -> None:
        states = pb.getJointStates(self.body_id, self.actuated, self.client) or ()
        self._q = np.array([state[0] for state in states])
        self._v = np.array([state[1] for state in states])

    def _share_armatures(self) -> Array:
        """Give each link a little of its servo's armature, and return the rest for the flywheels.

        The constraint solver converges slowly where a heavy flywheel is geared to a light link.
        """
        flywheels = []
        for joint in self._robot.actuated:
            servo, link = self._robot.servos[joint.name], self._joints[joint.name]
            share = 0.0 if joint.type == "prismatic" else _LINKS_SHARE * servo.armature
            if share:
                moments = np.add(pb.getDynamicsInfo(self.body_id, link, self.client)[2], share)
                pb.changeDynamics(
                    self.body_id, link, localInertiaDiagonal=moments, physicsClientId=self.client
                )
            flywheels.append(servo.armature - share)
        return np.array(flywheels)

    def _remove_defaults(self) -> None:
        """Switch off the air drag that PyBullet adds unasked, and leave friction to the scene."""
        body, client = self.body_id, self.client
        # A call that sets a damping acts on the base, whichever link it names.
        pb.changeDynamics(body, -1, linearDamping=0, angularDamping=0, physicsClientId=client)
        for link in self._links.values():  # a contact has the product of both sides' values
            pb.changeDynamics(body, link, lateralFriction=1.0, physicsClientId=client)

    def _set_friction(self) -> None:
        """Replace PyBullet's joint motors by dry friction: a weak motor that aims at rest.

        PyBullet keeps the motor's effort as an impulse, so this has to follow each `setTimeStep`.
        """
        for joint in self._robot.joints.values():
            if joint.moves:
                gears = 0.0 if joint.mimic else self._robot.servos[joint.name].friction
                own = self.body_id, self._joints[joint.name]
                # On the light side of a gear, friction would slow the constraint solver down.
                rubbing = self._rotors.axles.get(own[1], own)
                for place, force in (own, 0.0), (rubbing, joint.friction + gears):
                    pb.setJointMotorControl2(
                        *place, pb.VELOCITY_CONTROL, force=force, physicsClientId=self.client
                    )

    def _couple_mimics(self) -> None:
        zero = (0, 0, 0)
        for joint in self._robot.joints.values():
            if joint.mimic:
                follower, leader = self._joints[joint.name], self._joints[joint.mimic.joint]
                gear = pb.createConstraint(
                    *(self.body_id, follower, self.body_id, leader),
                    *(pb.JOINT_GEAR, (1, 0, 0), zero, zero),
                    physicsClientId=self.client,
                )
                pb.changeConstraint(
                    gear,
                    gearRatio=-joint.mimic.multiplier,
                    relativePositionTarget=joint.mimic.offset,
                    erp=0.2,
                    maxForce=UNLIMITED,
                    physicsClientId=self.client,
                )

    def _worst_mobility(self, flywheels: Array) -> Array:
        """The inverse mass matrix of the actuated joints, in each of a spread of poses."""
        robot = self._robot
        names, matrix, offset = mimic_map(robot)
        order = np.argsort([self._joints[name] for name in names])
        base = 6 if robot.floating else 0
        rows = [base + list(order).index(names.index(name)) for name in robot.joint_names]
        lower, upper = np.maximum(robot.lower, -np.pi), np.minimum(robot.upper, np.pi)
        spread = np.random.default_rng(0).uniform(size=(16, len(lower))) * (upper - lower) + lower
        mobilities = []
        for q in (robot.home_q, np.clip(0.0, robot.lower, robot.upper), *spread):
            positions = (matrix @ q + offset)[order].tolist()
            mass = np.array(pb.calculateMassMatrix(self.body_id, positions, 0, self.client))
            mass[rows, rows] += flywheels
            mobilities.append(np.linalg.pinv(mass)[np.ix_(rows, rows)])
        return np.array(mobilities)


def _pose(position: Sequence[float], quaternion: Sequence[float]) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = np.reshape(pb.getMatrixFromQuaternion(quaternion), (3, 3))
    pose[:3, 3] = position
    return pose


def _quaternion(pose: Array) -> Array:
    return Rotation.from_matrix(np.array(pose[:3, :3])).as_quat()
