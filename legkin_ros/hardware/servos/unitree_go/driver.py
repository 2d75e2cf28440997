"""Drives Unitree GO-M8010-6 motors. One exchange both commands a motor and reads it."""

import math
from collections.abc import Sequence

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.exchange import Answer, BusRequest, Talk, silent_talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Reading, Traffic
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.hardware.servos.unitree_go import frames as go
from legkin_ros.model.parts import Servo
from legkin_ros.model.profile.families import StopMode

# Torque counts for one count of a gain and one count of error.
_STIFFNESS = go.TORQUE_SCALE / go.GAIN_SCALE / go.POSITION_SCALE
_DRAG = go.TORQUE_SCALE / go.GAIN_SCALE / go.SPEED_SCALE
_FARTHEST = 2**30  # position counts


class _Motor:
    """One motor's present goal and last reply, in counts."""

    def __init__(self, channel: Channel, damping: float | None) -> None:
        self.reading = Reading(channel, anchored=False)
        self._channel = channel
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
        self.limit_effort(None)
        self._position = self._speed = 0
        self._pressing = 0.0  # the effort of the last goal, if that was at rest
        # A killed driver may have left the robot standing, and torque-off would let it fall.
        self.slacken(damped=True)

    @property
    def servo(self) -> Servo:
        scale = self._channel.ratio**2 / go.GAIN_SCALE
        return Servo(self.kp * scale, self.kd * scale, "impedance")

    def set_gains(self, kp: float | None, kd: float | None) -> None:
        own = self._channel.servo
        self.kp = self._gain(own.kp if kp is None else kp)
        self.kd = max(self._gain(own.kd), 1) if kd is None else self._gain(kd)

    def limit_effort(self, effort: float | None) -> None:
        channel, self._grips = self._channel, effort is not None
        most = min(channel.max_effort, effort or math.inf) / abs(channel.ratio)
        self._max_torque = max(int(min(most * go.TORQUE_SCALE, go.MAX_COUNT)), 1)

    def _gain(self, gain: float) -> int:
        return round(min(gain * go.GAIN_SCALE / self._channel.ratio**2, go.MAX_COUNT))

    def aim(self, position: float, speed: float = 0.0, effort: float = 0.0) -> None:
        channel, self._pressing = self._channel, 0.0 if speed else effort
        wanted = round(channel.angle(position) * go.POSITION_SCALE)
        goal = _clip(wanted, self._low, self._high)
        # A joint switched on a little past its limit gets no goal out there, and no jolt either.
        torque = effort / channel.ratio * go.TORQUE_SCALE + self.kp * _STIFFNESS * (wanted - goal)
        self.goal = go.MotorCommand(
            channel.id,
            go.CLOSED_LOOP,
            _clip(round(torque), -self._max_torque, self._max_torque),
            _clip(round(speed * channel.ratio * go.SPEED_SCALE), -self._max_speed, self._max_speed),
            goal + self.reading.rotor_offset * go.TURN,
            self.kp,
            self.kd,
        )

    def hold(self, position: float) -> None:
        """Soft jaws press mostly with their feed-forward, so they keep that."""
        self.aim(position, effort=self._pressing if self._grips else 0.0)

    def slacken(self, damped: bool) -> None:
        self._pressing = 0.0
        self.goal = go.MotorCommand(self._channel.id, go.CLOSED_LOOP, kd=self._damping * damped)

    def command(self, period: float) -> go.MotorCommand:
        """The goal, eased until the motor's three torque terms together are within the limit."""
        goal, limit = self.goal, self._max_torque
        least, most = self._torques(goal, period)
        if -limit <= least and most <= limit:
            return goal
        if goal.kp:
            excess = most - limit if most > limit else least + limit
            turns = self.reading.rotor_offset * go.TURN
            shift = math.copysign(math.ceil(abs(excess) / (goal.kp * _STIFFNESS)), excess)
            position = _clip(goal.position - int(shift) - turns, self._low, self._high)
            goal = goal._replace(position=position + turns)
        # Where no goal within the position limits will do, soften the motor. Gains are whole
        # counts, so that may take more than one go.
        while (peak := max(map(abs, self._torques(goal, period)))) > limit:
            share = limit / peak
            torque, kp, kd = (int(share * value) for value in (goal.torque, goal.kp, goal.kd))
            goal = goal._replace(torque=torque, kp=kp, kd=kd)
        return goal

    def hear(self, reply: go.Reply, answer: Answer) -> None:
        channel, reading = self._channel, self.reading
        self._position, self._speed = reply.position, reply.speed
        if not reading.anchored:
            from_rest = reply.position - channel.angle(channel.rest) * go.POSITION_SCALE
            reading.rotor_offset = round(from_rest / go.TURN)
        reading.rotor = reply.position / go.TURN
        position = channel.position((reading.rotor - reading.rotor_offset) * math.tau)
        reading.update(position, reply.speed / go.SPEED_SCALE / channel.ratio, answer)
        reading.effort = reply.torque / go.TORQUE_SCALE * channel.ratio
        reading.temperature = reply.temperature
        if reply.error or reading.error:
            reading.report(
                go.ERRORS.get(reply.error, f"error {reply.error}") if reply.error else ""
            )

    def _torques(self, goal: go.MotorCommand, period: float) -> tuple[float, float]:
        """The range from where the rotor was last seen to where it will be one period later."""
        spring = goal.kp * _STIFFNESS
        seen = goal.torque + spring * (goal.position - self._position)
        seen += goal.kd * _DRAG * (goal.speed - self._speed)
        later = seen - spring * self._speed * period * go.POSITION_SCALE / go.SPEED_SCALE
        return (seen, later) if seen < later else (later, seen)


