"""What the follower adds to an engine's step, and what the sim node costs."""

import sys
import time

import mujoco
import numpy as np
import pybullet as pb
from sensor_msgs.msg import JointState

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.control.controller import Controller
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.nodes.bringup.processes import started
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.conversions import seconds, trajectory_message
from legkin_ros.nodes.probe import private_probe
from legkin_ros.sim.simulator import ENGINES, Simulator

STEPS, ROUNDS = 100, 100
SECONDS = 10.0


def squats(robot: lk.Robot) -> Trajectory:
    times = np.arange(1, 121) * 0.5
    depth = np.arange(1, 121)[:, None] % 2 * np.tile([0.0, 0.1, -0.2], 4)
    return Trajectory(robot.joint_names, times, robot.home_q + depth, 0 * depth, 0 * depth)


def bare_seconds(simulator: Simulator) -> float:
    """For as many steps of the same model, on its feet, by the engine's step call alone."""
    engine, total = simulator.engine, 0.0
    if hasattr(engine, "model"):
        start = time.perf_counter()
        for _ in range(STEPS):
            mujoco.mj_step(engine.model, engine.data)
        return time.perf_counter() - start
    # With no servo law the robot sinks, so it is put back every 20 ms, off the clock.
    standing = pb.saveState(engine.client)
    for _ in range(STEPS // 10):
        start = time.perf_counter()
        for _ in range(10 * engine.substeps):
            pb.stepSimulation(engine.client)
        total += time.perf_counter() - start
        pb.restoreState(standing, physicsClientId=engine.client)
    return total


def loop_row(engine: str) -> Row:
    robot = lk.load("a1")
    with Simulator(robot, engine) as ours, Simulator(robot, engine) as theirs:
        controller = Controller(robot, ours, ours.dynamics)
        controller.enable()
        controller.submit(squats(robot))
        theirs.sleep_until(1.0)
        best = np.full(2, np.inf)
        for _ in range(ROUNDS):
            start = time.perf_counter()
            controller.run(STEPS * ours.period)
            best = np.minimum(best, [time.perf_counter() - start, bare_seconds(theirs)])
    loop, bare = best / STEPS * 1e6
    measured = f"{loop / bare:.2f} times ({loop:.0f} against {bare:.0f} µs a step)"
    return Row(f"A1 squatting, over bare {engine}", measured, "3 times", loop <= 3 * bare)


def node_row(engine: str) -> Row:
    def sim_alone(options, folder):
        return sim_processes(options, folder)[:1]

    options = SimOptions(robot="a1", engine=engine)
    with private_probe() as probe, started(options, sim_alone, probe.env) as processes:
        heard = probe.listen(JointState, "joint_states")
        probe.publish("joint_trajectory", trajectory_message(squats(lk.load("a1")), "", None))
        probe.spin(2.0)
        first, used, start = len(heard), processes.usage("sim").cpu, time.monotonic()
        probe.spin(SECONDS)
        real = time.monotonic() - start
        cores = (processes.usage("sim").cpu - used) / real
    factor = (seconds(heard[-1].header.stamp) - seconds(heard[first - 1].header.stamp)) / real
    rate = (len(heard) - first) / real
    measured = f"{factor:.3f} of real time, {rate:.1f} Hz, {cores:.2f} of a core"
    met = factor > 0.99 and rate > 99 and cores < 1
    return Row(f"sim node, A1 squatting in {engine}", measured, "real time on under a core", met)


if __name__ == "__main__":
    rows = [row(engine) for row in (loop_row, node_row) for engine in ENGINES]
    sys.exit(report("Simulation", rows))
