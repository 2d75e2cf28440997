"""Servo buses as a Plant."""

import atexit
import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np

from legkin_ros.control.clock import Clock, SteadyClock
from legkin_ros.control.faults import Fault, FaultKind, Reaction
from legkin_ros.control.plant import Command, State
from legkin_ros.errors import JobError
from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.exchange import Talk, transact
from legkin_ros.hardware.layout import cycle_period, hardware_of, lay_out
from legkin_ros.hardware.limits import GoalLimiter, RefusedCommandError
from legkin_ros.hardware.monitor import SILENT_AFTER, Monitor
from legkin_ros.hardware.port import PortError, Wait, wait_readable
from legkin_ros.hardware.servos.driver import Reading
from legkin_ros.hardware.timing import BusTiming
from legkin_ros.hardware.zero_lock import ZeroLock
from legkin_ros.model.profile.hardware import StopMode
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

OVERTRAVEL = 0.15  # rad past a limit that a limp joint may lie; more means a wrong sign or zero


class HardwarePlant:
    """Starts with torque off, stops itself on a fault, and stops again when it is closed.

    Args:
        ports: replace the profile's, in the order of its buses or as BUS=PORT.
        wait: how to wait for replies; an emulator in lockstep brings its own, with its clock.
        patient: treat a port that cannot be opened yet as a fault, and keep trying it.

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
        self.period = cycle_period(robot)
        self.buses = [Bus(layout, hardware) for layout in layouts]
        self.has_feedback = all(bus.has_feedback for bus in self.buses)
        pairs = [
            p for b in self.buses for p in zip(b.driver.readings, b.driver.servos, strict=True)
        ]
        pairs.sort(key=lambda pair: pair[0].channel.index)
        self.readings = [reading for reading, _ in pairs]
        self.servos = tuple(servo for _, servo in pairs)
        self.monitor = Monitor(self.buses, hardware)
        self._longest_stall = hardware.watchdog
        self._max_jump = np.array([r.channel.max_jump for r in self.readings])
        self.timing = BusTiming(self.period)
        self.active_fault: Fault | None = None
        self.was_switched = False  # on or off, by `enable` or `stop`
        self._doubt = ZeroLock(bus.layout.port for bus in self.buses if bus.counts_rotor_turns)
        self._limiter: GoalLimiter | None = None  # only while enabled
        self._goals: list[float] | None = None
        self._modes: dict[Bus, StopMode] = dict.fromkeys(self.buses, "limp")  # of the last stop
        self._has_run = self._closed = False
        self._refused: Fault | None = None
        self._stamp = -math.inf
        atexit.register(self.close)
        try:
            for bus in self.buses:
                bus.connect(self.clock, wait)
            if error := next((bus.link.error for bus in self.buses if bus.link.error), ""):
                if not patient:
                    raise PortError(error)
                self.active_fault = Fault(FaultKind.PORT, "", error)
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
        return self._limiter is not None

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
        self.timing.begin_cycle(self.clock.now(), bool(self.fault))
        state = self._sense()
        if state is None or state.time <= self._stamp:
            return None
        self._stamp = state.time
        return state

    def write(self, command: Command) -> None:
        if self._limiter is None:
            return
        try:
            goals = self._limiter.limit(command, self.clock.now())
        except RefusedCommandError as error:
            self._refused = error.fault  # outlives the next read, after which it is looked for
            self._fail(self._refused)
            return
        self._goals = goals[0]
        self._transact(lambda bus: bus.driver.drive(*goals))

    def enable(self) -> State:
        self.was_switched = True
        if self.enabled:
            return self._healthy_state()
        self.clock.sleep_until(max(bus.ready_at for bus in self.buses))
        self._healthy_state()
        self._transact(lambda bus: bus.driver.inspect())
        state = self._healthy_state()
        self._check_range()
        self.set_gains(None, None)
        for reading in self.readings:
            reading.spared = False
        self._goals = pose = state.position.tolist()
        self._limiter = GoalLimiter(
            self.robot,
            state.position,
            self.clock.now(),
            self.period,
            self._longest_stall,
            self._max_jump,
        )
        try:
            self._transact(lambda bus: bus.driver.arm(pose))
            self._healthy_state()  # torque-on can itself change a reading
        except BaseException:
            # Servos that were off go back to off: their goals may never have been set.
            self._halt(lambda bus: "damp" if bus.counts_rotor_turns else self._modes[bus])
            raise
        self._has_run = True
        self.timing.restart()
        return state

    def stop(self) -> None:
        self.was_switched = True
        if self.enabled:
            self._halt(lambda bus: bus.stop_mode)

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
                self._refused = Fault(FaultKind.BAD_COMMAND, joint, message)
                self._fail(self._refused)
                return
        for bus in self.buses:
            bus.driver.set_gains(*(None if gains is None else gains.tolist() for gains in (kp, kd)))
        # A softer joint strays further under the same torque.
        for index, servo in enumerate(self.servos):
            asked = float(kp[index]) if kp is not None and servo.input == "impedance" else math.inf
            self.monitor.softness[index] = max(1.0, servo.kp / asked) if asked else math.inf

    def abort(self) -> None:
        """Stop as for a fault: Unitree motors are damped, whatever `stop` means."""
        self._halt(self._emergency_mode)

    def confirm_rest(self) -> None:
        """Take the user's word that the robot lies in its rest pose, after a brown-out.

        Raises:
            JobError: if the readings say otherwise, or there is another fault.
        """
        self._healthy_state(despite_doubt=True)
        self._doubt.end()
        self.active_fault = None

    def close(self) -> None:
        with _undisturbed():
            atexit.unregister(self.close)
            try:
                self.abort()
            finally:
                self._closed = True
                for bus in self.buses:
                    bus.link.port.close()

    def _sense(self, despite_doubt: bool = False) -> State | None:
        if self._closed:
            raise JobError("the ports are closed")
        # A port lost while enabled stays closed until it has stopped the robot.
        if not self.enabled:
            for bus in self.buses:
                bus.connect(self.clock, self._wait)
        self._transact(lambda bus: bus.driver.sense())
        monitor = self.monitor
        fault = monitor.check(self._goals)
        if monitor.lost_count:
            self._doubt.begin(monitor.lost_count, lasting=self.enabled)
        fault, self._refused = self._refused or fault, None
        doubt = "" if despite_doubt else self._doubt.fault
        if fault or doubt:
            self._fail(fault or Fault(FaultKind.ZERO_LOST, "", doubt))
        else:
            self.active_fault = None
        if doubt or not monitor.complete:
            return None
        rows = [(r.position, r.speed, r.effort) for r in self.readings]
        return State(min([r.time for r in self.readings]), *np.array(rows).T.copy())

    def _healthy_state(self, despite_doubt: bool = False) -> State:
        for _ in range(2 * SILENT_AFTER):
            state = self._sense(despite_doubt)
            if self.fault:
                raise JobError(self.fault)
            if state is not None:
                return state
        raise JobError("too many replies are lost to read every servo at once; check the cables")

    def _check_range(self) -> None:
        for reading in self.readings:
            channel, margin = reading.channel, OVERTRAVEL * reading.channel.unit
            if not channel.lower - margin <= reading.position <= channel.upper + margin:
                raise JobError(
                    f"{channel.name} reads {reading.position:.3f}, outside its limits, "
                    f"{channel.lower:.3f} to {channel.upper:.3f}; move it back by hand, or find "
                    "its sign and zero with `legkin calibrate joints`"
                )

    def _fail(self, fault: Fault) -> None:
        news, self.active_fault = not self.active_fault, fault
        # A servo can also overheat while it holds a robot that was stopped long ago.
        harmed = [
            reading
            for reading, own in zip(self.readings, self.monitor.faults, strict=True)
            if own and own.kind.reaction is Reaction.RELAX and not reading.spared
        ]
        for reading in harmed:
            reading.spared = True
        if self.enabled or (news and self._has_run):
            self._halt(lambda bus: self._emergency_mode(bus) or self._sparing(bus, harmed))
        elif harmed:
            self._halt(lambda bus: self._sparing(bus, harmed))

    def _sparing(self, bus: Bus, harmed: Sequence[Reading]) -> StopMode | None:
        """How to stop a stopped bus anew, if one of its servos must no longer hold."""
        if not any(reading in bus.driver.readings for reading in harmed):
            return None
        return "damp" if bus.counts_rotor_turns else self._modes[bus]

    def _emergency_mode(self, bus: Bus) -> StopMode | None:
        """For a fault or an exit. Position servos that are stopped already stay as they are."""
        if bus.counts_rotor_turns:
            return "damp"
        return bus.stop_mode if self.enabled else None

    def _halt(self, mode_for: Callable[[Bus], StopMode | None]) -> None:
        modes = {bus: mode for bus in self.buses if (mode := mode_for(bus))}
        self._limiter = self._goals = None
        self._modes |= modes
        self.set_gains(None, None)
        talks = [(b.link, b.driver.halt(mode, self.monitor.trusted)) for b, mode in modes.items()]
        transact(talks, self.clock, self._wait)

    def _transact(self, talk: Callable[[Bus], Talk]) -> None:
        started = self.clock.now()
        transact([(bus.link, talk(bus)) for bus in self.buses], self.clock, self._wait)
        self.timing.on_the_bus(self.clock.now() - started)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A second Ctrl-C must not cut the stop short."""
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if in_main else ()
    handlers = {
        n: signal.signal(n, signal.SIG_IGN) for n in numbers if signal.getsignal(n) is not None
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
