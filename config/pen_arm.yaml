# A horizontal two-link arm with a pen. Metres, kilograms, radians and seconds.
version: 1
urdf: package://legkin_ros/urdf/pen_arm.urdf.xacro
xacro_args:  # the xacro file lists the others
  upper_arm_length: 0.30
  forearm_length: 0.25
  upper_arm_mass: 1.0
  forearm_mass: 0.6

base: fixed
tips: [pen]
home: {shoulder: -0.51, elbow: 1.84}  # over the middle of the paper

servos:
  input: position  # they take a goal angle and nothing else
  joints:
    shoulder: {kp: 400, kd: 20}
    elbow: {kp: 200, kd: 10}

paper:  # in the base frame
  center: [0.32, 0.10]
  size: [0.20, 0.20]

hardware:  # hobby servos behind an Arduino, with no feedback: it is taken to start at home
  buses:
    arm: {protocol: text, port: /dev/ttyACM0}
  joints:  # joint position = zero + sign * servo angle / gear; `legkin calibrate joints` finds both
    # With these zeros the elbow's servo must reach 129 degrees. The sketch as shipped stops at 90:
    # mount the horn so that mid-travel is a right angle, and calibrate.
    shoulder: {bus: arm, id: 1, sign: 1, zero: 0.0}
    elbow: {bus: arm, id: 2, sign: 1, zero: 0.0}
