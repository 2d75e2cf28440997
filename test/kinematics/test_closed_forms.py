"""Every family on random arms in random frames, and at its singularities."""

import numpy as np
import pytest

import legkin_ros as lk
from support.arms import SHAPES, UR5, WRIST_ARM, dh_chain, random_arm, targets_of, turn_distance


def misses(chain, rows, target):
    """How far each row is from the target, by the model's FK rather than the kernels'."""
    poses = np.array([chain.robot.link_poses(q)[chain.tip] for q in rows])
    return np.abs(poses - target if target.ndim == 2 else poses[:, :3, 3] - target)


@pytest.mark.parametrize("shape", SHAPES)
def test_all_branches_hold_the_pose_and_close(shape):
    for seed in range(10):
        chain = lk.Chain(random_arm(shape, np.random.default_rng(seed)))
        assert chain.method == SHAPES[shape]
        for q in chain.sample(3, seed):
            target = targets_of(chain, q)
            rows = chain.ik_all(target)
            assert turn_distance(rows, q) < 1e-7
            assert misses(chain, rows, target).max() < 1e-9
            assert chain.ik(target).q == pytest.approx(rows[0], abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_no_branch_is_missed_and_the_nearest_is_taken(shape):
    robot = random_arm(shape, np.random.default_rng(1), limit=4.0)
    chain, numeric = lk.Chain(robot), lk.Chain(robot, numeric=True)
    q, starts = chain.sample(2000), chain.sample(2000, 1)
    targets = targets_of(chain, q)
    result = chain.ik_batch(targets, starts)
    assert result.ok.all()
    assert np.abs(result.q).max() <= 4.0
    assert np.all(abs(result.q - starts).max(axis=1) <= abs(q - starts).max(axis=1) + 1e-7)
    rows = chain.ik_all(targets[0])
    assert max(turn_distance(rows, found) for found in numeric.ik_all(targets[0])) < 2e-3


@pytest.mark.parametrize("flaw", [6e-6, 2e-4])
@pytest.mark.parametrize("shape", SHAPES)
def test_nearly_ideal_axes_are_polished(shape, flaw):
    chain = lk.Chain(random_arm(shape, np.random.default_rng(2), flaw))
    assert chain.method == SHAPES[shape]
    q = chain.sample(300)
    targets = targets_of(chain, q)
    assert np.abs(targets_of(chain, chain.ik_batch(targets).q) - targets).max() < 1e-9
    assert np.abs(chain.ik_batch(targets, q + 1e-3).q - q).max() < 3e-3
    assert turn_distance(chain.ik_all(targets[0]), q[0]) < 1e-7


@pytest.mark.parametrize("shape", ["ss", "spp", "ssS", "ssps", "ssssss", "ssssmcs"])
def test_other_chains_fall_to_the_numeric_solver(shape):
    chain = lk.Chain(random_arm(shape, np.random.default_rng(3)))
    assert chain.method == "numeric"
    targets = targets_of(chain, chain.sample(200))
    result = chain.ik_batch(targets)
    assert result.ok.all()
    assert np.abs(targets_of(chain, result.q) - targets).max() < 1e-5


def test_a_spherical_wrist_gives_eight_rows():
    chain = dh_chain(WRIST_ARM)
    assert chain.method == "spherical_wrist"
    assert {len(chain.ik_all(pose)) for pose in chain.fk(chain.sample(50))} == {8}


def test_a_straight_wrist_shares_its_turn_about_the_seed():
    chain = dh_chain(WRIST_ARM)
    target = chain.fk([0.3, 0.5, 0.7, 0.4, 0.0, 0.6])  # only the sum of joints 4 and 6 is fixed
    result = chain.ik(target, seed=[0.3, 0.5, 0.7, 1.0, 0.1, -0.4])
    assert result.q == pytest.approx([0.3, 0.5, 0.7, 1.2, 0.0, -0.2], abs=1e-6)


def test_a_limit_that_cuts_a_straight_wrists_solutions_in_two():
    chain = dh_chain([row | {"lower": -170, "upper": 170} for row in WRIST_ARM])
    q = chain.sample(300)
    q[:, 2], q[:, 4], q[:, 5] = 1.0, 0.0, 2.7
    seeds = np.clip(q + np.outer(np.linspace(0.5, 1, 300), [0, 0, 0, -1, 0, 0]), -2.9, 2.9)
    moves = np.linalg.norm(chain.ik_batch(chain.fk(q), seeds).q - seeds, axis=1)
    assert np.all(moves <= np.linalg.norm(q - seeds, axis=1) + 1e-6)


def test_a_target_on_the_first_axis_leaves_that_joint_at_its_seed():
    chain = dh_chain([{"d": 0.5, "alpha": 90}, {"a": 1.0}, {"a": 0.8}])
    result = chain.ik([0, 0, 1.7], seed=[1.234, 1, 1])
    assert result.ok
    assert result.q[0] == pytest.approx(1.234, abs=1e-9)


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-7])
@pytest.mark.parametrize(
    "rows", [UR5, WRIST_ARM, WRIST_ARM[:2] + WRIST_ARM[1:2]], ids=["ur5", "wrist", "elbow"]
)
def test_singular_poses_solve_near_the_seed(rows, noise):
    chain, rng = dh_chain(rows), np.random.default_rng(4)
    q = chain.sample(100)
    square = np.round(q / (np.pi / 2)) * (np.pi / 2) + noise * rng.normal(size=q.shape)
    q = np.where(rng.random(q.shape) < 0.6, square, q)
    result = chain.ik_batch(targets_of(chain, q), q + rng.uniform(-0.01, 0.01, q.shape))
    assert result.ok.all()
    assert np.abs(result.q - q).max() < 0.05


