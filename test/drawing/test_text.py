import numpy as np
import pytest

from legkin_ros import LegkinError
from legkin_ros.drawing.text import FONTS, text_outline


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


def test_other_characters_are_replaced_aloud(caplog):
    drawn, expected = strokes("\ufeffé’\u00a0猫ß¨"), strokes("e' ?ss?")
    np.testing.assert_array_equal(np.concatenate(drawn), np.concatenate(expected))
    assert "'é' as 'e'" in caplog.text and "'猫' as '?'" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((" \n",), "blank"), (("a" * 10_001,), "limit"), (("a", "cursiv"), "did you mean 'cursive'")],
    ids=["blank", "long", "font"],
)
def test_refusals(arguments, message):
    with pytest.raises(LegkinError, match=message):
        text_outline(*arguments)
