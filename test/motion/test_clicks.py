import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.motion.clicks import ClickSurface
from support.arms import random_arm
from support.moves import load


@pytest.mark.parametrize("seed", range(3))
def test_a_click_beside_a_planar_arm_lands_in_its_plane(seed):
    chain = lk.Chain(random_arm("sp", np.random.default_rng(seed)))
    point, axis = chain.fk([0.4, 1.0])[:3, 3], chain.jacobian([0, 0])[3:, 0]
    surface = ClickSurface(chain)
    assert surface.project(point + 0.3 * axis) == pytest.approx(point)
    assert (point - surface.pose[:3, 3]) @ surface.pose[:3, 2] == pytest.approx(0, abs=1e-12)


def test_a_pen_lift_takes_up_what_height_it_can():
    chain = lk.Chain(load("plotter"))
    low, high = (chain.fk([0, 1, lift])[2, 3] for lift in (chain.lower[2], chain.upper[2]))
    heights = [ClickSurface(chain).project(np.array([0.3, 0.1, z]))[2] for z in (-1, 0.003, 1)]
    assert heights == pytest.approx([low, 0.003, high])


def test_a_foot_goes_to_the_click_itself_and_its_surface_is_level():
    surface = ClickSurface(lk.Chain(load("a1"), "FR_toe"))
    assert surface.project(np.array([0.2, -0.1, -0.2])) == pytest.approx([0.2, -0.1, -0.2])
    assert surface.pose[2, 2:] == pytest.approx([1, -0.28], abs=1e-3)


def test_the_surface_is_drawn_where_the_tip_can_go():
    # Links of 0.3 and 0.25 m, with joints of ±170°, reach from 0.069 to 0.55 m.
    surface = ClickSurface(lk.Chain(load("pen_arm")))
    tiles = np.concatenate(list(surface.reachable(surface.pose)))
    radii = np.linalg.norm(tiles, axis=2)
    assert radii.min() > 0.069 and radii.max() < 0.5501
    area = np.ptp(tiles, axis=1).prod(axis=1).sum()
    assert 0.85 < area / (np.pi * (0.55**2 - 0.069**2)) < 1
