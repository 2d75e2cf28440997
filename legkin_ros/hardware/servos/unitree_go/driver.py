"""Drives Unitree GO-M8010-6 motors. One exchange both commands a motor and reads it."""

import math
from collections.abc import Sequence

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.exchange import Answer, BusRequest, Talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Reading, error_kind
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.hardware.servos.unitree_go import frames as go
from legkin_ros.model.parts import Servo
from legkin_ros.model.profile.hardware import StopMode

# Torque counts for one count of a gain and one count of error.
_STIFFNESS = go.TORQUE_SCALE / go.GAIN_SCALE / go.POSITION_SCALE
_DRAG = go.TORQUE_SCALE / go.GAIN_SCALE / go.SPEED_SCALE
_FARTHEST = 2**30  # position counts
# A robot that a killed driver left standing drops when its torque goes off. This catches it.
_FALLING = 2.0  # rad/s


class _Motor:
    """One motor's present goal and last reply, in counts."""

    def __init__(self, channel: Channel, damping: float | None, period: float) -> None:
        self.reading = Reading(channel, anchored=False)
        self._channel = channel
        self._period = period
        ratio = abs(channel.ratio)
        self._damping = max(self._gain(damping or channel.servo.kd), 1)
        self.set_gains(None, None)
        if not self.kp:
            raise LegkinError(
                f"joint {channel.name!r}: a kp of {channel.servo.kp:g} is 0 on a Unitree motor, "
                f"whose smallest gain is {ratio**2 / go.GAIN_SCALE:.3g}; raise it in `servos`"
            )
        self._low, self._high = channel.count_limits(go.POSITION_SCALE, _FARTHEST)
        self._max_speed = int(min(channel.max_speed * ratio * go.SPEED_SCALE, go.MAX_COUNT))
        self._max_torque = int(min(channel.max_effort / ratio * go.TORQUE_SCALE, go.MAX_COUNT))
        self._turns = 0  # whole rotor turns that the motor's count is off by, in counts
        self._position = self._speed = 0
        self.goal = go.MotorCommand(channel.id)

    @property
    def servo(self) -> Servo:
        scale = self._channel.ratio**2 / go.GAIN_SCALE
        return Servo(self.kp * scale, self.kd * scale, "impedance")

    def set_gains(self, kp: float | None, kd: float | None) -> None:
        own = self._channel.servo
        self.kp = self._gain(own.kp if kp is None else kp)
        self.kd = max(self._gain(own.kd), 1) if kd is None else self._gain(kd)

    def _gain(self, gain: float) -> int:
        return round(min(gain * go.GAIN_SCALE / self._channel.ratio**2, go.MAX_COUNT))

    def aim(self, position: float, speed: float = 0.0, effort: float = 0.0) -> None:
        channel = self._channel
        wanted = round(channel.angle(position) * go.POSITION_SCALE)
        goal = _clip(wanted, self._low, self._high)
        # A joint switched on a little past its limit gets no goal out there, and no jolt either.
        torque = effort / channel.ratio * go.TORQUE_SCALE + self.kp * _STIFFNESS * (wanted - goal)
        self.goal = go.MotorCommand(
            channel.id,
            go.CLOSED_LOOP,
            _clip(round(torque), -self._max_torque, self._max_torque),
            _clip(round(speed * channel.ratio * go.SPEED_SCALE), -self._max_speed, self._max_speed),
            goal + self._turns,
            self.kp,
            self.kd,
        )

    def slacken(self, damped: bool) -> None:
        self.goal = go.MotorCommand(self._channel.id, go.CLOSED_LOOP, kd=self._damping * damped)

    def command(self) -> go.MotorCommand:
        """The goal, eased until the motor's three torque terms together are within the limit."""
        goal, limit = self.goal, self._max_torque
        least, most = self._torques(goal)
        if -limit <= least and most <= limit:
            return goal
        if goal.kp:
            excess = most - limit if most > limit else least + limit
            shift = math.copysign(math.ceil(abs(excess) / (goal.kp * _STIFFNESS)), excess)
            position = _clip(goal.position - int(shift) - self._turns, self._low, self._high)
            goal = goal._replace(position=position + self._turns)
        # Where no goal within the position limits will do, soften the motor. Gains are whole
        # counts, so that may take more than one go.
        while (peak := max(map(abs, self._torques(goal)))) > limit:
            share = limit / peak
            torque, kp, kd = (int(share * value) for value in (goal.torque, goal.kp, goal.kd))
            goal = goal._replace(torque=torque, kp=kp, kd=kd)
        return goal

    def hear(self, reply: go.Reply, answer: Answer) -> None:
        channel, reading = self._channel, self.reading
        self._position, self._speed = reply.position, reply.speed
        if not reading.anchored:
            from_rest = reply.position - channel.angle(channel.rest) * go.POSITION_SCALE
            self._turns = round(from_rest / go.TURN) * go.TURN
        position = channel.position((reply.position - self._turns) / go.POSITION_SCALE)
        reading.update(position, reply.speed / go.SPEED_SCALE / channel.ratio, answer)
        reading.effort = reply.torque / go.TORQUE_SCALE * channel.ratio
        reading.temperature = reply.temperature
        reading.error = ""
        if reply.error:
            reading.error = go.ERRORS.get(reply.error, f"error {reply.error}")
            reading.error_kind = error_kind(reading.error)

    def _torques(self, goal: go.MotorCommand) -> tuple[float, float]:
        """The range from where the rotor was last seen to where it will be one period later."""
        spring = goal.kp * _STIFFNESS
        seen = goal.torque + spring * (goal.position - self._position)
        seen += goal.kd * _DRAG * (goal.speed - self._speed)
        later = seen - spring * self._speed * self._period * go.POSITION_SCALE / go.SPEED_SCALE
        return (seen, later) if seen < later else (later, seen)


