"""No command overwrites a file that it reads."""

import shutil

import pytest

from legkin_ros.model.resources import SHARE
from support.cli import legkin

SVG = '<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0L9 9" stroke="red"/></svg>'
URDF = """<robot name="r"><link name="a"/><link name="b"/><joint name="j" type="revolute">
<parent link="a"/><child link="b"/>
<limit lower="-1" upper="1" effort="1" velocity="1"/></joint></robot>"""


@pytest.mark.parametrize(
    "command",
    [
        "draw plotter logo.svg --plot logo.svg",
        "draw plotter logo.svg --plot ./logo.svg --dry-run",
        "draw plotter logo.svg --plot link.svg",
        "draw plotter logo.svg --trace logo.svg",
        "draw plotter square --plot new.png --trace new.png",
        "move arm.yaml --xyz 0.3,0.1,0 --trace arm.yaml",
        "emulate arm.yaml --link port --seconds 0.1 --trace arm.yaml",
        "export r.urdf --urdf r.urdf --force",
        "init r.urdf r.urdf",
    ],
)
def test_an_output_that_is_an_input_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logo.svg").write_text(SVG)
    (tmp_path / "r.urdf").write_text(URDF)
    (tmp_path / "link.svg").symlink_to("logo.svg")
    shutil.copy(SHARE / "config/pen_arm.yaml", "arm.yaml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = legkin(*command.split())
    assert outcome.code == 2 and "--help" not in outcome.err, outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
