import numpy as np
import pytest

from legkin_ros import LegkinError
from legkin_ros.drawing.sources.text import FONTS, text_outline


def strokes(text, *font):
    return text_outline(text, *font).flatten(1e-5)


def test_a_capital_l_is_upright_and_ten_millimetres_high():
    stem, foot = strokes("L")
    assert np.ptp(stem, axis=0) == pytest.approx((0, 0.010))
    assert foot[:, 1] == pytest.approx([stem[:, 1].min()] * 2)
    assert foot[:, 0].min() == pytest.approx(stem[0, 0]) and np.ptp(foot[:, 0]) > 0.005


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_letters_go_right_and_lines_go_down(newline):
    first, second, below = strokes(f"II{newline}I")
    assert second[0, 0] > first[0, 0] == below[0, 0]
    assert below[:, 1].max() < first[:, 1].min()


@pytest.mark.parametrize("font", FONTS)
def test_every_font_has_all_of_ascii(font, caplog):
    assert len(strokes("".join(map(chr, range(32, 127))), font)) >= 94
    assert not caplog.text


@pytest.mark.parametrize("font", ["futural", "cursive", "timesi", "gothicger"])
def test_accented_letters_are_built_in_every_family_of_fonts(font, caplog):
    strokes("ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿČďĚłŁőŒŕŞșťůűźżığệơ¿", font)
    assert not caplog.text
    *letter, accent = strokes("é", font)
    np.testing.assert_array_equal(np.concatenate(letter), np.concatenate(strokes("e", font)))
    assert accent[:, 1].min() > np.concatenate(letter)[:, 1].max()


def test_an_accent_takes_the_place_of_the_dot_on_an_i():
    assert len(strokes("i")) == len(strokes("í")) == 2


def test_a_large_o_has_no_facets_and_a_z_keeps_its_corners():
    (ring,) = strokes("O", "futural", 0.2)
    ways = np.diff(ring @ (1, 1j))
    assert np.degrees(np.abs(np.angle(ways / np.roll(ways, 1)))).max() < 4
    assert np.ptp(ring[:, 1]) == pytest.approx(0.2, rel=0.03)
    assert sum(map(len, strokes("Z", "futural", 0.2))) == 6


def test_a_large_dot_is_round():
    (dot,) = text_outline(".", height=0.21).flatten(1e-5)
    radii = np.linalg.norm(dot - (dot.min(axis=0) + dot.max(axis=0)) / 2, axis=1)
    assert len(radii) > 20 and radii.min() / radii.max() > 0.95


def test_other_characters_are_replaced_aloud(caplog):
    drawn, expected = strokes("\ufeffe\u0301’\u00a0猫ﬁ¨"), strokes("é' ?fi?")
    np.testing.assert_array_equal(np.concatenate(drawn), np.concatenate(expected))
    assert "'ﬁ' as 'fi'" in caplog.text and "'猫' as '?'" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((" \n",), "blank"), (("a" * 10_001,), "limit"), (("a", "cursiv"), "did you mean 'cursive'")],
    ids=["blank", "long", "font"],
)
def test_refusals(arguments, message):
    with pytest.raises(LegkinError, match=message):
        text_outline(*arguments)
