version: 1
name: bench arm
urdf: arm.urdf.xacro
xacro_args: {forearm: 0.2}
base: fixed
tips:
  - {link: slide, offset: [0.003, 0, 0.03], name: nib}
  - slide
home: {shoulder: 0.25, elbow: 1.5, lift: 0.01}
servos:
  input: black_box
  kp: 100
  kd: 5
  lag: 0.03
  joints:
    shoulder: {kp: 300, kd: 12}
    lift: {input: position}
calibration: measured.yaml
paper:
  center: [0.3, 0.1]
  size: [0.1, 0.15]
  pen: nib
  lift: {joint: lift, up: 0.01, down: 0}
hardware:
  buses:
    main: {protocol: dynamixel, port: /dev/ttyUSB0, baud: 57600}
  joints:
    shoulder: {bus: main, id: 1}
    elbow: {bus: main, id: 2, sign: 1, zero: 0.1, gear: 2}
    lift: {bus: main, id: 3, gear: 100}
