"""100,000 cycles on each binary protocol, with 1 % of the frames each way damaged.

Half of those have a bit flipped, and half a byte missing. Half of the time the joints stand at
counts that hold a byte of the frames' header.
"""

import sys

from benchmarks.report import Row, report
from legkin_ros.hardware.emulator.line import Noise
from support.noisy_bus import COUNTS, soak

CYCLES = 100_000
NOISE = Noise(corrupt=0.005, drop=0.005)


def main() -> int:
    rows = []
    for protocol in COUNTS:
        tally = soak(protocol, CYCLES, NOISE)
        rows += [
            Row(f"{protocol}: frames damaged", str(tally.damaged)),
            Row(f"{protocol}: wrong values accepted", str(tally.wrong), "0", not tally.wrong),
            Row(f"{protocol}: cycles", str(tally.cycles), str(CYCLES), tally.cycles == CYCLES),
        ]
    return report("A noisy bus", rows)


if __name__ == "__main__":
    sys.exit(main())
