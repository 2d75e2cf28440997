"""The models that have the X series' control table, by model number."""

from legkin_ros.hardware.servos.registers.series import ModelEntry

_NAMES = {
    30: "MX-28(2.0)", 311: "MX-64(2.0)", 321: "MX-106(2.0)",
    1000: "XH430-W350", 1001: "XD430-T350", 1010: "XH430-W210", 1011: "XD430-T210",
    1030: "XM430-W210", 1040: "XH430-V350", 1050: "XH430-V210", 1060: "XL430-W250",
    1070: "XC430-W150", 1080: "XC430-W240", 1090: "2XL430-W250", 1100: "XH540-W270",
    1101: "XD540-T270", 1110: "XH540-W150", 1111: "XD540-T150", 1120: "XM540-W270",
    1130: "XM540-W150", 1140: "XH540-V270", 1150: "XH540-V150", 1160: "2XC430-W250",
    1170: "XW540-T260", 1180: "XW540-T140", 1190: "XL330-M077", 1210: "XC330-T181",
    1220: "XC330-T288", 1230: "XC330-M181", 1240: "XC330-M288", 1270: "XW430-T333",
    1280: "XW430-T200", 1310: "XW540-H260", 1700: "XC335-T332",
}  # fmt: skip

MODELS = {
    1020: ModelEntry("XM430-W350", current_unit=0.0048),
    1200: ModelEntry("XL330-M288", current_unit=0.00035),
} | {number: ModelEntry(name) for number, name in _NAMES.items()}
