"""Grasps by friction alone, judged by where the physics has the cube."""

from dataclasses import replace

import numpy as np
import pybullet_data
import pytest

import legkin_ros as lk
from legkin_ros.control.local import LocalLoop
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import with_hardware, with_protocol
from legkin_ros.model.parts import Servo
from legkin_ros.model.scene import Floor, Scene
from legkin_ros.model.transforms import inverse
from legkin_ros.motion.trajectory import Trajectory
from support import owned_arms
from support.moves import box, load

CUBE = box("cube", (0.025,) * 3, (0.2, 0, 0.0125), mass=0.02)
LEDGE = box("ledge", (0.05, 0.05, 0.02), (0.17, -0.1, 0.01))


def over(robot, *xyz):
    """The robot, at home with its jaws open and pointing down at that place."""
    (gripper,), chain = robot.grippers, lk.Chain(robot)
    seed = [0, 0, 0, -2, 0, 2, 0.785] if len(chain.joint_names) == 7 else None
    q = chain.ik(xyz, seed, direction="down").q
    return replace(robot, home=dict(zip(robot.joint_names, [*q, gripper.open], strict=True)))


def in_hand(arm):
    return (inverse(arm.true_pose(arm.robot.tips[0])) @ arm.true_pose("cube"))[:3, 3]


def test_the_so101_holds_with_a_bounded_effort_and_carries_the_cube_as_part_of_its_hand():
    robot, scene = over(load("so101"), 0.2, 0, 0.02), Scene(Floor(), (CUBE, LEDGE))
    with lk.connect(robot, scene=scene, emulate=True) as arm:
        assert arm.grip(0.3).holding and arm.enabled
        assert arm.simulator.read().effort[5] == pytest.approx(-0.3, abs=0.03)
        arm.move_line([0.2, 0, 0.06], direction="down")
        with pytest.raises(lk.JobError, match="the goal collides: cube overlaps ledge"):
            arm.move_to([0.17, -0.1, 0.032], direction="down")
        arm.home()
        arm.move_line([0.2, 0, 0.05], direction="down")
        assert arm.true_pose("cube")[2, 3] == pytest.approx(0.0425, abs=0.002)
        arm.move_line([0.2, 0, 0.02], direction="down")
        assert arm.release().holding is False
        arm.move_line([0.2, 0, 0.06], direction="down")
        arm.move_to([0.17, -0.1, 0.032], direction="down")
        assert arm.true_pose("cube")[2, 3] == pytest.approx(0.0125, abs=5e-4)
        assert arm.grip().holding is False and arm.enabled


@pytest.mark.parametrize(("engine", "seconds"), [("mujoco", 10), ("pybullet", 0.5)])
def test_the_pandas_soft_fingers_press_with_the_whole_effort_and_nothing_slips(engine, seconds):
    robot = over(load(f"{pybullet_data.getDataPath()}/franka_panda/panda.urdf"), 0.5, 0, 0.0125)
    cube = box("cube", (0.025,) * 3, (0.5, 0, 0.0125), mass=0.02)
    with lk.connect(robot, engine=engine, scene=Scene(Floor(), (cube,))) as arm:
        grasp = arm.grip(8).result
        assert grasp.holding and grasp.position == pytest.approx(0.0125, abs=0.002)
        arm.move_line([0.5, 0, 0.06], direction="down")
        before = in_hand(arm)
        arm.stop()
        arm.sleep(seconds / 2)
        arm.enable()
        arm.sleep(seconds / 2)
        assert arm.read().effort[7] == pytest.approx(-8, abs=0.3)
        assert np.linalg.norm(in_hand(arm) - before) < 2e-4 * seconds
        assert arm.true_pose("cube")[2, 3] == pytest.approx(0.06, abs=0.002)


def test_the_cube_stays_part_of_the_hand_through_a_stop_and_a_second_grip():
    robot = over(load("so101"), 0.2, 0, 0.02)
    lifted = over(robot, 0.2, 0, 0.06).home_q
    with lk.connect(robot, scene=Scene(Floor(), (CUBE, LEDGE))) as arm:
        assert arm.grip().holding
        raising = np.array([robot.home_q[:5], lifted[:5]])
        arm.sweep(Trajectory(robot.joint_names[:5], np.array([0.1, 1.0]), raising))  # not planned
        assert arm.grip(0.6).holding
        before = in_hand(arm)
        arm.stop()
        arm.sleep(0.2)
        arm.enable()
        with pytest.raises(lk.JobError, match="the goal collides: cube overlaps ledge"):
            arm.move_to([0.17, -0.1, 0.032], direction="down")
        arm.home(wait=False)
        assert list(arm.loop.status.running) == [True] * 5 + [False]  # the jaws stay shut
        arm.sleep(0.3)
        assert np.linalg.norm(in_hand(arm) - before) < 5e-4


