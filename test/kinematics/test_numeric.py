"""The numeric solver, on real arms."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.model.transforms import transform
from legkin_ros.sim.quiet import silenced
from support.arms import (
    FIVE_JOINTS,
    PYBULLET_ARMS,
    UR5,
    dh_chain,
    dh_product,
    pose_errors,
    real_chain,
)


def foreign_fk(name, q):
    """PyBullet's FK of the maker's file, or the product of the UR5's DH matrices."""
    if name == "ur5":
        return dh_product(UR5, q)
    with silenced():
        from pybullet_utils.bullet_client import BulletClient

        client = BulletClient()
        body = client.loadURDF(str(PYBULLET_ARMS[name][0]), useFixedBase=True)
    chain = real_chain(name)
    infos = [client.getJointInfo(body, index) for index in range(client.getNumJoints(body))]
    joints = [info[0] for info in infos if info[1].decode() in chain.joint_names]
    tip = next(info[0] for info in infos if info[12].decode() == chain.tip)
    states = []
    for row in q[:, :, None].tolist():
        client.resetJointStatesMultiDof(body, joints, row)
        states.append(client.getLinkState(body, tip, computeForwardKinematics=True)[4:6])
    client.disconnect()
    positions, quaternions = zip(*states, strict=True)
    poses = np.tile(np.eye(4), (len(q), 1, 1))
    poses[:, :3, 3], poses[:, :3, :3] = positions, Rotation.from_quat(quaternions).as_matrix()
    return poses


@pytest.mark.parametrize("name", ["iiwa", "panda", "xarm6", "ur5"])
def test_ten_thousand_poses_by_another_fk(name):
    chain = real_chain(name)
    targets = foreign_fk(name, chain.sample(10_000))
    result = chain.ik_batch(targets)
    distances, angles = pose_errors(foreign_fk(name, result.q), targets)
    assert np.all((chain.lower <= result.q) & (result.q <= chain.upper))
    assert result.ok.mean() >= 0.999
    assert distances[result.ok].max() < 1.5e-6  # PyBullet rounds to single precision
    assert angles[result.ok].max() < 1.1e-5


@pytest.mark.parametrize("name", ["iiwa", "panda"])
@pytest.mark.parametrize("poses", [True, False])
def test_a_redundant_arm_follows_a_circle_smoothly(name, poses):
    chain = real_chain(name)
    start = (chain.lower + chain.upper) / 2 + (0, 0.5, 0, -1.0 * (name == "iiwa"), 0, 0.6, 0)
    angles = np.linspace(0, 2 * np.pi, 300)
    targets = np.tile(chain.fk(start), (300, 1, 1))
    targets[:, :2, 3] += 0.1 * np.column_stack([np.cos(angles) - 1, np.sin(angles)])
    path = chain.ik_path(targets if poses else targets[:, :3, 3], start)
    assert path.ok.sum() == 300
    assert np.array_equal(path.q[0], start)
    assert np.abs(np.diff(path.q, axis=0)).max() < 0.02
    assert np.abs(np.diff(path.q, 2, axis=0)).max() < 1e-3


def test_a_joint_at_its_limit_does_not_swing_round():
    chain = real_chain("xarm6")
    q = chain.sample(300)
    q[:, 0] = chain.upper[0]
    assert np.abs(chain.ik_batch(chain.fk(q), q - 0.005).q - q).max() < 0.2


def test_five_joints_take_the_nearest_pose():
    chain, q = dh_chain(FIVE_JOINTS), np.array([0.4, 0.6, -1.0, 0.9, 0.3])
    assert chain.ik(chain.fk(q)).ok
    target = chain.fk(q) @ transform(rpy=(0.05, 0.02, 0))
    result = chain.ik(target, seed=q)
    assert result.status == lk.Status.UNREACHABLE
    [distance], [angle] = pose_errors(chain.fk([result.q]), target[None])
    assert (result.error, result.angle_error) == pytest.approx((distance, angle), abs=1e-12)

    def residual(joints):
        pose = dh_product(FIVE_JOINTS, [joints])[0]
        turn = Rotation.from_matrix(pose[:3, :3].T @ target[:3, :3]).as_rotvec()
        return [*(pose - target)[:3, 3], *(0.2 * chain.size * turn)]

    assert result.q == pytest.approx(least_squares(residual, q, gtol=1e-14).x, abs=1e-4)
    assert dh_chain(FIVE_JOINTS, tolerance=0.005, angle_tolerance=0.1).ik(target, seed=q).ok


def test_forcing_the_numeric_solver_and_its_tolerances():
    target = dh_chain(UR5).fk([0.3, -1.0, 1.2, 0.4, 0.8, -0.5])
    coarse = dh_chain(UR5, numeric=True, tolerance=0.05, angle_tolerance=0.5)
    assert coarse.method == "numeric"
    assert coarse.ik(target).error <= 1e-6  # a wide tolerance is no reason to stop short
    fine = dh_chain(UR5, numeric=True, tolerance=1e-12, angle_tolerance=1e-12).ik(target)
    assert fine.ok
    assert np.abs(dh_product(UR5, [fine.q]) - target).max() < 2e-12


def test_a_search_finds_the_branches_of_the_closed_form():
    target = dh_chain(UR5).fk([0.3, -1.0, 1.2, 0.4, 0.8, -0.5])
    rows = dh_chain(UR5, numeric=True).ik_all(target)
    assert rows[np.argsort(rows.sum(axis=1))] == pytest.approx(
        np.array(sorted(dh_chain(UR5).ik_all(target), key=sum)), abs=1e-3
    )


def test_a_straight_arm_as_the_seed():
    chain = dh_chain([{"a": 1.0}, {"a": 0.7}], numeric=True)
    assert chain.ik([1.2, 0, 0], seed=[0, 0]).ok


def test_the_reason_for_a_failure():
    chain = real_chain("iiwa")
    assert chain.ik([2.0, 0, 0.36]).status == lk.Status.UNREACHABLE
    assert chain.ik([2.0, 0, 0.36]).error == pytest.approx(2.0 - 0.901, abs=1e-5)
    assert chain.ik([0.1, 0, 0.36]).status == lk.Status.JOINT_LIMIT
    assert chain.ik_all([0.1, 0, 0.36]).shape == (0, 7)


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("height", [0.25, 3.0, -40.0])
def test_a_target_well_past_a_slides_limit_blames_the_limit(height, numeric):
    rows = [{"a": 0.3}, {"a": 0.2}, {"type": "prismatic", "lower": 0, "upper": 0.2}]
    chain = dh_chain(rows, numeric=numeric)
    assert chain.ik([0.3, 0.1, height]).status == lk.Status.JOINT_LIMIT
    assert chain.ik([0.6, 0.1, height]).status == lk.Status.UNREACHABLE
