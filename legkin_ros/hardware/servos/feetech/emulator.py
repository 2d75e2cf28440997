"""An emulated Feetech STS3215 in position mode. It has no watchdog, and holds its last goal."""

import math

from legkin_ros.hardware.emulator.servo import DAMPED, LIMP, Shaft
from legkin_ros.hardware.servos.feetech import frames as sts
from legkin_ros.hardware.servos.registers.emulator import overlaps, pursue
from legkin_ros.hardware.servos.registers.frames import (
    CENTRE,
    PING,
    READ,
    TURN,
    WRITE,
    Memory,
    Register,
    StatusPacket,
    signed_magnitude,
)

_SCALE = TURN / math.tau
_SIZE = 87
_TRIP_TEMPERATURE, _TOO_HOT = 70, 0x04


class FeetechServo:
    """Args:
    id, baud, model: as its EEPROM has them at first; by default it is an STS3215.
    shaft: what it turns.
    """

    def __init__(self, id: int, shaft: Shaft, baud: int, model: int = 777) -> None:
        self.shaft, self.baud = shaft, baud
        self.horn = 0  # counts by which the encoder is ahead of the shaft's angle
        self.memory = memory = Memory(_SIZE)
        code = sts.BAUDS.index(baud) if baud in sts.BAUDS else 0
        eeprom = {
            sts.FIRMWARE: 0x0A03, sts.MODEL: model, sts.ID: id, sts.BAUD: code, sts.REPLY_LEVEL: 1,
            sts.MAX_POSITION: TURN - 1, sts.PHASE: sts.FINE_SPEED | sts.ZERO_IS_FULL_SPEED,
            sts.RESOLUTION: 1, sts.MAX_TORQUE: sts.FULL_TORQUE, sts.POSITION_P: 32,
            sts.PROTECTED_OUTPUT: 20, sts.OVERLOAD_TIME: 200, sts.OVERLOAD_LEVEL: 80,
        }  # fmt: skip
        for register, value in eeprom.items():
            memory.put(register, value)
        self._time = self._strained = 0.0
        self._unsaved: dict[int, int] = {}  # what EEPROM still holds, where it was written locked
        self.power_up()

    @property
    def id(self) -> int:
        return self.memory[sts.ID.address]

    def power_up(self) -> None:
        memory = self.memory
        memory[sts.TORQUE.address :] = bytes(_SIZE - sts.TORQUE.address)
        while self._unsaved:
            address, value = self._unsaved.popitem()
            memory[address] = value
        memory.put(sts.TORQUE_LIMIT, memory.get(sts.MAX_TORQUE))
        memory.put(sts.LOCK, 1)
        memory.put(sts.VOLTAGE, 120)
        self.shaft.drive = LIMP

    def tick(self, now: float) -> None:
        memory, shaft, elapsed, self._time = self.memory, self.shaft, now - self._time, now
        hot = shaft.temperature >= _TRIP_TEMPERATURE
        memory.put(sts.STATUS, memory.get(sts.STATUS) & ~_TOO_HOT | _TOO_HOT * hot)
        if hot:
            memory.put(sts.TORQUE, 0)
        duty = self._duty(elapsed)
        if memory.get(sts.TORQUE) != 1:
            shaft.drive = DAMPED if memory.get(sts.TORQUE) == sts.DAMPING else LIMP
            return
        count = signed_magnitude(memory.get(sts.GOAL))
        count = min(max(count, memory.get(sts.MIN_POSITION)), memory.get(sts.MAX_POSITION))
        exact = CENTRE + shaft.angle * _SCALE - self._offset()
        turns = round(exact) - self._count()
        goal = (count + turns + self._offset() - CENTRE) / _SCALE
        phase = memory.get(sts.PHASE)
        asked = abs(signed_magnitude(memory.get(sts.SPEED_LIMIT)))
        speed = (asked // 50 if phase & sts.FINE_SPEED else asked) * sts.SPEED_STEP
        unlimited = not speed and phase & sts.ZERO_IS_FULL_SPEED
        pursue(shaft, goal, math.inf if unlimited else speed * elapsed, duty)

    def obey(self, instruction: int, params: bytes, now: float) -> StatusPacket | None:
        memory, id, data = self.memory, self.id, b""
        if instruction == READ and len(params) == 2 and params[0] + params[1] <= _SIZE:
            speed = round(self.shaft.speed / sts.speed_unit(memory.get(sts.PHASE)))
            memory.put(sts.POSITION, sts.unsigned(self._count()))
            memory.put(sts.SPEED, sts.unsigned(max(-32767, min(speed, 32767))))
            memory.put(sts.TEMPERATURE, self.shaft.temperature)
            data = memory.block(Register(*params))
        elif instruction == WRITE and len(params) > 1:
            self.write(params[0], params[1:], now)
            if not memory.get(sts.REPLY_LEVEL):
                return None
        elif instruction == sts.REBOOT:
            self.power_up()
            return None
        elif instruction != PING:
            return None
        return StatusPacket(id, memory.get(sts.STATUS), data)

    def write(self, address: int, data: bytes, now: float) -> int:
        memory, block = self.memory, Register(address, len(data))
        if address < sts.ID.address or address + len(data) > sts.POSITION.address:
            return 0
        id, torque = self.id, memory.get(sts.TORQUE)
        for at in range(address, min(address + len(data), sts.TORQUE.address)):
            if memory.get(sts.LOCK):
                self._unsaved.setdefault(at, memory[at])
            else:
                self._unsaved.pop(at, None)
        memory.store(address, data)
        if overlaps(block, sts.BAUD):
            self.baud = sts.BAUDS[memory.get(sts.BAUD) % len(sts.BAUDS)]
        if self.id > 253:
            memory.put(sts.ID, id)
        if memory.get(sts.TORQUE) == sts.RECENTRE:
            offset = (self._offset() + self.horn + self._count()) % TURN - CENTRE
            memory.put(sts.OFFSET, sts.unsigned(max(offset, 1 - CENTRE), 11))
            memory.put(sts.GOAL, CENTRE)
            memory.put(sts.TORQUE, torque)
        # Users report this, though the manual does not; a driver has to be safe either way.
        if overlaps(block, sts.GOAL) and not overlaps(block, sts.TORQUE):
            memory.put(sts.TORQUE, 1)
        return 0

    def _duty(self, elapsed: float) -> float:
        """The share of its stall torque that it may use, by its limit and its overload protection.

        The sources disagree on what ends the protection. Here it is the end of the load.
        """
        memory, shaft = self.memory, self.shaft
        flags, load = memory.get(sts.STATUS), 100 * abs(shaft.torque) / shaft.stall_torque
        protected = memory.get(sts.PROTECTED_OUTPUT)
        if load > memory.get(sts.OVERLOAD_LEVEL) or (self._is_protected and load > protected / 2):
            self._strained += elapsed
            flags |= sts.OVERLOAD * self._is_protected
        else:
            flags &= ~(sts.OVERLOAD * self._is_protected)
            self._strained = 0.0
        memory.put(sts.STATUS, flags)
        duty = memory.get(sts.TORQUE_LIMIT) / sts.FULL_TORQUE
        return min(duty, protected / 100) if self._is_protected else duty

    @property
    def _is_protected(self) -> bool:
        return self._strained > self.memory.get(sts.OVERLOAD_TIME) / 100

    def _offset(self) -> int:
        """Counts by which the reading is behind the shaft's angle."""
        return signed_magnitude(self.memory.get(sts.OFFSET), 11) - self.horn

    def _count(self) -> int:
        count = CENTRE + round(self.shaft.angle * _SCALE) - self._offset()
        return count if self.memory.get(sts.PHASE) & sts.MULTI_TURN else count % TURN
