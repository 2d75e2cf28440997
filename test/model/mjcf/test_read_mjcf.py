"""MJCF files, judged by MuJoCo's own kinematics and dynamics of the same file."""

import math

import mujoco
import numpy as np
import pytest
import trimesh

import legkin_ros as lk
from legkin_ros.derive.load import inspect
from legkin_ros.derive.mechanics import inertia_and_weight
from legkin_ros.derive.shapes import outline
from legkin_ros.derive.starter import write_profile
from legkin_ros.model.parts import Mesh
from legkin_ros.model.urdf.write import to_urdf
from legkin_ros.sim.export import to_mjcf
from legkin_ros.sim.simulator import Simulator
from support.cli import legkin
from support.models import PYBULLET_DATA, write

DEFAULTS = """<mujoco><default><joint range="-120 120" damping="0.3" armature="0.02"/>
<geom type="capsule" size="0.02"/><position kp="60" kv="2" forcerange="-30 30"/>
<default class="finger"><joint type="slide" range="0 0.03" axis="0 1 0" armature="0"/>
<geom type="box" size=".02 .004 .008" pos=".02 0 0"/></default></default></mujoco>"""

ARM = """<mujoco model="crane"><include file="defaults.xml"/><compiler meshdir="parts"/>
<asset><mesh file="wedge.stl" scale="0.1 -0.05 0.2"/>
  <mesh name="moved" file="wedge.stl" scale=".1 .1 .1" refpos="1 0 0" refquat="1 1 0 0"/></asset>
<worldbody><geom type="plane" size="1 1 1"/>
<body name="base" pos="0.1 0 0.2" euler="0 0 30"><geom type="mesh" mesh="wedge" pos="0 .1 0"/>
  <geom type="mesh" mesh="moved"/>
  <body name="upper" pos="0 0 0.1" euler="10 0 0"><geom fromto="0 0 0 0.2 0 0"/>
    <joint name="pan" axis="0 0 1" pos="0.01 0.02 0" ref="20"/>
    <joint name="lift" axis="0 1 0" pos="0 0 0.03" ref="-35"/>
    <body pos="0.2 0 0"><joint name="elbow" axis="0 1 1"/><geom fromto="0 0 0 0.15 0 0"/>
      <body name="hand" pos="0.15 0 0"><joint name="reach" type="slide" axis="1 0 0" ref="0.01"
          range="0 0.1"/><geom type="ellipsoid" size=".02 .03 .01"/>
        <site name="hand" pos="0.06 0 0" euler="0 90 0"/>
        <body name="left" childclass="finger" pos=".03 0 0"><joint name="left"/><geom/></body>
        <body name="right" childclass="finger" pos=".03 0 0">
          <joint name="right" range="-0.03 0" ref="-0.01"/><geom/></body>
</body></body></body></body></worldbody>
<equality><joint joint1="left" joint2="right" polycoef="0.01 -1 0 0 0"/></equality>
<actuator><position joint="pan" ctrlrange="-1 1.5"/><position joint="lift" gear="2"/>
  <motor joint="elbow" gear="5" ctrlrange="-2 2"/><position joint="reach" kp="500" kv="30"/>
  <position joint="left" kp="200"/></actuator>
<keyframe><key name="zero"/><key name="home" qpos="0.3 -0.4 0.5 0.02 0.01 -0.01"/></keyframe>
</mujoco>"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "parts").mkdir()
    corners = [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0.2, 0.3, 0.5]]
    faces = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]]
    trimesh.Trimesh(corners, faces).export(tmp_path / "parts/wedge.stl")
    write(tmp_path / "defaults.xml", DEFAULTS)
    return lambda text=ARM, name="crane.xml": write(tmp_path / name, text)


def posed(path, robot, q):
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    for name, value in robot.positions(q).items():
        data.joint(name).qpos = value
    mujoco.mj_forward(model, data)
    return model, data


def test_frames_masses_and_couplings_are_mujocos(saved, caplog):
    robot = lk.load(path := saved())
    assert (robot.name, robot.floating, robot.tips) == ("crane", False, ("hand_site",))
    assert robot.joint_names == ("pan", "lift", "elbow", "reach", "left")
    assert not caplog.text
    for q in np.random.default_rng(0).uniform(robot.lower, robot.upper, (5, 5)):
        (model, data), poses = posed(path, robot, q), robot.link_poses(q)
        for body in ("base", "upper", "hand", "left", "right"):
            assert poses[body][:3, 3] == pytest.approx(data.body(body).xpos, abs=1e-12)
            assert poses[body][:3, :3].ravel() == pytest.approx(data.body(body).xmat, abs=1e-12)
        tool = lk.Chain(robot).fk(q[:4])
        assert tool[:3, 3] == pytest.approx(data.site("hand").xpos, abs=1e-12)
        assert data.efc_pos[0] == pytest.approx(0, abs=1e-12)  # the equality holds
        mass, weight = inertia_and_weight(robot, q)
        assert 9.81 * weight[2, :4] == pytest.approx(data.qfrc_bias[:4], abs=1e-9)
        own = [data.M[model.M_rowadr[i] + model.M_rownnz[i] - 1] - 0.02 for i in range(4)]
        assert np.diag(mass)[:4] == pytest.approx(own, rel=1e-3)


def test_meshes_lie_where_mujoco_has_them(saved):
    robot = lk.load(path := saved())
    model, data = posed(path, robot, robot.home_q)
    base = robot.link_poses(robot.home_q)["base"]
    for geom, shape in enumerate(robot.links["base"].collisions, 1):
        mesh = model.mesh(model.geom_dataid[geom])
        local = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        theirs = local @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
        ours, _ = outline([(shape, base)])
        assert np.sort(ours, axis=0) == pytest.approx(np.sort(theirs, axis=0), abs=1e-6)
    assert geom == 2


def test_actuators_and_the_keyframe_fill_the_profile(saved):
    robot = lk.load(saved())
    assert list(robot.home_q) == [0.3, -0.4, 0.5, 0.02, 0.01]
    assert list(robot.max_effort) == [30, 60, 10, 30, 30]
    assert robot.upper[:2] == pytest.approx([1.5, math.radians(120)])
    lift = robot.servos["lift"]
    assert (lift.input, lift.kp, lift.kd, lift.armature) == ("position", 240, 8, 0.02)
    assert robot.servos["elbow"].input == "impedance"
    assert (robot.gripper.joint, robot.gripper.closed) == ("left", 0)


def test_a_profile_comes_before_the_file(saved, tmp_path):
    saved()
    text = "version: 1\nmjcf: crane.xml\nhome: {pan: 0}\nlimits: {joints: {elbow: {upper: 0.2}}}\n"
    robot = lk.load(saved(text + "servos: {kp: 9, joints: {pan: {model: sts3215}}}", "my.yaml"))
    assert list(robot.home_q) == [0, -0.4, 0.2, 0.02, 0.01]
    assert (robot.servos["lift"].kp, robot.servos["lift"].armature) == (9, 0.02)
    assert robot.servos["lift"].kd != 8
    write_profile(bare := lk.load(tmp_path / "crane.xml"), tmp_path / "new.yaml")
    assert lk.load(tmp_path / "new.yaml").servos == bare.servos


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_it_holds_its_home_in_both_engines(saved, engine):
    robot = lk.load(saved())
    with Simulator(robot, engine) as simulator:
        simulator.enable()
        simulator.sleep_until(0.5)
        assert simulator.read().position == pytest.approx(robot.home_q, abs=0.04)


@pytest.mark.parametrize(
    ("addition", "code", "words"),
    [
        ('<equality><connect body1="left" body2="upper" anchor="0 0 0"/></equality>',
         "closed-loop", "'left' to 'upper'"),
        ('<equality><joint name="cam" joint1="pan" joint2="lift" polycoef="0 1 1 0 0"/></equality>',
         "mjcf-equality", "'cam'"),
        ('<tendon><fixed name="belt" stiffness="2"><joint joint="pan" coef="1"/></fixed></tendon>',
         "mjcf-tendon", "'belt'"),
        ('<actuator><motor name="jet" site="hand"/></actuator>', "mjcf-actuator", "'jet'"),
        ('<worldbody><body name="cup"><freejoint/><geom type="sphere"/></body></worldbody>',
         "mjcf-scenery", "'cup'"),
    ],
)  # fmt: skip
def test_what_cannot_be_carried_over_is_named(saved, addition, code, words):
    found = inspect(saved(ARM.replace("</mujoco>", f"{addition}</mujoco>")))
    assert [(p.code, p.fatal) for p in found.problems] == [(code, False)]
    assert words in found.problems[0].where


LINKAGE = """<mujoco><default><joint axis="0 1 0" range="-50 50"/><geom size="0.01"/></default>
<worldbody><body name="palm"><geom/>
  <body name="crank" pos=".03 0 0"><joint name="crank" ref="10"/><geom/>
    <body name="pad" pos=".02 0 .05"><joint name="pad"/><geom/></body></body>
  <body name="rocker" pos=".01 0 .01"><joint name="rocker" axis="0 -1 0"/><geom/></body>
