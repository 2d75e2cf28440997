"""Clips, fills, layers, and what a viewer makes of odd units and broken shapes."""

import numpy as np
import pytest

from legkin_ros import LegkinError
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sources.document import read_document
from support.drawing import bundled, distances, length, svg

CORNER = '<path d="M10 10H60V40" fill="none" stroke="black"/>'
RAILS = '<path clip-path="url(#c)" d="M0 40H100M0 60H100" stroke="black"/>'


def lines(document):
    return [stroke * (1e3, -1e3) for stroke in read_document(document).outline.flatten(1e-6)]


def planned(body, **options):
    return plan_drawing(bundled("plotter"), Request(svg=svg(body), **options))


@pytest.mark.parametrize(
    ("body", "count", "size"),
    [
        ('<rect x="5" y="5" width="2rem" height="40Q"/>', 1, (32, 96 / 2.54)),
        ('<g font-size="10"><rect font-size="150%" width="2em" height="2ex"/></g>', 1, (30, 15)),
        ('<rect style="font: 700 6pt/2 serif" width="1em" height="1rem"/>', 1, (8, 16)),
        (f'<rect width="100" height="100" fill="white" stroke="none"/>{CORNER}', 1, (50, 30)),
        ('<rect width="9" height="9"/><circle cx="4" cy="4" r="2" fill="#fff"/>', 2, (9, 9)),
        (f'{CORNER}<path d="M20 20L30 NaN"/><circle r="NaN"/>', 1, (50, 30)),
        (f'{CORNER}<path d="M20 20L70 20L30"/>', 2, (60, 30)),
        (
            f'<clipPath id="c"><rect x="30" y="30" width="40" height="40"/></clipPath>{RAILS}',
            2,
            (40, 20),
        ),
        (
            f'<clipPath id="c" transform="translate(50 50)"><circle r="26"/></clipPath>{RAILS}',
            2,
            (48, 20),
        ),
        (
            '<clipPath id="c" clipPathUnits="objectBoundingBox"><rect width=".5" height="1"/>'
            f"</clipPath>{RAILS}",
            2,
            (50, 20),
        ),
        (
            '<clipPath id="c" clip-rule="evenodd"><path fill="none" '
            f'd="M10 0H90V99H10zM30 9H70V90H30z"/></clipPath>{RAILS}',
            4,
            (80, 20),
        ),
        (
            '<clipPath id="c"><rect width="10" height="10"/></clipPath>'
            '<path clip-path="url(#c)" transform="scale(3)" d="M0 0L20 20"/>',
            1,
            (30, 30),
        ),
    ],
)
def test_a_document_has_the_strokes_that_a_viewer_shows(body, count, size):
    found = lines(svg(body))
    assert len(found) == count
    np.testing.assert_allclose(np.ptp(np.concatenate(found), axis=0), size, atol=5e-3)


def test_a_broken_shape_among_sound_ones_is_named(caplog):
    lines(svg(f'{CORNER}\n<path id="bad" d="M20 20L30 NaN"/>'))
    assert "<path id='bad'> on line 2" in caplog.text


def test_a_use_within_an_entity(caplog):
    pair = "<path id='p' d='M10 10H60'/><use xlink:href='#p' y='30'/>"
    found = lines(f'<!DOCTYPE svg [<!ENTITY pair "{pair}">]>' + svg("&pair;"))
    np.testing.assert_allclose(found, [[(10, 10), (60, 10)], [(10, 40), (60, 40)]], atol=1e-4)
    assert not caplog.text


def test_an_embedded_picture_of_eleven_megabytes():
    assert len(lines(svg(f'<image href="data:image/png;base64,{"A" * 11_000_000}"/>{CORNER}'))) == 1


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"\xff\xd8\xff\xe0", "a JPEG"),
        (b"%PDF-1.7", "a PDF"),
        (b"  0\r\nSECTION", "a DXF"),
        (b"hi", "not SVG"),
        (b"\r\n", "empty"),
    ],
)
def test_other_files_are_told_what_they_are(data, kind, tmp_path):
    (tmp_path / "a.svg").write_bytes(data)
    with pytest.raises(LegkinError, match=f"a.svg is {kind}"):
        read_document(tmp_path / "a.svg")


