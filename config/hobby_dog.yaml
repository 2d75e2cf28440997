# A 1.2 kg dog on twelve MG996R servos, with no IMU. Metres, kilograms, radians and seconds.
version: 1
name: hobby_dog
urdf: package://legkin_ros/urdf/quadruped.urdf.xacro
xacro_args:  # the xacro file lists the others
  body_length: 0.22
  body_width: 0.10
  body_height: 0.05
  hip_x: 0.09
  hip_y: 0.065
  hip_radius: 0.018
  thigh_length: 0.09
  thigh_radius: 0.008
  calf_length: 0.09
  foot_radius: 0.01
  mass: 1.2
  hip_mass: 0.06  # a servo weighs 55 g
  thigh_mass: 0.07
  calf_mass: 0.015
  pitch_lower: -0.7  # each servo turns 90 degrees to either side of its zero
  pitch_upper: 2.3
  knee_lower: 0.1
  knee_upper: 2.6

base: floating
tips: [FL_foot, FR_foot, RL_foot, RR_foot]
stance: 0.75  # hip height over foot, as a share of thigh + calf

servos:
  model: mg996r  # 1.08 N·m at rest, and 7.5 rad/s with no load
  lag: 0.05
  delay: 0.02  # the part of the lag that is dead time
  backlash: 0.035  # 2 degrees

gait:
  imu: false

hardware:  # behind a microcontroller that runs firmware/legkin_servos
  buses:
    legs: {protocol: text, port: /dev/ttyACM0}
  joints:  # the right legs' servos are mounted mirrored; `legkin calibrate joints` finds each zero
    FL_hip_roll: {bus: legs, id: 1}
    FL_hip_pitch: {bus: legs, id: 2, zero: 0.8}
    FL_knee: {bus: legs, id: 3, zero: 1.4}
    FR_hip_roll: {bus: legs, id: 4, sign: -1}
    FR_hip_pitch: {bus: legs, id: 5, sign: -1, zero: 0.8}
    FR_knee: {bus: legs, id: 6, sign: -1, zero: 1.4}
    RL_hip_roll: {bus: legs, id: 7}
    RL_hip_pitch: {bus: legs, id: 8, zero: 0.8}
    RL_knee: {bus: legs, id: 9, zero: 1.4}
    RR_hip_roll: {bus: legs, id: 10, sign: -1}
    RR_hip_pitch: {bus: legs, id: 11, sign: -1, zero: 0.8}
    RR_knee: {bus: legs, id: 12, sign: -1, zero: 1.4}
