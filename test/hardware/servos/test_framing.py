from contextlib import suppress

import pytest
from hypothesis import given, settings, strategies as st

from legkin_ros.hardware.servos.dynamixel import frames as dynamixel
from legkin_ros.hardware.servos.dynamixel1 import frames as dynamixel1
from legkin_ros.hardware.servos.feetech import frames as feetech
from legkin_ros.hardware.servos.feetech_scs import frames as feetech_scs
from legkin_ros.hardware.servos.framing import FrameError
from legkin_ros.hardware.servos.hiwonder import frames as hiwonder
from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import StatusPacket
from legkin_ros.hardware.servos.text import frames as text
from legkin_ros.hardware.servos.unitree_go import frames as unitree_go
from support.hardware import golden

quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)
KINDS = {
    "unitree_reply": (unitree_go.replies, unitree_go.decode_reply),
    "dxl1": (dynamixel1.DIALECT.statuses, summed.decode_status),
    "scs": (feetech_scs.DIALECT.statuses, summed.decode_status),
    "lx": (hiwonder.DIALECT.statuses, hiwonder.decode_status),
    "dxl_": (dynamixel.DIALECT.statuses, dynamixel.decode_status),
    "sts": (feetech.DIALECT.statuses, summed.decode_status),
}
REPLIES = {k: [f["bytes"] for f in golden(k, direction="from_motor", valid=True)] for k in KINDS}
# Random bytes alone would hardly ever look like the start of a frame.
PIECES = [b"\xff", b"\xff\xff", b"\xfd", b"\xff\xff\xfd\x00", b"\xfd\xee", b"\x00", b"J 1", b"\n"]
PIECES += [b"\x55", b"\x55\x55"]
noise = st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=12).map(b"".join)


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(noise, st.integers(1, 20))
def test_decoders_resynchronise_after_any_bytes_in_any_pieces(kind, junk, size):
    make, decode = KINDS[kind]
    decoder, stream = make(), junk + b"".join(REPLIES[kind])
    found = [f for at in range(0, len(stream), size) for f in decoder.feed(stream[at : at + size])]
    found += decoder.finish()
    assert found[-len(REPLIES[kind]) :] == [decode(frame) for frame in REPLIES[kind]]


@quick
@given(noise)
def test_the_line_decoder_resynchronises(junk):
    decoder = text.LineDecoder()
    assert (decoder.feed(junk + b"J 1.5") + decoder.feed(b"0 -2.00\n"))[-1] == [1.5, -2.0]


@quick
@given(noise)
def test_decoding_raises_nothing_but_its_own_error(junk):
    decoders = [decode for _, decode in KINDS.values()]
    decoders += [dynamixel.decode_instruction, summed.decode_instruction]
    for decode in [*decoders, unitree_go.decode_command, text.decode]:
        with suppress(FrameError):
            assert decode(junk) is not None


@pytest.mark.parametrize("table", [dynamixel, feetech])
@quick
@given(noise, st.integers(0, 252), st.integers(0, 255))
def test_any_data_survives_the_round_trip(table, data, id, error):
    status = StatusPacket(id, error, data)
    assert table.DIALECT.statuses().feed(table.DIALECT.encode_status(status)) == [status]


@pytest.mark.parametrize("kind", KINDS)
def test_no_single_flipped_bit_gives_a_frame(kind):
    for frame in REPLIES[kind]:
        for bit in range(8 * len(frame)):
            flipped = (int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame))
            decoder = KINDS[kind][0]()
            assert decoder.feed(flipped) + decoder.finish() == []
