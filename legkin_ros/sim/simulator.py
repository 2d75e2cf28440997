"""A simulated robot: a Plant, and the Clock that it runs on."""

import os
import sys
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.control.imu import Imu
from legkin_ros.control.plant import Command, State
from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene, load_scene
from legkin_ros.model.transforms import Array, inverse
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.engine import TIMESTEP, BodyState, Contact, Engine
from legkin_ros.sim.imu import SimulatedImu
from legkin_ros.sim.servo_physics import ServoPhysics

ENGINES = ("mujoco", "pybullet")
_STEPS_PER_FRAME = 16  # about 30 frames a simulated second
_STILL, _NEAR = 0.15, 0.07  # rad/s and rad
_DIVERGED = Fault(
    FaultKind.PHYSICS,
    "",
    "the simulation is unstable: the servos are too stiff for these inertias; lower kp",
)


class Simulator:
    """Starts at rest in the home pose, which it holds. Time passes only in `step`.

    `scene` is what stands around the robot, as for `load_scene`.
    """

    period = TIMESTEP
    has_feedback = simulated = True

    def __init__(
        self,
        robot: Robot,
        engine: str = "mujoco",
        *,
        viewer: bool = False,
        seed: int = 0,
        scene: Scene | str | None = None,
    ) -> None:
        if not robot.actuated:
            raise LegkinError(f"{robot.name} has no moving joint to simulate")
        self.robot = robot
        self.servos = tuple(robot.servos[name] for name in robot.joint_names)
        self.dynamics = InverseDynamics(robot)
        self.scene = load_scene(scene)
        self.engine = _open(self.scene.with_robot(robot), engine, viewer, self.scene)
        self._viewer = viewer
        self._steps = 0
        self._imu = SimulatedImu(seed)
        self._impedance = np.array([servo.input == "impedance" for servo in self.servos])
        self._command = Command(*np.zeros((3, len(self.servos))))
        self._goal_only = ~self._impedance & [not servo.ideal for servo in self.servos]
        self._masks = bool(self._goal_only.any())
        self.physics = ServoPhysics(robot, self.engine)
        self._own_gains = self.physics.own_gains
        self._most_effort = np.full(len(self.servos), np.inf)
        self.kept_squeezing = np.zeros(len(self.servos), dtype=bool)
        self._relaxed = True  # until the reset
        self.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def clock(self) -> Self:
        return self

    @property
    def active_fault(self) -> Fault | None:
        """Why the robot cannot run: the physics has blown up, which lasts until `reset`."""
        return _DIVERGED if self.engine.diverged else None

    @property
    def fault(self) -> str:
        """The active fault's message, or an empty string."""
        return _DIVERGED.message if self.engine.diverged else ""

    @property
    def mass(self) -> float:
        """The total that the engine has."""
        return self.engine.mass

    def now(self) -> float:
        return self._steps * TIMESTEP

    def sleep_until(self, moment: float) -> None:
        while (self._steps + 0.5) * TIMESTEP < moment:
            self.step()

    def step(self) -> None:
        self.physics.step()
        self._steps += 1
        if self._viewer and self._steps % _STEPS_PER_FRAME == 0:
            self.engine.show()

    def reset(self, q: ArrayLike | None = None, base_pose: Array | None = None) -> None:
        """Put the robot at rest, by default standing at home, and hold it there. Time goes on."""
        q = self.robot.home_q if q is None else np.array(q, dtype=float)
        self.engine.place(q, self.robot.base_pose if base_pose is None else base_pose)
        self._imu.rest(self.now())
        if self._relaxed:
            self._restore_gains()
        # Even a position servo starts as if it had found the goal that carries its load.
        still = np.zeros(len(q))
        self._command = Command(q, still, self.dynamics(q, still, still))
        self.physics.forget()
        self.physics.aim(*self._command)

    def set_gains(self, kp: ArrayLike | None, kd: ArrayLike | None) -> None:
        """Change the gains of the impedance servos until `stop` or `enable`; others ignore it.

        Args:
            kp: each joint's stiffness in N·m/rad or N/m, or None for the profile's.
            kd: each joint's damping in N·m·s/rad or N·s/m, or None for the profile's.
        """
        if not self._relaxed:
            pairs = zip((kp, kd), self._own_gains, strict=True)
            self._use_gains(
                *(own if new is None else np.where(self._impedance, new, own) for new, own in pairs)
            )

    def limit_effort(self, joint_index: int, effort: float | None) -> None:
        """Bound one joint's effort, as for a grip. It lasts through `stop` and `enable`.

        Args:
            joint_index: the joint's place in `Robot.joint_names`.
            effort: in N·m or N, to either side; None for the joint's own limit, which always holds.
        """
        if effort is not None and not effort >= 0:
            raise LegkinError(f"an effort limit must be zero or more, not {effort}")
        self._most_effort[joint_index] = np.inf if effort is None else effort
        self.physics.limit_efforts(self._most_effort)

    def read(self) -> State:
        """The joints now. Positions are in the steps of the servos' encoders, if they have any."""
        return State(self._steps * TIMESTEP, *self.physics.read())

    def write(self, command: Command) -> None:
        """Send the servos a `command`. A real position servo takes nothing but its position."""
        if self._relaxed:
            return
        if self._masks:
            command = Command(command[0], *np.where(self._goal_only, 0.0, command[1:]))
        self._command = command
        self.physics.aim(*command)

    def enable(self) -> State:
        """Switch the servos on with the profile's gains, and return the pose that they hold."""
        state = self.read()
        pose, self.kept_squeezing = self._held_pose(state), self._squeezing()
        if self._relaxed or not self._has_own_gains():
            self._hold(state)
        return State(state.time, pose, state.velocity, state.effort)

    def stop(self) -> None:
        """Hold the present pose with the profile's gains. A relaxed robot stays limp."""
        if not self._relaxed:
            self._hold(self.read())

    def relax(self) -> None:
        """Take the torque off every servo, until `enable` or `reset`."""
        self._relaxed = True
        none = np.zeros(len(self.servos))
        self._command = Command(none, none, none)
        self._use_gains(none, none)

    def close(self) -> None:
        self.engine.close()

    def imu(self) -> Imu:
        """What an IMU on the root link reads now, with its noise."""
        return self._imu.read(self.now(), self.engine.body())

    def ground_truth(self) -> BodyState:
        """The root link's true pose and velocities."""
        return self.engine.body()

    def link_pose(self, link: str) -> Array:
        """By the engine's own forward kinematics, in the root link's frame."""
        pose = self.engine.link_pose(self.robot.link(link).name)
        return inverse(self.engine.link_pose(self.robot.root)) @ pose

    def true_positions(self) -> Array:
        """Of all the joints, in rad or m, without the rounding of their encoders."""
        return self.engine.joints()[0]

    def true_pose(self, name: str) -> Array:
        """Of the link or the scene's object `name`: 4x4, in the world."""
        if name in self.robot.links:
            return self.engine.link_pose(name)
        objects = [item.name for item in self.scene.objects]
        if name not in objects:
            known = [*objects, *self.robot.links]
            raise UnknownNameError("link or object", name, self.robot.name, known)
        return self.engine.object_pose(name)

    def contacts(self) -> list[Contact]:
        """Where links press on the floor or on an object now."""
        return self.engine.contacts()

    def shove(self, velocity: ArrayLike) -> None:
        """Add a velocity along the world's axes to the whole robot, at once."""
        if not self.robot.floating:
            raise LegkinError(f"{self.robot.name} has a fixed base, which cannot be shoved")
        self.engine.shove(np.array(velocity, dtype=float))

    def _held_pose(self, state: State) -> Array:
        # A loaded leg stands off its goal, and would sink by that much at every stop if it were
        # held where it is. A position servo's goal has feed-forward in it, so is no place to stay.
        # Under other gains the goal may be anywhere, and the profile's would snap the joint to it.
        keeps_goal = self._impedance & (self.physics.kp == self._own_gains[0])
        return np.where(keeps_goal, self._command.position, state.position)

    def _squeezing(self) -> NDArray[np.bool_]:
        bounded: NDArray[np.bool_] = np.isfinite(self._most_effort)
        return bounded & np.equal(self.physics.kp, self._own_gains[0])

    def _restore_gains(self) -> None:
        self._relaxed = False
        self._use_gains(*self._own_gains)

    def _use_gains(self, kp: Array, kd: Array) -> None:
        self.physics.set_gains(kp, kd)
        self.physics.aim(*self._command)

    def _has_own_gains(self) -> bool:
        return np.array_equal((self.physics.kp, self.physics.kd), self._own_gains)

    def _hold(self, state: State) -> None:
        pose, still = self._held_pose(state), np.zeros(len(self.servos))
        weight = self.dynamics(pose, still, still)
        # As on a bus: a real position servo carries its load only through its goal. It keeps that
        # goal if it is at rest near it, if it grips, or if nothing is known of where it is.
        compliance = [1 / s.kp if s.input == "position" else 0.0 for s in self.servos]
        goal = pose + compliance * weight
        last = self._command.position + compliance * self._command.effort
        settled = (np.abs(state.velocity) <= _STILL) & (np.abs(last - goal) <= _NEAR)
        keeps = settled | np.isfinite(self._most_effort) | [not s.feedback for s in self.servos]
        goal = np.where(keeps & (not self._relaxed), last, goal)
        # Soft jaws press mostly with their feed-forward, which at rest has no inertia in it.
        presses = self._squeezing() & (self._command.velocity == 0)
        pose = np.where(presses, self._command.position, pose)
        effort = np.where(presses, self._command.effort, weight)
        self._restore_gains()
        self.write(Command(np.where(self._goal_only, goal, pose), still, effort))


def _open(robot: Robot, engine: str, viewer: bool, scene: Scene) -> Engine:
    if engine not in ENGINES:
        raise UnknownNameError("engine", engine, "legkin_ros", ENGINES)
    if viewer and sys.platform == "linux" and not os.environ.get("DISPLAY"):
        # Either engine would end the process from C.
        raise LegkinError("the viewer needs a display, and DISPLAY is not set")
    if engine == "mujoco":
        from legkin_ros.sim.mujoco_engine import MujocoEngine

        return MujocoEngine(robot, viewer, scene)
    from legkin_ros.sim.pybullet_engine import PybulletEngine

    return PybulletEngine(robot, viewer, scene)
