version: 1
joints:
  shoulder: {lag: 0.045, angle_offset: -0.02}
  elbow:
    sign: -1
    zero: 1.4
    origin: [0.282, 0.001, 0.0]
