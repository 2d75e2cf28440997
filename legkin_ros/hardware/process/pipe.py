"""Python objects between two processes, in a time that does not grow with their arrays."""

import mmap
import os
import pickle
import socket
from array import array
from collections.abc import Iterator
from typing import Any

_LARGEST = 60_000  # bytes that go through the socket; more go by shared memory


class PeerGoneError(Exception):
    """The process at the other end has ended."""


class ObjectPipe:
    """One end of a `socket_pair`. Each object arrives whole or not at all, from any thread."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end

    def fileno(self) -> int:
        """For `select`."""
        return self._socket.fileno()

    def send(self, value: object, *, block: bool = True) -> bool:
        """Send `value`. Without `block`, give up and return False if the pipe is full."""
        arrays: list[pickle.PickleBuffer] = []

        def in_band(buffer: pickle.PickleBuffer) -> bool:
            if not (small := buffer.raw().nbytes < _LARGEST // 4):
                arrays.append(buffer)
            return small

        data = pickle.dumps(value, 5, buffer_callback=in_band)
        flags = socket.MSG_NOSIGNAL | (0 if block else socket.MSG_DONTWAIT)
        try:
            if arrays or len(data) > _LARGEST:
                self._share([memoryview(data), *(each.raw() for each in arrays)], flags)
            else:
                self._socket.send(data, flags)
        except BlockingIOError:
            return False
        except OSError as error:
            raise PeerGoneError from error
        return True

    def receive(self) -> Iterator[Any]:
        """All that has come. It never waits."""
        while True:
            try:
                data, extras, *_ = self._socket.recvmsg(
                    _LARGEST, socket.CMSG_SPACE(4), socket.MSG_DONTWAIT
                )
            except BlockingIOError:
                return
            except ConnectionResetError:
                continue  # it ended with something unread; what it had sent is still here
            if not data:
                raise PeerGoneError
            yield _mapped(pickle.loads(data), extras[0][2]) if extras else pickle.loads(data)

    def close(self) -> None:
        """Tell the other end, even if a forked child has a copy of this one."""
        if self._socket.fileno() >= 0:
            self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()

    def _share(self, parts: list[memoryview], flags: int) -> None:
        with open(os.memfd_create("legkin"), "wb") as memory:
            spans = []
            for part in parts:
                start = memory.seek(-memory.tell() % 64, os.SEEK_CUR)  # aligned for NumPy
                spans.append((start, start + memory.write(part)))
            memory.flush()
            rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [memory.fileno()])
            self._socket.sendmsg([pickle.dumps(spans)], [rights], flags)


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """The two ends for an `ObjectPipe` each."""
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def _mapped(spans: list[tuple[int, int]], rights: bytes) -> Any:
    with open(array("i", rights)[0], "rb") as memory:
        whole = memoryview(mmap.mmap(memory.fileno(), 0, access=mmap.ACCESS_READ))
    data, *arrays = (whole[start:end] for start, end in spans)
    return pickle.loads(data, buffers=arrays)
