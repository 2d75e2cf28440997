import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

import legkin_ros as lk
from legkin_ros.drawing.arm import OutOfReachError, PenArm
from legkin_ros.drawing.plan import plan_strokes
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.errors import JobError
from support.drawing import SQUARE, bundled, distances, own_profile, pen_xy


def curve(*pieces):
    """Each piece up to the start of the next, as one cubic: by SciPy instead of the follower."""
    rows = []
    for piece, until in zip(pieces, [*(p.start for p in pieces[1:]), np.inf], strict=True):
        points = piece.trajectory
        times = piece.start + points.times
        kept = times < until + 1e-9
        rows.append((times[kept], points.positions[kept], points.velocities[kept]))
    return CubicHermiteSpline(*map(np.concatenate, zip(*rows, strict=True)))


def motion(plan, step=0.002):
    spline = curve(*plan.pieces())
    times = np.arange(spline.x[0], spline.x[-1], step)
    return times, spline(times)


def rate(values, order, step=0.002):
    return np.diff(values, order, axis=0) / step**order


def planned(robot, *strokes, elbow=None, **options):
    lines = [np.array(stroke, dtype=float) for stroke in strokes]
    return plan_strokes(PenArm(robot, elbow), lines, robot.home_q, **options)


@pytest.mark.parametrize("name", ["pen_arm", "plotter"])
def test_the_reference_square(name):
    plan = plan_drawing(bundled(name), Request("square"))
    np.testing.assert_allclose(plan.strokes, [SQUARE], atol=1e-12)
    assert 8.0 < plan.duration <= 8.5
    shoulder, elbow = np.degrees(plan.joints(np.linspace(plan.begin, plan.end, 3000))).T[:2]
    assert (shoulder.min(), shoulder.max()) == pytest.approx((-49.0, -9.1), abs=0.06)
    assert (elbow.min(), elbow.max()) == pytest.approx((74.6, 129.1), abs=0.06)


def test_speed_is_kept_through_a_curve_and_given_up_for_a_corner():
    speeds = {}
    for shape in ("circle", "square"):
        plan = plan_drawing(bundled("pen_arm"), Request(shape))
        times, q = motion(plan)
        inside = (times > plan.begin + 0.15) & (times < plan.end - 0.15)
        speeds[shape] = np.linalg.norm(rate(pen_xy(q[inside]), 1), axis=1)
    np.testing.assert_allclose(speeds["circle"], 0.08, rtol=0.003)
    assert speeds["square"].min() < 0.01
    assert np.median(speeds["square"]) == pytest.approx(0.08, rel=0.001)


@pytest.mark.parametrize("seed", range(8))
def test_limits_hold_and_the_pen_stays_on_the_line(seed, tmp_path):
    rng = np.random.default_rng(seed)
    joint_speed, joint_acceleration = [(10, 20), (0.2, 2)][seed % 2]
    path = own_profile(
        tmp_path / "arm.yaml",
        xacro_args={"joint_speed": joint_speed},
        paper={"joint_acceleration": joint_acceleration},
    )
    strokes = []
    for turning in (0.05, 0.5, 3.0):
        headings = np.cumsum(rng.normal(0, turning, 60))
        steps = 10 ** rng.uniform(-5, -2.2, (60, 1)) * np.c_[np.cos(headings), np.sin(headings)]
        strokes.append(np.cumsum(steps, axis=0) + rng.uniform((0.3, 0.05), (0.35, 0.15)))
    plan = planned(lk.load(path), *strokes, speed=0.12)
    times, q = motion(plan)
    pen, inked = pen_xy(q), plan.inked(times)

    assert np.linalg.norm(rate(pen, 1), axis=1)[inked[1:]].max() <= 0.12 * 1.005
    assert np.linalg.norm(rate(pen, 2), axis=1).max() <= 1.6
    assert np.abs(rate(q[:, :2], 1)).max() <= joint_speed * (1 + 1e-6)
    assert np.abs(rate(q[:, :2], 2)).max() <= joint_acceleration
    assert distances(pen[inked], strokes).max() < 3e-5
    assert np.abs(q[inked, 2]).max() < 1e-5
    away = distances(pen[::5], strokes) > 1e-4
    assert away.any() and q[::5][away, 2].min() > 0.0049


def test_a_line_to_full_stretch_stays_within_the_joint_limits():
    stroke = [(0.5, 0.0), (0.55, 0.0), (0.5, 0.02)]
    plan = planned(bundled("pen_arm"), stroke)
    times, q = motion(plan)
    assert np.abs(rate(q, 2)).max() <= 20 and q[:, 1].min() >= 0
    assert distances(pen_xy(q[plan.inked(times)]), [stroke]).max() < 3e-5


