"""An emulated servo of the X series, in its three position modes."""

import math

from legkin_ros.hardware.emulator.servo import LIMP, Shaft
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.hardware.servos.dynamixel.models import MODELS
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
)

_SCALE = TURN / math.tau
_SIZE = 147
_FIRST_READ_ONLY = 120
_WIDEST_OFFSET = 1024  # counts, in the single-turn mode
_TRIP_TEMPERATURE, _TOO_HOT = 80, 0x04


class DynamixelServo:
    """Args:
    id, baud, model: as its EEPROM has them at first; by default it is an XM430-W350.
    shaft: what it turns.
    """

    def __init__(self, id: int, shaft: Shaft, baud: int, model: int = 1020) -> None:
        self.shaft, self.baud = shaft, baud
        self.horn = 0  # counts by which the encoder is ahead of the shaft's angle
        self.memory = memory = Memory(_SIZE)
        code = dxl.BAUDS.index(baud) if baud in dxl.BAUDS else 0
        eeprom = {
            dxl.MODEL: model, dxl.FIRMWARE: 46, dxl.ID: id, dxl.BAUD: code, dxl.REPLY_DELAY: 250,
            dxl.MODE: dxl.POSITION_MODE, dxl.SPEED_LIMIT: 1023, dxl.MAX_POSITION: TURN - 1,
            dxl.PWM_LIMIT: dxl.FULL_PWM, dxl.CURRENT_LIMIT: 1193,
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
        memory.put(dxl.POSITION_P, 800)
        memory.put(dxl.GOAL_PWM, memory.get(dxl.PWM_LIMIT))
        memory.put(dxl.GOAL_CURRENT, memory.get(dxl.CURRENT_LIMIT))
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
        goal = (dxl.signed(memory.get(dxl.GOAL)) - self._zero_count()) / _SCALE
        step, profile = math.inf, memory.get(dxl.PROFILE_SPEED)
        if profile and memory.get(dxl.DRIVE_MODE) & dxl.PROFILE_BY_TIME:
            step = abs(goal - self.shaft.angle) * elapsed / (profile / 1000)
        elif profile:
            step = profile * dxl.SPEED_UNIT * elapsed
        pursue(self.shaft, goal, step, memory.get(dxl.GOAL_PWM) / dxl.FULL_PWM)
        if memory.get(dxl.MODE) == dxl.CURRENT_POSITION_MODE:
            most = memory.get(dxl.GOAL_CURRENT) * MODELS[memory.get(dxl.MODEL)].current_unit
            if most < self.shaft.drive.limit:
                self.shaft.drive = self.shaft.drive._replace(limit=most)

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
        if after.get(dxl.TORQUE) > 1 or after.get(dxl.ID) > 252 or after.get(dxl.BAUD) > 7:
            return dxl.BAD_RANGE
        if overlaps(block, dxl.GOAL):
            if memory.get(dxl.WATCHDOG) == dxl.WATCHDOG_TRIPPED:
                return dxl.BAD_RANGE
            goal = dxl.signed(after.get(dxl.GOAL))
            within = memory.get(dxl.MIN_POSITION) <= goal <= memory.get(dxl.MAX_POSITION)
            if not (within or self._is_multi_turn):
                return dxl.BAD_LIMIT
            if memory.get(dxl.DRIVE_MODE) & dxl.GOAL_ENABLES_TORQUE:
                after.put(dxl.TORQUE, 1)
        memory[:] = after
        if overlaps(block, dxl.BAUD):
            self.baud = dxl.BAUDS[memory.get(dxl.BAUD)]
        if memory.get(dxl.HARDWARE_ERROR):
            memory.put(dxl.TORQUE, 0)
        if memory.get(dxl.TORQUE) and not was_on and not self._is_multi_turn:
            self._fold()
        return 0

    @property
    def _is_multi_turn(self) -> bool:
        return self.memory.get(dxl.MODE) in dxl.MULTI_TURN_MODES

    def _zero_count(self) -> int:
        offset = dxl.signed(self.memory.get(dxl.HOMING_OFFSET))
        ignored = abs(offset) > _WIDEST_OFFSET and not self._is_multi_turn
        return CENTRE + self.horn - self._turns * TURN + (0 if ignored else offset)

    def _count(self) -> int:
        return self._zero_count() + round(self.shaft.angle * _SCALE)

    def _fold(self) -> None:
        """Bring the encoder's count into one turn. Between two folds it runs on past either end."""
        self._turns = (CENTRE + self.horn + round(self.shaft.angle * _SCALE)) // TURN
