import pytest

import legkin_ros as lk
from legkin_ros.errors import JobError
from legkin_ros.hardware.calibration.fit_stiffness import loaded_joints, measure_stiffness
from legkin_ros.hardware.calibration.subject import uncorrected
from support.cli import legkin
from support.drawing import bundled
from support.servo_models import with_figures


@pytest.fixture
def quick_strokes(monkeypatch):
    """test/cli/test_calibrate_servos.py has the sweep at its own speed, on emulated servos."""
    monkeypatch.setattr("legkin_ros.hardware.calibration.fit_stiffness._STROKE", 1.5)


def test_a_servo_that_hardly_sags_gets_no_made_up_figure(quick_strokes):
    with (
        lk.connect(uncorrected(with_figures(bundled("so101"), kp=150, kd=3))) as arm,
        pytest.raises(JobError, match="too little to measure"),
    ):
        measure_stiffness(arm, "elbow_flex")


def test_strokes_that_disagree_are_not_blamed_on_a_stiff_servo(quick_strokes, monkeypatch):
    with lk.connect(uncorrected(bundled("so101"))) as arm:
        sweep = arm.sweep

        def tugged(trajectory):
            goal = sweep(trajectory)
            goal.result.positions[goal.result.times > 4.5] += 0.03
            return goal

        monkeypatch.setattr(arm, "sweep", tugged)
        with pytest.raises(JobError, match="strokes disagree"):
            measure_stiffness(arm, "elbow_flex")


def test_only_joints_that_gravity_loads_are_measured():
    robot = bundled("so101")
    assert loaded_joints(robot, robot.joint_names) == ["shoulder_lift", "elbow_flex"]
    with pytest.raises(lk.LegkinError, match="gravity hardly loads shoulder, elbow"):
        loaded_joints(bundled("pen_arm"), ["shoulder", "elbow"])


def test_the_command_tries_it_on_the_simulator_and_saves_nothing(quick_strokes):
    run = legkin("calibrate", "stiffness", "so101", "--joint", "elbow_flex", "--json")
    assert run.json["stiffness"] == pytest.approx({"elbow_flex": 8.9}, rel=0.03)
    assert run.json["saved"] is None
