import pytest

from legkin_ros.hardware.servos.framing import FrameError
from legkin_ros.hardware.servos.hiwonder import FAMILY, frames as lx
from legkin_ros.hardware.servos.hiwonder.models import LX_16A
from legkin_ros.hardware.servos.registers.frames import Memory
from support.hardware import golden

WHOLE = [frame for frame in golden("lx", valid=True) if frame["direction"] != "stream"]


def frame(name):
    return golden(name)[0]["bytes"]


@pytest.mark.parametrize("frame", WHOLE, ids=lambda frame: frame["name"])
def test_frames_are_those_of_the_outside_library(frame):
    fields = frame["fields"]
    parts = fields["id"], fields["command"], bytes.fromhex(fields["params"])
    assert lx.encode(*parts) == frame["bytes"]
    assert lx.decode_instruction(frame["bytes"]) == parts


def test_the_drivers_registers_become_the_servos_commands():
    assert lx.DIALECT.read(1, lx.POSITION) == frame("lx_read_position")
    assert lx.DIALECT.read(254, lx.ID) == frame("lx_read_id_all")
    assert lx.DIALECT.write(1, lx.TORQUE, 0) == frame("lx_torque_off")
    assert lx.DIALECT.sync_write(lx.GOAL, {1: 500 | 1000 << 16}) == frame("lx_move")


def test_a_position_below_the_range_is_negative():
    params = lx.decode_status(frame("lx_position_negative")).params
    assert FAMILY.series.movement(params, Memory(), LX_16A)[0] == -20


def test_a_damaged_frame_is_rejected():
    with pytest.raises(FrameError):
        lx.decode_status(frame("lx_bad_checksum"))
