import pytest

from support.cli import legkin
from support.hardware import arm, running_emulator


def test_it_shows_settings_and_renumbers_the_servo_that_is_named(tmp_path):
    command = "servo", "--port", tmp_path / "port", "--protocol", "feetech", "--baud", 1_000_000
    command += "--timeout", 0.3
    with running_emulator(arm("feetech"), tmp_path, physics=False) as emulator:
        shown = legkin(*command, "--id", 2)
        unsure = legkin(*command, "--set-id", 5)
        changed = legkin(*command, "--id", 2, "--set-id", 5, "--json")
        absent = legkin(*command, "--id", 2)
    assert "ID 2: STS3215 at 1000000 baud\n  position 3247, limits 0 to 4095" in shown.out
    assert unsure.code == 2 and "choose one with --id" in unsure.err
    assert [servo["id"] for servo in changed.json["servos"]] == [5]
    assert absent.code == 1 and "with ID 2" in absent.err
    assert [servo.id for servo in emulator.lines[0].chain.servos] == [1, 5]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["unitree_go"], "have no settings"),
        (["hiwonder", "--reboot"], "cannot be rebooted"),
        (["dynamixel", "--id", 253], "IDs run from 0 to 252"),
        (["feetech", "--set-baud", 9600], "not at 9600"),
    ],
)
def test_what_the_servos_cannot_do_is_refused_before_the_port_is_opened(tmp_path, options, why):
    outcome = legkin("servo", "--port", tmp_path / "none", "--protocol", *options)
    assert outcome.code == 2 and why in outcome.err
