# A 12 kg quadruped with three joints a leg. Metres, kilograms, radians and seconds.
version: 1
urdf: package://legkin_ros/urdf/quadruped.urdf.xacro
xacro_args:  # the xacro file lists the others
  thigh_length: 0.22
  calf_length: 0.22
  foot_radius: 0.02
  mass: 12.0

base: floating
tips: [FL_foot, FR_foot, RL_foot, RR_foot]
# Hip height over foot as a share of thigh + calf, so it follows the legs: here the robot stands
# 0.40 high. To say it in metres, put standing_height in its place.
stance: 0.863636364

servos:
  input: impedance  # they take a goal angle, a goal speed and a torque
  # kp over (weight on one leg × its length), so it follows the robot: here kp is 200 N·m/rad.
  # To say it outright, put kp in its place. With no kd, each joint is critically damped.
  leg_stiffness: 15.45

hardware:  # twelve Unitree GO-M8010-6 motors
  buses:  # names under /dev/serial/by-id are safer: these two can change places
    front: {protocol: unitree_go, port: /dev/ttyUSB0}
    rear: {protocol: unitree_go, port: /dev/ttyUSB1}
  joints:  # the right legs' motors are mounted mirrored; `legkin calibrate joints` finds each zero
    FL_hip_roll: {bus: front, id: 1, sign: 1}
    FL_hip_pitch: {bus: front, id: 2, sign: 1}
    FL_knee: {bus: front, id: 3, sign: 1}
    FR_hip_roll: {bus: front, id: 4, sign: -1}
    FR_hip_pitch: {bus: front, id: 5, sign: -1}
    FR_knee: {bus: front, id: 6, sign: -1}
    RL_hip_roll: {bus: rear, id: 7, sign: 1}
    RL_hip_pitch: {bus: rear, id: 8, sign: 1}
    RL_knee: {bus: rear, id: 9, sign: 1}
    RR_hip_roll: {bus: rear, id: 10, sign: -1}
    RR_hip_pitch: {bus: rear, id: 11, sign: -1}
    RR_knee: {bus: rear, id: 12, sign: -1}
  # The motors know their angle only up to 56.9 degrees, so the robot must start in this pose:
  # as it lies when it is switched off, with its rear knees on its front feet.
  rest: {
    FL_hip_roll: 0.0, FL_hip_pitch: 1.11, FL_knee: 2.5,
    FR_hip_roll: 0.0, FR_hip_pitch: 1.11, FR_knee: 2.5,
    RL_hip_roll: 0.0, RL_hip_pitch: 1.11, RL_knee: 2.5,
    RR_hip_roll: 0.0, RR_hip_pitch: 1.11, RR_knee: 2.5,
  }
  rest_tolerance: 0.25
  stop: damp  # or hold, or limp
