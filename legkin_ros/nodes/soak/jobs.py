"""What the robot is kept busy with. A workload's `tick` is called at 200 Hz."""

import math
from itertools import compress, cycle
from typing import Any, Protocol

from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data

from legkin_ros.action import Draw
from legkin_ros.msg import FootContacts
from legkin_ros.nodes.probe import Probe


class Workload(Protocol):
    """One kind of job, done again and again."""

    done: int  # how many went well
    failures: list[str]

    def tick(self, now: float) -> bool:
        """Carry on, or begin the next one. Returns whether targets may be streamed now."""

    def forget(self) -> None:
        """Send no more of the one under way, and do not judge it."""


class Walks:
    """Walks in four directions, judged by the simulator's truth."""

    _WALK, _REST = 6.0, 4.0  # s
    _TWISTS = ((0.5, 0.0, 0.0), (0.3, 0.0, 0.8), (0.0, 0.3, 0.0), (-0.3, 0.0, -0.3))

    def __init__(self, probe: Probe) -> None:
        self.done, self.failures = 0, list[str]()
        self._probe, self._twists = probe, cycle(self._TWISTS)
        self._truth = probe.listen(Odometry, "ground_truth", qos_profile_sensor_data, keep=1)
        self._feet = probe.listen(FootContacts, "foot_contacts", 1, keep=1)
        probe.until(lambda: self._truth and self._feet)
        self.forget()

    def forget(self) -> None:
        self._began: float | None = None

    def tick(self, now: float) -> bool:
        pose = self._truth[-1].pose.pose
        if self._began is None:
            x, y, turn = next(self._twists)
            self._twist = Twist(linear=Vector3(x=x, y=y), angular=Vector3(z=turn))
            self._began, self._sent, self._from, self._far = now, -math.inf, pose.position, 0.0
            self._stayed_down = set(self._feet[-1].feet)
        feet = self._feet[-1]
        self._stayed_down &= set(compress(feet.feet, feet.in_contact))
        since = now - self._began
        away = math.hypot(pose.position.x - self._from.x, pose.position.y - self._from.y)
        self._far = max(self._far, away)
        if since < self._WALK and now - self._sent > 0.05:
            self._sent = now
            self._probe.publish("cmd_vel", self._twist)
        if since > self._WALK + self._REST:
            self.forget()
            if math.hypot(pose.orientation.x, pose.orientation.y) > 0.2:
                self.failures.append("the robot fell")
            elif self._far < 0.4:
                self.failures.append(f"a walk got only {self._far:.2f} m away")
            elif self._stayed_down or not all(feet.in_contact):
                self.failures.append("foot_contacts missed a step, or a foot that stands")
            else:
                self.done += 1
        # A walk does not start while the legs follow targets, so they wait until it is under way.
        return self._far > 0.05 and since < self._WALK + self._REST - 0.5


class Drawings:
    """Draws shapes and text, judged by the action's result."""

    _REST = 2.0  # s
    _GOALS: tuple[dict[str, Any], ...] = (
        {"shape": "circle"},
        {"text": "soak"},
        {"shape": "square"},
    )
    _WORST = 0.2e-3  # m

    def __init__(self, probe: Probe) -> None:
        self.done, self.failures = 0, list[str]()
        self._probe, self._goals = probe, cycle(self._GOALS)
        self.forget()

    def forget(self) -> None:
        self._result: Any = None
        self._next = -math.inf

    def tick(self, now: float) -> bool:
        if self._result is None and now > self._next:
            goal = self._probe.send_goal(Draw, "draw", **next(self._goals))
            self._result = goal.get_result_async()
        elif self._result is not None and self._result.done():
            result, self._result, self._next = self._result.result().result, None, now + self._REST
            if result.message.startswith("busy"):  # with refusing a malformed goal
                self._next = now
            elif not result.success:
                self.failures.append(f"a drawing failed: {result.message}")
            elif not result.max_error < self._WORST:
                self.failures.append(f"a drawing was {result.max_error * 1e3:.2f} mm off")
            else:
                self.done += 1
        return True
