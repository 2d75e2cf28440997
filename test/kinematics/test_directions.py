"""Targets with a direction or a pitch, judged by the textbook's product of DH matrices."""

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.kinematics.group import ChainGroup
from legkin_ros.model.parts import Joint
from legkin_ros.model.transforms import transform
from support.arms import FIVE_JOINTS, UR5, dh_chain, dh_product, real_chain, robot_of, turn_distance

FOUR = [{"d": 0.1, "alpha": 90}, {"a": 0.13}, {"a": 0.12}, {"a": 0.1}]
OFF_AXIS = [*FIVE_JOINTS[:4], {"d": 0.1, "a": 0.008}]  # as the SO-101's tool point is
ROUNDED = [row | {"alpha": 89.954} if row.get("alpha") else row for row in OFF_AXIS]  # 1.57
SEVEN = [{"d": d, "alpha": a} for d, a in [(0.3, -90), (0, 90), (0.4, 90), (0, -90), (0.4, -90)]]
SEVEN += [{"alpha": 90}, {"d": 0.1}]
ARMS = {"four": FOUR, "five": FIVE_JOINTS, "off_axis": OFF_AXIS, "rounded": ROUNDED}


def limited(rows, **options):
    return dh_chain([row | {"lower": -150, "upper": 150} for row in rows], **options)


def aims(rows, q):
    poses = dh_product(rows, np.atleast_2d(q))
    return poses[:, :3, 3], poses[:, :3, 0 if rows is FOUR else 2]


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("rows", [*ARMS.values(), UR5, SEVEN], ids=[*ARMS, "six", "seven"])
def test_reachable_directions_are_solved(rows, numeric):
    chain = limited(rows, numeric=numeric)
    closed = len(rows) < 6 and not numeric
    assert chain.method_for(directions=True) == ("planar_arm" if closed else "numeric")
    points, ways = aims(rows, chain.sample(2000))
    result = chain.ik_batch(points, direction=3 * ways)
    assert result.ok.mean() >= 0.999
    assert abs(result.q).max() <= np.radians(150)
    reached, pointing = aims(rows, result.q[result.ok])
    assert abs(reached - points[result.ok]).max() <= 1e-6
    assert abs(pointing - ways[result.ok]).max() <= (4e-3 if rows is ROUNDED else 1e-5)


@pytest.mark.parametrize("rows", [FOUR, OFF_AXIS], ids=["four", "off_axis"])
def test_every_branch_is_listed_and_the_nearest_is_taken(rows):
    chain, numeric = dh_chain(rows), dh_chain(rows, numeric=True)
    for q, seed in zip(chain.sample(5), chain.sample(5, 1), strict=True):
        [point], [way] = aims(rows, q)
        branches = chain.ik_all(point, seed, direction=way)
        assert turn_distance(branches, q) < 1e-7
        assert chain.ik(point, seed, direction=way).q == pytest.approx(branches[0])
        searched = numeric.ik_all(point, direction=way)
        assert len(searched) == len(branches)
        assert max(turn_distance(branches, row) for row in searched) < 5e-3


@pytest.mark.parametrize("rows", [FIVE_JOINTS, OFF_AXIS, ROUNDED, UR5])
@pytest.mark.parametrize("roll", [-2.0, 0.0, 1.0])
def test_pointing_down_leaves_the_roll_at_its_seed(rows, roll):
    chain = limited(rows)
    result = chain.ik([0.25, 0.15, 0.03], [*chain.home[:-1], roll], direction="down")
    assert result.ok
    assert result.q[-1] == pytest.approx(roll, abs=1e-4)
    assert aims(rows, result.q)[1][0] == pytest.approx([0, 0, -1], abs=3e-3)


@pytest.mark.parametrize("rows", [FOUR, FIVE_JOINTS, UR5])
@pytest.mark.parametrize("pitch", [-0.3, 0.0, 0.8, 1.8])
def test_a_pitch_dips_the_tool_in_the_arms_plane(rows, pitch):
    chain = limited(rows)
    point = np.array([0.8, 0.6, 0.5]) * (0.5 if rows is UR5 else 0.2 if rows is FOUR else 0.23)
    result = chain.ik(point, pitch=pitch)
    wanted = [0.8 * np.cos(pitch), 0.6 * np.cos(pitch), -np.sin(pitch)]
    assert result.ok
    assert np.hstack(aims(rows, result.q))[0] == pytest.approx([*point, *wanted], abs=1e-5)
    assert chain.pitch(result.q) == pytest.approx(pitch, abs=1e-5)


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("rows", [OFF_AXIS, ROUNDED], ids=["off_axis", "rounded"])
def test_a_path_of_pitches_is_smooth_through_straight_down(rows, numeric):
    chain = limited(rows, numeric=numeric)
    points, pitches = np.linspace([0.3, -0.1, 0.1], [0.2, 0.1, 0], 200), np.linspace(0.5, 1.7, 200)
    start = chain.ik(points[0], [0, 1, -1, 1, 1], pitch=pitches[0]).q
    path = chain.ik_path(points, start, pitch=pitches)
    assert path.ok.sum() == 200
    assert abs(np.diff(path.q, 2, axis=0)).max() < 1e-3
    assert chain.pitch(path.q) == pytest.approx(pitches, abs=4e-3)


