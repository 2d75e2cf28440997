"""What the arm is kept busy with: every way of moving it, one after the other."""

from collections.abc import Callable, Generator, Iterator
from itertools import cycle
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import GripperCommand as JawCommand
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from legkin_ros.action import MoveTo
from legkin_ros.errors import JobError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.msg import ControllerState, JointCommand
from legkin_ros.nodes import conversions
from legkin_ros.nodes.controller.actions import TRAJECTORY_ACTION
from legkin_ros.nodes.probe import Probe

GRIPPER_ACTION = "gripper_controller/gripper_cmd"
_TURN = 0.6  # rad by which the first joint goes away from home
_NEAR = 0.03  # rad
_PATIENCE = 30.0  # s for one errand


class Errands:
    """Runs errands on an arm with a gripper, and judges each by `joint_states` or the command.

    An errand is a generator that yields while it waits, and raises a JobError if it goes wrong.
    """

    def __init__(self, probe: Probe, robot: Robot) -> None:
        self.done, self.failures = 0, list[str]()
        self._probe, self._robot = probe, robot
        self._joint, self._home = robot.joint_names[0], float(robot.home_q[0])
        self._states = probe.listen(ControllerState, "controller_state", 1, keep=1)
        self._time, self._measured = 0.0, np.array(robot.home_q)
        probe.node.create_subscription(JointState, "joint_states", self._hear, 10)
        probe.until(lambda: self._states and self._time)
        self.forget()

    def forget(self) -> None:
        """Begin the round again at the next tick."""
        self._round: Iterator[Callable[[], Iterator[None]]] = cycle(
            [
                self._move_to,
                self._cancel_move_to,
                self._follow,
                self._cancel_follow,
                self._cancel_by_tag,
                self._jog,
                self._grip,
                self._command,
                self._relax,
            ]
        )
        self._errand: Iterator[None] | None = None

    def tick(self, now: float) -> bool:
        """Carry on at the time `now`. Streamed targets would replace an errand, so never those."""
        if self._errand is None:
            errand = next(self._round)
            self._name, self._began = errand.__name__.strip("_"), now
            self._errand = self._from_home(errand)
        try:
            if now - self._began > _PATIENCE:
                raise JobError("it did not end")
            next(self._errand)
        except StopIteration:
            self.done, self._errand = self.done + 1, None
        except JobError as error:
            self.failures.append(f"{self._name}: {error}")
            self._errand = None
        return False

    def _from_home(self, errand: Callable[[], Iterator[None]]) -> Iterator[None]:
        yield from self._call(SetBool, "enable", data=True)
        yield from self._call(Trigger, "home")
        yield from self._rest()
        yield from errand()

    def _move_to(self) -> Iterator[None]:
        yield from self._ending(self._send_move_to(0.0), GoalStatus.STATUS_SUCCEEDED)
        self._expect(0, self._home + _TURN)

    def _cancel_move_to(self) -> Iterator[None]:
        yield from self._cancel(self._send_move_to(4.0))

    def _follow(self) -> Iterator[None]:
        goal = self._probe.send_goal(
            FollowJointTrajectory, TRAJECTORY_ACTION, trajectory=self._turn(1)
        )
        yield from self._ending(goal, GoalStatus.STATUS_SUCCEEDED)
        self._expect(0, self._home + _TURN)

    def _cancel_follow(self) -> Iterator[None]:
        trajectory = self._turn(4)
        yield from self._cancel(
            self._probe.send_goal(FollowJointTrajectory, TRAJECTORY_ACTION, trajectory=trajectory)
        )

    def _cancel_by_tag(self) -> Iterator[None]:
        tag = f"soak {self.done} {len(self.failures)}"
        self._probe.publish("joint_trajectory", self._turn(4, tag))
        yield from self._under_way()
        self._probe.publish("cancel_goal", String(data=tag))
        yield from self._short_of_the_turn()

    def _jog(self) -> Iterator[None]:
        before = self._tip()
        twist = TwistStamped(twist=Twist(linear=Vector3(z=0.03)))
        yield from self._stream("jog", twist, 1.0)
        yield from self._rest()
        x, y, z = 1e3 * (self._tip() - before)
        if not (20 < z < 45 and np.hypot(x, y) < 5):
            raise JobError(f"a jog of 30 mm upwards went {x:.0f}, {y:.0f}, {z:.0f} mm")

    def _grip(self) -> Iterator[None]:
        (gripper,) = self._robot.grippers
        for position in (gripper.open, (gripper.open + 3 * gripper.closed) / 4):
            command = JawCommand(position=position)
            goal = self._probe.send_goal(GripperCommand, GRIPPER_ACTION, command=command)
            yield from self._ending(goal, GoalStatus.STATUS_SUCCEEDED)
            self._expect(self._robot.index(gripper.joint), position)

    def _command(self) -> Iterator[None]:
        message = JointCommand(name=[self._joint], position=[self._home + _TURN])
        yield from self._stream("joint_command", message, 1.5)
        self._expect(0, self._home + _TURN)
        while self._states[-1].enabled:  # the silence must stop it
            yield

    def _relax(self) -> Iterator[None]:
        yield from self._call(Trigger, "relax")
        while self._states[-1].state != "relaxed":
            yield

    def _send_move_to(self, duration: float) -> Any:
        joints = JointState(name=[self._joint], position=[self._home + _TURN])
        return self._probe.send_goal(MoveTo, "move_to", joints=joints, duration=duration)

    def _turn(self, seconds: int, tag: str = "") -> JointTrajectory:
        point = JointTrajectoryPoint(
            positions=[self._home + _TURN], velocities=[0.0], time_from_start=Duration(sec=seconds)
        )
        header = Header(frame_id=tag)
        return JointTrajectory(header=header, joint_names=[self._joint], points=[point])

    def _cancel(self, goal: Any) -> Iterator[None]:
        yield from self._under_way()
        goal.cancel_goal_async()
        yield from self._ending(goal, GoalStatus.STATUS_CANCELED)
        yield from self._short_of_the_turn()

    def _under_way(self) -> Iterator[None]:
        while self._measured[0] < self._home + _TURN / 10:
            yield

    def _short_of_the_turn(self) -> Iterator[None]:
        yield from self._rest()
        if self._measured[0] > self._home + _TURN * 0.8:
            raise JobError("it went on after the cancel")

    def _ending(self, goal: Any, status: int) -> Iterator[None]:
        if not goal.accepted:
            raise JobError("the goal was rejected")
        answer = yield from self._answer(goal.get_result_async())
        if answer.status != status:
            raise JobError(f"it ended with status {answer.status}: {answer.result}")
        yield from self._rest()

    def _call(self, kind: Any, name: str, **request: Any) -> Iterator[None]:
        answer = yield from self._answer(self._probe.ask(kind, name, **request))
        if not answer.success:
            raise JobError(f"{name} failed: {answer.message}")

    @staticmethod
    def _answer(future: Any) -> Generator[None, None, Any]:
        while not future.done():
            yield
        return future.result()

    def _stream(self, topic: str, message: Any, seconds: float) -> Iterator[None]:
        for _ in self._wait(seconds):
            self._probe.publish(topic, message)
            yield

    def _rest(self) -> Iterator[None]:
        yield from self._wait(0.2)  # for a `controller_state` that knows of the last request
        while any(self._states[-1].running):
            yield
        yield from self._wait(0.2)

    def _wait(self, seconds: float) -> Iterator[None]:
        """On the simulator's clock."""
        end = self._time + seconds
        while self._time < end:
            yield

    def _expect(self, joint: int, position: float) -> None:
        if abs(miss := self._measured[joint] - position) > _NEAR:
            raise JobError(f"{self._robot.joint_names[joint]} ended {miss:+.3f} rad from its goal")

    def _tip(self) -> Array:
        return self._robot.link_poses(self._measured)[self._robot.tips[0]][:3, 3]

    def _hear(self, message: JointState) -> None:
        if stamp := conversions.seconds(message.header.stamp):  # or it is our own garbage
            self._time, self._measured = stamp, np.array(message.position)
