import io

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.connection.touch import PLACES, touch_by_hand
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.fit_paper import fit_paper
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.profile.paper import PaperCalibration
from support.cli import legkin
from support.drawing import bundled, own_arm, own_profile, tracking_pen

TURN = Rotation.from_rotvec(np.radians(2) * np.array([0.6, 0.8, 0])).as_matrix()
MIDDLE = np.array([0.25, 0.0, 0.003])


def touches(rng):
    """The nine points of the prompts, on paper that is 2° out of level, with 0.2 mm of noise."""
    flat = 0.17 * np.array(list(PLACES.values()))
    return MIDDLE + flat @ TURN[:, :2].T + rng.normal(0, 2e-4, (9, 3))


def table(path, points):
    np.savetxt(path, points, delimiter=",", header="x,y,z", comments="")
    return path


def test_on_paper_out_of_level_the_depth_stays_within_half_a_millimetre(tmp_path):
    profile = own_arm(tmp_path)
    points = table(tmp_path / "points.csv", touches(np.random.default_rng(0)))
    run = legkin("calibrate", "paper", profile, points)
    assert (run.code, run.err) == (0, "") and "saved in" in run.out
    with lk.connect(profile) as arm, tracking_pen(arm) as poses:
        plan = arm.draw("square", speed=0.2).result.plan
    heights = (np.array(poses)[:, :3, 3] - MIDDLE) @ TURN[:, 2]
    drawing = heights[np.argmax(heights < 5e-4) :][50 : round(plan.duration / 0.002)]
    assert len(drawing) > 1000 and np.abs(drawing).max() < 5e-4


def test_a_lift_joint_follows_paper_that_is_out_of_level(tmp_path):
    profile = own_profile(tmp_path / "arm.yaml")
    points = [(0.22, 0, 0.002), (0.42, 0, -0.001), (0.42, 0.2, -0.001)]
    assert legkin("calibrate", "paper", profile, table(tmp_path / "points.csv", points)).err == ""
    with lk.connect(profile) as arm:
        ink = arm.draw(text="-", speed=0.2).result.ink
    x, _, z = ink.pen[ink.down].T
    assert np.ptp(x) > 0.19 and np.abs(z - np.interp(x, (0.22, 0.42), (0.002, -0.001))).max() < 5e-5


def test_a_new_zero_asks_for_the_paper_to_be_found_again(tmp_path, caplog):
    profile = own_profile(tmp_path / "arm.yaml")
    paper = PaperCalibration(center=(0.3, 0.1), height=0.001, rpy=(0, 0, 0))
    update_calibration(lk.load(profile), {}, paper)
    update_calibration(lk.load(profile), {"elbow": {"lag": 0.05}})
    assert not caplog.text
    update_calibration(lk.load(profile), {"elbow": {"zero": 1.5}})
    assert "`legkin calibrate paper` again" in caplog.text
    assert lk.load(profile).calibration.paper == paper


def test_by_hand_the_torque_is_off_and_the_pen_is_read_where_it_is_put():
    robot, prompts = bundled("plotter"), []
    poses = iter([(-0.8, 2.2, 0.001), (-0.6, 1.6, 0.002), (-0.2, 1.3, 0.003)])
    with lk.connect(robot, enable=False) as connection:
        step, simulator = connection.simulator.step, connection.simulator

        def ask(prompt):
            prompts.append(prompt)
            if "Put the pen" in prompt:
                assert not simulator.physics.kp.any()
                q = np.array(next(poses))
                simulator.step = lambda: (step(), simulator.engine.place(q, robot.base_pose))
            return ""

        touched = touch_by_hand(connection, PenArm(robot), 3, ask)
    assert touched[:, 2, 3] == pytest.approx([0.001, 0.002, 0.003])
    assert "torque off" in prompts[0] and "upper right corner" in prompts[3]


@pytest.mark.parametrize(("name", "typed"), [("five", "z -30\nz 12,0"), ("plotter", "Z-3")])
def test_jogging_finds_paper_that_lies_two_millimetres_higher(name, typed, tmp_path, monkeypatch):
    profile = own_arm(tmp_path) if name == "five" else own_profile(tmp_path / "arm.yaml")
    monkeypatch.setattr("sys.stdin", io.StringIO("down\nz 99\n" + f"{typed}\n\n" * 3))
    run = legkin("calibrate", "paper", profile, "--count", 3, "--json")
    assert run.json["paper"]["height"] == pytest.approx(0.002, abs=5e-5)
    assert run.json["saved"] is None and run.err.count("Type x, y or z") == 2


def test_corners_give_the_size_and_the_turn_of_paper_on_a_wall():
    corners = np.array([(0.4, 0.1, 0.1), (0.4, -0.1, 0.1), (0.4, -0.1, 0.25)])
    pens = np.tile([1.0, 0, 0], (3, 1))
    paper = fit_paper(PenArm(bundled("plotter")).sheet, corners, pens, corners=True).paper
    assert (*paper.center, paper.height, *paper.size) == pytest.approx((0.4, 0, 0.175, 0.2, 0.15))
    axes = Rotation.from_euler("xyz", paper.rpy).as_matrix().T
    np.testing.assert_allclose(axes, [(0, -1, 0), (0, 0, 1), (-1, 0, 0)], atol=1e-5)


@pytest.mark.parametrize(
    ("points", "code", "message"),
    [
        ([(0.3, 0, 0), (0.4, 0, 0)], 2, "from 3 to"),
        ([(300, 0, 0), (400, 0, 0), (400, 100, 0)], 2, "in metres"),
        ([(0.3, 0, 0), (0.35, 0.001, 0), (0.4, 0, 0)], 1, "along one line"),
        ([(0.3, 0, 0), (0.4, 0, 0), (0.4, 0.1, 0.03), (0.3, 0.1, 0)], 1, "off the plane"),
    ],
)
def test_bad_touches_save_nothing(points, code, message, tmp_path):
    profile = own_profile(tmp_path / "arm.yaml")
    run = legkin("calibrate", "paper", profile, table(tmp_path / "points.csv", points))
    assert run.code == code and message in run.err
    assert not (tmp_path / "arm.calibration.yaml").exists()
