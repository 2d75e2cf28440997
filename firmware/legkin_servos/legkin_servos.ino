// Hobby servos for legkin's `text` protocol. An angle of 0 is the middle of a servo's travel.
// The servos are slack until the first line, and then hold the last one for as long as they have
// power. The LED lights while an angle is beyond a servo's travel, or a line is ignored, as one
// with the wrong number of angles is.
//
// The bundled pen_arm has no zeros, so its elbow asks for up to 129 degrees. With servos that turn
// 180, mount that horn so that mid-travel is a right angle, and run `legkin calibrate joints`.
#include <Servo.h>

#include "line_parser.h"

struct Channel {
  uint8_t pin;
  // From the servo's data sheet: the pulses at either end of its travel, and the angle between.
  int32_t shortest_us;
  int32_t longest_us;
  int32_t travel_degrees;
};

// One row for each joint, in the order of the IDs in the profile. Add pin 11 for the plotter's lift.
// A curve from `legkin calibrate curve` holds only for the row that it was measured with.
const Channel CHANNELS[] = {
    {9, 500, 2500, 180},
    {10, 500, 2500, 180},
};

const uint8_t COUNT = sizeof(CHANNELS) / sizeof(CHANNELS[0]);

Servo servos[COUNT];
LineParser<COUNT> parser;

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  Serial.begin(115200);
}

void loop() {
  if (!Serial.available()) return;
  const char c = Serial.read();
  if (!parser.feed(c)) {
    if (c == '\n') digitalWrite(LED_BUILTIN, HIGH);
    return;
  }
  bool beyond = false;
  for (uint8_t i = 0; i < COUNT; ++i) {
    const Channel &row = CHANNELS[i];
    const int32_t reach = row.travel_degrees * 50;  // to each side, in hundredths of a degree
    const int32_t asked = parser.hundredths(i);
    const int32_t angle = asked < -reach ? -reach : asked > reach ? reach : asked;
    beyond = beyond || angle != asked;
    if (!servos[i].attached()) servos[i].attach(row.pin, row.shortest_us, row.longest_us);
    const int32_t range_us = row.longest_us - row.shortest_us;
    const int32_t above = ((angle + reach) * range_us + reach) / (2 * reach);
    servos[i].writeMicroseconds(row.shortest_us + above);
  }
  digitalWrite(LED_BUILTIN, beyond ? HIGH : LOW);
}
