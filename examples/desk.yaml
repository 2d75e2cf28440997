# A desk for the SO-101, whose base is at the origin. Metres, kilograms and radians.
version: 1
floor: {height: 0.0}
objects:
  - {name: wall, box: [0.14, 0.01, 0.08], xyz: [0.24, -0.04, 0.04]}
  - {name: cube, box: [0.025, 0.025, 0.025], xyz: [0.2, 0.05, 0.0125], mass: 0.02}
