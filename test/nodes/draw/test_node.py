"""The draw action over DDS. The test steps the simulator, so all times are simulated ones."""

import math
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.action import Draw
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.conversions import seconds
from legkin_ros.srv import Step
from support.drawing import SQUARE, bundled, distances, pen_xy, svg
from support.ros import simulated

UP = 0.005
LINE = '<svg width="30mm" viewBox="0 0 30 1"><path d="M0 0h30"/><text>Hi</text></svg>'


class Plotter:
    def __init__(self, system):
        self.system, self.probe = system, system.probe
        self.joints = self.probe.listen(JointState, "joint_states")
        self.states = self.probe.listen(ControllerState, "controller_state")
        self.markers = self.probe.listen(MarkerArray, "markers")
        self.probe.until(lambda: self.probe.call(Step, "step", duration=0.01) and self.joints)

    def step(self, duration):
        """In short steps, as the queues of the topics are short."""
        for _ in range(round(duration / 0.1)):
            now = self.probe.call(Step, "step", duration=0.1).stamp
            self.probe.until(lambda now=now: self.joints[-1].header.stamp == now)

    def forget(self):
        self.step(0.1)
        while len(self.joints) > 1:
            self.joints.popleft()

    def step_until(self, condition):
        for _ in range(1000):
            if condition():
                return
            self.step(0.1)
        raise AssertionError("it never happened")

    def send(self, **goal):
        self.progress, self.waiting_for = [], ""
        self.goal = self.probe.send_goal(Draw, "draw", self.hear, **goal)
        self.done = self.goal.get_result_async()

    def hear(self, message):
        self.progress.append(message.feedback.progress)
        self.waiting_for = message.feedback.waiting_for

    def begin(self, **goal):
        """Returns once the pen has been drawing for half a second."""
        self.send(**goal)
        self.probe.until(lambda: self.progress)
        self.step_until(lambda: self.joints[-1].position[2] < 1e-4)
        self.step(0.5)

    def finish(self):
        self.step_until(self.done.done)
        return self.done.result().status, self.done.result().result

    def refusal(self, **goal):
        handle = self.probe.send_goal(Draw, "draw", **goal)
        answer = self.probe.result(handle.get_result_async())
        assert answer.status == GoalStatus.STATUS_ABORTED and not answer.result.success
        return answer.result.message

    @property
    def readings(self):
        """By their stamps: a paused simulator repeats its last."""
        return {seconds(message.header.stamp): message.position for message in self.joints}

    @property
    def q(self):
        return np.array(list(self.readings.values()))

    @property
    def times(self):
        return np.array(list(self.readings))

    def shown(self, name):
        """The markers of a namespace that RViz would have by now."""
        last = {m.id: m for array in self.markers for m in array.markers if m.ns == name}
        return [marker for marker in last.values() if marker.action == Marker.ADD]

    def points(self, name):
        return np.array([(p.x, p.y) for marker in self.shown(name) for p in marker.points])

    def assert_stopped_on_the_square(self):
        self.step(0.5)
        q = self.q
        pen = pen_xy(q)
        since_touch = np.argmax(q[:, 2] < 1e-4)
        assert distances(pen[since_touch:], [SQUARE]).max() < 2e-4
        assert q[-1, 2] == pytest.approx(UP, abs=1e-5) and np.ptp(pen[-20:], axis=0).max() < 1e-5
        assert np.linalg.norm(pen[-1] - SQUARE[0]) > 0.02 and not any(self.states[-1].running)


@pytest.fixture(scope="module")
def started():
    with simulated("plotter", only=["sim", "draw"], paused=True, namespace="desk") as system:
        yield Plotter(system)
        assert "Traceback" not in system.log


@pytest.fixture
def plotter(started):
    started.probe.call(Trigger, "reset")
    started.probe.call(SetBool, "enable", data=True)
    started.forget()
    return started


