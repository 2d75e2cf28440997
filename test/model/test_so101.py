import numpy as np
import pytest

import legkin_ros as lk
from support.drawing import bundled


@pytest.mark.parametrize(
    ("q", "xyz"),
    [
        ([0, 0, 0, 0, 0], [0.391361, -0.000009, 0.226470]),
        ([0.5, -0.7, 0.9, 0.4, -1.2], [0.255060, -0.109864, 0.106891]),
        ([-1.5, 1.2, -1.1, -1.3, 2.5], [0.067352, 0.330911, 0.273665]),
    ],
)
def test_its_gripper_frame_is_where_the_makers_is(q, xyz):
    """The positions were computed apart from this code, from the maker's so101_new_calib.urdf."""
    pose = bundled("so101").link_poses(np.append(q, 0.0))["gripper_frame_link"]
    assert np.linalg.norm(pose[:3, 3] - xyz) < 1e-5


def test_its_tip_aimed_at_the_middle_of_a_30_mm_cube_picks_it_up(tmp_path):
    scene = tmp_path / "desk.yaml"
    scene.write_text(
        "version: 1\nfloor: {height: 0}\n"
        "objects: [{name: cube, box: [0.03, 0.03, 0.03], xyz: [0.2, 0, 0.015], mass: 0.02}]"
    )
    with lk.connect(bundled("so101"), scene=scene) as arm:
        arm.release()
        arm.move_to([0.2, 0, 0.06], direction="down")
        arm.move_line([0.2, 0, 0.015], direction="down")
        assert arm.true_pose("cube")[:3, 3] == pytest.approx([0.2, 0, 0.015], abs=5e-4)
        assert arm.grip().holding
        arm.move_line([0.2, 0, 0.06], direction="down")
        assert arm.true_pose("cube")[2, 3] == pytest.approx(0.06, abs=0.004)
