import numpy as np
import pytest

from legkin_ros.control.compensation import Compensation
from legkin_ros.sim.simulator import Simulator
from support.drawing import bundled
from support.servo_models import with_figures

PERIOD = 0.01


def follow(simulator, compensation, start, goal, rest):
    """A minimum-jerk move, and then `rest` seconds or until the correction is done."""
    way, began = goal - start, simulator.now()
    seconds = max(np.abs(way).max(), 0.8)
    while (time := simulator.now() - began) < seconds + rest:
        u = min((time + compensation.lead) / seconds, 1.0)
        shares = [
            u**3 * (10 - 15 * u + 6 * u * u),
            30 * (u - u * u) ** 2 / seconds,
            60 * u * (1 - u) * (1 - 2 * u) / seconds**2,
            0.0,
        ]
        knot = np.outer(shares, way)
        knot[0] += start
        simulator.write(compensation.command(knot, simulator.read()))
        simulator.sleep_until(simulator.now() + PERIOD)
        if time > seconds + 0.1 and not compensation.correcting:
            return


def compensation_for(robot, simulator):
    return Compensation(robot, tuple(robot.servos.values()), PERIOD, simulator.dynamics, True)


@pytest.mark.parametrize("scale", [0.75, 1.25])
def test_the_so101_settles_within_3_mm_though_its_stiffness_is_off(scale):
    robot, misses = bundled("so101"), []
    poses = np.random.default_rng(1).uniform(robot.lower + 0.15, robot.upper - 0.15, (6, 6))
    with Simulator(with_figures(robot, scale)) as simulator:
        compensation = compensation_for(robot, simulator)
        for start, goal in zip([robot.home_q, *poses], poses, strict=False):
            follow(simulator, compensation, start, goal, 2.0)
            miss = simulator.link_pose("grasp") - robot.link_poses(goal)["grasp"]
            misses.append(np.linalg.norm(miss[:3, 3]))
    assert max(misses) < 0.003


@pytest.mark.parametrize(
    "pitches", [(-0.032, 0.603, 1.0), (0.022, 0.632, 0.916)], ids=["4 mm deep", "15 mm deep"]
)
def test_it_does_not_wind_up_against_a_table(pitches):
    """Pressed into the table, the arm pushes no harder in the end than with no correction."""
    robot, goal, pushes = bundled("so101"), np.array([0, *pitches, 0, 0.6]), []
    for believed in robot, with_figures(robot, correction=0.0):
        with Simulator(robot, scene="floor") as simulator:
            compensation = compensation_for(believed, simulator)
            follow(simulator, compensation, robot.home_q, goal, 2.0)
            assert not compensation.correcting
            for _ in range(2):
                follow(simulator, compensation, goal, goal, 0.0)
            pushes.append(sum(c.force for c in simulator.contacts() if c.link == "gripper_link"))
            follow(simulator, compensation, goal, robot.home_q, 0.0)
            assert simulator.read().position == pytest.approx(robot.home_q, abs=0.01)
    assert 0 < pushes[0] < pushes[1] + 0.5  # N


def test_a_load_is_corrected_while_the_jaws_are_held_open():
    robot = bundled("so101")
    with Simulator(with_figures(robot, 0.75)) as simulator:
        compensation = compensation_for(robot, simulator)
        simulator.limit_effort(robot.index("gripper"), 0.0)
        follow(simulator, compensation, robot.home_q, np.zeros(6), 2.0)
        position = simulator.read().position
    assert position[5] > 0.5 and np.abs(position[:5]).max() < 0.003


def test_a_reading_that_never_changes_is_given_up_on_within_the_bound():
    robot = bundled("so101")
    with Simulator(robot) as simulator:
        compensation, stuck = compensation_for(robot, simulator), simulator.read()
    knot = np.array([stuck.position + 0.02, *np.zeros((3, 6))])
    plain = compensation.command(knot).position
    goals = [compensation.command(knot, stuck._replace(time=t / 100)).position for t in range(600)]
    assert 0.02 < np.abs(goals - plain).max() <= 0.08
    assert goals[-1] == pytest.approx(plain, abs=1e-3) and not compensation.correcting
    assert not compensation.settled


def test_servos_that_name_no_model_are_not_corrected():
    robot = bundled("pen_arm")
    with Simulator(robot) as simulator:
        compensation = compensation_for(robot, simulator)
    assert compensation.settled and not compensation.correcting
