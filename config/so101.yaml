# The SO-101 follower arm. Metres, kilograms, radians and seconds.
version: 1
urdf: package://legkin_ros/urdf/so101.urdf.xacro

base: fixed
tips:  # between the open jaws, 18 mm from the fixed one: aim it at an object up to 30 mm wide
  - {link: gripper_frame_link, offset: [-0.018, 0, 0], name: grasp}
home: {shoulder_lift: -0.5, elbow_flex: 0.5, wrist_flex: 1.0, gripper: 0.6}

limits: {velocity: 2.5, acceleration: 10}  # what the servos can follow under the arm's weight

servos:
  # The 7.4 V servo, with the gain that lerobot sets. On a 5 V supply it is sts3215_5v, and the
  # 12 V servo is sts3215_12v. `legkin calibrate stiffness` measures yours.
  model: sts3215

paper:  # in the base frame
  center: [0.22, 0.0]
  size: [0.10, 0.14]
  height: 0.0  # on the table; `legkin calibrate paper` finds where it really is
  pen: pen  # 30 mm out of the jaws; `xacro_args: {pen_length: 0.04}` changes that
  lift: {height: 0.008}
  speed: 0.03
  # The gears' play moves the pen up and down by millimetres, so it has to be sprung or to slide.
  press: 0.002
  give: 0.006
  tolerance: 0.002

hardware:
  buses:
    arm: {protocol: feetech, port: /dev/ttyACM0}
  joints:  # `legkin calibrate lerobot` finds each zero
    shoulder_pan: {bus: arm, id: 1}
    shoulder_lift: {bus: arm, id: 2}
    elbow_flex: {bus: arm, id: 3}
    wrist_flex: {bus: arm, id: 4}
    wrist_roll: {bus: arm, id: 5}
    gripper: {bus: arm, id: 6}