@pytest.mark.parametrize("protocol", ["dynamixel1", "hiwonder", "unitree_go"])
def test_each_kind_of_bound_holds_through_a_stop_but_enable_does_not_shut_relaxed_jaws(protocol):
    robot = with_hardware(with_protocol(load("so101"), protocol), stop="hold")
    if protocol == "unitree_go":  # so soft that it presses with its feed-forward
        robot = replace(robot, servos=robot.servos | {"gripper": Servo(0.2, 0.05)})
    jaws = robot.joints["gripper"]
    blocked = replace(robot, joints=robot.joints | {"gripper": replace(jaws, lower=0.5)})
    with rehearse(robot, emulated=blocked) as rig, lk.Connection(LocalLoop(rig.controller)) as arm:
        physics, efforts = rig.emulator.simulator, []
        arm.enable()
        assert arm.grip(0.4).holding
        with arm.listening(lambda _: efforts.append(-physics.read().effort[5])):
            for switch in arm.stop, arm.enable:
                switch()
                arm.sleep(0.1)
        assert 0.25 < min(efforts) <= max(efforts) < 0.45
        arm.relax()
        arm.sleep(0.05)
        arm.enable()
        assert arm.loop.status.position[5] == pytest.approx(0.5, abs=0.03)


def test_enable_does_not_forget_the_cube_on_servos_that_have_narrower_limits():
    robot, scene = over(owned_arms.so101(), 0.2, 0, 0.02), Scene(Floor(), (CUBE, LEDGE))
    robot = replace(robot, home=robot.home | {"gripper": 0.4})
    with rehearse(robot, scene=scene) as rig:
        owned_arms.as_lerobot_leaves_an_so101(rig.emulator.lines[0].chain.servos)
        with lk.Connection(LocalLoop(rig.controller), scene=scene) as arm:
            arm.enable()
            assert arm.grip().holding
            arm.stop()
            arm.enable()
            with pytest.raises(lk.JobError, match="the goal collides: cube overlaps ledge"):
                arm.move_to([0.17, -0.1, 0.032], direction="down")


def test_jaws_that_a_low_effort_makes_slow_hold_nothing_and_can_be_cancelled():
    with lk.connect("so101") as arm:
        goal = arm.grip(0.11, wait=False)
        arm.sleep(1.0)
        goal.cancel()
        assert goal.wait().state == "cancelled"
        there = arm.read().position[5]
        arm.sleep(0.5)
        assert there > 0.4 and arm.read().position[5] == pytest.approx(there, abs=0.01)
        assert arm.grip(0.11).holding is False and arm.read().position[5] < -0.12


def test_blocked_jaws_fail_to_release_and_a_cancelled_grip_stops():
    robot = over(load("so101"), 0.2, 0, 0.02)
    robot = replace(robot, home=robot.home | {"gripper": 0.0})
    post = box("post", (0.01, 0.05, 0.04), (0.235, 0, 0.02))
    with lk.connect(robot, scene=Scene(None, (post,))) as arm:
        with pytest.raises(lk.JobError, match="something blocks the jaws"):
            arm.release()
        assert arm.enabled
        goal = arm.grip(wait=False)
        arm.sleep(0.6)
        goal.cancel()
        assert goal.wait().state == "cancelled" and arm.read().position[5] > 0


def test_a_bad_request_moves_nothing():
    with lk.connect("so101") as arm:
        for effort in (-1, 0.01, float("nan"), "firm"):
            with pytest.raises(lk.LegkinError, match="effort"):
                arm.grip(effort)
        with pytest.raises(lk.LegkinError, match="did you mean 'gripper'"):
            arm.release(gripper="griper")
        assert not any(arm.loop.status.tags)
    with lk.connect("pen_arm") as arm, pytest.raises(lk.LegkinError, match="has no gripper"):
        arm.grip()
