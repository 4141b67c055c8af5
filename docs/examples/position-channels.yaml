# The claim of Choi et al., on the simulated phone: one model with and without the position channels,
# by distance from the frame's centre. The two were trained alike.
steps:
  camera:
    use: autofocus.camera
    with: {seed: 1, electrons: null}
  score:
    use: autofocus.score_sweeps
    with: {methods: [mobilenet, mobilenet_no_field, zncc], patches: 2000}
    from: {rig: camera}
save:
  by_distance.csv: score.chart
  by_distance.png: score.chart
