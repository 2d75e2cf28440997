import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.derive.servos import ideal_servos_note
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.servo_models import SERVO_MODELS
from legkin_ros.sim.simulator import Simulator
from support.cli import legkin
from support.drawing import bundled, own_profile
from support.models import arm_profile


def test_a_model_gives_its_row_and_single_keys_override_it(tmp_path):
    text = "servos: {model: STS-3215, delay: 0.03, joints: {elbow: {model: XL330-M288, kp: 1.2}}}"
    robot = lk.load(arm_profile(tmp_path, text))
    shoulder, elbow = robot.servos.values()
    assert (shoulder.model, shoulder.input, shoulder.kp) == ("sts3215", "position", 8.9)
    assert (elbow.kp, elbow.stall_torque, elbow.delay, shoulder.delay) == (1.2, 0.52, 0.03, 0.03)
    assert (robot.max_effort <= [1.91, 0.52]).all() and (robot.max_speed <= [4.4, 10.8]).all()


def test_a_gear_scales_the_row_to_the_joint(tmp_path):
    servos = {"joints": {"lift": {"model": "sg90"}}}
    lift = lk.load(own_profile(tmp_path / "arm.yaml", servos=servos)).servos["lift"]
    # A pinion of 10 mm radius.
    assert (lift.stall_torque, lift.no_load_speed) == pytest.approx((18, 0.105))
    assert (lift.backlash, lift.kp) == pytest.approx((np.radians(1) / 100, 18 / 0.0012))


@pytest.mark.parametrize("model", SERVO_MODELS)
def test_every_model_holds_an_arm_still(model, tmp_path):
    robot = lk.load(arm_profile(tmp_path, f"servos: {{model: {model}}}"))
    with Simulator(robot) as simulator:
        simulator.sleep_until(0.2)
        assert np.abs(simulator.read().velocity).max() < 1e-3 and not simulator.fault


@pytest.mark.parametrize(
    ("servos", "message"),
    [
        ("{model: sts3216}", "no servo model 'sts3216'; the table has sts3215,"),
        ("{model: mg996r, input: impedance}", "takes only a position; remove `input`"),
        ("{backlash: 1.5}", "servos.backlash"),
        ("{delay: 20}", "servos.delay"),
        ("{no_load_speed: 5}", "no stall_torque"),
        ("{model: sg90, friction: 0.2}", "cannot move"),
    ],
)
def test_servos_that_cannot_be_are_refused(servos, message, tmp_path):
    with pytest.raises(lk.LegkinError, match=message):
        lk.load(arm_profile(tmp_path, f"servos: {servos}"))


def test_gains_left_over_from_other_servos_are_pointed_out(tmp_path, caplog):
    lk.load(own_profile(tmp_path / "arm.yaml", "pen_arm", servos={"model": "mg996r"}))
    assert "has kp 400, where the mg996r has 9" in caplog.text


def test_measurements_replace_the_row(tmp_path):
    robot = lk.load(arm_profile(tmp_path, "servos: {model: sts3215}"))
    update_calibration(robot, {"elbow": {"stiffness": 16, "backlash": 0.02, "lag": 0.1}})
    elbow = lk.load(robot.source).servos["elbow"]
    assert (elbow.kp, elbow.lag) == (16, 0.1)
    assert elbow.play + 2 * elbow.friction / elbow.kp == pytest.approx(0.02)


def test_a_result_owns_up_to_ideal_servos_only_where_real_ones_differ():
    assert "assumed ideal servos, and real hobby servos" in ideal_servos_note(bundled("pen_arm"))
    assert not ideal_servos_note(bundled("so101"))
    assert not ideal_servos_note(with_protocol(bundled("pen_arm"), "unitree_go"))
    assert not ideal_servos_note(lk.from_dh([{"a": 0.1}]))


def test_the_commands_end_a_simulated_result_with_that_note():
    moved = legkin("move", "pen_arm", "--xyz", "0.33,0.1,0", "--json")
    drawn = legkin("draw", "pen_arm", "--text", "l", "--true-size")
    assert "assumed ideal servos" in moved.json["note"] and moved.json["note"] in drawn.out
