"""Robots, golden frames and wire taps for the hardware tests."""

import json
import threading
from contextlib import contextmanager
from functools import cache
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
import yaml

import legkin_ros as lk
from legkin_ros.control.plant import Command
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.links import link_paths
from legkin_ros.hardware.emulator.real_time import steps
from legkin_ros.hardware.layout import PATIENCE, with_hardware, with_protocol
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.servos.dynamixel import frames as dynamixel
from legkin_ros.hardware.servos.dynamixel1 import frames as dynamixel1
from legkin_ros.hardware.servos.feetech import frames as feetech
from legkin_ros.hardware.servos.feetech_scs import frames as feetech_scs
from legkin_ros.hardware.servos.hiwonder import frames as hiwonder
from legkin_ros.hardware.servos.registers.frames import READ, SYNC_READ, SYNC_WRITE
from legkin_ros.hardware.servos.text import frames as text
from legkin_ros.hardware.servos.unitree_go import frames as unitree_go
from legkin_ros.model.resources import SHARE
from legkin_ros.motion.trajectory import Trajectory

TABLES = {
    "dynamixel": dynamixel,
    "feetech": feetech,
    "dynamixel1": dynamixel1,
    "feetech_scs": feetech_scs,
    "hiwonder": hiwonder,
}
BINARY = ("unitree_go", *TABLES)
PROTOCOLS = (*BINARY, "text")
# The count at the servo's zero and the rad in a count, from the makers' manuals.
SCALES = dict.fromkeys(("dynamixel", "feetech"), (2048, 2 * np.pi / 4096))
SCALES |= dict.fromkeys(("dynamixel1", "feetech_scs"), (512, np.radians(300) / 1023))
SCALES["hiwonder"] = 500, np.radians(0.24)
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


def count(protocol):
    """Radians in one count; for the protocols with finer counts, in one of a 12-bit encoder."""
    return SCALES.get(protocol, SCALES["feetech"])[1]


def servo(rig, index=1):
    """One emulated position servo; by default the pen arm's elbow."""
    return rig.emulator.lines[0].chain.servos[index]


def memory(rig, index=1):
    return servo(rig, index).memory


def torques(rig):
    """Each emulated position servo's torque register, once it has heard all that was sent."""
    while rig.emulator.serve():
        pass
    register = TABLES[rig.plant.buses[0].layout.protocol].TORQUE
    return [each.memory.get(register) for each in rig.emulator.lines[0].chain.servos]


def reopened(rig, robot=None, ports=None):
    """Another plant on the same emulator."""
    ports, clock = ports or [str(line.path) for line in rig.emulator.lines], rig.plant.clock
    return HardwarePlant(robot or rig.plant.robot, ports, clock, wait=clock.wait)


def wait(rig, seconds):
    rig.plant.clock.sleep_until(rig.plant.clock.now() + seconds)


def cycle(plant, seconds, goal=None):
    """Run `plant` with no follower: read, and while it is enabled send `goal`, if there is one."""
    for _ in range(round(seconds / plant.period)):
        plant.clock.sleep_until(plant.clock.now() + plant.period)
        plant.read()
        if goal is not None:
            plant.write(Command(np.array(goal), np.zeros(len(goal)), np.zeros(len(goal))))


def drives(rig):
    """What each emulated servo does to its shaft now: "hold", "damp" or "limp"."""
    wait(rig, rig.emulator.simulator.period)
    shafts = rig.emulator.shafts.values()
    return ["hold" if s.drive.kp != 0 else "limp" if s.drive.kd == 0 else "damp" for s in shafts]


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
        """The frames since the last call. Every byte must belong to one, or guard one."""
        while self._emulator.serve():
            pass
        data, self.bytes = self.bytes, b""
        if self._protocol == "text":
            return [text.decode(line) for line in data.splitlines(keepends=True)]
        table = TABLES.get(self._protocol)
        decoder = table.DIALECT.instructions() if table else unitree_go.commands()
        frames = decoder.feed(data) + decoder.finish()
        guarded = sum(data[0] in bytes([frame[1]]) + frame.params for frame in frames if table)
        assert decoder.skipped <= guarded
        return frames

    def writes(self):
        """Each sync write since the last call, as (address, {ID: value})."""
        if self._protocol == "hiwonder":
            return self._commands()
        dialect, found = TABLES[self._protocol].DIALECT, []
        for frame in self.take():
            if frame.instruction == SYNC_WRITE:
                address, size = dialect.span.unpack_from(frame.params)
                starts = range(dialect.span.size, len(frame.params), size + 1)
                entries = [frame.params[at : at + size + 1] for at in starts]
                values = {entry[0]: int.from_bytes(entry[1:], dialect.order) for entry in entries}
                found.append((address, values))
            else:
                assert frame.instruction in (READ, SYNC_READ)
        return found

    def _commands(self):
        """Hiwonder's frames for one servo each, put together as sync writes would have them."""
        found = []
        for id, command, params in self.take():
            address = hiwonder.value_of(command + 1, 1).address
            if params and not (found and found[-1][0] == address and id > max(found[-1][1])):
                found.append((address, {}))
            if params:
                found[-1][1][id] = int.from_bytes(params, "little")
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
            stiff = [frame for frame in self.take() if frame.kp]  # some may have been repeated
            pairs = ((one, two) for one, two in pairwise(stiff) if (one.id, two.id) == (1, 2))
            counts = [(one.position, two.position) for one, two in pairs]
            return np.reshape(counts, (-1, 2)) * 2 * np.pi / 32768 / 6.33
        goal = TABLES[self._protocol].GOAL.address
        counts = [list(values.values()) for address, values in self.writes() if address == goal]
        centre, step = SCALES[self._protocol]
        return (np.reshape(counts, (-1, 2)) - centre) * step


@contextmanager
def running_emulator(robot, folder, physics=True, **options):
    """An emulator in real time, in a thread of its own. Without `physics` it only answers."""
    with Emulator(robot, link_paths(robot, [folder / "port"]), **options) as emulator:
        done = threading.Event()
        work = steps(emulator) if physics else map(emulator.serve, repeat(0.05))
        thread = threading.Thread(target=lambda: any(done.is_set() for _ in work))
        thread.start()
        try:
            yield emulator
        finally:
            done.set()
            thread.join()
            while emulator.serve():
                pass
