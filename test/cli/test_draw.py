import io

import numpy as np
import pytest

from support.cli import legkin
from support.drawing import SQUARE, distances, own_profile, svg

FLAG = """<svg xmlns="http://www.w3.org/2000/svg" width="60mm" height="40mm" viewBox="0 0 60 40">
<title>Fähnchen</title><path d="M10 35V5h40"/></svg>"""
FLAG_ON_PAPER = [[(0.30, 0.085), (0.30, 0.115), (0.34, 0.115)]]
ILLUSTRATOR = '<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>' + FLAG.replace(
    "http://www.w3.org/2000/svg", "&ns;"
)


def test_the_square_with_its_trace_and_plot(tmp_path):
    trace, plot = tmp_path / "pen.csv", tmp_path / "pen.png"
    run = legkin(
        "draw", "pen_arm", "square", "--compare", "--json", "--trace", trace, "--plot", plot
    )
    assert run.json["max_mm"] < 0.1 and run.json["duration_s"] <= 8.5
    assert run.json["plain"]["rms_mm"] == pytest.approx(3.93, abs=0.02)
    rows = np.genfromtxt(trace, delimiter=",", names=True)
    assert rows.dtype.names == ("t", "x", "y", "z")
    assert rows["t"][-1] == pytest.approx(run.json["duration_s"], abs=0.003)
    assert distances(np.column_stack([rows["x"], rows["y"]]), [SQUARE]).max() < 1e-4
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_dry_run_fits_the_paper_the_right_way_up(tmp_path):
    (tmp_path / "flag.svg").write_text(FLAG)
    preview = tmp_path / "preview.svg"
    run = legkin("draw", "plotter", tmp_path / "flag.svg", "--dry-run", "--json", "--plot", preview)
    np.testing.assert_allclose(run.json["strokes"], [[(0.22, 0.025), (0.22, 0.175), (0.42, 0.175)]])
    assert run.json["duration_s"] == pytest.approx(0.35 / 0.08 + 0.2, abs=0.03)
    assert run.json["rms_mm"] is None and "<svg" in preview.read_text()


@pytest.mark.parametrize(
    "data",
    [
        FLAG.encode("utf-8-sig"),
        FLAG.encode("utf-16"),
        FLAG.replace("\n", "\r\n").encode(),
        f'<?xml version="1.0" encoding="windows-1252"?>{FLAG}'.encode("cp1252"),
        ILLUSTRATOR.encode(),
    ],
    ids=["bom", "utf-16", "crlf", "declared", "entities"],
)
def test_true_size_from_files_as_editors_save_them(data, tmp_path):
    (tmp_path / "My Flag.SVG").write_bytes(data)
    run = legkin("draw", "plotter", tmp_path / "My Flag.SVG", "--true-size", "--dry-run", "--json")
    np.testing.assert_allclose(run.json["strokes"], FLAG_ON_PAPER, atol=1e-7)


def test_an_entity_reads_no_other_file(tmp_path):
    (tmp_path / "other.xml").write_text('<path d="M0 0h5"/>')
    (tmp_path / "a.svg").write_text('<!DOCTYPE svg [<!ENTITY e SYSTEM "other.xml">]><svg>&e;</svg>')
    assert legkin("draw", "plotter", tmp_path / "a.svg", "--dry-run").code == 2


def test_out_of_reach_is_a_failed_job_that_names_the_point(tmp_path):
    profile = own_profile(tmp_path / "far.yaml", paper={"center": [0.5, 0.1]})
    run = legkin("draw", profile, "square", "--json", "--trace", tmp_path / "pen.csv")
    assert (run.code, run.json["status"]) == (1, "UNREACHABLE")
    assert run.json["point"] == pytest.approx([0.55, 0.02])
    assert "(0.5500, 0.0200)" in run.err and not (tmp_path / "pen.csv").exists()


def test_placement_options(tmp_path):
    (tmp_path / "flag.svg").write_text(FLAG)
    options = ["--page", "--true-size", "--rotation", 90, "--degrees", "--dry-run", "--json"]
    run = legkin("draw", "plotter", tmp_path / "flag.svg", *options)
    np.testing.assert_allclose(run.json["strokes"], [[(0.335, 0.08), (0.305, 0.08), (0.305, 0.12)]])
    options = ["--margin", 0.09, "--hatch", 0.005, "--hatch-angle", 0, "--dry-run", "--json"]
    outline, *hatching = legkin("draw", "plotter", "square", *options).json["strokes"]
    assert np.ptp(outline, axis=0) == pytest.approx([0.02, 0.02])
    assert np.ptp(hatching, axis=1) == pytest.approx(np.array([(0.02, 0)] * 4))


def test_it_asks_for_each_pen_and_is_resumed_after_its_input_ends(tmp_path, monkeypatch):
    (file := tmp_path / "two.svg").write_text(
        svg('<path stroke="red" d="M0 0h10"/><path stroke="blue" d="M0 7h20"/>')
    )
    command = ["draw", "plotter", file, "--true-size", "--pause", "--json"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    run = legkin(*command, "--plot", tmp_path / "half.png")
    assert (run.code, run.json["stopped_at"]) == (1, {"stroke": 2, "along_m": 0})
    assert "pen for #ff0000" in run.err and "waited for #0000ff" in run.err
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    run = legkin(*command, "--resume", "--trace", tmp_path / "rest.csv")
    assert run.code == 0 and "resuming in stroke 2 of 2" in run.err and "#ff0000" not in run.err
    rest = np.genfromtxt(tmp_path / "rest.csv", delimiter=",", names=True)
    assert (np.ptp(rest["x"]), np.ptp(rest["y"])) == pytest.approx((0.02, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plotter"], "exactly one thing"),
        (["plotter", "square", "--text", "a"], "exactly one thing"),
        (["plotter", "sqare"], "did you mean 'square'"),
        (["plotter", "missing.svg"], "missing.svg: cannot be read"),
        (["plotter", "--text", ""], "blank"),
        (["plotter", "square", "--speed", "80"], "metres a second"),
        (["plotter", "square", "--speed", "nan"], "metres a second"),
        (["plotter", "square", "--speed", "0"], "metres a second"),
        (["plotter", "square", "--trace", "no/such/folder.csv"], "no folder"),
        (["plotter", "square", "--rotation", "90"], "in radians"),
        (["plotter", "square", "--margin", "10"], "in metres"),
        (["plotter", "circle", "--margin", "0.033", "--resume"], "nothing to resume"),
        (["plotter", "square", "--layer", "2"], "no layer '2'"),
        (["quadruped", "square"], "has no paper"),
    ],
)
def test_bad_input(arguments, message):
    run = legkin("draw", *arguments)
    assert (run.code, run.out) == (2, "") and message in run.err
