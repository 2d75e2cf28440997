version: 1
urdf: package://legkin_ros/urdf/quadruped.urdf.xacro
stance: 0.75
servos: {leg_stiffness: 10}
gait:
  period: 0.4
  duty: 0.55
  height: 0.33
  lift: 0.05
  max_forward: 1.0
  max_sideways: 0.5
  max_yaw_rate: 2.0
  acceleration: 1.5
paper:
  center: [0.3, 0.1]
  size: [0.1, 0.15]
  height: -0.3
  pen: FL_foot
  lift: {joint: FL_knee, up: 1.5, down: 1.4, seconds: 0.2, pause: 0.1}
  speed: 0.05
  travel_speed: 0.1
  acceleration: 1.0
  joint_acceleration: 10
hardware:
  buses:
    a: {protocol: unitree_go, port: /dev/ttyUSB0}
    b: {protocol: feetech, port: /dev/ttyUSB1}
    c: {protocol: text, port: /dev/ttyACM0}
  joints:
    FL_hip_roll: {bus: a, id: 0}
    FL_hip_pitch: {bus: b, id: 1}
    FL_knee: {bus: c, id: 1}
  rest: {FL_knee: 2.5}
  rest_tolerance: 0.1
  stop: hold
  damping: 3
  rate: 50
  reply_timeout: 0.03
  watchdog: 0.4
  max_following_error: 0.3
  max_jump: 0.2
  max_temperature: 60
