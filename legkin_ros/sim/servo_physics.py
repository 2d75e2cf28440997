"""The one model of a real servo, which the simulator and every emulated servo are driven through.

A goal is rounded to the servo's steps, waits out the dead time, and is filtered if the stated lag
asks for that. The joint is then pulled towards it by a spring that is slack within the dead band
and the backlash, with no more torque than the motor has at its present speed. The engines add the
gears' friction and the rotor's inertia.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import TIMESTEP, Engine


class ServoPhysics:
    """All the servos of `robot`, acting on its joints in `engine`. They start limp.

    Arrays follow `Robot.joint_names`, and are in the joints' units.

    Attributes:
        own_gains: the rows kp and kd that the servos have until they are told otherwise.
        kp: the present stiffnesses.
        kd: the present dampings.
    """

    def __init__(self, robot: Robot, engine: Engine) -> None:
        servos = [robot.servos[name] for name in robot.joint_names]
        pairs = zip(servos, robot.actuated, strict=True)
        delay, smoothing, kd = np.array([s.response(joint.damping) for s, joint in pairs]).T
        self.own_gains = np.array([[servo.kp for servo in servos], kd])
        self._engine = engine
        self._ideal = all(servo.ideal for servo in servos)
        self._joint_limit = robot.max_effort
        self._stall = self._strength = np.array([servo.stall_torque for servo in servos])
        self._back_emf = np.array([servo.back_emf for servo in servos])
        self._half_play = np.array([servo.play / 2 for servo in servos])
        self._resolution = np.array([servo.resolution for servo in servos])
        self._stepped = self._resolution > 0
        self._reported_in_steps = self._stepped & [servo.feedback for servo in servos]
        self._divisor = np.where(self._stepped, self._resolution, 1.0)
        self._share = TIMESTEP / (smoothing + TIMESTEP)
        waits = np.round(delay / TIMESTEP).astype(int)
        self._waits = [(int(wait), waits == wait) for wait in np.unique(waits)]
        self._history: deque[Array] = deque(maxlen=int(waits.max()) + 1)  # the newest goals first
        self.kp = self.kd = self._drive = np.zeros(len(servos))
        self._goals = self._heard = np.zeros((3, len(servos)))
        self._waking: Array | None = None  # the joints whose earlier goals mean nothing
        self.forget()

    def forget(self) -> None:
        """Drop the goals that are on their way, as when the robot has been put somewhere else."""
        self._waking = np.ones(len(self.kp), dtype=bool)

    def set_gains(self, kp: Array, kd: Array) -> None:
        """Set the stiffnesses `kp` and dampings `kd`. Give `aim` the goals that go with them."""
        woken = (self.kp == 0) != (kp == 0)
        self._waking = woken if self._waking is None else woken | self._waking
        self.kp, self.kd = kp, kd
        self._engine.set_gains(kp, kd)

    def limit_efforts(self, most: Array) -> None:
        """Cap what each servo gives at rest at `most`, or lift the cap where that is infinite."""
        self._strength = np.minimum(most, self._stall)
        limit = np.minimum(self._strength, self._joint_limit)
        self._engine.limit_efforts(-limit, limit)

    def aim(self, position: Array, velocity: Array, effort: Array) -> None:
        """Give the servos goals for `position` and `velocity`, and a feed-forward `effort`."""
        if self._ideal:
            self._drive = self.kp * position + self.kd * velocity + effort
        else:
            self._goals = np.array([self._rounded(position, self._stepped), velocity, effort])

    def step(self) -> None:
        """Advance the engine by `TIMESTEP`."""
        if not self._ideal:
            position, velocity = self._engine.motion()
            goal, speed, effort = self._listen()
            slack = np.minimum(np.maximum(goal - position, -self._half_play), self._half_play)
            self._drive = self.kp * (goal - slack) + self.kd * speed + effort
            lost, limit = self._back_emf * velocity, self._joint_limit
            self._engine.limit_efforts(
                np.minimum(np.maximum(-self._strength - lost, -limit), limit),
                np.minimum(np.maximum(self._strength - lost, -limit), limit),
            )
        self._engine.step(self._drive)

    def read(self) -> tuple[Array, Array, Array]:
        """Position as the encoders count it, velocity, and the effort of the last step."""
        if self._ideal:
            return self._engine.joints()
        position, velocity, effort = self._engine.joints()
        return self._rounded(position, self._reported_in_steps), velocity, effort

    def _rounded(self, position: Array, which: NDArray[np.bool_]) -> Array:
        return np.where(which, np.rint(position / self._divisor) * self._resolution, position)

    def _listen(self) -> Array:
        """The rows of goal position, speed and effort that have reached the motors by now."""
        history, goals = self._history, self._goals
        if self._waking is not None:
            earlier = list(history) or [goals] * (history.maxlen or 1)
            history.extend(np.where(self._waking, goals, old) for old in earlier)
            self._heard, self._waking = np.where(self._waking, goals, self._heard), None
        history.appendleft(goals)
        arrived = history[-1]
        for wait, joints in self._waits[:-1]:
            arrived = np.where(joints, history[wait], arrived)
        self._heard = self._heard + self._share * (arrived - self._heard)
        return self._heard
