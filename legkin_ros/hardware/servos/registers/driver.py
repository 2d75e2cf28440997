"""Drives position servos through their registers, with sync read and write."""

import itertools
import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from legkin_ros.errors import JobError
from legkin_ros.hardware.exchange import Answer, BusRequest, Talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Reading, error_kind
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.hardware.servos.registers.frames import (
    CENTRE,
    TURN,
    Dialect,
    Register,
    StatusPacket,
)
from legkin_ros.model.profile.hardware import StopMode

_SCALE = TURN / math.tau
_TRIES = 3  # of a write: a sync write draws no reply
# Heat builds slowly and every reply carries the error flags, so the long read of health can wait.
_EXAMINE_EVERY = 4  # cycles
_GOAL_SLACK = 8  # counts by which a goal may read back off: a slack servo's may follow its shaft


class Series(Protocol):
    """What differs from one maker's servos to another's. `data` is the block just named."""

    dialect: Dialect
    torque: Register
    goal: Register
    damping: int | None  # the value of `torque` that damps, if there is one
    motion: Register  # read from every servo in every cycle
    health: Register  # read from each servo in turn
    setup: Register  # read before switching on

    def movement(self, motion: bytes, health: bytes) -> tuple[int, float]:
        """The position in counts, and the speed in rad/s."""

    def temperature(self, health: bytes) -> int: ...

    def complaint(self, error: int, health: bytes) -> str:
        """What a reply's error byte says is wrong with the servo."""

    def lapse(self, channel: Channel, health: bytes) -> str:
        """Why a servo that was switched on no longer follows its goals."""

    def objection(self, setup: bytes) -> str:
        """Why a servo set up like this must not be switched on."""

    def travel(self, setup: bytes) -> tuple[int, int]:
        """The lowest and highest goal that the servo takes."""

    def settings(
        self, channel: Channel, setup: bytes, health: bytes
    ) -> Sequence[tuple[Register, int]]:
        """What to write, in order, before switching on. The same registers for every servo."""


