version: 1
dh:
  convention: standard
  degrees: true
  rows:
    - {d: 0.5, alpha: 90, lower: -170, upper: 170}
    - {a: 1.0, theta: 0, type: revolute}
