"""Requests and replies on several half-duplex buses at once, in one thread.

A driver speaks as a generator, a Talk: it yields a BusRequest and is sent the Answer. While one bus
waits for its reply, the others go on.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from typing import Any, NamedTuple

from legkin_ros.control.clock import Clock
from legkin_ros.hardware.port import Port, PortError, Wait
from legkin_ros.hardware.servos.framing import Decoder

# Once a whole reply's worth of bytes has come out garbled, little more is likely to follow.
_GRACE = 0.002  # s
_REPLY_DELAY = 0.0005  # s that a Dynamixel, as it is sold, waits before each reply
_ECHO_TIME = 0.05  # s; three times what a USB adapter holds bytes back


class BusRequest(NamedTuple):
    """Bytes to send, and the replies to wait for."""

    data: bytes
    ids: Sequence[int] = ()  # who should reply
    reply_size: int = 0  # bytes on the wire, for each
    params_size: int | None = None  # a reply with another amount of data answers something else
    command: int = 0  # and so does one that names another command


class Answer(NamedTuple):
    """What came of one `BusRequest`. Times are in seconds."""

    frames: dict[int, Any]  # by ID; those that did not come in time are left out
    garbled: bool
    time: float  # of the request, which is when the servos take their readings
    latency: float


Talk = Generator[BusRequest, Answer, None]


def silent_talk() -> Talk:
    """A talk that sends nothing."""
    yield from ()


class BusLink:
    """One port, and the request that is under way on it. Times are in seconds.

    Args:
        decoder: for the replies; None if none ever come.
        timeout: how long a reply may take, beyond its time on the wire.
    """

    def __init__(self, port: Port, decoder: Decoder[Any] | None, timeout: float) -> None:
        self.port = port
        self.error = ""  # why the port is closed
        self.echoes = False
        self.deadline = 0.0
        self._decoder = decoder
        self._timeout = timeout
        self._request = BusRequest(b"")
        self._frames: dict[int, Any] = {}
        self._started = 0.0
        self._sent_by = -math.inf  # when all that was handed to the adapter will have left it
        self._echo_left = self._received = 0

    def open(self, greeting: bytes, clock: Clock, wait: Wait) -> None:
        """Open the port, and learn from `greeting` whether the adapter echoes what it sends.

        This is settled once because a Feetech request can be, byte for byte, a valid reply.
        """
        self.port.open()
        heard = b""
        if greeting:
            self.port.send(greeting * 2)  # twice, so that one damaged byte decides nothing
            patience = min(self._timeout, _ECHO_TIME) + self.port.wire_time(2 * len(greeting))
            heard = self.port.gather(patience, clock, wait)
        self.echoes = bool(greeting) and greeting in heard
        self.error = ""

    def ask(self, request: BusRequest, now: float) -> bool:
        """Send a request. True if there is anything to wait for."""
        port, (data, ids, reply_size, _, _) = self.port, request
        port.discard_input()  # whatever came late for an earlier request
        port.send(data)
        self._sent_by = max(self._sent_by, now) + port.wire_time(len(data))
        if not (ids or (self.echoes and data)):
            return False
        self._request, self._frames, self._started, self._received = request, {}, now, 0
        self._echo_left = len(data) if self.echoes else 0
        if self._decoder:
            self._decoder.clear()
        replying = len(ids) * (_REPLY_DELAY + port.wire_time(reply_size))
        self.deadline = self._sent_by + replying + self._timeout
        return True

    def listen(self, now: float) -> bool:
        """Take in what has arrived. True once everything expected has."""
        data = self.port.receive()
        if self._echo_left:
            data, self._echo_left = data[self._echo_left :], max(0, self._echo_left - len(data))
        request = self._request
        if self._decoder:
            self._received += len(data)
            self._keep(self._decoder.feed(data))
            if self._decoder.skipped and self._received >= request.reply_size * len(request.ids):
                self.deadline = min(self.deadline, now + _GRACE)
        return len(self._frames) == len(request.ids) and not self._echo_left

    def answer(self, now: float) -> Answer:
        """End the request at the time `now`, with what has come."""
        garbled = False
        self._sent_by = now
        if self._decoder and len(self._frames) < len(self._request.ids):
            self._keep(self._decoder.finish())
            garbled = self._decoder.skipped > 0
        if self._decoder and self._decoder.skipped and self._decoder.is_summed:
            self._frames, garbled = {}, True  # the lost bytes may have ended up in any of them
        return Answer(self._frames, garbled, self._started, now - self._started)

    def _keep(self, frames: Iterable[Any]) -> None:
        _, ids, _, size, command = self._request
        self._frames |= {
            frame.id: frame
            for frame in frames
            if (size is None or (len(frame.params) == size and frame.command == command))
            and frame.id in ids
        }


def transact(talks: Iterable[tuple[BusLink, Talk]], clock: Clock, wait: Wait) -> None:
    """Run each talk to its end. One whose port fails is dropped, and its link keeps the reason."""
    waiting: dict[int, tuple[BusLink, Talk]] = {}
    for link, talk in talks:
        if link.port.is_open and _advance(link, talk, None, clock):
            waiting[link.port.fd] = link, talk
    while waiting:
        first = min([link.deadline for link, _ in waiting.values()])
        before = clock.now()
        ready = wait(list(waiting), max(0.0, first - before))
        now = clock.now()
        # Bytes that came while this process was held up are read before a reply is called late.
        overdue = before if ready else first
        for fd, (link, talk) in list(waiting.items()):
            try:
                done = fd in ready and link.listen(now)
            except PortError as error:
                link.error = str(error)
                del waiting[fd]
                continue
            if not done and link.deadline > overdue:
                continue
            if not _advance(link, talk, link.answer(now), clock):
                del waiting[fd]


def _advance(link: BusLink, talk: Talk, answer: Answer | None, clock: Clock) -> bool:
    """Go on to the next request that needs waiting for. False if the talk is over."""
    try:
        request = next(talk) if answer is None else talk.send(answer)
        while not link.ask(request, now := clock.now()):
            request = talk.send(Answer({}, False, now, math.nan))
    except StopIteration:
        return False
    except PortError as error:
        link.error = str(error)
        return False
    return True
