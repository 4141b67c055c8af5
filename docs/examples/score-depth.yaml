# Metric depth by matching, scored against a benchmark scene's true depth.
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  depth:
    use: lightfield.match
    from: {light_field: scene.light_field}
  metric:
    use: disparity.depth
    from: {disparity: depth.disparity, camera: scene.camera}
  score:
    use: depth.score
    with: {border: 15}
    from: {estimate: metric.depth, truth: scene.true_depth}
save:
  depth.tif: metric.depth
  error.png: score.error
