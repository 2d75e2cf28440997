import pytest

from legkin_ros.hardware.layout import with_hardware
from support.hardware import arm, load, with_entry


def problems(robot):
    return robot.profile.hardware.problems(robot.actuated)


@pytest.mark.parametrize("name", ["pen_arm", "plotter", "quadruped"])
def test_the_bundled_tables_are_sound(name):
    assert problems(load(name)) == []


@pytest.mark.parametrize(
    ("protocol", "entry", "why"),
    [
        ("unitree_go", {"id": 15}, "IDs run from 0 to 14"),
        ("unitree_go", {"gear": 20}, "rest_tolerance below half a rotor turn"),
        ("dynamixel", {"id": 1}, "share ID 1"),
        ("dynamixel", {"bus": "bus2"}, "no bus 'bus2'"),
        ("feetech", {"zero": 0.5}, "across the seam"),
        ("text", {"id": 3}, "use 1 to 2"),
    ],
)
def test_a_wrong_entry_is_named(protocol, entry, why):
    ((_, message),) = problems(with_entry(arm(protocol), "elbow", **entry))
    assert why in message


def test_every_problem_is_listed():
    robot = arm("text", stop="limp", rest={"shoulder": 4.0, "wrist": 0.0})
    table = robot.profile.hardware.joints
    found = problems(
        with_hardware(robot, joints={"shoulder": table["shoulder"], "elbo": table["elbow"]})
    )
    assert [where for where, _ in found] == ["elbow", "elbo", "wrist", "arm", "shoulder"]
    assert "did you mean 'elbow'" in found[1][1]


def test_a_sliding_joint_needs_a_gear():
    assert "needs a gear" in problems(with_entry(load("plotter"), "lift", gear=None))[0][1]


def test_a_unitree_joint_must_say_where_it_rests():
    ((where, why),) = problems(arm("unitree_go", rest={"shoulder": 0.0}))
    assert where == "elbow" and "hardware.rest" in why


def test_a_watchdog_that_would_trip_between_two_cycles_is_refused():
    assert "two cycles" in problems(arm("dynamixel", rate=10, watchdog=0.1))[0][1]


def test_lines_that_the_baud_rate_cannot_carry_are_refused():
    assert "needs 180000 baud" in problems(arm("text", rate=1000))[0][1]
