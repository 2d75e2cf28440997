"""Short versions of benchmarks/walking_terrain.py, and what else a walker does on real ground."""

import math

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.connection.walk_rig import WalkRig
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import Walker
from support.courses import cross, hillside, place
from support.walk_cases import load
from support.walking import feet_on_floor


@pytest.mark.parametrize(
    "course",
    [
        ("a1", "mujoco", "slope", 25),
        ("a1", "mujoco", "step", 0.12),
        ("a1", "pybullet", "slope", -20),
        ("quadruped", "mujoco", "rough", 0.08),
        ("aliengo", "mujoco", "step", 0.08),
        ("mini_cheetah", "mujoco", "stairs", -0.06),
    ],
    ids=str,
)
def test_it_crosses_ground_that_it_cannot_see(course):
    robot, *rest = course
    assert cross(load(robot), *rest, seed=0) == ""


def test_it_climbs_stairs_and_stands_on_them_and_its_odometry_has_climbed_too():
    with lk.connect(load("a1"), scene="stairs:0.1") as dog:
        walk = dog.walk(0.5, seconds=3.2).result
        height = dog.true_pose(dog.robot.root)[2, 3]
        assert len({contact.link for contact in dog.read().contacts}) >= 4
    assert height > 0.5
    assert walk.footholds[-1, :, 2].max() > 0.29


def test_it_stops_stands_and_turns_on_a_slope():
    robot = load("a1")
    with Simulator(robot, scene=hillside(15)) as simulator:
        place(simulator, degrees=15)
        rig = WalkRig(Walker(robot, simulator.dynamics), simulator)
        rig.run(0.8)
        start, believed = rig.body_pose(), rig.walker.estimate.position[2]
        rig.run(1.6, Twist(yaw_rate=1.0))
        rig.run(1.6, Twist(0.4))
        rig.run(3.0)
        assert not rig.walker.active
        stood = rig.body_pose()
        rig.run(1.0)
        assert rig.body_pose() == pytest.approx(stood, abs=0.02)
        assert feet_on_floor(rig) == 4
        assert stood[5] == pytest.approx(math.pi / 2, abs=0.25)
        climbed = stood[2] - start[2]
        assert climbed > 0.1
        assert rig.walker.estimate.position[2] - believed == pytest.approx(climbed, abs=0.05)
        errors = (rig.walker.estimate.position - (stood - start)[:3])[:2]
        assert (np.abs(errors) < 3 * np.sqrt(rig.walker.drift.pose_variances()[:2])).all()
