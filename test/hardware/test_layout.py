import math

import pytest

import legkin_ros as lk
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import lay_out, with_hardware, with_protocol
from legkin_ros.hardware.plant import HardwarePlant
from support.hardware import PROTOCOLS, Wire, arm, go_to, load, truth, with_entry


def test_the_quadruped_has_two_buses_of_six_with_the_right_legs_mirrored():
    front, rear = lay_out(load("quadruped"))
    channels = front.channels + rear.channels
    assert [channel.id for channel in channels] == list(range(1, 13))
    assert [channel.name[:2] for channel in channels[::3]] == ["FL", "FR", "RL", "RR"]
    assert [channel.ratio for channel in channels] == ([6.33] * 3 + [-6.33] * 3) * 2
    assert (len(front.channels), front.baud) == (6, 4_000_000)


@pytest.mark.parametrize("ports", [["/a", "/b"], ["rear=/b", "/a"], ["rear=/b", "front=/a"]])
def test_ports_come_in_order_or_by_name(ports):
    assert [bus.port for bus in lay_out(load("quadruped"), ports)] == ["/a", "/b"]


@pytest.mark.parametrize(
    ("ports", "why"),
    [
        (["/a"], "one port for each bus"),
        (["rear=/a", "rear=/b"], "one port for each bus"),
        (["/a", "/a"], "a port of its own"),
        (["raer=/a", "/b"], "did you mean 'rear'"),
    ],
)
def test_ports_that_do_not_match_the_buses_are_refused(ports, why):
    with pytest.raises(lk.LegkinError, match=why):
        lay_out(load("quadruped"), ports)


def test_a_bad_table_is_refused_at_start(tmp_path):
    robot, ports = arm("dynamixel"), [str(tmp_path / "port")]
    with pytest.raises(lk.LegkinError, match="shoulder and elbow share ID 1"):
        HardwarePlant(with_entry(robot, "elbow", id=1), ports)
    only_one = {"shoulder": robot.profile.hardware.joints["shoulder"]}
    with pytest.raises(lk.LegkinError, match="'elbow' is missing"):
        HardwarePlant(with_hardware(robot, joints=only_one), ports)
    with pytest.raises(lk.LegkinError, match="has no `hardware:` section"):
        HardwarePlant(load("a1"), ports)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_any_robot_takes_any_protocol_numbered_from_1_and_centred(protocol):
    (bus,) = lay_out(with_protocol(load("a1"), protocol))
    assert [channel.id for channel in bus.channels] == list(range(1, 13))
    for channel in bus.channels:
        assert channel.angle(channel.lower) == pytest.approx(-channel.angle(channel.upper))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_sliding_joint_works_on_every_protocol(protocol):
    with rehearse(with_protocol(load("plotter"), protocol)) as rig:
        rig.controller.enable()
        go_to(rig.controller, [0.0, 1.5, 0.002])
        rig.controller.run(1.0)
        assert truth(rig)[2] == pytest.approx(0.002, abs=2e-4)


def test_an_endless_joint_is_held_to_one_turn_of_a_position_servo():
    robot = with_protocol(lk.from_dh([{"a": 1.0}, {"a": 0.7}]), "feetech")
    assert (robot.upper - robot.lower < math.tau).all()
    assert len(lay_out(robot)[0].channels) == 2


def test_naming_the_profiles_own_protocol_keeps_its_table():
    robot = with_entry(arm("dynamixel"), "elbow", sign=-1, id=7)
    with rehearse(with_protocol(robot, "dynamixel"), emulated=robot) as rig:
        wire = Wire(rig.emulator, "dynamixel")
        assert rig.plant.enable().position == pytest.approx(truth(rig), abs=0.002)
        assert dict(wire.writes())[116] == {1: 2048 - 332, 7: 2048 - 1199}


def test_another_protocol_says_that_it_drops_the_signs(caplog):
    with_protocol(with_entry(arm("dynamixel"), "elbow", sign=-1), "feetech")
    assert "signs and zeros of pen_arm are for dynamixel servos" in caplog.text


def test_a_protocol_that_only_some_buses_have_is_refused():
    buses = {"bus1": {"protocol": "feetech", "port": "a"}, "b": {"protocol": "text", "port": "b"}}
    robot = with_hardware(with_entry(arm("feetech"), "elbow", bus="b", id=1), buses=buses)
    with pytest.raises(lk.LegkinError, match="only some of its buses"):
        with_protocol(robot, "feetech")
