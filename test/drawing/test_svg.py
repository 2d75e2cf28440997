import logging
import math
import re

import numpy as np
import pytest

from legkin_ros import LegkinError
from legkin_ros.drawing.sources.svg import svg_artwork
from legkin_ros.model.files import parse_xml

MILLIMETRES = 'width="100mm" height="100mm" viewBox="0 0 100 100"'
LINE = '<path d="M0 0L10 0"/>'


def strokes(body, size=MILLIMETRES):
    """In millimetres, with y down again, as the document has it."""
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    outline = svg_artwork(parse_xml(f"<svg {spaces} {size}>{body}</svg>", "a.svg"), "a.svg").outline
    return [stroke * (1e3, -1e3) for stroke in outline.flatten(1e-5)]


@pytest.mark.parametrize(
    ("body", "points"),
    [
        ('<line x1="1" y1="2" x2="3" y2="4"/>', [(1, 2), (3, 4)]),
        ('<rect x="1" y="2" width="3" height="4"/>', [(1, 2), (4, 2), (4, 6), (1, 6), (1, 2)]),
        ('<polyline points=" 0,0 5-5\n1e1 .5 "/>', [(0, 0), (5, -5), (10, 0.5)]),
        ('<polygon points="0 0 4 0 0 3"/>', [(0, 0), (4, 0), (0, 3), (0, 0)]),
        ('<path d="m1. 1.h2v3z"/>', [(1, 1), (3, 1), (3, 4), (1, 1)]),
        ('<path d="M0 0A0 5 0 0 1 8 0"/>', [(0, 0), (8, 0)]),
        ('<line x2="50%" y2="1in"/>', [(0, 0), (50, 96)]),
        (
            f'<g transform="translate(10,20)"><g transform="rotate(90) scale(2)">{LINE}</g></g>',
            [(10, 20), (10, 40)],
        ),
        ('<path transform="matrix(1 2 3 4 5 6)" d="M0 0L1 1"/>', [(5, 6), (9, 12)]),
        ('<path style="transform: rotate(0.25turn)" d="M0 0L1 0"/>', [(0, 0), (0, 1)]),
        (
            f'<defs><g id="a">{LINE}</g></defs><use xlink:href="#a" x="1" transform="scale(2)"/>',
            [(2, 0), (22, 0)],
        ),
        (
            f'<use href="#s" y="5" width="40" height="40"/>'
            f'<symbol id="s" viewBox="0 0 10 10">{LINE}</symbol>',
            [(0, 5), (40, 5)],
        ),
        (
            '<svg x="7" y="8"><rect width="1" height="1"/></svg>',
            [(7, 8), (8, 8), (8, 9), (7, 9), (7, 8)],
        ),
        (f'<svg width="40" height="20" viewBox="0 0 10 10">{LINE}</svg>', [(10, 0), (30, 0)]),
        (
            f'<switch><title/><g requiredExtensions="x"/>{LINE}<circle r="1"/></switch>',
            [(0, 0), (10, 0)],
        ),
        (
            '<path d="M0 0h10" transform="rotate(90)" transform-origin="10 0"/>',
            [(10, -10), (10, 0)],
        ),
        (
            '<path d="M0 0h10" style="transform: scale(0.5); transform-origin: bottom"/>',
            [(25, 50), (30, 50)],
        ),
        ("""<path style="d: path('M1 2H3')"/>""", [(1, 2), (3, 2)]),
        (
            '<rect x="9" style="x: 1px; width: 2px; height: 3%"/>',
            [(1, 0), (3, 0), (3, 3), (1, 3), (1, 0)],
        ),
        (f'<defs><g id="é">{LINE}</g></defs><use href="#%C3%A9"/>', [(0, 0), (10, 0)]),
    ],
)
def test_points(body, points):
    (stroke,) = strokes(body)
    np.testing.assert_allclose(stroke, points, atol=1e-3)


def with_middles(stroke):
    return np.concatenate([stroke, (stroke[1:] + stroke[:-1]) / 2])


