import pytest

import legkin_ros as lk
from support.models import ARM, edited, write


@pytest.fixture(autouse=True)
def no_workspace(monkeypatch, tmp_path):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    monkeypatch.delenv("ROS_PACKAGE_PATH", raising=False)
    monkeypatch.chdir(write(tmp_path / "elsewhere" / "Part 1.STL", "").parent)


def found(folder, *names):
    visuals = "".join(
        f'<visual><geometry><mesh filename="{n}"/></geometry></visual>' for n in names
    )
    text = edited(ARM, ('<link name="base"/>', f'<link name="base">{visuals}</link>'))
    robot = lk.load(write(folder / "arm.urdf", text))
    return [shape.geometry.path for shape in robot.links["base"].visuals]


def manifest(folder, name):
    write(folder / "package.xml", f"<package><name>{name}</name></package>")


@pytest.mark.parametrize(
    "name",
    [
        "../meshes/Part 1.STL",
        "meshes/Part 1.STL",
        "..\\Meshes\\part 1.stl",
        "file://{root}/dog/meshes/Part%201.STL",
        "{root}/dog/meshes/Part 1.STL",
        "package://dog/meshes/Part 1.STL",
        "package://old_name/meshes/Part 1.STL",
        "package:///meshes/Part 1.STL",
    ],
)
def test_meshes_near_the_file(tmp_path, name):
    mesh = write(tmp_path / "dog/meshes/Part 1.STL", "")
    assert found(tmp_path / "dog/urdf", name.format(root=tmp_path)) == [mesh]


def test_the_ament_index(tmp_path, monkeypatch):
    write(tmp_path / "install/share/ament_index/resource_index/packages/parts", "")
    mesh = write(tmp_path / "install/share/parts/a.stl", "")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}/none:{tmp_path}/install")
    assert found(tmp_path / "robot", "package://parts/a.stl") == [mesh]

    manifest(tmp_path / "src/parts-main", "parts")
    own = write(tmp_path / "src/parts-main/a.stl", "")
    assert found(tmp_path / "src/parts-main/urdf", "package://parts/a.stl") == [own]


def test_ros_package_path(tmp_path, monkeypatch):
    manifest(tmp_path / "src/vendor/parts-main", "parts")
    mesh = write(tmp_path / "src/vendor/parts-main/a.stl", "")
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "src"))
    assert found(tmp_path / "robot", "package://parts/a.stl") == [mesh]


def test_meshes_of_one_name_stay_apart(tmp_path):
    meshes = [write(tmp_path / "src" / side / "leg.stl", "") for side in ("left", "right")]
    names = ["package://left/leg.stl", "package://right/leg.stl"]
    assert found(tmp_path / "src/dog/urdf", *names) == meshes


def test_missing_meshes_are_one_warning(tmp_path, caplog):
    assert found(tmp_path / "robot", "Part 1.STL", "package://gone/b.stl") == [None, None]
    (record,) = caplog.records
    assert "link 'base': mesh 'Part 1.STL' not found" in record.message
