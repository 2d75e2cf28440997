import math
from pathlib import Path

import pytest

from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import hull_corners
from legkin_ros.model.parts import Box, Cylinder, Sphere
from legkin_ros.model.scene import Floor, load_scene

VERSION_1 = Path(__file__).parent / "version_1"  # these files must never be edited
BALL = "version: 1\nobjects:\n  - {name: a, sphere: 1}\n"


def test_version_1_files_open_whole():
    scene = load_scene(VERSION_1 / "desk.yaml")
    wall, cube, ball, post, wedge = scene.objects
    assert scene.floor == Floor(-0.01, 0.6)
    assert (wall.name, wall.geometry, wall.loose) == ("wall", Box((0.02, 0.4, 0.3)), False)
    assert wall.pose[:3, 3] == pytest.approx([0.3, 0, 0.15])
    assert wall.pose[1, 0] == pytest.approx(math.sin(0.5))
    assert (cube.mass, cube.friction, wall.friction) == (0.02, 1.0, 0.8)
    assert (ball.geometry, ball.friction, ball.rgba) == (Sphere(0.03), 0.4, (0, 0, 1, 1))
    assert post.geometry == Cylinder(0.01, 0.2)
    assert hull_corners(wedge.geometry).max(axis=0) == pytest.approx([0.1, 0.1, 0.1])
    empty = load_scene(VERSION_1 / "empty.yaml")
    assert (empty.floor, empty.objects) == (None, ())


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("floor: {}\n", "version: is missing"),
        ("version: 2\n", "line 1, version: is 2; this release reads version 1"),
        (BALL + "  - {name: b, box: [1, -1, 1]}\n", "line 4, objects.1.box.1: is -1"),
        (BALL + "  - {name: b, boxx: [1, 1, 1]}\n", "line 4.*did you mean 'box'"),
        (BALL + "  - {name: b}\n", "line 4.*exactly one of: box"),
        (BALL + "  - {name: b, sphere: 1, box: [1, 1, 1]}\n", "line 4.*exactly one of"),
        (BALL + "  - {name: b, mesh: gone.stl}\n", "line 4.*'gone.stl' was not found"),
        (BALL + "  - {name: b, sphere: 1, rpy: [0, 0, 90]}\n", "line 4.*90.*radians"),
        (BALL + "  - {name: b, sphere: 1, xyz: [0,1, 0, 0]}\n", "line 4.*xyz"),
        (BALL + "  - {name: b, sphere: 1, mass: .nan}\n", "line 4.*mass"),
        (BALL + "  - {name: a, sphere: 1}\n", "line 2.*'a' is taken"),
        (BALL + "  - {name: a, sphere: 1}\n" * 1000, "1001 objects; the limit is 1000"),
    ],
    ids=range(12),
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, text, why):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(LegkinError, match=why):
        load_scene(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("flor", "no such scene file; the ready scenes are floor, slope:20"),
        ("slope", "needs a number"),
        ("step:0,1", "needs a number"),
        ("step:10", "in metres, from -1 to 1"),
        ("slope:nan", "in degrees"),
        ("rough:-0.1", "from 0 to 1"),
    ],
)
def test_a_faulty_name_says_what_would_be_right(name, why):
    with pytest.raises(LegkinError, match=why):
        load_scene(name)
