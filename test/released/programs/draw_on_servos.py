import legkin_ros as lk
from legkin_ros.control.draw import run_drawing
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import with_protocol
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.motion.drawing.request import Request, plan_drawing

robot = with_protocol(lk.load("plotter"), "dynamixel")
plan = plan_drawing(robot, Request(text="Hi", speed=0.2))
print(len(plan.strokes), "strokes")
with rehearse(robot) as rig:
    print(isinstance(rig.plant, HardwarePlant), rig.plant.period, rig.plant.has_feedback)
    rig.controller.enable()
    rig.controller.home()
    rig.controller.run()
    ink = run_drawing(rig.controller, plan)
    print("within 2 cm:", ink.max_error < 0.02, rig.plant.enabled)
    rig.plant.stop()
    print(rig.plant.enabled, rig.plant.read().position.shape)
