# The methods in a closed loop on the simulated phone: their paths, their errors by light, and their hunting.
steps:
  camera:
    use: autofocus.camera
    with: {seed: 2}
  paths:
    use: autofocus.loop
    from: {rig: camera}
  light:
    use: autofocus.score_light
    from: {rig: camera}
  hunting:
    use: autofocus.score_hunting
    from: {rig: camera}
save:
  paths.csv: paths.chart
  light.csv: light.chart
  hunting.csv: hunting.chart
