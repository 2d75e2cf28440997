import os

import numpy as np
import pytest
import trimesh

from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import MAX_HULL_CORNERS, hull_corners, triangles
from legkin_ros.model.parts import Mesh
from support.models import edited, write

SIDES = (0.1, 0.2, 0.3)
BOX = trimesh.creation.box(SIDES)
OBJ = BOX.export(file_type="obj", header=None).strip()
ASCII_STL = BOX.export(file_type="stl_ascii")
DAE = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.001" name="mm"/><up_axis>{up}</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="12">0 0 0 100 0 0 0 200 0 0 0 300</float_array>
<technique_common><accessor source="#a" count="4" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/>
<p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="n"><translate>50 0 0</translate>
<instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def mesh(path, content, scale=(1.0, 1.0, 1.0)):
    return Mesh(path.name, write(path, content), scale)


def volume(faces):
    return np.linalg.det(faces).sum() / 6


FILES = {
    "binary.STL": BOX.export(file_type="stl"),
    "binary but says solid.stl": b"solid " + BOX.export(file_type="stl")[6:],
    "ascii.stl": ASCII_STL,
    "windows.stl": b"\xef\xbb\xbf" + ASCII_STL.replace("\n", "\r\n").encode(),
    "latin.stl": ASCII_STL.replace("solid", "solid pièce", 1).encode("latin-1"),
    "plain.obj": OBJ,
    "windows.OBJ": b"\xef\xbb\xbf" + OBJ.replace("\n", "\r\n").encode(),
    "latin.obj": f"# pièce détachée\nmtllib gone.mtl\n{OBJ}".encode("latin-1"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_box(name, tmp_path):
    box = mesh(tmp_path / name, FILES[name])
    assert volume(triangles(box)) == pytest.approx(0.006)
    assert np.abs(hull_corners(box)) == pytest.approx(np.tile(SIDES, (8, 1)) / 2)


@pytest.mark.parametrize("up", ["Z_UP", "Y_UP"])
def test_collada_is_placed_as_rviz_places_it(up, tmp_path):
    corners = hull_corners(mesh(tmp_path / "part.dae", DAE.format(up=up)))
    assert corners.min(axis=0) == pytest.approx([0.05, 0, 0])
    assert corners.max(axis=0) == pytest.approx([0.15, 0.2, 0.3])


def test_a_faulty_material_loses_no_part(tmp_path):
    bound = """<instance_geometry url="#g"><bind_material><technique_common>
        <instance_material symbol="paint" target="#gone"/></technique_common></bind_material>
        </instance_geometry></node><node id="m"><instance_geometry url="#g"/>"""
    text = edited(DAE.format(up="Z_UP"), ('<instance_geometry url="#g"/>', bound))
    corners = hull_corners(mesh(tmp_path / "part.dae", text))
    assert (corners[:, 0].min(), corners[:, 0].max()) == pytest.approx((0, 0.15))


def test_a_mirrored_mesh_is_not_inside_out(tmp_path):
    assert volume(triangles(mesh(tmp_path / "a.obj", OBJ, (1, -2, 1)))) == pytest.approx(0.012)


def test_a_fine_hull_is_thinned_but_keeps_its_size(tmp_path):
    ball = trimesh.creation.icosphere(5, radius=0.1)
    corners = hull_corners(mesh(tmp_path / "ball.stl", ball.export(file_type="stl")))
    assert len(corners) <= MAX_HULL_CORNERS
    reach = (corners @ ball.vertex_normals.T).max(axis=0)
    assert reach.min() > 0.099


def test_an_edited_file_is_read_again(tmp_path):
    part = mesh(tmp_path / "a.obj", OBJ)
    hull_corners(part)
    trimesh.creation.box((1, 1, 1)).export(part.path)
    os.utime(part.path, (1, 1))
    assert hull_corners(part).max() == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.stl", ""),
        ("cut.stl", FILES["binary.STL"][:-20]),
        ("pointer.obj", "version https://git-lfs.github.com/spec/v1\nsize 12\n"),
        ("cut.dae", DAE[:300]),
        ("part missing.dae", DAE.replace("</node>", '<instance_geometry url="#gone"/></node>')),
        ("part.sldprt", "?"),
    ],
    ids=lambda value: value[:11],
)
def test_an_unusable_file_is_named(name, content, tmp_path):
    with pytest.raises(LegkinError, match=name):
        triangles(mesh(tmp_path / name, content))
