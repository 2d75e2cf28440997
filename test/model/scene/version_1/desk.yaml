version: 1
floor: {height: -0.01, friction: 0.6}
objects:
  - {name: wall, box: [0.02, 0.4, 0.3], xyz: [0.3, 0, 0.15], rpy: [0, 0, 0.5]}
  - {name: cube, box: [0.025, 0.025, 0.025], xyz: [0.2, 0.05, 0.0125], mass: 0.02}
  - {name: ball, sphere: 0.03, xyz: [0, 0.3, 0.03], mass: 0.05, friction: 0.4, rgba: [0, 0, 1, 1]}
  - {name: post, cylinder: [0.01, 0.2], xyz: [0, -0.3, 0.1]}
  - name: wedge
    mesh: wedge.obj
    scale: [0.001, 0.001, 0.002]
    xyz: [-0.3, 0, 0]