LAYERS = """<g inkscape:groupmode="layer" inkscape:label="Sky" stroke="blue">
<path d="M0 0H20"/><path stroke="red" d="M0 10H20"/><path d="M0 20H20"/></g>
<g inkscape:groupmode="layer" inkscape:label="Roof"><path stroke="#F00" d="M60 80H80"/></g>"""


def test_layers_keep_their_order_and_the_pen_changes_with_the_colour():
    plan = planned(LAYERS, pause=True)
    titles = [layer.title for layer in plan.layers]
    assert titles == ["Sky (#0000ff)"] * 2 + ["Sky (#ff0000)", "Roof (#ff0000)"]
    (start, first), (time, layer) = plan.pen_changes
    assert start < plan.begin and first.pen == "#0000ff"
    assert layer.title == "Sky (#ff0000)" and plan.place(time) == (2, 0.0)
    assert plan.joints(np.array([time]))[0, 2] == 0.005


@pytest.mark.parametrize(("name", "taken"), [("roof", [3]), ("#FF0000", [2, 3]), ("1", [0, 1])])
def test_a_picked_layer_lies_where_it_does_among_them_all(name, taken):
    whole, part = planned(LAYERS).strokes, planned(LAYERS, layer=name).strokes
    assert len(part) == len(taken)
    assert distances(np.concatenate(part), [whole[i] for i in taken]).max() < 1e-9


def test_a_layer_of_notes_is_drawn_only_if_it_is_picked(caplog):
    document = LAYERS.replace("Roof", "% pen up")
    assert len(planned(document).strokes) == 3 and "left out the layer '% pen up'" in caplog.text
    assert len(planned(document, layer="% pen up").strokes) == 1


def test_an_unknown_layer_is_refused():
    with pytest.raises(LegkinError, match="did you mean 'Roof'"):
        planned(LAYERS, layer="Rof")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"true_size": True}, [(-40, 40), (-20, 40)]),
        ({}, [(-80, 80), (-40, 80)]),
        ({"margin": 0.05}, [(-40, 40), (-20, 40)]),
        ({"rotation": np.pi / 2}, [(-80, -80), (-80, -40)]),
    ],
)
def test_placement_by_the_page(options, expected):
    (stroke,) = planned('<path d="M10 10H30M200 0h9"/>', page=True, **options).strokes
    np.testing.assert_allclose((stroke - (0.32, 0.10)) * 1e3, expected, atol=1e-4)


RING = "M0 0H40V40H0zM10 10H30V30H10z"  # both run the same way round


@pytest.mark.parametrize(
    ("body", "outlines", "area"),
    [
        (f'<path d="{RING}"/>', 240, 1600),
        (f'<path fill-rule="evenodd" d="{RING}"/>', 240, 1200),
        ('<path d="M0 0H40V40H0zM10 10V30H30V10z"/>', 240, 1200),
        (
            '<rect width="40" height="40"/><rect x="9" y="9" width="20" height="20" fill="#fff"/>',
            240,
            1200,
        ),
        (
            '<rect width="40" height="40"/><rect x="20" width="40" height="40" fill="red"/>',
            320,
            2400,
        ),
        ('<path d="M0 0L40 40V0L0 40z"/>', 80 + 80 * 2**0.5, 800),
        ('<svg x="9" y="9" width="30" height="30"><circle r="99"/></svg>', 0, 900),
    ],
)
def test_hatching_covers_what_is_filled_once(body, outlines, area):
    plan = planned(body, true_size=True, hatch=0.001, hatch_angle=0.5)
    assert length(plan.strokes) * 1e3 - outlines == pytest.approx(area, rel=0.01)
    way = np.diff(next(stroke for stroke in plan.strokes if len(stroke) == 2), axis=0)[0]
    assert way[1] / way[0] == pytest.approx(np.tan(0.5))


@pytest.mark.parametrize(
    "options", [{"hatch": 1}, {"margin": 10}, {"rotation": 90}, {"margin": float("nan")}]
)
def test_millimetres_and_degrees_are_refused(options):
    with pytest.raises(LegkinError, match=r"is in (metres|radians)"):
        planned(CORNER, **options)
