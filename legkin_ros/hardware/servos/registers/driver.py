"""Drives position servos through their registers. It writes only to RAM, and undoes that."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from legkin_ros.hardware.exchange import BusRequest, Talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Traffic
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.hardware.servos.registers.access import TRIES, RegisterAccess, Servos
from legkin_ros.hardware.servos.registers.attached import AttachedServo
from legkin_ros.hardware.servos.registers.frames import Register, StatusPacket
from legkin_ros.hardware.servos.registers.identify import describe_stranger
from legkin_ros.hardware.servos.registers.series import Series, Setting
from legkin_ros.model.profile.families import StopMode

# Heat builds slowly and every reply carries the error flags, so the long read of health can wait.
_EXAMINE_EVERY = 4  # cycles
_GOAL_SLACK = 8  # counts by which a goal may read back off: a slack servo's may follow its shaft
# rad/s. A speed worked out from two readings is held to this, or it would explain any jump.
_TOP_SPEED = 8.0


class RegisterDriver:
    """A `Driver` that leaves the servos as it finds them until it is told otherwise.

    Args:
        channels: the joints on the bus.
        series: the servos' family.
        port: its name, for messages.
    """

    def __init__(self, channels: Sequence[Channel], series: Series, port: str) -> None:
        self._series, self._dialect = series, series.dialect
        self._access = RegisterAccess(series.dialect, port)
        self._all = [AttachedServo(channel, series) for channel in channels]
        self._known: list[AttachedServo] = []  # nothing is ever written to the others
        self.readings = [servo.reading for servo in self._all]
        self.servos = [channel.servo.position_only() for channel in channels]
        self.period = math.nan
        polls = 1 if series.dialect.has_sync_read else len(channels)
        goals = series.dialect.sync_write(series.goal, {channel.id: 0 for channel in channels})
        self.traffic = Traffic(polls + len(series.health) / _EXAMINE_EVERY, len(goals))
        pause = [None] * (_EXAMINE_EVERY - 1)
        self._rota = itertools.cycle([turn for servo in self._all for turn in (servo, *pause)])
        self._stop: StopMode | None = "hold"  # None while enabled
        self._before_arming: tuple[StopMode | None, dict[int, int]] = "hold", {}

    def decoder(self) -> Decoder[StatusPacket]:
        return self._dialect.statuses()

    def greeting(self) -> bytes:
        self._known = []  # the port may have come back with other servos on it
        for servo in self._all:
            servo.forget()
        unused = max(set(range(253)) - {servo.id for servo in self._all})
        return self._dialect.read(unused, self._series.identity)

    def sense(self) -> Talk:
        series, stop = self._series, self._stop
        if len(self._known) < len(self._all):
            yield from self._identify([servo for servo in self._all if not servo.is_known])
        if stop in ("limp", "damp"):
            yield BusRequest(self._slacken())
        heard = yield from self._access.gather(series.motion, self._known)
        turn, movement = next(self._rota), series.movement
        for servo in self._known:
            reading, answer = servo.reading, heard.get(servo.id)
            if answer is None:
                reading.missed += 1
                continue
            _, flags, motion, _ = answer.frames[servo.id]
            count, speed = movement(motion, servo.table, servo.model)
            if stop and servo.is_multi_turn:
                servo.find_turn(count)
            position = servo.zero + (count - servo.origin) / servo.scale
            speed = (
                _speed_since(servo, position, answer.time) if speed is None else speed / servo.ratio
            )
            reading.update(position, speed, answer)
            if flags or servo.ignored or servo is turn:
                yield from self._examine(servo, flags, servo is turn)
            elif reading.error:
                reading.report("")

    def inspect(self, problems: list[str]) -> Talk:
        answering = [servo for servo in self._known if not servo.reading.missed]
        for _ in range(TRIES):  # another servo may have been put in the place of one
            yield from self._identify(answering)
            if not (answering := [servo for servo in answering if servo.reading.missed]):
                break
        for servo in self._known:
            if servo.is_multi_turn:
                yield from self._access.fetch([self._series.motion], [servo])
                motion = servo.table.block(self._series.motion)
                servo.find_turn(self._series.movement(motion, servo.table, servo.model)[0])
            servo.reading.was_on = servo.table.get(self._series.torque) == 1
            servo.reading.held_at = servo.held_at()
            problems += [self._access.about(servo, what) for what in servo.objections()]
        problems += [self._access.about(servo, "did not give its settings") for servo in answering]

    def arm(self, position: Sequence[float]) -> Talk:
        # Not a generator itself: `disarm` needs this even if the port is closed just now.
        torque = self._series.torque
        self._before_arming = self._stop, {s.id: s.table.get(torque) for s in self._known}
        return self._arm(position)

    def disarm(self) -> Talk:
        self._stop, torques = self._before_arming
        were_off = {id: value for id, value in torques.items() if value != 1}
        return self._retry(self._dialect.sync_write(self._series.torque, were_off))

    def drive(
        self, position: Sequence[float], speed: Sequence[float], effort: Sequence[float]
    ) -> Talk:
        yield BusRequest(self._aim(position, self._known))

    def set_gains(self, kp: Sequence[float] | None, kd: Sequence[float] | None) -> None:
        """These servos keep their own."""

    def limit_effort(self, index: int, effort: float | None) -> Talk:
        # Not a generator itself: the bound must be kept even if the port is closed just now.
        chosen = [servo for servo in self._all if servo.index == index]
        for servo in chosen:
            servo.effort = effort
            servo.ignored = servo.ignored if effort is None else self._series.squeezing
        return self._bound([servo for servo in chosen if servo.is_known])

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        # Not a generator itself: the mode must change even if the port is closed just now.
        self._stop = mode
        return self._halt(position)

    def leave(self) -> Talk:
        series = self._series
        # Without its bound, a servo that grips must be asked for less to push no harder.
        gripping = {
            s.index: _near(s.goal, s.reading.position, s.lead_for(s.effort))
            for s in self._known
            if s.effort is not None and self._stop == "hold" and not s.reading.spared
        }
        frames = self._aim(gripping, [s for s in self._known if s.index in gripping])
        changed = [
            (servo, (register, series.on_leaving(register, value)))
            for servo in self._known
            for register, value in servo.found.items()
        ]
        for register, values in _by_register(changed).items():
            frames += self._dialect.sync_write(register, {s.id: n for s, n in values.items()})
        # Torque-off stays the last write, whatever the others do to it.
        yield from self._retry(frames and frames + self._torque_off())

    def _identify(self, servos: Servos) -> Talk:
        """Find out what `servos` are, and read the tables of those that are of the family."""
        series, models = self._series, {}
        heard = yield from self._access.gather(series.identity, servos, plain=True)
        for servo in servos:
            if answer := heard.get(servo.id):
                identity = answer.frames[servo.id].params
                servo.table.store(series.identity.address, identity)
                if model := series.identify(servo.id, servo.table):
                    models[servo] = model
                else:
                    servo.forget()
                    servo.reading.update(math.nan, 0.0, answer)
                    servo.reading.report(describe_stranger(series, servo.id, identity))
        read = yield from self._access.refresh([*series.setup, *series.health], list(models))
        for servo in servos:
            if servo in read:
                servo.adopt(models[servo])
                servo.reading.missed = 0
            elif servo in models or servo.id not in heard:
                servo.reading.missed += 1
        self._known = [servo for servo in self._all if servo.is_known]

    def _examine(self, servo: AttachedServo, flags: int, is_due: bool) -> Talk:
        """Judge the error `flags` of a reply, and read the servo's health if that `is_due`."""
        series, reading = self._series, servo.reading
        if servo.effort is None:  # a flag that a grip raised may outlast the grip
            servo.ignored &= flags
        flags &= ~(series.squeezing if reading.channel.grips else servo.ignored)
        if is_due or (flags and not reading.error):
            yield from self._access.refresh(series.health, [servo])
            reading.temperature = servo.table.get(series.temperature)
            if reading.spared and servo.table.get(series.torque):
                yield BusRequest(self._torque_off())
        complaint = series.complaint(flags, servo.table) if flags else ""
        reading.report(complaint or (servo.lapse() if is_due and not self._stop else ""))

    def _arm(self, position: Sequence[float]) -> Talk:
        series, servos = self._series, self._known
        settings = [series.settings(s.channel, s.table, s.model) for s in servos]
        for step in zip(*settings, strict=True):
            yield from self._apply(zip(servos, step, strict=True))
        yield from self._bound(servos)
        # The goal first, and checked: a servo moved by hand would snap back to its old one.
        goals = {servo: servo.count(position[servo.index]) for servo in servos}
        yield from self._access.write(series.goal, goals, _GOAL_SLACK)
        yield from self._access.write(series.torque, dict.fromkeys(servos, 1))
        yield from self._access.fetch(series.health, servos)
        self._stop = None

    def _bound(self, servos: Servos) -> Talk:
        """Make each servo keep to its `effort`, by a register or else by a goal that stays near."""
        settings = []
        for servo in servos:
            effort, table = servo.effort, servo.table
            limit = self._series.effort_limit(servo.channel, effort or 0.0, table, servo.model)
            servo.lead = None if effort is None or limit else servo.lead_for(effort)
            if limit and (effort is not None or limit[0] in servo.found):
                register, value = limit
                own = self._series.on_leaving(
                    register, servo.found.get(register, table.get(register))
                )
                settings.append((servo, (register, own if effort is None else min(own, value))))
        yield from self._apply(settings)

    def _apply(self, settings: Iterable[tuple[AttachedServo, Setting]]) -> Talk:
        for register, values in _by_register(settings).items():
            for servo, value in values.items():
                servo.found.setdefault(register, servo.table.get(register))
                servo.written[register] = value
            yield from self._access.write(register, values)

    def _halt(self, position: Sequence[float]) -> Talk:
        if self._stop == "hold":
            holding = [servo for servo in self._known if not servo.reading.spared]
            yield from self._retry(self._aim(position, holding) + self._torque_off())
            return
        yield from self._retry(self._slacken())
        if unknown := [s for s in self._all if not (s.is_known or s.reading.missed)]:
            yield from self._identify(unknown)
            yield from self._retry(self._slacken())

    def _retry(self, frames: bytes) -> Talk:
        # A signal may have cut a read short, and replies still on the bus would drown frames that
        # follow each other at once. Waiting for a read in between lets the bus fall quiet.
        if not (frames and self._known):
            return
        answering = min(self._known, key=lambda servo: servo.reading.missed)
        for _ in range(TRIES - 1):
            yield BusRequest(frames)
            yield self._access.request(self._series.motion, (answering.id,))
        yield BusRequest(frames)

    def _slacken(self) -> bytes:
        series = self._series
        damped = [s for s in self._known if self._stop == "damp" and not s.reading.spared]
        modes = {s.id: series.damping for s in damped if series.damping and s.model.damps}
        # For the others, a goal that trails the joint by one cycle resists motion and nothing else.
        others = [s for s in damped if s.id not in modes]
        seen = {s.index: math.nan if s.reading.missed else s.reading.position for s in others}
        frames = self._dialect.sync_write(series.torque, modes) + self._aim(seen, others)
        return frames + self._torque_off()

    def _torque_off(self) -> bytes:
        """For those that must be slack."""
        slack = {s.id: 0 for s in self._known if self._stop == "limp" or s.reading.spared}
        return self._dialect.sync_write(self._series.torque, slack)

    def _aim(self, position: Sequence[float] | Mapping[int, float], servos: Servos) -> bytes:
        goals = {}
        for servo in servos:
            where = position[servo.index]
            if where != where:  # NaN
                continue
            if servo.lead is not None:
                where = _near(where, servo.reading.position, servo.lead)
            servo.goal, count = where, round((where - servo.zero) * servo.scale)
            is_plain = servo.low <= count <= servo.high
            goals[servo.id] = (
                (servo.origin + count) & 0xFFFFFFFF if is_plain else servo.count(where)
            )
        return self._dialect.sync_write(self._series.goal, goals)


def _near(goal: float, position: float, lead: float) -> float:
    return min(max(goal, position - lead), position + lead)


def _speed_since(servo: AttachedServo, position: float, now: float) -> float:
    reading, top = servo.reading, _TOP_SPEED / abs(servo.channel.ratio)
    if not reading.time < now or math.isnan(reading.position):
        return reading.speed
    return _near((position - reading.position) / (now - reading.time), 0.0, top)


def _by_register(
    settings: Iterable[tuple[AttachedServo, Setting]],
) -> dict[Register, dict[AttachedServo, int]]:
    grouped: dict[Register, dict[AttachedServo, int]] = defaultdict(dict)
    for servo, (register, value) in settings:
        grouped[register][servo] = value
    return grouped
