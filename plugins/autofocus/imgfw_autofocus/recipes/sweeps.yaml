# The paper's scores, and each method's path to focus, on a Learning to Autofocus folder.
steps:
  camera:
    use: autofocus.read_sweeps
    with: {path: $input}
  paths:
    use: autofocus.loop
    from: {rig: camera}
  score:
    use: autofocus.score_sweeps
    from: {rig: camera}
save:
  paths.csv: paths.chart
  by_distance.csv: score.chart
