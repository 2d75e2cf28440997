// Hobby servos for legkin's `text` protocol. An angle of 0 is the middle of a servo's travel.
// The servos are slack until the first line, and then hold the last one for as long as they have
// power. The LED lights while an angle is beyond a servo's travel, or a line is ignored, as one
// with the wrong number of angles is.
//
// The bundled pen_arm has no zeros, so its elbow asks for up to 129 degrees. With servos that turn
// 180, mount that horn so that mid-travel is a right angle, and run `legkin calibrate joints`.
#include <Servo.h>

#include "line_parser.h"

// One pin for each joint, in the order of the IDs in the profile. Add 11 for the plotter's lift.
const uint8_t PINS[] = {9, 10};

// From the servos' data sheet: the pulses at either end of their travel, and the angle between.
const int32_t SHORTEST_US = 500;
const int32_t LONGEST_US = 2500;
const int32_t TRAVEL_DEGREES = 180;

const uint8_t COUNT = sizeof(PINS) / sizeof(PINS[0]);
const int32_t REACH = TRAVEL_DEGREES * 50;  // to each side, in hundredths of a degree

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
    const int32_t asked = parser.hundredths(i);
    const int32_t angle = asked < -REACH ? -REACH : asked > REACH ? REACH : asked;
    beyond = beyond || angle != asked;
    if (!servos[i].attached()) servos[i].attach(PINS[i], SHORTEST_US, LONGEST_US);
    const int32_t above = ((angle + REACH) * (LONGEST_US - SHORTEST_US) + REACH) / (2 * REACH);
    servos[i].writeMicroseconds(SHORTEST_US + above);
  }
  digitalWrite(LED_BUILTIN, beyond ? HIGH : LOW);
}
