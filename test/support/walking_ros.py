"""The walk node as a real process: its messages, and lockstep with a robot that a test steps."""

import time
from collections.abc import Sequence

import geometry_msgs.msg as geometry
import numpy as np
from nav_msgs.msg import Odometry
from scipy.spatial.transform import Rotation

from legkin_ros.motion.legs import Legs
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.conversions import seconds, xyz
from legkin_ros.sim.walk_record import Walk, align, settling_time
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.gait_choice import gait_for
from legkin_ros.walking.walker import PERIOD
from support.walk_cases import load


def twist_message(twist: Twist) -> geometry.Twist:
    return geometry.Twist(
        linear=geometry.Vector3(x=float(twist.forward), y=float(twist.sideways)),
        angular=geometry.Vector3(z=float(twist.yaw_rate)),
    )


def rows(messages: Sequence[Odometry]) -> np.ndarray:
    """t, x, y, z, roll, pitch and yaw, with yaw counting whole turns."""
    poses = [message.pose.pose for message in messages]
    turns = [(q.x, q.y, q.z, q.w) for q in (pose.orientation for pose in poses)]
    angles = Rotation.from_quat(turns).as_euler("xyz")
    times = [seconds(message.header.stamp) for message in messages]
    places = [xyz(pose.position) for pose in poses]
    return np.column_stack([times, places, angles[:, :2], np.unwrap(angles[:, 2])])


def heard_walk(
    robot: str, twist: Twist, truth: Sequence[Odometry], odom: Sequence[Odometry]
) -> Walk:
    """From the `ground_truth` and `odom` of a robot whose root link has x forward and z up."""
    true, believed = rows(truth), rows(odom)
    odometry = [np.interp(true[:, 0], believed[:, 0], believed[:, i]) for i in (1, 2, 6)]
    poses, odometry = align(true[:, 1:], np.column_stack(odometry))
    settling = settling_time(gait_for(Legs(load(robot))), twist)
    fell = bool(np.abs(poses[:, 3:5]).max() > 1.0)
    times, unheard = true[:, 0] - true[0, 0], np.empty(0)
    return Walk(twist, twist, settling, fell, times, poses, odometry, unheard, unheard)


class SteppedWalk:
    """`advance` moves the robot on by one period, publishes, and returns the time.

    `age` is how old the joints' reading may be that the walk node acts on.
    """

    def __init__(self, system, advance, message=twist_message, age=0.0):
        self.system, self.probe = system, system.probe
        self._advance, self._message, self._age = advance, message, age
        self.truth = self.probe.listen(Odometry, "ground_truth")
        self.odom = self.probe.listen(Odometry, "odom")
        self.states = self.probe.listen(ControllerState, "controller_state")

    def find(self):
        """Step until the walk node has all its senses, and is heard."""
        self.odom.clear()
        self.truth.clear()

        def found():
            now = self._advance()
            # A busy computer's walk node would never catch up with steps that do not wait for it.
            for _ in range(10 if self.odom else 1):
                self.probe.spin(0.02)
                if self.odom and abs(now - self._odom_time()) < self._age + PERIOD / 2:
                    return bool(self.truth)
            return False

        self.probe.until(found, "odom")
        self.run(0.4)

    def run(self, duration, twist=None, *, heard=True):
        """Without `heard` it does not wait for the walk node, which may be dead or blind."""
        for frame in range(round(duration / PERIOD)):
            if twist is not None and frame % 10 == 0:
                self.probe.publish("cmd_vel", self._message(twist))
            now = self._advance()
            if heard:
                self._await_step(now)
        self.probe.until(lambda: seconds(self.truth[-1].header.stamp) > now - PERIOD / 2)

    def _await_step(self, now):
        # When the joints overtake the clock, the node leaves a step out.
        soon = time.monotonic() + 0.1

        def stepped():
            allowed = 0.5 if time.monotonic() < soon else 2.5
            return now - self._odom_time() < self._age + allowed * PERIOD

        self.probe.until(stepped, "the walk node's step")

    def _odom_time(self):
        return seconds(self.odom[-1].header.stamp)

    @property
    def pose(self):
        return rows([self.truth[-1]])[0, 1:]

    @property
    def speed(self):
        return np.linalg.norm(xyz(self.truth[-1].twist.twist.linear))

    @property
    def walking(self):
        state = self.states[-1]
        return any(
            t.startswith("walk:") and r for t, r in zip(state.tags, state.running, strict=True)
        )

    def record(self, duration, twist):
        for messages in self.truth, self.odom:
            last = messages.pop()
            messages.clear()
            messages.append(last)
        self.run(duration, twist)
        return list(self.truth), list(self.odom)
