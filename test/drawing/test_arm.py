"""Arms of five and six joints, paper in any plane, and lifts that do not lift."""

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.plan import plan_strokes
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.errors import LegkinError
from support.drawing import bundled, own_arm, own_profile


@pytest.mark.parametrize(
    ("lift", "message"),
    [
        ({"joint": "lift", "up": 0.0, "down": 0.007}, "7.0 mm into the paper; swap up and down"),
        ({"joint": "lift", "up": 0.0002, "down": 0.0}, "only 0.2 mm"),
        ({"joint": "elbow", "up": 1.0, "down": 1.5}, "does not lift the pen"),
        ({"joint": "lift", "up": 0.5, "down": 0.0}, "within the limits of lift"),
    ],
)
def test_a_lift_that_does_not_lift_is_refused(lift, message, tmp_path):
    robot = lk.load(own_profile(tmp_path / "arm.yaml", paper={"lift": lift}))
    with pytest.raises(LegkinError, match=message):
        plan_drawing(robot, Request("square"))


def test_a_flat_arm_cannot_lift_by_itself(tmp_path):
    path = own_profile(tmp_path / "arm.yaml", "pen_arm", paper={"lift": {"height": 0.005}})
    with pytest.raises(LegkinError, match="cannot move its pen away"):
        PenArm(lk.load(path))


@pytest.mark.parametrize("name", ["five", "six"])
def test_spare_joints_come_back_after_many_rounds(name, tmp_path):
    robot = lk.load(own_arm(tmp_path, name))
    triangle = [(0.2, -0.07), (0.32, 0.0), (0.2, 0.07)]
    plan = plan_strokes(PenArm(robot), [np.array(15 * triangle + triangle[:1])], robot.home_q)
    first, last = plan.joints(np.array([plan.begin, plan.end]))
    assert np.abs(last - first).max() < 1e-6
    pen = lk.Chain(robot).fk(plan.joints(np.linspace(plan.begin, plan.end, 500)))
    assert np.degrees(np.arccos(-pen[:, 2, 0].max())) < 0.1


def test_paper_with_no_height_hangs_at_the_pen_and_that_is_said(tmp_path, caplog):
    plan_drawing(bundled("plotter"), Request("square"))
    assert not caplog.text
    plan_drawing(lk.load(own_arm(tmp_path, height=None)), Request(text="I", true_size=True))
    assert f"z = {0.32 - 0.12 * np.sin(1.2):.3f} m" in caplog.text


def test_a_plan_starts_from_another_pose_and_draws_the_same():
    robot = bundled("so101")
    plan, start = plan_drawing(robot, Request(text="L")), robot.home_q + 0.2
    moved = plan.adapted(robot, start)
    assert plan.adapted(robot, robot.home_q) is plan
    np.testing.assert_allclose(moved.joints(np.zeros(1))[0], start[:5])
    since = np.linspace(0, plan.duration, 200)
    np.testing.assert_allclose(*(p.joints(p.begin + since) for p in (moved, plan)), atol=1e-9)


def test_a_plan_keeps_to_the_narrower_limits_of_real_servos(tmp_path):
    plan = plan_drawing(bundled("so101"), Request("square"))
    upper = float(plan.route.q[:, 3].max()) - 0.05
    limits = {"joints": {"wrist_flex": {"upper": upper}}}
    narrower = lk.load(own_profile(tmp_path / "arm.yaml", "so101", limits=limits))
    assert plan.adapted(narrower, narrower.home_q).route.q[:, 3].max() <= upper
