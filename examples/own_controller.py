"""Your own controller at 100 Hz: the A1 hangs in the air, and one knee follows a sine by torque."""

import argparse
import math

import legkin_ros as lk

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--engine", default="mujoco")
parser.add_argument("--viewer", action="store_true")

KNEE = "FR_lower_joint"

with lk.connect("a1", base="fixed", **vars(parser.parse_args())) as dog:
    knee, first = dog.joint_names.index(KNEE), dog.read()
    errors = []
    while (now := dog.read()).time < first.time + 2:
        wanted = first.position[knee] + 0.2 * (1 - math.cos(math.pi * (now.time - first.time)))
        errors.append(wanted - now.position[knee])
        # With no stiffness the motor gives this torque, less its damping. The other joints hold.
        dog.command(effort={KNEE: 20 * errors[-1]}, kp={KNEE: 0}, kd={KNEE: 0.3})
        dog.sleep(0.01)
    print(f"the knee was at most {max(map(abs, errors)):.3f} rad from the sine")
