"""`move` on a foot of a standing robot."""

import numpy as np
import pytest

import legkin_ros as lk


def tilt(dog):
    return np.degrees(np.arccos(dog.true_pose(dog.robot.root)[2, 2]))


@pytest.mark.parametrize(("name", "foot"), [("a1", "FR_toe"), ("quadruped", "RL_foot")])
def test_a_foot_is_lifted_and_put_back_while_the_trunk_stays_level(name, foot):
    with lk.connect(name) as dog:
        target = dog.pose(foot)[:3, 3] + [0.04, 0.0, 0.08]
        dog.move_line(target, foot)
        assert dog.pose(foot)[:3, 3] == pytest.approx(target, abs=0.003)
        assert dog.true_pose(foot)[2, 3] > 0.06
        assert tilt(dog) < 4
        dog.move_line(target - [0, 0, 0.08], foot)
        assert dog.true_pose(foot)[2, 3] < 0.025
        assert tilt(dog) < 3  # the weight stays over the other three, whose servos give under it


@pytest.mark.parametrize(("name", "foot"), [("a1", "RL_toe"), ("quadruped", "FR_foot")])
def test_home_puts_a_raised_foot_down_before_the_trunk_moves_back(name, foot):
    with lk.connect(name) as dog:
        dog.move_line(dog.pose(foot)[:3, 3] + [0.04, 0.0, 0.12], foot)
        goal, tilts = dog.home(wait=False), []
        while not goal.done:
            dog.sleep(0.05)
            tilts.append(tilt(dog))
        goal.wait()
        assert max(tilts) < 4
        assert dog.read().position == pytest.approx(dog.robot.home_q, abs=0.1)


def test_a_second_foot_or_one_out_of_reach_is_refused_and_nothing_moves():
    with lk.connect("a1") as dog:
        with pytest.raises(lk.JobError, match="reach"):
            dog.move_line([1.0, 0.0, 0.0], "FR_toe")
        assert dog.loop.status.position == pytest.approx(dog.robot.home_q)
        dog.move_line(dog.pose("FR_toe")[:3, 3] + [0, 0, 0.08], "FR_toe")
        before = dog.loop.status.position
        with pytest.raises(lk.JobError, match="would tip over"):
            dog.move_line(dog.pose("FL_toe")[:3, 3] + [0, 0, 0.08], "FL_toe")
        assert dog.loop.status.position == pytest.approx(before)
