# Accuracy against time, for several estimators on several scenes with truth:
#   imgfw run compare-disparity.yaml views other-views -o compared --vary depth.use=lightfield.disparity,lightfield.match,lightfield.fen_disparity
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  depth:
    use: lightfield.disparity
    from: {light_field: scene.light_field}
  score:
    use: disparity.score
    from: {estimate: depth.disparity, truth: scene.truth}
save:
  disparity.pfm: depth.disparity
  error.png: score.error
