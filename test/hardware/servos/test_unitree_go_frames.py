import math

import pytest

from legkin_ros.hardware.servos.framing import FrameError
from legkin_ros.hardware.servos.unitree_go import frames as go
from support.hardware import golden


def each(**wanted):
    return pytest.mark.parametrize("frame", golden("unitree", **wanted), ids=lambda f: f["name"])


@each(direction="to_motor")
def test_commands_are_the_makers_bytes(frame):
    command = go.MotorCommand(**frame["fields"])
    assert go.encode_command(command) == frame["bytes"]
    assert go.decode_command(frame["bytes"]) == command


@each(direction="from_motor", valid=True)
def test_replies_mean_what_the_makers_library_says(frame):
    reply, rotor = go.decode_reply(frame["bytes"]), frame["rotor"]
    assert reply == go.Reply(**frame["fields"])
    assert go.encode_reply(reply) == frame["bytes"]
    assert reply.torque / go.TORQUE_SCALE == rotor["torque_nm"]
    assert reply.speed / go.SPEED_SCALE == pytest.approx(rotor["speed_rad_s"], rel=1e-5)
    assert reply.position / go.POSITION_SCALE == pytest.approx(rotor["position_rad"], rel=1e-5)


@each(valid=False)
def test_malformed_replies_are_rejected(frame):
    with pytest.raises(FrameError):
        go.decode_reply(frame["bytes"])
    assert go.replies().feed(frame["bytes"]) == []


@pytest.mark.parametrize(
    "fields",
    [{"id": 16}, {"id": -1}, {"position": math.nan}, {"torque": 40000}, {"kp": -1}, {"mode": 8}],
    ids=str,
)
def test_what_the_makers_library_would_mangle_is_refused(fields):
    with pytest.raises(FrameError):
        go.encode_command(go.MotorCommand(0)._replace(**fields))
