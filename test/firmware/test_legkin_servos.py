"""The Arduino sketch, compiled for this computer against stand-ins for the board."""

import random
import subprocess

import pytest

from legkin_ros.hardware.servos.text import frames as text
from legkin_ros.model.resources import SHARE

BOARD = """
#include <cstdint>
#include <cstdio>
enum { LOW, HIGH, OUTPUT, LED_BUILTIN };
struct Servo {
  bool on = false;
  bool attached() { return on; }
  void attach(int, int, int) { on = true; }
  void writeMicroseconds(int pulse) { std::printf("%d ", on ? pulse : -1); }
};
struct {
  void begin(long) {}
  bool available() { return std::ungetc(std::getchar(), stdin) != EOF; }
  int read() { return std::getchar(); }
} Serial;
void pinMode(int, int) {}
void digitalWrite(int, int level);
"""
MAIN = """
#include "legkin_servos.ino"
void digitalWrite(int, int led) {
  std::printf("%d %d %d\\n", led, parser.hundredths(0), parser.hundredths(1));
}
int main() { for (setup(); Serial.available();) loop(); }
"""
SKETCH = (SHARE / "firmware/legkin_servos/legkin_servos.ino").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sketch"), SKETCH)


def build(folder, sketch):
    """Feeds bytes to the sketch. For each line: two pulses if taken, the LED and two angles."""
    (folder / "legkin_servos.ino").write_text(sketch, encoding="utf-8")
    (folder / "Servo.h").write_text(BOARD)
    (folder / "main.cpp").write_text(MAIN)
    flags = [
        "-std=c++11",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-I.",
        f"-I{SHARE}/firmware/legkin_servos",
    ]
    subprocess.run(["c++", *flags, "main.cpp", "-o", "sketch"], cwd=folder, check=True)

    def feed(data):
        output = subprocess.run([folder / "sketch"], input=data, capture_output=True, check=True)
        return [list(map(int, line.split())) for line in output.stdout.splitlines()]

    return feed


def test_angles_become_pulses_and_the_led_shows_one_out_of_reach(board):
    assert board(b"J 0.00 -90.00\nJ 45.00 105.42\r\n") == [
        [1500, 500, 0, 0, -9000],
        [2000, 2500, 1, 4500, 10542],
    ]


def test_each_servo_has_its_own_pulses_and_travel(tmp_path):
    board = build(tmp_path, SKETCH.replace("{10, 500, 2500, 180}", "{10, 600, 2400, 270}"))
    assert board(b"J 90.00 90.00\nJ -90.00 -135.00\nJ 0.00 136.00\n") == [
        [2500, 2100, 0, 9000, 9000],
        [500, 600, 0, -9000, -13500],
        [1500, 2400, 1, 0, 13600],
    ]


def test_a_bad_line_moves_nothing_and_lights_the_led(board):
    bad = [b"J 1.00", b"J 1.00 2.00 3.00", b"J 1.00 200", b"J 1.00 2.0", b"J 1.00 2.000", b"J"]
    bad += [b"J 1.00 nan", b"J 1.00  2.00", b"J --1.00 2.00", b"J 1.00 123456.00", b"1.00 2.00"]
    *ignored, taken = board(b"\n".join([*bad, b"J 1.0J -0.05 2.00\n"]))
    assert ignored == [[1, 0, 0]] * len(bad) and taken == [1499, 1522, 0, -5, 200]


def test_the_parser_reads_what_the_driver_writes_and_agrees_on_damaged_lines(board):
    chance, stream = random.Random(0), b""
    for _ in range(2000):
        line = bytearray(text.encode([chance.uniform(-400, 400), chance.uniform(-2, 2)]))
        if chance.random() < 0.3:
            line[chance.randrange(len(line))] ^= 1 << chance.randrange(8)
        stream += line
    lines = [angles for angles in text.LineDecoder().feed(stream) if len(angles) == 2]
    assert len(lines) > 1400
    taken = [row[3:] for row in board(stream) if row[3:]]
    assert taken == [[round(100 * a) for a in line] for line in lines]
