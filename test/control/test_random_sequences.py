"""Seeded sequences of commands, stalls, signals and bus faults, against a model of the rules."""

import random
import signal
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from legkin_ros.control.goals import GoalReason, GoalState
from legkin_ros.errors import JobError, LegkinError
from support.hardware import Wire, arm, count, truth, wait
from support.loop import STOPS, connected, jammed, point

STEPS = 26
JAM = 1.6  # rad, below which the elbow of every other machine cannot go


class WholeRows(Wire):
    def writes(self):
        """Once a hot servo has been relaxed, its neighbour is damped by goals of its own."""
        return [(address, values) for address, values in super().writes() if len(values) == 2]


class RandomRun:
    """What must be true, kept apart from the loop. Each public method is one random step."""

    def __init__(self, robot, rig, protocol, stop, seed):
        self.trails = (protocol, stop) == ("dynamixel", "damp")  # the goal follows the joint
        self.gives_way = protocol == "unitree_go"
        self.robot, self.rig, self.random = robot, rig, random.Random(seed)
        self.wire, self.step = WholeRows(rig.emulator, protocol), count(protocol)
        self.may_run = True  # false from a stop until the next enable
        self.last = None  # the last goals on the wire since the robot was enabled
        self.held = None  # what is repeated while it is not
        self.goals = {}  # each with its target, until it has ended
        self.ends = {}
        robot.sleep(0.05)
        self.zero = robot.loop.status.position - self.wire.goals()[-1]

    def _target(self):
        model = self.robot.robot
        here = truth(self.rig) + [self.random.uniform(-0.5, 0.5) for _ in model.lower]
        return np.clip(here, model.lower, model.upper)

    def _start(self, start, target):
        was_enabled = self.robot.enabled
        with suppress(JobError):
            self.goals[start()] = target
            assert was_enabled

    def _get_going(self):
        """A mishap shows little unless it meets a motion."""
        q = self._target()
        self._start(lambda: self.robot.move_joints(q, 0.3, wait=False), q)
        self.robot.sleep(0.06)

    def _stopped(self):
        self.may_run = False

    def move(self):
        q, seconds = self._target(), self.random.choice([0, 0.01, 0.4])
        self._start(lambda: self.robot.move_joints(q, seconds, wait=False), q)

    def replay(self):
        rows = [self._target() for _ in range(3)]
        self._start(lambda: self.robot.follow([0, 0.1, 0.3], rows, wait=False), rows[-1])

    def home(self):
        self._start(lambda: self.robot.home(wait=False), self.robot.robot.home_q)

    def outsider(self):
        seconds, ahead = self.random.choice([0, 0.3]), self.random.choice([-0.1, 0, 0.2])
        wild = point(seconds, self.random.choice([None, 9.0]), elbow=self.random.uniform(-4, 4))
        self.robot.loop.send(wild, "", self.robot.loop.status.time + ahead)

    def setpoint(self):
        position, speed = self.random.uniform(-9, 9), self.random.uniform(-99, 99)
        # A Unitree's goal gives way to keep the torque of such a speed within the effort limit.
        with suppress(JobError):
            self.robot.command(position, None if self.gives_way else speed)

    def nonsense(self):
        with pytest.raises(LegkinError):
            self.robot.move_joints([np.nan, 0.0], wait=False)

    def cancel(self):
        for goal in self.goals:
            goal.cancel()

    def stop(self):
        self.robot.stop()
        self._stopped()

    def relax(self):
        self.robot.relax()
        self._stopped()

    def enable(self):
        if not self.robot.enabled:
            self.rig.emulator.restore_power()
            for shaft in self.rig.emulator.shafts.values():
                shaft.temperature = 35
            self.rig.emulator.lines[0].muted = False
            self.robot.sleep(0.1)
            self.wire.take()
            with suppress(JobError):
                self.robot.enable()
                self.may_run, self.last, self.held = True, truth(self.rig) - self.zero, None

    def stall(self):
        self._get_going()
        before = self.robot.loop.status
        wait(self.rig, self.random.choice([0.03, 0.2, 0.45, 0.6]))
        if before.state.enabled:
            gone = np.abs(self.robot.loop.status.position - before.position)
            assert (gone <= self.robot.robot.max_speed * self.rig.plant.period).all()

    def rest(self):
        """After a move into whatever may jam the elbow."""
        q = self._target()
        q[1] = JAM - self.random.choice([-0.2, 0.15])
        self._start(lambda: self.robot.move_joints(q, 0.3, wait=False), q)
        self.robot.sleep(0.9)

    def interrupt(self):
        def ctrl_c(_):
            self.robot.loop.listeners.remove(ctrl_c)
            signal.raise_signal(signal.SIGINT)

        self.robot.loop.listeners.append(ctrl_c)
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            self.robot.sleep(0.05)
            self.robot.loop.listeners.remove(ctrl_c)  # no reading came
        except KeyboardInterrupt:
            self._stopped()
        finally:
            signal.signal(signal.SIGINT, before)

    def overheat(self):
        self._get_going()
        self.rig.emulator.overheat("elbow")

    def lose_replies(self):
        line = self.rig.emulator.lines[0]
        line.muted = True
        self.robot.sleep(self.random.choice([0.004, 0.3]))
        line.muted = False

    def _check_wire(self):
        robot, goals = self.robot.robot, self.wire.goals()
        if len(goals):
            slack = self.step + 0.16  # a hand may leave a slack joint past a limit
            assert (goals + self.zero >= robot.lower - (self.step if self.may_run else slack)).all()
            assert (goals + self.zero <= robot.upper + (self.step if self.may_run else slack)).all()
        if self.held is not None and self.trails:
            assert len(goals) == 0 or np.abs(goals[-1] + self.zero - truth(self.rig)).max() < 0.05
        elif self.held is not None:
            assert len(np.unique([*self.held, *goals], axis=0)) <= 1, "it moves while disabled"
            self.held = [*self.held, *goals][:1]
        elif self.robot.enabled and len(goals):
            rows = goals if self.last is None else np.vstack([self.last, goals])
            leaps = np.abs(np.diff(rows, axis=0))
            assert (leaps <= robot.max_speed * self.rig.plant.period * 1.05 + 2 * self.step).all()
            self.last = goals[-1]
        elif not self.robot.enabled:
            self.may_run, self.held = False, []

    def _check_goals(self):
        assert self.robot.enabled or all(r.state.done for r in self.robot.loop.goals.values())
        for goal, target in list(self.goals.items()):
            assert goal.done or self.robot.enabled
            if goal.done:
                self.ends[goal] = goal.state, goal.reason, goal.message
                del self.goals[goal]
                if goal.state is GoalState.SUCCEEDED:
                    assert np.abs(self.arrivals[goal] - target).max() < 0.05 + self.step
                else:
                    assert goal.reason is not GoalReason.NONE and goal.message
        assert all((g.state, g.reason, g.message) == end for g, end in self.ends.items())

    def _note_arrivals(self, _):
        for goal in self.goals:
            if (report := self.robot.loop.goals.get(goal.tag)) and not report.state.done:
                self.arrivals[goal] = truth(self.rig)

    def _run(self):
        self.arrivals = {}
        self.robot.loop.listeners.append(self._note_arrivals)
        actions = [name for name in vars(RandomRun) if not name.startswith("_")]
        actions += ["move", "stall", "stall", "rest", "rest", *["enable"] * 7]
        for _ in range(STEPS):
            getattr(self, self.random.choice(actions))()
            self.robot.sleep(self.random.choice([0.02, 0.1, 0.2]))
            assert self.may_run or not self.robot.enabled
            self._check_wire()
            self._check_goals()
        self.robot.stop()
        self._check_goals()
        assert not self.goals


def test_no_sequence_breaks_a_rule():
    ends = Counter()
    for seed, (protocol, stop) in enumerate(STOPS):
        print("seed", seed, protocol, stop)
        described = arm(protocol, stop=stop)
        machine = described if seed % 2 or protocol == "text" else jammed(described, "elbow", JAM)
        with connected(described, emulated=machine, feed_forward=False) as (robot, rig):
            model = RandomRun(robot, rig, protocol, stop, seed)
            model._run()
        ends.update(reason for _, reason, _ in model.ends.values())
    # The sequences must reach every kind of end, or they would show little.
    assert {"", "replaced", "stopped", "fault", "cancelled"} <= set(ends)
