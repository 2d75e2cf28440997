import math

import pytest

import legkin_ros as lk
from legkin_ros.hardware.emulator.lockstep import rehearse
from support.cli import legkin
from support.hardware import cycle, truth

LINK = """<link name="{}"><inertial><origin xyz="0.05 0 0"/><mass value="0.2"/>
  <inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial></link>"""


def turntable(folder, degrees=None):
    """One joint on a Feetech servo: continuous, or with that much travel to each side."""
    kind, end = ("revolute", math.radians(degrees)) if degrees else ("continuous", 0)
    (folder / "table.urdf").write_text(
        f"""<robot name="table">{LINK.format("base")}{LINK.format("top")}
        <joint name="turn" type="{kind}"><parent link="base"/><child link="top"/>
        <axis xyz="0 0 1"/><limit lower="{-end}" upper="{end}" effort="2" velocity="4"/></joint>
        </robot>"""
    )
    (profile := folder / "table.yaml").write_text(
        "version: 1\nurdf: table.urdf\nhardware:\n  buses: {a: {protocol: feetech, port: unused}}\n"
        "  joints: {turn: {bus: a, id: 1}}\n  max_following_error: 10\n"
    )
    return profile


def test_a_continuous_joint_runs_within_its_servos_range(tmp_path):
    outcome = legkin("check", profile := turntable(tmp_path))
    assert outcome.code == 0 and "limited to -3.105 to 3.105" in " ".join(outcome.out.split())
    with rehearse(lk.load(profile)) as rig:
        rig.plant.enable()
        cycle(rig.plant, 1.3, [7.0])
        assert truth(rig) == pytest.approx([3.105], abs=0.01) and rig.plant.enabled


@pytest.mark.parametrize(("degrees", "warns"), [(170, True), (160, False)])
def test_a_range_that_leaves_no_room_to_tell_its_ends_apart_is_warned_of(tmp_path, degrees, warns):
    outcome = legkin("check", turntable(tmp_path, degrees))
    assert outcome.code == 0 and ("the long way round" in " ".join(outcome.out.split())) == warns
