from itertools import count

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.errors import JobError
from legkin_ros.hardware.calibration.fit_curve import measure_curve, unmeasured
from legkin_ros.hardware.calibration.prompts import typed_number
from legkin_ros.hardware.layout import lay_out
from legkin_ros.model.profile.calibration import update_calibration
from support.drawing import SQUARE, distances, own_profile, pen_xy
from support.servo_models import connected, hobby_arm, protractor, worn


def errors_of_the_square(robot, machine):
    """From the true pen to the outline, while it is truly down."""
    with connected(robot, machine) as (arm, emulator):
        rows = []
        emulator.record = rows.append
        arm.draw("square")
    joints = np.array(rows)[::5, 1::2]
    return distances(pen_xy(joints[joints[:, 2] < 0.0005]), [SQUARE])


def test_a_protractor_cuts_the_error_of_worn_hobby_servos_fourfold(tmp_path):
    robot = hobby_arm(tmp_path)
    machine = worn(robot)
    with connected(unmeasured(robot), machine) as (arm, emulator):
        for name in "shoulder", "elbow":
            fit = measure_curve(arm, name, protractor(emulator))
            update_calibration(robot, {name: {"curve": fit.points, "backlash": fit.backlash}})
            # Backlash, dead band and friction: 1.5° + 0.5° + 0.4°.
            assert np.degrees(fit.backlash) == pytest.approx(2.4, abs=0.2)
    before = errors_of_the_square(robot, machine)
    after = errors_of_the_square(lk.load(robot.source), machine)
    assert np.sqrt(np.mean(after**2)) < np.sqrt(np.mean(before**2)) / 4
    assert after.max() < before.max() / 4


def test_slips_are_asked_again_and_a_misreading_is_refused_with_the_readings(tmp_path):
    robot, turn, prompts = hobby_arm(tmp_path), count(), []
    with connected(unmeasured(robot)) as (arm, emulator):

        def ask(prompt):
            prompts.append(prompt)
            true = protractor(emulator)(prompt)
            return {1: "", 2: "-90", 6: f"{float(true or 0) + 5}"}.get(next(turn), true)

        with pytest.raises(JobError, match=r"worst is at 105\.4 degrees.*\[\[91\.42, "):
            measure_curve(arm, "elbow", ask, np.radians(20))
    assert prompts[2].startswith("Type a number") and prompts[3].startswith("That is far off")


@pytest.mark.parametrize("text", ["-12.5", " -12,5 ", "-12.5°", "\N{MINUS SIGN}12.5 mm\r"])
def test_a_number_may_be_typed_as_people_do(text):
    assert typed_number(text) == -12.5 and typed_number("nan") is None


def test_a_curve_decides_the_angle_and_goes_with_its_zero(tmp_path, caplog):
    robot = lk.load(own_profile(tmp_path / "arm.yaml"))
    update_calibration(robot, {"elbow": {"curve": [[-1, 2.4], [0, 1.5], [1, 0.4]]}})
    elbow = lay_out(lk.load(robot.source))[0].channels[1]
    positions, angles = [3.3, 1.95, 0.95, -0.7], [-2, -0.5, 0.5, 2]
    assert [elbow.angle(q) for q in positions] == pytest.approx(angles)
    assert [elbow.position(angle) for angle in angles] == pytest.approx(positions)
    update_calibration(robot, {"elbow": {"zero": 1.0}})
    assert lay_out(lk.load(robot.source))[0].channels[1].angle(1.5) == 0.5
    assert "run `legkin calibrate curve` again" in caplog.text
    with pytest.raises(lk.LegkinError, match="only rise or only fall"):
        update_calibration(robot, {"elbow": {"curve": [[-1, 1], [0, 0], [1, 1]]}})