def test_the_square_by_the_stamps_of_joint_states(plotter):
    sent = plotter.probe.listen(JointTrajectory, "joint_trajectory")
    plotter.send(shape="square")
    plotter.probe.until(lambda: plotter.progress)
    status, result = plotter.finish()
    assert (status, result.success, result.message) == (GoalStatus.STATUS_SUCCEEDED, True, "")
    assert 8 < result.duration <= 8.5 and 0 < result.rms_error < result.max_error <= 2e-4
    assert result.max_depth < 1e-5 and result.stray_length == result.missing_length == 0

    plan = plan_drawing(bundled("plotter"), Request("square"))
    times = plotter.times - min(filter(None, (seconds(piece.header.stamp) for piece in sent)))
    down = plan.inked(times)
    pen = pen_xy(plotter.q)[down]
    assert np.linalg.norm(pen - plan.goals(times[down])[:, :2], axis=1).max() <= 2e-4
    assert len(pen) > 800 and distances(SQUARE, [pen]).max() <= 2e-4

    plotter.probe.until(lambda: plotter.progress[-1] == 1.0)
    assert plotter.progress == sorted(plotter.progress) and len(set(plotter.progress)) > 2
    plotter.probe.until(lambda: plotter.shown("paper") and len(plotter.points("ink")) > 400)
    (paper,) = plotter.shown("paper")
    assert (paper.pose.position.x, paper.header.frame_id) == (0.32, "base")
    assert np.ptp(plotter.points("paper"), axis=0) == pytest.approx([0.212, 0.212])  # its margin
    np.testing.assert_allclose(plotter.points("plan")[::2], SQUARE[:4])
    assert distances(plotter.points("ink"), [SQUARE]).max() <= 2e-4


def test_an_svg_is_begun_from_a_moving_arm_and_its_warnings_come_back(plotter):
    point = JointTrajectoryPoint(positions=[0.5], time_from_start=Duration(sec=5))
    plotter.probe.publish(
        "joint_trajectory", JointTrajectory(joint_names=["elbow"], points=[point])
    )
    plotter.step_until(lambda: plotter.joints[-1].position[1] < 1.7)
    plotter.send(svg=LINE, true_size=True)
    plotter.probe.until(lambda: plotter.states[-1].tags[0].startswith("draw"))
    _, result = plotter.finish()
    assert result.success and "<text> 'Hi'" in result.message
    q = plotter.q
    assert distances(pen_xy(q[q[:, 2] < 0.004]), [[(0.305, 0.1), (0.335, 0.1)]]).max() < 2e-4
    assert np.abs(np.diff(q[:, :2], axis=0).T / np.diff(plotter.times)).max() < 1.0
    plotter.probe.until(lambda: len(plotter.points("plan")) == 2 and len(plotter.shown("ink")) == 1)


def test_it_waits_for_each_pen_until_the_service_is_called(plotter):
    assert not plotter.probe.call(Trigger, "pen_changed").success
    document = svg('<path stroke="red" d="M45 50h10"/><path stroke="blue" d="M45 45h10"/>')
    plotter.send(svg=document, true_size=True, page=True, rotation=math.pi / 2, pause=True)
    plotter.probe.until(lambda: plotter.progress)
    for pen in ("#ff0000", "#0000ff"):
        plotter.step_until(lambda pen=pen: plotter.waiting_for == pen)
        plotter.step(1.0)
        assert np.ptp(plotter.q[-80:], axis=0).max() < 1e-5 and plotter.q[-1, 2] > UP - 1e-5
        assert plotter.probe.call(Trigger, "pen_changed").message == f"drawing {pen}"
    _, result = plotter.finish()
    assert result.success and result.max_error <= 2e-4 and result.missing_length == 0
    lines = [[(x, 0.095), (x, 0.105)] for x in (0.32, 0.315)]
    assert distances(pen_xy(plotter.q[plotter.q[:, 2] < 0.004]), lines).max() < 2e-4


def test_cancelling_brakes_on_the_line_and_lifts_the_pen(plotter):
    plotter.begin(shape="square")
    assert "busy" in plotter.refusal(shape="circle")
    pieces = plotter.probe.listen(JointTrajectory, "joint_trajectory")
    plotter.probe.result(plotter.goal.cancel_goal_async())
    plotter.probe.until(lambda: pieces and len(pieces[-1].points) < 50, "the short, last piece")
    status, result = plotter.finish()
    assert (status, result.success) == (GoalStatus.STATUS_CANCELED, False)
    assert result.stopped_at.startswith("stroke 1 of 1, at (0.")
    assert 0.3 < result.duration < 8 and 0 < result.max_error <= 2e-4
    plotter.assert_stopped_on_the_square()


