import re
from pathlib import Path

import numpy as np
import pytest

from support.cli import legkin
from support.faults import Model, skip_physics
from support.models import write

MANUAL = (Path(__file__).parents[2] / "docs/check.md").read_text(encoding="utf-8")
CAD = re.search(r"```csv\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_report_of_a_sound_robot(tmp_path):
    outcome = legkin("check", "quadruped", "--cad", write(tmp_path / "poses.csv", CAD))
    assert (outcome.code, outcome.err) == (0, "")
    assert re.search(r"RR_knee +11 +rear +12 +-1 +\+y", outcome.out)
    assert "nq 19, nv 18, nu 12, nbody 18, 14 sensors, mass 12 kg" in outcome.out
    assert outcome.out.count("passed") == 4 and "of CAD" in outcome.out
    assert outcome.out.endswith("quadruped: no errors, no warnings\n")
    assert max(map(len, outcome.out.splitlines())) <= 100


def test_json_names_the_part_and_the_cure(tmp_path, monkeypatch):
    skip_physics(monkeypatch)
    model = Model("a1", tmp_path)
    model.reverse("RL_upper_joint")
    outcome = legkin("check", model.save(), "--json")
    assert outcome.code == 1 and outcome.json["ok"] is False
    finding = outcome.json["findings"][0]
    assert list(finding) == ["severity", "code", "where", "message", "mend"]
    assert (finding["code"], finding["where"]) == ("axis-sign", "RL_upper_joint")
    assert '<axis xyz="0 1 0"/>' in finding["mend"]


@pytest.mark.parametrize("text", ["", "<robot", "<robot name='a'/>", "<sdf/>", "\x00\x01"])
def test_a_file_that_is_no_robot_is_a_finding(text, tmp_path):
    outcome = legkin("check", write(tmp_path / "a.urdf", text), "--json")
    assert outcome.code == 2 and outcome.json["findings"][0]["severity"] == "error"


def test_a_file_that_is_not_there_is_bad_input(tmp_path):
    outcome = legkin("check", tmp_path / "gone.urdf")
    assert (outcome.code, outcome.out) == (2, "") and "gone.urdf" in outcome.err


def test_cad_that_disagrees_as_a_german_spreadsheet_saves_it(tmp_path, monkeypatch):
    skip_physics(monkeypatch)
    table = CAD.replace("0.32", "0.3215").replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    cad = write(tmp_path / "poses.csv", table.encode("utf-8-sig"))
    outcome = legkin("check", "quadruped", "--cad", cad, "--json")
    (finding,) = outcome.json["findings"]
    assert (outcome.code, finding["code"], finding["where"]) == (1, "fk-mismatch", "FL_foot")
    assert "1.5 mm from CAD at line 4" in finding["message"]


def test_an_arm_needs_no_tip_column(tmp_path):
    cad = write(tmp_path / "poses.csv", "shoulder,elbow,x,y,z\n0,1.5708,0.3,0.25,0\n")
    trials = legkin("check", "pen_arm", "--cad", cad, "--json").json["acceptance"]
    assert [trial["status"] for trial in trials] == [*["passed"] * 3, "skipped", "passed"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("FL_knee", "FL_kne", "line 2: nothing in a column 'FL_knee'"),
        ("FL_foot,0,0.5", "FL_fot,0,0.5", "line 3: no link 'FL_fot'"),
        ("tip,", "foot,", "line 2: no tip"),
    ],
)
def test_a_faulty_table_is_bad_input(old, new, message, tmp_path):
    cad = write(tmp_path / "poses.csv", CAD.replace(old, new))
    outcome = legkin("check", "quadruped", "--cad", cad)
    assert outcome.code == 2 and message in outcome.err


def test_a_repair_is_announced_once(tmp_path):
    model = Model("pen_arm", tmp_path)
    model.set_inertia("forearm", np.diag([1e-3, 1e-3, 3e-3]))
    assert legkin("check", model.save()).err.count("'forearm'") == 1