class RegisterDriver:
    def __init__(self, channels: Sequence[Channel], series: Series, port: str) -> None:
        self.readings = [Reading(channel) for channel in channels]
        self.servos = [replace(channel.servo, input="black_box") for channel in channels]
        self._series, self._dialect, self._port = series, series.dialect, port
        self._by_id = {reading.channel.id: reading for reading in self.readings}
        self._ids = tuple(self._by_id)
        self._limits = {c.id: c.count_limits(_SCALE, CENTRE - 1) for c in channels}
        # Unpacked for the two loops that run in every cycle.
        self._table = [
            (c.id, self._by_id[c.id], c.index, c.zero, c.ratio * _SCALE, *self._limits[c.id])
            for c in channels
        ]
        self._setups: dict[int, bytes] = {}
        self._health: dict[int, bytes] = {}
        self._examinations = {id: self._reading(series.health, (id,)) for id in self._ids}
        pause = [None] * (_EXAMINE_EVERY - 1)
        self._rota = itertools.cycle([turn for id in self._ids for turn in (id, *pause)])
        self._poll = self._reading(series.motion, self._ids)
        self._stop: StopMode | None = "limp"  # None while enabled

    def decoder(self) -> Decoder[StatusPacket]:
        return self._dialect.statuses()

    def greeting(self) -> bytes:
        # An arm that was told to hold should not drop because its cable was plugged back in.
        return self._torque(0) if self._stop == "limp" else self._poll.data

    def sense(self) -> Talk:
        series = self._series
        if self._stop in ("limp", "damp"):
            yield BusRequest(self._slacken())
        heard = yield from self._gather(self._poll, series.motion)
        turn = next(self._rota)
        for id, reading, _, zero, scale, _, _ in self._table:
            answer = heard.get(id)
            if answer is None:
                reading.missed += 1
                continue
            _, error, motion = answer.frames[id]
            health = self._health.get(id)
            if id == turn or health is None or (error and not reading.error):
                yield from self._examine(reading)
                if (health := self._health.get(id)) is None:
                    reading.missed += 1
                    continue
            count, speed = series.movement(motion, health)
            reading.update(zero + (count - CENTRE) / scale, speed * _SCALE / scale, answer)
            if error:
                reading.error = series.complaint(error, health)
                reading.error_kind = error_kind(reading.error)
            elif self._stop or id != turn:
                reading.error = ""
            else:
                reading.error = series.lapse(reading.channel, health)
                reading.error_kind = error_kind(reading.error)

    def inspect(self) -> Talk:
        series = self._series
        self._setups = yield from self._fetch(series.setup)
        self._health = yield from self._fetch(series.health)
        for id, setup in self._setups.items():
            low, high = (CENTRE + limit for limit in self._limits[id])
            least, most = series.travel(setup)
            if objection := series.objection(setup):
                raise self._refusal(id, objection)
            if low < least or high > most:
                raise self._refusal(
                    id,
                    f"takes goals from {least} to {most} only, but the joint's limits are counts "
                    f"{low} to {high}; widen the one or narrow the other",
                )

    def arm(self, position: Sequence[float]) -> Talk:
        series = self._series
        settings = [
            series.settings(reading.channel, self._setups[id], self._health[id])
            for id, reading in self._by_id.items()
        ]
        for step in zip(*settings, strict=True):
            values = {id: value for id, (_, value) in zip(self._ids, step, strict=True)}
            yield from self._set(step[0][0], values)
        # The goal first, and checked: a servo moved by hand would snap back to its old one.
        yield from self._set(series.goal, self._goals(position), _GOAL_SLACK)
        yield from self._set(series.torque, dict.fromkeys(self._ids, 1))
        self._health = yield from self._fetch(series.health)
        self._stop = None

    def drive(
        self, position: Sequence[float], speed: Sequence[float], effort: Sequence[float]
    ) -> Talk:
        yield BusRequest(self._aim(position))

    def set_gains(self, kp: Sequence[float] | None, kd: Sequence[float] | None) -> None:
        """These servos keep their own."""

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        # Not a generator itself: the mode must change even if the port is closed just now.
        self._stop = mode
        frame = self._aim(position) if mode == "hold" else self._slacken()
        if mode != "limp" and (spared := {id: 0 for id, r in self._by_id.items() if r.spared}):
            frame += self._dialect.sync_write(self._series.torque, spared)
        return self._retry(frame)

    def _retry(self, frame: bytes) -> Talk:
        # A signal may have cut a read short, and replies still on the bus would drown frames that
        # follow each other at once. Waiting for a read in between lets the bus fall quiet.
        for _ in range(_TRIES - 1):
            yield BusRequest(frame)
            yield self._poll
        yield BusRequest(frame)

    def _slacken(self) -> bytes:
        if self._stop == "limp":
            return self._torque(0)
        if self._series.damping is not None:
            values = {id: 0 if r.spared else self._series.damping for id, r in self._by_id.items()}
            return self._dialect.sync_write(self._series.torque, values)
        # A goal that trails the joint by one cycle resists motion, and nothing else.
        seen = {r.channel.index: math.nan if r.missed else r.position for r in self.readings}
        return self._aim(seen)

    def _aim(self, position: Sequence[float] | Mapping[int, float]) -> bytes:
        goals = {id: n for id, n in self._goals(position).items() if not self._by_id[id].spared}
        return self._dialect.sync_write(self._series.goal, goals) if goals else b""

    def _torque(self, value: int) -> bytes:
        return self._dialect.sync_write(self._series.torque, dict.fromkeys(self._ids, value))

    def _goals(self, position: Sequence[float] | Mapping[int, float]) -> dict[int, int]:
        goals = {}
        for id, reading, index, zero, scale, low, high in self._table:
            where = position[index]
            count = (where - zero) * scale
            if low <= count <= high:
                goals[id] = CENTRE + round(count)
            elif not math.isnan(where):
                # Rounding must not carry a goal over a limit, but a joint that was switched on
                # beyond one is held where it is.
                if not reading.channel.lower <= where <= reading.channel.upper:
                    low, high = -CENTRE, CENTRE - 1
                goals[id] = CENTRE + min(max(round(count), low), high)
        return goals

    def _reading(self, block: Register, ids: Sequence[int]) -> BusRequest:
        # A sync read even of one servo: its echo, unlike a plain read's, can pass for no reply.
        size = block.size + self._dialect.status_overhead
        return BusRequest(self._dialect.sync_read(block, ids), ids, size, block.size)

    def _gather(
        self, request: BusRequest, block: Register
    ) -> Generator[BusRequest, Answer, dict[int, Answer]]:
        """Each servo's reply. A silent one silences all after it, so those are asked singly."""
        answer = yield request
        heard = dict.fromkeys(answer.frames, answer)
        if len(heard) == len(self._ids):
            return heard
        for place, id in enumerate([id for id in self._ids if id not in heard]):
            if place == 0:
                self._by_id[id].lose(answer)
            answer = yield self._reading(block, (id,))
            if answer.frames:
                heard[id] = answer
            else:
                self._by_id[id].lose(answer)
        return heard

    def _examine(self, reading: Reading) -> Talk:
        id = reading.channel.id
        answer = yield self._examinations[id]
        if answer.frames:
            self._health[id] = answer.frames[id].params
            reading.temperature = self._series.temperature(self._health[id])
        else:
            reading.lose(answer)

    def _fetch(self, block: Register) -> Generator[BusRequest, Answer, dict[int, bytes]]:
        data: dict[int, bytes] = {}
        for _ in range(_TRIES):
            heard = yield from self._gather(self._reading(block, self._ids), block)
            data |= {id: answer.frames[id].params for id, answer in heard.items()}
            if len(data) == len(self._ids):
                return data
        silent = next(id for id in self._ids if id not in data)
        raise self._refusal(silent, f"did not answer a read of register {block.address}")

    def _set(self, register: Register, values: Mapping[int, int], slack: int = 0) -> Talk:
        for _ in range(_TRIES):
            yield BusRequest(self._dialect.sync_write(register, values))
            found = yield from self._fetch(register)
            taken = {id: register.within(register, found[id]) for id in values}
            wrong = [id for id in values if abs(taken[id] - values[id]) > slack]
            if not wrong:
                return
        raise self._refusal(
            wrong[0], f"does not take {values[wrong[0]]} in register {register.address}"
        )

    def _refusal(self, id: int, why: str) -> JobError:
        return JobError(f"{self._port}: ID {id} ({self._by_id[id].channel.name}) {why}")
