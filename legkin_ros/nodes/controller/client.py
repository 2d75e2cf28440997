"""The control loop as the ik, draw and walk nodes see it: through `controller_state`."""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from legkin_ros.control.clock import ClockPace
from legkin_ros.control.goals import GoalError, GoalReason, GoalReport
from legkin_ros.control.link import Job
from legkin_ros.control.plant import State
from legkin_ros.control.status import LoopStatus
from legkin_ros.jobs.goal import ANSWER_TIME, Goal
from legkin_ros.model.robot import Robot
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.controller.clocks import ADVICE, MAX_SKEW, SystemClockWatch
from legkin_ros.nodes.controller.messages import first_difference, model_checksums, status_from
from legkin_ros.nodes.conversions import seconds, state_from, trajectory_message
from legkin_ros.nodes.inbox import Inbox
from legkin_ros.nodes.runtime import steady_timer

STALE_AFTER = 1.0  # s of real time: a paused simulator still reports
_TRANSIT = 0.01  # s that a controller_state takes to get here, at the most
_SECOND_VOICE = 0.15  # s in which a second follower would have been heard
_STATE = "controller_state"
_SILENT = "no controller_state; is the sim node or the hardware node running?"


class ControllerClient:
    """A `LoopLink` from `node` to whichever node drives `robot`. It also steps goals.

    With `readings`, `joint_states` goes to the listeners.
    """

    def __init__(self, node: Node, robot: Robot, *, readings: bool = False) -> None:
        self.robot = robot
        self.listeners: list[Callable[[State], None]] = []
        self.watchers: list[Callable[[LoopStatus], object]] = []  # are given each new status
        self.pace = ClockPace()
        self.state: State | None = None
        self.simulated = False  # whether the follower runs on simulated time
        self._node, self._clock = node, node.get_clock()
        self._sim_time = node.get_parameter("use_sim_time").value
        self._names, self._model = list(robot.joint_names), model_checksums(robot)
        self._status: LoopStatus | None = None
        self._heard = -math.inf
        self._mismatch = self._their_model = self._source = ""
        self._sources: dict[str, tuple[float, float]] = {}  # when each was first and last heard
        self._transits: deque[float] = deque(maxlen=100)  # by the two computers' clocks
        self._own_clock, self._last_sent = SystemClockWatch(), -math.inf
        self._goals: list[Goal] = []
        self._waits: list[tuple[Callable[[], bool], Future]] = []
        self._inbox = Inbox(node, self._collect)
        self._inbox.listen(ControllerState, _STATE, 5)
        # A group of its own lets it run while a service's coroutine waits for it.
        self._timer = steady_timer(node, 0.05, self._step, callback_group=ReentrantCallbackGroup())
        self._out = node.create_publisher(JointTrajectory, "joint_trajectory", 20)
        self._cancels = node.create_publisher(String, "cancel_goal", 20)
        if readings:
            qos = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
            node.create_subscription(JointState, "joint_states", self._read, qos)

    @property
    def status(self) -> LoopStatus:
        if self._status is None:
            raise GoalError(GoalReason.NOT_READY, self.trouble)
        return self._status

    @property
    def goals(self) -> Mapping[str, GoalReport]:
        return self._status.goals if self._status else {}

    @property
    def age(self) -> float:
        # Real time bounds it, for a node whose use_sim_time is not the follower's.
        by_clock = self._clock.now().nanoseconds * 1e-9 - self.status.time
        return max(min(by_clock, time.monotonic() - self._heard + _TRANSIT), 0.0)

    @property
    def trouble(self) -> str:
        if self._heard == -math.inf:
            return _SILENT
        if (age := time.monotonic() - self._heard) > STALE_AFTER:
            return f"controller_state is stale: none for {age:.1f} s"
        if len(self._sources) > 1 and (rivals := self._rivals()):
            return f"two nodes drive this robot, {rivals[0]} and {rivals[1]}; end one of them"
        if abs(skew := min(self._transits)) > MAX_SKEW:
            side = "behind" if skew > 0 else "ahead of"
            return (
                f"the clocks disagree: that of {self._source.partition(' ')[0] or 'the follower'} "
                f"is {abs(skew):.2f} s {side} this computer's; {ADVICE}"
            )
        return self._mismatch

    def refresh(self) -> Job[None]:
        last, began = self._heard, time.monotonic()
        patience = ANSWER_TIME if last == -math.inf else STALE_AFTER
        while (waited := time.monotonic() - began) < patience:
            # What is published before the follower has been found would be lost.
            found = self._heard > last and self._out.get_subscription_count()
            if found and (waited > _SECOND_VOICE or self._node.count_publishers(_STATE) < 2):
                return
            yield

    def send(self, trajectory: Trajectory, tag: str, start: float | None = None) -> None:
        self._out.publish(trajectory_message(trajectory, tag, start))

    def cancel(self, tag: str) -> None:
        self._cancels.publish(String(data=tag))

    def start(self, goal: Goal, job: Job[object]) -> Goal:
        """Give `goal` its `job`, and step it after each `controller_state` until it has ended."""
        self._goals.append(goal.begin(job))
        self._timer.reset()
        return goal

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for `condition`, which is tried whenever the goals have been stepped."""
        if not condition():
            future = Future()
            self._waits.append((condition, future))
            self._timer.reset()
            await future

    def _rivals(self) -> list[str]:
        """Two that have both been heard since the later one began. A restart is no rivalry."""
        (one, (_, last)), (other, (first, _)) = list(self._sources.items())[-2:]
        return [one.partition(" ")[0], other.partition(" ")[0]] if last > first else []

    def _collect(self) -> None:
        for letter in self._inbox.take():
            self._hear(deserialize_message(letter.content, ControllerState), *letter[2:4])
        self._step()

    def _hear(self, message: ControllerState, sent: float, received: float) -> None:
        self._heard = now = time.monotonic()
        self._sources = {s: t for s, t in self._sources.items() if now - t[1] < STALE_AFTER}
        self._sources[message.source] = self._sources.get(message.source, (now,))[0], now
        # Transits that grow are taken for a slow network, unless a clock is known to have been set.
        if self._own_clock.stepped() or sent < self._last_sent or message.source != self._source:
            self._transits.clear()
        self._source, self._last_sent, self.simulated = message.source, sent, message.sim_time
        own_time = message.sim_time or self._sim_time
        self._transits.append(received - (sent if own_time else seconds(message.header.stamp)))
        if message.joint_names != self._names:
            self._mismatch = "controller_state has other joints; give all nodes the same robot"
            self._their_model = "?"
            return
        try:
            self._status = status_from(message, min(self._transits))
            if message.model != self._their_model:
                self._mismatch, self._their_model = self._compare(message), message.model
        except ValueError as error:
            self._mismatch, self._their_model = f"controller_state makes no sense: {error}", "?"
        else:
            self.pace.observe(self._status.time, now)
            for watcher in self.watchers:
                watcher(self._status)

    def _compare(self, message: ControllerState) -> str:
        link = first_difference(self._model, message.model)
        return link and (
            f"the models differ: {message.source.partition(' ')[0]} places the link {link} "
            "elsewhere; give all nodes the same robot and calibration files"
        )

    def _read(self, message: JointState) -> None:
        if state := state_from(message, self._names):
            self.state = state
            for listener in self.listeners:
                listener(state)

    def _step(self) -> None:
        for goal in self._goals[:]:
            goal.step()
        self._goals = [goal for goal in self._goals if not goal.done]
        waits, self._waits = self._waits, []
        for condition, future in waits:
            if condition():
                future.set_result(None)
            else:
                self._waits.append((condition, future))
        if not (self._goals or self._waits):
            self._timer.cancel()
