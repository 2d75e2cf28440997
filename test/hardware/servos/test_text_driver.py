import itertools
import re

import numpy as np

import legkin_ros as lk
from legkin_ros.hardware.diagnostics import Diagnostics
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import lay_out
from support.hardware import Wire, go_to, load


def test_only_j_lines_go_out_at_50_hz_from_rest_once_the_board_has_reset():
    with rehearse(load("pen_arm")) as rig:
        wire, states = Wire(rig.emulator, "text"), []
        assert rig.plant.buses[0].link.port.baud == 115200
        rig.controller.enable()
        assert rig.plant.clock.now() >= 2.0 and wire.bytes == b""
        go_to(rig.controller, [0.0, np.pi / 2])
        rig.controller.run(1.0, states.append)
        rig.plant.close()
        rig.emulator.serve()
    assert re.fullmatch(rb"(J -?\d+\.\d\d -?\d+\.\d\d\n){51}", wire.bytes)
    assert wire.bytes.startswith(b"J -29.22 105.42\n") and wire.bytes.endswith(b"J 0.00 90.00\n")
    assert states[-1].position.tolist() == [0.0, np.pi / 2] and np.isnan(states[-1].effort).all()


def test_an_angle_beyond_the_sketchs_travel_is_warned_of_and_shown_while_it_lasts(caplog):
    with rehearse(load("pen_arm")) as rig:
        diagnostics = Diagnostics(rig.plant)
        rig.controller.enable()
        assert "elbow asks its servo for 105.4°" in caplog.text
        assert "stops at ±90°" in diagnostics.reports()[2].message
        go_to(rig.controller, [-1.7, 1.0])
        rig.controller.run(0.6)
        _, shoulder, elbow = diagnostics.reports()
    assert "-97.4°" in shoulder.message and "°" not in elbow.message
    assert [record.args[0] for record in caplog.records] == ["elbow", "shoulder"]


def test_the_plotter_reaches_all_its_paper_within_the_sketchs_travel():
    robot = load("plotter")
    chain, channels = lk.Chain(robot), lay_out(robot)[0].channels
    z = chain.fk(robot.home_q)[2, 3]
    for x, y in itertools.product(np.linspace(0.22, 0.42, 5), np.linspace(0.0, 0.2, 5)):
        angles = [c.angle(q) for c, q in zip(channels, chain.ik((x, y, z)).q, strict=True)]
        assert np.abs(angles).max() < np.pi / 2
