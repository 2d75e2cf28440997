import pytest

from legkin_ros.derive.load import inspect
from support.models import joint, write


def five_bar(folder, frames=("p", "q"), gap=0.0, extra="", passive=""):
    parts = ['<link name="base"/>']
    for side, y, frame in zip("ab", (0.05, -0.05), frames, strict=True):
        parts += [f'<link name="{name}"/>' for name in (f"{side}1", f"{side}2", frame)]
        parts += [
            joint(f"motor_{side}", "continuous", "base", f"{side}1", f'<origin xyz="0 {y} 0"/>'),
            joint(side, "continuous", f"{side}1", f"{side}2", f'<origin xyz=".1 0 0"/>{passive}'),
            joint(f"end_{side}", "fixed", f"{side}2", frame, f'<origin xyz=".1 {gap * y - y} 0"/>'),
        ]
    return inspect(write(folder / "r.urdf", f"<robot name='r'>{''.join(parts)}{extra}</robot>"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"gap": 1, "frames": ("closing_p_1", "closing_p_2")},
        {"gap": 1, "extra": "<gazebo><joint><parent>a2</parent><child>b2</child></joint></gazebo>"},
        {"gap": 1, "extra": "<loop_joint><link1 link='a2'/><link2 link='b2'/></loop_joint>"},
    ],
    ids=["frames that meet", "onshape", "gazebo", "drake"],
)
def test_a_loop_that_was_cut_open_is_named(tmp_path, options):
    (problem,) = five_bar(tmp_path, **options).problems
    assert (problem.code, problem.fatal) == ("closed-loop", False)
    assert problem.message.endswith("motor_a, a, motor_b, b")


def test_two_limbs_and_a_coupled_linkage_are_no_open_loop(tmp_path):
    assert five_bar(tmp_path, gap=1).problems == ()
    assert five_bar(tmp_path, passive='<mimic joint="motor_a"/>').problems == ()
