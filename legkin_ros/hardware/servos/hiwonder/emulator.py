"""Emulated LX-16A servos in servo mode. They have no watchdog, and hold their last goal."""

import math
import struct

from legkin_ros.hardware.emulator.servo import LIMP, Members, Shaft, collide
from legkin_ros.hardware.servos.hiwonder import frames as lx
from legkin_ros.hardware.servos.hiwonder.models import LX_16A
from legkin_ros.hardware.servos.registers.emulator import PATIENCE, pursue
from legkin_ros.hardware.servos.registers.frames import BROADCAST, Memory

_MOVE = struct.Struct("<HH")
_TRIP_TEMPERATURE = 85
_SETTABLE = lx.GOAL, lx.STORED_GOAL, lx.ID, lx.LIMITS, lx.MODE_AND_SPEED, lx.TORQUE
_READ_ONLY = lx.OFFSET, lx.TEMPERATURE, lx.VOLTAGE, lx.POSITION
_READS = {lx.DIALECT.command_of(register): register for register in _SETTABLE + _READ_ONLY}
_WRITES = {lx.DIALECT.command_of(register) - 1: register for register in _SETTABLE}


class HiwonderServo:
    """A servo that has this `id` at first, and turns `shaft`."""

    def __init__(self, id: int, shaft: Shaft) -> None:
        self.shaft, self.memory = shaft, Memory()
        for register, value in {lx.ID: id, lx.MAX_POSITION: LX_16A.top, lx.VOLTAGE: 7400}.items():
            self.memory.put(register, value)
        self._time = 0.0
        self.power_up()

    @property
    def id(self) -> int:
        return self.memory[lx.ID.address]

    def power_up(self) -> None:
        """Restart, with the torque off."""
        for register in lx.GOAL, lx.STORED_GOAL, lx.TORQUE:
            self.memory.put(register, 0)
        self._goal, self._speed = self.shaft.angle, math.inf
        self.shaft.drive = LIMP

    def tick(self, now: float) -> None:
        """Let time pass until `now`, in seconds. Heat cuts the torque only while it lasts."""
        elapsed, self._time = now - self._time, now
        if self.memory.get(lx.TORQUE) and self.shaft.temperature < _TRIP_TEMPERATURE:
            pursue(self.shaft, self._goal, self._speed * elapsed if elapsed else 0.0)
        else:
            self.shaft.drive = LIMP

    def obey(self, command: int, params: bytes) -> bytes:
        """Carry out a `command` with its `params`, and return the reply, if there is one."""
        memory = self.memory
        if command in _READS and not params:
            memory.put(lx.POSITION, LX_16A.centre + round(self.shaft.angle * LX_16A.scale))
            memory.put(lx.TEMPERATURE, self.shaft.temperature)
            return lx.encode(self.id, command, memory.block(_READS[command]))
        if command in _WRITES and len(params) == _WRITES[command].size:
            memory.store(_WRITES[command].address, params)
            if command == lx.MOVE:
                self._move(params)
        elif command == lx.START and not params:
            self._move(memory.block(lx.STORED_GOAL))
        elif command == lx.STOP and not params:
            self._goal, self._speed = self.shaft.angle, math.inf
        return b""

    def _move(self, params: bytes) -> None:
        memory, (count, milliseconds) = self.memory, _MOVE.unpack(params)
        count = min(max(count, memory.get(lx.MIN_POSITION)), memory.get(lx.MAX_POSITION))
        self._goal = (count - LX_16A.centre) / LX_16A.scale
        distance = abs(self._goal - self.shaft.angle)
        self._speed = 1000 * distance / milliseconds if milliseconds else math.inf
        memory.put(lx.TORQUE, 1)  # the manual does not say; a driver has to be safe either way


class HiwonderChain:
    """A `ServoChain` of servos with the IDs and shafts of `members`."""

    def __init__(self, members: Members) -> None:
        self.servos = [HiwonderServo(*member) for member in members]
        self._decoder = lx.DIALECT.instructions()
        self._heard = 0.0

    def hear(self, data: bytes, now: float) -> list[bytes]:
        if now - self._heard > PATIENCE:
            self._decoder.clear()
        self._heard, replies = now, []
        for id, command, params in self._decoder.feed(data):
            servos = [s for s in self.servos if id in (s.id, BROADCAST) and s.shaft.powered]
            answers = [answer for servo in servos if (answer := servo.obey(command, params))]
            if id != BROADCAST or command == lx.READ_ID:
                replies += collide(answers)
        return replies

    def tick(self, now: float) -> None:
        for servo in self.servos:
            if servo.shaft.powered:
                servo.tick(now)

    def power_up(self, shaft: Shaft) -> None:
        for servo in self.servos:
            if servo.shaft is shaft:
                servo.power_up()
