from support.cli import legkin
from support.hardware import TABLES, arm, load, running_emulator, write_profile


def test_success_means_that_every_servo_answered_after_its_torque_went_off(tmp_path):
    robot, torque = arm("feetech"), TABLES["feetech"].TORQUE
    profile = write_profile(tmp_path / "arm.yaml", robot, reply_timeout=0.2)
    with running_emulator(robot, tmp_path) as emulator:
        servos = emulator.lines[0].chain.servos
        for servo in servos:
            servo.memory.put(torque, 1)
        assert legkin("relax", profile, "--port", tmp_path / "port").code == 0
        assert [servo.memory.get(torque) for servo in servos] == [0, 0]
        emulator.cut_power("elbow")
        outcome = legkin("relax", profile, "--port", tmp_path / "port")
    assert outcome.code == 1 and "2 (elbow) did not answer" in outcome.err


def test_hobby_servos_are_not_said_to_be_relaxed(tmp_path):
    with running_emulator(load("pen_arm"), tmp_path):
        outcome = legkin("relax", "pen_arm", "--port", tmp_path / "port")
    assert outcome.code == 1 and "switch their power off" in outcome.err
