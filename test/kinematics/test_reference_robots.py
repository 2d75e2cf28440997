"""The known figures of the A1, the pen arm and the quadruped."""

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.sim.simulator import Simulator
from support.arms import real_chain

THIGH = CALF = 0.22
STANDING = (0.0, 0.5284, 1.0567)


@pytest.fixture(scope="module")
def quadruped():
    return lk.load("quadruped")


@pytest.mark.parametrize(
    ("q", "toe"),
    [
        ((0, 0.8, -1.5), (0.1684, -0.1320, -0.2923)),
        ((0, 0.8, -2.697), (0.2290, -0.1320, -0.0753)),
        ((0.5, 0.8, -1.5), (0.1684, 0.0185, -0.2973)),
        ((0, 0.8, -0.916), (0.0627, -0.1320, -0.3380)),
    ],
)
def test_a1_toe(q, toe):
    leg = real_chain("a1")
    assert leg.fk(q)[:3, 3] == pytest.approx(toe, abs=6e-5)
    q = np.clip(q, leg.lower, leg.upper)
    assert leg.ik(leg.fk(q)[:3, 3]).q == pytest.approx(q, abs=1e-9)


def test_a1_leg():
    leg = real_chain("a1")
    assert leg.joint_names == ("FR_hip_joint", "FR_upper_joint", "FR_lower_joint")
    assert leg.method == "leg"
    assert leg.lower == pytest.approx([-0.803, -1.047, -2.697], abs=1e-3)
    assert leg.upper == pytest.approx([0.803, 4.189, -0.916], abs=1e-3)


@pytest.mark.parametrize(
    ("depth", "status"),
    [
        (0.08, "JOINT_LIMIT"),
        (0.09, "OK"),
        (0.358, "OK"),
        (0.36, "JOINT_LIMIT"),
        (0.41, "UNREACHABLE"),
    ],
)
def test_a1_says_why_a_depth_fails(depth, status):
    leg, target = real_chain("a1"), [0.183, -0.13205, -depth]
    result = leg.ik(target)
    assert result.status.name == status
    assert np.all((leg.lower <= result.q) & (result.q <= leg.upper))
    assert result.error == pytest.approx(
        np.linalg.norm(leg.fk(result.q)[:3, 3] - target), abs=1e-12
    )
    assert result.error <= abs(depth - np.clip(depth, 0.0883, 0.3587)) + 1e-9


@pytest.mark.parametrize(("engine", "tolerance"), [("mujoco", 1e-12), ("pybullet", 3e-7)])
@pytest.mark.parametrize("name", ["a1", "quadruped", "pen_arm", "plotter"])
def test_fk_equals_the_engine(name, engine, tolerance):
    robot = lk.load(name, base="fixed")
    chains = [lk.Chain(robot, tip) for tip in robot.tips]
    with Simulator(robot, engine) as simulator:
        for q in np.random.default_rng(0).uniform(
            robot.lower, robot.upper, (100, len(robot.lower))
        ):
            simulator.reset(q)
            for chain in chains:
                theirs = simulator.link_pose(chain.tip)
                assert np.abs(chain.fk(q[chain.indices]) - theirs).max() < tolerance


def test_pen_arm_square():
    arm = real_chain("pen_arm")
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * 0.08 + (0.32, 0.10)
    along = np.linspace(0, 4, 161)
    square = np.column_stack([*(np.interp(along, range(5), c) for c in corners.T), 0 * along])
    path = arm.ik_path(square)
    assert path.ok.sum() == 161
    assert np.abs(arm.fk(path.q)[:, :3, 3] - square).max() < 1e-15
    assert np.degrees(path.q.min(axis=0)) == pytest.approx([-49.0, 74.6], abs=0.05)
    assert np.degrees(path.q.max(axis=0)) == pytest.approx([-9.1, 129.1], abs=0.05)


def test_pen_arm_at_full_stretch_and_off_its_plane():
    arm, angles = real_chain("pen_arm"), np.linspace(-2.9, 2.9, 500)
    rim = 0.55 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    result = arm.ik_batch(rim)
    assert result.ok.all()
    assert result.q == pytest.approx(np.column_stack([angles, 0 * angles]), abs=1e-12)
    assert (arm.ik_batch(rim * (1 + 1e-8)).status == lk.Status.UNREACHABLE).all()
    above = arm.ik([0.3, 0.1, 0.002])
    assert (above.status, above.error) == (lk.Status.UNREACHABLE, pytest.approx(0.002))


@pytest.mark.parametrize(
    ("corner", "front", "side"), [("FL", 1, 1), ("FR", 1, -1), ("RL", -1, 1), ("RR", -1, -1)]
)
def test_quadruped_follows_the_formula(quadruped, corner, front, side):
    leg = lk.Chain(quadruped, f"{corner}_foot")
    q = leg.sample(500)
    roll, pitch, knee = q.T
    h = THIGH * np.cos(pitch) + CALF * np.cos(pitch - knee)
    x = THIGH * np.sin(pitch) + CALF * np.sin(pitch - knee)
    hip = leg.frames(leg.home)[1, :3, 3]
    assert hip[:2] == pytest.approx([0.10 * front, 0.08 * side])
    foot = np.column_stack([x, side * h * np.sin(roll), -h * np.cos(roll)])
    assert np.abs(leg.fk(q)[:, :3, 3] - hip - foot).max() < 1e-14
    determinant = np.abs(THIGH * CALF * h * np.sin(knee))
    assert np.abs(np.linalg.det(leg.jacobian(q)[:, :3])) == pytest.approx(determinant, abs=1e-14)
    assert leg.manipulability(q) == pytest.approx(determinant, abs=1e-14)
    assert leg.ik(hip - (0, 0, 0.38), seed=[0, 0, 0]).q == pytest.approx(STANDING, abs=1e-4)
    assert abs(leg.torques(STANDING, [0, 0, 29.43])) == pytest.approx([0, 0, 3.26], abs=5e-3)


def test_quadruped_round_trips():
    leg = real_chain("quadruped")
    q = np.vstack([leg.sample(100_000), [-0.614179374, -1.55770457, 1.31540981e-05]])
    seeds = q + np.random.default_rng(1).uniform(-0.01, 0.01, q.shape)
    seeds[-1] = q[-1] - (0, 0.005, 0.002)  # nearer the knee bent the wrong way
    result = leg.ik_batch(leg.fk(q)[:, :3, 3], seeds)
    assert result.ok.all()
    assert np.abs(result.q - q).max() < 1e-6
    assert np.median(np.abs(result.q - q).max(axis=1)) < 1e-14


@pytest.mark.parametrize(
    ("depth", "status"),
    [(0.44, "OK"), (0.440001, "UNREACHABLE"), (0.138, "JOINT_LIMIT"), (0, "JOINT_LIMIT")],
)
def test_quadruped_at_the_ends_of_its_reach(depth, status):
    leg = real_chain("quadruped")
    result = leg.ik(leg.frames(leg.home)[1, :3, 3] - (0, 0, depth))
    assert result.status.name == status
    assert np.isfinite([*result.q, result.error]).all()
