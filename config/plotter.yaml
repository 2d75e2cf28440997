# The pen arm, with a third servo that lifts the pen. Metres, kilograms, radians and seconds.
version: 1
name: plotter
urdf: package://legkin_ros/urdf/pen_arm.urdf.xacro
xacro_args:  # the xacro file lists the others
  upper_arm_length: 0.30
  forearm_length: 0.25
  upper_arm_mass: 1.0
  forearm_mass: 0.6
  lift_travel: 0.01

base: fixed
tips: [pen]
home: {shoulder: -0.51, elbow: 1.84, lift: 0.005}  # over the middle of the paper, pen up

servos:
  input: position  # they take a goal angle and nothing else
  joints:
    shoulder: {kp: 400, kd: 20}
    elbow: {kp: 200, kd: 10}
    lift: {kp: 3000, kd: 25}

paper:  # in the base frame
  center: [0.32, 0.10]
  size: [0.20, 0.20]
  lift: {joint: lift, up: 0.005, down: 0.0}

hardware:  # hobby servos behind a microcontroller, each in mid-range at its zero
  buses:
    arm: {protocol: text, port: /dev/ttyACM0}
  joints:
    shoulder: {bus: arm, id: 1, zero: -0.5}
    elbow: {bus: arm, id: 2, zero: 1.5708}
    lift: {bus: arm, id: 3, gear: 100}  # a pinion of 10 mm radius
