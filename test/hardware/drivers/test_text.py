import re

import numpy as np
import pytest

from legkin_ros.hardware.emulator.lockstep import rehearse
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


@pytest.mark.parametrize(("name", "warnings"), [("pen_arm", 1), ("plotter", 0)])
def test_an_angle_beyond_the_sketchs_travel_is_warned_of_once(name, warnings, caplog):
    with rehearse(load(name)) as rig:
        rig.controller.enable()
        rig.controller.run(0.1)
    assert caplog.text.count("elbow asks its servo for 105°") == len(caplog.records) == warnings