class UnitreeDriver:
    def __init__(self, channels: Sequence[Channel], damping: float | None, period: float) -> None:
        self._motors = [_Motor(channel, damping, period) for channel in channels]
        self.readings = [motor.reading for motor in self._motors]
        self.servos = [motor.servo for motor in self._motors]
        self._untouched = True
        self._driven = False

    def decoder(self) -> Decoder[go.Reply]:
        return go.replies()

    def greeting(self) -> bytes:
        return (
            go.encode_command(go.MotorCommand(go.BROADCAST)) if self._untouched else self._to_all()
        )

    def sense(self) -> Talk:
        driven, self._driven = self._driven, False
        if not driven:
            yield from self._round()
        if self._untouched and any(abs(r.speed) > _FALLING * r.channel.unit for r in self.readings):
            yield from self.halt("damp", ())

    def inspect(self) -> Talk:
        yield from ()

    def arm(self, position: Sequence[float]) -> Talk:
        self._untouched = False
        for motor in self._motors:
            motor.reading.anchored = True
            motor.aim(position[motor.reading.channel.index])
        yield from self._round()

    def drive(
        self, position: Sequence[float], speed: Sequence[float], effort: Sequence[float]
    ) -> Talk:
        for motor in self._motors:
            index = motor.reading.channel.index
            motor.aim(position[index], speed[index], effort[index])
        self._driven = True
        return self._round()

    def set_gains(self, kp: Sequence[float] | None, kd: Sequence[float] | None) -> None:
        for motor in self._motors:
            at = motor.reading.channel.index
            motor.set_gains(None if kp is None else kp[at], None if kd is None else kd[at])

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        # Not a generator itself: the goals must change even if the port is closed just now.
        self._untouched = self._driven = False
        for motor in self._motors:
            if mode == "hold" and math.isfinite(where := position[motor.reading.channel.index]):
                motor.aim(where)
            else:
                motor.slacken(damped=mode != "limp")
        return self._round(b"" if mode == "hold" else self._to_all())

    def _to_all(self) -> bytes:
        """One frame that slackens every motor at once, however long their replies then take."""
        kd = min(motor.command().kd for motor in self._motors)
        return go.encode_command(go.MotorCommand(go.BROADCAST, go.CLOSED_LOOP, kd=kd))

    def _round(self, first: bytes = b"") -> Talk:
        if first:
            yield BusRequest(first)
        tries = 2
        for motor in self._motors:
            id = motor.goal.id
            request = BusRequest(go.encode_command(motor.command()), (id,), go.REPLY_SIZE)
            for _ in range(tries):
                answer = yield request
                if answer.frames:
                    motor.hear(answer.frames[id], answer)
                    break
                motor.reading.lose(answer)
            else:
                motor.reading.missed += 1
                tries = 1  # on a dead bus, asking everyone twice only delays the stop


def _clip(value: int, low: int, high: int) -> int:
    return low if value < low else high if value > high else value
