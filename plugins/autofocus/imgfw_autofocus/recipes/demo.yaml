# Defocus, one decision and the closed loop, on a simulated camera.
steps:
  camera:
    use: autofocus.camera
    with: {seed: 8, size: [768, 512]}
  scene:
    use: autofocus.take
    from: {rig: camera}
  defocus:
    use: autofocus.network
    from: {pair: scene.pair, profile: scene.profile}
  score:
    use: autofocus.score
    from: {estimate: defocus.defocus, truth: scene.truth}
  focus:
    use: autofocus.decide
    with: {region: [580, 150, 128, 128]}
    from: {pair: scene.pair, profile: scene.profile}
  paths:
    use: autofocus.loop
    with: {region: [580, 150, 128, 128]}
    from: {rig: camera}
save:
  defocus.pfm: defocus.defocus
  confidence.pfm: defocus.confidence
  focus.json: focus.focus
  paths.csv: paths.chart
  pair/: scene.pair
