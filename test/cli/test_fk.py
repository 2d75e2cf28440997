import numpy as np
import pytest
from matplotlib.image import imread

from support.cli import legkin


def test_the_a1s_toe(tmp_path):
    done = legkin(
        "fk", "a1", "--tip", "FR_toe", "--q", "0,0.8,-1.5", "--json", "--plot", tmp_path / "a.png"
    )
    assert (done.code, done.err) == (0, "")
    assert done.json["position"] == pytest.approx([0.1684, -0.1320, -0.2923], abs=6e-5)
    assert done.json["rpy"] == pytest.approx([0, -0.7, 0])
    assert done.json["near_singular"] is False
    assert imread(tmp_path / "a.png").std() > 0.02


def test_degrees_leave_a_slide_in_metres():
    done = legkin("fk", "plotter", "--q", "-90, 90, 0.004", "--degrees", "--json")
    assert done.json["position"] == pytest.approx([0.25, -0.30, 0.004])
    assert done.json["joints"] == pytest.approx(
        {"shoulder": -np.pi / 2, "elbow": np.pi / 2, "lift": 0.004}
    )


def test_text_with_a_warning_for_a_limit():
    done = legkin("fk", "pen_arm", "--q", "180,0", "--degrees")
    assert done.code == 0
    assert "-0.550000    0.000000    0.000000 m" in done.out
    assert "near a singularity" in done.out
    assert "shoulder is 180, past its limits of -170 to 170 deg" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pen_arm --q 1", "the joints are: shoulder, elbow"),
        ("pen_arm --q 1,nan", "finite"),
        ("a1", "name one"),
        ("pen_arm --plot arm.docx", "use .png"),
    ],
)
def test_bad_input(arguments, message):
    done = legkin("fk", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err
