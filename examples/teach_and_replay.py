"""Take the torque off, record while the arm is moved by hand, and replay the recording.

With no port the servos are emulated, and gravity is the only hand.
"""

import argparse

import numpy as np

import legkin_ros as lk

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--robot", default="so101", help="your calibrated profile, with --port")
parser.add_argument("--port")
parser.add_argument("--seconds", type=float, default=10.0)
options = parser.parse_args()

with lk.connect(options.robot, port=options.port, emulate=not options.port) as arm:
    arm.home()
    if options.port:
        input("Hold the arm, which is about to go limp, and press Enter. ")
    arm.relax()
    readings = [arm.read()]
    while readings[-1].time < readings[0].time + options.seconds:
        arm.sleep(0.1)  # more often would record the encoders' steps as jerks
        readings.append(arm.read())
    times = [reading.time for reading in readings]
    # A hand can push a joint past the limits that the model gives it.
    taught = np.clip([reading.position for reading in readings], arm.robot.lower, arm.robot.upper)
    print(f"recorded {np.ptp(taught, axis=0).max():.2f} rad of travel")

    arm.enable()
    if options.port:
        input("Let go, stand clear, and press Enter. ")
    arm.follow(times, taught)
    print(f"replayed, to end {np.abs(arm.read().position - taught[-1]).max():.3f} rad from it")
