import pytest

from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.lockstep import Lockstep
from legkin_ros.hardware.emulator.servo import LIMP
from legkin_ros.hardware.layout import with_hardware
from legkin_ros.hardware.scan import Found, scan
from support.hardware import TABLES, arm, with_entry


class Instant(Lockstep):
    def sleep_until(self, moment):
        """Nothing moves during a scan, so the physics can be left out."""


def scanned(emulator, protocol, bauds=()):
    clock = Instant(emulator)
    return scan(str(emulator.lines[0].path), protocol, bauds, clock=clock, wait=clock.wait)


@pytest.mark.parametrize(
    ("protocol", "baud", "id", "model"),
    [
        ("unitree_go", 4_000_000, 14, "GO-M8010-6"),
        ("dynamixel", 57600, 252, "XM430-W350"),
        ("feetech", 250_000, 253, "STS3215"),
        ("dynamixel1", 57600, 253, "AX-12A"),
        ("feetech_scs", 500_000, 253, "SCS0009"),
        ("hiwonder", 115200, 85, "LX-16A"),
    ],
)
def test_rate_ids_and_models_are_found_through_an_echo(tmp_path, protocol, baud, id, model):
    buses = {"bus1": {"protocol": protocol, "port": "unused", "baud": baud}}
    robot = with_hardware(with_entry(arm(protocol), "elbow", id=id), buses=buses)
    with Emulator(robot, [tmp_path / "port"], noise=Noise(echo=True, split=True)) as emulator:
        assert scanned(emulator, protocol) == [Found(baud, 1, model), Found(baud, id, model)]
        emulator.step()
        assert all(shaft.drive == LIMP for shaft in emulator.shafts.values())


@pytest.mark.parametrize("protocol", TABLES)
def test_a_shared_id_is_reported_as_garbled(tmp_path, protocol):
    with Emulator(arm(protocol), [tmp_path / "port"]) as emulator:
        emulator.lines[0].chain.servos[1].memory.put(TABLES[protocol].ID, 1)
        assert scanned(emulator, protocol, [1_000_000]) == [Found(1_000_000, 1, None)]


def test_a_port_that_ignores_the_rate_lists_each_servo_once(tmp_path):
    with Emulator(arm("feetech"), [tmp_path / "port"]) as emulator:
        assert [(f.baud, f.id) for f in scanned(emulator, "feetech")] == [(10**6, 1), (10**6, 2)]
