import math

import pytest

from legkin_ros.hardware.servos.dynamixel import frames as dynamixel
from legkin_ros.hardware.servos.dynamixel1 import frames as ax
from legkin_ros.hardware.servos.family import servo_family
from legkin_ros.hardware.servos.feetech import frames as feetech
from legkin_ros.hardware.servos.feetech_scs import frames as scs
from legkin_ros.hardware.servos.framing import FrameError
from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import (
    PING,
    READ,
    SYNC_READ,
    SYNC_WRITE,
    WRITE,
    Instruction,
    Memory,
    Register,
    StatusPacket,
    signed_magnitude,
)
from legkin_ros.hardware.servos.registers.identify import model_of
from support.hardware import golden


def each(**wanted):
    cases = [
        pytest.param(table, frame, id=frame["name"])
        for table, prefix in [(dynamixel, "dxl_"), (feetech, "sts"), (ax, "dxl1"), (scs, "scs")]
        for frame in golden(prefix, **wanted)
    ]
    return pytest.mark.parametrize(("table", "frame"), cases)


def codec(table):
    return dynamixel if table is dynamixel else summed


@each(direction="to_motor", valid=True)
def test_instructions_are_the_makers_bytes(table, frame):
    fields, dialect = frame["fields"], table.DIALECT
    id, instruction = fields["id"], fields["instruction"]
    packet = Instruction(id, instruction, bytes.fromhex(fields["params"]))
    assert dialect.encode_instruction(packet) == frame["bytes"]
    assert codec(table).decode_instruction(frame["bytes"]) == packet

    def spelt(value):
        if isinstance(value, list):  # several registers of two bytes
            data = b"".join(each.to_bytes(2, dialect.order) for each in value)
            return int.from_bytes(data, dialect.order)
        if table is feetech:
            return feetech.unsigned(value, fields.get("sign_bit", 15))
        return value % 2**32

    register = Register(fields.get("address"), fields.get("size", fields.get("length", 1)))
    if instruction == PING:
        assert dialect.ping(id) == frame["bytes"]
    if instruction == READ:
        assert dialect.read(id, register) == frame["bytes"]
    if instruction == SYNC_READ:
        assert dialect.sync_read(register, fields["ids"]) == frame["bytes"]
    if instruction == WRITE and "value" in fields:
        assert dialect.write(id, register, spelt(fields["value"])) == frame["bytes"]
    if instruction == SYNC_WRITE and "values" in fields and register.size <= 4:
        values = {int(id): spelt(value) for id, value in fields["values"].items()}
        assert dialect.sync_write(register, values) == dialect.guard(frame["bytes"])


@each(direction="from_motor", valid=True)
def test_replies_decode_exactly(table, frame):
    fields = frame["fields"]
    status = StatusPacket(fields["id"], fields["error"], bytes.fromhex(fields["params"]))
    assert codec(table).decode_status(frame["bytes"]) == status
    assert table.DIALECT.encode_status(status) == frame["bytes"]


@each(valid=False)
def test_malformed_frames_are_rejected(table, frame):
    for decode in codec(table).decode_status, codec(table).decode_instruction:
        with pytest.raises(FrameError):
            decode(frame["bytes"])


def test_negative_values_follow_each_makers_rule():
    data = dynamixel.decode_status(golden("dxl_state_negative")[0]["bytes"]).params
    assert dynamixel.signed(dynamixel.POSITION.within(Register(126, 10), data)) == -5000
    data = summed.decode_status(golden("sts_state_negative")[0]["bytes"]).params
    block = Register(56, 8)
    assert signed_magnitude(feetech.POSITION.within(block, data)) == -5
    assert signed_magnitude(feetech.SPEED.within(block, data)) == -300
    assert signed_magnitude(Register(60, 2).within(block, data), 10) == -250


def test_a_checksum_of_ff_does_not_hide_the_next_frame():
    first, second = golden("sts_checksum_ff")[0]["bytes"], golden("sts_read_reply")[0]["bytes"]
    assert len(feetech.DIALECT.statuses().feed(first + second)) == 2
    assert feetech.DIALECT.statuses().feed(first[3:] + second) == [StatusPacket(1, 0, b"\x18\x05")]


@pytest.mark.parametrize(
    ("protocol", "name", "model", "speed"),
    [
        ("dynamixel1", "dxl1_state_negative", b"\x0c\x00\x18\x01", -100 * 0.111 * math.tau / 60),
        (
            "feetech_scs",
            "scs_state_negative",
            b"\0\0\x01\x05\x04\x01",
            -math.radians(300 * 300 / 1023),
        ),
    ],
)
def test_speeds_keep_their_sign_in_either_byte_order(protocol, name, model, speed):
    series, params = (
        servo_family(protocol).series,
        summed.decode_status(golden(name)[0]["bytes"])[2],
    )
    entry = model_of(series, 1, model)
    assert series.movement(params[:4], Memory(), entry) == pytest.approx((511, speed))