@pytest.mark.parametrize(("elbow", "sign"), [(None, 1), ("positive", 1), ("negative", -1)])
def test_all_of_a_drawing_is_on_one_elbow(elbow, sign):
    far_apart = [(0.1, 0.5), (0.1, 0.45)], [(0.1, -0.5), (0.1, -0.45)], [(0.2, 0.2), (0.3, 0.2)]
    plan = planned(bundled("plotter"), *far_apart, elbow=elbow)
    times, q = motion(plan)
    assert np.all(sign * q[times >= plan.begin, 1] > 0)
    assert distances(pen_xy(q[plan.inked(times)]), far_apart).max() < 3e-5


def test_the_first_point_out_of_reach_is_named():
    with pytest.raises(OutOfReachError, match=r"\(0\.5510, 0\.0000\) is out of reach"):
        planned(bundled("plotter"), SQUARE, [(0.401, 0), (0.601, 0)], [(0.9, 0.9), (1, 1)])


def test_a_line_across_the_hole_in_the_reach_is_refused_though_its_ends_are_not():
    with pytest.raises(OutOfReachError) as refusal:
        planned(bundled("plotter"), [(0.0, 0.3), (0.0, -0.3)])
    assert 0.05 < refusal.value.point[1] < 0.07


def test_a_refusal_says_when_the_other_elbow_would_do():
    stroke = [(-0.2, -0.3), (-0.3, -0.2)]
    with pytest.raises(JobError, match="elbow positive; try the other"):
        planned(bundled("plotter"), stroke)
    assert planned(bundled("plotter"), stroke, elbow="negative").length == pytest.approx(0.02**0.5)


def test_a_shoulder_cannot_jump_across_its_limits():
    with pytest.raises(OutOfReachError):
        planned(bundled("plotter"), [(-0.4, -0.3), (-0.4, 0.3)])


def test_travel_without_a_lift_is_ink_and_warns(caplog):
    plan = planned(bundled("pen_arm"), [(0.3, 0), (0.3, 0.1)], [(0.35, 0.1), (0.35, 0)])
    assert "travel between the 2 strokes leaves ink" in caplog.text
    assert plan.length == pytest.approx(0.25)


def test_a_dot_is_drawn():
    plan = planned(bundled("plotter"), [(0.3, 0.1), (0.3, 0.1)])
    (q,) = plan.joints(np.array([(plan.begin + plan.end) / 2]))
    assert (*pen_xy(q), q[2]) == pytest.approx((0.3, 0.1, 0.0))


@pytest.mark.parametrize("after", [0.05, 1.0, 2.05])
def test_braking_stays_on_the_line_and_then_lifts(after):
    plan = plan_drawing(bundled("plotter"), Request("square"))
    piece = plan.brake(plan.begin + after)
    braking = curve(*(p for p in plan.pieces() if p.start < piece.start), piece)
    q = braking(np.arange(piece.start - 0.1, braking.x[-1], 0.002))
    assert np.linalg.norm(rate(pen_xy(q), 2), axis=1).max() <= 1.6 * 1.5
    assert distances(pen_xy(q), [SQUARE]).max() < 3e-5
    assert np.ptp(pen_xy(q[q[:, 2] > 1e-4]), axis=0).max() < 1e-5
    assert piece.trajectory.positions[-1, 2] == pytest.approx(0.005)
    assert not piece.trajectory.velocities[-1].any() and piece.trajectory.duration < 0.35


@pytest.mark.parametrize("plain", [False, True])
def test_every_piece_ends_at_rest_on_the_line_with_the_pen_up(plain):
    plan = plan_drawing(bundled("plotter"), Request("circle", plain=plain))
    drawing = [piece for piece in plan.pieces() if plan.begin < piece.start]
    assert len(drawing) > 4
    for piece in drawing:
        before, last = piece.trajectory.positions[-2:]
        assert np.abs(last - before).max() < 5e-5 and last[2] == pytest.approx(0.005)
        assert np.linalg.norm(pen_xy(last) - (0.32, 0.10)) == pytest.approx(0.07, abs=3e-5)


def test_an_arm_of_three_hinges_draws_at_the_height_of_its_paper(tmp_path):
    (tmp_path / "arm.yaml").write_text(
        "version: 1\nhome: {joint2: 0.6, joint3: -1.2}\n"
        "dh: {degrees: true, rows: [{d: 0.1, alpha: 90}, {a: 0.25}, {a: 0.25}]}\n"
        "paper: {center: [0.3, 0], size: [0.1, 0.1], height: 0.02}"
    )
    robot = lk.load(tmp_path / "arm.yaml")
    plan = plan_drawing(robot, Request("circle"))
    pen = lk.Chain(robot).fk(plan.joints(np.linspace(plan.begin, plan.end, 99)))[:, :3, 3]
    assert np.abs(np.linalg.norm(pen - (0.3, 0, 0.02), axis=1) - 0.05).max() < 2e-5
    assert plan.arm.elbow == "negative"