@pytest.mark.parametrize(
    "body",
    [
        '<circle cx="50" cy="50" r="40"/>',
        '<ellipse cx="25" cy="50" rx="20" ry="40" transform="scale(2 1)"/>',
        '<rect x="10" y="10" width="80" height="80" rx="99"/>',
        '<path d="M10 50a40 40 0 1 0 80 0A1 1 0 0010 50"/>',
        '<g transform="translate(50 50) skewX(-30)"><circle r="40" transform="skewX(30)"/></g>',
    ],
)
def test_circles_are_flattened_to_the_tolerance(body):
    (stroke,) = strokes(body)
    assert np.abs(np.linalg.norm(with_middles(stroke) - 50, axis=1) - 40).max() < 0.0101
    assert np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() == pytest.approx(
        80 * math.pi, 1e-3
    )
    assert len(stroke) < 300


@pytest.mark.parametrize("curve", ["Q25 50 50 0", "C16.666667 33.333333 33.333333 33.333333 50 0"])
def test_a_parabola(curve):
    x, y = with_middles(*strokes(f'<path d="M0 0{curve}"/>')).T
    assert np.abs(y - x * (50 - x) / 25).max() < 0.0101


@pytest.mark.parametrize(
    ("data", "lowest"),
    [
        ("Q5 -10 10 0T20 0", 5),
        ("C0 -9 10 -9 10 0S20 0 20 0", 4),
        ("Q5 -10 10 0S20 0 20 0", 0),
        ("C0 -9 10 -9 10 0T20 0", 0),
    ],
)
def test_a_smooth_curve_mirrors_only_one_of_its_own_kind(data, lowest):
    (stroke,) = strokes(f'<path d="M0 0{data}"/>')
    assert stroke[:, 1].max() == pytest.approx(lowest, abs=0.011)


@pytest.mark.parametrize(
    ("size", "millimetres"),
    [
        ('width="40mm" style="width: 100vw" viewBox="0 0 20 10"', 20),
        ('width="20cm" height="10cm" viewBox="0 0 20 10"', 100),
        ('width="1in" height="72pt" viewBox="5,5,10,10"', 25.4),
        ('width="40mm" viewBox="0 0 20 10"', 20),
        ('width="100%" height="30mm" viewBox="0 0 20 10"', 30),
        ('width="100%" height="100%" viewBox="0 0 20 10"', 254 / 96),
        ('viewBox="0 0 20 10"', 254 / 96),
        ('width="100%"', 254 / 96),
        ("", 254 / 96),
    ],
)
def test_units(size, millimetres):
    (stroke,) = strokes(LINE, size)
    np.testing.assert_allclose(stroke[1] - stroke[0], (millimetres, 0), atol=1e-3)


@pytest.mark.parametrize(
    "hidden",
    [
        '<g style="fill:red; display : none">{}</g>',
        '<g visibility="hidden">{}</g>',
        '<g opacity="0.0">{}</g>',
        '<g class="b a">{}</g><style>/* x */ .c, g.a {{ display: none }}</style>',
        '<style>#i{{display:none}} g{{display:inline}}</style><g id="i">{}</g>',
        "<defs>{}</defs>",
        "<symbol>{}</symbol>",
        "<marker>{}</marker>",
        "<mask>{}</mask>",
        "<clipPath>{}</clipPath>",
        "<pattern>{}</pattern>",
        '<g fill="none">{}</g>',
        '<g style="fill:#fff;fill-opacity:0;stroke:#000;stroke-opacity:.0">{}</g>',
        '<g fill="rgba(9, 9, 9, 0)" stroke="#12345600">{}</g>',
        '<g transform="scale(0)">{}</g>',
        '<g fill="none" stroke="red" stroke-width="0px">{}</g>',
        '<g fill="white">{}</g>',
        '<g style="color: #FFF; fill: currentColor; stroke: rgb(255, 255, 255)">{}</g>',
        '<clipPath id="c"/><g clip-path="url(#c)">{}</g>',
        '<rect width="9" height="0"/>',
        '<style>g {{ display: none !important }}</style><g style="display: inline">{}</g>',
    ],
)
def test_what_a_viewer_would_not_show_is_left_out(hidden):
    (stroke,) = strokes(hidden.format('<circle r="5"/>') + LINE)
    assert len(stroke) == 2


@pytest.mark.parametrize(
    "shown",
    [
        '<g visibility="hidden"><path visibility="visible" d="M0 0h1"/></g>',
        f"<style>@media print {{ path {{ display: none }} }}</style>{LINE}",
        f'<g fill="none">{LINE}</g>',
        f'<g opacity="0.05">{LINE}</g>',
    ],
)
def test_what_only_looks_hidden_is_drawn(shown):
    assert len(strokes(shown)) == 1


