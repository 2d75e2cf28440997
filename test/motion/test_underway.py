import numpy as np
import pytest

from legkin_ros.motion.planner import Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import RefusedError
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.motion.underway import Underway
from legkin_ros.sim.collision import CollisionChecker
from support.moves import load, target


def test_a_leg_that_was_taken_from_a_move_is_checked_where_it_now_is():
    robot, underway = load("quadruped"), Underway()
    planner, rest = Planner(robot, CollisionChecker(robot)), Present.at_rest(robot.home_q)
    apart = [target("FL_foot", 0.1, 0.15, -0.33), target("RL_foot", -0.1, 0.15, -0.33)]
    underway.note("both", planner.move(rest, apart, 10.0).trajectory, 0.0)
    inwards = planner.move(rest, [target("FL_foot", 0.2, 0.0, -0.33)], 1.0).trajectory
    underway.note("front", inwards, 0.0)

    # The front leg has arrived, and the hind leg still follows the first move.
    position = np.concatenate([inwards.positions[-1], robot.home_q[3:]])
    drivers = {name: "both" for name in robot.joint_names if name.startswith("RL")}
    present = Present(position, 0 * position, underway.running(drivers, 2.0))
    with pytest.raises(RefusedError, match="would hit"):
        planner.move(present, [target("FR_foot", 0.2, 0.0, -0.33)])


def test_a_trajectory_is_kept_until_it_is_reported_and_forgotten_once_it_has_no_joint():
    underway = Underway()
    underway.note("a", Trajectory(("hip", "knee"), np.array([9.0]), np.array([[1.0, 2.0]])), 5.0)
    assert underway.running({}, 5.1) == []
    [(trajectory, elapsed)] = underway.running({"hip": "b", "knee": "a"}, 7.0)
    assert (trajectory.joint_names, trajectory.positions.tolist(), elapsed) == (("knee",), [[2]], 2)
    assert underway.running({"knee": "b"}, 8.0) == underway.running({"knee": "a"}, 8.0) == []
