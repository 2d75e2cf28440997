import pytest

import legkin_ros as lk
from legkin_ros.errors import JobError
from legkin_ros.hardware.calibration.fit_stiffness import loaded_joints, measure_stiffness
from legkin_ros.hardware.calibration.subject import uncorrected
from support.cli import legkin
from support.drawing import bundled
from support.servo_models import connected, with_figures


def test_it_finds_the_stiffness_of_emulated_servos():
    robot = bundled("so101")
    with connected(uncorrected(robot), with_figures(robot, kp=17.8)) as (arm, _):
        assert measure_stiffness(arm, "shoulder_lift").kp == pytest.approx(17.8, rel=0.05)


def test_a_servo_that_hardly_sags_gets_no_made_up_figure():
    robot = bundled("so101")
    with (
        connected(uncorrected(robot), with_figures(robot, kp=150, kd=3)) as (arm, _),
        pytest.raises(JobError, match="too little to measure"),
    ):
        measure_stiffness(arm, "elbow_flex")


def test_only_joints_that_gravity_loads_are_measured():
    robot = bundled("so101")
    assert loaded_joints(robot, robot.joint_names) == ["shoulder_lift", "elbow_flex"]
    with pytest.raises(lk.LegkinError, match="gravity hardly loads shoulder, elbow"):
        loaded_joints(bundled("pen_arm"), ["shoulder", "elbow"])


def test_the_command_tries_it_on_the_simulator_and_saves_nothing():
    run = legkin("calibrate", "stiffness", "so101", "--joint", "elbow_flex", "--json")
    assert run.json["stiffness"] == pytest.approx({"elbow_flex": 8.9}, rel=0.03)
    assert run.json["saved"] is None
