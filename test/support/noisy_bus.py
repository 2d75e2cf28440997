"""A bus whose frames are damaged, and a count of the wrong values that get through."""

import math
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import legkin_ros as lk
from legkin_ros.control.plant import Command
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.lockstep import Lockstep
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.servos.driver import Reading


class Counts(NamedTuple):
    step: float  # rad at the joint; a reading may be off by half of it
    centre: int
    header: int


COUNTS = {
    "unitree_go": Counts(math.tau / 32768 / 6.33, 0, 0xFD),
    "dynamixel": Counts(math.tau / 4096, 2048, 0xFF),
    "feetech": Counts(math.tau / 4096, 2048, 0xFF),
    "dynamixel1": Counts(math.radians(300) / 1023, 512, 0xFF),
    "feetech_scs": Counts(math.radians(300) / 1023, 512, 0xFF),
    "hiwonder": Counts(math.radians(0.24), 500, 0x55),
}


@dataclass
class Tally:
    cycles: int = 0  # until the plant stopped, if it did
    damaged: int = 0
    wrong: int = 0  # readings unlike the shaft's angle, and goals that nobody sent


class Weightless(Emulator):
    """Time without physics. `soak` turns the shafts, so it knows every reading to the count."""

    steps = 0

    def now(self) -> float:
        return self.steps * self.simulator.period

    def step(self) -> None:
        self.steps += 1


def _awkward(protocol: str, reading: Reading) -> float:
    """The position below this one whose count has the first byte of a header as its low byte."""
    step, centre, header = COUNTS[protocol]
    count = centre + round(reading.channel.angle(reading.position) / step)
    return reading.channel.position((count - (count - header) % 256 - centre) * step)


def soak(protocol: str, cycles: int, noise: Noise) -> Tally:
    robot = with_protocol(lk.load("pen_arm"), protocol)
    tally, still, rounding = Tally(), np.zeros(2), 0.51 * COUNTS[protocol].step
    with ExitStack() as stack:
        link = Path(stack.enter_context(TemporaryDirectory()), "port")
        emulator = stack.enter_context(Weightless(robot, [link], noise=noise))
        clock = Lockstep(emulator)
        plant = stack.enter_context(HardwarePlant(robot, [str(link)], clock, wait=clock.wait))
        pairs = list(zip(plant.readings, emulator.shafts.values(), strict=True))
        sent = deque([plant.enable().position], maxlen=8)
        awkward = np.array([_awkward(protocol, reading) for reading in plant.readings])
        while tally.cycles < cycles and plant.enabled:
            heard = [reading.heard for reading in plant.readings]
            plant.read()
            swing = max(math.sin(0.01 * tally.cycles), 0.0)
            wanted = awkward + swing * np.array([0.5, -0.4])
            sent.append(sent[-1] + np.clip(wanted - sent[-1], -0.02, 0.02))
            plant.write(Command(sent[-1], still, still))
            plant.clock.sleep_until(plant.clock.now() + plant.period)
            emulator.lines[0].chain.tick(emulator.now())
            for index, (reading, shaft) in enumerate(pairs):
                position = reading.channel.position
                if reading.heard > heard[index]:
                    tally.wrong += abs(reading.position - position(shaft.angle)) > rounding
                goal = position(shaft.drive.angle)
                tally.wrong += all(abs(goal - each[index]) > rounding for each in reversed(sent))
                shaft.angle = shaft.drive.angle
            tally.cycles += 1
        tally.damaged = emulator.lines[0].damaged
    return tally
