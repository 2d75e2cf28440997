"""The memory table of Feetech's STS series."""

import math

from legkin_ros.hardware.servos.framing import FrameError
from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import (
    TURN,
    Register,
)

FIRMWARE = Register(0, 2)
BYTE_ORDER = Register(2, 1)  # 1 for high byte first
MODEL = Register(3, 2)
ID = Register(5, 1)
BAUD = Register(6, 1)
REPLY_LEVEL = Register(8, 1)
MIN_POSITION = Register(9, 2)
MAX_POSITION = Register(11, 2)
MAX_TORQUE = Register(16, 2)  # what TORQUE_LIMIT is at power-on
PHASE = Register(18, 1)
POSITION_P = Register(21, 1)
RESOLUTION = Register(30, 1)  # the sensor's counts in one count of a position
OFFSET = Register(31, 2)  # sign in bit 11
MODE = Register(33, 1)
PROTECTED_OUTPUT = Register(34, 1)  # % of the duty that is left after an overload
OVERLOAD_TIME = Register(35, 1)  # 10 ms
OVERLOAD_LEVEL = Register(36, 1)  # % of the duty
TORQUE = Register(40, 1)  # the first in RAM; all before it is EEPROM
ACCELERATION = Register(41, 1)
GOAL = Register(42, 2)
SPEED_LIMIT = Register(46, 2)
TORQUE_LIMIT = Register(48, 2)
LOCK = Register(55, 1)
POSITION = Register(56, 2)
SPEED = Register(58, 2)
VOLTAGE = Register(62, 1)
TEMPERATURE = Register(63, 1)
STATUS = Register(65, 1)

REBOOT = 0x08
POSITION_MODE = 0
FULL_TORQUE = 1000
DAMPING, RECENTRE = 2, 128  # values of TORQUE, beside 0 and 1
FINE_SPEED, ZERO_IS_FULL_SPEED, MULTI_TURN = 0x04, 0x08, 0x10  # bits of PHASE
SPEED_STEP = 50 * math.tau / TURN  # rad/s; the servo keeps to whole steps, whatever the unit

# These describe the servo's state, not the request that it answers.
OVERLOAD = 0x20
ERRORS = {1: "voltage", 2: "encoder", 4: "too hot", 8: "overcurrent", OVERLOAD: "overload"}

BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115200, 76800, 57600, 38400)

DIALECT = summed.dialect("little", has_sync_read=True)


def unsigned(value: int, sign_bit: int = 15) -> int:
    """What to put in a register so that it means `value`: a magnitude, and a sign in `sign_bit`."""
    if abs(value) >> sign_bit:
        raise FrameError(f"{value} does not fit in {sign_bit} bits and a sign")
    return -value | 1 << sign_bit if value < 0 else value


def speed_unit(phase: int) -> float:
    """Rad/s in one count of SPEED or SPEED_LIMIT, by the value of PHASE."""
    return SPEED_STEP / 50 if phase & FINE_SPEED else SPEED_STEP
