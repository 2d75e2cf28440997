"""The control loop's services and topics, served in the order in which they were sent."""

import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import RLock
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from legkin_ros.control.admission import Admitted, admit
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import ControlLoop, Job
from legkin_ros.control.setpoints import COMMAND_TIMEOUT, make_setpoint
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.jobs.goal import Goal, usable_status
from legkin_ros.jobs.move import Mover
from legkin_ros.msg import JointCommand
from legkin_ros.nodes.controller.actions import ControlActions
from legkin_ros.nodes.controller.clocks import SystemClockWatch, check_senders_clock
from legkin_ros.nodes.controller.messages import setpoint_parts
from legkin_ros.nodes.conversions import seconds, trajectory_from
from legkin_ros.nodes.inbox import Inbox, Letter

MAX_MESSAGE_BYTES = 4 * 2**20
_SMALL = 50_000  # bytes that are read on the spot; more go to a thread
_MOST_WAITING = 32 * 2**20  # bytes
_MAX_TAG = 100
# Our nodes wait a second longer for an answer, and then report that the motion will not run.
_EXPIRY = 2.0  # s
_OVERTAKING = 2.0  # s by which a stop may arrive ahead of what was sent before it
_VOID = "a stop came after the request"
_log = logging.getLogger(__name__)


class LoopRequests:
    """A halt is carried out at once, and voids what was sent before it. The rest waits its turn.

    Args:
        node: that serves them.
        loop: that they are for.
        mover: plans the way home.
        offset: gives ROS time less the loop's, in seconds.
        changed: is called when the loop's status should be published before anyone is answered.
        sim_time: whether stamps are in simulated time.
    """

    def __init__(
        self,
        node: Node,
        loop: ControlLoop,
        mover: Mover,
        offset: Callable[[], float],
        changed: Callable[[], None],
        *,
        sim_time: bool,
    ) -> None:
        self._loop, self._mover, self._offset, self._changed = loop, mover, offset, changed
        # Stamps in simulated time owe nothing to either computer's clock.
        self._clock = None if sim_time else SystemClockWatch()
        self._halt: Letter | None = None  # the latest
        self._switching = RLock()  # so that no halt comes between an enable and its check
        self._action_servers = ControlActions(node, loop, offset)
        self._queue: deque[tuple[Letter, Job[None]]] = deque()
        self._reader = ThreadPoolExecutor(1, "trajectories")
        self._actions: dict[str, Callable[[], str]] = {}
        self._inbox = inbox = Inbox(node, self._deliver)
        self._handlers: dict[str, Callable[[Letter], Job[None]]] = {
            "joint_trajectory": self._trajectory,
            "joint_command": self._setpoint,
            "cancel_goal": self._cancel,
            "enable": self._enable,
            "home": self._home,
        }
        inbox.listen(JointTrajectory, "joint_trajectory", 20)
        inbox.listen(JointCommand, "joint_command", 1)
        inbox.listen(String, "cancel_goal", 20)
        inbox.serve(SetBool, "enable")
        for name in ("home", "stop", "relax"):
            inbox.serve(Trigger, name)

    def serve(self, name: str, action: Callable[[], str]) -> None:
        """Offer a Trigger service. `action` returns its message, or raises a JobError."""
        self._inbox.serve(Trigger, name)
        self._actions[name], self._handlers[name] = action, self._trigger

    def close(self) -> None:
        """Give up any message that is still being read, and take no more action goals."""
        self._action_servers.close()
        self._reader.shutdown(wait=False, cancel_futures=True)

    def voided(self, sent: float, received: float) -> bool:
        """Whether a halt has come after a request with these times on the system clocks."""
        halt = self._halt
        if halt is None or not halt.received <= time.time():  # or the clock has been set back
            return False
        overtaken = sent <= halt.sent and received < halt.received + _OVERTAKING
        return overtaken or received <= halt.received

    def collect(self) -> None:
        """Carry out the halts that have come, and queue the rest. Any thread may call it."""
        with self._switching:
            for letter in self._inbox.take():
                self._sort(letter)

    def step(self) -> None:
        """Go on with whatever is waiting for the loop, or for a large message to be read."""
        if self._clock:
            self._clock.stepped()
        self._action_servers.step()
        self._step_queue()

    def _step_queue(self) -> None:
        while self._queue:
            entry = self._queue.popleft()
            began = time.monotonic()
            if next(entry[1], StopIteration) is not StopIteration:
                self._queue.appendleft(entry)
                return
            if self._queue and time.monotonic() - began > 0.005:
                self.collect()  # a stop may have come meanwhile

    def _deliver(self) -> None:
        self.collect()
        self._step_queue()
        self._changed()

    def _sort(self, letter: Letter) -> None:
        if letter.name == "relax":
            self._halt_with(letter, self._loop.relax, "relaxed until enabled")
        elif letter.name == "stop" or (letter.name == "enable" and not letter.content.data):
            self._halt_with(letter, self._loop.stop, "stopped until enabled")
        elif letter.name != "joint_trajectory" or self._has_room(len(letter.content)):
            self._queue.append((letter, self._handlers[letter.name](letter)))

    def _halt_with(self, letter: Letter, halt: Callable[[], None], message: str) -> None:
        def act() -> str:
            halt()
            return message

        self._halt, self._action_servers.quiet_steps = letter, 0
        self._answer(letter, act)

    def _has_room(self, size: int) -> bool:
        waiting = (letter for letter, _ in self._queue.copy() if letter.name == "joint_trajectory")
        if size > MAX_MESSAGE_BYTES:
            sizes = f"{size / 2**20:.1f} MiB; the most is {MAX_MESSAGE_BYTES // 2**20} MiB"
            _log.warning("trajectory refused: it has %s, so send it in stamped pieces", sizes)
        elif size + sum(len(letter.content) for letter in waiting) > _MOST_WAITING:
            _log.warning("trajectory refused: too many large ones are waiting to be read")
        else:
            return True
        return False

    def _answer(self, letter: Letter, action: Callable[[], str]) -> None:
        response = (SetBool if letter.name == "enable" else Trigger).Response()
        try:
            response.message, response.success = action(), True
        except LegkinError as error:
            response.message = str(error)
            _log.warning("%s", error)
        self._changed()
        letter.reply(response)

    def _check(self, letter: Letter) -> None:
        if self.voided(letter.sent, letter.received):
            raise GoalError(GoalReason.STOPPED, _VOID)

    def _trigger(self, letter: Letter) -> Job[None]:
        self._answer(letter, self._actions[letter.name])
        yield from ()

    def _enable(self, letter: Letter) -> Job[None]:
        def enable() -> str:
            with self._switching:
                self._check(letter)
                self._loop.enable()
            return "enabled"

        # An action's goal does not say when it was sent. So all that were waiting at the last halt
        # are refused first: three steps with none span a whole turn of the executor.
        deadline = time.monotonic() + _OVERTAKING
        while self._halt and self._action_servers.quiet_steps < 3 and time.monotonic() < deadline:
            yield
        self._answer(letter, enable)

    def _home(self, letter: Letter) -> Job[None]:
        goal = Goal(GoalKind.HOME)
        goal.tag = GoalKind.HOME.value
        if not self.voided(letter.sent, letter.received):
            goal.begin(self._mover.home(goal))
            while goal.state is GoalState.PENDING:
                yield
                goal.step()

        def outcome() -> str:
            self._check(letter)
            return f"home in {goal.wait().duration:.1f} s"

        self._answer(letter, outcome)

    def _cancel(self, letter: Letter) -> Job[None]:
        self._loop.cancel(deserialize_message(letter.content, String).data[:_MAX_TAG])
        yield from ()

    def _setpoint(self, letter: Letter) -> Job[None]:
        loop = self._loop
        try:
            self._check(letter)
            if time.time() - letter.received > COMMAND_TIMEOUT:
                raise JobError("it has waited too long")
            parts = setpoint_parts(loop.robot, deserialize_message(letter.content, JointCommand))
            setpoint, notes = make_setpoint(loop.robot, loop.servos, parts)
            usable_status(loop)
            loop.send_setpoint(setpoint)
            if notes:
                _log.warning("joint_command: %s", "; ".join(notes))
        except LegkinError as error:
            _log.warning("joint_command refused: %s", error)
        yield from ()

    def _trajectory(self, letter: Letter) -> Job[None]:
        if len(letter.content) > _SMALL:
            reading = self._reader.submit(self._read, letter.content)
            while not reading.done():
                # Nothing that waits behind it may have to wait for a message that is void anyway.
                if self.voided(letter.sent, letter.received):
                    reading.cancel()
                    _log.warning("trajectory refused: %s", _VOID)
                    return
                yield
            tag, start, admitted = reading.result()
        else:
            tag, start, admitted = self._read(letter.content)
        try:
            if isinstance(admitted, JobError):
                raise admitted
            self._check(letter)
            if GoalKind.of(tag).planned and (age := time.time() - letter.sent) > _EXPIRY:
                raise GoalError(GoalReason.LATE, f"it was sent {age:.1f} s ago")
            if start and self._clock:
                self._clock.check_steady()
                if not GoalKind.of(tag).planned:  # our own nodes stamp by this node's clock
                    check_senders_clock(start, letter.sent, letter.received)
        except JobError as error:
            self._loop.refuse(tag, error)
        else:
            self._loop.take(admitted, tag, start - self._offset() if start else None)

    def _read(self, data: Any) -> tuple[str, float, Admitted | JobError]:
        message = deserialize_message(data, JointTrajectory)
        tag, start = message.header.frame_id[:_MAX_TAG], seconds(message.header.stamp)
        try:
            planned = GoalKind.of(tag).planned
            return tag, start, admit(self._loop.robot, trajectory_from(message), planned=planned)
        except JobError as error:
            return tag, start, error