@pytest.mark.parametrize("colour", ["#000", "#000000", "rgb(0,0,0)", "rgba(0, 0, 0, 0.5)"])
def test_black_is_not_clear(colour):
    assert len(strokes(f'<g fill="none" stroke="{colour}">{LINE}</g>{LINE}')) == 2


def test_what_cannot_be_drawn_is_named(caplog):
    with caplog.at_level(logging.WARNING):
        strokes(
            '<text>Hello <tspan>there</tspan></text><image id="photo"/><use href="b.svg#x"/>'
            '<path id="cut" clip-path="url(#c)" d="M0 0h1"/><text display="none">unseen</text>'
            '<rect id="framed" width="9" height="9" fill="url(#p)"/><pattern id="p"/>'
        )
    for name in ("<text> 'Hello there'", "<image id='photo'>", "<use>", "1 without its clip"):
        assert name in caplog.text
    assert "<rect id='framed'> on line 1 without the pattern or picture" in caplog.text
    assert "unseen" not in caplog.text


def test_what_lies_off_the_page_is_drawn_with_a_warning_but_an_inner_page_clips(caplog):
    strokes('<path d="M0 0H100V100"/>')
    assert not caplog.text
    assert len(strokes(LINE + '<circle cx="900" r="3"/>')) == 2
    assert "outside its page" in caplog.text
    (stroke,) = strokes(f'<svg width="5" height="5">{LINE}</svg>')
    np.testing.assert_allclose(stroke, [(0, 0), (5, 0)], atol=1e-4)


@pytest.mark.parametrize("data", ["M1,2 3-4L.5.6e1 7. +8Z\nM9 9M2 2z M 0 0 L 1 1 ", "M1 1M2 2L3 3"])
def test_plain_polylines_are_read_as_the_library_reads_them(data):
    quick, library = (strokes(f'<path d="{d}"/>') for d in (data, data + "m0 0"))
    assert list(map(len, quick)) == list(map(len, library))
    np.testing.assert_allclose(np.concatenate(quick), np.concatenate(library), atol=1e-9)


def test_a_path_goes_on_from_where_it_closed():
    first, second = strokes('<path d="M1 1h2v2zZ l0 4"/>')
    np.testing.assert_allclose([first[-1], *second], [(1, 1), (1, 1), (1, 5)], atol=1e-3)


def doubling(leaf, levels):
    uses = (f'<g id="g{i + 1}"><use href="#g{i}"/><use href="#g{i}"/></g>' for i in range(levels))
    return f'<defs><g id="g0">{leaf}</g>{"".join(uses)}</defs><use href="#g{levels}"/>'


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<path id="p" d="M0 0L1 1L2"/>', "line 1: <path id='p'>: the coordinates are broken"),
        ('<path d="M0 0L1 1 NaN 2"/>', "NaN"),
        ('<path d="M0 0C1 1 2 2"/>', "cut short"),
        ('<path d="M0 0H"/>', "cut short"),
        ('<path d="L1 1"/>', "broken"),
        ('<polyline points="0 0 1 1 2"/>', "cut short"),
        ('<circle r="1,5"/>', "r='1,5' is not a length"),
        ('<circle r="-1"/>', "negative"),
        ('<path d="M0 0L1e999 1"/>', "infinite"),
        (f'<g transform="translate(1,5 2,5)">{LINE}</g>', "transform="),
        (f'<g transform="rotate(45">{LINE}</g>', "transform="),
        (f'<svg viewBox="0 0 10">{LINE}</svg>', "viewBox="),
        ("<text>only words</text>", "no visible path"),
        ('<g id="a"><use href="#b"/></g><g id="b"><use href="#a"/></g>', "uses itself"),
        ("<g>" * 200 + LINE + "</g>" * 200, "nested more than 100"),
        (doubling(LINE, 40), "more than 1,000,000 points"),
        (f'<polyline points="{"1 2 " * 1_000_001}"/>', "more than 1,000,000 points"),
        (f'<path d="M0 0{"h1z" * 100_000}"/>' * 6, "more than 1,000,000 points"),
        ("<g/>" * 200_000, "more than 200,000 elements"),
        (doubling("", 40), "no visible path"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(body, message):
    with pytest.raises(LegkinError, match=f"^a.svg: .*{re.escape(message)}"):
        strokes(body)