@pytest.mark.parametrize(
    ("service", "message"),
    [("stop", "stopped: on request"), ("home", "replaced by homing")],
)
def test_it_aborts_and_says_why(plotter, service, message):
    plotter.begin(shape="square")
    plotter.probe.call(Trigger, service)
    answer = plotter.probe.result(plotter.done)
    assert answer.status == GoalStatus.STATUS_ABORTED and message in answer.result.message
    plotter.probe.call(SetBool, "enable", data=True)
    plotter.step(2.5)
    assert not any(plotter.states[-1].running) and np.ptp(plotter.q[-30:], axis=0).max() < 1e-5


def test_a_disabled_robot_is_refused(plotter):
    plotter.probe.call(Trigger, "stop")
    assert "disabled" in plotter.refusal(shape="square")


def test_no_malformed_goal_moves_anything_or_ends_the_node(plotter):
    plotter.probe.publish("joint_states", JointState(name=["elbow"], position=[math.nan, 1.0]))
    for goal, message in [
        ({}, "exactly one"),
        ({"shape": "square", "text": "a"}, "exactly one"),
        ({"shape": "x" * 100_000}, "no shape"),
        ({"shape": "square", "speed": math.nan}, "metres a second"),
        ({"shape": "square", "speed": -math.inf}, "metres a second"),
        ({"shape": "square", "elbow": "up"}, "no elbow 'up'"),
        ({"text": "a", "font": "../futural"}, "no font"),
        ({"text": " \n"}, "blank"),
        ({"text": "a" * 10_001}, "limit"),
        ({"svg": "logo.svg"}, "not the name of a file"),
        ({"svg": "<svg><path"}, "line 1"),
        ({"svg": '<svg><path d="M0 0L%s"/></svg>'}, "broken"),
        ({"svg": '<svg><path d="M0 0H9999"/></svg>', "true_size": True}, "out of reach"),
    ]:
        assert message in plotter.refusal(**goal)
    assert not any(plotter.states[-1].running)


def test_a_node_that_stalls_gives_up_instead_of_catching_up(plotter):
    plotter.begin(shape="square", speed=0.02)
    process = plotter.system.processes.running["draw"]
    process.send_signal(signal.SIGSTOP)
    try:
        plotter.probe.call(Step, "step", duration=17.0)
        plotter.step(0.2)
    finally:
        process.send_signal(signal.SIGCONT)
    status, result = plotter.finish()
    assert status == GoalStatus.STATUS_ABORTED and "behind" in result.message
    plotter.assert_stopped_on_the_square()


def test_the_arm_comes_to_rest_if_the_node_is_killed_and_is_resumed_after(plotter):
    state = Path(os.environ["XDG_STATE_HOME"], "legkin/drawings")
    shutil.rmtree(state, ignore_errors=True)
    plotter.begin(shape="square", speed=0.02)
    plotter.step_until(
        lambda: any(
            yaml.safe_load(path.read_text())["along"] > 0.003 for path in state.glob("*.yaml")
        )
    )
    plotter.system.processes.kill("draw")
    plotter.probe.call(Step, "step", duration=16.0)
    plotter.step(1.5)
    plotter.assert_stopped_on_the_square()

    plotter.system.processes.start("draw")
    plotter.system.wait_for_log("draw]: ready", 2)
    plotter.probe.find("draw")
    plotter.forget()
    plotter.begin(shape="square", resume=True)
    touched = pen_xy(plotter.q[np.argmax(plotter.q[:, 2] < 1e-4)])
    assert SQUARE[0, 0] + 0.002 < touched[0] < SQUARE[1, 0] and abs(touched[1] - 0.02) < 2e-4
    process = plotter.system.processes.running.pop("draw")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    plotter.step(1.5)
    plotter.assert_stopped_on_the_square()
