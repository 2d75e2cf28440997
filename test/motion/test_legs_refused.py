"""Why a robot cannot walk."""

import pytest

import legkin_ros as lk
from legkin_ros.motion.legs import Legs
from support.legged import wheeled_dog


def test_wheels_are_named_as_the_cause_and_the_advice_works(tmp_path):
    robot = wheeled_dog(tmp_path)
    with pytest.raises(lk.LegkinError, match=r"limbs have 4 joints.*tips: \[\{link: leg\S+_2, off"):
        Legs(robot)
    tips = [{"link": tip.replace("_foot", "_2"), "offset": [0, 0, -0.09]} for tip in robot.tips]
    profile = tmp_path / "held.yaml"
    profile.write_text(f"version: 1\nurdf: wheeled_dog.urdf\ntips: {tips}\n")
    assert Legs(lk.load(profile)).joints_each == 3


@pytest.mark.parametrize(
    ("name", "base", "cause"), [("a1", "fixed", "its base is fixed"), ("so101", None, "no legs")]
)
def test_other_causes(name, base, cause):
    with pytest.raises(lk.LegkinError, match=cause):
        Legs(lk.load(name, base=base))