def test_the_nearest_turn_within_the_limits():
    endless = dh_chain([{"a": 1.0}, {"a": 0.7}])
    target = targets_of(endless, [0.5, 1.0])
    assert endless.ik(target, seed=[19.0, -5.0]).q == pytest.approx(
        [0.5 + 6 * np.pi, 1 - 2 * np.pi]
    )
    wide = dh_chain([{"a": 1.0, "lower": 90, "upper": 800}, {"a": 0.7, "lower": 0, "upper": 170}])
    assert wide.ik(target, seed=[0, 1]).q == pytest.approx([0.5 + 2 * np.pi, 1.0])
    assert wide.ik_all(target, seed=[30, 1]) == pytest.approx(np.array([[0.5 + 4 * np.pi, 1.0]]))


def test_a_very_short_link_keeps_its_closed_form():
    chain = dh_chain([{"d": 1.0, "alpha": 90}, {"a": 0.003}, {"a": 2.0}])
    q = [0.3, 0.5, 1.0]
    assert chain.method == "leg"
    assert turn_distance(chain.ik_all(targets_of(chain, q)), q) < 1e-9


@pytest.mark.parametrize("half_turn", [180, 179.9998, 179.91])  # π as 3.14159 and as 3.14
def test_a_planar_arm_with_a_rounded_half_turn(half_turn):
    chain = dh_chain([{"a": 0.4, "alpha": half_turn}, {"a": 0.3}, {"a": 0.2}])
    q = chain.sample(300)
    assert chain.ik_batch(targets_of(chain, q)).ok.all()
    assert np.abs(chain.ik_batch(targets_of(chain, q), q).q - q).max() < 1e-6


@pytest.mark.parametrize("shape", ["sp", "ssp", "sspsmc", "ssppsm"])
def test_a_nearly_ideal_arm_takes_the_nearest_branch(shape):
    rng, farther = np.random.default_rng(5), 0
    for _ in range(5):
        chain = lk.Chain(random_arm(shape, rng, flaw=2e-4, limit=np.pi))
        q = chain.sample(400)
        seeds = np.clip(q + rng.uniform(-0.3, 0.3, q.shape), -np.pi, np.pi)
        result = chain.ik_batch(targets_of(chain, q), seeds)
        assert result.ok.all()
        worse = abs(result.q - seeds).max(1) > abs(q - seeds).max(1) + 2e-3
        # Beside a singularity, the flaw gives the arm solutions that the ideal one has not.
        assert chain.near_singular(q[worse]).all()
        farther += worse.sum()
    assert farther <= (10 if len(shape) == 6 else 0)
