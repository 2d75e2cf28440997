"""Emulated Unitree GO-M8010-6 motors. Like the real ones, they obey their last command forever."""

import math

from legkin_ros.hardware.emulator.servo import LIMP, Drive, Members, Shaft, collide
from legkin_ros.hardware.servos.unitree_go import frames as go

_TRIP_TEMPERATURE = 90
_TOO_HOT = 1


class Motor:
    """An emulated GO-M8010-6 that has this `id` and turns `shaft`."""

    def __init__(self, id: int, shaft: Shaft) -> None:
        self.id, self.shaft = id, shaft
        self.power_up()

    def power_up(self) -> None:
        # The encoder is absolute over one rotor turn only, so the count restarts within the first.
        self._origin = math.floor(self.shaft.angle / math.tau) * math.tau
        self.mode, self.error = go.LOCK, 0
        self.shaft.drive = LIMP

    def tick(self) -> None:
        if self.shaft.temperature >= _TRIP_TEMPERATURE:
            self.mode, self.error = go.LOCK, _TOO_HOT
            self.shaft.drive = LIMP

    def obey(self, command: go.MotorCommand) -> None:
        self.mode = go.LOCK if self.error else command.mode
        if self.mode != go.CLOSED_LOOP:
            self.shaft.drive = LIMP
            return
        self.shaft.drive = Drive(
            command.position / go.POSITION_SCALE + self._origin,
            command.speed / go.SPEED_SCALE,
            command.torque / go.TORQUE_SCALE,
            command.kp / go.GAIN_SCALE,
            command.kd / go.GAIN_SCALE,
        )

    def reply(self) -> bytes:
        """The frame that reports its present state."""
        shaft = self.shaft
        torque = max(-go.MAX_COUNT, min(round(shaft.torque * go.TORQUE_SCALE), go.MAX_COUNT))
        speed = max(-go.MAX_COUNT, min(round(shaft.speed * go.SPEED_SCALE), go.MAX_COUNT))
        position = round((shaft.angle - self._origin) * go.POSITION_SCALE)
        return go.encode_reply(
            go.Reply(self.id, self.mode, torque, speed, position, shaft.temperature, self.error)
        )


class UnitreeChain:
    """A `ServoChain` of a `Motor` for each of `members`."""

    def __init__(self, members: Members) -> None:
        self.motors = [Motor(id, shaft) for id, shaft in members]
        self._decoder = go.commands()

    def hear(self, data: bytes, now: float) -> list[bytes]:
        replies = []
        for command in self._decoder.feed(data):
            to_all = command.id == go.BROADCAST
            motors = [m for m in self.motors if (to_all or m.id == command.id) and m.shaft.powered]
            for motor in motors:
                motor.obey(command)
            if not to_all:
                replies += collide([motor.reply() for motor in motors])
        return replies

    def tick(self, now: float) -> None:
        for motor in self.motors:
            motor.tick()

    def power_up(self, shaft: Shaft) -> None:
        for motor in self.motors:
            if motor.shaft is shaft:
                motor.power_up()
