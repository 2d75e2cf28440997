"""The test must be able to fail, so it is given solvers that are wrong."""

import pytest

from legkin_ros import Chain, Status
from legkin_ros.checks.round_trips import round_trips
from support.faults import sound


def test_a_solver_that_is_slightly_off(monkeypatch):
    true = Chain.ik_batch

    def off(self, targets, seeds):
        return true(self, targets + 1e-7, seeds)

    monkeypatch.setattr(Chain, "ik_batch", off)
    trial = round_trips(sound("quadruped"))
    assert trial.status == "failed" and trial.figures["lost"] == 100_000


def test_a_solver_that_claims_too_much(monkeypatch):
    true, asked = Chain.ik, []

    def boastful(self, target):
        asked.append(target)
        return true(self, target)._replace(status=Status.OK)

    monkeypatch.setattr(Chain, "ik", boastful)
    trial = round_trips(sound("quadruped"))
    assert [finding.where for finding in trial.findings] == list(sound("quadruped").tips)
    reaches = [sum((target - (0.1, 0.08, 0)) ** 2) ** 0.5 for target in asked[:2]]
    assert reaches == pytest.approx([0.1386, 0.4401], abs=5e-5)
