"""`Connection.draw`, judged by where the engine has the pen."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

import legkin_ros as lk
from legkin_ros.connection.connection import Connection
from legkin_ros.control.controller import Controller
from legkin_ros.control.local import LocalLoop
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.sim.simulator import Simulator
from support.drawing import SQUARE, bundled, distances, on_paper, own_arm, svg, tracking_pen

TOUCH = 2e-4
TWO_PENS = svg('<path stroke="red" d="M0 0h20"/><path stroke="blue" d="M0 10h20"/>')


def marks(poses):
    pen = np.array(poses)[:, :3, 3]
    return pen[pen[:, 2] < TOUCH, :2]


@pytest.mark.parametrize(("name", "paper"), [("five", "easel"), ("six", "easel"), ("six", "wall")])
def test_the_square_on_any_plane(name, paper, tmp_path):
    robot = lk.load(own_arm(tmp_path, name, paper))
    with lk.connect(robot) as arm, tracking_pen(arm) as poses:
        figures = arm.draw("square").result.figures
    pen, square = on_paper(poses, robot.profile.paper), SQUARE - SQUARE[:4].mean(axis=0)
    ink = pen[(pen[:, 2] < TOUCH) & (np.abs(pen[:, :2]).max(axis=1) < 0.1)]
    assert distances(ink, [square]).max() < 1e-4 and ink[:, 2].min() > -2e-4
    assert KDTree(ink[:, :2]).query(square)[0].max() < 1e-4 and pen[-1, 2] > 0.0049
    assert figures.max_error < 1e-4 and figures.stray_length == figures.missing_length == 0
    assert figures.max_depth == pytest.approx(-ink[:, 2].min(), abs=2e-6)
    # Five joints cannot lean the pen out of the arm's own plane, which is turned most at a corner.
    leaning = np.arcsin(np.sin(np.pi / 6) * np.sin(np.arctan2(0.08, 0.29 - 0.08 * 0.866)))
    if (name, paper) == ("six", "easel"):  # upright, its wrist would have to flip on the way
        assert figures.max_tilt < leaning
    else:
        assert figures.max_tilt == pytest.approx(leaning * (paper == "easel"), abs=0.005)


@pytest.mark.parametrize("emulate", [False, True])
def test_so101_writes_legibly(emulate):
    with lk.connect("so101", emulate=emulate) as arm, tracking_pen(arm) as poses:
        result = arm.draw(text="e", text_height=0.015).result
    assert np.sqrt(np.mean(distances(marks(poses)[::5], result.plan.strokes) ** 2)) < 1.5e-3
    assert result.figures.rms_error < 1.5e-3 and result.figures.max_tilt < np.radians(3)
    assert result.figures.max_depth == pytest.approx(-np.array(poses)[:, 2, 3].min(), abs=2e-5)
    assert result.figures.missing_length < 0.02 * result.plan.length


def test_hobby_servos_in_emulation_show_ink_that_they_cannot_report():
    with lk.connect("plotter", emulate=True, feed_forward=False) as arm:
        figures = arm.draw(text="I", text_height=0.04).result.figures
        assert not arm.has_feedback and figures.max_error == pytest.approx(0.004, abs=0.001)


def test_stopped_and_resumed_it_leaves_the_same_ink():
    """The benchmark stops it twenty times."""
    robot = bundled("plotter")
    request, rng = Request(text="Hb", text_height=0.025), np.random.default_rng(15)
    with lk.connect(robot) as arm, tracking_pen(arm) as unbroken:
        whole = arm.draw(request).result.plan
    places = []
    with lk.connect(robot) as arm, tracking_pen(arm) as broken:
        goal = arm.draw(request, wait=False)
        for stop in rng.permutation(3 * [True, False]):
            while arm.true_pose("pen")[2, 3] < TOUCH:
                arm.sleep(0.05)
            while arm.true_pose("pen")[2, 3] > TOUCH:
                arm.sleep(0.05)
            arm.sleep(rng.uniform(0.1, 0.3))
            arm.stop() if stop else goal.cancel()
            arm.sleep(0.8)
            places.append(goal.result.stopped_at)
            arm.enable()
            goal = arm.draw(replace(request, resume=True), wait=False)
        assert goal.wait().result.stopped_at is None
        with pytest.raises(lk.LegkinError, match="nothing to resume"):
            arm.draw(replace(request, resume=True))
    assert places == sorted(places) and len({place.stroke for place in places}) > 2
    assert KDTree(marks(broken)).query(marks(unbroken))[0].max() < 1e-4
    assert distances(marks(broken)[::3], whole.strokes).max() < 3e-4


def test_a_finished_drawing_is_not_resumed_though_its_end_got_no_ink():
    request = Request(text="I", text_height=0.04, plain=True)
    with lk.connect("plotter", feed_forward=False) as arm:
        result = arm.draw(request).result
        assert result.figures.missing_length > 0.001 and result.stopped_at is None
        with pytest.raises(lk.LegkinError, match="nothing to resume"):
            arm.draw(replace(request, resume=True))


def test_once_it_has_braked_and_lifted_a_cancelled_drawing_sends_nothing_more():
    # A joint that ends a little off its goal is still settling when the brake is over.
    with faulty(bundled("plotter"), lambda q: np.add(q, (0.001, 0, 0))) as arm:
        goal = arm.draw("square", wait=False)
        while arm.true_pose("pen")[2, 3] > TOUCH:
            arm.sleep(0.05)
        arm.sleep(0.5)
        goal.cancel()
        while arm.true_pose("pen")[2, 3] < 0.0049:
            arm.sleep(0.01)
        arm.sleep(0.2)
        assert goal.state == "cancelled" and not any(arm.loop.status.running)


def test_it_waits_for_each_pen_and_keeps_its_joints_meanwhile():
    with lk.connect("plotter") as arm, tracking_pen(arm) as poses:
        goal = arm.draw(Request(svg=TWO_PENS, true_size=True, pause=True))
        assert goal.waiting_for == "#ff0000" and not len(marks(poses))
        assert goal.proceed().wait().waiting_for == "#0000ff"
        red, waited = marks(poses), len(poses)
        arm.sleep(5)
        with pytest.raises(lk.JobError, match="busy"):
            arm.move_joints({"elbow": 1.0})
        assert np.abs(np.array(poses[waited:])[:, :3, 3] - (0.31, 0.095, 0.005)).max() < 2e-5
        result = goal.proceed().wait().result
    assert distances(red, [[(0.31, 0.105), (0.33, 0.105)]]).max() < 1e-4
    assert goal.state == "succeeded" and result.figures.max_error < 1e-4
    assert result.figures.missing_length == result.figures.stray_length == 0


def test_cancelled_while_it_waits_it_resumes_with_that_pen():
    request = Request(svg=TWO_PENS, pause=True, margin=0.08)
    with lk.connect("plotter") as arm:
        goal = arm.draw(request).proceed().wait()
        goal.cancel()
        assert goal.wait().state == "cancelled" and goal.result.stopped_at == (1, 0.0)
        assert arm.draw(replace(request, resume=True)).waiting_for == "#0000ff"


def test_without_a_pause_one_pen_draws_all(caplog):
    with lk.connect("plotter") as arm:
        assert arm.draw(Request(svg=TWO_PENS, true_size=True)).state == "succeeded"
    assert "one pen draws all 2 colours" in caplog.text


def faulty(robot, change):
    """A connection whose servos are sent what `change` makes of each goal."""
    simulator = Simulator(robot)
    write = simulator.write
    simulator.write = lambda command: write(command._replace(position=change(command.position)))
    controller = Controller(robot, simulator, simulator.dynamics)
    controller.enable()
    return Connection(LocalLoop(controller), simulator)


def test_a_pen_that_digs_in_fails_at_once_and_is_lifted(tmp_path):
    with faulty(lk.load(own_arm(tmp_path)), lambda q: np.add(q, (0, 0.01, 0, 0, 0))) as arm:
        goal = arm.draw("square", wait=False)
        with pytest.raises(lk.JobError, match=r"dug 1\.\d mm into the paper"):
            goal.wait()
        assert goal.result.duration < 0.5 and arm.true_pose("pen")[2, 3] > 0.003


def test_a_pen_that_does_not_lift_fails_with_its_stray_ink():
    with faulty(bundled("plotter"), lambda q: q * (1, 1, 0)) as arm:
        goal = arm.draw(text="II", wait=False)
        with pytest.raises(lk.JobError, match="did not lift"):
            goal.wait()
    assert goal.result.stopped_at is None


def test_a_pen_that_does_not_come_down_fails_with_its_missing_ink():
    with faulty(bundled("plotter"), lambda q: np.add(q, (0, 0, 0.001))) as arm:
        goal = arm.draw(text="I", text_height=0.02, wait=False)
        with pytest.raises(lk.JobError, match="off the paper for 100% of the time"):
            goal.wait()
    assert goal.result.figures.missing_length == pytest.approx(0.02)
    assert not len(goal.result.ink.marks)


def test_the_scene_is_kept_clear_of(tmp_path):
    scene = tmp_path / "desk.yaml"
    scene.write_text("version: 1\nobjects: [{name: mug, sphere: 0.03, xyz: [0.26, 0.05, 0.06]}]")
    with lk.connect("so101", scene=scene) as arm:
        with pytest.raises(lk.JobError, match="would hit mug"):
            arm.draw("square")
        assert arm.read().time < 0.1


def test_a_plan_made_at_home_is_begun_from_where_the_arm_is():
    plan = plan_drawing(bundled("plotter"), Request(text="I", true_size=True))
    with lk.connect("plotter") as arm:
        arm.move_joints([0.0, 1.2, 0.0])
        with tracking_pen(arm) as poses:
            arm.draw(plan)
    start = np.array(poses[0])[:2, 3]
    assert distances(marks(poses), [*plan.strokes, [start, start + 1e-9]]).max() < 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": 5}, "must be a string"),
        ({"text": "a", "speed": "fast"}, "metres a second"),
        ({"text": "a", "colour": "red"}, "no option 'colour'"),
        ({"source": Request("square"), "speed": 0.1}, "has its options in it"),
    ],
)
def test_bad_options(options, message):
    with lk.connect("plotter") as arm, pytest.raises(lk.LegkinError, match=message):
        arm.draw(**options)
