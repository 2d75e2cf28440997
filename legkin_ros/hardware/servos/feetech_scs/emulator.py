"""An emulated SCS servo in position mode. It has no watchdog, and holds its last goal."""

import math

from legkin_ros.hardware.emulator.servo import DAMPED, LIMP, Shaft
from legkin_ros.hardware.servos.feetech.frames import unsigned
from legkin_ros.hardware.servos.feetech_scs import frames as scs
from legkin_ros.hardware.servos.feetech_scs.models import MODELS
from legkin_ros.hardware.servos.registers.emulator import overlaps, pursue
from legkin_ros.hardware.servos.registers.frames import (
    PING,
    READ,
    WRITE,
    Memory,
    Register,
    StatusPacket,
)

_SIZE = 84
_TRIP_TEMPERATURE = 70


class FeetechScsServo:
    """Args:
    id, baud, model: as its EEPROM has them at first; by default it is an SCS0009.
    shaft: what it turns.
    """

    def __init__(self, id: int, shaft: Shaft, baud: int, model: int = 0x0504) -> None:
        self.shaft, self.baud, self._model = shaft, baud, MODELS[model]
        self.memory = Memory(_SIZE, "big")
        code = scs.BAUDS.index(baud) if baud in scs.BAUDS else 0
        eeprom = {
            scs.FIRMWARE: 0x0019, scs.BYTE_ORDER: 1, scs.MODEL: model, scs.ID: id, scs.BAUD: code,
            scs.REPLY_LEVEL: 1, scs.MIN_POSITION: 20, scs.MAX_POSITION: 1003, scs.MAX_TORQUE: 1000,
        }  # fmt: skip
        for register, value in eeprom.items():
            self.memory.put(register, value)
        self._saved = Memory(self.memory[: scs.TORQUE.address], "big")  # what outlasts power-off
        self._time = 0.0
        self.power_up()

    @property
    def id(self) -> int:
        return self.memory[scs.ID.address]

    def power_up(self) -> None:
        self.memory[:] = self._saved.ljust(_SIZE, b"\0")
        self.memory.put(scs.LOCK, 1)
        self.memory.put(scs.VOLTAGE, 60)
        self.shaft.drive = LIMP

    def tick(self, now: float) -> None:
        memory, model, elapsed, self._time = self.memory, self._model, now - self._time, now
        hot = self.shaft.temperature >= _TRIP_TEMPERATURE
        memory.put(scs.STATUS, memory.get(scs.STATUS) & ~scs.TOO_HOT | scs.TOO_HOT * hot)
        if hot:
            memory.put(scs.TORQUE, 0)
        if memory.get(scs.TORQUE) != 1:
            self.shaft.drive = DAMPED if memory.get(scs.TORQUE) == scs.DAMPING else LIMP
            return
        least, most = memory.get(scs.MIN_POSITION), memory.get(scs.MAX_POSITION)
        goal = (min(max(memory.get(scs.GOAL), least), most) - model.centre) / model.scale
        speed = memory.get(scs.SPEED_LIMIT)
        pursue(self.shaft, goal, speed / model.scale * elapsed if speed else math.inf)

    def obey(self, instruction: int, params: bytes, now: float) -> StatusPacket | None:
        memory, model, id, data = self.memory, self._model, self.id, b""
        if instruction == READ and len(params) == 2 and sum(params) <= _SIZE:
            count = model.centre + round(self.shaft.angle * model.scale)
            speed = round(self.shaft.speed * model.scale)
            memory.put(scs.POSITION, min(max(count, 0), model.top))
            memory.put(scs.SPEED, unsigned(max(-32767, min(speed, 32767))))
            memory.put(scs.TEMPERATURE, self.shaft.temperature)
            data = memory.block(Register(*params))
        elif instruction == WRITE and len(params) > 1:
            self.write(params[0], params[1:], now)
            if not memory.get(scs.REPLY_LEVEL):
                return None
        elif instruction != PING:
            return None
        return StatusPacket(id, memory.get(scs.STATUS), data)

    def write(self, address: int, data: bytes, now: float) -> int:
        memory, block = self.memory, Register(address, len(data))
        if address < scs.ID.address or address + len(data) > scs.POSITION.address:
            return 0
        if address < len(self._saved) and not memory.get(scs.LOCK):
            self._saved.store(address, data[: len(self._saved) - address])
        memory.store(address, data)
        if overlaps(block, scs.BAUD):
            self.baud = scs.BAUDS[memory.get(scs.BAUD) % len(scs.BAUDS)]
        # The manual does not say; a driver has to be safe either way.
        if overlaps(block, scs.GOAL) and not overlaps(block, scs.TORQUE):
            memory.put(scs.TORQUE, 1)
        return 0
