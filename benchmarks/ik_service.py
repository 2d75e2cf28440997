"""A `solve_ik` round trip between processes, beside that of a service that does nothing."""

import os
import statistics
import subprocess
import sys
import time
from tempfile import TemporaryFile

from geometry_msgs.msg import Point
from std_srvs.srv import Empty

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.msg import Target
from legkin_ros.nodes.bringup.processes import started
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.probe import private_probe
from legkin_ros.srv import Move, SolveIk

CALLS = 2000
LIMIT = 1.5
EMPTY_SERVER = """
import rclpy
from std_srvs.srv import Empty
rclpy.init()
node = rclpy.create_node("empty")
node.create_service(Empty, "empty", lambda request, response: response)
rclpy.spin(node)
"""


def sim_and_ik(options, folder):
    return [p for p in sim_processes(options, folder) if p.executable in ("sim", "ik")]


def foot_requests(tips):
    """Reachable targets, spread over the legs' whole range."""
    robot, columns = lk.load("a1"), []
    for tip in tips:
        leg = lk.Chain(robot, tip)
        points = leg.fk(leg.sample(CALLS))[:, :3, 3].tolist()
        columns.append([Target(tip=tip, position=Point(x=x, y=y, z=z)) for x, y, z in points])
    return [SolveIk.Request(targets=list(targets)) for targets in zip(*columns, strict=True)]


def medians(probe, kinds):
    """The median round trip of each kind of call. They take turns, so all meet the same noise."""
    times = [[] for _ in kinds]
    for call in range(CALLS):
        for (client, requests), taken in zip(kinds, times, strict=True):
            start = time.perf_counter()
            response = probe.result(client.call_async(requests[call]))
            taken.append(time.perf_counter() - start)
            if getattr(response, "status", 0):
                raise RuntimeError(response.message)
    return [statistics.median(taken) for taken in times]


def measure(probe):
    empty = probe.node.create_client(Empty, "empty")
    solve = probe.node.create_client(SolveIk, "solve_ik")
    probe.until(lambda: empty.service_is_ready() and solve.service_is_ready())
    home = Target(tip="FR_toe", position=Point(x=0.17, y=-0.13, z=-0.25))
    probe.until(lambda: probe.call(Move, "move", targets=[home]).status == 0, "the simulator")
    kinds = [
        (empty, [Empty.Request()] * CALLS),
        (solve, foot_requests(["FR_toe"])),
        (solve, foot_requests(lk.load("a1").tips)),
    ]
    return medians(probe, kinds)


def main():
    with (
        private_probe() as probe,
        TemporaryFile("w") as log,
        started(SimOptions(robot="a1"), sim_and_ik, probe.env, log),
        subprocess.Popen(
            [sys.executable, "-c", EMPTY_SERVER], env=os.environ | probe.env
        ) as server,
    ):
        try:
            empty, one, four = measure(probe)
        finally:
            server.kill()
    rows = [
        Row("empty service", f"{empty * 1e3:.3f} ms"),
        Row("solve_ik, one foot", f"{one * 1e3:.3f} ms"),
        Row("  over the empty service", f"{one / empty:.2f}", f"≤ {LIMIT}", one <= LIMIT * empty),
        Row("solve_ik, four feet", f"{four * 1e3:.3f} ms"),
        Row("  over the empty service", f"{four / empty:.2f}"),
    ]
    return report(f"Round trips to the A1's ik node, simulator running: medians of {CALLS}", rows)


if __name__ == "__main__":
    sys.exit(main())