</body></worldbody>
<equality><connect body1="pad" body2="rocker" anchor="-.02 0 .01"/></equality>
<actuator><position joint="rocker" kp="5"/></actuator></mujoco>"""


def test_a_parallelogram_follows_its_motor_and_another_linkage_is_named(saved):
    found = inspect(path := saved(LINKAGE))
    assert (found.robot.joint_names, found.problems) == (("rocker",), ())
    _, data = posed(path, found.robot, [0.3])
    assert data.ne == 3 and data.efc_pos[:3] == pytest.approx(0, abs=1e-12)  # the loop is closed
    skewed = inspect(saved(LINKAGE.replace('anchor="-.02', 'anchor="-.0201')))
    assert [p.code for p in skewed.problems] == ["closed-loop", "passive-joint"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('<motor joint="elbow" gear="5" ctrlrange="-2 2"/>', "", "'elbow': has no actuator"),
        ('file="wedge.stl" scale="0.1', 'name="wedge" file="gone.stl" scale="0.1', "'gone.stl'"),
    ],
)
def test_warnings(saved, caplog, old, new, words):
    lk.load(saved(ARM.replace(old, new)))
    assert words in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<body><joint/><geom size="1"/><body><joint name="hip" type="ball"/>'
         '<geom size="1"/></body></body>', "'hip': is a ball"),
        ('<body><joint axs="1 0 0"/><geom size="1"/></body>', "axs"),
        ('<body><geom size="1"/></body>', "no hinge or slide"),
        ('<replicate count="999"><replicate count="999"><site/></replicate></replicate>', "copies"),
        ("<body>", "close the tag"),
    ],
)  # fmt: skip
def test_refusals(saved, text, words):
    with pytest.raises(lk.LegkinError, match=words):
        lk.load(saved(f"<mujoco><worldbody>{text}</worldbody></mujoco>"))


def test_copies_are_counted_across_includes(saved, tmp_path):
    write(tmp_path / "row.xml", '<mujoco><replicate count="40"><site/></replicate></mujoco>')
    rows = '<replicate count="40"><include file="row.xml"/></replicate>'
    with pytest.raises(lk.LegkinError, match=r"copies \(in row\.xml\)"):
        lk.load(saved(f"<mujoco><worldbody>{rows}</worldbody></mujoco>"))


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_other_encodings_are_read_but_not_in_an_include(saved, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + ARM.replace('"elbow"', '"coudé"')
    assert "coudé" in lk.load(saved(text.encode(encoding))).joint_names
    with pytest.raises(lk.LegkinError, match=r"scene\.xml"):
        lk.load(saved('<mujoco><include file="crane.xml"/></mujoco>', "scene.xml"))


@pytest.mark.parametrize("suffix", ["mjcf", "XML", "urdf"])
def test_mjcf_is_known_by_its_content(saved, suffix):
    assert lk.load(saved("\ufeff" + ARM.replace("\n", "\r\n"), f"kr än.{suffix}")).name == "crane"


@pytest.mark.parametrize(
    ("name", "actuators"),
    [
        ("quadruped", "torque"),
        ("plotter", "position"),
        ("so101", "position"),
        (PYBULLET_DATA / "franka_panda/panda.urdf", "position"),
    ],
    ids=["quadruped", "plotter", "so101", "panda"],
)
def test_an_export_reads_back_as_the_same_robot(saved, caplog, name, actuators):
    robot = lk.load(name)
    path = saved(to_mjcf(robot, actuators))
    caplog.clear()
    again = lk.load(path)
    assert not caplog.text
    for key in ("name", "joint_names", "tips", "floating", "tip_axes"):
        assert getattr(again, key) == getattr(robot, key)
    assert again.links.keys() == robot.links.keys()
    assert [leg.tip for leg in again.legs] == [leg.tip for leg in robot.legs]
    for key in ("lower", "upper", "max_effort", "max_speed", "max_acceleration", "home_q", "mass"):
        assert getattr(again, key) == pytest.approx(getattr(robot, key), rel=1e-5, abs=1e-6)
    for joint, servo in robot.servos.items():
        for key, value in (vars(servo) | {"model": ""}).items():
            wanted = pytest.approx(value, rel=1e-5) if isinstance(value, float) else value
            assert getattr(again.servos[joint], key) == wanted
    q = robot.home_q + 0.01
    for link, pose in robot.link_poses(q).items():
        assert again.link_poses(q)[link] == pytest.approx(pose, abs=1e-5)
    assert again.base_pose == pytest.approx(robot.base_pose, abs=1e-5)


def test_the_description_for_rviz_is_the_same_robot_with_a_file_for_each_mesh(saved):
    robot = lk.load(path := saved())
    shown = lk.load(saved(to_urdf(robot), "elsewhere/description.urdf"))
    _, data = posed(path, robot, robot.home_q)
    assert shown.link_poses(robot.home_q)["right"][:3, 3] == pytest.approx(data.body("right").xpos)
    shapes = [shape.geometry for link in shown.links.values() for shape in link.visuals]
    meshes = [trimesh.load(shape.path) for shape in shapes if isinstance(shape, Mesh)]
    assert len(meshes) == 3
    assert meshes[-1].extents == pytest.approx([0.04, 0.06, 0.02], abs=1e-4)  # the ellipsoid


def dog():
    """Written as people write MJCF: classes, capsules, and feet that are only geoms."""
    legs, motors = "", ""
    for name, x, y in ("FL", 1, 1), ("FR", 1, -1), ("RL", -1, 1), ("RR", -1, -1):
        legs += f"""<body pos="{0.18 * x} {0.1 * y} 0"><joint name="{name}_roll" axis="1 0 0"/>
          <joint name="{name}_pitch"/><geom fromto="0 0 0 0 0 -.2" mass="1"/>
          <body name="{name}" pos="0 0 -.2"><joint name="{name}_knee" range="-150 -30"/>
            <geom fromto="0 0 0 0 0 -.18" mass=".2"/>
            <geom type="sphere" size=".02" pos="0 0 -.2" mass=".05"/></body></body>"""
        motors += "".join(f'<motor joint="{name}_{part}"/>' for part in ("roll", "pitch", "knee"))
    return f"""<mujoco><default><joint axis="0 1 0" range="-90 90" armature=".01"/>
      <geom type="capsule" size=".01"/><motor ctrlrange="-30 30"/></default>
      <worldbody><body name="trunk" pos="0 0 .4"><freejoint/>
        <geom type="box" size=".2 .08 .04" mass="6"/>{legs}</body></worldbody>
      <actuator>{motors}</actuator>
      <keyframe><key qpos="0 0 .3 1 0 0 0{" 0 .8 -1.6" * 4}"/></keyframe></mujoco>"""


def test_a_quadruped_walks(saved):
    done = legkin("walk", saved(dog()), "--vx", 0.3, "--seconds", 2, "--json")
    assert done.code == 0, done.err
    assert done.json["vx"] == pytest.approx(0.3, rel=0.15)


def test_a_new_profile_keeps_the_keyframe_and_the_tools_axis(saved, tmp_path):
    wide = dog().replace(" 0 .8 -1.6" * 4, " .2 .8 -1.6 -.2 .8 -1.6" * 2)
    write_profile(lk.load(saved(wide)), tmp_path / "dog.yaml")
    assert list(lk.load(tmp_path / "dog.yaml").home_q[:6]) == [0.2, 0.8, -1.6, -0.2, 0.8, -1.6]
    tips = "{version: 1, tips: [{link: hand, axis: -y}]}"
    noted = f'<custom><text name="legkin_profile" data="{tips}"/></custom></mujoco>'
    write_profile(lk.load(saved(ARM.replace("</mujoco>", noted))), tmp_path / "arm.yaml")
    assert list(lk.Chain(lk.load(tmp_path / "arm.yaml")).axis) == [0, -1, 0]
