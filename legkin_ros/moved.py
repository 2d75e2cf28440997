"""Keeps the modules and names of earlier releases importable where they used to be.

All paths are under `legkin_ros`.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# A released module, and the modules that now hold what it held. It may itself still exist.
MODULES: dict[str, tuple[str, ...]] = {
    "cli.draw": ("cli.draw_run",),
    "cli.rig": ("connection.rig",),
    "control.draw": ("jobs.draw_pieces", "connection.rig"),
    "control.follower": ("control.track",),
    "control.move": ("connection.recording", "connection.rig"),
    "control.ownership": ("control.goals",),
    "hardware.bare": ("hardware.calibration.bare",),
    "hardware.drivers.driver": ("hardware.servos.driver",),
    "hardware.drivers.dynamixel": ("hardware.servos.dynamixel.driver",),
    "hardware.drivers.feetech": ("hardware.servos.feetech.driver",),
    "hardware.drivers.registers": ("hardware.servos.registers.driver",),
    "hardware.drivers.text": ("hardware.servos.text.driver",),
    "hardware.drivers.unitree_go": ("hardware.servos.unitree_go.driver",),
    "hardware.drivers": (),
    "hardware.emulator.dynamixel": ("hardware.servos.dynamixel.emulator",),
    "hardware.emulator.feetech": ("hardware.servos.feetech.emulator",),
    "hardware.emulator.registers": ("hardware.servos.registers.emulator",),
    "hardware.emulator.text": ("hardware.servos.text.emulator",),
    "hardware.emulator.unitree_go": ("hardware.servos.unitree_go.emulator",),
    "hardware.find_zeros": ("hardware.calibration.find_zeros",),
    "hardware.fit_geometry": ("hardware.calibration.fit_geometry",),
    "hardware.fit_lag": ("hardware.calibration.fit_lag", "connection.rig"),
    "hardware.protocols": (),
    "hardware.protocols.dynamixel": ("hardware.servos.dynamixel.frames",),
    "hardware.protocols.feetech": (
        "hardware.servos.feetech.frames",
        "hardware.servos.registers.summed",
    ),
    "hardware.protocols.framing": ("hardware.servos.framing",),
    "hardware.protocols.registers": ("hardware.servos.registers.frames",),
    "hardware.protocols.text": ("hardware.servos.text.frames",),
    "hardware.protocols.unitree_go": ("hardware.servos.unitree_go.frames",),
    "hardware.rest": ("hardware.zero_lock",),
    "kinematics.frames": ("kinematics.packing",),
    "model.calibration": ("model.profile.calibration",),
    "model.calibration_file": ("model.profile.calibration_file",),
    "model.expand_xacro": ("model.urdf.expand_xacro",),
    "model.packages": ("model.urdf.packages",),
    "model.profile": ("model.profile.profile",),
    "model.profile_dh": ("model.profile.dh",),
    "model.profile_gait": ("model.profile.gait",),
    "model.profile_hardware": ("model.profile.hardware", "model.profile.families"),
    "model.profile_paper": ("model.profile.paper",),
    "model.read_urdf": ("model.urdf.read",),
    "model.urdf_tags": ("model.urdf.tags",),
    "model.write_urdf": ("model.urdf.write",),
    "motion.drawing": (),
    "motion.drawing.arm": ("drawing.arm",),
    "motion.drawing.ink": ("drawing.ink",),
    "motion.drawing.layout": ("drawing.layout",),
    "motion.drawing.lead_in": ("drawing.lead_in",),
    "motion.drawing.ordering": ("drawing.ordering",),
    "motion.drawing.outline": ("drawing.outline",),
    "motion.drawing.plan": ("drawing.plan",),
    "motion.drawing.request": ("drawing.request",),
    "motion.drawing.route": ("drawing.route",),
    "motion.drawing.shapes": ("drawing.sources.shapes",),
    "motion.drawing.sketch": ("drawing.sketch",),
    "motion.drawing.svg": ("drawing.sources.svg",),
    "motion.drawing.svg_geometry": ("drawing.sources.svg_geometry",),
    "motion.drawing.svg_style": ("drawing.sources.svg_style",),
    "motion.drawing.text": ("drawing.sources.text",),
    "motion.drawing.timing": ("drawing.speeds",),
    "motion.pacing": (),
    "nodes.body_sensors": ("nodes.sim.body_sensors",),
    "nodes.controller_client": ("nodes.controller.client",),
    "nodes.controller_server": ("nodes.controller.server", "nodes.controller.requests"),
    "nodes.draw": ("nodes.draw.node",),
    "nodes.draw_display": ("nodes.draw.display",),
    "nodes.draw_planning": ("nodes.draw.planning",),
    "nodes.emulator": ("nodes.emulator.node",),
    "nodes.hardware": ("nodes.hardware.node",),
    "nodes.ik": ("nodes.ik.node",),
    "nodes.ik_clicks": ("nodes.ik.clicks",),
    "nodes.ik_display": ("nodes.ik.display",),
    "nodes.ik_messages": ("nodes.ik.messages",),
    "nodes.ik_moving": ("nodes.ik.moving",),
    "nodes.ik_solving": ("nodes.ik.solving",),
    "nodes.launching": (),
    "nodes.processes": ("nodes.bringup.processes",),
    "nodes.rviz": ("nodes.bringup.rviz",),
    "nodes.sim": ("nodes.sim.node",),
    "nodes.walk": ("nodes.walk.node",),
    "nodes.walk_legs": ("jobs.walk",),
    "nodes.walk_odometry": ("nodes.walk.odometry",),
    "nodes.wiring": ("nodes.bringup.wiring", "nodes.bringup.options"),
    "nodes.wiring_hardware": ("nodes.bringup.wiring_hardware",),
    "sim.walk_run": ("sim.walk_record", "connection.walk_rig", "connection.walking", "jobs.walk"),
    "walking.fold": (),
    "walking.gait": ("walking.gait_choice",),
    "walking.trot": (),
    "walking.wishes": ("walking.commands",),
}

# A released name that has changed, as "module:name".
NAMES: dict[str, str] = {
    "cli.common:Engine": "cli.common:EngineName",
    "cli.soak:Job": "cli.soak:SoakJob",
    "nodes.soak.jobs:Job": "nodes.soak.jobs:Workload",
    "control.draw:Pace": "control.clock:ClockPace",
    "nodes.walk_legs:LegsLink": "jobs.walk:WalkDriver",
    "derive.gains:servos": "derive.servos:servos",
    "hardware.diagnostics:Report": "hardware.diagnostics:HealthReport",
    "hardware.emulator.line:Line": "hardware.emulator.line:SerialLine",
    "hardware.emulator.real_time:Mishaps": "hardware.emulator.real_time:InjectedFaults",
    "hardware.exchange:Link": "hardware.exchange:BusLink",
    "hardware.exchange:Request": "hardware.exchange:BusRequest",
    "hardware.exchange:converse": "hardware.exchange:transact",
    "hardware.protocols.feetech:signed": "hardware.servos.registers.frames:signed_magnitude",
    "hardware.protocols.registers:Status": "hardware.servos.registers.frames:StatusPacket",
    "hardware.protocols.unitree_go:Command": "hardware.servos.unitree_go.frames:MotorCommand",
    "hardware.timing:Timing": "hardware.timing:BusTiming",
    "motion.line:Line": "motion.line:CartesianLine",
    "sim.engine:FLOOR_FRICTION": "model.scene.scene:FLOOR_FRICTION",
    "motion.planner:MAX_DURATION": "motion.pace:MAX_DURATION",
    "kinematics.chain:CLOSED_FORM_TOLERANCE": "kinematics.compiled:CLOSED_FORM_TOLERANCE",
    "kinematics.chain:NUMERIC_ANGLE_TOLERANCE": "kinematics.compiled:NUMERIC_ANGLE_TOLERANCE",
    "kinematics.chain:NUMERIC_TOLERANCE": "kinematics.compiled:NUMERIC_TOLERANCE",
    "kinematics.kernels.descent:ANGLE_WEIGHT": "kinematics.kernels.records:ANGLE_WEIGHT",
    "kinematics.kernels.jit:section": "kinematics.kernels.jit:inline",
    "kinematics.kernels.solve:POSES": "kinematics.kernels.records:POSES",
    "kinematics.workspace:Reach": "kinematics.workspace:ReachRange",
    "kinematics.workspace:Section": "kinematics.workspace:CrossSection",
    "model.files:Row": "model.files:TableRow",
    "walking.fold:Fold": "walking.sit_stand:SitStand",
    "walking.wishes:Wishes": "walking.commands:Commands",
}

_PREFIX = "legkin_ros."
_CHANGED = MODULES.keys() | {name.partition(":")[0] for name in NAMES}


def _look_up(module: str, name: str) -> Any:
    if new := NAMES.get(f"{module}:{name}"):
        home, _, name = new.partition(":")
        return getattr(import_module(_PREFIX + home), name)
    if not name.startswith("__"):
        for home in MODULES.get(module, ()):
            if name in (found := vars(import_module(_PREFIX + home))):
                return found[name]
    raise AttributeError(f"module {_PREFIX + module!r} has no attribute {name!r}")


class _Loader:
    """Loads what is left of a module, if anything is, and looks up the rest where it went."""

    def __init__(self, remains: Any) -> None:
        self._remains = remains

    def __getattr__(self, name: str) -> Any:
        return getattr(self._remains, name)

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._remains:
            self._remains.exec_module(module)
        moved = partial(_look_up, module.__name__.removeprefix(_PREFIX))
        own = vars(module).get("__getattr__", moved)

        def attribute(name: str) -> Any:
            try:
                return own(name)
            except AttributeError:
                return moved(name)

        vars(module)["__getattr__"] = attribute


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, _: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or name.removeprefix(_PREFIX) not in _CHANGED:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # gone, or a folder with only a cache left in it
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


def install() -> None:
    """Make the import system know the tables above."""
    sys.meta_path.insert(0, _Finder())
