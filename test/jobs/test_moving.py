"""The moves of `lk.connect` in a scene, judged by the physics."""

from pathlib import Path

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.jobs.move import Mover
from legkin_ros.motion.planner import Planner
from support.moves import load

DESK = Path(__file__).parents[2] / "examples/desk.yaml"
BEHIND = [0.2, -0.13, 0.03]


def test_it_goes_round_the_wall_and_home_again_without_a_touch():
    with lk.connect(load("so101"), scene=DESK) as arm:
        arm.move_line([0.23, 0.09, 0.05], direction="down")
        with pytest.raises(lk.JobError, match="would hit"):
            arm.move_line(BEHIND, direction="down")
        touched = set()
        with arm.listening(lambda _: touched.update(c.link for c in arm.simulator.contacts())):
            arm.move_to(BEHIND, direction="down")
            pose = arm.true_pose("grasp")
            arm.home()
        assert pose[:3, 3] == pytest.approx(BEHIND, abs=2e-3) and pose[2, 2] < -0.999
        assert not touched and arm.read().position == pytest.approx(arm.robot.home_q, abs=0.01)


def test_a_move_after_a_long_rest_keeps_to_its_line():
    """The correction from readings crosses the gears' play at rest, and must not do so twice."""
    with lk.connect(load("so101")) as arm:
        for x, y in ((0.2, 0.05), (0.17, -0.1), (0.23, 0.0)):
            arm.move_to([x, y, 0.06], direction="down")
            arm.sleep(2)
            goal, points = arm.move_line([x, y, 0.015], direction="down", wait=False), []
            while not goal.done:
                arm.sleep(0.02)
                points.append(arm.true_pose("grasp")[:2, 3])
            assert np.abs(np.subtract(points, [x, y])).max() < 2e-3


def test_waypoints_are_passed_and_a_jog_keeps_its_velocity():
    with lk.connect(load("pen_arm")) as arm:
        corners, points = np.array([[0.3, 0.1, 0], [0.3, 0.2, 0], [0.35, 0.2, 0]]), []
        with arm.listening(lambda _: points.append(arm.true_pose("pen")[:3, 3])):
            arm.move_through(corners, blend=0.01)
        gaps = np.linalg.norm(np.array(points)[:, None] - corners, axis=2).min(axis=0)
        assert 1e-3 < gaps[1] < 0.01 and gaps[2] < 1e-4
        for _ in range(10):
            goal = arm.jog([0, -0.05, 0], wait=False)
            arm.sleep(0.1)
        assert arm.true_pose("pen")[:3, 3] == pytest.approx([0.35, 0.15, 0], abs=1.5e-3)
        assert goal.wait().result == "" and not arm.loop.status.velocity.any()


@pytest.mark.parametrize(
    ("member", "arguments", "why"),
    [
        ("move_to", {"target": [0.2, 0, 0.1], "direction": "dwn"}, "down"),
        ("move_to", {"target": [0.2, 0, 0.1], "direction": [0, 0, 0]}, "direction"),
        ("move_to", {"target": [0.2, 0, 0.1], "seed": 1.5}, "seed"),
        ("move_to", {"target": [0.2, 0, 0.1], "timeout": "soon"}, "timeout"),
        ("move_line", {"target": np.eye(4), "direction": "down"}, "only one"),
        ("move_line", {"target": [0.2, 0, 0.1], "pace": "brisk"}, "pace"),
        ("move_through", {"targets": [0.2, 0, 0.1]}, r"positions \(n, 3\)"),
        ("move_through", {"targets": np.zeros((0, 3))}, "at least one"),
        ("move_joints", {"q": [0] * 6, "path": "curved"}, "a path is"),
        ("jog", {"velocity": [1, 2]}, "3 or 6"),
        ("jog", {"velocity": [0, 0, 0.1], "frame": "moon"}, "moon"),
    ],
)
def test_a_bad_argument_is_named_and_moves_nothing(member, arguments, why):
    with lk.connect(load("so101"), check_collisions=False) as arm:
        with pytest.raises(lk.LegkinError, match=why):
            getattr(arm, member)(**arguments)
        assert not any(arm.loop.status.tags)


def test_a_streamed_jog_whose_pieces_arrive_late_never_turns_back(monkeypatch):
    random = np.random.default_rng(2)
    with lk.connect("so101") as arm:
        loop, chain = arm.loop, lk.Chain(arm.robot)
        mover, send = Mover(loop, Planner(arm.robot)), loop.send

        def send_late(*arguments):
            loop.wait(random.choice([0.002, 0.002, 0.04, 0.08]))
            send(*arguments)

        monkeypatch.setattr(loop, "send", send_late)
        heights = []
        for _ in range(40):
            heights.append(chain.fk(loop.status.position[chain.indices])[2, 3])
            mover.steer(np.array([0, 0, 0.03]), "", "")
            loop.wait(0.01)
    assert (np.maximum.accumulate(heights) - heights).max() < 0.004
    assert 0.005 < heights[-1] - heights[0] < 0.03 * loop.status.time
