"""One arm is limp and moved by hand, and another, on a second bus, does as it does.

With no ports the servos are emulated, and gravity moves the leader.
"""

import argparse

import numpy as np

import legkin_ros as lk

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--robots", nargs=2, default=["so101"] * 2, help="each one's own profile")
parser.add_argument("--ports", nargs=2, default=[None] * 2, help="the leader's, then the other's")
parser.add_argument("--seconds", type=float, default=60.0)
options = parser.parse_args()
robots, ports = options.robots, options.ports

with (
    lk.connect(robots[0], port=ports[0], emulate=not ports[0], scene="floor") as leader,
    lk.connect(robots[1], port=ports[1], emulate=not ports[1], scene="floor") as follower,
):
    leader.sleep(0.1)  # it holds still until the follower has come gently to the same pose
    first, limits = leader.read(), (follower.robot.lower, follower.robot.upper)
    follower.move_joints(np.clip(first.position, *limits))
    leader.relax()
    reading = leader.read()
    end = reading.time + options.seconds
    while reading.time < end:
        follower.command(position=np.clip(reading.position, *limits))
        follower.sleep(0.01)  # emulated arms each keep their own time
        leader.sleep(0.01)
        reading = leader.read()
    travel = np.abs(reading.position - first.position).max()
    gap = np.abs(follower.read().position - reading.position).max()
    print(f"the leader moved {travel:.2f} rad, and the follower ends {gap:.3f} rad from it")
