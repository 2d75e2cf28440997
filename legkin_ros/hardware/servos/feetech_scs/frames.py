"""The memory table of Feetech's SCS series, whose values go high byte first."""

from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import Register

FIRMWARE = Register(0, 2)
BYTE_ORDER = Register(2, 1)  # 1 for high byte first
MODEL = Register(3, 2)
ID = Register(5, 1)
BAUD = Register(6, 1)
REPLY_LEVEL = Register(8, 1)
MIN_POSITION = Register(9, 2)  # with both limits 0 it is a wheel
MAX_POSITION = Register(11, 2)
MAX_TORQUE = Register(16, 2)
TORQUE = Register(40, 1)  # the first in RAM; all before it is EEPROM
GOAL = Register(42, 2)
SPEED_LIMIT = Register(46, 2)  # counts/s
LOCK = Register(48, 1)  # where an STS has its torque limit
POSITION = Register(56, 2)
SPEED = Register(58, 2)  # counts/s
VOLTAGE = Register(62, 1)
TEMPERATURE = Register(63, 1)
STATUS = Register(65, 1)

DAMPING = 2  # a value of TORQUE, beside 0 and 1
TOP_SPEED = 1000  # of SPEED_LIMIT

TOO_HOT, OVERLOAD = 0x04, 0x20
ERRORS = {1: "voltage", TOO_HOT: "too hot", OVERLOAD: "overload"}

BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115200, 76800, 57600, 38400)

DIALECT = summed.dialect("big", has_sync_read=False)
