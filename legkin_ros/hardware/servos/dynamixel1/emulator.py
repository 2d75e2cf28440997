"""An emulated AX or MX servo in joint mode. It has no watchdog, and holds its last goal."""

import math

from legkin_ros.hardware.emulator.servo import LIMP, Shaft
from legkin_ros.hardware.servos.dynamixel1 import frames as ax
from legkin_ros.hardware.servos.dynamixel1.models import MODELS
from legkin_ros.hardware.servos.registers.emulator import overlaps, pursue
from legkin_ros.hardware.servos.registers.frames import (
    PING,
    READ,
    WRITE,
    Memory,
    Register,
    StatusPacket,
)

_SIZE = 50
_TRIP_TEMPERATURE = 70


class Dynamixel1Servo:
    """Args:
    id, baud, model: as its EEPROM has them at first; by default it is an AX-12A.
    shaft: what it turns.
    """

    def __init__(self, id: int, shaft: Shaft, baud: int, model: int = 12) -> None:
        self.shaft, self.baud, self._model = shaft, baud, MODELS[model]
        self.memory = Memory(_SIZE)
        eeprom = {
            ax.MODEL: model, ax.FIRMWARE: 24, ax.ID: id, ax.BAUD: ax.BAUDS.get(baud, 1),
            ax.REPLY_DELAY: 250, ax.MAX_POSITION: self._model.top, ax.MAX_TORQUE: ax.FULL,
            ax.REPLY_LEVEL: 2,
        }  # fmt: skip
        for register, value in eeprom.items():
            self.memory.put(register, value)
        self._time = 0.0
        self.power_up()

    @property
    def id(self) -> int:
        return self.memory[ax.ID.address]

    def power_up(self) -> None:
        memory = self.memory
        memory.store(ax.TORQUE.address, bytes(_SIZE - ax.TORQUE.address))
        memory.put(ax.TORQUE_LIMIT, memory.get(ax.MAX_TORQUE))
        memory.put(ax.VOLTAGE, 120)
        memory.put(ax.GOAL, self._count())
        self.shaft.drive = LIMP

    def tick(self, now: float) -> None:
        memory, model, elapsed, self._time = self.memory, self._model, now - self._time, now
        if self._flags():
            memory.put(ax.TORQUE_LIMIT, 0)
        if not (memory.get(ax.TORQUE) and memory.get(ax.TORQUE_LIMIT)):
            self.shaft.drive = LIMP
            return
        goal = (memory.get(ax.GOAL) - model.centre) / model.scale
        speed = memory.get(ax.SPEED_LIMIT)
        step = speed * model.speed_unit * elapsed if speed else math.inf
        pursue(self.shaft, goal, step, memory.get(ax.TORQUE_LIMIT) / ax.FULL)

    def obey(self, instruction: int, params: bytes, now: float) -> StatusPacket | None:
        memory, id, error, data = self.memory, self.id, 0, b""
        if instruction == READ and len(params) == 2 and sum(params) <= _SIZE:
            speed = min(round(abs(self.shaft.speed) / self._model.speed_unit), ax.FULL)
            memory.put(ax.POSITION, self._count())
            memory.put(ax.SPEED, speed | (self.shaft.speed < 0 < speed) << ax.SIGN_BIT)
            memory.put(ax.TEMPERATURE, self.shaft.temperature)
            data = memory.block(Register(*params))
        elif instruction == WRITE and len(params) > 1:
            error = self.write(params[0], params[1:], now)
        elif instruction != PING:
            error = ax.BAD_RANGE if instruction in (READ, WRITE) else ax.BAD_INSTRUCTION
        if memory.get(ax.REPLY_LEVEL) < {PING: 0, READ: 1}.get(instruction, 2):
            return None
        return StatusPacket(id, error | self._flags(), data)

    def write(self, address: int, data: bytes, now: float) -> int:
        memory, block = self.memory, Register(address, len(data))
        if address < ax.ID.address or address + len(data) > ax.POSITION.address:
            return ax.BAD_RANGE
        after = Memory(memory)
        after.store(address, data)
        if (
            after.get(ax.TORQUE) > 1
            or after.get(ax.ID) > 253
            or after.get(ax.SPEED_LIMIT) > ax.FULL
        ):
            return ax.BAD_RANGE
        if overlaps(block, ax.GOAL):
            if not memory.get(ax.MIN_POSITION) <= after.get(ax.GOAL) <= memory.get(ax.MAX_POSITION):
                return ax.BAD_ANGLE
            after.put(ax.TORQUE, 1)  # the manual does not say; a driver has to be safe either way
        memory[:] = after
        if overlaps(block, ax.BAUD):
            rates = {code: baud for baud, code in ax.BAUDS.items()}
            self.baud = rates.get(memory.get(ax.BAUD), 2_000_000 // (memory.get(ax.BAUD) + 1))
        return 0

    def _flags(self) -> int:
        return ax.TOO_HOT * (self.shaft.temperature >= _TRIP_TEMPERATURE)

    def _count(self) -> int:
        model = self._model
        return min(max(model.centre + round(self.shaft.angle * model.scale), 0), model.top)
