// Parses "J <q1> <q2> ...\n", in degrees with two decimals, one byte at a time.
// Plain C++ with no Arduino in it, so that it can be tested on any computer.
#pragma once

#include <stdint.h>

template <uint8_t COUNT>
class LineParser {
 public:
  // True when `c` ends a valid line of exactly COUNT angles. Any other line is ignored whole.
  bool feed(char c) {
    if (c == 'J') {
      filled_ = 0;
      state_ = BETWEEN;
      return false;
    }
    const bool digit = c >= '0' && c <= '9';
    const State was = state_;
    state_ = SKIPPING;
    switch (was) {
      case BETWEEN:
        if (c == ' ' && filled_ < COUNT) {
          value_ = digits_ = 0;
          negative_ = false;
          state_ = WHOLE;
        } else if (c == '\r') {
          state_ = ENDING;
        }
        return c == '\n' && accept();
      case ENDING:
        return c == '\n' && accept();
      case WHOLE:
        if (c == '-' && digits_ == 0 && !negative_) {
          negative_ = true;
          state_ = WHOLE;
        } else if (digit && digits_ < 5) {
          append(c);
          state_ = WHOLE;
        } else if (c == '.' && digits_ > 0) {
          digits_ = 0;
          state_ = DECIMALS;
        }
        return false;
      case DECIMALS:
        if (digit) {
          append(c);
          state_ = digits_ == 2 ? BETWEEN : DECIMALS;
          if (state_ == BETWEEN) pending_[filled_++] = negative_ ? -value_ : value_;
        }
        return false;
      default:
        return false;
    }
  }

  // An angle of the last valid line, in hundredths of a degree.
  int32_t hundredths(uint8_t index) const { return angles_[index]; }

 private:
  enum State : uint8_t { SKIPPING, BETWEEN, WHOLE, DECIMALS, ENDING };

  void append(char digit) {
    value_ = 10 * value_ + (digit - '0');
    ++digits_;
  }

  bool accept() {
    if (filled_ != COUNT) return false;
    for (uint8_t i = 0; i < COUNT; ++i) angles_[i] = pending_[i];
    return true;
  }

  State state_ = SKIPPING;
  bool negative_ = false;
  uint8_t digits_ = 0;
  uint8_t filled_ = 0;
  int32_t value_ = 0;
  int32_t pending_[COUNT] = {};
  int32_t angles_[COUNT] = {};
};
