"""An emulated Dynamixel XM430-W350 in position mode."""

import math

from legkin_ros.hardware.emulator.servo import LIMP, Drive, Shaft
from legkin_ros.hardware.servos.dynamixel import frames as dxl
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
_SIZE = 147
_FIRST_READ_ONLY = 120
_TRIP_TEMPERATURE, _TOO_HOT = 80, 0x04


class DynamixelServo:
    def __init__(self, id: int, shaft: Shaft, baud: int) -> None:
        self.shaft = shaft
        self.memory = memory = Memory(_SIZE)
        code = dxl.BAUDS.index(baud) if baud in dxl.BAUDS else 0
        eeprom = {
            dxl.MODEL: 1020, dxl.FIRMWARE: 46, dxl.ID: id, dxl.BAUD: code, dxl.REPLY_DELAY: 250,
            dxl.MODE: dxl.POSITION_MODE, dxl.SPEED_LIMIT: 1023, dxl.MAX_POSITION: TURN - 1,
        }  # fmt: skip
        for register, value in eeprom.items():
            memory.put(register, value)
        self._fed = self._time = 0.0
        self.power_up()

    @property
    def id(self) -> int:
        return self.memory[dxl.ID.address]

    def power_up(self) -> None:
        memory = self.memory
        memory[dxl.TORQUE.address :] = bytes(_SIZE - dxl.TORQUE.address)
        memory.put(dxl.REPLY_LEVEL, 2)
        memory.put(dxl.VOLTAGE, 120)
        self._fold()
        memory.put(dxl.GOAL, self._count())
        self.shaft.drive = LIMP

    def tick(self, now: float) -> None:
        memory, elapsed, self._time = self.memory, now - self._time, now
        if self.shaft.temperature >= _TRIP_TEMPERATURE:
            memory.put(dxl.HARDWARE_ERROR, memory.get(dxl.HARDWARE_ERROR) | _TOO_HOT)
        if memory.get(dxl.HARDWARE_ERROR):
            memory.put(dxl.TORQUE, 0)
        if not memory.get(dxl.TORQUE):
            self.shaft.drive = LIMP
            return
        watchdog = memory.get(dxl.WATCHDOG)
        if 0 < watchdog < 128 and now - self._fed > watchdog * dxl.WATCHDOG_UNIT:
            memory.put(dxl.WATCHDOG, dxl.WATCHDOG_TRIPPED)
            memory.put(dxl.GOAL, self._count())
        goal = (memory.get(dxl.GOAL) - CENTRE) / _SCALE + self._origin
        if speed := memory.get(dxl.PROFILE_SPEED) * dxl.SPEED_UNIT:
            start = self.shaft.angle if self.shaft.drive is LIMP else self.shaft.drive.angle
            goal = min(max(goal, start - speed * elapsed), start + speed * elapsed)
        self.shaft.drive = Drive(goal)

    def obey(self, instruction: int, params: bytes, now: float) -> StatusPacket | None:
        self._fed = now
        memory, id, error, data = self.memory, self.id, 0, b""
        if instruction == PING:
            data = memory.block(dxl.MODEL) + memory.block(dxl.FIRMWARE)
        elif instruction == READ and len(params) == 4:
            block = Register(*dxl.DIALECT.span.unpack(params))
            if block.address + block.size > _SIZE:
                error = dxl.BAD_ACCESS
            else:
                memory.put(dxl.POSITION, self._count())
                memory.put(dxl.SPEED, round(self.shaft.speed / dxl.SPEED_UNIT))
                memory.put(dxl.TEMPERATURE, self.shaft.temperature)
                data = memory.block(block)
        elif instruction == WRITE and len(params) > 2:
            error = self.write(int.from_bytes(params[:2], "little"), params[2:], now)
        elif instruction == dxl.REBOOT:
            self.power_up()
        else:
            error = dxl.BAD_LENGTH if instruction in (READ, WRITE) else dxl.BAD_INSTRUCTION
        if memory.get(dxl.REPLY_LEVEL) < {PING: 0, READ: 1}.get(instruction, 2):
            return None
        return StatusPacket(id, error | dxl.ALERT * bool(memory.get(dxl.HARDWARE_ERROR)), data)

    def write(self, address: int, data: bytes, now: float) -> int:
        self._fed = now
        memory, block = self.memory, Register(address, len(data))
        was_on = memory.get(dxl.TORQUE)
        first = dxl.TORQUE.address if was_on else dxl.ID.address
        if address < first or address + len(data) > _FIRST_READ_ONLY:
            return dxl.BAD_ACCESS
        after = Memory(memory)
        after[address : address + len(data)] = data
        if after.get(dxl.TORQUE) > 1 or after.get(dxl.ID) > 252:
            return dxl.BAD_RANGE
        if overlaps(block, dxl.GOAL):
            if memory.get(dxl.WATCHDOG) == dxl.WATCHDOG_TRIPPED:
                return dxl.BAD_RANGE
            goal = dxl.signed(after.get(dxl.GOAL))
            if not memory.get(dxl.MIN_POSITION) <= goal <= memory.get(dxl.MAX_POSITION):
                return dxl.BAD_LIMIT
            if memory.get(dxl.DRIVE_MODE) & dxl.GOAL_ENABLES_TORQUE:
                after.put(dxl.TORQUE, 1)
        memory[:] = after
        if memory.get(dxl.HARDWARE_ERROR):
            memory.put(dxl.TORQUE, 0)
        if memory.get(dxl.TORQUE) and not was_on:
            self._fold()
        return 0

    def _count(self) -> int:
        return CENTRE + round((self.shaft.angle - self._origin) * _SCALE)

    def _fold(self) -> None:
        """Bring the count into one turn. With torque off, it runs on past either end."""
        self._origin = round(self.shaft.angle / math.tau) * math.tau
