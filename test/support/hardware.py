"""Robots, golden frames and wire taps for the hardware tests."""

import json
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import yaml

import legkin_ros as lk
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.links import link_paths
from legkin_ros.hardware.emulator.real_time import steps
from legkin_ros.hardware.layout import PATIENCE, with_hardware, with_protocol
from legkin_ros.hardware.servos.dynamixel import frames as dynamixel
from legkin_ros.hardware.servos.feetech import frames as feetech
from legkin_ros.hardware.servos.registers.frames import SYNC_WRITE
from legkin_ros.hardware.servos.text import frames as text
from legkin_ros.hardware.servos.unitree_go import frames as unitree_go
from legkin_ros.model.resources import SHARE
from legkin_ros.motion.trajectory import Trajectory

BINARY = ("unitree_go", "dynamixel", "feetech")
PROTOCOLS = (*BINARY, "text")
TABLES = {"dynamixel": dynamixel, "feetech": feetech}
PATIENT = PATIENCE  # for tests in real time

load = cache(lk.load)


def golden(prefix, **wanted):
    """Frames made or judged by the makers' own libraries; `origin` says how."""
    frames = json.loads((Path(__file__).parents[1] / "hardware/servos/frames.json").read_text())
    chosen = [
        frame | {"bytes": bytes.fromhex(frame["hex"])}
        for frame in frames
        if frame["name"].startswith(prefix) and wanted.items() <= frame.items()
    ]
    assert chosen
    return chosen


def arm(protocol, **settings):
    return with_hardware(with_protocol(load("pen_arm"), protocol), **settings)


def with_entry(robot, joint, **changes):
    table = robot.profile.hardware.joints
    return with_hardware(robot, joints=table | {joint: table[joint].model_copy(update=changes)})


def write_profile(path, robot, **settings):
    """The bundled profile that `robot` came from, with its hardware section and these settings."""
    profile = yaml.safe_load((SHARE / "config" / robot.source.name).read_text())
    profile["hardware"] = robot.profile.hardware.model_dump(exclude_none=True) | settings
    path.write_text(yaml.safe_dump(profile, sort_keys=False))
    return path


def go_to(controller, q, seconds=0.5):
    controller.submit(Trajectory(controller.robot.joint_names, np.array([seconds]), np.array([q])))


def truth(rehearsal):
    return rehearsal.emulator.simulator.read().position


class Wire:
    """All that the host sends on one emulated bus, from now on."""

    def __init__(self, emulator, protocol, bus=0):
        self.bytes = b""
        self._emulator, self._protocol = emulator, protocol
        emulator.lines[bus].tap = self._add

    def _add(self, data):
        self.bytes += data

    def take(self):
        """The frames since the last call. Every byte must belong to one."""
        while self._emulator.serve():
            pass
        data, self.bytes = self.bytes, b""
        if self._protocol == "text":
            return [text.decode(line) for line in data.splitlines(keepends=True)]
        table = TABLES.get(self._protocol)
        decoder = table.DIALECT.instructions() if table else unitree_go.commands()
        frames = decoder.feed(data) + decoder.finish()
        assert decoder.skipped == 0
        return frames

    def writes(self):
        """Each sync write since the last call, as (address, {ID: value})."""
        span, found = TABLES[self._protocol].DIALECT.span, []
        for frame in self.take():
            if frame.instruction == SYNC_WRITE:
                address, size = span.unpack_from(frame.params)
                starts = range(span.size, len(frame.params), size + 1)
                entries = [frame.params[at : at + size + 1] for at in starts]
                found.append((address, {e[0]: int.from_bytes(e[1:], "little") for e in entries}))
        return found

    def ends_in_stop(self):
        """Whether the last that both of the arm's servos heard was torque off, or damping alone."""
        if table := TABLES.get(self._protocol):
            return self.writes()[-1] == (table.TORQUE.address, {1: 0, 2: 0})
        last = {frame.id: frame for frame in self.take()}
        return all(f.kd and not (f.kp or f.torque or f.speed) for f in (last[1], last[2]))

    def goals(self):
        """The pen arm's position goals since the last call, in radians, a row for each cycle."""
        if self._protocol == "text":
            return np.radians(self.take())
        if self._protocol == "unitree_go":
            counts = [frame.position for frame in self.take() if frame.kp]
            return np.reshape(counts, (-1, 2)) * 2 * np.pi / 32768 / 6.33
        goal = TABLES[self._protocol].GOAL.address
        counts = [list(values.values()) for address, values in self.writes() if address == goal]
        return (np.reshape(counts, (-1, 2)) - 2048) * 2 * np.pi / 4096


@contextmanager
def running_emulator(robot, folder, **options):
    """An emulator in real time, in a thread of its own."""
    with Emulator(robot, link_paths(robot, [folder / "port"]), **options) as emulator:
        done = threading.Event()
        thread = threading.Thread(target=lambda: any(done.is_set() for _ in steps(emulator)))
        thread.start()
        try:
            yield emulator
        finally:
            done.set()
            thread.join()
            while emulator.serve():
                pass
