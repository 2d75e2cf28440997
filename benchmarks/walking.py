"""The trot, judged by the simulators' ground truth, and the cost of one control step."""

import sys
import time

import numpy as np

from benchmarks.report import Row, report
from legkin_ros.connection.walk_rig import WalkRig
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import ENGINES, Simulator
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD, Walker
from support.walk_cases import (
    FIGURES,
    falls_when_halted,
    judge,
    load,
    slower_cases,
    sprint,
    top_cases,
    untuned_cases,
)

SECONDS = 30.0


def halts(robot: str, share: float) -> Row:
    """At six moments of a stride, at a share of the top speeds."""
    forward, sideways, *_ = FIGURES[robot]
    falls = [
        sum(falls_when_halted(robot, twist, moment / 6) for moment in range(6))
        for twist in (Twist(share * forward), Twist(sideways=share * sideways))
    ]
    what = f"{robot}, mujoco: halted at {share:.0%} of top speed"
    measured = "fell {} of 6 times forward, {} of 6 sideways".format(*falls)
    return Row(what, measured, "no fall", not any(falls))


def step_cost() -> Row:
    """Both sensors in and a trajectory out, as the median over 5 s of trotting."""
    walker, costs = Walker(load("a1"), InverseDynamics(load("a1"))), []
    with Simulator(walker.legs.robot) as simulator:
        rig = WalkRig(walker, simulator)
        rig.run(0.5)
        rig.run(2.0, Twist(1.0))
        for _ in range(500):
            state, imu, command = simulator.read(), simulator.imu(), rig.controller.command
            start = time.perf_counter()
            walker.drive(state.time, Twist(1.0))
            walker.sense_imu(imu)
            walker.sense_joints(state.time, *(row[walker.legs.indices] for row in state[1:]))
            trajectory = walker.step(state.time, command)
            costs.append(time.perf_counter() - start)
            assert trajectory is not None
            rig.controller.submit(trajectory, rig.controller.follower.tags[0])
            rig.controller.run(PERIOD)
    cost = float(np.median(costs))
    measured = f"{cost * 1e6:.0f} µs, {cost / PERIOD:.1%} of the period"
    return Row("one control step", measured, "< 10 %", cost < PERIOD / 10)


def main() -> int:
    cases = [*top_cases(), *slower_cases(), *untuned_cases()]
    rows = [judge(str(case), case.walk(SECONDS, seed)) for seed, case in enumerate(cases)]
    rows += [sprint(engine, SECONDS) for engine in ENGINES]
    rows += [halts(robot, share) for robot in FIGURES for share in (0.5, 1.0)]
    return report(f"Walking, {SECONDS:.0f} s each (m/s, rad/s)", [*rows, step_cost()])


if __name__ == "__main__":
    sys.exit(main())
