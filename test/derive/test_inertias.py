import numpy as np
import pytest

import legkin_ros as lk
from support.models import ARM, INERTIAL, edited, write

SHAPES = """<collision><origin xyz="0.1 0 0" rpy="0 0 1.5707963267948966"/>
  <geometry><box size="0.04 0.2 0.02"/></geometry></collision>
<collision><origin xyz="0.3 0 0"/><geometry><sphere radius="0.03"/></geometry></collision>"""


def test_a_link_becomes_an_even_solid_of_its_own_mass(tmp_path):
    write(tmp_path / "arm.urdf", edited(ARM, (INERTIAL, INERTIAL + SHAPES)))
    robot = lk.load(write(tmp_path / "p.yaml", "version: 1\nurdf: arm.urdf\ninertias: shapes"))
    volumes = np.array([0.2 * 0.04 * 0.02, 4 / 3 * np.pi * 0.03**3])
    box, ball = 0.5 * volumes / volumes.sum()
    x = (0.1 * box + 0.3 * ball) / 0.5
    own = box / 12 * np.array([0.04**2 + 0.02**2, 0.2**2 + 0.02**2, 0.2**2 + 0.04**2])
    apart = (box * (0.1 - x) ** 2 + ball * (0.3 - x) ** 2) * np.array([0, 1, 1])
    upper, lower = (robot.links[name].inertial for name in ("upper", "lower"))
    assert (upper.mass, *upper.center) == pytest.approx((0.5, x, 0, 0))
    assert upper.inertia == pytest.approx(np.diag(own + 0.4 * ball * 0.03**2 + apart), abs=1e-12)
    assert lower.inertia == pytest.approx(0.4 * 0.5 * 0.03908**2 * np.eye(3), rel=1e-3)
    assert robot.links["tool"].inertial is None
