"""What a robot that walks badly is told."""

import re

import pytest
import yaml

import legkin_ros as lk
from legkin_ros.checks.walk_causes import likely_causes
from legkin_ros.sim.joint_loads import JointLoad
from support.faults import Model, sound
from support.legged import wheeled_dog
from support.walking import variant


def causes(robot, saturated=0.1):
    load = JointLoad("FL_knee", 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, saturated)
    return likely_causes(robot, [load])


def test_soft_servos_are_told_gains_like_those_that_the_a1_is_known_to_trot_on(tmp_path):
    (cause,) = causes(lk.load(variant("a1", tmp_path, servos={"kp": 20})))
    line = yaml.safe_load(re.search("`(.*)`", cause)[1])
    assert line["servos"] == pytest.approx({"kp": 100, "kd": 2}, rel=0.1)
    assert not causes(lk.load(variant("a1", tmp_path, **line)))


def test_wheels_that_would_roll_away_are_told_their_knees_gains(tmp_path):
    wheels = wheeled_dog(tmp_path).tips
    tips = [{"link": tip.replace("_foot", "_2"), "offset": [0, 0, -0.09]} for tip in wheels]
    profile = tmp_path / "held.yaml"
    profile.write_text(head := f"version: 1\nurdf: wheeled_dog.urdf\ntips: {tips}\n")
    (cause,) = causes(lk.load(profile))
    profile.write_text(head + "\n".join(re.findall("`(.*?)`", cause)))
    held = lk.load(profile)
    assert held.servos["leg12_3"].kp == held.servos["leg12_2"].kp
    assert not causes(held)


def test_a_weak_motor_is_named():
    (cause,) = causes(sound("quadruped"), saturated=0.7)
    assert cause.startswith("FL_knee had no torque to spare")


def test_a_placeholder_inertia_is_told_its_key(tmp_path):
    model = Model("quadruped", tmp_path)
    inertia = model.root.find("link[@name='FL_thigh']/inertial/inertia")
    inertia.attrib.update({key: "100" if key[1] == key[2] else "0" for key in inertia.attrib})
    (cause,) = causes(lk.load(model.save()))
    assert "`inertias: shapes`" in cause
