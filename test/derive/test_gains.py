import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.plant import Command
from legkin_ros.derive.mechanics import inertia_and_weight
from legkin_ros.model.parts import Servo
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import Simulator
from support.models import PYBULLET_DATA, arm_profile


def test_mass_matrix_and_weight_are_mujocos():
    robot = lk.load(PYBULLET_DATA / "kuka_iiwa/model.urdf")
    dynamics, zero = InverseDynamics(robot), np.zeros(7)
    q = np.random.default_rng(0).uniform(robot.lower, robot.upper)
    matrix, weight = inertia_and_weight(robot, q)
    gravity = dynamics(q, zero, zero).copy()
    assert 9.81 * weight[2] == pytest.approx(gravity, abs=1e-6)
    assert matrix == pytest.approx(
        np.array([dynamics(q, zero, a) - gravity for a in np.eye(7)]), abs=1e-6
    )


@pytest.mark.parametrize("file", ["quadruped/spirit40.urdf", "mini_cheetah/mini_cheetah.urdf"])
def test_robots_that_the_rule_was_not_fitted_to_stand_firm_and_do_not_ring(file):
    """The constants come from the A1, so the physics of other robots has to judge them."""
    robot = lk.load(PYBULLET_DATA / file)
    with Simulator(robot) as sim:
        sim.sleep_until(0.5)
        standing = sim.ground_truth().pose[2, 3]
        sim.shove([0.0, 0.0, -0.5])
        heights = np.array([sim.step() or sim.ground_truth().pose[2, 3] for _ in range(400)])
    assert standing == pytest.approx(robot.base_pose[2, 3], rel=0.04)
    dips = standing - heights
    assert 0.01 < dips.max() / standing < 0.1  # it gives, but not far
    assert np.abs(dips[200:]).max() < 0.25 * dips.max()


def test_a_kp_alone_is_critically_damped(tmp_path):
    robot = lk.load(arm_profile(tmp_path, "servos: {kp: 10, joints: {shoulder: {kd: 0}}}"))
    assert robot.servos == {"shoulder": Servo(10, 0), "elbow": Servo(10, 2 * (10 * 0.004) ** 0.5)}


def test_alike_legs_get_the_same_gains():
    robot = lk.load(PYBULLET_DATA / "quadruped/spirit40.urdf")
    assert len({tuple(robot.servos[name] for name in leg.joints) for leg in robot.legs}) == 1


@pytest.mark.parametrize(
    "file", ["kuka_iiwa/model.urdf", "franka_panda/panda.urdf", "xarm/xarm6_robot.urdf"]
)
def test_every_joint_of_an_arm_gets_to_its_goal(file):
    robot = lk.load(PYBULLET_DATA / file)
    with Simulator(robot, "mujoco") as sim:
        goal = robot.home_q + np.minimum(0.1, (robot.upper - robot.home_q) / 2)
        still = np.zeros(len(goal))
        sim.write(Command(goal, still, sim.dynamics(goal, still, still)))
        sim.sleep_until(0.6)
        assert sim.read().position == pytest.approx(goal, abs=0.021)
