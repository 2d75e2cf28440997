"""An emulated Feetech STS3215 in position mode. It has no watchdog, and holds its last goal."""

import math

from legkin_ros.hardware.emulator.servo import DAMPED, LIMP, Drive, Shaft
from legkin_ros.hardware.servos.feetech import frames as sts
from legkin_ros.hardware.servos.registers.emulator import Memory, overlaps
from legkin_ros.hardware.servos.registers.frames import (
    CENTRE,
    PING,
    READ,
    TURN,
    WRITE,
    Register,
    StatusPacket,
)

_SCALE = TURN / math.tau
_SIZE = 87
_TRIP_TEMPERATURE, _TOO_HOT = 70, 0x04


class FeetechServo:
    def __init__(self, id: int, shaft: Shaft, baud: int) -> None:
        self.shaft = shaft
        self.memory = memory = Memory(_SIZE)
        code = sts.BAUDS.index(baud) if baud in sts.BAUDS else 0
        eeprom = {
            sts.FIRMWARE: 0x0A03, sts.MODEL: 777, sts.ID: id, sts.BAUD: code, sts.REPLY_LEVEL: 1,
            sts.MAX_POSITION: TURN - 1, sts.PHASE: sts.FINE_SPEED | sts.ZERO_IS_FULL_SPEED,
            sts.RESOLUTION: 1,
        }  # fmt: skip
        for register, value in eeprom.items():
            memory.put(register, value)
        self._time = 0.0
        self.power_up()

    @property
    def id(self) -> int:
        return self.memory[sts.ID.address]

    def power_up(self) -> None:
        memory = self.memory
        memory[sts.TORQUE.address :] = bytes(_SIZE - sts.TORQUE.address)
        memory.put(sts.TORQUE_LIMIT, 1000)
        memory.put(sts.LOCK, 1)
        memory.put(sts.VOLTAGE, 120)
        self.shaft.drive = LIMP

    def tick(self, now: float) -> None:
        memory, shaft, elapsed, self._time = self.memory, self.shaft, now - self._time, now
        hot = shaft.temperature >= _TRIP_TEMPERATURE
        memory.put(sts.STATUS, memory.get(sts.STATUS) & ~_TOO_HOT | _TOO_HOT * hot)
        if hot:
            memory.put(sts.TORQUE, 0)
        if memory.get(sts.TORQUE) != 1:
            shaft.drive = DAMPED if memory.get(sts.TORQUE) == sts.DAMPING else LIMP
            return
        count = sts.signed(memory.get(sts.GOAL))
        count = min(max(count, memory.get(sts.MIN_POSITION)), memory.get(sts.MAX_POSITION))
        exact = CENTRE + shaft.angle * _SCALE - self._offset()
        turns = round(exact) - self._count()
        goal = (count + turns + self._offset() - CENTRE) / _SCALE
        phase = memory.get(sts.PHASE)
        asked = abs(sts.signed(memory.get(sts.SPEED_LIMIT)))
        speed = (asked // 50 if phase & sts.FINE_SPEED else asked) * sts.SPEED_STEP
        if speed or not phase & sts.ZERO_IS_FULL_SPEED:
            start = shaft.drive.angle if shaft.drive.kp is None else shaft.angle
            goal = min(max(goal, start - speed * elapsed), start + speed * elapsed)
        shaft.drive = Drive(goal)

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
        elif instruction != PING:
            return None
        return StatusPacket(id, memory.get(sts.STATUS), data)

    def write(self, address: int, data: bytes, now: float) -> int:
        memory, block = self.memory, Register(address, len(data))
        if address < sts.ID.address or address + len(data) > sts.POSITION.address:
            return 0
        id, torque = self.id, memory.get(sts.TORQUE)
        memory[address : address + len(data)] = data
        if self.id > 253:
            memory.put(sts.ID, id)
        if memory.get(sts.TORQUE) == sts.RECENTRE:
            offset = (self._offset() + self._count()) % TURN - CENTRE
            memory.put(sts.OFFSET, sts.unsigned(max(offset, 1 - CENTRE), 11))
            memory.put(sts.GOAL, CENTRE)
            memory.put(sts.TORQUE, torque)
        # Users report this, though the manual does not; a driver has to be safe either way.
        if overlaps(block, sts.GOAL) and not overlaps(block, sts.TORQUE):
            memory.put(sts.TORQUE, 1)
        return 0

    def _offset(self) -> int:
        return sts.signed(self.memory.get(sts.OFFSET), 11)

    def _count(self) -> int:
        count = CENTRE + round(self.shaft.angle * _SCALE) - self._offset()
        return count if self.memory.get(sts.PHASE) & sts.MULTI_TURN else count % TURN
