"""Chain's forward side, its batches, and what it makes of bad input."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.model.parts import Mimic
from support.arms import dh_chain, random_arm, real_chain, robot_of, targets_of


def linkage():
    """Joints of both kinds, of which the third and the fifth mimic the first."""
    joints = list(random_arm("sSssS", np.random.default_rng(0), limit=2.0).joints.values())
    joints[2] = replace(joints[2], mimic=Mimic("j0", -0.5, 0.2))
    joints[4] = replace(joints[4], mimic=Mimic("j0", 0.1, 0.0))
    return lk.Chain(robot_of(joints))


@pytest.fixture(params=["quadruped", "plotter", "panda", "linkage"])
def chain(request):
    return linkage() if request.param == "linkage" else real_chain(request.param)


def test_frames_and_fk_agree_with_the_model(chain):
    q = chain.sample(5)
    frames = chain.frames(q)
    assert np.abs(frames[:, -1] - chain.fk(q)).max() < 1e-14
    whole = chain.robot.home_q.copy()
    whole[chain.indices] = q[0]
    poses = chain.robot.link_poses(whole)
    assert np.abs(frames[0] - [poses[link] for link in chain.link_names]).max() < 1e-14
    assert np.array_equal(chain.frames(q[0]), frames[0])
    assert np.array_equal(chain.fk(q[0]), chain.fk(q)[0])


def test_jacobian_equals_central_differences(chain):
    for q in chain.sample(10):
        steps = 1e-6 * np.eye(len(q))
        ahead, behind = chain.fk(q + steps), chain.fk(q - steps)
        turns = Rotation.from_matrix(ahead[:, :3, :3] @ behind[:, :3, :3].transpose(0, 2, 1))
        differences = np.hstack([(ahead - behind)[:, :3, 3], turns.as_rotvec()]).T / 2e-6
        assert np.abs(chain.jacobian(q) - differences).max() < 1e-8


def test_single_batch_and_path_give_the_same_answers(chain):
    targets = targets_of(chain, chain.sample(5000))
    batch = chain.ik_batch(targets)
    assert batch.ok.all()
    for index in (0, 2500, 4999):
        single = chain.ik(targets[index])
        assert np.array_equal(single.q, batch.q[index])
        assert single.error == batch.error[index]
    path = chain.ik_path(targets[:2])
    assert np.array_equal(path.q[1], chain.ik(targets[1], seed=batch.q[0]).q)


def test_a_path_ends_at_its_first_failure():
    path = real_chain("pen_arm").ik_path([[0.3, 0, 0], [0.6, 0, 0], [0.3, 0, 0]])
    assert path.status.tolist() == [lk.Status.OK, lk.Status.UNREACHABLE]
    assert path.q.shape == (2, 2)


def test_threads_share_a_chain():
    chain = real_chain("iiwa")
    targets = chain.fk(chain.sample(2000))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda target: chain.ik(target).q, targets))
    assert np.array_equal(answers, chain.ik_batch(targets).q)


def test_a_used_chain_can_be_sent_to_a_worker_process():
    chain, target = (
        lk.Chain(real_chain("a1").robot, "FR_toe", "FR_hip", tolerance=0.1),
        [0, 0, -0.3],
    )
    answer, copy = chain.ik(target), pickle.loads(pickle.dumps(chain))
    assert answer.ok and answer.error == pytest.approx(0.08505)
    assert copy.ik(target).ok and np.array_equal(copy.ik(target).q, answer.q)


def test_another_base():
    robot = real_chain("a1").robot
    shank = lk.Chain(robot, "FR_toe", base="FR_hip")
    assert (shank.method, len(shank.joint_names)) == ("two_parallel", 2)
    assert shank.fk([0, -np.pi / 2])[:3, 3] == pytest.approx([0.2, -0.08505, -0.2])


def test_a_chain_without_joints():
    chain = lk.Chain(real_chain("a1").robot, "trunk")
    assert np.array_equal(chain.fk([]), np.eye(4))
    assert chain.ik_all([0, 0, 0]).shape == (1, 0)
    assert chain.ik([0, 0, 1]).status == lk.Status.UNREACHABLE
    assert chain.manipulability([]) == 0


def test_torques_of_a_planar_arm():
    arm, q = dh_chain([{"a": 1.0}, {"a": 0.7}]), [0, np.pi / 2]
    assert arm.torques(q, [2, 3, 9]) == pytest.approx([3 - 1.4, -1.4])
    assert arm.torques([q, q], [0, 0, 0, 0, 0, 5]) == pytest.approx(np.full((2, 2), 5))


def test_singularities_are_flagged_and_damped():
    arm = dh_chain([{"a": 1.0}, {"a": 0.7}])
    assert arm.manipulability([0.3, 0.9]) == pytest.approx(0.7 * np.sin(0.9))
    assert arm.near_singular([0.3, 0.9]) is False
    assert arm.near_singular([[0.3, 0.01], [0.3, 0.9], [0, np.pi]]).tolist() == [True, False, True]
    elbows = np.concatenate([[0], np.geomspace(1e-9, 1, 200)])
    speeds = arm.joint_speeds(np.column_stack([0 * elbows, elbows]), [0.1, 0, 0])
    assert np.abs(speeds).max() < 3
    ur5 = real_chain("ur5")
    assert ur5.near_singular([0.3, -1, 1.5, 0.4, 0.0, 0])
    assert not ur5.near_singular([0.3, -1, 1.5, 0.4, 1.2, 0])


@pytest.mark.parametrize(
    ("name", "q", "velocity"),
    [
        ("a1", [0, 0.8, -1.5], [0.1, -0.2, 0.3]),
        ("plotter", [0, 1.5, 0], [0.1, -0.2, 0.01]),
        ("panda", [0, -0.3, 0, -2, 0, 1.8, 0.8], [0.1, -0.2, 0.3, 0.5, 0.1, -0.4]),
    ],
)
def test_joint_speeds_are_exact_away_from_singularities(name, q, velocity):
    chain = real_chain(name)
    least = np.linalg.pinv(chain.jacobian(q)[: len(velocity)]) @ velocity
    assert chain.joint_speeds(q, velocity) == pytest.approx(least, abs=1e-12)


def test_any_kind_of_array_will_do():
    arm = dh_chain([{"a": 3.0}, {"a": 2.0}])
    expected, wide = arm.ik([3.0, 2.0, 0.0], [0.0, 1.0]).q, np.array([[3.0, 9], [2, 9], [0, 9]])
    for target in ((3, 2, 0), wide[:, 0], *(wide[:, 0].astype(t) for t in ("f4", "i2", ">f8"))):
        assert np.array_equal(arm.ik(target, np.array([0, 1])).q, expected)
    ur5 = real_chain("ur5")
    pose = ur5.fk(np.ones(6))
    assert np.array_equal(ur5.ik(np.asfortranarray(pose)).q, ur5.ik(pose).q)
    assert ur5.ik(pose.round(4), np.ones(6)).q == pytest.approx(np.ones(6), abs=1e-3)
    assert ur5.ik_batch(np.empty((0, 4, 4))).q.shape == (0, 6)


@pytest.mark.parametrize("name", ["a1", "iiwa"])
@pytest.mark.parametrize(
    ("target", "status"),
    [
        ([np.nan, 0, 0], "INVALID_TARGET"),
        ([0, -np.inf, 0], "INVALID_TARGET"),
        (np.zeros((4, 4)), "INVALID_TARGET"),
        (np.diag([1, 1, -1, 1]), "INVALID_TARGET"),
        (np.diag([2, 2, 2, 1]), "INVALID_TARGET"),
        (np.eye(4) + 0.3 * np.eye(4, k=-3), "INVALID_TARGET"),  # transposed
        ([1e300, 1e300, 0], "UNREACHABLE"),
        ([1e11, 0, 0], "UNREACHABLE"),
    ],
)
def test_a_bad_target_leaves_usable_joints(name, target, status):
    chain = real_chain(name)
    result = chain.ik(target)
    assert (result.status.name, result.ok) == (status, False)
    assert np.all((chain.lower <= result.q) & (result.q <= chain.upper))
    assert result.error > 1
    assert len(chain.ik_all(target)) == 0


def test_a_bad_seed():
    leg, target = real_chain("a1"), [0.17, -0.13, -0.29]
    result = leg.ik(target, seed=[0, np.nan, 1e300])
    assert result.status == lk.Status.INVALID_TARGET
    assert np.all((leg.lower <= result.q) & (result.q <= leg.upper))
    assert leg.ik(target, seed=[9, 9, 9]).q == pytest.approx(leg.ik(target).q)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda leg: leg.fk([0, 1]), "3 values .FR_hip_joint"),
        (lambda leg: leg.fk([0, 1, np.nan]), "finite"),
        (lambda leg: leg.frames([0, 1, np.inf]), "finite"),
        (lambda leg: leg.jacobian([[0, 1, 1e300]]), "no larger"),
        (lambda leg: leg.fk("a,b,c"), "numbers"),
        (lambda leg: leg.ik([0, 1]), r"\(3,\) or \(4, 4\)"),
        (lambda leg: leg.ik([0, 1, 10**400]), "numbers"),
        (lambda leg: leg.ik([0, 0, 0], seed=[0]), "seed needs 3"),
        (lambda leg: leg.ik([0, 0, 0], seed=[[0, 0, 0]]), "one row"),
        (lambda leg: leg.ik_batch([0, 0, 0]), r"\(N, 3\)"),
        (lambda leg: leg.ik_batch(np.zeros((3, 3)), np.zeros((2, 3))), "one seed or as many"),
        (lambda leg: leg.torques([0, 0, 0], [1, 2]), "3 finite numbers"),
        (lambda leg: leg.torques(np.zeros((2, 3)), np.zeros((4, 3))), "one force or as many"),
        (lambda leg: leg.joint_speeds(np.zeros((2, 3)), np.zeros((4, 3))), "one velocity or as"),
        (lambda leg: lk.Chain(leg.robot), "name one: FL_toe"),
        (lambda leg: lk.Chain(leg.robot, "FR_foot"), "did you mean 'FR_toe'"),
        (lambda leg: lk.Chain(leg.robot, "FR_toe", base="FL_hip"), "does not hang from"),
        (lambda leg: lk.Chain(leg.robot, "FR_toe", tolerance=0), "tolerance"),
        (lambda leg: lk.Chain(leg.robot, "FR_toe", angle_tolerance=np.nan), "tolerance"),
        (lambda leg: lk.Chain("a1", "FR_toe"), "lk.load"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(lk.LegkinError, match=message):
        call(real_chain("a1"))
