import pytest
import xacro

import legkin_ros as lk
from legkin_ros.model.urdf import expand_xacro
from support.models import ARM, edited, place, write

OPEN = '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">'


def with_xacro(parts, length="0.3"):
    return edited(ARM, ('<robot name="arm">', OPEN + parts), ('"0.3 0 0"', f'"{length} 0 0"'))


def test_arguments_includes_and_find(tmp_path):
    source = tmp_path / "my ws"
    shared = f'<?xml version="1.0" encoding="ISO-8859-1"?><!-- 90° -->{OPEN}'
    shared += '<xacro:include filename="unit.xacro"/></robot>'
    write(source / "parts/shared.xacro", shared.encode("latin-1"))
    unit = f'{OPEN}<xacro:property name="mm" value="0.001"/></robot>'
    write(source / "parts/unit.xacro", unit.encode("utf-16"))
    parts = """<xacro:arg name="length" default="100"/><xacro:arg name="long" default="false"/>
        <xacro:include filename="$(find parts)/shared.xacro"/>
        <xacro:property name="k" value="1"/>
        <xacro:if value="$(arg long)"><xacro:property name="k" value="2"/></xacro:if>"""
    model = write(source / "arm/ARM.XACRO", with_xacro(parts, "${$(arg length) * mm * k}"))
    profile = "version: 1\nurdf: ARM.XACRO\nxacro_args: {length: 250, long: true}"
    assert place(lk.load(model), "lower", [0, 0])[0] == pytest.approx(0.1)
    given = lk.load(model, xacro_args={"length": 150, "long": True})
    assert place(given, "lower", [0, 0])[0] == pytest.approx(0.3)
    assert place(lk.load(write(source / "arm/p.yaml", profile)), "lower", [0, 0])[0] == 0.5


def test_a_misspelt_argument_is_refused(tmp_path):
    text = "version: 1\nurdf: package://legkin_ros/urdf/quadruped.urdf.xacro\nxacro_args: {mas: 3}"
    with pytest.raises(lk.LegkinError, match=r"no argument 'mas'.*did you mean 'mass'"):
        lk.load(write(tmp_path / "p.yaml", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_xacro("", "${lenght}"), "'lenght' is not defined"),
        (with_xacro("", "${1 / 0}"), "division by zero"),
        (with_xacro("", "${float('nan')}"), "joint 'elbow': <origin> has xyz='nan 0 0'"),
        (with_xacro("", "$(arg length)"), "needs the argument 'length'; .*--arg length=VALUE"),
        (with_xacro('<xacro:include filename="$(find gone)/a"/>'), "no package 'gone'"),
        (with_xacro('<xacro:include filename="sub/gone.xacro"/>'), "gone.xacro"),
        (with_xacro('<xacro:include filename="a.xacro"/>'), "without end"),
        (with_xacro('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>'), "without end"),
        (edited(ARM, ("</robot>", "<xacro:leg/></robot>")), "needs xmlns:xacro"),
    ],
    ids=range(9),
)
def test_mistakes_are_one_line(tmp_path, capfd, text, message):
    before = xacro.parse
    with pytest.raises(lk.LegkinError, match=rf"a\.xacro: .*{message}") as caught:
        lk.load(write(tmp_path / "a.xacro", text))
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")
    assert xacro.parse is before


def test_macros_cannot_multiply_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(expand_xacro, "MAX_ELEMENTS", 500)
    macros = '<xacro:macro name="m0"/>' + "".join(
        f'<xacro:macro name="m{n + 1}"><xacro:m{n}/><xacro:m{n}/></xacro:macro>' for n in range(12)
    )
    with pytest.raises(lk.LegkinError, match="over 500 elements"):
        lk.load(write(tmp_path / "a.xacro", with_xacro(macros + "<xacro:m12/>")))


@pytest.mark.parametrize("scheme", ["file://", ""])
def test_a_mesh_in_an_absent_package_is_only_missing(tmp_path, caplog, scheme):
    mesh = f'<mesh filename="{scheme}$(find arm_meshes)/upper.stl"/>'
    visual = f'<link name="tool"><visual><geometry>{mesh}</geometry></visual></link>'
    robot = lk.load(write(tmp_path / "a.xacro", edited(ARM, ('<link name="tool"/>', visual))))
    assert place(robot, "tool", [0, 0]) == pytest.approx([0.5, 0, 0.1])
    assert "mesh 'package://arm_meshes/upper.stl' not found" in caplog.text


@pytest.mark.parametrize("start", [OPEN, '<robot name="arm">'])
def test_a_tag_left_over_in_a_flat_urdf_is_a_warning(tmp_path, caplog, start):
    text = edited(ARM, ('<robot name="arm">', f"{start}<xacro:pelvis_sensors/>"))
    assert place(lk.load(write(tmp_path / "a.urdf", text)), "tool", [0, 0])[0] == 0.5
    assert "<xacro:pelvis_sensors> on line 2: cannot be expanded" in caplog.text
    # Inside a joint, the tag may stand for its origin.
    with pytest.raises(lk.LegkinError):
        lk.load(write(tmp_path / "a.urdf", edited(text, ("<axis", "<xacro:place/><axis"))))
