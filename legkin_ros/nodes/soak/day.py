"""The day itself: a long run among malformed messages, and then each node killed in turn."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from geometry_msgs.msg import Point
from std_srvs.srv import Trigger

from legkin_ros.errors import JobError
from legkin_ros.model.robot import Robot
from legkin_ros.msg import Target, Targets
from legkin_ros.nodes.bringup.processes import Processes, started
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.probe import Probe, private_probe
from legkin_ros.nodes.soak.errands import Errands
from legkin_ros.nodes.soak.garbage import garbage
from legkin_ros.nodes.soak.jobs import Drawings, Walks, Workload
from legkin_ros.nodes.soak.watch import Watch
from legkin_ros.srv import Move

JOBS: dict[str, tuple[str, Callable[[Probe, Robot], Workload]]] = {
    "walk": ("a1", lambda probe, _: Walks(probe)),
    "draw": ("plotter", lambda probe, _: Drawings(probe)),
    "arm": ("so101", Errands),
}
_TICK = 0.005  # s
_TICKS_PER_GARBAGE = 10
_FLAT = 4.0  # MiB that a node may grow by in the second half
_DISCOVERY = 3.5  # s for the other nodes to find one that restarts; DDS announces every 3 s
_STILL = 0.01  # rad or m that a joint may move by while a node restarts


@dataclass(frozen=True)
class Verdict:
    """One thing that the run measured, and whether it was good enough."""

    what: str
    measured: str
    passed: bool


def soak(
    job: str, minutes: float, engine: str, log: Path, progress: Callable[[float], None]
) -> list[Verdict]:
    """Run one of `JOBS` for so many `minutes` in an `engine`, and then kill each node in turn.

    The nodes' output goes into `log`, and `progress` is told the fraction that is done.

    Raises:
        JobError: if, before the restarts, a node dies or a wait for one is in vain.
    """
    name, make_job = JOBS[job]
    options = SimOptions(robot=name, engine=engine, state_publisher=False)
    with (
        private_probe() as probe,
        log.open("w") as output,
        TemporaryDirectory() as state,  # for the bookmarks of drawings that are cut short
        started(options, sim_processes, probe.env | {"XDG_STATE_HOME": state}, output) as processes,
    ):
        probe.check = processes.check
        day = _Day(probe, processes, options.load(), make_job, log)
        verdicts = day.endure(60 * minutes, progress)
        for node in list(processes.running):
            try:
                verdicts.append(day.restart(node))
            except JobError as error:
                verdicts.append(Verdict(f"{node} killed", str(error), False))
                break
    errors = log.read_text(encoding="utf-8").count("Traceback")
    return [*verdicts, Verdict("exceptions in the nodes", str(errors), not errors)]


class _Day:
    def __init__(
        self,
        probe: Probe,
        processes: Processes,
        robot: Robot,
        make_job: Callable[[Probe, Robot], Workload],
        log: Path,
    ) -> None:
        self._probe, self._processes, self._robot, self._log = probe, processes, robot, log
        self._starts = len(processes.running)
        self._await_ready()
        self._watch, self._job = Watch(probe, robot), make_job(probe, robot)
        self._garbage = cycle(garbage(probe, robot))
        self._centre = robot.link_poses(robot.home_q)[robot.tips[0]][:3, 3]
        self._ticks, self._due = 0, 0.0

    def endure(self, seconds: float, progress: Callable[[float], None]) -> list[Verdict]:
        watch, job, start = self._watch, self._job, time.monotonic()
        memory, markers, rates = [], [], []
        for half in (1, 2):
            watch.restart()
            began = time.monotonic()
            while (now := time.monotonic()) < start + half * seconds / 2:
                progress((now - start) / seconds)
                self._tick()
            rates.append(watch.count / (time.monotonic() - began))
            markers.append(watch.largest_markers / 1024)
            memory.append({n: self._processes.usage(n).memory for n in self._processes.running})
        growth = {name: (memory[1][name] - before) / 2**20 for name, before in memory[0].items()}
        failures = "".join(f"; {failure}" for failure in job.failures[:3])
        return [
            Verdict(
                "jobs",
                f"{job.done} done, {len(job.failures)} failed{failures}",
                bool(job.done) and not job.failures,
            ),
            Verdict("the load's own rate", f"{self._ticks / seconds:.0f} Hz", True),
            Verdict("joint_states, by halves", "{:.1f}, {:.1f} Hz".format(*rates), min(rates) > 98),
            Verdict(
                "memory's growth in the second half",
                ", ".join(f"{name} {size:+.1f}" for name, size in growth.items()) + " MiB",
                max(growth.values()) < _FLAT,
            ),
            Verdict(
                "largest markers, by halves",
                "{:.0f}, {:.0f} KiB".format(*markers),
                markers[1] < 1.2 * markers[0] + 32,
            ),
        ]

    def restart(self, node: str) -> Verdict:
        """Kill it in the middle of a job, and start it again once the robot is at rest."""
        probe, watch, job = self._probe, self._watch, self._job
        self._settle()
        watch.restart()
        end = time.monotonic() + 3.0
        while time.monotonic() < end:
            self._tick()
        self._processes.kill(node)
        self._settle()
        expected = self._robot.home_q if node == "sim" else watch.position
        self._processes.start(node)
        self._starts += 1
        self._await_ready()
        probe.find(node)
        probe.spin(_DISCOVERY)
        # A simulated robot settles on its legs by a little.
        moved = np.abs(watch.position - expected).max() / (5 if node == "sim" else 1)

        probe.call(Trigger, "home")
        self._settle()
        answer = probe.call(Move, "move", targets=[self._target(0.0)])
        self._settle()
        job.failures, done = [], job.done
        end = time.monotonic() + 120.0
        while job.done == done and not job.failures:
            self._tick()
            job.failures += ["no job ended"] * (time.monotonic() > end)
        problems = [*job.failures, *([answer.message] if answer.status else [])]
        problems += ["it moved unasked"] * bool(moved > _STILL)
        problems += ["a joint passed its speed limit"] * (watch.fastest > 1.05)
        return Verdict(f"{node} killed", "; ".join(problems) or "held, recovered", not problems)

    def _tick(self) -> None:
        probe, now = self._probe, time.monotonic()
        if self._job.tick(now):
            probe.publish("targets", Targets(targets=[self._target(now)]))
        self._ticks += 1
        if self._ticks % _TICKS_PER_GARBAGE == 0:
            next(self._garbage)()
            probe.check()
        self._due = max(self._due + _TICK, now - 0.1)
        probe.spin(max(self._due - time.monotonic(), 1e-4))

    def _target(self, now: float) -> Target:
        x, y, z = self._centre.tolist()
        point = Point(x=x + 0.01 * math.sin(3 * now), y=y + 0.01 * math.cos(3 * now), z=z)
        return Target(tip=self._robot.tips[0], position=point)

    def _settle(self) -> None:
        self._job.forget()
        self._probe.spin(1.0)
        try:
            self._probe.until(lambda: time.monotonic() - self._watch.moved_at > 1.5, timeout=60)
        except JobError:
            self._probe.check()
            raise JobError("the robot did not come to rest") from None

    def _await_ready(self) -> None:
        def ready() -> bool:
            return self._log.read_bytes().count(b"]: ready\n") >= self._starts

        self._probe.until(ready, "the nodes to start")
