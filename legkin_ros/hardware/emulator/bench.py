"""A whole emulated robot: its buses, their servos, and the simulated body that they move."""

import select
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.control.plant import Command
from legkin_ros.hardware.emulator.line import Noise, SerialLine
from legkin_ros.hardware.emulator.servo import LIMP, Members, ServoChain, Shaft
from legkin_ros.hardware.layout import BusLayout, hardware_of, lay_out
from legkin_ros.hardware.servos.family import servo_family
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.sim.simulator import Simulator

_LYING_DOWN, _SETTLING = 1.5, 0.5  # s
_OVERHEATED = 95  # °C


class Emulator:
    """Starts in the rest pose, where each joint stays, as if propped up, until it is first driven.

    Args:
        links: where each bus's port appears, in the profile's order; see `links.link_paths`.
        scene: what stands around the robot, as for `load_scene`.
    """

    def __init__(
        self,
        robot: Robot,
        links: Sequence[Path],
        engine: str = "mujoco",
        *,
        noise: Noise | None = None,
        viewer: bool = False,
        seed: int = 0,
        scene: Scene | str | None = None,
    ) -> None:
        layouts, buses = lay_out(robot), hardware_of(robot).buses
        self.robot = robot
        self.record: Callable[[list[float]], None] | None = None  # given a row at every step
        self._channels = sorted((c for b in layouts for c in b.channels), key=lambda c: c.index)
        self._rest = np.array([channel.rest for channel in self._channels])
        self.shafts = {
            c.name: Shaft(stall_torque=c.stall_effort / abs(c.ratio)) for c in self._channels
        }
        self._settings: list[tuple[float, ...]] = []
        with ExitStack() as stack:
            self.simulator = stack.enter_context(
                Simulator(_body(robot, layouts), engine, viewer=viewer, seed=seed, scene=scene)
            )
            self._lie_down()
            self._start = self.simulator.now()
            self.lines = []
            for number, (layout, link) in enumerate(zip(layouts, links, strict=True)):
                members = [(c.id, self.shafts[c.name]) for c in layout.channels]
                chain, baud = servo_chain(layout, members), buses[layout.name].baud
                self.lines.append(SerialLine(link, chain, baud, noise or Noise(), seed + number))
                stack.callback(self.lines[-1].hang_up)
                self.lines[-1].plug_in()
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    @property
    def trace_columns(self) -> list[str]:
        """What `record` is given: time, then each joint's true position and its goal from now."""
        return ["t", *(name + end for name in self.shafts for end in ("", "_goal"))]

    def now(self) -> float:
        return self.simulator.now() - self._start

    def serve(self, timeout: float = 0.0) -> bool:
        """Answer the host, waiting this long for it to speak. False if nothing happened."""
        lines = [line for line in self.lines if line.fd >= 0]
        busy = any(line.has_more for line in lines)
        ready = select.select([line.fd for line in lines], [], [], 0 if busy else timeout)[0]
        for line in lines:
            if line.fd in ready:
                line.receive(self.now())
            line.transmit()
        return busy or bool(ready)

    def step(self) -> None:
        """One step of the physics."""
        for line in self.lines:
            line.chain.tick(self.now() + self.simulator.period)
        goals = self._drive_joints()
        if self.record:
            pairs = zip(self.simulator.read().position.tolist(), goals, strict=True)
            self.record([self.now(), *(value for pair in pairs for value in pair)])
        self.simulator.step()
        self._turn_shafts()

    def place(self, q: ArrayLike) -> None:
        """Put the joints there by hand, and prop up each one that is slack until it is driven."""
        self.simulator.reset(q, self.simulator.ground_truth().pose)
        pose = np.array(q, dtype=float)
        self._goals: list[float] = pose.tolist()
        self._propped = [True] * len(pose)
        self._weights: list[float] = self.simulator.dynamics(pose, 0 * pose, 0 * pose).tolist()
        self._turn_shafts()

    def overheat(self, joint: str) -> None:
        """Make the servo of the named `joint` hot enough for its own protection to trip."""
        self._shaft(joint).temperature = _OVERHEATED

    def cut_power(self, joint: str | None = None) -> None:
        """To one joint's servo, or to all."""
        for shaft in [self._shaft(joint)] if joint else self.shafts.values():
            shaft.powered, shaft.drive = False, LIMP

    def restore_power(self) -> None:
        """Restart each servo whose power was cut."""
        for shaft in self.shafts.values():
            if not shaft.powered:
                shaft.powered = True
                for line in self.lines:
                    line.chain.power_up(shaft)

    def _shaft(self, joint: str) -> Shaft:
        return self.shafts[self.robot.joint_names[self.robot.index(joint)]]

    def _lie_down(self) -> None:
        """A free body is lowered from standing, since only the physics knows how it will lie."""
        if self.robot.floating:
            still = np.zeros(len(self._rest))
            steps = round(_LYING_DOWN / self.simulator.period)
            for share in np.minimum(np.linspace(0, 1.3, steps), 1):
                q = self.robot.home_q + share * (self._rest - self.robot.home_q)
                self.simulator.write(Command(q, still, still))
                self.simulator.step()
        self.place(self._rest)
        if self.robot.floating:  # its legs give under its weight, which would not pass for rest
            self._drive_joints()
            self.simulator.sleep_until(self.simulator.now() + _SETTLING)
            self._turn_shafts()

    def _drive_joints(self) -> list[float]:
        physics, rows, settings = self.simulator.physics, [], []
        own_kp, own_kd = physics.own_gains.tolist()
        for channel, shaft in zip(self._channels, self.shafts.values(), strict=True):
            angle, speed, torque, kp, kd, limit = shaft.drive
            index, ratio = channel.index, channel.ratio
            if kp != 0 or torque or speed:
                self._propped[index] = False
                self._goals[index] = channel.position(angle)
            elif self._propped[index]:
                angle, torque = channel.angle(self._goals[index]), self._weights[index] / ratio
                kp = kd = None
            rows.append((channel.position(angle), speed / ratio, torque * ratio))
            kp = own_kp[index] if kp is None else kp * ratio**2
            kd = own_kd[index] if kd is None else kd * ratio**2
            settings.append((kp, kd, limit * abs(ratio)))
        if settings != self._settings:
            self._settings = list(settings)
            kps, kds, limits = np.array(settings).T
            physics.set_gains(kps, kds)
            physics.limit_efforts(limits)
        physics.aim(*np.array(rows).T)
        return self._goals

    def _turn_shafts(self) -> None:
        state = self.simulator.read()
        rows = state.position.tolist(), state.velocity.tolist(), state.effort.tolist()
        for channel, shaft, q, v, effort in zip(
            self._channels, self.shafts.values(), *rows, strict=True
        ):
            ratio = channel.ratio
            shaft.angle, shaft.speed, shaft.torque = channel.angle(q), v * ratio, effort / ratio


def _body(robot: Robot, layouts: Sequence[BusLayout]) -> Robot:
    """The robot as the physics has to see it: the emulated registers count the steps themselves."""
    servos = {}
    for bus in layouts:
        for channel in bus.channels:
            servo = replace(channel.servo, resolution=0.0)
            direct = bus.protocol == "unitree_go"
            servos[channel.name] = (
                replace(servo, input="impedance") if direct else servo.position_only()
            )
    return replace(robot, servos=servos)


def servo_chain(layout: BusLayout, members: Members) -> ServoChain:
    """The emulated servos of the bus `layout`, with these IDs and shafts."""
    return servo_family(layout.protocol).emulator(layout, members)
