import mujoco
import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.derive.mechanics import sample_poses
from legkin_ros.sim.simulator import Simulator
from support.cli import legkin
from support.faults import SOURCES, Model, sound
from support.models import write


def exported(name, folder, *options):
    path = folder / "new folder" / "robot.xml"
    assert legkin("export", SOURCES[name], "--mjcf", path, *options).code == 0
    # From a string, it has no folder in which to find anything.
    model = mujoco.MjModel.from_xml_string(path.read_text(encoding="utf-8"))
    return model, mujoco.MjData(model)


def test_the_reference_quadruped(tmp_path):
    model, data = exported("quadruped", tmp_path)
    assert (model.nq, model.nu, model.nbody, model.nsensor) == (19, 12, 18, 14)
    assert model.body_mass.sum() == pytest.approx(12.0) and 0.5 < model.stat.extent < 1.5
    mujoco.mj_forward(model, data)
    assert data.body("FL_foot").xpos[2] > 0.0199
    mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    mujoco.mj_step(model, data, 5000)
    assert data.qpos[2] == pytest.approx(0.4, abs=0.005) and data.ncon == 4
    up = data.body("trunk").xmat[6:]
    assert up == pytest.approx([0, 0, 1], abs=0.01)
    assert data.sensor("accelerometer").data == pytest.approx(9.81 * up, abs=0.005)
    assert data.sensor("gyro").data == pytest.approx(0, abs=1e-3)
    assert data.sensor("RR_knee_position").data == pytest.approx(1.0567, abs=0.03)


def test_torque_motors_stand_under_a_pd_law(tmp_path):
    model, data = exported("quadruped", tmp_path, "--actuators", "torque")
    assert model.actuator_ctrlrange == pytest.approx(np.tile([-23.7, 23.7], (12, 1)))
    mujoco.mj_resetDataKeyframe(model, data, 0)
    for _ in range(1500):
        data.ctrl = 200 * (sound("quadruped").home_q - data.qpos[7:]) - 2 * data.qvel[6:]
        mujoco.mj_step(model, data)
    assert data.actuator_force == pytest.approx(data.ctrl)
    assert data.qpos[2] == pytest.approx(0.4, abs=0.005)


@pytest.mark.parametrize("name", ["laikago", "xarm6", "plotter"])
def test_meshes_and_repaired_inertias_travel_in_the_file(name, tmp_path):
    robot, (model, data) = sound(name), exported(name, tmp_path)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_step(model, data, 1000)
    held = [data.joint(joint).qpos[0] for joint in robot.joint_names]
    assert held == pytest.approx(robot.home_q, abs=0.06)
    assert data.body(robot.root).xpos == pytest.approx(robot.base_pose[:3, 3], abs=0.02)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    (q,) = sample_poses(robot, 1)
    for joint, position in robot.positions(q).items():
        data.joint(joint).qpos = position
    mujoco.mj_kinematics(model, data)
    for link, pose in robot.link_poses(q).items():
        assert data.body(link).xpos == pytest.approx((robot.base_pose @ pose)[:3, 3], abs=1e-5)


def test_the_flat_urdf_loads(tmp_path):
    outcome = legkin("export", "quadruped", "--urdf", tmp_path / "flat.urdf", "--json")
    assert lk.load(outcome.json["file"]).joint_names == sound("quadruped").joint_names


def test_the_source_is_never_replaced(tmp_path):
    urdf = Model("pen_arm", tmp_path).save()
    profile = write(tmp_path / "arm.yaml", f"version: 1\nurdf: {urdf.name}\n")
    (tmp_path / "alias.urdf").symlink_to(urdf)
    before = urdf.read_bytes(), profile.read_bytes()
    for robot, target in (urdf, urdf), (profile, profile), (profile, tmp_path / "alias.urdf"):
        outcome = legkin("export", robot, "--urdf", target, "--force")
        assert outcome.code == 2 and "own source" in outcome.err
    assert (urdf.read_bytes(), profile.read_bytes()) == before


def test_only_an_export_is_replaced_unasked(tmp_path):
    path = write(tmp_path / "scene.xml", "mine")
    outcome = legkin("export", "pen_arm", "--mjcf", path)
    assert (outcome.code, path.read_text()) == (2, "mine") and "--force" in outcome.err
    assert legkin("export", "pen_arm", "--mjcf", path, "--force").code == 0
    assert legkin("export", "plotter", "--mjcf", path).code == 0
    assert "lift" in path.read_text()


@pytest.mark.parametrize("options", [(), ("--mjcf", "a.xml", "--urdf", "a.urdf")])
def test_it_takes_one_format(options):
    outcome = legkin("export", "pen_arm", *options)
    assert outcome.code == 2 and "either" in outcome.err


def test_a_palm_sized_robot_stands_still_exported_and_simulated(tmp_path):
    sizes = {
        "body_length": 0.42,
        "body_width": 0.2,
        "body_height": 0.12,
        "hip_x": 0.1,
        "hip_y": 0.08,
    }
    sizes |= {"hip_radius": 0.03, "thigh_radius": 0.018, "foot_radius": 0.02}
    sizes |= {"thigh_length": 0.22, "calf_length": 0.22}
    arguments = {name: size / 5 for name, size in sizes.items()} | {"mass": 0.1}
    text = (
        f"version: 1\nurdf: package://legkin_ros/urdf/quadruped.urdf.xacro\nxacro_args: {arguments}"
    )
    profile = write(tmp_path / "small.yaml", text)
    assert legkin("export", profile, "--mjcf", tmp_path / "small.xml").code == 0
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "small.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_step(model, data, 1500)
    assert data.qvel == pytest.approx(0, abs=0.01)
    with Simulator(lk.load(profile)) as simulator:
        simulator.sleep_until(3.0)
        assert simulator.read().velocity == pytest.approx(0, abs=0.01)
