"""Servo buses as a Plant."""

import atexit
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np

from legkin_ros.control.clock import Clock, SteadyClock
from legkin_ros.control.faults import Fault, FaultKind, Reaction
from legkin_ros.control.plant import Command, State
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.exchange import Talk, transact
from legkin_ros.hardware.holding import Holding
from legkin_ros.hardware.layout import cycle_period, hardware_of, lay_out
from legkin_ros.hardware.limits import GoalLimiter, RefusedCommandError
from legkin_ros.hardware.monitor import SILENT_AFTER, Monitor
from legkin_ros.hardware.port import PortError, Wait, wait_readable
from legkin_ros.hardware.signals import SignalGuard, deferred_signals
from legkin_ros.hardware.timing import BusTiming, sustainable_period
from legkin_ros.hardware.zero_lock import ZeroLock
from legkin_ros.model.profile.families import StopMode
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

log = logging.getLogger(__name__)

OVERTRAVEL = 0.15  # rad past a limit that a limp joint may lie; more means a wrong sign or zero
_NOTABLE = 0.001  # rad by which a servo's own limits must be narrower to be worth a warning


class HardwarePlant:
    """Stops itself on a fault, on closing, and before a signal ends or suspends the program.

    Position servos stay as they are found, slack or holding, until they are enabled or relaxed.
    Unitree motors are damped from the start.

    Args:
        robot: with a hardware section in its profile.
        ports: replace the profile's, in the order of its buses or as BUS=PORT.
        clock: by default the computer's.
        wait: how to wait for replies; an emulator in lockstep brings its own, with its clock.
        patient: treat a port that cannot be opened yet as a fault, and keep trying it.

    Attributes:
        period: seconds from one cycle to the next. Unless the profile states a rate, it is made as
            long as the buses need, as soon as every servo has answered: at the latest by `enable`.
        watchdog: seconds for which the host may stall.
        active_fault: why the robot cannot run now, or None.
        kept_squeezing: for each joint, whether the last `enable` found it still gripping.

    Raises:
        LegkinError: if the servo table is wrong or, unless `patient`, a port cannot be opened.
    """

    def __init__(
        self,
        robot: Robot,
        ports: Sequence[str] = (),
        clock: Clock | None = None,
        *,
        wait: Wait = wait_readable,
        patient: bool = False,
    ) -> None:
        layouts, hardware = lay_out(robot, ports), hardware_of(robot)
        self.robot, self.clock, self._wait = robot, clock or SteadyClock(), wait
        self.period, self.watchdog = cycle_period(robot), hardware.watchdog
        self.buses = [Bus(layout, hardware) for layout in layouts]
        self.has_feedback = all(bus.has_feedback for bus in self.buses)
        pairs = [
            p for b in self.buses for p in zip(b.driver.readings, b.driver.servos, strict=True)
        ]
        pairs.sort(key=lambda pair: pair[0].channel.index)
        self.readings = [reading for reading, _ in pairs]
        self.servos = tuple(servo for _, servo in pairs)
        self.monitor = Monitor(self.buses, hardware)
        self.timing = BusTiming(self.period)
        self.active_fault: Fault | None = None
        self.was_switched = False  # on or off, by `enable`, `stop` or `relax`
        self.kept_squeezing = [False] * len(self.readings)
        counting = [bus for bus in self.buses if bus.counts_rotor_turns]
        self._zeros = ZeroLock(counting, hardware.rest_tolerance)
        self._holding = Holding(robot, self.servos, self.readings)
        self._limiter: GoalLimiter | None = None  # only while enabled
        self._goals: list[float] | None = None
        # Of the last stop. At first the servos hold whatever they held, which may be nothing.
        self._modes: dict[Bus, StopMode] = dict.fromkeys(self.buses, "hold")
        self._is_rate_settled = hardware.rate is not None
        self._has_run = self._is_arming = self._closed = False
        self._refused: Fault | None = None  # outlives the next read, after which it is looked for
        self._stamp = -math.inf
        self._guard = SignalGuard(self._suspend, self.close)
        atexit.register(self.close)
        try:
            self._connect()
            if error := next((bus.link.error for bus in self.buses if bus.link.error), ""):
                if not patient:
                    raise PortError(error)
                self.active_fault = Fault(FaultKind.PORT, "", error)
            else:
                self._settle_rate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def fault(self) -> str:
        """The message of `active_fault`, or nothing."""
        return self.active_fault.message if self.active_fault else ""

    @property
    def enabled(self) -> bool:
        """Whether `write` reaches the servos."""
        return self._limiter is not None

    @property
    def limits(self) -> tuple[Array, Array]:
        """Each joint's lower and upper limit, or its servo's own where that is narrower.

        The servos' are known once they have answered, and so at the latest after `enable`.
        """
        lower, upper = np.array([(r.lower, r.upper) for r in self.readings]).T
        return lower, upper

    @property
    def unmeasured(self) -> str:
        """The joints whose servos trail their goals by a lag that nobody has measured."""
        servos = zip(self.robot.joint_names, self.servos, strict=True)
        return ", ".join(name for name, s in servos if s.input == "black_box" and not s.lag)

    @property
    def answering(self) -> bool:
        """Whether every servo is there, so that `enable` would give its final word."""
        return all(r.time > -math.inf and not r.missed for r in self.readings) and all(
            bus.link.port.is_open and bus.ready_at <= self.clock.now() for bus in self.buses
        )

    def read(self) -> State | None:
        """The joints now, or None if this cycle brought no fresh reading of every one."""
        self.timing.begin_cycle(self.clock.now(), self.active_fault is not None)
        with self._guard:
            state = self._sense()
        if state is None or state.time <= self._stamp:
            return None
        self._stamp = state.time
        return state

    def write(self, command: Command) -> None:
        """Send the goals of `command`, within the limits. Does nothing unless enabled."""
        with self._guard:
            if self._limiter is None:
                return
            try:
                goals = self._limiter.limit(command, self.clock.now())
            except RefusedCommandError as error:
                self._refuse(error.fault)
                return
            self._goals = goals[0]
            self._transact(lambda bus: bus.driver.drive(*goals))

    def enable(self) -> State:
        """Switch the servos on where they are, and return that pose.

        A servo that is holding already keeps its goal, so the robot does not drop.

        Raises:
            JobError: with every reason why that would not be safe. Each servo's torque is then as
                it was.
        """
        self.was_switched = True
        if self.enabled:
            return self._healthy_state()
        self.clock.sleep_until(max(bus.ready_at for bus in self.buses))
        self._inspect()
        self._settle_rate()
        state = self._healthy_state()
        with deferred_signals() as interrupted, self._guard.lock:
            self._is_arming = True
            try:
                self._arm()
                self._healthy_state()  # torque-on can itself change a reading
                if interrupted:
                    raise JobError("enabling was interrupted")
            except BaseException:
                self._limiter = self._goals = None
                self._transact(lambda bus: bus.driver.disarm())
                raise
            finally:
                self._is_arming = False
            self._has_run = True
            self._zeros.save(closed=False)
        self.timing.restart()
        return state

    def stop(self) -> None:
        """Hold, damp or go limp as the profile says, and stay so until `enable`."""
        self.was_switched = True
        if self.enabled:
            self._halt(lambda bus: bus.stop_mode)

    def abort(self) -> None:
        """Stop as for a fault: Unitree motors are damped, whatever `stop` means."""
        self._halt(self._emergency_mode)

    def stop_abandoned(self) -> None:
        """As `abort`, for servos that another process had enabled when it was killed."""
        self._halt(lambda bus: self._emergency_mode(bus) or bus.stop_mode)

    def relax(self) -> None:
        """Take the torque off every servo. Readings go on, and `enable` works again."""
        self.was_switched = True
        self._halt(lambda _: "limp")

    def set_gains(self, kp: Array | None, kd: Array | None) -> None:
        """Give impedance servos other gains from the next `write` on, until a stop or `enable`.

        Args:
            kp: for each joint, in N·m/rad; None for the profile's.
            kd: for each joint, in N·m·s/rad; None for the profile's.
        """
        for gains in kp, kd:
            if gains is not None and not (sound := np.isfinite(gains) & (gains >= 0)).all():
                joint = self.robot.joint_names[int(np.argmin(sound))]
                message = f"a gain for {joint} is negative, or not a finite number"
                self._refuse(Fault(FaultKind.BAD_COMMAND, joint, message))
                return
        for bus in self.buses:
            bus.driver.set_gains(*(None if gains is None else gains.tolist() for gains in (kp, kd)))
        # A softer joint strays further under the same torque.
        for index, servo in enumerate(self.servos):
            asked = float(kp[index]) if kp is not None and servo.input == "impedance" else math.inf
            self.monitor.softness[index] = max(1.0, servo.kp / asked) if asked else math.inf

    def limit_effort(self, joint_index: int, effort: float | None) -> None:
        """Bound one joint's effort, so that it can press on something without a fault.

        The bound lasts through `stop` and `enable`, until it is lifted or the plant is closed.
        Before lifting it, bring the goal back to where the joint is. Hobby servos have no bound.

        Args:
            joint_index: in `Robot.joint_names`.
            effort: in N·m, or N for a joint that slides; None lifts the bound.

        Raises:
            LegkinError: if there is no such joint, or `effort` is not above 0.
        """
        if joint_index not in range(len(self.readings)):
            raise LegkinError(f"{self.robot.name} has no joint number {joint_index}")
        joint = self.robot.joint_names[joint_index]
        if effort is not None and not 0 < effort < math.inf:
            raise LegkinError(f"the effort of {joint} must be a number above 0, not {effort}")
        self.monitor.gripping[joint_index] = effort is not None
        try:
            with self._guard:
                self._transact(lambda bus: bus.driver.limit_effort(joint_index, effort))
        except JobError as error:
            self._refuse(Fault(FaultKind.SERVO_ERROR, joint, str(error)))

    def confirm_rest(self) -> None:
        """Take the user's word that the robot lies in its rest pose, after a brown-out.

        Raises:
            JobError: if the readings say otherwise, or there is another fault.
        """
        self._healthy_state(despite_doubt=True)
        self._zeros.confirm()
        self._zeros.save(closed=False)
        self.active_fault = None

    def close(self) -> None:
        """Stop, put back the settings that were changed in the servos, and let go of the ports."""
        try:
            with deferred_signals(), self._guard.lock:
                atexit.unregister(self.close)
                if not self._closed:
                    self._leave()
        finally:
            self._guard.remove()

    def _leave(self) -> None:
        try:
            self.abort()
            self._transact(lambda bus: bus.driver.leave())
            self._zeros.save(closed=True)
        finally:
            self._closed = True
            for bus in self.buses:
                bus.link.port.close()

    def _suspend(self) -> None:
        if self.enabled:
            self._refuse(Fault(FaultKind.PROGRAM, "", "the program was suspended"))
        elif self._has_run:  # Unitree motors may be holding, and nobody would watch them
            self.abort()

    def _connect(self) -> None:
        for bus in self.buses:
            bus.connect(self.clock, self._wait)
        self._zeros.load()

    def _settle_rate(self) -> None:
        if self._is_rate_settled:
            return
        period = sustainable_period(self.buses, self.period, self.clock, self._wait)
        if period is not None:
            self.period = self.timing.period = period
            self._is_rate_settled = True
            for bus in self.buses:
                bus.driver.period = period

    def _sense(self, despite_doubt: bool = False) -> State | None:
        if self._closed:
            raise JobError("the ports are closed")
        monitor, zeros, was_enabled = self.monitor, self._zeros, self.enabled
        # A port lost while enabled stays closed until it has stopped the robot.
        if not was_enabled:
            self._connect()
        self._transact(lambda bus: bus.driver.sense())
        if not (was_enabled or despite_doubt) and zeros.resume():
            monitor.forget_positions()
        fault = monitor.check(self._goals)
        doubt = None if was_enabled or despite_doubt else zeros.fault or zeros.objection()
        fault, self._refused = self._refused or fault or doubt, None
        try:
            if fault:
                self._fail(fault)
            else:
                self.active_fault = None
        finally:
            if monitor.lost_count:  # after the stop, which must not wait for a disk
                zeros.lock(monitor.lost_count, lasting=was_enabled)
        if doubt or not monitor.complete:
            return None
        rows = [(r.position, r.speed, r.effort) for r in self.readings]
        return State(min([r.time for r in self.readings]), *np.array(rows).T.copy())

    def _settled_state(self, despite_doubt: bool = False) -> State | None:
        """The first whole reading, or None as soon as there is a fault."""
        for _ in range(2 * SILENT_AFTER):
            state = self._sense(despite_doubt)
            if self.active_fault:
                return None
            if state is not None:
                return state
        raise JobError("too many replies are lost to read every servo at once; check the cables")

    def _healthy_state(self, despite_doubt: bool = False) -> State:
        state = self._settled_state(despite_doubt)
        if state is None:
            raise JobError(self.fault)
        return state

    def _inspect(self) -> None:
        """Raise JobError with everything that stands in the way of enabling."""
        self._settled_state()
        faults = [str(fault) for fault in (self.active_fault, *self.monitor.faults) if fault]
        settings: list[str] = []
        self._transact(lambda bus: bus.driver.inspect(settings))
        self._settled_state()  # a setting that has changed may give the counts another meaning
        if problems := list(dict.fromkeys([*faults, *settings, *self._outside_limits()])):
            raise JobError("\n".join(problems))
        narrowed = [
            f"{r.channel.name} to {r.lower:.3f} to {r.upper:.3f}"
            for r in self.readings
            if max(r.lower - r.channel.lower, r.channel.upper - r.upper) > _NOTABLE * r.channel.unit
        ]
        if narrowed and not self._has_run:
            log.warning("the servos' own limits narrow %s", ", ".join(narrowed))

    def _outside_limits(self) -> Iterator[str]:
        for reading, position in zip(self.readings, self.monitor.trusted, strict=True):
            lower, upper, margin = reading.lower, reading.upper, OVERTRAVEL * reading.channel.unit
            if lower <= upper and (position < lower - margin or position > upper + margin):
                yield (
                    f"{reading.channel.name} reads {position:.3f}, outside its limits, "
                    f"{lower:.3f} to {upper:.3f}; move it back by hand, or find its sign and zero "
                    "with `legkin calibrate joints`"
                )

    def _arm(self) -> None:
        self.set_gains(None, None)
        holding = [bus for bus in self.buses if self._modes[bus] == "hold"]
        held = {reading.channel.index for bus in holding for reading in bus.driver.readings}
        self.kept_squeezing = [
            grips and j in held and not math.isnan(self._holding.kept_goal(j))
            for j, grips in enumerate(self.monitor.gripping)
        ]
        self._goals = pose = self._holding.on_enable(self.kept_squeezing)
        for reading in self.readings:
            reading.spared = False
        self._transact(lambda bus: bus.driver.arm(pose))
        max_jump = np.array([reading.channel.max_jump for reading in self.readings])
        start, now = np.array(pose), self.clock.now()
        self._limiter = GoalLimiter(
            self.robot, start, now, self.period, self.watchdog, max_jump, self.limits
        )

    def _refuse(self, fault: Fault) -> None:
        self._refused = fault
        self._fail(fault)

    def _fail(self, fault: Fault) -> None:
        is_new, self.active_fault = not self.active_fault, fault
        if self._is_arming:
            return  # `enable` undoes what it did, which a stop that holds would not
        # A servo can also overheat while it holds a robot that was stopped long ago.
        harmed = [
            reading
            for reading, own in zip(self.readings, self.monitor.faults, strict=True)
            if own and own.kind.reaction is Reaction.RELAX and not reading.spared
        ]
        for reading in harmed:
            reading.spared = True
        must_stop = self.enabled or (is_new and self._has_run)

        def mode_for(bus: Bus) -> StopMode | None:
            if any(reading in harmed for reading in bus.driver.readings):
                return self._emergency_mode(bus) or self._modes[bus]
            return self._emergency_mode(bus) if must_stop else None

        if must_stop or harmed:
            self._halt(mode_for)

    def _emergency_mode(self, bus: Bus) -> StopMode | None:
        """For a fault or an exit. Position servos that are stopped already stay as they are."""
        if bus.counts_rotor_turns:
            return "damp"
        return bus.stop_mode if self.enabled else None

    def _halt(self, mode_for: Callable[[Bus], StopMode | None]) -> None:
        with deferred_signals(), self._guard.lock:
            modes = {bus: mode for bus in self.buses if (mode := mode_for(bus))}
            pose = [math.nan] * len(self.readings)
            if self._goals is not None and "hold" in modes.values():
                monitor = self.monitor
                pose = self._holding.on_stop(monitor.trusted, self._goals, monitor.gripping)
            self._limiter = self._goals = None
            self._modes |= modes
            self.set_gains(None, None)
            talks = [(bus.link, bus.driver.halt(mode, pose)) for bus, mode in modes.items()]
            transact(talks, self.clock, self._wait)

    def _transact(self, talk: Callable[[Bus], Talk]) -> None:
        started = self.clock.now()
        transact([(bus.link, talk(bus)) for bus in self.buses], self.clock, self._wait)
        self.timing.on_the_bus(self.clock.now() - started)
