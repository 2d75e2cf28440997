import os
import tty
from contextlib import ExitStack

import pytest

from legkin_ros.control.clock import SteadyClock
from legkin_ros.hardware.exchange import BusLink, BusRequest, transact
from legkin_ros.hardware.port import Port, wait_readable
from legkin_ros.hardware.servos.dynamixel1 import frames as dynamixel1
from legkin_ros.hardware.servos.feetech import frames as feetech
from legkin_ros.hardware.servos.feetech_scs import frames as feetech_scs
from legkin_ros.hardware.servos.hiwonder import frames as hiwonder
from legkin_ros.hardware.servos.registers.access import read_request
from legkin_ros.hardware.servos.registers.frames import StatusPacket
from support.hardware import golden

READ = BusRequest(feetech.DIALECT.read(1, feetech.POSITION), (1,), 8, 2)
REPLY = golden("sts_read_reply")[0]["bytes"]


@pytest.fixture
def connect():
    """Gives a link on a new pseudo-terminal, and the far end."""
    with ExitStack() as stack:

        def make(echo=False, dialect=feetech.DIALECT):
            far, near = os.openpty()
            tty.setraw(near)
            link = BusLink(Port(os.ttyname(near), 1_000_000), dialect.statuses(), 5.0)
            for close, *arguments in (os.close, far), (os.close, near), (link.port.close,):
                stack.callback(close, *arguments)

            def wait(fds, _):
                if wait_readable([far], 0):
                    os.write(far, os.read(far, 99) * echo)
                return wait_readable(fds, 0)

            link.open(feetech.DIALECT.sync_read(feetech.POSITION, [1]), SteadyClock(), wait)
            return link, far

        yield make


def ask(link, far, pieces, request=READ):
    answers, pieces = [], list(pieces)

    def talk():
        answers.append((yield request))

    def wait(fds, _):
        if pieces:
            os.write(far, pieces.pop(0))
        return wait_readable(fds, 0)

    transact([(link, talk())], SteadyClock(), wait)
    return answers[0]


def test_an_echo_that_looks_like_a_reply_is_dropped(connect):
    link, far = connect(echo=True)
    stream = golden("sts_echo_then_reply")[0]["bytes"]
    status = ask(link, far, [stream[:5], stream[5:8], stream[8:]]).frames[1]
    assert (status.error, int.from_bytes(status.params, "little")) == (0, 1304)


@pytest.mark.parametrize(
    ("name", "table"), [("dxl1", dynamixel1), ("scs", feetech_scs), ("lx", hiwonder)]
)
def test_each_familys_echo_is_told_from_its_reply(connect, name, table):
    (frame,), dialect = golden(f"{name}_echo_then_reply"), table.DIALECT
    request = read_request(dialect, table.POSITION, (1,), False)
    assert frame["bytes"].startswith(request.data)
    status = ask(*connect(True, dialect), [frame["bytes"]], request).frames[1]
    assert int.from_bytes(status.params, dialect.order) == frame["fields"]["position"]


def test_a_reply_that_lost_an_ff_is_not_mended_by_the_next_header(connect):
    first, second = (
        feetech.DIALECT.encode_status(StatusPacket(id, 0, b"\xff\x07")) for id in (1, 2)
    )
    request = read_request(feetech.DIALECT, feetech.POSITION, (1, 2), True)
    damaged = first[:5] + first[6:] + second
    assert feetech.DIALECT.statuses().feed(damaged)[0].params != b"\xff\x07"  # its sum is right
    answer = ask(*connect(), [damaged], request)
    assert answer.garbled and not answer.frames
    assert len(ask(*connect(), [first + second], request).frames) == 2


def test_without_an_echo_a_reply_that_equals_the_request_is_kept(connect):
    assert ask(*connect(), [READ.data]).frames[1].params == READ.data[5:7]


def test_a_late_reply_is_not_taken_for_the_next(connect):
    link, far = connect()
    os.write(far, REPLY)
    assert wait_readable([link.port.fd], 5)
    answer = ask(link, far, [])
    assert not answer.frames and not answer.garbled


@pytest.mark.parametrize("wrong", [REPLY[:6], golden("sts_ack")[0]["bytes"]])
def test_a_short_reply_or_one_without_its_data_gives_no_value(connect, wrong):
    assert not ask(*connect(), [wrong]).frames


def test_a_reply_is_not_late_while_earlier_frames_are_still_leaving_the_adapter(connect):
    link, _ = connect()
    link.ask(BusRequest(bytes(1000)), now=100.0)
    link.ask(READ, now=100.0)
    assert link.deadline == pytest.approx(100 + (1000 + 8 + 8) * 10e-6 + 0.0005 + 5.0, abs=1e-9)


def test_buses_are_served_side_by_side(connect):
    (first, far_1), (second, far_2), waited_on = connect(), connect(), []

    def talk():
        for _ in range(3):
            assert (yield READ).frames

    def wait(fds, _):
        waited_on.append(len(fds))
        for far in far_1, far_2:
            os.write(far, REPLY)
        return wait_readable(fds, 0)

    transact([(first, talk()), (second, talk())], SteadyClock(), wait)
    assert waited_on == [2, 2, 2]
