# A dual-pixel pair → defocus → planes → a portrait with its background blurred.
steps:
  scene:
    use: autofocus.read
    with: {path: $input}
  defocus:
    use: autofocus.network
    from: {pair: scene.pair, profile: scene.profile}
  disparity:
    use: autofocus.disparity
    from: {defocus: defocus.defocus, profile: scene.profile}
  planes:
    use: mpi.planes
    from: {image: scene.image, depth: disparity, confidence: defocus.confidence}
  portrait:
    use: mpi.render
    with: {blur: 0.015, sharp_depth: 0.1}   # focus_at: [0.3, 0.6] picks another subject
    from: {planes: planes}
save:
  portrait.jpg: portrait
  viewer.html: planes
