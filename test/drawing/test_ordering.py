from itertools import pairwise

import numpy as np
import pytest

from legkin_ros.drawing.ordering import join, order, travel


def shuffled(strokes, rng):
    return [strokes[i][:: rng.choice([1, -1])] for i in rng.permutation(len(strokes))]


def test_shuffled_and_reversed_pieces_become_one_stroke():
    rng = np.random.default_rng(0)
    line = np.cumsum(rng.uniform(0.001, 0.002, (200, 2)), axis=0)
    (joined,) = join(shuffled([np.array(pair) for pair in pairwise(line)], rng))
    np.testing.assert_array_equal(joined if joined[0, 0] < joined[-1, 0] else joined[::-1], line)


def test_a_visible_gap_is_kept():
    assert len(join([np.array([(0, 0), (0.01, 0)]), np.array([(0.0101, 0), (0.02, 0)])])) == 2


def test_rays_from_one_point_join_in_pairs():
    rays = [np.array([(0, 0), (np.cos(a), np.sin(a))]) for a in np.arange(2000) * 0.003]
    assert [len(stroke) for stroke in join(rays)] == [3] * 1000


def test_hatching_is_drawn_to_and_fro():
    lines = [np.array([(0.0, y), (0.1, y)]) for y in np.arange(50) * 0.001]
    assert travel(order(lines)) == pytest.approx(0.049)


def test_order_always_takes_the_nearest_end_and_loses_nothing():
    rng = np.random.default_rng(1)
    strokes = list(rng.uniform(0, 0.2, (600, 1, 2)) + rng.uniform(0, 0.002, (600, 2, 2)))
    ordered = np.array(order(strokes))
    assert sorted(ordered.sum(axis=1).tolist()) == sorted(np.sum(strokes, axis=1).tolist())
    for i in range(len(ordered) - 1):
        gaps = np.linalg.norm(ordered[i + 1 :] - ordered[i, 1], axis=2)
        assert gaps[0, 0] < gaps.min() + 2e-6
    assert travel(list(ordered)) < travel(strokes) / 10


def test_a_better_given_order_is_kept():
    dots = [np.array([(x, 0.0), (x, 0.0)]) for x in (0.0, -1.5, 1.0, 3.0, 9.0)]
    assert travel(order(dots)) == 12.0
