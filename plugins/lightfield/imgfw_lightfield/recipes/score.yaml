# Score any program's disparity map against a scene's truth: --set estimate.path=FILE.
steps:
  scene:
    use: lightfield.read
    with: {path: $input, axes: right-down}
  estimate:
    use: disparity.read
  score:
    use: disparity.score
    from: {estimate: estimate.disparity, truth: scene.truth}
save:
  error.pfm: score.error
