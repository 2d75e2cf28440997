"""The control table of the AX and MX series, under Dynamixel Protocol 1.0."""

from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import Register

MODEL = Register(0, 2)
FIRMWARE = Register(2, 1)
ID = Register(3, 1)
BAUD = Register(4, 1)
REPLY_DELAY = Register(5, 1)  # 2 µs
MIN_POSITION = Register(6, 2)  # with both limits 0 it is a wheel
MAX_POSITION = Register(8, 2)
MAX_TORQUE = Register(14, 2)  # what TORQUE_LIMIT is at power-on
REPLY_LEVEL = Register(16, 1)
TORQUE = Register(24, 1)  # the first in RAM; all before it is EEPROM
GOAL = Register(30, 2)
SPEED_LIMIT = Register(32, 2)  # 0 means no limit
TORQUE_LIMIT = Register(34, 2)  # a shutdown sets it to 0
POSITION = Register(36, 2)
SPEED = Register(38, 2)
LOAD = Register(40, 2)
VOLTAGE = Register(42, 1)
TEMPERATURE = Register(43, 1)

SIGN_BIT = 10  # of SPEED and LOAD
FULL = 1023  # of SPEED_LIMIT and TORQUE_LIMIT

TOO_HOT = 0x04
ERRORS = {1: "voltage", TOO_HOT: "too hot", 32: "overload"}
BAD_ANGLE, BAD_RANGE, BAD_INSTRUCTION = 0x02, 0x08, 0x40  # these describe only the request

BAUDS = {
    1_000_000: 1, 500_000: 3, 400_000: 4, 250_000: 7, 200_000: 9,
    115200: 16, 57600: 34, 19200: 103, 9600: 207,
}  # fmt: skip

DIALECT = summed.dialect("little", has_sync_read=False)
