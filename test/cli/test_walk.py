import numpy as np
import pytest
from PIL import Image

from support.cli import legkin


def test_it_reports_and_records_the_same_walk(tmp_path):
    trace, plot, gif = tmp_path / "walk.csv", tmp_path / "walk.png", tmp_path / "a walk.GIF"
    outcome = legkin(
        "walk", "a1", "--vx", 0.3, "--seconds", 2, "--json",
        "--trace", trace, "--plot", plot, "--gif", gif,
    )  # fmt: skip
    assert outcome.code == 0, outcome.err
    rows = np.genfromtxt(trace, delimiter=",", names=True)
    assert rows.dtype.names == ("t", "x", "y", "z", "roll", "pitch", "yaw")
    assert rows["x"][-1] - rows["x"][-101] == pytest.approx(0.3, rel=0.1)
    assert outcome.json["vx"] == pytest.approx(0.3, rel=0.1)
    assert outcome.json["distance_m"] == pytest.approx(rows["x"][-1] - rows["x"][0], rel=0.02)
    assert Image.open(plot).width > 500
    assert Image.open(gif).n_frames == 51


def test_a_fall_is_a_failed_job():
    outcome = legkin("walk", "quadruped", "--vx", 0.3, "--seconds", 2, "--shove", 6, "--json")
    assert outcome.code == 1
    assert outcome.json["fell"] is True
    assert "fell after" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pen_arm"], "cannot walk"),
        (["a1", "--vx", "nan"], "finite"),
        (["a1", "--seconds", "0"], "0.1 to 3600 s"),
        (["a1", "--seconds", "nan"], "0.1 to 3600 s"),
        (["a1", "--shove", "inf"], "at most 10"),
        (["a1", "--gif", "walk.mp4"], ".gif"),
    ],
)
def test_bad_input_is_named(arguments, message):
    outcome = legkin("walk", *arguments)
    assert outcome.code == 2
    assert message in outcome.err
