import numpy as np
import pytest

from legkin_ros.checks.lint import lint
from legkin_ros.derive.load import inspect
from support.faults import Model, found
from support.models import write


def profile(model, text):
    return write(model.path.with_suffix(".yaml"), f"version: 1\nurdf: {model.save().name}\n{text}")


@pytest.mark.parametrize(
    ("name", "key", "typed", "real"),
    [
        ("quadruped", "velocity", 1.5, 5),
        ("quadruped", "effort", 1000, 100),
        ("pen_arm", "velocity", 0.5, 0.7),
        ("pen_arm", "velocity", 1000, 100),
    ],
)
def test_a_placeholder_limit_is_named_with_its_key(name, key, typed, real, tmp_path):
    model = Model(name, tmp_path)
    joints = model.robot.joint_names
    for value, flagged in (real, ()), (typed, joints):
        for joint in joints:
            model.joint(joint, "limit").set(key, str(value))
        assert model.found() == {("warning", f"placeholder-{key}", joint) for joint in flagged}
    assert f"limits: {{{key}:" in lint(inspect(model.path))[0].mend
    assert found(profile(model, f"limits: {{{key}: {typed}}}")) == set()


def test_a_placeholder_inertia_is_not_taken_for_other_units(tmp_path):
    model = Model("quadruped", tmp_path)
    model.set_inertia("FL_thigh", 100 * np.eye(3))
    (finding,) = lint(inspect(model.save()))
    assert (finding.severity, finding.code) == ("error", "placeholder-inertia")
    assert "inertias: shapes" in finding.mend
    assert found(profile(model, "inertias: shapes")) == set()
