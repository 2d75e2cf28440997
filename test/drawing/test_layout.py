import numpy as np
import pytest

from legkin_ros import LegkinError
from legkin_ros.drawing.artwork import Artwork, Layer
from legkin_ros.drawing.layout import Layout, lay_out
from legkin_ros.drawing.outline import Outline
from legkin_ros.drawing.request import Request
from legkin_ros.model.profile.paper import Paper
from support.drawing import distances

PAPER = Paper(center=(0.3, 0.1), size=(0.2, 0.1))


def line(*points):
    return Artwork([Layer(Outline.polyline(np.array(points, dtype=float)))])


def placed(artwork, paper, **layout):
    return [stroke for _, own in lay_out(artwork, paper, Layout(**layout)) for stroke in own]


@pytest.mark.parametrize(
    ("end", "max_scale", "expected"),
    [
        ((5, 5), np.inf, [(0.25, 0.05), (0.35, 0.15)]),
        ((8e-6, 1e-6), np.inf, [(0.2, 0.0875), (0.4, 0.1125)]),
        ((0, 3), np.inf, [(0.3, 0.05), (0.3, 0.15)]),
        ((0.02, 0.02), 1.0, [(0.29, 0.09), (0.31, 0.11)]),
        ((0.02, 0.02), None, [(0.29, 0.09), (0.31, 0.11)]),
    ],
)
def test_fitting_keeps_the_aspect(end, max_scale, expected, caplog):
    (stroke,) = placed(line((0, 0), end), PAPER, max_scale=max_scale)
    np.testing.assert_allclose(stroke, expected, atol=1e-12)
    assert not caplog.text


def test_true_size_past_the_paper_warns(caplog):
    placed(line((0, 0), (0.05, 0.12)), PAPER, max_scale=None)
    assert "50 × 120 mm, runs off the paper" in caplog.text


@pytest.mark.parametrize("radius", [0.01, 10_000])
def test_the_tolerance_holds_on_the_paper_whatever_the_file_size(radius):
    (stroke,) = placed(Request(svg=f'<svg><circle r="{radius}"/></svg>').artwork(), PAPER)
    middles = (stroke[1:] + stroke[:-1]) / 2
    assert np.abs(np.linalg.norm(middles - PAPER.center, axis=1) - 0.05).max() < 2e-5
    assert len(stroke) < 250


def test_thinning_drops_rounding_but_keeps_a_reversal():
    x = np.concatenate([np.linspace(-0.05, 0.05, 2000), np.linspace(0.05, 0.0, 1000)])
    points = np.column_stack([x, 0.1 * x]).round(5)
    (stroke,) = placed(line(*points), PAPER, max_scale=None)
    assert len(stroke) < 30
    assert distances(points + PAPER.center, [stroke]).max() <= 1e-5


def test_a_lone_point_cannot_be_fitted():
    with pytest.raises(LegkinError, match="single point"):
        placed(line((1, 1), (1, 1)), PAPER)