def test_a_refusal_holds_the_position_and_gives_the_nearest_direction():
    chain, point = limited(FOUR), [0.16, 0.12, 0.05]
    result = chain.ik(point, direction=[1, 0, -1])
    in_plane = np.array([0.8 * 0.8, 0.8 * 0.6, -1])  # its projection on the arm's plane
    assert result.status == lk.Status.UNREACHABLE
    assert result.error <= 1e-6
    assert chain.direction(result.q) == pytest.approx(in_plane / np.linalg.norm(in_plane), abs=1e-4)
    assert chain.ik(point, direction=chain.direction(result.q).round(6)).ok
    needed = np.arcsin(0.6 / np.sqrt(2))
    assert result.angle_error == pytest.approx(needed, abs=1e-4)
    assert limited(FOUR, angle_tolerance=needed + 1e-3).ik(point, direction=[1, 0, -1]).ok
    assert not limited(FOUR, angle_tolerance=needed - 1e-3).ik(point, direction=[1, 0, -1]).ok


@pytest.mark.parametrize(("metres", "radians"), [(1e-6, 0.7), (0.05, 1e-5), (0.004, 0.05)])
def test_a_pose_that_can_be_met_within_the_tolerances_is_ok(metres, radians):
    chain, rng = limited(FOUR, tolerance=metres, angle_tolerance=radians), np.random.default_rng(0)
    poses = dh_product(FOUR, chain.sample(200))
    for pose, (shift, turn) in zip(poses, rng.normal(size=(200, 2, 3)), strict=True):
        pose[:3, 3] += 0.95 * metres * shift / np.linalg.norm(shift)
        pose[:3, :3] = pose[:3, :3] @ transform(rpy=0.95 * radians * turn / abs(turn).sum())[:3, :3]
    result = chain.ik_batch(poses)
    assert result.ok.all()
    assert np.linalg.norm((dh_product(FOUR, result.q) - poses)[:, :3, 3], axis=1).max() <= metres


def test_any_axis_of_the_tip_can_be_pointed():
    chain = real_chain("panda")
    assert list(chain.axis) == [0, 0, 1]
    for axis, vector in (("-x", [-1, 0, 0]), ([0, 3, 4], [0, 0.6, 0.8])):
        result = chain.ik([0.4, 0.1, 0.3], direction="+y", axis=axis)
        assert chain.fk(result.q)[:3, :3] @ vector == pytest.approx([0, 1, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"direction": "sideways"}, "down, up"),
        ({"direction": [0, 1]}, "3 numbers"),
        ({"direction": "down", "pitch": 0}, "either"),
        ({"direction": "down", "axis": [0, 0, 0]}, "not all zero"),
        ({"pitch": [0, 1]}, "one pitch"),
        ({"axis": "+z"}, "needs a direction"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(lk.LegkinError, match=words):
        limited(FOUR).ik([0.2, 0, 0], **options)


@pytest.mark.parametrize("rows", [FOUR, UR5])
def test_a_direction_that_is_none_is_an_invalid_target(rows):
    for options in ({"direction": [0, 0, 0]}, {"direction": [0, np.nan, 1]}, {"pitch": np.inf}):
        assert limited(rows).ik([0.2, 0, 0], **options).status == lk.Status.INVALID_TARGET


def test_two_arms_on_one_waist_are_solved_together():
    def hinge(name, parent, xyz, axis):
        return Joint(name, "revolute", parent, name, transform(xyz), np.eye(3)[axis], -2.5, 2.5)

    joints = [hinge("waist", "base", (0, 0, 0.3), 2)]
    for side, y in (("l", 0.2), ("r", -0.2)):
        joints.append(hinge(f"{side}0", "waist", (0, y, 0.2), 2))
        joints += [hinge(f"{side}{k + 1}", f"{side}{k}", (0.2, 0, 0), 1) for k in range(3)]
        joints.append(Joint(side, "fixed", f"{side}3", side, transform((0.1, 0, 0))))
    robot = robot_of(joints)
    group = ChainGroup([lk.Chain(robot, "l"), lk.Chain(robot, "r")])
    for q in np.random.default_rng(0).uniform(-2, 2, (30, 9)):
        wanted = robot.link_poses(q)
        targets = [[wanted["l"]], [wanted["r"][:3, 3]]]
        result = group.ik_path(targets, np.zeros(9), [None, wanted["r"][:3, 0]])
        reached = robot.link_poses(result.q[0])
        assert result.ok.all()
        assert reached["l"] == pytest.approx(wanted["l"], abs=1e-5)
        assert reached["r"][:, ::3] == pytest.approx(wanted["r"][:, ::3], abs=1e-5)
