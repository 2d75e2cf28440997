"""100,000 cycles on each binary protocol, with one bit flipped in 1 % of the frames each way."""

import math
import sys
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.control.plant import Command
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.lockstep import Lockstep
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.hardware.plant import HardwarePlant

CYCLES = 100_000
# Half a count at the joint, and a little: the lowest flipped bit would show.
ROUNDING = {
    "unitree_go": 0.51 * math.tau / 32768 / 6.33,
    "dynamixel": 0.51 * math.tau / 4096,
    "feetech": 0.51 * math.tau / 4096,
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


def soak(protocol: str, cycles: int) -> Tally:
    robot = with_protocol(lk.load("pen_arm"), protocol)
    tally, still, rounding = Tally(), np.zeros(2), ROUNDING[protocol]
    with ExitStack() as stack:
        link = Path(stack.enter_context(TemporaryDirectory()), "port")
        emulator = stack.enter_context(Weightless(robot, [link], noise=Noise(corrupt=0.01)))
        clock = Lockstep(emulator)
        plant = stack.enter_context(HardwarePlant(robot, [str(link)], clock, wait=clock.wait))
        pairs = list(zip(plant.readings, emulator.shafts.values(), strict=True))
        sent = deque([plant.enable().position], maxlen=8)
        while tally.cycles < cycles and plant.enabled:
            heard = [reading.heard for reading in plant.readings]
            plant.read()
            sent.append(robot.home_q + 0.5 * np.sin(np.array([0.003, 0.004]) * tally.cycles))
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


def main() -> int:
    rows = []
    for protocol in ROUNDING:
        tally = soak(protocol, CYCLES)
        rows += [
            Row(f"{protocol}: frames damaged", str(tally.damaged)),
            Row(f"{protocol}: wrong values accepted", str(tally.wrong), "0", not tally.wrong),
            Row(f"{protocol}: cycles", str(tally.cycles), str(CYCLES), tally.cycles == CYCLES),
        ]
    return report("A noisy bus", rows)


if __name__ == "__main__":
    sys.exit(main())
