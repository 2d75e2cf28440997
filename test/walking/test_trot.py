"""Short, seeded versions of benchmarks/walking.py, judged by the ground truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.connection.walk_rig import record_walk, simulate_walk
from legkin_ros.model.transforms import transform
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import Walker
from support.walk_cases import FLIPPED, Case, judge, load, sprint
from support.walking import standing

CASES = [
    Case("a1", "mujoco", Twist(1.5)),
    Case("a1", "mujoco", Twist(sideways=0.7)),
    Case("a1", "mujoco", Twist(-0.75)),
    Case("a1", "pybullet", Twist(0.5), shove=1.0),
    Case("quadruped", "mujoco", Twist(1.0)),
    Case("quadruped", "mujoco", Twist(0.1)),
    Case("quadruped", "mujoco", Twist(yaw_rate=2.0)),
    Case("laikago", "mujoco", Twist(0.5)),
    Case(FLIPPED, "mujoco", Twist(0.5)),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_it_holds_its_speed_and_attitude_and_knows_where_it_is(case):
    # At a creep, what the trim has yet to take up after a second is a tenth of the speed.
    longer = case.shove or case.twist.forward == 0.1
    walk = case.walk(4.0 if longer else 2.3 + abs(case.twist.forward))
    if case.shove:
        # A few seconds are too few to average the shove away, so speed is judged once it is over.
        assert walk.velocities[200:210, 1].max() > 0.8 * case.shove
        # The strides differ in length, so a tapered mean is what cancels their sway.
        settled = np.average(walk.velocities[-100:], axis=0, weights=np.hanning(100))
        assert settled == pytest.approx([0.5, 0, 0], abs=0.05)
        assert not walk.fell
        assert np.degrees(walk.max_tilt) < 10
    else:
        row = judge(str(case), walk)
        assert row.met, row.measured


def test_the_a1_sprints_when_its_gait_allows():
    row = sprint("mujoco", 4.2)
    assert row.met, row.measured


def test_the_flipped_a1_has_both_signs():
    signs = [
        a.axis @ b.axis for a, b in zip(load("a1").actuated, load(FLIPPED).actuated, strict=True)
    ]
    assert 3 <= signs.count(-1.0) <= 9


def test_diagonal_feet_step_together():
    with standing() as rig:
        down = record_walk(rig, Twist(0.5), 2.0).footfalls[100:]
    assert (down[:, 0] == down[:, 3]).mean() > 0.8
    # At this speed one pair waits on the ground until the other has felt it.
    assert (down[:, 0] | down[:, 1]).mean() > 0.9
    assert down.mean(axis=0) == pytest.approx(0.58, abs=0.1)


def test_a_huge_command_is_slowed_to_what_it_can_do(caplog):
    with standing("quadruped") as rig:
        walk = record_walk(rig, Twist(9e300, 0, -20e300), 3.0)
    assert not walk.fell
    limited = walk.limited
    expected = [limited.forward, limited.sideways, limited.yaw_rate]
    assert walk.mean_velocity == pytest.approx(expected, abs=0.15)
    assert caplog.text.count("beyond the legs") == 1


def test_it_rides_out_trajectories_that_arrive_up_to_three_periods_late():
    random = np.random.default_rng(0)
    with standing() as rig:
        walk = record_walk(
            rig, Twist(1.0), 4.0, lambda _: setattr(rig, "delay", random.integers(4))
        )
    assert judge("", walk).met


def test_it_stays_near_the_spot_while_it_sets_off_to_turn():
    with standing("quadruped") as rig:
        walk = record_walk(rig, Twist(yaw_rate=0.3), 1.5)
    assert np.abs(walk.poses[:, :2] - walk.poses[0, :2]).max() < 0.07


def test_a_robot_whose_home_is_a_deep_crouch_still_walks(tmp_path):
    profile = tmp_path / "low.yaml"
    profile.write_text(
        "{version: 1, urdf: 'package://pybullet_data/a1/a1.urdf', standing_height: 0.15}"
    )
    walk = simulate_walk(Walker(lk.load(profile)), Twist(0.2), 2.5, "mujoco")
    assert walk.mean_velocity[0] == pytest.approx(0.2, rel=0.2)


def test_a_root_link_may_point_any_way():
    a1 = load("a1")
    turn = transform(rpy=Rotation.random(random_state=4).as_euler("xyz"))
    joints = {
        name: replace(joint, origin=turn @ joint.origin) if joint.parent == a1.root else joint
        for name, joint in a1.joints.items()
    }
    trunk, spin = a1.links[a1.root], turn[:3, :3]
    inertial = trunk.inertial and replace(
        trunk.inertial,
        center=spin @ trunk.inertial.center,
        inertia=spin @ trunk.inertial.inertia @ spin.T,
    )
    links = {**a1.links, a1.root: replace(trunk, inertial=inertial, collisions=(), visuals=())}
    turned = replace(a1, joints=joints, links=links, base_pose=a1.base_pose @ turn.T)
    walk = simulate_walk(Walker(turned), Twist(0.5, 0.2), 3.0, "mujoco")
    assert judge("", walk).met
    assert (walk.poses[-1, :2] > [1.0, 0.4]).all()