class UnitreeDriver:
    """A `Driver` whose motors are damped until it is told otherwise.

    Args:
        channels: the joints on the bus.
        damping: of a damped joint, in N·m·s/rad; None for each joint's own kd.
        period: seconds from one cycle to the next.
    """

    def __init__(self, channels: Sequence[Channel], damping: float | None, period: float) -> None:
        self._motors = [_Motor(channel, damping) for channel in channels]
        self.readings = [motor.reading for motor in self._motors]
        self.servos = [motor.servo for motor in self._motors]
        self.period, self.traffic = period, Traffic(len(channels))
        self._driven = False

    def decoder(self) -> Decoder[go.Reply]:
        return go.replies()

    def greeting(self) -> bytes:
        return self._to_all()

    def sense(self) -> Talk:
        driven, self._driven = self._driven, False
        if not driven:
            yield from self._round()

    def inspect(self, problems: list[str]) -> Talk:
        return silent_talk()

    def arm(self, position: Sequence[float]) -> Talk:
        for motor in self._motors:
            motor.reading.anchored = True
            motor.hold(position[motor.reading.channel.index])
        yield from self._round()

    def disarm(self) -> Talk:
        return self.halt("damp", ())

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

    def limit_effort(self, index: int, effort: float | None) -> Talk:
        for motor in self._motors:
            if motor.reading.channel.index == index:
                motor.limit_effort(effort)
        return silent_talk()

    def leave(self) -> Talk:
        return silent_talk()  # the motors keep no settings

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        # Not a generator itself: the goals must change even if the port is closed just now.
        self._driven = False
        for motor in self._motors:
            if mode == "hold" and math.isfinite(where := position[motor.reading.channel.index]):
                motor.hold(where)
            else:
                motor.slacken(damped=mode != "limp")
        return self._round(b"" if mode == "hold" else self._to_all())

    def _to_all(self) -> bytes:
        """One frame that slackens every motor at once, however long their replies then take."""
        kd = min(motor.command(self.period).kd for motor in self._motors)
        return go.encode_command(go.MotorCommand(go.BROADCAST, go.CLOSED_LOOP, kd=kd))

    def _round(self, first: bytes = b"") -> Talk:
        if first:
            yield BusRequest(first)
        tries = 2
        for motor in self._motors:
            id = motor.goal.id
            request = BusRequest(
                go.encode_command(motor.command(self.period)), (id,), go.REPLY_SIZE
            )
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
